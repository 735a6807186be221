//! An input is a list of edits to sound bytes, so no target needs a starting corpus.

#[path = "../store/tests/support/mod.rs"]
pub mod support;

/// Where, how many bytes to remove, and what to put there.
pub type Edits<'a> = Vec<(u16, u8, &'a [u8])>;

pub fn edited(mut bytes: Vec<u8>, edits: &Edits) -> Vec<u8> {
    for &(at, removed, inserted) in edits {
        let start = usize::from(at) % (bytes.len() + 1);
        // Mostly overwrite, which leaves later fields where they were.
        let removed = if removed < 32 { removed.into() } else { inserted.len() };
        bytes.splice(start..bytes.len().min(start + removed), inserted.iter().copied());
    }
    bytes
}
