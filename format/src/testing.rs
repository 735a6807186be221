//! How one test of a program is run alone, and the names by which tests are known.
//!
//! Most C frameworks cannot select a test, so in `full` the pass puts a gate before each. A gate
//! does nothing unless one of the two variables is set.

/// The names of the only tests to run, with [`SEPARATOR`] between them.
pub const SELECT_VARIABLE: &str = "CULPRIT_TEST";
pub const SEPARATOR: u8 = b'|';
/// When set, no test runs. Each is named on standard output, in a line after [`LIST_PREFIX`].
pub const LIST_VARIABLE: &str = "CULPRIT_LIST_TESTS";
pub const LIST_PREFIX: &str = "culprit-test: ";

/// GoogleTest's own ways to select tests, with `:` between them.
pub const GOOGLETEST_OPTION: &str = "--gtest_filter=";
pub const GOOGLETEST_VARIABLE: &str = "GTEST_FILTER";
/// What comes before the names of Catch2's tests. It changes nothing, and tells them from any
/// other argument.
pub const CATCH2_OPTIONS: [&str; 2] = ["--order", "decl"];

/// `void *(const char *name, void *function)` gives back `function` if the test is to run, and
/// otherwise a function that takes anything and returns 0.
pub const GATE_SYMBOL: &str = "__culprit_gate";
/// `void *(void *run_group)` gives what to call in place of cmocka's function that runs a group.
pub const GROUP_GATE_SYMBOL: &str = "__culprit_gate_group";
/// An object with gates has this section. It holds a [`Gated`] as a byte.
pub const SECTION: &str = "culprit_tests";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Gated {
    Plain = 1,
    Cmocka,
    Unity,
    Check,
    Catch2,
    /// It marks its own runs, with `culprit.h`, and so has no gates.
    Marked,
}

/// What a failed `assert` calls.
pub const ASSERT_FAILURE: &str = "__assert_fail";

const TEST_WORDS: [&str; 5] = ["test", "tests", "unittest", "unittests", "testsuite"];
const FIXTURE_WORDS: [&str; 14] = [
    "setup",
    "teardown",
    "up",
    "down",
    "init",
    "initialize",
    "cleanup",
    "prepare",
    "reset",
    "before",
    "after",
    "fini",
    "fixture",
    "fixtures",
];
/// Those that leave a fixture's name one.
const FILLER_WORDS: [&str; 8] = ["set", "tear", "clean", "all", "each", "env", "suite", "global"];

/// The runs of letters in `snake_case`, `camelCase` or a file's name.
pub fn words(mut name: &str) -> impl Iterator<Item = &str> {
    core::iter::from_fn(move || {
        name = name.trim_start_matches(|it: char| !it.is_ascii_alphabetic());
        let ends_word = |pair: &[u8]| {
            !pair[1].is_ascii_alphabetic()
                || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()
        };
        let end = name.as_bytes().windows(2).position(ends_word).map_or(name.len(), |at| at + 1);
        let (word, rest) = name.split_at_checked(end)?;
        name = rest;
        Some(word).filter(|word| !word.is_empty())
    })
}

pub fn is_among(word: &str, known: &[&str]) -> bool {
    known.iter().any(|it| it.eq_ignore_ascii_case(word))
}

/// As `test_parse`, `parseTest` or `tests`, but not `latest` or `run_test_vector`.
pub fn is_named_as_test(name: &str) -> bool {
    words(name).take(1).chain(words(name).last()).any(|word| is_among(word, &TEST_WORDS))
}

/// As `setUp`, `test_init` or `cleanup_all`, but not `test_reset_keeps_size`.
pub fn is_named_as_fixture(name: &str) -> bool {
    let is_known =
        |word| [&FIXTURE_WORDS[..], &FILLER_WORDS, &TEST_WORDS].iter().any(|it| is_among(word, it));
    words(name).all(is_known) && words(name).any(|word| is_among(word, &FIXTURE_WORDS))
}

/// Whether a file with this name, in these folders, is part of GoogleTest or Catch2.
pub fn is_cxx_framework<'a>(name: &str, mut folders: impl Iterator<Item = &'a str>) -> bool {
    let homes: &[&str] = match words(name).next() {
        _ if name == "catch.hpp" || name.starts_with("catch_amalgamated.") => return true,
        Some("catch") => &["catch2"],
        Some("gtest" | "gmock") => &["gtest", "gmock", "googletest", "googlemock"],
        _ => return false,
    };
    folders.any(|folder| homes.contains(&folder))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_by_their_words() {
        assert!(words("__parse2Empty_é_array").eq(["parse", "Empty", "array"]));
        assert!(["test_a", "test1", "ParserTest", "a-tests"].into_iter().all(is_named_as_test));
        assert!(!["latest", "testament", "a_test_b", ""].into_iter().any(is_named_as_test));
        assert!(["setUp", "tear_down", "test_setup"].into_iter().all(is_named_as_fixture));
        assert!(!["test_set", "test_reset_size", ""].into_iter().any(is_named_as_fixture));
    }
}
