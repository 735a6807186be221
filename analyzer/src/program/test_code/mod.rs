//! Which code is a test or a test framework. It shows a failure, and is not its cause.

mod frameworks;
mod patterns;
mod survey;

use std::path::{Path, PathBuf};

use culprit_format::sites::Unit;
use culprit_store::{Snapshot, TestRules, absolute_path, normalised};
use rustc_hash::FxHashMap;

pub use self::frameworks::{Assertion, assertion, shown_name, takes_references};
use self::patterns::Patterns;
use self::survey::Survey;

/// The test code of a program. A driver or a fuzz harness is none.
#[derive(Clone, Debug, Default)]
pub struct TestCode {
    /// By absolute path.
    found: FxHashMap<PathBuf, survey::Extent>,
    /// The absolute path of each name that the units give a file.
    absolute: FxHashMap<PathBuf, PathBuf>,
    added: Patterns,
    removed: Patterns,
}

impl TestCode {
    pub fn of(snapshot: &Snapshot) -> Self {
        let units = snapshot.units().values().map(|unit| &**unit);
        Self::find(units, snapshot.test_rules(), snapshot.has_ctest())
    }

    /// `are_tests` says that the program's runs are known to be tests, as CTest's are.
    pub fn find<'a>(
        units: impl IntoIterator<Item = &'a Unit>,
        rules: &TestRules,
        are_tests: bool,
    ) -> Self {
        let units: Vec<_> = units.into_iter().collect();
        let files = units.iter().flat_map(|unit| unit.files.iter().map(move |file| (unit, file)));
        let absolute = files.map(|(unit, it)| (it.path.clone().into(), absolute_path(unit, it)));
        Self {
            found: Survey::of(&units, are_tests).test_code(),
            absolute: absolute.collect(),
            added: Patterns::new(&rules.test_code),
            removed: Patterns::new(&rules.not_test_code),
        }
    }

    /// `file` is absolute, or spelt as in a [`culprit_store::Location`].
    pub fn contains(&self, file: impl AsRef<Path>, function: &str) -> bool {
        let file =
            self.absolute.get(file.as_ref()).cloned().unwrap_or_else(|| normalised(file.as_ref()));
        let is_found = self.found.get(&file).is_some_and(|extent| extent.contains(function));
        (is_found || self.added.matches(&file, function)) && !self.removed.matches(&file, function)
    }

    /// Says what is wrong with a pattern for [`TestRules`].
    pub fn check_pattern(pattern: &str) -> Result<(), String> {
        patterns::parse(pattern).map(drop)
    }
}
