//! When a leak is a failure, and when it must not hide one.

use crate::run_programs::{assert_fault_leads, stored};
use crate::support::{Project, succeed};

const PROGRAM: &str = r#"
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
static void *volatile kept;
static void forget(void) { volatile char scrub[4096] = {0}; kept = NULL; }
static void use(int first) {
    kept = malloc(40);
#ifdef ALWAYS
    if (first > 'w') /* FAULT */
        *(volatile int *)0 = 1;
#else
    if (first <= 'w')
        free(kept);
#endif
}
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    use(size > 0 ? data[0] : 0);
    forget();
    return 0;
}
#ifdef MAIN
int main(void) {
    uint8_t first = getchar();
    return LLVMFuzzerTestOneInput(&first, 1);
}
#endif
"#;
const ALLOCATION_LINE: u32 = 8;
const RELEASE_LINE: u32 = 13;
const BRIEFLY: &str = "--runs 40 --seed 1 -j2";

fn built(flags: &str) -> Project {
    let project = Project::new();
    project.write("p.c", PROGRAM);
    project.run(&format!("cc -g {flags} p.c -o p"));
    for input in ["a", "b", "c", "x"] {
        project.write(format!("in/{input}"), input);
    }
    project
}

#[test]
fn a_leak_fails_only_when_asked_for_or_when_it_is_all_that_diagnose_finds() {
    let project = built("-DMAIN -fsanitize=address");
    project.run("run --store unasked --inputs in/x -- ./p");
    assert_eq!(stored(&project, "--store unasked"), ["in/x exit 0"]);
    succeed(project.culprit("run --store asked --inputs in/x -- ./p").env("CULPRIT_LEAKS", "1"));
    let run = project.json("runs in/x --store asked");
    assert_eq!(run["runs"][0]["crash_kind"], "memory-leak");
    assert_eq!(run["allocated"][0]["line"], ALLOCATION_LINE);
    project.refused("verify --store asked", 3);

    let report = project.json(&format!("diagnose {BRIEFLY} --inputs in/x -- ./p"));
    assert_eq!(report["bugs"][0]["crash"]["line"], ALLOCATION_LINE, "{report}");
    let lines = report["lines"].as_array().unwrap();
    assert!(lines.iter().take(3).any(|at| at["line"] == RELEASE_LINE), "{report}");

    let advice = project.refused("diagnose --store clean --inputs in/a -- ./p", 1);
    assert!(advice.contains("does not fail") && !advice.contains("-fsanitize"), "{advice}");
}

#[test]
fn a_leak_in_every_run_does_not_bury_a_crash() {
    let project = built("-DALWAYS -fsanitize=fuzzer,address");
    project.run("run --inputs in -- ./p");
    assert!(stored(&project, "").iter().all(|run| run.ends_with("failing")));
    let ranked = project.json("rank");
    assert_eq!((&ranked["runs"]["failing"], &ranked["runs"]["passing"]), (&1.into(), &3.into()));
    assert!(ranked["warnings"].to_string().contains("3 of the 3 runs"), "{ranked}");

    let diagnosed = project.json(&format!("diagnose {BRIEFLY} --inputs in/x -- ./p"));
    for report in [&ranked, &diagnosed] {
        assert_eq!(report["bugs"].as_array().unwrap().len(), 1, "{report}");
        assert_fault_leads(&project, "p.c", report);
    }
}
