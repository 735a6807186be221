//! Finds each piece that traced code printed in an output that others have added to.
//!
//! Other code can print only where it was called, and a child process's output may overtake what
//! is buffered. So the pieces between such calls move as one, and each group is put as early and as
//! late as its known bytes allow. A byte is placed surely if both ways agree.

use std::ops::Range;

use super::history::Trace;

/// How many pieces of a group are compared with the output, and how many places are tried for it.
const COMPARED_PIECES: usize = 16;
const MOST_PLACES: usize = 1 << 14;

/// Where the pieces are in the output.
pub struct Placing {
    /// Each group's pieces, and what is added to their offsets.
    groups: Vec<(Range<usize>, i64)>,
}

impl Trace {
    /// The earliest and the latest placing.
    pub(super) fn placings(&self, printed: &[u8]) -> [Placing; 2] {
        let slack = printed.len().saturating_sub(self.output_bytes() as usize) as i64;
        let mut starts: Vec<_> = (0..self.printing.pieces.len())
            .filter(|it| *it == 0 || slack > 0 && self.printing.pieces[*it].stranger != 0)
            .collect();
        starts.push(self.printing.pieces.len());
        let groups = || starts.windows(2).map(|pair| pair[0]..pair[1]);
        // A trace that has lost its start has only the last of the output.
        let mut shift = if self.lost > 0 { slack } else { 0 };
        let early = groups().map(|group| {
            shift = self.shift_of(&group, printed, shift..=slack).unwrap_or(shift);
            (group, shift)
        });
        let early = Placing { groups: early.collect() };
        shift = slack;
        let late = groups().rev().map(|group| {
            shift = self.shift_of(&group, printed, (0..=shift).rev()).unwrap_or(shift);
            (group, shift)
        });
        let mut late: Vec<_> = late.collect();
        late.reverse();
        [early, Placing { groups: late }]
    }

    /// The first of the `shifts` that fits. Those that leave whole lines to others come first.
    fn shift_of(
        &self,
        group: &Range<usize>,
        printed: &[u8],
        shifts: impl Iterator<Item = i64> + Clone,
    ) -> Option<i64> {
        let ends = [self.extent(group.start, 0).start, self.extent(group.end - 1, 0).end];
        let is_whole = |shift: &i64| {
            let before = ends.map(|end| (end + *shift as usize).checked_sub(1));
            before
                .iter()
                .flatten()
                .all(|at| printed.get(*at) == Some(&b'\n') || at + 1 == printed.len())
        };
        let fits = |shift: &i64| {
            let mut pieces = group.clone().take(COMPARED_PIECES);
            pieces.all(|it| {
                printed.get(self.extent(it, *shift)).is_some_and(|text| self.fits(it, text))
            })
        };
        let whole = shifts.clone().filter(is_whole).take(MOST_PLACES).find(fits);
        whole.or_else(|| shifts.take(MOST_PLACES).find(fits))
    }

    fn fits(&self, piece: usize, text: &[u8]) -> bool {
        let own = &self.printing.pieces[piece];
        own.sample.iter().zip(text).all(|(known, byte)| known.is_none_or(|known| known == *byte))
            && self.may_have_formatted(own.event, text)
    }

    fn extent(&self, piece: usize, shift: i64) -> Range<usize> {
        let start = piece.checked_sub(1).map_or(0, |before| self.printing.pieces[before].end);
        (start as i64 + shift) as usize..(self.printing.pieces[piece].end as i64 + shift) as usize
    }
}

impl Placing {
    /// The first piece that ends after `offset`, and its bytes. They start after it, if other code
    /// printed that byte.
    pub fn piece_at(&self, trace: &Trace, offset: usize) -> Option<(usize, Range<usize>)> {
        self.groups.iter().find_map(|(pieces, shift)| {
            let own = &trace.printing.pieces[pieces.clone()];
            let piece =
                pieces.start + own.partition_point(|it| it.end as i64 + shift <= offset as i64);
            (piece < pieces.end).then(|| (piece, trace.extent(piece, *shift)))
        })
    }
}
