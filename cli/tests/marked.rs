//! Runs that a program marks itself: unit tests, and samples of many requests.

mod recorded;
mod support;

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use culprit_store::{Ending, Record};
use recorded::example::check_all;
use recorded::{CLANG, Recorded, assert_fault_leads};
use support::{Project, repository, succeed, text};

/// Marks as many runs as it is told. Every tenth is named `tenth`, and every 10,000th fails.
const REQUESTS: &str = r#"
#include <culprit.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    for (int i = 1, count = atoi(argv[1]); i <= count; i++) {
        culprit_begin(i % 10 == 0 ? "tenth" : i > count / 2 ? "late" : "early");
        culprit_end(i % 10000 == 0);
    }
}"#;

fn build(source: &str, flags: &str) -> Project {
    let project = Project::new();
    project.write("program.c", source);
    project.run(&format!("cc -O2 program.c {flags} -o program"));
    project
}

fn has_failed(record: &Record) -> bool {
    record.run.ending == Ending::Marked { failed: true }
}

fn summary(project: &Project) -> Vec<String> {
    let describe = |record: &Record| format!("{} {:?}", record.run.name, record.run.ending);
    Recorded::by(project).records.iter().map(describe).collect()
}

#[test]
fn marked_runs_hold_what_happened_while_they_were_open() {
    check_all("marked");
}

#[test]
fn the_header_is_clean_c89_and_cpp_with_or_without_culprit() {
    let project = build(REQUESTS, "");
    project.write("marks.c", "#include <culprit.h>\nint main(void) { int n = 0; culprit_begin(\"\"); culprit_end(n++); return 1 - n; }\n");
    for language in ["-std=c89", "-xc++"] {
        let flags =
            [language, "-pedantic", "-Wall", "-Wextra", "-Werror", "marks.c", "-o", "marks"];
        let mut plain = project.command(CLANG);
        plain.arg("-I").arg(repository().join("runtime/include"));
        for mut compiler in [plain, project.culprit("cc")] {
            succeed(compiler.args(flags));
            succeed(&mut project.command("./marks"));
        }
    }
    assert_eq!(project.json("runs")["runs"].as_array().unwrap().len(), 2);
}

#[test]
fn three_failures_among_400_cmocka_tests_lead_to_the_fault() {
    let project = Project::new();
    project.copy("test-programs/unit-tests");
    project.run("cc -O2 calendar.c test_calendar.c -lcmocka -o test_calendar");
    assert_eq!(project.command("./test_calendar").output().unwrap().status.code(), Some(3));
    project.run("run --store under-runner -- ./test_calendar");

    for store in ["culprit.out", "under-runner"] {
        let listing = project.json(&format!("runs --store {store}"));
        let runs = listing["runs"].as_array().unwrap();
        assert_eq!(runs.len(), 400);
        assert!(runs.iter().all(|run| run["name"].as_str().unwrap().starts_with("add_")));
        let failing = runs.iter().filter(|run| run["failing"] == true);
        let places: Vec<_> = failing.map(|run| &run["crash"]["function"]).collect();
        assert_eq!(places, ["month_format"; 3]);

        let report = project.json(&format!("rank --store {store}"));
        assert_fault_leads(&project, &report, "calendar.c");
        assert!(!report["warnings"].as_array().unwrap().is_empty(), "3 failures are few");
    }
}

#[test]
fn the_cmocka_glue_keeps_fixtures_states_and_verdicts() {
    let source = fs::read_to_string(repository().join("cli/tests/frameworks/cmocka.c")).unwrap();
    let project = build(&source, "-Wall -Wextra -Werror -lcmocka");
    let include = repository().join("runtime/include");
    succeed(
        project.command(CLANG).args(["program.c", "-lcmocka", "-o", "plain", "-I"]).arg(include),
    );
    let [instrumented, plain] =
        ["./program", "./plain"].map(|name| project.command(name).output().unwrap());
    assert_eq!(
        (text(&instrumented.stdout), instrumented.status),
        (text(&plain.stdout), plain.status)
    );
    let wanted = [
        "has_own_state Marked { failed: false }",
        "has_fixture_state Marked { failed: false }",
        "fails Marked { failed: true }",
        "divides_by_zero Signal(8)",
        "skips Marked { failed: false }",
        "has_group_state Marked { failed: false }",
        "keeps_what_it_was_lent Marked { failed: false }",
        "aborts Signal(6)",
    ];
    assert_eq!(summary(&project), wanted);
}

