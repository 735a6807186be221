//! In how many runs something happened.

use std::ops::AddAssign;

use crate::runs::split::Split;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Count {
    pub failing: u64,
    pub passing: u64,
    /// A sum of one random number per run: equal for things true in the same runs.
    pub fingerprint: u64,
}

impl Count {
    pub fn split(self) -> Split {
        Split { failing: self.failing as f64, passing: self.passing as f64 }
    }
}

impl AddAssign for Count {
    fn add_assign(&mut self, other: Self) {
        self.failing += other.failing;
        self.passing += other.passing;
        self.fingerprint = self.fingerprint.wrapping_add(other.fingerprint);
    }
}
