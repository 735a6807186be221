//! The options that say what is test code.

use culprit_analyzer::TestCode;
use culprit_store::{Store, TestRules};

#[derive(clap::Args)]
pub struct TestCodeOptions {
    /// Count these files, or fun:GLOB, as test code, which is never a suspect; may be repeated. The
    /// store remembers it
    #[arg(long, value_name = "GLOB", value_parser = pattern)]
    test_code: Vec<String>,

    /// Suspect these files, or fun:GLOB, though they look like test code; may be repeated
    #[arg(long, value_name = "GLOB", value_parser = pattern)]
    not_test_code: Vec<String>,
}

impl TestCodeOptions {
    /// Either option replaces all that the store was told before.
    pub fn tell(&self, store: &Store) -> culprit_store::Result<()> {
        let mut rules = TestRules::default();
        (rules.test_code, rules.not_test_code) =
            (self.test_code.clone(), self.not_test_code.clone());
        if rules == TestRules::default() {
            return Ok(());
        }
        rules.test_code.retain(|pattern| !pattern.is_empty());
        rules.not_test_code.retain(|pattern| !pattern.is_empty());
        store.set_test_rules(&rules)
    }
}

fn pattern(text: &str) -> Result<String, String> {
    TestCode::check_pattern(text).map(|()| text.into())
}
