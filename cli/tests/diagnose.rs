//! From one failing input to the line: `explore` and `diagnose` on real programs.

mod programs;
mod support;

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use programs::Program;
use serde_json::Value;
use support::{CULPRIT, Project, succeed, text};

/// Reads `KEY NUMBER` lines. A size past 100 overruns a table; a step of 0 divides by it.
const SETTINGS: &str = r#"#include <stdio.h>
#include <string.h>
static int one = 1, *table[128];
int main(void) {
    char key[16];
    int number, total = 0;
    for (int i = 0; i <= 100; i++) table[i] = &one;
    while (scanf("%15s %3d", key, &number) == 2) {
        if (strcmp(key, "size") == 0 && number >= 0 && number < 128)
            total += *table[number];
        if (strcmp(key, "step") == 0)
            total += 1000 / number;
    }
    printf("%d\n", total);
}
"#;

fn project(source: &str, input: &str) -> Project {
    let project = Project::new();
    project.write("main.c", source);
    project.write("crash.txt", input);
    project.run("cc -O1 main.c -o prog");
    project
}

fn settings() -> Project {
    project(SETTINGS, "name 1\nstep 4\nsize 120\nsize 3\n")
}

fn crashes(project: &Project, input: &Value) -> bool {
    let input = fs::File::open(project.path(input.as_str().unwrap())).unwrap();
    let mut program = project.command("./prog");
    program.env("CULPRIT_STORE", "off").stdin(input).output().unwrap().status.code().is_none()
}

#[test]
fn one_crashing_script_leads_to_the_faulty_line() {
    let program = Program::build("interpreter");
    let report = program.project.json("diagnose --inputs crash.calc --runs 4000 -- ./prog @@");
    assert!(program.positions(&report)[0].unwrap() <= 3, "{}", report["lines"]);
    assert_eq!(report["predicates"][0]["text"], "target == NULL");
}

#[test]
fn the_threshold_is_pinned_and_another_crash_is_reported_apart() {
    let project = settings();
    let report = project.json("diagnose --inputs crash.txt --runs 5000 -- ./prog");
    assert_eq!(report["predicates"][0]["text"], "number >= 101");
    let [own, other] = &report["bugs"].as_array().unwrap()[..] else {
        panic!("{}", report["bugs"])
    };
    assert_eq!((&own["crash"]["line"], &other["crash"]["line"]), (&10.into(), &12.into()));
    assert!(crashes(&project, &other["input"]));
    assert!(report["lines"].as_array().unwrap()[..3].iter().all(|line| line["line"] != 12));

    let neighbours = &report["neighbours"];
    assert!(crashes(&project, &neighbours["smallest_failing"]));
    assert!(!crashes(&project, &neighbours["nearest_passing"]));
    assert_eq!(
        fs::read(neighbours["smallest_failing"].as_str().unwrap()).unwrap().len(),
        "size 120".len()
    );
}

#[test]
fn a_seed_and_a_run_count_fix_the_result_on_any_number_of_cores() {
    let project = settings();
    let explored = |store: &str, options: &str| {
        project.run(&format!(
            "explore --store {store} --inputs crash.txt --runs 600 {options} -- ./prog"
        ));
        let report = project.json(&format!("rank --store {store} --top 0"));
        (report["runs"].clone(), report["predicates"].clone())
    };
    let first = explored("a", "--seed 1 -j 1");
    assert_eq!(first, explored("b", "--seed 1 -j 3 --no-fork-server"));
    assert_ne!(first, explored("c", "--seed 2"));
}

#[test]
fn diagnose_ranks_only_its_own_runs_and_explore_can_start_from_stored_ones() {
    let project = settings();
    project.write("old/zero", "step 0\n");
    project.run("run --inputs old -- ./prog");
    project.run("explore --runs 200 -- ./prog");
    let stored = project.json("rank")["runs"]["total"].as_u64().unwrap();
    assert!(stored > 5);
    let report = project.json("diagnose --inputs crash.txt --runs 200 -- ./prog");
    assert_eq!(report["bugs"][0]["crash"]["line"], 10);
    assert_eq!(
        project.json("rank")["runs"]["total"],
        stored + report["runs"]["total"].as_u64().unwrap()
    );
}

#[test]
fn an_input_that_passes_or_fails_only_sometimes_is_refused() {
    let passing = project(SETTINGS, "size 3\n");
    assert!(passing.refused("diagnose --inputs crash.txt -- ./prog", 1).contains("does not fail"));
    let every_other = r#"#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    FILE *count = fopen(argv[1], "a");
    if (fputc('.', count) && !fflush(count) && ftell(count) % 2) abort();
}"#;
    let flaky = project(every_other, "x");
    let command =
        format!("diagnose --inputs crash.txt -j 1 -- ./prog {}", flaky.path("count").display());
    assert!(flaky.refused(&command, 1).contains("only sometimes"));
}

#[test]
fn expected_output_skips_exploring_and_says_so() {
    let program = Program::build("wrong-output");
    let report = program.project.json(&format!("diagnose {}", program.generate(300)));
    assert_eq!(report["runs"]["total"], 300);
    assert!(report["warnings"].to_string().contains("Exploring was skipped"));
    assert_eq!(program.positions(&report), [Some(1)]);
}

