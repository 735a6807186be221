//! The executor as `explore` and `confirm` use it: made-up inputs, in a sandbox.

mod run_programs;
mod support;

use std::collections::HashSet;
use std::fs;

use culprit_runner::{Execution, Job, Limits, Options, Pool, Suite, Target};
use culprit_store::{Ending, Modules, Origin};
use run_programs::obeying;
use support::{Project, succeed, text};

/// Runs each text in place of `inputs/seed.txt`.
fn run_made_up(
    project: &Project,
    options: &Options,
    workers: usize,
    texts: &[&'static str],
) -> Vec<Execution> {
    let target = Target {
        command: vec!["./obey".into(), "@@".into()],
        inputs: vec![project.path("inputs/seed.txt")],
        directory: Some(project.root().into()),
        ..Target::default()
    };
    let suite = Suite::new(&target).unwrap();
    let seed = suite.cases[0].load().unwrap();
    let mut pool = Pool::new(&suite.invocation, &Modules::new(), options, workers).unwrap();
    let job = |text: &&'static str| Job { input: Some(text.as_bytes()), ..seed.job() };
    pool.map(texts, |executor, text| executor.execute(&job(text))).unwrap()
}

fn scratch(fork_server: bool) -> Options {
    let limits = Limits { memory: 64 << 20, output: 1 << 20, ..Limits::default() };
    Options { scratch: true, fork_server, limits, ..Options::default() }
}

#[test]
fn made_up_inputs_read_fixtures_and_leave_nothing_behind() {
    let project = obeying("", &[("seed.txt", "say a")]);
    project.write("data/fixture", "contents");
    let texts = ["name it write data/fixture write new", "absent new read data/fixture"];
    for fork_server in [true, false] {
        let executions = run_made_up(&project, &scratch(fork_server), 1, &texts);
        let outputs: Vec<_> = executions.iter().map(|execution| text(&execution.stdout)).collect();
        assert_eq!(outputs, ["inputs/seed.txt\n", "contents"]);
        let run = &executions[1].record.run;
        assert_eq!((run.ending, run.origin), (Ending::Exit(0), Origin::Explored));
    }
    assert_eq!(fs::read(project.path("data/fixture")).unwrap(), b"contents");
    assert_eq!(fs::read(project.path("inputs/seed.txt")).unwrap(), b"say a");
    assert!(!project.path("new").exists());
}

#[test]
fn a_run_past_a_limit_is_killed_and_the_next_is_unharmed() {
    let project = obeying("", &[("seed.txt", "say a")]);
    for fork_server in [true, false] {
        let texts = ["hog 100 hang on", "flood words", "hog 8 say fine"];
        let executions = run_made_up(&project, &scratch(fork_server), 1, &texts);
        let endings: Vec<_> =
            executions.iter().map(|execution| execution.record.run.ending).collect();
        assert_eq!(endings, [Ending::Killed(9), Ending::Killed(9), Ending::Exit(0)]);
        assert_eq!(executions[2].stdout, b"fine\n");
    }
}

#[test]
fn forked_runs_record_exactly_what_spawned_ones_do_and_come_back_in_order() {
    let project = obeying("-O2", &[("seed.txt", "say a")]);
    let texts = ["say 1", "crash now", "say 2 exit 3", "raise 6", "", "say 3 say 4"].repeat(4);
    let [forked, spawned] =
        [true, false].map(|serve| run_made_up(&project, &scratch(serve), 3, &texts));
    assert_eq!((forked.len(), &*forked[20].stdout), (24, &b"2\n"[..]));
    for (forked, spawned) in forked.iter().zip(&spawned) {
        assert!(forked.recorded());
        assert_eq!(forked.record.units, spawned.record.units);
        assert_eq!(forked.record.run.crash, spawned.record.run.crash);
        assert_eq!(forked.record.run.ending, spawned.record.run.ending);
        assert_eq!(forked.stdout, spawned.stdout);
    }
}

/// A project whose `./obey` runs `main` after its library has run `constructor`.
fn with_library(constructor: &str, main: &str) -> Project {
    let project = Project::new();
    let headers =
        "#include <fcntl.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n";
    project.write(
        "library.c",
        format!(
            "{headers}int kept; __attribute__((constructor)) void init(void) {{ {constructor} }}"
        ),
    );
    project.write(
        "main.c",
        format!("{headers}extern int kept; int main(int n, char **v) {{ char c; {main} }}"),
    );
    let library = "cc -shared -fPIC library.c -o libkept.so";
    succeed(project.command("sh").args(["-c", library]));
    project.run("cc main.c -L. -lkept -Wl,-rpath,$ORIGIN -o obey");
    (0..12).for_each(|number| _ = project.write(format!("inputs/{number}"), ""));
    project.write("inputs/seed.txt", "");
    project
}

#[test]
fn an_instrumented_program_is_started_once_for_all_its_runs() {
    let project = with_library("kept = getpid();", r#"if (n) printf("%d", kept);"#);
    let starts = |serve| {
        let executions = run_made_up(&project, &scratch(serve), 1, &["a"; 8]);
        executions.iter().map(|execution| text(&execution.stdout)).collect::<HashSet<_>>().len()
    };
    // The first run is never forked.
    assert_eq!((starts(true), starts(false)), (2, 8));
}

#[test]
fn a_program_that_forking_would_change_is_started_anew() {
    let shared_offset =
        (r#"kept = open("main.c", O_RDONLY);"#, "if (read(kept, &c, 1) != 1 || c != '#') abort();");
    let stale_id = ("kept = getpid();", "if (kept != getpid()) abort();");
    for (constructor, main) in [shared_offset, stale_id] {
        let project = with_library(constructor, main);
        assert!(
            project.run("run -j 2 --inputs inputs -- ./obey").contains(" 13 passing"),
            "{main}"
        );
        let executions = run_made_up(&project, &scratch(true), 1, &["a"; 8]);
        assert!(executions.iter().all(|it| it.record.run.ending == Ending::Exit(0)), "{main}");
    }
}

#[test]
fn checking_the_fork_server_does_not_repeat_what_the_users_cases_do() {
    let project = with_library("", r#"if (n) fputc('.', fopen("log", "a"));"#);
    project.run("run -j 1 --inputs inputs -- ./obey");
    assert_eq!(fs::read(project.path("log")).unwrap().len(), 13);
}
