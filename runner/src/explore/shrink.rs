//! Cuts a failing case down to what the failure needs.

use std::ops::Range;

use super::contents::Contents;
use super::tokens;
use super::variant::Variant;
use crate::Result;

/// How many cuts are tried side by side. It is fixed, so that results do not depend on the cores.
const AT_ONCE: usize = 4;
/// Inputs longer than this are not cut byte by byte.
const FINEST_BELOW: usize = 256;
/// Longer text is first cut as if it were bytes, since its tokens would take many times its size.
const PARSED_BELOW: usize = 512 << 10;

/// Runs candidates and says which is the first to fail as the original does.
pub trait Judge {
    fn first_failing(&mut self, candidates: &[Variant]) -> Result<Option<usize>>;
    fn is_tired(&self) -> bool;
}

pub fn shrink(mut best: Variant, judge: &mut impl Judge) -> Result<Variant> {
    loop {
        let before = best.size();
        sweep(&mut best, judge, |from, index| {
            without(from, |v| (index < v.env.len()).then(|| drop(v.env.remove(index))))
        })?;
        sweep(&mut best, judge, |from, index| {
            without(from, |v| (index < v.args.len()).then(|| drop(v.args.remove(index))))
        })?;
        let is_text =
            |input: &Contents| input.len() < PARSED_BELOW && tokens::is_text(&input.whole());
        if best.input.as_ref().is_some_and(is_text) {
            cut_pieces(&mut best, judge, tokens::lines)?;
            cut_each(&mut best, judge, |input| tokens::groups(&input.whole()))?;
            let spans =
                |text: &[u8]| tokens::tokens(text).into_iter().map(|token| token.span).collect();
            cut_pieces(&mut best, judge, spans)?;
        }
        cut_bytes(&mut best, judge)?;
        // Another pass that can win little is not worth the time.
        if judge.is_tired() || best.size() * 10 >= before * 9 {
            return Ok(best);
        }
    }
}

fn without(from: &Variant, remove: impl FnOnce(&mut Variant) -> Option<()>) -> Option<Variant> {
    let mut smaller = from.clone();
    remove(&mut smaller).map(|()| smaller)
}

/// Tries the `index`th cut of the best case so far, for each index that has one.
fn sweep(
    best: &mut Variant,
    judge: &mut impl Judge,
    mut cut: impl FnMut(&Variant, usize) -> Option<Variant>,
) -> Result<()> {
    let mut index = 0;
    while !judge.is_tired() {
        let mut candidates: Vec<_> =
            (index..index + AT_ONCE).map_while(|index| cut(best, index)).collect();
        if candidates.is_empty() {
            break;
        }
        match judge.first_failing(&candidates)? {
            Some(found) => (*best, index) = (candidates.swap_remove(found), index + found),
            None => index += candidates.len(),
        }
    }
    Ok(())
}

fn cut_each(
    best: &mut Variant,
    judge: &mut impl Judge,
    pieces: impl Fn(&Contents) -> Vec<Range<usize>>,
) -> Result<()> {
    // The pieces change only when a cut is kept, which also changes the length.
    let mut known = (usize::MAX, Vec::new());
    sweep(best, judge, |from, index| {
        let input = from.input.as_ref()?;
        if known.0 != input.len() {
            known = (input.len(), pieces(input));
        }
        let span = known.1.get(index)?.clone();
        without(from, |smaller| smaller.input.as_mut().map(|input| input.splice(span, &[])))
    })
}

/// Cuts runs of neighbouring pieces: half of them, then a quarter, down to one at a time.
fn cut_pieces(
    best: &mut Variant,
    judge: &mut impl Judge,
    pieces: impl Fn(&[u8]) -> Vec<Range<usize>>,
) -> Result<()> {
    let count = best.input.as_ref().map_or(0, |input| pieces(&input.whole()).len());
    for width in halves(count, 1) {
        let span = |run: &[Range<usize>]| run[0].start..run[run.len() - 1].end;
        cut_each(best, judge, |input| pieces(&input.whole()).chunks(width).map(span).collect())?;
    }
    Ok(())
}

fn cut_bytes(best: &mut Variant, judge: &mut impl Judge) -> Result<()> {
    let length = best.input.as_ref().map_or(0, Contents::len);
    for width in halves(length, best.size().div_ceil(FINEST_BELOW)) {
        cut_each(best, judge, |input| {
            let starts = (0..input.len()).step_by(width);
            starts.map(|start| start..input.len().min(start + width)).collect()
        })?;
    }
    Ok(())
}

/// The powers of two from about half of `count` down to `finest`.
fn halves(count: usize, finest: usize) -> impl Iterator<Item = usize> {
    let widths =
        std::iter::successors(Some(count.next_power_of_two() / 2), |width| Some(width / 2));
    widths.take_while(move |&width| width >= finest.max(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Fails(fn(&Variant) -> bool);

    impl Judge for Fails {
        fn first_failing(&mut self, candidates: &[Variant]) -> Result<Option<usize>> {
            Ok(candidates.iter().position(self.0))
        }

        fn is_tired(&self) -> bool {
            false
        }
    }

    #[test]
    fn only_what_the_failure_needs_is_left() {
        let original = Variant {
            input: Some(b"first line\nf(a, [b, c]) boom!\nlast line\n".to_vec().into()),
            args: vec!["-a".into(), "-b".into(), "-c".into()],
            env: vec![("A".into(), "1".into())],
            ..Variant::default()
        };
        let mut judge = Fails(|variant| {
            variant.args.contains(&"-b".into())
                && variant.input.as_ref().unwrap().whole().windows(3).any(|w| w == b"oom")
        });
        let smallest = Variant {
            input: Some(b"oom".to_vec().into()),
            args: vec!["-b".into()],
            ..Variant::default()
        };
        assert_eq!(shrink(original, &mut judge).unwrap(), smallest);
    }
}