#[test]
fn corruption_without_a_sanitizer_names_the_flag_to_add() {
    let source = r#"#include <stdio.h>
#include <stdlib.h>
int main(void) {
    char *volatile block = malloc(8);
    if (getchar() == 'x') free(block);
    free(block);
}"#;
    let project = project(source, "x");
    let warnings =
        || project.json("diagnose --inputs crash.txt --runs 50 -- ./prog")["warnings"].to_string();
    assert!(warnings().contains("-fsanitize=address"));
    project.run("cc -O1 -fsanitize=address main.c -o prog");
    assert!(!warnings().contains("-fsanitize=address"));
}

/// Each run is slow, and announces itself, so that an interrupt can come in the middle.
fn slow_script(project: &Project) -> String {
    format!("echo >> {}; sleep 0.05; exec ./prog", project.path("count").display())
}

/// The report of a command that is interrupted once [`slow_script`] has run so often.
fn interrupted(project: &Project, command: &mut Command, runs: usize) -> Value {
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    while fs::read(project.path("count")).map_or(0, |lines| lines.len()) < runs {
        assert!(child.try_wait().unwrap().is_none(), "it ended before the interrupt");
        std::thread::sleep(Duration::from_millis(20));
    }
    succeed(project.command("kill").args(["-INT", &child.id().to_string()]));
    serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap()
}

#[test]
fn an_interrupt_keeps_the_runs_and_still_reports() {
    let project = settings();
    let mut command = project
        .culprit("diagnose --format json --inputs crash.txt --budget 10m --allow-write . -- sh -c");
    let report = interrupted(&project, command.arg(slow_script(&project)), 30);
    assert!(report["warnings"].to_string().contains("Interrupted"));
    assert!(report["runs"]["total"].as_u64().unwrap() > 1);
    assert_eq!(project.json("rank")["runs"], report["runs"]);
}

#[test]
fn an_interrupt_during_the_experiments_is_not_blamed_on_the_budget() {
    let project = settings();
    project.write("inputs/crash", fs::read(project.path("crash.txt")).unwrap());
    project.write("inputs/fine", "name 1\n");
    succeed(project.culprit("run --inputs inputs -- sh -c").arg(slow_script(&project)));
    let mut command = project.culprit("confirm --format json --budget 10m --allow-write .");
    let report = interrupted(&project, &mut command, 20);
    let warnings = report["warnings"].to_string();
    assert!(warnings.contains("Interrupted") && !warnings.contains("--budget"), "{warnings}");
}

#[test]
fn the_folders_that_a_killed_command_leaves_are_removed_by_the_next() {
    let project = settings();
    project.write("inputs/crash", fs::read(project.path("crash.txt")).unwrap());
    project.write("inputs/fine", "name 1\n");
    project.run("run --inputs inputs -- sh -c 'sleep 0.01; exec ./prog'");
    let temporary = tempfile::tempdir().unwrap();
    let folders = || fs::read_dir(&temporary).unwrap().map(|entry| entry.unwrap().path());
    let mut command = project.culprit("confirm --budget 10m");
    let mut child = command.env("TMPDIR", temporary.path()).stdout(Stdio::null()).spawn().unwrap();
    // The last thing that is built for the edits.
    while !folders().any(|folder| folder.join("detour.so").exists()) {
        assert!(child.try_wait().unwrap().is_none(), "it ended before it was killed");
        std::thread::sleep(Duration::from_millis(5));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    // One that it had no time to mark is spared for a minute.
    let left: Vec<_> = folders().filter(|folder| folder.join("locked").exists()).collect();
    assert!(left.iter().any(|folder| folder.join("detour.so").exists()), "{left:?}");
    succeed(&mut command);
    assert!(left.iter().all(|folder| !folder.exists()), "{left:?}");
}

#[test]
fn a_large_input_is_shrunk_and_diagnosed() {
    let project = project(SETTINGS, &format!("size 120\n{}", "name 1\n".repeat(300_000)));
    let report = project.json("diagnose --inputs crash.txt --runs 300 -- ./prog");
    assert_eq!(report["bugs"][0]["crash"]["line"], 10);
    assert!(
        fs::read(report["neighbours"]["smallest_failing"].as_str().unwrap()).unwrap().len() < 20
    );
}

#[test]
fn a_terminal_gets_the_chain_before_the_report_and_a_pipe_does_not() {
    let project = settings();
    let arguments = "diagnose --inputs crash.txt --runs 200 -- ./prog";
    let mut terminal = project.command("python3");
    terminal.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])", CULPRIT]);
    let shown = text(&succeed(terminal.args(arguments.split(' ')).stdin(Stdio::null())).stdout);
    let (early, _) = shown.split_once("odds").unwrap();
    let (_, chain) = early.split_once("So far, from one failing run").expect(&shown);
    assert!(chain.lines().nth(1).unwrap().contains("main.c:10"), "{shown}");

    let piped = succeed(&mut project.culprit(arguments));
    assert!(!text(&[piped.stdout, piped.stderr].concat()).contains("So far"));
}
