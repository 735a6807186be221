//! Output that differs between two builds only because they are two: paths and addresses.

use std::borrow::Cow;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

const KINDS: usize = 6;
/// `0x` and twelve digits, as `%p` prints a place in the heap, the stack or a library.
const ADDRESS_BYTES: usize = 14;

/// The paths by which a run knows its program, its input and its folders, in a fixed order.
#[derive(Clone)]
pub struct Spellings([Vec<u8>; KINDS]);

impl Spellings {
    pub fn new(paths: [&Path; KINDS]) -> Self {
        Self(paths.map(|path| path.as_os_str().as_bytes().into()))
    }

    /// The `output` of our run as the run that `printed` would have put it. It is respelt only where
    /// both have a path of the same kind, or an address, and only up to the first other difference.
    pub fn respell<'a>(&self, output: &'a [u8], printed: &[u8], other: &Self) -> Cow<'a, [u8]> {
        let (mut ours, mut theirs) = (output, printed);
        loop {
            let same = ours.iter().zip(theirs).take_while(|(a, b)| a == b).count();
            let skipped = (ours != theirs).then(|| self.around([ours, theirs], same, other));
            let Some([own_end, other_end]) = skipped.flatten() else { break };
            (ours, theirs) = (&ours[own_end..], &theirs[other_end..]);
        }
        match printed.len() - theirs.len() {
            0 => output.into(),
            done => [&printed[..done], ours].concat().into(),
        }
    }

    /// Where the paths or addresses end that account for a difference after `same` bytes.
    fn around(&self, texts: [&[u8]; 2], same: usize, other: &Self) -> Option<[usize; 2]> {
        let pairs = self.0.iter().zip(&other.0);
        let mut pairs = pairs.filter(|(a, b)| a != b && !a.is_empty() && !b.is_empty());
        let path = pairs.find_map(|(ours, theirs)| {
            let start =
                same.checked_sub(ours.iter().zip(theirs).take_while(|(a, b)| a == b).count())?;
            let is_there = |text: &[u8], path: &[u8]| {
                text[start..].starts_with(path) && stands_alone(text, start, path.len())
            };
            (is_there(texts[0], ours) && is_there(texts[1], theirs))
                .then(|| [start + ours.len(), start + theirs.len()])
        });
        path.or_else(|| {
            let mut starts = same.saturating_sub(ADDRESS_BYTES - 1)..same;
            let start = starts.find(|&start| texts.iter().all(|text| has_address(text, start)))?;
            Some([start + ADDRESS_BYTES; 2])
        })
    }
}

/// Whether these bytes are no part of a longer word.
fn stands_alone(text: &[u8], start: usize, length: usize) -> bool {
    let around = [start.checked_sub(1).map(|before| &text[before]), text.get(start + length)];
    !around.into_iter().flatten().any(u8::is_ascii_alphanumeric)
}

fn has_address(text: &[u8], start: usize) -> bool {
    matches!(text.get(start..start + ADDRESS_BYTES), Some([b'0', b'x', b'5'..=b'7', digits @ ..])
        if digits.iter().all(u8::is_ascii_hexdigit) && stands_alone(text, start, ADDRESS_BYTES))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_and_addresses_in_the_same_place_are_respelt() {
        let of = |name, file| Spellings::new([name, name, "in", "/", "/w", file].map(Path::new));
        let (good, own) = (of("/p/old", "old"), of("./older", "older"));
        for (output, printed, respelt) in [
            ("/p/old: no\nold: 1", "./older: no\nolder: 2", "./older: no\nolder: 1"),
            ("bold", "bolder", "bold"),
            ("1 /p/old", "2 ./older", "1 /p/old"),
            ("at 0x5555555592a0.", "at 0x7ffff7a012c0.", "at 0x7ffff7a012c0."),
            ("0x5555555592a0ff", "0x5555555592a1ff", "0x5555555592a0ff"),
            ("0x10", "0x11", "0x10"),
        ] {
            assert_eq!(
                good.respell(output.as_bytes(), printed.as_bytes(), &own),
                respelt.as_bytes()
            );
        }
    }
}
