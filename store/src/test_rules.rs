//! Which cases are tests, and what the user has said is, and is not, test code.

use culprit_format::testing::{
    CATCH2_OPTIONS, GOOGLETEST_OPTION, GOOGLETEST_VARIABLE, SELECT_VARIABLE,
};
use serde::{Deserialize, Serialize};

use crate::skipped::Skipped;
use crate::store::TEST_RULES_FILE;
use crate::wire::Magic;
use crate::{Case, Result, Run, Store, files};

const MAGIC: Magic = *b"CULPTEST";

/// Each pattern is `fun:GLOB`, `src:GLOB`, or a glob of paths alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TestRules {
    pub test_code: Vec<String>,
    /// These win.
    pub not_test_code: Vec<String>,
}

impl Case {
    /// Whether it selects tests of a test program, whose framework then gives the verdict.
    pub fn is_test(&self) -> bool {
        let selects = match &self.args[..] {
            [filter] => filter.as_encoded_bytes().starts_with(GOOGLETEST_OPTION.as_bytes()),
            [options @ .., _] => *options == CATCH2_OPTIONS,
            [] => false,
        };
        selects
            || self
                .env
                .iter()
                .any(|(name, _)| name == SELECT_VARIABLE || name == GOOGLETEST_VARIABLE)
    }
}

impl Run {
    /// As [`Case::is_test`].
    pub fn is_test(&self) -> bool {
        self.replay.as_ref().is_some_and(|replay| replay.case.is_test())
    }
}

impl Store {
    /// Replaces the earlier ones.
    pub fn set_test_rules(&self, rules: &TestRules) -> Result<()> {
        files::ensure(&self.path().join(TEST_RULES_FILE), &files::seal(MAGIC, rules))
    }

    pub(crate) fn read_test_rules(&self, skipped: &mut Skipped) -> Result<TestRules> {
        Ok(self.read_optional(TEST_RULES_FILE, MAGIC, skipped)?.unwrap_or_default())
    }

    /// Takes the other's if this store has none.
    pub(crate) fn adopt_test_rules(&self, other: &Self, skipped: &mut Skipped) -> Result<()> {
        let (ours, theirs) = (self.read_test_rules(skipped)?, other.read_test_rules(skipped)?);
        if ours == TestRules::default() && theirs != ours {
            self.set_test_rules(&theirs)?;
        }
        Ok(())
    }
}
