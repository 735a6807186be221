//! What the line model is told about a bug, as `rank --factors` shows it.

mod support;

use support::Project;

const CRASHES_ON_X: &str = r#"int main(int argc, char **argv) {
    int n = 0, *p = &n;
    if (argv[1][0] == 'x')
        p = 0;
    return *p;
}
"#;

fn built() -> Project {
    let project = Project::new();
    project.write("main.c", CRASHES_ON_X);
    project.run("cc main.c -o prog");
    project
}

fn run(project: &Project, arguments: &[&str]) {
    let case = |it: &&str| format!("{{\"name\": \"{it}\", \"args\": [\"{it}\"]}}\n");
    project.write("cases.jsonl", arguments.iter().map(case).collect::<String>());
    project.run("run --cases cases.jsonl -- ./prog");
}

/// Whether a factor holds of the first line.
fn holds(project: &Project, factor: &str) -> bool {
    let table = project.run("rank --factors");
    let rows = |start| table.lines().filter_map(move |row| row.strip_prefix(start));
    let column = rows("factor\tline\t").position(|row| row.split('\t').next() == Some(factor));
    let cell = rows("line\t").next().unwrap().split('\t').nth(2 + column.unwrap());
    cell.unwrap().parse::<f64>().unwrap() > 0.0
}

#[test]
fn a_crash_is_lone_until_five_cases_show_it_however_often_one_is_run() {
    let project = built();
    for _ in 0..6 {
        run(&project, &["x1", "a"]);
    }
    assert!(holds(&project, "LoneCrash"));
    run(&project, &["x2", "x3", "x4", "x5"]);
    assert!(!holds(&project, "LoneCrash"));
}

#[test]
fn with_no_passing_run_even_a_tiny_program_gets_no_sure_answer() {
    let project = built();
    run(&project, &["x1"]);
    assert!(holds(&project, "Unopposed"));
    let report = project.json("confirm");
    assert!(report["bugs"][0]["probability"].as_f64().unwrap() < 0.7, "{report}");
    run(&project, &["a"]);
    assert!(!holds(&project, "Unopposed"));
}
