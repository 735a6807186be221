//! What SARIF 2.1.0 and code scanning ask of a log.

mod example;

use std::path::Path;

use example::{Example, SOURCE};
use serde_json::{Value, json};

fn run(example: &Example, root: Option<&str>) -> Value {
    let log = culprit_report::sarif(&example.report, &example.context(&[]), root.map(Path::new));
    let log: Value = serde_json::from_str(&log).unwrap();
    assert_eq!(log["version"], "2.1.0");
    log["runs"][0].clone()
}

fn place(run: &Value) -> &Value {
    &run["results"][0]["locations"][0]["physicalLocation"]
}

#[test]
fn a_cause_is_an_error_at_its_condition_with_the_reading_list_beside_it() {
    let run = run(&Example::new(), None);
    let result = &run["results"][0];
    let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!((&result["ruleId"], &result["level"]), (&rule["id"], &json!("error")));
    assert_eq!(place(&run)["region"], json!({"startLine": 3, "startColumn": 27, "endColumn": 30}));
    let related = result["relatedLocations"].as_array().unwrap().iter();
    let lines: Vec<_> =
        related.map(|each| &each["physicalLocation"]["region"]["startLine"]).collect();
    assert_eq!(lines, [3, 8, 12, 3]);
    assert_eq!(result["stacks"][0]["frames"].as_array().unwrap().len(), 2);
}

#[test]
fn paths_are_encoded_and_relative_to_the_source_root() {
    let example = Example::with_source("lib/my src/é#1.c", SOURCE.as_bytes());
    let artifact = |root| place(&run(&example, root))["artifactLocation"].clone();
    let relative = |uri| json!({"uri": uri, "uriBaseId": "SRCROOT"});
    assert_eq!(artifact(None), relative("lib/my%20src/%C3%A9%231.c"));
    assert_eq!(artifact(Some("lib")), relative("my%20src/%C3%A9%231.c"));
    let folder = example.folder.path().display();
    let outside = format!("file://{folder}/lib/my%20src/%C3%A9%231.c");
    assert_eq!(artifact(Some("elsewhere")), json!({"uri": outside}));

    std::fs::create_dir(example.folder.path().join("lib/my src/.git")).unwrap();
    assert_eq!(artifact(None), relative("%C3%A9%231.c"));
    let root = &run(&example, None)["originalUriBaseIds"]["SRCROOT"]["uri"];
    assert_eq!(*root, format!("file://{folder}/lib/my%20src/"));
}

#[test]
fn a_path_in_a_nested_checkout_is_relative_to_the_analysed_repository() {
    let example = Example::with_source("deps/lib/src/table.c", SOURCE.as_bytes());
    std::fs::create_dir(example.folder.path().join(".git")).unwrap();
    std::fs::write(example.folder.path().join("deps/lib/.git"), "gitdir: elsewhere").unwrap();
    assert_eq!(place(&run(&example, None))["artifactLocation"]["uri"], "deps/lib/src/table.c");
}

#[test]
fn the_chain_is_a_code_flow_and_the_message_links_to_the_other_places() {
    let example = Example::new();
    let log = culprit_report::findings_sarif(&example.findings(), &example.context(&[]), None);
    let result = &serde_json::from_str::<Value>(&log).unwrap()["runs"][0]["results"][0];
    let line = |location: &Value| location["physicalLocation"]["region"]["startLine"].clone();
    let flow = result["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
    assert_eq!(flow.iter().map(|step| line(&step["location"])).collect::<Vec<_>>(), [8, 12, 3]);

    let message = result["message"]["text"].as_str().unwrap();
    let related = result["relatedLocations"].as_array().unwrap();
    for other in related.iter().filter(|it| line(it) != line(&result["locations"][0])) {
        let link = format!("[src/frames.c:{}]({})", line(other), other["id"]);
        assert!(message.contains(&link), "{link} is not in {message}");
    }
    assert_eq!(related.len(), 4);
}

#[test]
fn columns_count_characters_and_not_bytes() {
    let source = SOURCE.replace("memcpy(text", "memcpy(字t");
    let run = run(&Example::with_source("a.c", source.as_bytes()), None);
    assert_eq!(run["columnKind"], "unicodeCodePoints");
    assert_eq!(place(&run)["region"]["startColumn"], 25);
}

#[test]
fn a_failure_with_no_place_is_a_notification_and_not_a_result() {
    let mut example = Example::new();
    let bug = &mut example.report.bugs[0];
    (bug.crash, bug.predicates, bug.origins) = (None, vec![], vec![]);
    example.report.lines.clear();
    let run = run(&example, None);
    assert_eq!(run["results"], json!([]));
    assert_eq!(run["invocations"][0]["toolExecutionNotifications"][0]["level"], "error");
}
