//! Leaks, which are failures of a kind of their own.

use std::ffi::OsString;

use crate::run::{Case, Crash, Run};

/// Set to 1, it has the runner look for leaks. The case of a run that leaked has it, so that every
/// replay and every neighbour of that case is judged alike.
pub const LEAKS_VARIABLE: &str = "CULPRIT_LEAKS";

/// Whether a case's variables ask for leaks.
pub fn seeks_leaks(env: &[(OsString, OsString)]) -> bool {
    env.iter().rfind(|(name, _)| name == LEAKS_VARIABLE).is_some_and(|(_, value)| value == "1")
}

impl Crash {
    /// The kind of a leak, whose stack is that of the allocation.
    pub const LEAK: &str = "memory-leak";
}

impl Run {
    /// Whether a leak is what it ended with.
    pub fn leaked(&self) -> bool {
        self.crash.as_ref().is_some_and(|crash| crash.kind == Crash::LEAK)
    }
}

impl Case {
    pub fn seek_leaks(&mut self) {
        if !seeks_leaks(&self.env) {
            self.env.push((LEAKS_VARIABLE.into(), "1".into()));
        }
    }
}