#[test]
fn every_failure_is_kept_with_a_fair_and_bounded_sample_of_the_rest() {
    let project = build(REQUESTS, "");
    succeed(project.command("./program").arg("300000"));
    let recorded = Recorded::by(&project);
    assert!(recorded.records.len() < 11_000);
    assert_eq!(recorded.weight(has_failed), 30);
    assert!(recorded.weight(|_| true).abs_diff(300_000) <= 256);
    // Each estimate's standard deviation is about 1,800 at most.
    for (name, count) in [("tenth", 30_000), ("early", 135_000), ("late", 135_000)] {
        let estimate = recorded.weight(|record| record.run.name == name);
        assert!(estimate.abs_diff(count) < 11_000, "{estimate} {name}");
    }
    let passing = project.json("rank")["runs"]["passing"].as_u64().unwrap();
    assert_eq!(passing, recorded.weight(|record| !has_failed(record)));
}

#[test]
fn a_small_limit_thins_the_passing_runs_and_keeps_the_failing() {
    let project = build(REQUESTS, "");
    succeed(project.command("./program").arg("300000").env("CULPRIT_STORE_LIMIT", "512K"));
    let usage = text(&succeed(project.command("du").args(["-sb", "culprit.out"])).stdout);
    assert!(usage.split('\t').next().unwrap().parse::<u64>().unwrap() <= 512 << 10, "{usage}");
    let recorded = Recorded::by(&project);
    assert_eq!(recorded.weight(has_failed), 30);
    assert!(recorded.weight(|_| true).abs_diff(300_000) < 30_000);
}

#[test]
fn merge_leaves_a_live_log_alone_and_replaces_an_unfinished_run() {
    let source = r#"#include <culprit.h>
        #include <stdio.h>
        int main(void) {
            culprit_begin("first");
            culprit_end(0);
            culprit_begin("second");
            if (puts("open") >= 0 && fflush(stdout) == 0)
                culprit_end(getchar() == EOF);
        }"#;
    let project = build(source, "");
    let mut command = project.command("./program");
    command.env("CULPRIT_STORE", "live").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut program = command.spawn().unwrap();
    BufReader::new(program.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    project.run("merge --store live");
    succeed(project.command("cp").args(["-r", "live", "copy"]));
    project.run("merge copy");
    assert_eq!(summary(&project), ["first Marked { failed: false }", "second Unfinished"]);

    assert!(program.wait().unwrap().success());
    project.run("merge live copy");
    let finished = ["first Marked { failed: false }", "second Marked { failed: true }"];
    assert_eq!(summary(&project), finished);
}

#[test]
fn damage_to_a_log_costs_only_the_runs_that_it_touches() {
    let project = build(REQUESTS, "");
    succeed(project.command("./program").arg("20"));
    let mut files = fs::read_dir(project.path("culprit.out/dumps")).unwrap();
    let log = files.next().unwrap().unwrap().path();
    let whole = fs::read(&log).unwrap();
    let flipped = (0..whole.len()).step_by(37).map(|offset| {
        let mut bytes = whole.clone();
        bytes[offset] ^= 0x80;
        bytes
    });
    for damaged in flipped.chain([whole[..whole.len() - 1].to_vec()]) {
        fs::write(&log, damaged).unwrap();
        let recorded = Recorded::at(&project.path("culprit.out"));
        assert_eq!(recorded.records.len(), 19);
        assert!(recorded.snapshot.warnings()[0].contains(log.to_str().unwrap()));
    }
}
