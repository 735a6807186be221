//! The report of real runs: how it is printed, and what people and tools can do with it.

mod ci;
mod debugger;
#[path = "../programs/mod.rs"]
mod programs;
#[path = "../support/mod.rs"]
mod support;
mod triage;

use std::fs;
use std::process::Stdio;

use programs::Program;
use support::{succeed, text};

fn ranked(name: &str) -> Program {
    let program = Program::build(name);
    program.run_suite(200);
    program
}

#[test]
fn the_text_fits_a_terminal_and_lists_the_lines_of_the_json_in_order() {
    let project = ranked("three-faults").project;
    let report = project.run("rank --all");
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
