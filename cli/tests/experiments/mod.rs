//! What experiments must not believe, and those that the user chooses.

mod agent;
mod changes;
mod dodges;
mod edits;

use crate::support::Project;

/// Builds `main.c` with `flags`, and stores a run for each argument.
fn with_arguments(source: &str, flags: &str, arguments: &[&str]) -> Project {
    let project = Project::new();
    project.write("main.c", source);
    project.run(&format!("cc {flags} main.c -o prog"));
    store_runs(&project, arguments);
    project
}

fn store_runs(project: &Project, arguments: &[&str]) {
    let case = |word: &&str| format!("{{\"name\": \"{word}\", \"args\": [\"{word}\"]}}\n");
    project.write("cases.jsonl", arguments.iter().map(case).collect::<String>());
    project.run("run --cases cases.jsonl -- ./prog");
}
