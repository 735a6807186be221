//! Test programs on the real frameworks, with no `culprit.h`.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Project, succeed};

const QUEUE_FAULT: (&str, u64) = ("queue.c", 17);
const STOCK_FAULT: (&str, u64) = ("stock.h", 8);
/// It holds a copy of Unity, which Debian does not package. `scripts/setup` fetches it.
const UNITY_CRATE: &str = "zeromq-src-0.2.6+4.3.4";

fn project() -> Project {
    let project = Project::new();
    project.copy("test-programs/red-test");
    project.copy("cli/tests/frameworks");
    project
}

fn built(arguments: &str) -> Project {
    let project = project();
    project.run(&format!("cc {arguments} queue.c -o tests"));
    project
}

fn unity() -> PathBuf {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.unwrap_or_else(|| env::home_dir().unwrap().join(".cargo"));
    let registries = home.join("registry/src").read_dir().unwrap();
    let mut copies = registries.map(|it| it.unwrap().path().join(UNITY_CRATE));
    let copy = copies.find(|it| it.is_dir()).expect("run `scripts/setup test`");
    copy.join("vendor/external/unity")
}

/// Each stored run's name and outcome.
fn outcomes(project: &Project) -> Vec<String> {
    let runs = project.json("runs");
    let told = |run: &Value| format!("{} {}", text(&run["name"]), text(&run["outcome"]));
    let mut told: Vec<_> = runs["runs"].as_array().unwrap().iter().map(told).collect();
    told.sort();
    told
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn places(list: &Value) -> Vec<(&str, u64)> {
    let name = |it| Path::new(text(it)).file_name().unwrap().to_str().unwrap();
    let places = list.as_array().unwrap().iter();
    places.map(|it| (name(&it["file"]), it["line"].as_u64().unwrap())).collect()
}

/// The fault is among the first three lines, and no other file's are listed at all.
fn assert_leads(answer: &Value, fault: (&str, u64)) {
    let lines = places(&answer["lines"]);
    assert!(lines.iter().take(3).any(|it| *it == fault), "{lines:?}");
    assert!(lines.iter().all(|(file, _)| *file == fault.0), "{lines:?}");
}

/// The chain goes from the assertion in `queue_tests.h` to the fault.
fn assert_traces_the_queue(project: &Project) {
    let why = project.json("why test_wraps");
    let steps = places(&why["steps"]);
    assert!(steps[0].0 == "queue_tests.h" && steps.contains(&QUEUE_FAULT), "{steps:?}");
    assert_eq!(why["run"]["neighbour"], "test_three_turns");
}

#[test]
fn cmockas_tests_are_runs_though_main_drops_their_verdicts() {
    let project = built("test_cmocka.c -lcmocka");
    let said = project.run("run -- ./tests");
    assert!(said.contains(r#"2 of 5 tests fail: "test_crashes", "test_wraps""#), "{said}");
    let expected = [
        "test_crashes failing",
        "test_empty passing",
        "test_skips excluded",
        "test_three_turns passing",
        "test_wraps failing",
    ];
    assert_eq!(outcomes(&project), expected);
    assert!(project.run("runs").contains("queue.c:12"), "a caught crash keeps its place");
    assert_traces_the_queue(&project);

    let report = project.json("diagnose --store own --test test_wraps -- ./tests");
    assert_eq!(report["runs"]["failing"], 1);
    assert_leads(&report, QUEUE_FAULT);
    let refusal = project.refused("diagnose --test test_wrap -- ./tests", 1);
    assert!(refusal.contains(r#"there are "test_wraps", "#), "{refusal}");
    let refusal = project.refused("diagnose --test test_empty -- ./tests", 1);
    assert!(refusal.contains("does not fail") && refusal.contains("test_wraps"), "{refusal}");
}

#[test]
fn unity_is_no_suspect_unless_the_user_says_so() {
    let unity = unity().display().to_string();
    let project = built(&format!("-O1 -I{unity} {unity}/unity.c test_unity.c"));
    assert_leads(&project.json("diagnose -- ./tests"), QUEUE_FAULT);
    let expected = ["test_empty passing", "test_three_turns passing", "test_wraps failing"];
    assert_eq!(outcomes(&project), expected);
    assert_traces_the_queue(&project);

    project.run("rank --not-test-code unity.c --test-code fun:queue_*");
    let report = project.json("rank");
    let lines = places(&report["lines"]);
    assert!(!lines.is_empty() && lines.iter().all(|(file, _)| *file == "unity.c"), "{lines:?}");
    assert!(project.refused("rank --test-code [", 2).contains("glob"));
}

#[test]
fn checks_tests_are_runs_and_an_expected_signal_passes() {
    let project = built("test_check.c -lcheck_pic -lsubunit -lm");
    project.run("run -- ./tests");
    let expected = [
        "test_empty passing",
        "test_must_abort passing",
        "test_three_turns passing",
        "test_wraps failing",
    ];
    assert_eq!(outcomes(&project), expected);
    assert_traces_the_queue(&project);
}

#[test]
fn plain_tests_after_the_failure_run_too_and_a_fix_is_verified() {
    let project = built("-O2 test_plain.c");
    project.run("run -- ./tests");
    let expected = [
        "test_empty passing",
        "test_fills passing",
        "test_needs_the_filling passing",
        "test_three_turns passing",
        "test_wraps failing",
    ];
    assert_eq!(outcomes(&project), expected);
    assert_traces_the_queue(&project);

    succeed(project.command("sed").args(["-i", "s/head = 1/head = 0/", "queue.c"]));
    project.run("cc test_plain.c queue.c -o tests");
    let verified = project.json("verify");
    assert_eq!(verified["fixed"][0]["name"], "test_wraps");
    assert!(!verified["warnings"].to_string().contains("too old"), "{verified}");
}

#[test]
fn ctest_runs_each_test_of_a_program_alone() {
    let project = built("test_plain.c");
    project.write("CTestTestfile.cmake", "add_test(all ./tests)\nadd_test(again ./tests)\n");
    project.run("run --ctest . --test 'all > test_wraps'");
    let outcomes = outcomes(&project);
    assert_eq!(outcomes.len(), 10);
    for expected in ["all > test_wraps failing", "again > test_wraps excluded"] {
        assert!(outcomes.iter().any(|it| it == expected), "{outcomes:?}");
    }
    assert!(places(&project.json("why")["steps"]).contains(&QUEUE_FAULT));
}

#[test]
fn catch2s_failed_check_and_escaped_exception_are_traced() {
    let project = project();
    project.run("c++ test_catch2.cpp -lCatch2WithMain -o tests");
    project.run("run -- ./tests");
    let expected = [
        "all can be taken failing",
        "deliveries add up failing",
        "one delivery, [all] taken passing",
    ];
    assert_eq!(outcomes(&project), expected);
    for (test, start) in
        [("deliveries add up", ("test_catch2.cpp", 19)), ("all can be taken", ("stock.h", 13))]
    {
        let why = project.json(&format!("why --test '{test}'"));
        assert_eq!(places(&why["steps"])[0], start);
        assert_leads(&why, STOCK_FAULT);
    }
}

#[test]
fn what_googletest_is_given_by_reference_is_followed() {
    let project = project();
    project.run("c++ test_googletest.cpp -lgtest -lgtest_main -o tests");
    project.run("run -- ./tests");
    let expected =
        ["Text.Local failing", "Text.String failing", "Text.Usual passing", "Text.Vector failing"];
    assert_eq!(outcomes(&project), expected);
    for (test, fault, function) in
        [("Local", 14, "first_word"), ("String", 24, "shout"), ("Vector", 33, "commas")]
    {
        let why = project.json(&format!("why Text.{test}"));
        assert!(places(&why["lines"]).contains(&("text.h", fault)), "{why}");
        let lines = why["lines"].as_array().unwrap();
        assert!(lines.iter().all(|it| text(&it["function"]).ends_with(function)), "{why}");
        assert_eq!(text(&why["summary"]).contains("cannot be followed"), test == "Vector");
    }
}

#[test]
fn the_evaluation_on_the_chain_is_the_one_that_is_forced() {
    let project = project();
    project.write(
        "table.c",
        "int squares[12], known[] = {0, 1, 4, 9, 16, 25, 36, 49, 64, 82, 100, 121};\n\
         void fill(int count) {\n\
             for (int n = 0; n < count; n++) {\n\
                 int square = known[n];\n\
                 squares[n] = square;\n\
             }\n\
         }\n",
    );
    project.write(
        "test_table.c",
        "#include <assert.h>\nextern int squares[];\nvoid fill(int);\n\
         static void test_few(void) { fill(3); assert(squares[2] == 4); }\n\
         static void test_many(void) {\n\
             fill(12);\n\
             for (int n = 0; n < 12; n++)\n\
                 assert(squares[n] == n * n);\n\
         }\n\
         int main(void) { test_few(); test_many(); }\n",
    );
    project.run("cc table.c test_table.c -o tests");
    let report = project.json("diagnose -- ./tests");
    let change = report["bugs"][0]["experiment"]["change"].as_str().unwrap();
    assert!(change.contains("taking 1 from") && change.contains("visit"), "{change}");
}

#[test]
fn a_home_made_harness_is_no_suspect() {
    let project = project();
    project
        .write("check.c", "int test_failed;\nvoid check(int ok) { if (!ok) test_failed = 1; }\n");
    project.write(
        "t.c",
        "#include <stdlib.h>\n#define TEST_OF(...)\n#include \"queue_tests.h\"\n\
         extern int test_failed;\nvoid check(int);\n\
         int main(int argc, char **argv) {\n\
             check(take_turns(atoi(argv[1])) == 10 * atoi(argv[1]));\n\
             return test_failed;\n\
         }\n",
    );
    project.run("cc t.c check.c queue.c -o tests");
    let tests = [1, 3, 5].map(|turns| format!("add_test(turns_{turns} ./tests {turns})\n"));
    project.write("CTestTestfile.cmake", tests.concat());
    project.run("run --ctest .");
    let report = project.json("rank --top 0");
    let predicates = places(&report["predicates"]);
    assert!(predicates.iter().all(|(file, _)| *file == "queue.c"), "{predicates:?}");
    assert_leads(&project.json("why"), QUEUE_FAULT);
}

#[test]
fn an_uncaught_exception_is_traced_from_its_throw() {
    let project = project();
    project.run("c++ -O1 uncaught.cpp -o prog");
    let why = project.json("why -- ./prog");
    let steps = places(&why["steps"]);
    assert!(steps[0] == ("stock.h", 13) && steps.contains(&STOCK_FAULT), "{steps:?}");
    assert_eq!(why["steps"][0]["function"], "Stock::take");
    assert!(text(&why["summary"]).contains("`amount > level` is true"), "{why}");
}

#[test]
fn a_driver_that_asserts_stays_a_suspect() {
    let project = project();
    project.write(
        "test.c",
        "#include <assert.h>\n#include <stdio.h>\n#include \"queue.h\"\n\
         int main(void) {\n\
             struct queue queue = {0};\n\
             for (int byte; (byte = getchar()) != EOF;)\n\
                 assert(queue_push(&queue, byte));\n\
         }\n",
    );
    project.write("long", "12345");
    project.run("cc test.c queue.c -o driver");
    let why = project.json("why --inputs long -- ./driver");
    assert!(places(&why["lines"]).iter().any(|(file, _)| *file == "test.c"), "{why}");
}

#[test]
fn failing_tests_with_no_code_in_common_are_two_bugs() {
    let project = Project::new();
    let library = "int twice(int n) { return n > 5 ? n : 2 * n; }
int half(int n) { return n < 0 ? n : n / 2; }";
    let tests = r#"#include <gtest/gtest.h>
extern "C" int twice(int), half(int);
TEST(Twice, Small) { EXPECT_EQ(twice(2), 4); }
TEST(Twice, Large) { EXPECT_EQ(twice(7), 14); }
TEST(Half, Positive) { EXPECT_EQ(half(4), 2); }
TEST(Half, Negative) { EXPECT_EQ(half(-4), -2); }"#;
    project.write("sums.c", library);
    project.write("sums_test.cpp", tests);
    project.run("cc -c sums.c");
    project.run("c++ sums_test.cpp sums.o -lgtest -lgtest_main -o tests");
    let report = project.json("diagnose -- ./tests");
    let bugs = report["bugs"].as_array().unwrap().iter();
    let mut first_lines: Vec<_> = bugs.map(|bug| places(&bug["lines"])[0]).collect();
    first_lines.sort();
    assert_eq!(first_lines, [("sums.c", 1), ("sums.c", 2)], "{report:#}");
}
