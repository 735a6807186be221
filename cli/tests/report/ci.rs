//! What a CI job relies on: the exit status, and SARIF with the chain of a real run.

use serde_json::Value;

use crate::programs::Program;
use crate::support::text;

#[test]
fn the_status_says_whether_a_run_fails_and_the_alert_has_the_chain() {
    let project = Program::build("demo").project;
    project.write("fine.todo", "add 5 mail\nplan\n");
    let finish = |arguments: &str| {
        let output = project.culprit(arguments).output().unwrap();
        (output.status.code(), text(&output.stdout))
    };
    for command in ["diagnose --exit-code --inputs fine.todo -- ./prog @@", "confirm --exit-code"] {
        assert_eq!(finish(command).0, Some(0), "{command}");
    }

    project.run("run --inputs crash.todo -- ./prog @@");
    assert_eq!((finish("rank").0, finish("rank --exit-code").0), (Some(0), Some(3)));
    let (status, log) = finish("confirm --exit-code --format sarif");
    assert_eq!(status, Some(3));
    let log: Value = serde_json::from_str(&log).unwrap();
    let flow = log["runs"][0]["results"][0]["codeFlows"][0]["threadFlows"][0]["locations"].clone();
    let line = |step: &Value| step["location"]["physicalLocation"]["region"]["startLine"].clone();
    let lines: Vec<_> = flow.as_array().unwrap().iter().map(line).collect();
    assert!(lines.contains(&30.into()) && lines.ends_with(&[64.into(), 56.into()]), "{flow:#}");

    let report = project.json("rank");
    let crash = report["lines"].as_array().unwrap().iter().find(|it| it["line"] == 56).unwrap();
    let reason = crash["reason"].as_str().unwrap();
    assert!(reason.starts_with("`task->minutes` is read through a null pointer"), "{reason}");
}
