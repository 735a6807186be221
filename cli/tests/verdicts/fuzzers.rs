//! Inputs and programs as fuzzers leave them.

use crate::run_programs::stored;
use crate::support::{Project, succeed};

const HARNESS: &str = "
#include <stddef.h>
#include <stdint.h>
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > 0 && data[0] > 127)
        *(volatile int *)0 = 1;
    return 0;
}
";
const MAIN: &str = "
#include <unistd.h>
int main(void) {
    uint8_t data[16];
    return LLVMFuzzerTestOneInput(data, read(0, data, sizeof data));
}
";

/// Runs `afl-fuzz` on `./fuzzed`, into `found`, at most until it crashes.
fn fuzz(project: &Project, options: &str) {
    let mut fuzz = project.command("afl-fuzz");
    for setting in [
        "BENCH_UNTIL_CRASH",
        "NO_UI",
        "NO_AFFINITY",
        "SKIP_CPUFREQ",
        "I_DONT_CARE_ABOUT_MISSING_CRASHES",
    ] {
        fuzz.env(format!("AFL_{setting}"), "1");
    }
    succeed(fuzz.args(format!("{options} -o found -s 1 -t 5000 -- ./fuzzed").split(' ')));
}

#[test]
fn an_afl_output_folder_gives_each_input_of_every_instance_and_session_once() {
    let project = Project::new();
    project.write("target.c", [HARNESS, MAIN].concat());
    project.write("seeds/seed", "hello");
    succeed(project.command("afl-clang-fast").args(["target.c", "-o", "fuzzed"]));
    fuzz(&project, "-i seeds -V 60");
    assert!(project.path("found/default/crashes/README.txt").exists());
    project.run("cc target.c -o target");

    for (store, folder) in ["found", "found/default", "found/default/crashes"].iter().enumerate() {
        project.run(&format!("run --store {store} --inputs {folder} -- ./target"));
        let runs = stored(&project, &format!("--store {store}"));
        let (crashes, queue): (Vec<_>, Vec<_>) =
            runs.iter().partition(|run| run.ends_with("failing"));
        assert!(!crashes.is_empty() && queue.is_empty() == folder.ends_with("crashes"), "{runs:?}");
        assert!(crashes.iter().all(|run| run.starts_with("found/default/crashes/id:")), "{runs:?}");
        assert!(queue.iter().all(|run| run.starts_with("found/default/queue/id:")), "{runs:?}");
    }

    let first = stored(&project, "--store 0");
    fuzz(&project, "-i - -E 1");
    // It may have found the crash again at once, and the copy that comes first is the one that runs.
    std::fs::remove_dir_all(project.path("found/default/crashes")).unwrap();
    fuzz(&project, "-i seeds -E 1 -S second");
    project.write("found/second/hangs/id:000000,src:000000", "slow");
    project.run("run --store all --inputs found -- ./target");
    let runs = stored(&project, "--store all");
    let count = |part: &str| runs.iter().filter(|run| run.contains(part)).count();
    assert!(count("found/default/crashes.") > 0 && count("found/second/hangs/") == 1, "{runs:?}");
    assert!(
        runs.len() > first.len() && count("orig:seed") == 1 && count("README") == 0,
        "{runs:?}"
    );
}

#[test]
fn a_libfuzzer_harness_runs_each_input_with_or_without_the_mark() {
    let project = Project::new();
    project.write("harness.c", HARNESS);
    project.write("inputs/bad", [200]);
    project.write("inputs/good", "hello");
    project.run("cc -fsanitize=fuzzer harness.c -o harness");
    for (store, way) in ["-- ./harness @@", "--no-fork-server -- ./harness"].iter().enumerate() {
        project.run(&format!("run --store {store} --inputs inputs {way}"));
        let runs = stored(&project, &format!("--store {store}"));
        assert!(runs[0].ends_with("failing") && runs[1] == "inputs/good exit 0", "{runs:?}");
        let listing = project.json(&format!("runs --store {store}"));
        assert!(listing["runs"].as_array().unwrap().iter().any(|run| run["crash"]["line"] == 6));
    }
}

#[test]
fn a_stripped_harness_runs_listed_cases_and_reports_its_hangs() {
    let project = Project::new();
    project.copy("cli/tests/verdicts/ends.c");
    project.run("cc -w -DHARNESS -fsanitize=fuzzer ends.c -o harness");
    succeed(project.command("strip").args(["harness", "-o", "stripped"]));
    let cases = [
        r#"{"name": "none"}"#,
        r#"{"name": "ok", "stdin": "y"}"#,
        r#"{"name": "quits", "stdin": "exit"}"#,
    ];
    project.write("cases", cases.join("\n"));
    project.run("run --timeout 2m --cases cases -- ./stripped");
    assert_eq!(stored(&project, ""), ["none exit 0", "ok exit 0", "quits sanitizer failing"]);

    project.write("timeout-3b1f", "hang");
    project.write("hang", r#"{"stdin": "hang"}"#);
    let ways =
        ["--timeout 1s --inputs timeout-3b1f -- ./harness", "--cases hang -- ./harness -timeout=1"];
    for (store, way) in ways.iter().enumerate() {
        project.run(&format!("run --store {store} {way}"));
        let run = &project.json(&format!("runs --store {store}"))["runs"][0];
        assert!(run["failing"] == true && run["crash_kind"] == "timeout", "{run}");
        assert_eq!(run["crash"]["function"], "end_as");
    }
}
