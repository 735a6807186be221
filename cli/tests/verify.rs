//! `culprit verify`: whether a fix worked.

mod run_programs;
mod support;

use std::fs;

use culprit_runner::{Executor, Job, Options, Suite, Target};
use culprit_store::{Modules, Store};
use run_programs::{names, obeying, stored, verified};
use support::{Project, succeed, text};

/// Crashes on the numbers for which BROKEN holds.
const SOURCE: &str = r#"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(int argc, char **argv) {
    int n = 0;
    if (!strstr(argv[1], ".num") || fscanf(fopen(argv[1], "r"), "%d", &n) != 1)
        return 2;
    while (HANGS) {}
    if (BROKEN)
        abort();
    return 0;
}"#;

fn build(project: &Project, broken: &str, hangs: &str) {
    project.run(&format!("cc '-DBROKEN={broken}' '-DHANGS={hangs}' number.c -o number"));
}

/// A store in which `inputs/big.num` fails and `inputs/small.num` passes.
fn diagnosed() -> Project {
    let project = Project::new();
    project.write("number.c", SOURCE);
    project.write("inputs/big.num", "500");
    project.write("inputs/small.num", "5");
    build(&project, "n > 100", "0");
    project.run("run --inputs inputs -- ./number @@");
    project
}

/// Stores a neighbour of the failing input, as exploring does.
fn explore(project: &Project, contents: &str) {
    let suite = Suite::new(&Target {
        command: vec!["./number".into(), "@@".into()],
        inputs: vec![project.path("inputs/big.num")],
        directory: Some(project.root().into()),
        ..Target::default()
    });
    let (suite, modules) = (suite.unwrap(), Modules::new());
    let options = Options { scratch: true, ..Options::default() };
    let mut executor = Executor::new(&suite.invocation, modules.clone(), options).unwrap();
    let (seed, input) = (suite.cases[0].load().unwrap(), Some(contents.as_bytes()));
    let execution = executor.execute(&Job { name: "neighbour", input, ..seed.job() }).unwrap();
    let store = Store::open(project.path("culprit.out")).unwrap();
    let writer = store.writer(&modules).unwrap();
    writer.add_invocation(suite.invocation).unwrap();
    writer.add(execution.record, input).unwrap();
    writer.finish().unwrap();
}

fn verify(project: &Project, arguments: &str, status: i32) -> String {
    let output = project.culprit(&format!("verify {arguments}")).output().unwrap();
    assert_eq!(output.status.code(), Some(status), "{output:?}");
    text(&output.stdout)
}

#[test]
fn a_fix_that_cures_only_the_original_input_is_caught() {
    let project = diagnosed();
    explore(&project, "501");
    let before = stored(&project, "");
    build(&project, "n > 100 && n != 500", "0");
    let report = verify(&project, "", 3);
    assert!(report.contains("Fixed (1):\n  inputs/big.num: was SIGABRT"), "{report}");
    assert!(
        report.contains("1 fixed, 1 still failing, 0 newly failing, 1 still passing"),
        "{report}"
    );
    let input = report.lines().find_map(|line| line.trim().strip_prefix("input: ")).unwrap();
    assert_eq!(fs::read(project.path(&shlex::split(input).unwrap()[0])).unwrap(), b"501");

    build(&project, "0", "0");
    assert!(verify(&project, "", 0).contains("2 fixed, 0 still failing, 0 newly failing"));
    assert_eq!(stored(&project, ""), before);
}

#[test]
fn a_hang_is_no_cure_and_a_new_failure_is_named() {
    let project = diagnosed();
    build(&project, "n == 5", "n > 100");
    let report = verify(&project, "--timeout 1s", 3);
    assert!(report.contains("Still failing (1):\n  inputs/big.num: timed out"), "{report}");
    assert!(
        report.contains("Newly failing (1):\n  inputs/small.num: SIGABRT at number.c:11"),
        "{report}"
    );
}

#[test]
fn inputs_that_are_gone_or_changed_come_from_the_store() {
    let project = diagnosed();
    fs::remove_file(project.path("inputs/big.num")).unwrap();
    project.write("inputs/small.num", "900");
    let report = verify(&project, "", 3);
    assert!(
        report.contains("0 fixed, 1 still failing, 0 newly failing, 1 still passing"),
        "{report}"
    );
}

#[test]
fn another_command_can_stand_in_but_must_be_instrumented() {
    let project = diagnosed();
    project.run("cc -DBROKEN=0 -DHANGS=0 number.c -o mended");
    assert!(verify(&project, "-- ./mended @@", 0).contains("1 fixed"));
    assert!(project.refused("verify -- cat @@", 1).contains("not instrumented"));

    succeed(project.command("./number").arg("inputs/small.num").env("CULPRIT_STORE", "field"));
    assert!(project.refused("verify --store field", 1).contains("nothing to replay"));
}

