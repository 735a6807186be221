//! Cures that are no cause, and the evidence that is kept about cures.

use culprit_store::{Change, Signs, Store, Trial};
use serde_json::Value;

use super::with_arguments;
use crate::predicate;
use crate::support::Project;

fn verdict(report: &Value, text: &str) -> String {
    predicate(report, text)["verdict"].as_str().unwrap().into()
}

/// What is stored about one experiment on a predicate.
fn stored(project: &Project, report: &Value, text: &str, change: Option<Change>) -> (Trial, Signs) {
    let verdicts = Store::open(project.path("culprit.out")).unwrap().signed_verdicts().unwrap();
    let id = predicate(report, text)["id"].as_str().unwrap().parse().unwrap();
    let (found, signs) =
        verdicts.iter().find(|(it, _)| it.predicate == id && it.change() == change).unwrap();
    (found.trial, signs.unwrap())
}

#[test]
fn a_check_that_only_notices_the_failure_is_no_cause() {
    let source = r#"#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
static void die(const char *why) { fputs(why, stderr); abort(); }
int main(int argc, char **argv) {
    int n = atoi(argv[1]), failures = 0;
    CHECK
    return failures;
}
"#;
    for (check, text) in [
        ("assert(n != 7);", "n == 7"),
        ("if (n == 7)\n die(\"seven\");", "n == 7"),
        ("if (n == 7) {\n puts(\"FAILED\");\n failures++;\n }", "n == 7"),
    ] {
        let project =
            with_arguments(&source.replace("CHECK", check), "", &["7", "07", "1", "2", "9"]);
        project.run("run --fail-on exit --cases cases.jsonl -- ./prog");
        let report = project.json("confirm --top 0");
        assert_eq!(verdict(&report, text), "gate", "{check}");
        assert!(stored(&project, &report, text, None).1.only_notices, "{check}");
    }
}

#[test]
fn nothing_is_a_cause_without_a_passing_run_that_reaches_it() {
    let source = "int main(int argc, char **argv) {
    int *volatile target = &argc;
    if (argc > 0)
        target = 0;
    return *target == 0;
}
";
    let project = with_arguments(source, "", &["a"]);
    let report = project.json("confirm --top 0");
    assert_eq!(verdict(&report, "argc > 0"), "untested");
    assert_eq!(stored(&project, &report, "argc > 0", None).0.cured, 1);
}

/// Overflows on ten digits or so.
const DIGITS: &str = r#"#include <stdio.h>
int main(int argc, char **argv) {
    char *p = argv[1];
    int n = 0;
    while (*p >= '0' && *p <= '9') {
        n = n * 10 + (*p - '0');
        p++;
    }
    PRINT
}
"#;
const OVERFLOW: &str = "-fsanitize=signed-integer-overflow -fno-sanitize-recover";

