//! The probes' machine code, under flags and tools that notice its shape.

use crate::support::{Project, succeed, text};

const PROGRAM: &str = r#"#include <stdio.h>
static int twice(int x) { return 2 * x; }
int main(int argc, char **argv) {
    int total = 0;
    if (argc > 0)
        total += 1;
    for (int i = 0; i < 2; i++)
        total += twice(i);
    printf("%d\n", total);
}
"#;

#[test]
fn gdb_steps_over_probes_in_an_unoptimized_build() {
    let project = Project::new();
    project.write("main.c", PROGRAM);
    for profile in ["full", "light"] {
        succeed(project.culprit("cc -g main.c -o prog").env("CULPRIT_PROFILE", profile));
        let mut gdb = project.command("gdb");
        gdb.args(["-nx", "-batch", "-ex", "break 5", "-ex", "run", "-ex", "next 3", "./prog"]);
        let said = text(&succeed(&mut gdb).stdout);
        assert!(said.trim_end().ends_with("total += twice(i);"), "{profile}: {said}");
    }
}

#[test]
fn sampling_finds_every_probe_however_the_code_is_laid_out() {
    let project = Project::new();
    project.copy("test-programs/interpreter");
    project.write("sum.calc", "let a = 1; print max(a + 2, 3 * a);");
    for flags in ["-O0", "-O2 -mcmodel=large", "-O2 -mbranches-within-32B-boundaries"] {
        let mut build = project.culprit(&format!("cc {flags} calc.c -o calc"));
        succeed(build.env("CULPRIT_PROFILE", "light"));
        let held = |rate| {
            let store = project.path(format!("store{flags}{rate}"));
            let mut run = project.command("./calc");
            succeed(run.arg("sum.calc").env("CULPRIT_SAMPLE", rate).env("CULPRIT_STORE", &store));
            let report = project.json(&format!("rank --top 0 --store '{}'", store.display()));
            report["predicates"].as_array().unwrap().len()
        };
        assert_eq!((held("0"), held("1") > 20), (0, true), "{flags}");
    }
}