/// Builds `./p` from the body of its `main`.
fn program(project: &Project, flags: &str, body: &str) {
    let headers = ["culprit", "stdio", "stdlib", "unistd"].map(|it| format!("#include <{it}.h>\n"));
    project.write("p.c", format!("{}int main(int n, char **v) {{ {body} }}", headers.concat()));
    project.run(&format!("cc {flags} p.c -o p"));
}

#[test]
fn a_binary_that_is_unchanged_is_never_fixed() {
    let project = obeying("", &[("lucky", "absent bad-luck"), ("fine", "say a")]);
    project.write("bad-luck", "");
    project.run("run --inputs inputs -- ./obey");
    fs::remove_file(project.path("bad-luck")).unwrap();
    let found = verified(&project, "", 3);
    assert_eq!((names(&found["fixed"]), names(&found["unsure"])), (vec![], vec!["inputs/lucky"]));
    assert_eq!(found["unchanged"], true);
    assert!(project.refused("verify", 3).contains("the binary is unchanged"));
}

#[test]
fn a_case_that_fails_only_sometimes_is_repeated_and_unsure() {
    let every_second_run = r#"
        if (unlink("turn")) { fclose(fopen("turn", "w")); abort(); }"#;
    let project = Project::new();
    program(&project, "", every_second_run);
    let run = "run --no-fork-server -- ./p";
    assert!(project.run(run).contains("1 failing"));

    // The first try passes.
    program(&project, "-O1", every_second_run);
    let found = verified(&project, "--no-fork-server", 3);
    assert_eq!(found["unsure"][0]["reason"], "it failed 1 of 2 tries", "{found}");
    assert_eq!(found["unchanged"], false);

    program(&project, "", every_second_run);
    assert!(project.run(run).contains("1 passing"));
    program(&project, "", "return n < 0;");
    let found = verified(&project, "--tries 7", 0);
    assert_eq!(
        (&found["unsure"][0]["tries"], &found["unsure"][0]["failures"]),
        (&7.into(), &0.into())
    );
    verified(&project, "--strict", 3);
}

#[test]
fn a_fix_that_rejects_every_input_changes_the_passing_cases() {
    let project = Project::new();
    for name in ["a", "b", "x"] {
        project.write(format!("inputs/{name}"), name);
    }
    program(&project, "", "int c = getchar(); if (c == 'x') abort(); putchar(c);");
    project.run("run --inputs inputs -- ./p");

    program(&project, "", "int c = getchar(); if (c == 'x') return 1; putchar(c);");
    assert!(verify(&project, "--strict", 0).ends_with("0 newly failing, 2 still passing.\n"));

    program(&project, "", "int c = getchar(); if (c == 'a') putchar(c); return c == 'a';");
    let report = verify(&project, "", 0);
    let changed = "Changed (2):\n  inputs/a: its exit status was 0, and is now 1\n  \
                   inputs/b: its output differs at line 1: was \"b\", now the end of the output\n";
    assert!(report.contains(changed), "{report}");
    assert_eq!(names(&verified(&project, "--strict", 3)["changed"]), ["inputs/a", "inputs/b"]);

    // A store of the first release has no notes.
    fs::remove_dir_all(project.path("culprit.out/notes")).unwrap();
    let found = verified(&project, "--strict", 3);
    assert_eq!(names(&found["changed"]), ["inputs/a"]);
    assert!(found["warnings"].to_string().contains("too old to hold the output of 2"), "{found}");
}

#[test]
fn output_that_is_never_the_same_is_not_called_changed() {
    let project = Project::new();
    program(
        &project,
        "",
        r#"FILE *f = fopen("log", "a"); fputc(n, f); if (n) printf("%ld", ftell(f));"#,
    );
    project.run("run -- ./p");
    assert_eq!(names(&verified(&project, "", 0)["unsure"]), ["p"]);
    project.run("run -- ./p");
    assert_eq!(verified(&project, "--strict", 0)["still_passing"], 1);
}

#[test]
fn each_case_is_replayed_under_its_own_rule_folder_and_variables() {
    let project = Project::new();
    let body =
        r#"char *zone = getenv("TZ"); return zone && *zone == 'X' && !access("here", F_OK);"#;
    program(&project, "", body);
    project.write("folder/here", "");
    let strict = "run --fail-on exit --cwd folder -- ../p";
    assert!(text(&succeed(project.culprit(strict).env("TZ", "X")).stdout).contains("1 failing"));
    succeed(project.culprit("run --fail-on crash -- ./p").env_remove("TZ"));
    program(&project, "-O1", body);
    let found = verified(&project, "", 3);
    assert_eq!(names(&found["still_failing"]), ["../p"]);
    assert_eq!(found["still_failing"][0]["env"]["TZ"], "X");
    assert_eq!(found["still_passing"], 1);
}

#[test]
fn a_leak_is_sought_again_and_dropping_the_sanitizer_is_no_fix() {
    let project = Project::new();
    let leak = "for (int i = 0; i < 9; i++) { char *volatile lost = malloc(n); }";
    program(&project, "-fsanitize=address", leak);
    succeed(project.culprit("run -- ./p").env("ASAN_OPTIONS", "detect_leaks=1"));
    assert_eq!(names(&verified(&project, "", 3)["still_failing"]), ["p"]);
    program(&project, "", leak);
    assert_eq!(names(&verified(&project, "", 3)["unsure"]), ["p"]);
    program(&project, "-fsanitize=address", "return n < 0;");
    assert_eq!(names(&verified(&project, "", 0)["fixed"]), ["p"]);
}

