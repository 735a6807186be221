//! How much programs may write to a store, and how they thin their passing runs as it fills.

/// The limit when [`crate::names::LIMIT_VARIABLE`] gives none.
pub const DEFAULT: u64 = 4 << 30;

/// Reads a number of bytes such as `65536`, `500M`, `1.5G` or `2 GiB`. Units are powers of 1024.
pub fn parse(text: &[u8]) -> Option<u64> {
    let text = text.trim_ascii();
    let length = text.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.')).count();
    let (number, unit) = text.split_at_checked(length).filter(|_| length > 0)?;
    let shift = match unit.trim_ascii() {
        [] | [b'B' | b'b'] => 0,
        [prefix] | [prefix, b'B' | b'b'] | [prefix, b'i', b'B'] => {
            10 + 10 * b"KMGT".iter().position(|unit| unit.eq_ignore_ascii_case(prefix))?
        }
        _ => return None,
    };
    let (mut digits, mut scale) = (0u64, None::<u64>);
    for &byte in number {
        match (byte, scale) {
            (b'.', None) => scale = Some(1),
            (b'.', Some(_)) => return None,
            _ => {
                digits = digits.checked_mul(10)?.checked_add(u64::from(byte - b'0'))?;
                scale = scale.map(|scale| scale.saturating_mul(10));
            }
        }
    }
    digits.checked_mul(1 << shift)?.checked_div(scale.unwrap_or(1))
}

/// One passing run in how many to keep, or `None` once the rest of the room is for failing runs.
///
/// All are kept until the store is half full. The weight then doubles with each 64th of the limit,
/// so that the store grows with the logarithm of the number of runs. The last eighth is for failures.
pub fn passing_weight(used: u64, limit: u64) -> Option<u32> {
    match used / (limit / 64).max(1) {
        ..32 => Some(1),
        step @ 32..56 => Some(2 << (step - 32)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_as_people_write_them() {
        let sizes = [
            ("65536", 65536),
            ("64k", 65536),
            (" 500M\r", 500 << 20),
            ("500MB", 500 << 20),
            ("2 GiB", 2 << 30),
            ("1.5G", 3 << 29),
        ];
        for (text, bytes) in sizes {
            assert_eq!(parse(text.as_bytes()), Some(bytes), "{text}");
        }
        for text in ["", "M", "-1", "1.2.3", "5 parsecs", "99999999999T"] {
            assert_eq!(parse(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn passing_runs_thin_out_in_the_second_half_and_then_stop() {
        let weights = [0, 3199, 3200, 3300, 5599, 5600].map(|used| passing_weight(used, 6400));
        assert_eq!(weights, [Some(1), Some(1), Some(2), Some(4), Some(1 << 24), None]);
    }
}
