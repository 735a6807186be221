//! The files that could not be read, which are reported but do not stop the rest.

use std::collections::BTreeSet;

use crate::{Error, Result};

/// Past this many, warnings give only a count.
const MAX_NAMED: usize = 20;

#[derive(Default)]
pub struct Skipped {
    warnings: BTreeSet<String>,
}

impl Skipped {
    /// Passes on the one error that must stop a reader: a newer format.
    pub fn note(&mut self, error: Error) -> Result<()> {
        if let Error::Newer { .. } = error {
            return Err(error);
        }
        self.warnings.insert(format!("Skipped what could not be read: {error}."));
        Ok(())
    }

    pub fn tolerate<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        result.map(Some).or_else(|error| self.note(error).map(|()| None))
    }

    pub fn absorb(&mut self, other: Self) {
        self.warnings.extend(other.warnings);
    }

    pub fn into_warnings(self) -> Vec<String> {
        let unnamed = self.warnings.len().saturating_sub(MAX_NAMED);
        let rest = (unnamed > 0).then(|| format!("Skipped {unnamed} more in the same way."));
        self.warnings.into_iter().take(MAX_NAMED).chain(rest).collect()
    }
}
