//! `culprit verify`: whether a fix worked.

mod run_programs;
mod support;

use std::fs;

use culprit_runner::{Executor, Job, Options, Suite, Target};
use culprit_store::{Modules, Store};
use run_programs::stored;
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
