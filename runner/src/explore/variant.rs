//! The parts of a case that exploration may change.

use std::ffi::OsString;

use culprit_store::{Case, Input};

use crate::NamedCase;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Variant {
    pub input: Option<Vec<u8>>,
    /// Only a case from a cases file has arguments or variables of its own.
    pub args: Vec<OsString>,
    pub env: Vec<(OsString, OsString)>,
}

impl Variant {
    pub fn of(case: &NamedCase) -> Self {
        Self { input: case.input.clone(), args: case.case.args.clone(), env: case.case.env.clone() }
    }

    pub fn size(&self) -> usize {
        let args: usize = self.args.iter().map(|arg| arg.len() + 1).sum();
        let env: usize = self.env.iter().map(|(name, value)| name.len() + value.len() + 2).sum();
        self.input.as_ref().map_or(0, Vec::len) + args + env
    }

    /// As a case whose input goes by the same file name as `original`.
    pub fn case(&self, original: Option<&Input>) -> Case {
        Case { input: original.cloned(), args: self.args.clone(), env: self.env.clone() }
    }
}
