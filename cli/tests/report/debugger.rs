//! The report's commands, in a real shell and gdb.

use std::fs;

use crate::programs::Program;
use crate::ranked;
use crate::support::{Project, succeed, text};

/// Every line has `turn` in scope, and only the fourth turn goes wrong.
const LIBRARY: &str = "static int cell;
void step(int turn) {
    int *target = turn == 3 ? 0 : &cell;
    *target = turn;
}
";

/// The command in a row of the first bug, with its continuation lines.
fn command(report: &str, start: &str) -> String {
    let rest = &report[report.find(start).unwrap_or_else(|| panic!("no {start} in\n{report}"))..];
    let lines = 1 + rest.lines().take_while(|line| line.ends_with('\\')).count();
    rest.lines().take(lines).collect::<Vec<_>>().join("\n")
}

/// Runs the report's gdb command, and gives what `expression` is where it first stops.
fn value_at_breakpoint(project: &Project, report: &str, expression: &str) -> String {
    let caption = command(report, "debug  ");
    let script = command(report.split_once(&caption).unwrap().1.trim_start(), "");
    let script =
        script.replacen("gdb", "timeout 60 gdb -nx -batch -iex 'set debuginfod enabled off'", 1);
    let print = format!("-ex 'print {expression}'");
    let script = match script.split_once("--args") {
        Some((options, program)) => format!("{options} {print} --args {program}"),
        None => format!("{script} {print}"),
    };
    let mut shell = project.command("bash");
    let output = succeed(shell.args(["-c", &script]).env("CULPRIT_STORE", "off"));
    let session = text(&output.stdout) + &text(&output.stderr);
    let has_stopped = session.contains("Breakpoint 1") && !session.contains("received signal");
    assert!(has_stopped && !session.contains("Error in testing"), "{script}\n{session}");
    session.rsplit_once("$1 = ").unwrap().1.lines().next().unwrap().into()
}

/// Follows the report's advice: reproduces the failure, rebuilds and debugs.
fn assert_commands_work(program: Program, cause: &str) {
    let (project, manifest) = (program.project, program.manifest);
    let report = project.run("rank --all");
    let reproduce = command(&report, "reproduce  ").replacen("reproduce", "", 1);
    let status = project.command("bash").args(["-c", &reproduce]).output().unwrap().status;
    assert!(!status.success() && !matches!(status.code(), Some(2 | 126 | 127)), "{reproduce}");

    let mut clang = project.command(env!("CULPRIT_BUILT_CLANG"));
    succeed(clang.args(manifest.flags).args(["-g", "-O0", "-o", "prog", &manifest.source]));
    assert_eq!(value_at_breakpoint(&project, &report, cause), "1", "{report}");
}

#[test]
fn gdb_stops_at_the_cause_and_the_reproducing_command_fails() {
    assert_commands_work(ranked("null-dereference"), "item == 0");
    assert_commands_work(ranked("buffer-overflow"), "len > 256");
    assert_commands_work(ranked("unchecked-return"), "$_streq(text, \"thurs\")");
}