#[test]
fn a_marked_test_that_is_removed_and_a_crash_after_the_last_are_noticed() {
    let project = Project::new();
    let good = r#"culprit_begin("good"); culprit_end(n < 0);"#;
    program(&project, "", good);
    project.run("run --store passing -- ./p");
    program(&project, "", &format!(r#"{good} culprit_begin("bad"); abort();"#));
    project.run("run -- ./p");
    program(&project, "", good);
    assert_eq!(names(&verified(&project, "", 3)["unsure"]), ["bad"]);
    program(&project, "", &format!("{good} abort();"));
    assert_eq!(names(&verified(&project, "--store passing", 3)["newly_failing"]), ["./p"]);
}

#[test]
fn an_expected_file_that_is_mended_fixes_its_case() {
    let project = obeying("", &[("one", "say a")]);
    project.write("expected/one", "a\r\n");
    project.run("run --inputs inputs --expect expected -- ./obey");
    assert!(verify(&project, "", 3).contains("only by CRLF line endings in the expected file"));
    project.write("expected/one", "a\n");
    assert_eq!(names(&verified(&project, "", 0)["fixed"]), ["inputs/one"]);
}

#[test]
fn a_failure_that_the_oracle_now_skips_is_not_fixed() {
    let project = Project::new();
    project.write("oracle.sh", "[ \"$3\" = 0 ] || exit 125; exit 1");
    program(&project, "", "return n < 0;");
    project.run("run --oracle 'sh oracle.sh' -- ./p");
    program(&project, "", "if (n) abort();");
    assert_eq!(names(&verified(&project, "", 3)["unsure"]), ["p"]);
}

#[test]
fn a_command_that_forgets_the_input_file_is_not_approved() {
    assert!(diagnosed().refused("verify -- ./number", 3).contains("add `@@`"));
}

#[test]
fn a_fix_with_no_passing_case_to_compare_gets_a_warning() {
    let project = Project::new();
    program(&project, "", "if (n) abort();");
    project.run("run -- ./p");
    program(&project, "", "return n ? 2 : 0;");
    let warnings = verified(&project, "", 0)["warnings"].to_string();
    assert!(warnings.contains("nothing could be compared"), "{warnings}");
    assert!(warnings.contains("now exits with status 2"), "{warnings}");
}

#[test]
fn a_made_up_failure_that_ends_in_an_error_in_the_sandbox_is_unsure() {
    let project = diagnosed();
    explore(&project, "501");
    build(&project, "n == 501 && (exit(7), 0)", "0");
    let found = verified(&project, "--strict", 3);
    assert_eq!(names(&found["unsure"]), ["neighbour"]);
    assert!(found["unsure"][0]["reason"].to_string().contains("--no-sandbox"), "{found}");
    assert!(verify(&project, "--strict --no-sandbox", 0).contains("2 fixed"));
}

#[test]
fn another_sanitizer_is_no_fix_even_behind_a_wrapper() {
    let project = Project::new();
    let overflow = "volatile char *volatile bytes = malloc(1); bytes[n] = 0;";
    program(&project, "-fsanitize=address", overflow);
    project.run("run --store direct -- ./p");
    project.run("run --store wrapped -- timeout 60 ./p");
    program(&project, "-fsanitize=undefined", overflow);
    for store in ["--store direct", "--store wrapped"] {
        let found = verified(&project, store, 3);
        let reason = found["unsure"][0]["reason"].to_string();
        assert!(reason.contains("without the sanitizer"), "{found}");
    }
    program(&project, "-fsanitize=address", "return n < 0;");
    assert_eq!(names(&verified(&project, "--store wrapped", 0)["fixed"]).len(), 1);
}

#[test]
fn a_report_does_not_reproduce_with_an_input_that_was_edited_to_the_same_length() {
    let project = diagnosed();
    let names_own = || {
        project.json("rank")["bugs"][0]["reproduce"].as_str().unwrap().ends_with("inputs/big.num")
    };
    assert!(names_own(), "{}", project.json("rank"));
    project.write("inputs/big.num", "007");
    assert!(!names_own());
}

#[test]
fn a_status_that_fails_a_run_with_the_right_output_is_not_called_wrong_output() {
    let project = Project::new();
    program(&project, "", r#"puts("right"); return getchar() == 'b' ? 4 : 0;"#);
    for name in ["a", "b"] {
        project.write(format!("inputs/{name}"), name);
        project.write(format!("expected/{name}"), "right\n");
    }
    project.run("run --inputs inputs --expect expected --fail-on exit -- ./p");
    let report = project.run("rank");
    assert!(report.contains("exit status 4") && !report.contains("wrong output"), "{report}");
}
