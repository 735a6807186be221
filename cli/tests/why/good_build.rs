//! `--good`: another build says what is right.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::support::{Project, succeed, text};
use super::{line_of, steps};

/// The first byte of its input chooses what the old build does, and what the new one does.
const SOURCE: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
int main(int argc, char **argv) {
    int mode = fgetc(fopen(argv[1], "r")), chance = 0;
    if (mode == 'p') printf("%s: %s at %p\n", argv[0], argv[1], malloc(NEW ? 999 : 1));
    if (mode == 'c' && !NEW) abort();
    while (mode == 'h' && !NEW) getchar();
    if (mode == 'r') getrandom(&chance, sizeof chance, 0);
    if (mode == 'f') fputs(NEW ? "new" : "old", fopen("made", "wx"));
    int size = 10;
    if (mode == 'w') size += NEW; // fault
    printf("%d %d\n", chance, size);
    return mode == 's' ? NEW : 0;
}
"#;

fn builds(inputs: &[&str]) -> Project {
    let project = Project::new();
    project.write("prog.c", SOURCE);
    project.run("cc -DNEW=1 prog.c -o new");
    project.run("cc -DNEW=0 prog.c -o 'old one'");
    inputs.iter().for_each(|name| _ = project.write(format!("in/{name}"), name));
    project
}

#[test]
fn only_a_repeatable_difference_from_a_sound_good_build_fails_a_run() {
    let project = builds(&["crash", "file", "hang", "path", "random", "status", "usual", "wrong"]);
    let report = project.run("run --timeout 2 --inputs in --good './old one' -- ./new @@");
    assert!(report.contains("3 passing, 2 failing, 3 excluded"), "{report}");
    let listed = project.json("runs");
    let runs = listed["runs"].as_array().unwrap().iter().filter(|run| run["failing"] == true);
    let mut failing: Vec<_> = runs.map(|run| run["name"].as_str().unwrap()).collect();
    failing.sort_unstable();
    assert_eq!(failing, ["in/status", "in/wrong"]);
    assert_eq!(fs::read_to_string(project.path("made")).unwrap(), "new");
    assert_eq!(project.path("culprit.out/modules").read_dir().unwrap().count(), 1);

    let errors = project.refused("run --inputs in --good ./absent -- ./new @@", 1);
    assert!(errors.contains("cannot start the good build"), "{errors}");
    assert!(project.refused("run --good \"'\" -- ./new", 2).contains("as in a shell"));
}

#[test]
fn made_up_inputs_are_judged_and_the_store_remembers_the_good_build() {
    let project = builds(&["wrong"]);
    let report = project.json("diagnose --runs 150 --inputs in --good './old one' -- ./new @@");
    assert!(report["runs"]["passing"].as_u64() > Some(0), "{report:#}");
    let fault = line_of(SOURCE, "// fault");
    assert!(report["lines"].as_array().unwrap()[..3].iter().any(|it| it["line"] == fault));

    let answer = project.json("why");
    assert!(steps(&answer).iter().any(|step| step["line"] == fault), "{answer:#}");
    project.refused("verify", 3);
    project.write("prog.c", SOURCE.replace("size += NEW", "size += 0"));
    project.run("cc -DNEW=0 prog.c -o new");
    project.run("verify");
}

#[test]
fn a_script_is_asked_once_for_an_input_and_again_if_it_disagrees() {
    let project = builds(&["usual", "wrong"]);
    let script = project.write("good", "#!/bin/sh\ncksum \"$1\" >> log/asked\necho 0 10\n");
    fs::set_permissions(script, fs::Permissions::from_mode(0o755)).unwrap();
    project.write("log/asked", "");
    project.run("run --allow-write log --inputs in --good ./good -- ./new @@");
    let times_asked = |input: &str| {
        let asked = text(&fs::read(project.path("log/asked")).unwrap());
        let own = asked.lines().find(|line| line.ends_with(input)).unwrap();
        asked.lines().filter(|line| *line == own).count()
    };
    assert_eq!(["usual", "wrong"].map(times_asked), [1, 2]);
    // Every experiment on it is judged, and on a busy machine a late answer is asked for again.
    succeed(&mut project.culprit("confirm -j1 --allow-write log"));
    assert!((3..13).contains(&times_asked("wrong")));
}

#[test]
fn an_instrumented_good_build_shows_where_the_runs_part_though_its_lines_have_moved() {
    let project = Project::new();
    let old = "#include <stdio.h>\nint main(int argc, char **argv) {\n    int a = argc + 1;\n    \
               int b = a * 2;\n    int c = b + argc;\n    int d = c * c;\n    printf(\"%d\\n\", d);\n}\n";
    let new = format!("\n\n{}", old.replace("argc + 1;", "argc + 2; // fault"));
    project.write("prog.c", old);
    project.run("cc prog.c -o old");
    project.write("prog.c", &new);
    project.run("cc prog.c -o new");
    let answer = project.json("why --good ./old -- ./new");
    assert_eq!(answer["run"]["compared_with_good"], true);
    assert_eq!(answer["lines"][0]["line"], line_of(&new, "// fault"), "{answer:#}");
}
