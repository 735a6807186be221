//! The calls by which a test's assertions give their verdicts.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::test_code::{Assertion, assertion};

/// Points and lines are numbered as in [`super::code::Code`].
#[derive(Default)]
pub struct Assertions {
    by_point: FxHashMap<u32, Assertion>,
    lines: FxHashSet<u32>,
}

impl Assertions {
    pub fn note_call(&mut self, point: u32, line: u32, callee: &str) {
        if let Some(kind) = assertion(callee).filter(|_| line != 0) {
            self.by_point.insert(point, kind);
            self.lines.insert(line);
        }
    }

    pub fn at(&self, point: u32) -> Option<Assertion> {
        self.by_point.get(&point).copied()
    }

    #[inline]
    pub fn is_on(&self, line: u32) -> bool {
        !self.lines.is_empty() && self.lines.contains(&line)
    }
}