#[test]
fn the_commands_feed_standard_input_and_survive_odd_names() {
    let mut program = Program::build("off-by-one");
    program.generate(200);
    let project = &program.project;
    program.manifest.source = "my parser.c".into();
    fs::rename(project.path("parser.c"), project.path("my parser.c")).unwrap();
    fs::rename(project.path("inputs"), project.path("it's $here")).unwrap();
    project.run("cc -O1 'my parser.c' -o prog");
    project.run(r#"run --inputs "it's $here" -- ./prog /dev/stdin"#);
    assert_commands_work(program, "i == buf->len");
}

#[test]
fn a_case_with_arguments_and_standard_input_has_commands_too() {
    assert_commands_work(ranked("gate"), "greatest - least < 5");
}

#[test]
fn gdb_stops_at_the_traced_visit_in_a_library_that_a_scripts_child_loads() {
    let project = Project::new();
    project.write("step.c", LIBRARY);
    project.write(
        "host.c",
        r#"#include <dlfcn.h>
int main(void) {
    void (*step)(int) = dlsym(dlopen("./step.so", RTLD_NOW), "step");
    for (int turn = 0; turn < 5; turn++) step(turn);
}"#,
    );
    project.write("test.sh", "/bin/true\n./host\nexit\n");
    project.run("cc -g -shared -fPIC step.c -o step.so");
    succeed(project.command(env!("CULPRIT_BUILT_CLANG")).args(["host.c", "-o", "host"]));
    // gdb 13 sometimes hangs on the `vfork` of other shells.
    project.run("run -- bash test.sh");
    let report = project.run("confirm");
    assert_eq!(value_at_breakpoint(&project, &report, "turn"), "3", "{report}");
}

#[test]
fn gdb_stops_where_the_blamed_half_of_a_condition_holds() {
    let project = Project::new();
    let source = r#"#include <stdio.h>
static int days(int year, int month) {
    int leap = year % 4 == 0 RULE;
    if (month == 1 && leap)
        return 29;
    return 30;
}
int main(void) {
    int year, months, sum = 0;
    while (scanf("%d %d", &year, &months) == 2)
        for (int i = 0; i < months && i < 12; i++)
            sum += days(year, i);
    printf("%d\n", sum);
}
"#;
    project.write("p.c", source.replace("RULE", ""));
    project.write("good.c", source.replace("RULE", "&& year % 100 != 0"));
    project.write("bad", "1900 5");
    project.run("cc -g p.c -o p");
    succeed(project.command(env!("CULPRIT_BUILT_CLANG")).args(["good.c", "-o", "good"]));
    let report = project.run("diagnose --runs 300 --seed 1 --good ./good --inputs bad -- ./p");
    assert!(report.lines().next().unwrap().contains("p.c:4"), "{report}");
    assert_eq!(value_at_breakpoint(&project, &report, "month"), "1", "{report}");
}

#[test]
fn gdb_starts_a_ctest_tests_own_program_in_its_folder_with_its_variables() {
    let project = Project::new();
    let main = r#"#include <stdlib.h>
#include <unistd.h>
int main(int count, char **words) {
    if (getenv("STRICT") && access("marker", F_OK) == 0) step(atoi(words[1]));
}"#;
    project.write("main.c", format!("{LIBRARY}{main}"));
    project.write("work here/marker", "");
    project.run("cc -g main.c -o prog");
    let root = project.root().display();
    let test = |turn| {
        format!(
            "add_test(t{turn} {root}/prog {turn})\nset_tests_properties(t{turn} PROPERTIES \
             ENVIRONMENT STRICT=1 WORKING_DIRECTORY \"{root}/work here\")\n"
        )
    };
    project.write("build/CTestTestfile.cmake", (1..=4).map(test).collect::<String>());
    project.run("run --ctest build");
    let report = project.run("rank");
    assert_eq!(value_at_breakpoint(&project, &report, "turn"), "3", "{report}");
}

#[test]
fn gdb_can_evaluate_the_condition_whatever_the_source_hides_in_it() {
    for (setup, condition) in [
        ("errno = key;", "errno == ENOENT"),
        ("struct item one = {key}, *item = &one;", "KIND(item) == LIMIT"),
        ("char letter = \"a1cd\"[key];", "isdigit(letter)"),
        ("float part = key * 0.1f;", "part == 0.1f"),
    ] {
        let project = Project::new();
        let source = format!(
            "#include <ctype.h>\n#include <errno.h>\n#include <stdlib.h>\n#define LIMIT 3\n\
             #define KIND(item) ((item)->kind)\nstruct item {{ int kind; }};\n\
             static void check(int key) {{\n{setup}\nif ({condition})\nabort();\n}}\n\
             int main(int count, char **words) {{ check(atoi(words[1]) & 3); }}\n"
        );
        project.write("main.c", source);
        let case = |number| format!("{{\"args\": [\"{number}\"]}}\n");
        project.write("cases", (0..40).map(case).collect::<String>());
        project.run("cc -g main.c -o prog");
        project.run("run --cases cases -- ./prog");
        let report = project.run("rank");
        assert_eq!(value_at_breakpoint(&project, &report, "$_inferior"), "1", "{report}");
    }
}
