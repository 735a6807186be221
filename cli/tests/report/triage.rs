//! A folder of crashes: which file shows which bug.

use serde_json::json;

use crate::support::Project;

const SOURCE: &str = r#"#include <signal.h>
#include <stdio.h>
static int *volatile nowhere;
static void one(void) { *nowhere = 1; }
static void two(void) { *nowhere = 2; }
static void three(void) { *nowhere = 3; }
int main(void) {
    for (int c; (c = getchar()) != EOF;) {
        if (c == '!') one();
        if (c == '?') two();
        if (c > 127) three();
        if (c == '~') raise(SIGTERM);
    }
}
"#;

#[test]
fn every_file_is_accounted_for_and_made_up_crashes_stand_apart() {
    let project = Project::new();
    project.write("main.c", SOURCE);
    for (name, contents) in [
        ("bang-long", "some text!"),
        ("bang-short", "a!"),
        ("ask", "other text?"),
        ("fine", "text"),
        ("killed", "~"),
    ] {
        project.write(format!("in/{name}"), contents);
    }
    project.run("cc main.c -o prog");
    let report = project.json("diagnose --seed 1 --runs 300 --inputs in -- ./prog");
    let inputs_at = |line: u64| {
        let mut bugs = report["bugs"].as_array().unwrap().iter();
        &bugs.find(|bug| bug["crash"]["line"] == line).unwrap()["inputs"]
    };
    assert_eq!(*inputs_at(4), json!(["in/bang-short", "in/bang-long"]));
    assert_eq!(*inputs_at(5), json!(["in/ask"]));
    assert_eq!(*inputs_at(6), json!([]));
    assert_eq!(report["other_inputs"]["passing"], json!(["in/fine"]));
    assert_eq!(report["other_inputs"]["excluded"][0]["name"], "in/killed");

    let text = project.run("rank");
    assert!(text.starts_with("2 bugs in 3 cases of yours\nbug  line"), "{text}");
    for told in [
        "  2  in/bang-short\n",
        "  1  in/ask\n",
        ": in/bang-short and in/bang-long\n",
        "did not fail: in/fine\n",
        "no verdict: in/killed (",
        "only on made-up inputs: SIGSEGV at main.c:6\n",
    ] {
        assert!(text.contains(told), "{told:?} is not in\n{text}");
    }
}
