//! An input's bytes, kept so that a thousand variants of a large one cost little more than one.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// Up to this length an input is kept in one piece, and edited as a whole.
pub const SMALL: usize = 64 << 10;

/// Cheap to clone: pieces of buffers that its relatives share.
#[derive(Clone, Default)]
pub struct Contents {
    pieces: Vec<(Arc<Vec<u8>>, Range<usize>)>,
}

impl Contents {
    pub fn len(&self) -> usize {
        self.pieces.iter().map(|(_, span)| span.len()).sum()
    }

    pub fn whole(&self) -> Cow<'_, [u8]> {
        self.slice(0..usize::MAX)
    }

    /// As much of `span` as there is.
    pub fn slice(&self, span: Range<usize>) -> Cow<'_, [u8]> {
        let parts: Vec<_> = self.within(span).map(|(buffer, span)| &buffer[span]).collect();
        if let [only] = parts[..] { only.into() } else { parts.concat().into() }
    }

    pub fn splice(&mut self, span: Range<usize>, replacement: &[u8]) {
        // Most of an edited span is unchanged, and goes on being shared.
        let (span, replacement) = match replacement {
            [] => (span, replacement),
            _ => narrowed(&self.slice(span.clone()), span, replacement),
        };
        let shared = |span| self.within(span).map(|(buffer, span)| (Arc::clone(buffer), span));
        let new = Self::from(replacement.to_vec()).pieces;
        self.pieces =
            shared(0..span.start).chain(new).chain(shared(span.end..usize::MAX)).collect();
        if self.len() <= SMALL {
            *self = self.whole().into_owned().into();
        }
    }

    fn within(&self, wanted: Range<usize>) -> impl Iterator<Item = (&Arc<Vec<u8>>, Range<usize>)> {
        let mut position = 0;
        self.pieces.iter().filter_map(move |(buffer, span)| {
            let [start, end] = [wanted.start, wanted.end]
                .map(|at| span.start + at.saturating_sub(position).min(span.len()));
            position += span.len();
            (start < end).then_some((buffer, start..end))
        })
    }
}

/// The part of `span`, which holds `old`, that differs from `new`, and what belongs there.
fn narrowed<'a>(old: &[u8], span: Range<usize>, new: &'a [u8]) -> (Range<usize>, &'a [u8]) {
    let front = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let ends = old[front..].iter().rev().zip(new[front..].iter().rev());
    let back = ends.take_while(|(a, b)| a == b).count();
    (span.start + front..span.start + old.len() - back, &new[front..new.len() - back])
}

impl From<Vec<u8>> for Contents {
    fn from(bytes: Vec<u8>) -> Self {
        let span = 0..bytes.len();
        Self { pieces: vec![(Arc::new(bytes), span)] }
    }
}

impl PartialEq for Contents {
    fn eq(&self, other: &Self) -> bool {
        self.whole() == other.whole()
    }
}

impl fmt::Debug for Contents {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "\"{}\"", self.whole().escape_ascii())
    }
}

#[cfg(test)]
mod tests {
    use libafl_bolts::rands::{Rand, StdRand};

    use super::*;

    #[test]
    fn edits_agree_with_a_plain_vector_and_share_what_they_leave() {
        let mut dice = StdRand::with_seed(1);
        let mut plain: Vec<u8> = (0..2 * SMALL).map(|index| (index % 3) as u8).collect();
        let mut contents = Contents::from(plain.clone());
        let original = Arc::clone(&contents.pieces[0].0);
        while plain.len() > 2000 {
            let start = dice.below_or_zero(plain.len());
            let span = start..plain.len().min(start + dice.below_or_zero(2000));
            let new: Vec<_> =
                (0..dice.below_or_zero(9)).map(|_| dice.below_or_zero(3) as u8).collect();
            contents.splice(span.clone(), &new);
            plain.splice(span, new);
            assert!(contents.whole() == plain);
            assert_eq!(Arc::strong_count(&original) > 1, plain.len() > SMALL);
        }
    }
}
