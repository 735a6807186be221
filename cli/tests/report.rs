//! The report of real runs: its commands in a real shell and gdb, and how it is printed.

mod programs;
mod support;

use std::fs;
use std::process::Stdio;

use programs::Program;
use support::{Project, succeed, text};

fn ranked(name: &str) -> Program {
    let program = Program::build(name);
    program.run_suite(200);
    program
}

/// The command in a row of the first story, with its continuation lines.
fn command(report: &str, start: &str) -> String {
    let rest = &report[report.find(start).unwrap_or_else(|| panic!("no {start} in\n{report}"))..];
    let lines = 1 + rest.lines().take_while(|line| line.ends_with('\\')).count();
    rest.lines().take(lines).collect::<Vec<_>>().join("\n")
}

/// Runs the report's gdb command, and gives what `expression` is where it stops.
fn value_at_breakpoint(project: &Project, report: &str, expression: &str) -> String {
    let batch = "gdb -nx -batch -iex 'set debuginfod enabled off'";
    let script = command(report, "gdb -ex").replacen("gdb", batch, 1);
    let print = format!("-ex 'print {expression}'");
    let script = match script.split_once("--args") {
        Some((options, program)) => format!("{options} {print} --args {program}"),
        None => format!("{script} {print}"),
    };
    let mut shell = project.command("bash");
    let session = text(&succeed(shell.args(["-c", &script]).env("CULPRIT_STORE", "off")).stdout);
    assert!(session.contains("Breakpoint 1, "), "{script}\n{session}");
    session.rsplit_once("$1 = ").unwrap().1.trim().into()
}

/// Follows the report's advice: reproduces the failure, rebuilds and debugs.
fn assert_commands_work(program: Program, cause: &str) {
    let (project, manifest) = (program.project, program.manifest);
    let report = project.run("confirm");
    let reproduce = command(&report, "reproduce  ").replacen("reproduce", "", 1);
    let status = project.command("bash").args(["-c", &reproduce]).output().unwrap().status;
    assert!(!status.success() && !matches!(status.code(), Some(2 | 126 | 127)), "{reproduce}");

    let mut clang = project.command(env!("CULPRIT_BUILT_CLANG"));
    succeed(clang.args(manifest.flags).args(["-g", "-O0", "-o", "prog", &manifest.source]));
    assert_eq!(value_at_breakpoint(&project, &report, cause), "1", "{report}");
}

#[test]
fn gdb_stops_at_the_cause_and_the_reproducing_command_fails() {
    assert_commands_work(ranked("off-by-one"), "i == buf->len");
    assert_commands_work(ranked("null-dereference"), "item == 0");
    assert_commands_work(ranked("buffer-overflow"), "len > 256");
    assert_commands_work(ranked("unchecked-return"), "day == 0");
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
fn the_text_fits_a_terminal_and_lists_the_lines_of_the_json_in_order() {
    let project = ranked("three-faults").project;
    let report = project.run("rank");
    assert!(report.lines().all(|line| line.chars().count() <= 80), "{report}");

    let json = project.json("rank");
    let place =
        |line: &serde_json::Value| format!("{}:{}", line["file"].as_str().unwrap(), line["line"]);
    let expected: Vec<_> = json["lines"].as_array().unwrap().iter().map(place).collect();
    let list = report.split_once("Reading list\n").unwrap().1.split_once("\n\n").unwrap().0;
    let entries = list.lines().filter(|line| line.get(3..5) == Some(". "));
    let listed: Vec<_> = entries.map(|line| line[5..].split(' ').next().unwrap()).collect();
    assert_eq!(listed, expected);
}

#[test]
fn colour_needs_a_terminal_and_a_closed_pipe_is_no_error() {
    let project = ranked("off-by-one").project;
    let on_terminal = |no_color: &str| {
        let mut script = project.command("script");
        script.args(["-qec", &format!("'{}' rank", support::CULPRIT), "/dev/null"]);
        script.env("TERM", "xterm").env("NO_COLOR", no_color).stdin(Stdio::null());
        text(&succeed(&mut script).stdout)
    };
    assert!(on_terminal("").contains('\x1b'));
    assert!(!on_terminal("1").contains('\x1b'));
    assert!(!project.run("rank").contains('\x1b'));
    assert!(project.run("rank --color always").contains('\x1b'));

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = succeed(project.culprit("rank --format html").stdout(writer));
    assert!(!text(&output.stderr).contains("panicked"));
}

#[test]
fn sources_are_quoted_only_as_they_were_compiled() {
    let project = ranked("off-by-one").project;
    let quotes = |arguments: &str| project.run(arguments).contains("column = emit(buf");
    assert!(quotes("rank --format html"));

    let source = fs::read_to_string(project.path("parser.c")).unwrap();
    project.write("old copy/parser.c", &source);
    project.write("parser.c", format!("\n{source}"));
    assert!(!quotes("rank --format html"));
    assert!(project.run("rank").contains("edited since the build"));

    let root = fs::canonicalize(project.root()).unwrap();
    let remap = format!("--remap-source '{}=old copy'", root.display());
    assert!(quotes(&format!("rank --format html {remap}")));
    assert!(
        project.run(&format!("rank --format sarif {remap}")).contains("\"old%20copy/parser.c\"")
    );
    assert!(project.refused("rank --remap-source nowhere", 2).contains("OLD=NEW"));
}
