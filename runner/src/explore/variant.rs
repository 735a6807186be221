//! The parts of a case that exploration may change.

use std::ffi::OsString;

use culprit_store::{Case, Input, LEAKS_VARIABLE, seeks_leaks};

use super::contents::Contents;
use crate::NamedCase;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variant {
    pub input: Option<Contents>,
    /// Only a case from a cases file has arguments or variables of its own.
    pub args: Vec<OsString>,
    pub env: Vec<(OsString, OsString)>,
    /// Kept apart from the variables, since it says how the case is judged and must not change.
    pub seeks_leaks: bool,
}

impl Variant {
    /// Copies the input. Clones share it.
    pub fn of(case: &NamedCase) -> Self {
        let Case { args, mut env, .. } = case.case.clone();
        let seeks_leaks = seeks_leaks(&env);
        env.retain(|(name, _)| name != LEAKS_VARIABLE);
        Self { input: case.input.clone().map(Contents::from), args, env, seeks_leaks }
    }

    pub fn size(&self) -> usize {
        let args: usize = self.args.iter().map(|arg| arg.len() + 1).sum();
        let env: usize = self.env.iter().map(|(name, value)| name.len() + value.len() + 2).sum();
        self.input.as_ref().map_or(0, Contents::len) + args + env
    }

    /// As a case whose input goes by the same file name as `original`.
    pub fn case(&self, original: Option<&Input>) -> Case {
        let (args, env) = (self.args.clone(), self.env.clone());
        let mut case = Case { input: original.cloned(), args, env };
        if self.seeks_leaks {
            case.seek_leaks();
        }
        case
    }
}
