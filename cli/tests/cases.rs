//! `--cases`: runs that differ in their arguments and environment.

mod run_programs;
mod support;

use run_programs::{assert_fault_leads, obeying, stored};
use support::{Project, succeed};

#[test]
fn a_case_gives_its_arguments_variables_and_input_to_its_run_alone() {
    let project = obeying("", &[("orders", "name it")]);
    let cases = [
        (r#"{"name": "a", "env": {"COLOUR": "dark red"}, "stdin": "env COLOUR"}"#, "dark red\n"),
        (r#"{"name": "b", "stdin": "env COLOUR"}"#, "unset\n"),
        (r#"{"name": "c", "args": ["inputs/orders", "two words"]}"#, "two words\n"),
        (r#"{"name": "d", "args": ["inputs/orders", "$HOME"]}"#, "$HOME\n"),
        (r#"{"name": "e"}"#, ""),
    ];
    project.write("cases.jsonl", cases.map(|(line, _)| line).join("\n"));
    for (name, (_, output)) in ('a'..).zip(cases) {
        project.write(format!("expected/{name}"), output);
    }
    let mut command = project.culprit("run -j 1 --cases cases.jsonl --expect expected -- ./obey");
    succeed(command.env("PASSWORD", "never-to-be-stored"));
    assert_eq!(
        stored(&project, ""),
        ["a", "b", "c", "d", "e"].map(|name| format!("{name} exit 0"))
    );

    let store = culprit_store::Store::open(project.path("culprit.out")).unwrap();
    let runs = store.snapshot(&Default::default()).unwrap().runs().unwrap();
    let variables: Vec<_> = runs.into_iter().flat_map(|run| run.replay.unwrap().case.env).collect();
    assert_eq!(variables, [("COLOUR".into(), "dark red".into())]);
}

#[test]
fn a_mistake_in_the_file_names_its_line_and_runs_nothing() {
    let project = obeying("", &[]);
    project.write("cases.jsonl", "{}\r\n\r\n{\"args\": \"-v\"}\r\n");
    let errors = project.refused("run --cases cases.jsonl -- ./obey", 1);
    assert!(errors.contains("cases.jsonl:3: "), "{errors}");
    assert!(stored(&project, "").is_empty());
}

#[test]
fn the_fault_that_arguments_reach_leads_the_report() {
    let project = Project::new();
    project.copy("test-programs/arguments");
    project.run("cc -O1 columns.c -o columns");
    let summary = project.run("run --cases cases.jsonl -- ./columns");
    assert!(summary.contains("8 passing, 2 failing"), "{summary}");
    assert_fault_leads(&project, "columns.c", &project.json("rank"));
}
