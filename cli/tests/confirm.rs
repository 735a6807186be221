//! Forcing, on real programs: the verdicts, and what they do to the report.

mod experiments;
mod programs;
mod support;

use programs::Program;
use serde_json::Value;
use support::{Project, succeed};

fn confirmed(name: &str) -> (Program, Value) {
    let program = Program::build(name);
    program.run_suite(600);
    let report = program.project.json("confirm --top 0");
    (program, report)
}

fn predicate<'a>(report: &'a Value, text: &str) -> &'a Value {
    let mut predicates = report["predicates"].as_array().unwrap().iter();
    predicates.find(|predicate| predicate["text"] == text).unwrap_or_else(|| panic!("no `{text}`"))
}

#[test]
fn the_off_by_one_bound_comes_first_as_a_cause() {
    let (program, report) = confirmed("off-by-one");
    assert_eq!(report["predicates"][0]["text"], "i == buf->len");
    assert_eq!(report["predicates"][0]["verdict"], "cause");
    assert_eq!(program.positions(&report), [Some(1)]);
    assert_eq!(report["runs"]["total"], 600, "forced runs stay out of the statistics");
    assert_eq!(program.project.json("rank --top 0"), report, "verdicts are stored");
}

#[test]
fn a_logger_that_runs_before_every_crash_is_a_bystander() {
    let (program, report) = confirmed("logging-bystander");
    let logger = predicate(&report, "severity == WARNING");
    assert_eq!((&logger["true_passing"], &logger["verdict"]), (&0.into(), &"bystander".into()));
    assert_eq!(program.positions(&report), [Some(1)]);
}

#[test]
fn a_condition_that_only_lets_the_work_happen_is_a_gate() {
    let (program, report) = confirmed("gate");
    assert_eq!(predicate(&report, "argc > 1")["verdict"], "gate");
    assert!(program.positions(&report)[0].unwrap() <= 3);
}

#[test]
fn an_off_by_one_that_holds_in_every_run_is_found_by_forcing_and_its_gate_is_not_blamed() {
    let project = Project::new();
    project.write(
        "main.c",
        r#"#include <stdio.h>
static const char *words[4] = {"a", "b", ""};
int main(int argc, char **argv) {
    int count = 2, sum = 0;
    if (argc > 1)
        count = 3;
    for (int i = 0; i <= count; i++)
        sum += words[i][0];
    printf("%d\n", sum);
}
"#,
    );
    project.run("cc main.c -o prog");
    let case = |index| {
        format!(
            "{{\"name\": \"{index}\", \"args\": [{}]}}\n",
            if index < 10 { "\"x\"" } else { "" }
        )
    };
    project.write("cases.jsonl", (0..100).map(case).collect::<String>());
    project.run("run --cases cases.jsonl -- ./prog");
    let report = project.json("confirm --top 0");
    assert_eq!(report["predicates"][0]["text"], "i == count");
    assert_eq!(report["predicates"][0]["true_passing"], 90);
    assert_eq!(report["lines"][0]["line"], 7);
    assert_eq!(predicate(&report, "argc > 1")["verdict"], "gate");
    assert_eq!(project.json("rank --top 1")["predicates"].as_array().unwrap().len(), 1);
}

#[test]
fn a_line_that_is_wrong_in_every_run_is_found_by_repairing_it() {
    let project = Project::new();
    project.write(
        "main.c",
        r#"#include <stdio.h>
#include <stdlib.h>
static int pages(int rows) {
    return (rows + 9) / 10 - 1;
}
int main(int argc, char **argv) {
    int rows = atoi(argv[1]);
    int count = pages(rows);
    if (rows % 7 == 0)
        printf("%d\n", count * 3);
    else
        printf("%d\n", rows);
}
"#,
    );
    project.run("cc -O1 main.c -o prog");
    let case = |rows: u32| {
        let right = if rows.is_multiple_of(7) { rows.div_ceil(10) * 3 } else { rows };
        project.write(format!("expected/{rows}"), format!("{right}\n"));
        format!("{{\"name\": \"{rows}\", \"args\": [\"{rows}\"]}}\n")
    };
    project.write("cases.jsonl", (1..=140).map(case).collect::<String>());
    project.run("run --cases cases.jsonl --expect expected -- ./prog");
    let place = |report: &Value| {
        report["lines"].as_array().unwrap().iter().position(|it| it["line"] == 4).unwrap()
    };
    let (before, after) = (project.json("rank"), project.json("confirm"));
    assert!(place(&after) < place(&before), "{after:#}");
    let reason = after["lines"][place(&after)]["reason"].as_str().unwrap();
    assert!(reason.contains("adding 1 to") && reason.contains("8 of 8"), "{reason}");
    assert!(project.run("rank --all").contains("repair  At main.c:"));
}

