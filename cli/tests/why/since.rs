//! `--since`: which hunk of a large change is at fault.

use serde_json::Value;

use super::line_of;
use super::support::{Project, succeed};

const STEPS: usize = 250;

/// Every step differs between two `editions`, in a way that changes nothing.
fn source(edition: &str) -> String {
    let step = |nth| {
        format!("static int step{nth}(int x)\n{{\n    return x + {nth}; /* {edition} */\n}}\n")
    };
    let call = |nth| format!("    sum = step{nth}(sum);\n");
    format!(
        "#include <stdio.h>\n#include \"limits.h\"\n{}int main(void) {{\n    int sum = 0, *cell = &sum;\n\
         {}    int key = getchar();\n    if (key > LAST) // test\n        cell = NULL; // clear\n    \
         return *cell == key;\n}}\n",
        (0..STEPS).map(step).collect::<String>(),
        (0..STEPS).step_by(5).map(call).collect::<String>(),
    )
}

fn git(project: &Project, arguments: &str) {
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
    succeed(project.command("git").args(identity).args(arguments.split(' ')));
}

#[test]
fn one_hunk_among_hundreds_is_named_and_an_old_fault_is_not_hidden() {
    let project = Project::new();
    let limits = |last| format!("#define LETTER '{last}'\n#define LAST (LETTER + 0)\n");
    project.write("prog.c", source("old"));
    project.write("limits.h", limits('z'));
    git(&project, "init -q");
    git(&project, "add prog.c limits.h");
    git(&project, "commit -qm old");
    project.write("limits.h", limits('s'));
    git(&project, "commit -qam limit");
    let new = source("new");
    project.write("prog.c", &new);
    project.run("cc prog.c -o prog");
    ('a'..='z').for_each(|key| _ = project.write(format!("in/{key}"), key.to_string()));
    project.run("run --inputs in -- ./prog");

    let report = project.json("rank --since HEAD~1");
    let since = &report["bugs"][0]["since"];
    assert_eq!([&since["hunk_count"], &since["ran_count"]], [STEPS + 1, STEPS / 5 + 1]);
    let hunk = &since["hunks"][0];
    assert_eq!(
        [&hunk["file"], &hunk["heading"], &hunk["macro"]],
        ["limits.h", "@@ -1 +1 @@", "LETTER"]
    );
    let suspicion = |report: &Value, among| {
        let mut leading = report["lines"].as_array().unwrap().iter().take(among);
        leading.find(|it| it["line"] == line_of(&new, "// test")).unwrap()["suspicion"].as_f64()
    };
    assert!(suspicion(&report, 2) > suspicion(&project.json("rank"), 10), "{report:#}");
    let text = project.run("rank --since HEAD~1");
    assert!(text.contains("`limits.h @@ -1 +1 @@`") && text.contains("defines `LETTER`"), "{text}");

    let report = project.json("rank --since HEAD");
    let is_old_fault = |it: &Value| it["line"] == line_of(&new, "// clear");
    assert!(report["lines"].as_array().unwrap()[..3].iter().any(is_old_fault), "{report:#}");
    assert!(project.run("rank --since HEAD").contains("This line has not changed"));
    assert!(project.refused("rank --since nowhere", 1).contains("has no revision"));
}
