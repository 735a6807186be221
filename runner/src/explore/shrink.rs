//! Cuts a failing case down to what the failure needs.

use std::ops::Range;

use super::tokens;
use super::variant::Variant;
use crate::Result;

/// How many cuts are tried side by side. It is fixed, so that results do not depend on the cores.
const AT_ONCE: usize = 4;
/// Inputs longer than this are not cut byte by byte.
const FINEST_BELOW: usize = 256;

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
        if best.input.as_deref().is_some_and(tokens::is_text) {
            cut_runs(&mut best, judge, tokens::lines, 1)?;
            cut_each(&mut best, judge, tokens::groups)?;
            let spans =
                |text: &[u8]| tokens::tokens(text).into_iter().map(|token| token.span).collect();
            cut_runs(&mut best, judge, spans, 1)?;
        }
        let finest = best.size().div_ceil(FINEST_BELOW);
        cut_runs(
            &mut best,
            judge,
            |bytes| (0..bytes.len()).map(|at| at..at + 1).collect(),
            finest,
        )?;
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
    pieces: impl Fn(&[u8]) -> Vec<Range<usize>>,
) -> Result<()> {
    // The pieces change only when a cut is kept, which also changes the length.
    let mut known = (usize::MAX, Vec::new());
    sweep(best, judge, |from, index| {
        let input = from.input.as_deref()?;
        if known.0 != input.len() {
            known = (input.len(), pieces(input));
        }
        let span = known.1.get(index)?.clone();
        without(from, |smaller| smaller.input.as_mut().map(|input| drop(input.drain(span))))
    })
}

/// Cuts runs of neighbouring pieces: half of them, then a quarter, down to `finest` at a time.
fn cut_runs(
    best: &mut Variant,
    judge: &mut impl Judge,
    pieces: impl Fn(&[u8]) -> Vec<Range<usize>>,
    finest: usize,
) -> Result<()> {
    let mut width =
        best.input.as_deref().map_or(0, |input| pieces(input).len()).next_power_of_two() / 2;
    while width >= finest.max(1) && !judge.is_tired() {
        let runs = |input: &[u8]| {
            pieces(input).chunks(width).map(|run| run[0].start..run[run.len() - 1].end).collect()
        };
        cut_each(best, judge, runs)?;
        width /= 2;
    }
    Ok(())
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
            input: Some(b"first line\nf(a, [b, c]) boom!\nlast line\n".to_vec()),
            args: vec!["-a".into(), "-b".into(), "-c".into()],
            env: vec![("A".into(), "1".into())],
            ..Variant::default()
        };
        let mut judge = Fails(|variant| {
            variant.args.contains(&"-b".into())
                && variant.input.as_ref().unwrap().windows(3).any(|w| w == b"oom")
        });
        let smallest =
            Variant { input: Some(b"oom".to_vec()), args: vec!["-b".into()], ..Variant::default() };
        assert_eq!(shrink(original, &mut judge).unwrap(), smallest);
    }
}
