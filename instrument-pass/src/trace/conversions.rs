//! Reads the formats of `printf` and `scanf`.

/// One conversion of a format, such as `%-5.*s`.
pub struct Conversion<'a> {
    /// The place of its argument among those that follow the format.
    pub argument: usize,
    pub precision: Option<Precision>,
    pub length: &'a [u8],
    pub letter: u8,
}

#[derive(Clone, Copy)]
pub enum Precision {
    Fixed(u64),
    /// The argument before the conversion's own.
    Given,
}

/// The conversions that take an argument. For `scanf`, a `*` takes none and suppresses its own.
pub fn conversions(mut format: &[u8], is_scan: bool) -> Vec<Conversion<'_>> {
    fn take<'a>(rest: &mut &'a [u8], among: &[u8]) -> &'a [u8] {
        let count = rest.iter().take_while(|byte| among.contains(byte)).count();
        rest.split_off(..count).expect("that many were counted")
    }
    let (mut found, mut argument) = (Vec::new(), 0);
    while let Some(percent) = format.iter().position(|byte| *byte == b'%') {
        format = &format[percent + 1..];
        let has_star = take(&mut format, b"-+ #'0123456789*").contains(&b'*');
        let precision = (!take(&mut format, b".").is_empty()).then(|| {
            match take(&mut format, b"0123456789*") {
                b"*" => Precision::Given,
                digits => Precision::Fixed(
                    str::from_utf8(digits).ok().and_then(|it| it.parse().ok()).unwrap_or(0),
                ),
            }
        });
        let length = take(&mut format, b"hlLqjzt");
        let Some(&letter) = format.split_off_first() else { break };
        match letter {
            // Numbered arguments may come in any order.
            b'$' => return vec![],
            b'%' | b'm' => continue,
            _ if is_scan && has_star => continue,
            _ => {}
        }
        argument +=
            usize::from(has_star) + usize::from(matches!(precision, Some(Precision::Given)));
        found.push(Conversion { argument, precision, length, letter });
        argument += 1;
    }
    found
}

impl Conversion<'_> {
    /// How many bytes `scanf` stores for it. `None` for a string.
    pub fn scanned_bytes(&self) -> Option<u64> {
        Some(match (self.letter, self.length) {
            (b's' | b'[', _) => return None,
            (b'c', _) | (_, b"hh") => 1,
            (_, b"h") => 2,
            (b'p', _) => 8,
            (_, b"") => 4,
            _ => 8,
        })
    }
}