#[test]
fn misreading_the_input_is_no_cause_and_witnesses_are_made_up_to_show_it() {
    let arguments = ["99999999999", "999999999999", "12", "345", "6", "70"];
    let project =
        with_arguments(&DIGITS.replace("PRINT", r#"printf("%d\n", n);"#), OVERFLOW, &arguments);
    let report = project.json("confirm --top 0");
    assert_eq!(verdict(&report, "*p == '9'"), "gate");
    let (trial, signs) = stored(&project, &report, "*p == '9'", None);
    assert_eq!((trial.cured, signs.cut_short), (2, 2));
    assert!(signs.made_up > 0 && signs.made_up == trial.passing_tried, "{signs:?}");
    assert!(trial.passing_changed > 0, "{trial:?}");
}

#[test]
fn a_witness_that_prints_nothing_is_judged_by_what_it_runs() {
    let to_value = "while (*p && *p != '=') p++;\n if (*p) p++;\n int n";
    let source = DIGITS.replace("PRINT", "").replace("int n", to_value);
    let project = with_arguments(
        &source,
        OVERFLOW,
        &["a=99999999999-and-more-text", "b=1", "c=23", "d=456", "e"],
    );
    let report = project.json("confirm --top 0");
    let (trial, _) = stored(&project, &report, "*p == '='", None);
    assert_eq!((trial.cured, trial.skipped_work, trial.passing_changed), (1, 0, 0));
    assert_eq!(verdict(&report, "*p == '='"), "gate");
}

#[test]
fn a_passing_run_that_the_change_leaves_alone_is_no_witness() {
    let source = "int main(int argc, char **argv) {
    int *volatile target = &argc;
    if (argv[1][0] == 'x')
        target = 0;
    return *target == 0;
}
";
    let project = with_arguments(source, "", &["x", "xx", "a", "b", "c", "d"]);
    let report = project.json("confirm --top 0");
    let (trial, signs) = stored(&project, &report, "argv[1][0] == 'x'", None);
    assert_eq!((trial.cured, trial.passing_tried), (2, 0));
    assert!(signs.reaching >= 4, "{signs:?}");
}

#[test]
fn a_cured_run_is_limited_by_its_work_and_not_by_the_clock() {
    // Only a cured run sleeps, as if the machine had no time for it.
    let source = "#include <unistd.h>
int main(int argc, char **argv) {
    int *volatile target = &argc;
    if (argv[1][0] == 'x')
        target = 0;
    argc = *target;
    for (int i = argv[1][0] / 'x' * 60; i > 0; i--)
        usleep(5000);
}
";
    let project = with_arguments(source, "", &["x", "a", "b"]);
    let report = project.json("rank --top 0");
    let id = predicate(&report, "argv[1][0] == 'x'")["id"].as_str().unwrap();
    project.run(&format!("confirm {id}"));
    assert_eq!(stored(&project, &report, "argv[1][0] == 'x'", None).0.cured, 1);
}

#[test]
fn one_evaluation_is_changed_when_changing_all_breaks_the_others() {
    let source = "#include <assert.h>
static int is_small(int n) {
    if (n < 10)
        return 1;
    return 0;
}
int main(void) {
    assert(is_small(1));
    assert(is_small(2));
    assert(!is_small(8));
}
";
    let project = with_arguments(source, "", &["a"]);
    let report = project.json("confirm --top 0");
    let (trial, signs) = stored(&project, &report, "n < 10", Some(Change::Falsify));
    let single = signs.single.unwrap();
    assert_eq!((trial.cured, single.cured, single.evaluation, single.evaluations), (0, 1, 3, 3));
}

#[test]
fn a_change_that_makes_a_silent_program_skip_its_input_does_not_lead() {
    let to_value = "while (*p && *p != '=') p++;\n if (*p) p++;\n int n";
    let source = DIGITS.replace("PRINT", "").replace("int n", to_value);
    let arguments = ["a=99999999999", "=888888888888", "b=1", "c=23", "d=456", "e=99", "f"];
    let report = with_arguments(&source, OVERFLOW, &arguments).json("confirm");
    let overflowing = source.lines().position(|line| line.contains("n * 10")).unwrap() + 1;
    assert_eq!(report["lines"][0]["line"], overflowing, "{report:#}");
}

#[test]
fn with_no_passing_run_steering_round_the_crash_is_not_shown_as_a_cure() {
    let source = r#"#include <stdlib.h>
#include <string.h>
struct set { char *member; };
static void empty(struct set *set) { free(set->member); }
static int holds(struct set *set, const char *word) {
    if (!set || !word) return 0;
    return !strcmp(set->member, word);
}
int main(void) {
    struct set set = { strdup("tea") };
    empty(&set);
    return holds(&set, "tea");
}
"#;
    let project = with_arguments(source, "-fsanitize=address", &["a"]);
    let report = project.json("confirm");
    assert_eq!(report["lines"][0]["line"], 4, "{report:#}");
    let text = project.run("rank");
    assert!(!text.contains("cure"), "{text}");
}
