//! Inputs and programs as fuzzers leave them.

mod run_programs;
mod support;

use run_programs::stored;
use support::{Project, succeed};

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

#[test]
fn an_afl_output_folder_gives_its_crashes_and_queue_and_nothing_else() {
    let project = Project::new();
    project.write("target.c", [HARNESS, MAIN].concat());
    project.write("seeds/seed", "hello");
    succeed(project.command("afl-clang-fast").args(["target.c", "-o", "fuzzed"]));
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
    succeed(fuzz.args("-i seeds -o found -s 1 -t 5000 -V 60 -- ./fuzzed".split(' ')));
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
