//! The arguments with which `ctest` runs one test. A case keeps them, since a run may be named
//! after a test that the program marked.

use std::ffi::OsString;
use std::iter;

use culprit_store::Case;

const NAMES_OPTION: &str = "--tests-regex";
/// It counts among the tests that the pattern matches.
const POSITION_OPTION: &str = "--tests-information";
const SEPARATOR: &str = "$|^";
/// CTest's patterns must compile to less than 32 KiB.
const MAX_PATTERN_BYTES: usize = 16 << 10;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    pub test: String,
    /// Which it is, counted from 1, if tests in several folders have its name.
    pub position: Option<usize>,
    /// Tests to run with it, besides the fixtures that CTest adds.
    pub companions: Vec<String>,
}

impl Selection {
    /// A case with no arguments is the test of its name.
    pub fn of(name: &str, case: &Case) -> Self {
        let value = |option| case.args.iter().skip_while(|word| *word != option).nth(1)?.to_str();
        let pattern = value(NAMES_OPTION).and_then(|it| it.strip_prefix('^')?.strip_suffix('$'));
        let mut names = pattern.into_iter().flat_map(|it| it.split(SEPARATOR)).map(unescaped);
        Self {
            test: names.next().unwrap_or_else(|| name.into()),
            position: value(POSITION_OPTION).and_then(|it| it.split(',').next()?.parse().ok()),
            companions: names.collect(),
        }
    }

    /// Whether the case is a CTest test.
    pub fn is_in(case: &Case) -> bool {
        case.args.iter().any(|word| word == NAMES_OPTION)
    }

    pub fn run_name(&self) -> String {
        match self.position {
            Some(position) => format!("{}#{position}", self.test),
            None => self.test.clone(),
        }
    }

    pub fn arguments(&self) -> Vec<OsString> {
        let mut pattern = escaped(&self.test);
        // A position would leave the companions out, or count them.
        for name in self.companions.iter().filter(|_| self.position.is_none()) {
            if pattern.len() < MAX_PATTERN_BYTES {
                pattern += &format!("{SEPARATOR}{}", escaped(name));
            }
        }
        // A sanitizer's report is among the output.
        let words = ["--output-on-failure".into(), NAMES_OPTION.into(), format!("^{pattern}$")];
        let position = self.position.map(|it| [POSITION_OPTION.into(), format!("{it},{it}")]);
        words.into_iter().chain(position.into_iter().flatten()).map(OsString::from).collect()
    }
}

fn escaped(name: &str) -> String {
    let escape = |it| r"\^$.|?*+()[]".contains(it).then_some('\\').into_iter().chain([it]);
    name.chars().flat_map(escape).collect()
}

fn unescaped(pattern: &str) -> String {
    let mut rest = pattern.chars();
    iter::from_fn(|| rest.next().and_then(|it| if it == '\\' { rest.next() } else { Some(it) }))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selection_comes_back_from_its_arguments() {
        let odd = || String::from(r"a$|^b (c) \ $");
        for selection in [
            Selection { test: odd(), position: None, companions: vec![odd(), "d".into()] },
            Selection { test: "unit".into(), position: Some(2), companions: Vec::new() },
        ] {
            let case = Case { args: selection.arguments(), ..Case::default() };
            assert_eq!(Selection::of("a marked test", &case), selection);
        }
    }
}
