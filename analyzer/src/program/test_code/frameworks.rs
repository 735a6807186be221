//! The names of the test frameworks' functions and files.

use std::path::Path;

use culprit_format::testing::{ASSERT_FAILURE, is_cxx_framework, words};

/// What a test's call says of one of its assertions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assertion {
    /// It has failed, by a condition in the caller.
    Failed,
    /// The callee decides, and does not return if it fails.
    Decides,
    /// The callee decides, and may return either way.
    Notes,
}

/// Functions that only tests call, besides assertions.
const CALLED_BY_TESTS: [&str; 14] = [
    "_cmocka_run_group_tests",
    "_will_return",
    "_mock",
    "_check_expected",
    "UnityBegin",
    "UnityDefaultTestRun",
    "UnityTestRunner",
    "UnityMain",
    "_tcase_add_test",
    "_mark_point",
    "srunner_create",
    "testing::InitGoogleTest",
    "testing::InitGoogleMock",
    "RUN_ALL_TESTS",
];
const CATCH2_BODIES: [&str; 3] =
    ["C_A_T_C_H_T_E_S_T_", "C_A_T_C_H____T_E_S_T____", "CATCH2_INTERNAL_TEST_"];
/// For each C framework, a function that only its own source defines, and how its files start.
const SOURCES: [(&str, &str); 3] =
    [("_cmocka_run_group_tests", "cmocka"), ("UnityBegin", "unity"), ("srunner_run_all", "check")];

pub fn assertion(callee: &str) -> Option<Assertion> {
    Some(match callee {
        ASSERT_FAILURE | "AssertHelper::AssertHelper" | "_ck_assert_failed" => Assertion::Failed,
        "UnityFail" | "_fail" => Assertion::Failed,
        "AssertionHandler::complete" => Assertion::Notes,
        _ if callee.starts_with("UnityAssert") || callee.starts_with("_assert_") => {
            Assertion::Decides
        }
        _ => return None,
    })
}

/// Any code may call `assert`, and may have a `_fail` or an `_assert_valid` of its own.
pub fn is_called_by_tests(callee: &str, has_cmocka: bool) -> bool {
    let is_cmockas = callee == "_fail" || callee.starts_with("_assert_") || callee == "_mock";
    let is_known = assertion(callee).is_some() || CALLED_BY_TESTS.contains(&callee);
    is_known && callee != ASSERT_FAILURE && (has_cmocka || !is_cmockas)
}

/// The functions that GoogleTest's and Catch2's macros define.
pub fn is_test_body(function: &str) -> bool {
    function.ends_with("_Test::TestBody") || is_catch2_body(function)
}

fn is_catch2_body(function: &str) -> bool {
    CATCH2_BODIES.iter().any(|start| function.contains(start))
}

/// Catch2 numbers its tests' functions, so the macro is all that a reader would know.
pub fn shown_name(function: &str) -> &str {
    if is_catch2_body(function) { "TEST_CASE" } else { function }
}

/// Whether a verdict is GoogleTest's or Catch2's, whose templates take what they judge by reference.
pub fn takes_references(callee: &str) -> bool {
    callee.contains("::")
}

/// What the frameworks call around a test.
pub fn is_fixture(function: &str) -> bool {
    let own = function.rsplit("::").next().unwrap_or(function);
    ["setUp", "tearDown", "SetUp", "TearDown", "SetUpTestSuite", "TearDownTestSuite"].contains(&own)
}

/// If a C framework's source defines this function, the first word of its files' names.
pub fn source_word(function: &str) -> Option<&'static str> {
    SOURCES.iter().find(|(defined, _)| *defined == function).map(|(_, word)| *word)
}

/// `homes` has the folder and the [`source_word`] of each C framework that is built from source.
pub fn is_framework(file: &Path, homes: &[(&Path, &str)]) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let is_in = |(folder, word): &(&Path, &str)| {
        words(&name).next() == Some(word) && (*word != "check" || file.parent() == Some(folder))
    };
    is_cxx_framework(&name, file.iter().filter_map(|folder| folder.to_str()))
        || homes.iter().any(is_in)
        || ["culprit_cmocka.h", "culprit_unity.h"].contains(&&*name)
}
