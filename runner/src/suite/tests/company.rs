//! Finds the earlier tests that a test must run after, so that it ends as it does among them all.

use std::collections::BTreeSet;

/// For each of `count` tests, the earlier ones to run first. `fails` runs some tests in one process,
/// and gives `None` once there is no time for more.
pub fn find(count: usize, fails: impl FnMut(&[usize]) -> Option<bool>) -> Vec<Vec<usize>> {
    let mut search = Search { company: vec![Vec::new(); count], fails };
    search.run();
    search.company
}

struct Search<F> {
    company: Vec<Vec<usize>>,
    fails: F,
}

impl<F: FnMut(&[usize]) -> Option<bool>> Search<F> {
    fn run(&mut self) -> Option<()> {
        let all: Vec<_> = (0..self.company.len()).collect();
        let mut passing = Vec::new();
        for test in all {
            if !(self.fails)(&[test])? {
                passing.push(test);
            } else if !passing.is_empty() && !self.fails_after(&passing, test)? {
                // It needs what others leave behind.
                self.narrow(test, &passing, false)?;
                passing.push(test);
            }
        }
        // What others leave behind spoils some.
        while passing.len() > 1 && (self.fails)(&passing)? {
            let (mut sound, mut spoilt) = (1, passing.len());
            while spoilt - sound > 1 {
                let middle = sound.midpoint(spoilt);
                *(if (self.fails)(&passing[..middle])? { &mut spoilt } else { &mut sound }) =
                    middle;
            }
            let test = passing.remove(sound);
            self.narrow(test, &passing[..sound], true)?;
        }
        Some(())
    }

    fn fails_after(&mut self, earlier: &[usize], test: usize) -> Option<bool> {
        let run = [self.with_company(earlier), vec![test]].concat();
        (self.fails)(&run)
    }

    /// Some passing tests, and those without which they would fail.
    fn with_company(&self, tests: &[usize]) -> Vec<usize> {
        let needed = tests.iter().flat_map(|&test| &self.company[test]);
        BTreeSet::from_iter(needed.chain(tests).copied()).into_iter().collect()
    }

    /// Keeps half of the `earlier` tests for as long as that half has the same effect.
    fn narrow(&mut self, test: usize, mut earlier: &[usize], makes_it_fail: bool) -> Option<()> {
        loop {
            self.company[test] = self.with_company(earlier);
            let (first, second) = earlier.split_at(earlier.len() / 2);
            let mut suffices = |half: &[usize]| {
                // A failure must be the test's own.
                let is_alike = self.fails_after(half, test)? == makes_it_fail;
                let half = self.with_company(half);
                Some(is_alike && !(makes_it_fail && (self.fails)(&half)?))
            };
            earlier = match () {
                () if first.is_empty() => return Some(()),
                () if suffices(second)? => second,
                () if suffices(first)? => first,
                () => return Some(()),
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::find;

    #[test]
    fn a_test_keeps_only_the_company_that_decides_its_verdict() {
        // 2 always fails, 4 needs 1, and 3 spoils 6.
        let fails = |run: &[usize]| {
            let has = |test| run.contains(&test);
            Some(has(2) || has(4) && !has(1) || has(3) && has(6))
        };
        let expected: [&[usize]; 8] = [&[], &[], &[], &[], &[1], &[], &[3], &[]];
        assert_eq!(find(8, fails), expected);
    }

    #[test]
    fn with_no_time_every_test_runs_alone() {
        assert!(find(3, |_| None).iter().all(Vec::is_empty));
    }
}
