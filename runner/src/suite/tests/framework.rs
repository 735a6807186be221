//! Which framework a program's tests are written for, and how it lists and selects them.

use std::ffi::OsString;
use std::path::Path;

use culprit_format::testing::{
    CATCH2_OPTIONS, GOOGLETEST_OPTION, GOOGLETEST_VARIABLE, Gated, LIST_PREFIX, LIST_VARIABLE,
    SECTION, SELECT_VARIABLE, SEPARATOR,
};
use culprit_store::Case;
use object::{Object, ObjectSection, ObjectSymbol};

use crate::program::inspect;

const GOOGLETEST_SYMBOL: &str = "_ZN7testing8UnitTest3RunEv";
const CATCH2_SYMBOL_START: &str = "_ZN5Catch7AutoRegC";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framework {
    GoogleTest,
    Catch2 {
        is_version_2: bool,
        is_gated: bool,
    },
    /// cmocka, Unity or Check.
    Gated,
    /// Functions that `assert`.
    Plain,
}

impl Framework {
    /// `None` for any other program, and for one that marks its own runs.
    pub fn of(program: &Path) -> Option<Self> {
        inspect(program, |file| {
            let gates = file.section_by_name(SECTION).and_then(|it| it.data().ok());
            let has = |gated: Gated| gates.is_some_and(|gates| gates.contains(&(gated as u8)));
            let symbols = file.symbols().chain(file.dynamic_symbols());
            let telling =
                |name: &&str| *name == GOOGLETEST_SYMBOL || name.starts_with(CATCH2_SYMBOL_START);
            match symbols.filter_map(|symbol| symbol.name().ok()).find(telling) {
                _ if has(Gated::Marked) => None,
                Some(GOOGLETEST_SYMBOL) => Some(Self::GoogleTest),
                Some(symbol) => Some(Self::Catch2 {
                    is_version_2: !symbol.contains("unique_ptr"),
                    is_gated: has(Gated::Catch2),
                }),
                None if [Gated::Cmocka, Gated::Unity, Gated::Check].into_iter().any(has) => {
                    Some(Self::Gated)
                }
                None => has(Gated::Plain).then_some(Self::Plain),
            }
        })
    }

    /// Whether a selection can be added to a command with these arguments. CTest takes only variables.
    pub fn can_select(self, arguments: &[OsString], under_ctest: bool) -> bool {
        let mut words = arguments.iter().map(|word| word.to_string_lossy());
        match self {
            Self::GoogleTest if under_ctest => !words.any(|it| it.starts_with(GOOGLETEST_OPTION)),
            Self::Catch2 { is_gated, .. } if under_ctest => is_gated,
            // A name would narrow only the last of several alternatives.
            Self::Catch2 { .. } => !words.any(|it| it.contains(',') || it == CATCH2_OPTIONS[0]),
            _ => true,
        }
    }

    /// The case that makes the program name its tests, and run none.
    pub fn listing(self) -> Case {
        let args: &[&str] = match self {
            Self::GoogleTest => &["--gtest_list_tests"],
            Self::Catch2 { is_version_2: true, .. } => &["--list-test-names-only"],
            Self::Catch2 { .. } => &["--list-tests", "--verbosity", "quiet"],
            Self::Gated | Self::Plain => return with_variable(LIST_VARIABLE, "1".into()),
        };
        Case { args: args.iter().map(OsString::from).collect(), ..Case::default() }
    }

    /// The tests in what that printed, in order and each once.
    pub fn names(self, listing: &str) -> Vec<String> {
        let mut names = match self {
            Self::GoogleTest => googletest_names(listing),
            Self::Catch2 { .. } => listing.lines().filter_map(catch2_name).collect(),
            Self::Gated | Self::Plain => {
                let names = listing.lines().filter_map(|line| line.strip_prefix(LIST_PREFIX));
                names.map(str::to_owned).collect()
            }
        };
        let mut seen = std::collections::HashSet::new();
        names.retain(|name| !name.is_empty() && seen.insert(name.clone()));
        names
    }

    /// The case that runs just these tests.
    pub fn selecting(self, names: &[&str], under_ctest: bool) -> Case {
        let args = match self {
            Self::GoogleTest if under_ctest => {
                return with_variable(GOOGLETEST_VARIABLE, names.join(":"));
            }
            Self::GoogleTest => vec![format!("{GOOGLETEST_OPTION}{}", names.join(":"))],
            Self::Catch2 { .. } if !under_ctest => {
                let names: Vec<_> = names.iter().map(|name| catch2_pattern(name)).collect();
                CATCH2_OPTIONS.map(String::from).into_iter().chain([names.join(",")]).collect()
            }
            _ => {
                let separator = char::from(SEPARATOR).to_string();
                return with_variable(SELECT_VARIABLE, names.join(&separator));
            }
        };
        Case { args: args.into_iter().map(OsString::from).collect(), ..Case::default() }
    }
}

fn with_variable(name: &str, value: String) -> Case {
    Case { env: vec![(name.into(), value.into())], ..Case::default() }
}

/// A suite's line ends in a dot, and its tests are indented. Either may have a comment.
fn googletest_names(listing: &str) -> Vec<String> {
    let (mut suite, mut names) = (None, Vec::new());
    for line in listing.lines().filter_map(|line| line.split("  #").next()) {
        match (line.strip_prefix("  "), suite) {
            (Some(test), Some(suite)) => names.push(format!("{suite}{test}")),
            _ => suite = Some(line).filter(|line| line.ends_with('.') && !line.contains(' ')),
        }
    }
    names.retain(|name| !name.split(['.', '/']).any(|part| part.starts_with("DISABLED_")));
    names
}

/// Catch2 quotes a name that starts with `#`.
fn catch2_name(line: &str) -> Option<String> {
    let unquoted = line.strip_prefix('"').filter(|it| it.starts_with('#'));
    let name = unquoted.and_then(|it| it.strip_suffix('"')).unwrap_or(line);
    (!name.starts_with("Filters: ")).then(|| name.to_owned())
}

fn catch2_pattern(name: &str) -> String {
    let escape = |(index, it): (usize, char)| {
        let is_special = "\\,[]*~\"".contains(it) || index == 0 && it == '-';
        is_special.then_some('\\').into_iter().chain([it])
    };
    name.chars().enumerate().flat_map(escape).collect()
}