#[test]
fn a_repair_is_told_even_if_every_input_fails() {
    let project = Project::new();
    project.write(
        "main.c",
        r#"#include <stdlib.h>
#include <string.h>
int main(int argc, char **argv) {
    size_t size = strlen(argv[1]);
    char *volatile copy = malloc(size);
    strcpy(copy, argv[1]);
    free(copy);
}
"#,
    );
    project.run("cc -fsanitize=address main.c -o prog");
    let case = |length| format!("{{\"args\": [\"{}\"]}}\n", "x".repeat(length));
    project.write("cases.jsonl", (2..12).map(case).collect::<String>());
    project.run("run --cases cases.jsonl -- ./prog");
    let report = project.json("confirm");
    let repair = &report["bugs"][0]["repairs"][0];
    assert!(repair["change"].as_str().unwrap().ends_with("`size`"), "{report:#}");
    assert_eq!(repair["forcing"]["cured"], 8);
    assert!(project.run("rank").contains("tried  At main.c:"));
}

#[test]
fn failures_are_split_by_cause_and_not_by_crash_site() {
    for (name, bugs) in [("three-faults", 3), ("two-crash-sites", 1), ("shared-crash-site", 2)] {
        let (program, report) = confirmed(name);
        assert_eq!(report["bugs"].as_array().unwrap().len(), bugs, "{name}");
        assert!(
            program.positions(&report).iter().all(|at| at.is_some_and(|at| at <= 7 * bugs)),
            "{name}"
        );
    }
}

#[test]
fn a_missing_check_is_found_as_a_threshold() {
    let (_, report) = confirmed("buffer-overflow");
    let first = &report["predicates"][0];
    assert_eq!((&first["kind"], &first["verdict"]), (&"value".into(), &"cause".into()));
    assert!(first["text"].as_str().unwrap().ends_with(">= 257"), "{first}");
}

#[test]
fn wrong_output_is_cured_by_forcing_too() {
    let (program, report) = confirmed("wrong-output");
    assert_eq!(report["predicates"][0]["verdict"], "cause");
    assert_eq!(program.positions(&report), [Some(1)]);
}

/// Crashes on input `x` if it can read its fixture. `BODY` runs first, with the input in `c`.
const TEMPLATE: &str = r#"#include <stdio.h>
#include <stdlib.h>
int main(void) {
    FILE *fixture = fopen("data/fixture", "r");
    int c = getchar();
    int *volatile target = &c;
    if (fixture == NULL) return 0;
    BODY
    return *target == 0;
}
"#;

fn small_project(body: &str) -> Project {
    let project = Project::new();
    project.write("data/fixture", "");
    project.write("main.c", TEMPLATE.replace("BODY", body));
    project.run("cc -O1 main.c -o prog");
    for index in 0..40 {
        project.write(
            format!("inputs/{index}"),
            format!("{}{index}", if index < 10 { 'x' } else { 'a' }),
        );
    }
    project.run("run --inputs inputs -- ./prog");
    project
}

fn verdict_on_x(project: &Project) -> Value {
    let id =
        predicate(&project.json("rank --top 0"), "c == 120")["id"].as_str().unwrap().to_owned();
    predicate(&project.json(&format!("confirm {id}")), "c == 120")["verdict"].clone()
}

#[test]
fn forced_runs_find_relative_fixtures_and_leave_no_files() {
    let project = small_project(
        "if (c == 'x') target = NULL; else if (c > 'w') fclose(fopen(\"litter\", \"w\"));",
    );
    assert_eq!(verdict_on_x(&project), "cause");
    assert!(!project.path("litter").exists());
}

#[test]
fn another_failure_or_a_hang_is_no_cure() {
    for instead in ["abort()", "for (;;) target = &c"] {
        let project =
            small_project(&format!("if (c == 'x') target = NULL;\nelse if (c > 'w') {instead};"));
        assert_eq!(verdict_on_x(&project), "bystander", "{instead}");
    }
}

#[test]
fn an_input_that_no_longer_fails_gives_no_verdict() {
    let project = small_project("if (c == 'x') target = NULL;");
    succeed(project.command("rm").arg("data/fixture"));
    assert_eq!(verdict_on_x(&project), "untested");
}

#[test]
fn a_changed_program_or_an_unknown_id_is_refused() {
    let project = small_project("if (c == 'x') target = NULL;");
    assert!(project.refused("confirm 0123456789abcdef", 1).contains("0123456789abcdef"));
    project.write("main.c", TEMPLATE.replace("BODY", "if (c == 'y') target = NULL;"));
    project.run("cc -O1 main.c -o prog");
    assert!(project.refused("confirm", 1).contains("has changed"));
}

#[test]
fn labels_that_have_nothing_to_do_with_the_program_give_no_finding() {
    let program = Program::build("wrong-output");
    program.generate(400);
    let oracle = "sh -c 'test $(( $(cksum <\"$1\" | cut -d\" \" -f1) % 8 )) != 0' oracle";
    succeed(
        program
            .project
            .culprit("run --inputs inputs")
            .args(["--oracle", oracle, "--", "./prog", "@@"]),
    );
    let report = program.project.json("confirm --budget 2s");
    assert!(report["runs"]["failing"].as_u64().unwrap() > 20);
    assert!(report["warnings"].to_string().contains("No finding"));
    assert!(
        report["bugs"]
            .as_array()
            .unwrap()
            .iter()
            .all(|bug| bug["predicates"] == serde_json::json!([]))
    );
    assert!(report["predicates"].as_array().unwrap().iter().all(|it| it["verdict"] != "cause"));
}
