//! A run whose ending cannot be known is excluded, and says why.

use crate::support::{CULPRIT, Project, succeed, text};

fn built(flags: &str) -> Project {
    let project = Project::new();
    project.copy("cli/tests/verdicts/ends.c");
    project.copy("cli/tests/verdicts/host.c");
    project.run(&format!("cc -w {flags} ends.c host.c -o ends"));
    for way in ["fine", "kill"] {
        project.write(format!("in/{way}"), way);
    }
    project
}

#[test]
fn a_process_that_vanishes_under_a_script_is_no_pass_and_a_merge_keeps_the_reason() {
    let project = built("");
    let run = "run --store first --inputs in -- sh -c './ends \"$0\"; exit 0' @@";
    let warnings = text(&succeed(&mut project.culprit(run)).stderr);
    assert!(warnings.contains("\"in/kill\" is excluded: the command exited, but"), "{warnings}");
    project.run("merge first");
    let listing = project.run("runs");
    assert!(listing.contains("1 passing, 0 failing, 1 excluded"), "{listing}");
    assert!(listing.contains("in/kill  unfinished: the command exited, but"), "{listing}");
}

#[test]
fn a_sanitizer_that_cannot_work_excludes_the_run() {
    let project = built("-fsanitize=leak");
    project.write("in/leak", "leak");
    project.write("rules", "no such kind\n");
    let mut run = project.culprit("run --fail-on exit --inputs in/leak -- ./ends @@");
    succeed(run.env("LSAN_OPTIONS", "suppressions=rules"));
    let run = &project.json("runs")["runs"][0];
    assert_eq!(run["outcome"], "excluded");
    assert!(run["reason"].as_str().unwrap().contains("failed to parse suppressions"), "{run}");
}

#[test]
fn a_full_temporary_folder_is_named() {
    let project = built("");
    let script = "mkdir small && mount -t tmpfs -o size=64k tmpfs small || exit 9
        cat /dev/zero > small/filler
        TMPDIR=$PWD/small \"$0\" run --inputs in/fine -- ./ends @@";
    let output = project.command("unshare").args(["-rm", "sh", "-c", script, CULPRIT]).output();
    let output = output.unwrap();
    let errors = text(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{errors}");
    assert!(errors.contains("small\": it is full") && errors.contains("TMPDIR"), "{errors}");
}
