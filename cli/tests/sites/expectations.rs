//! Checks each program in `programs/` against its own comments and against a plain build.
//!
//! `//: KIND TEXT ; KIND TEXT` after a line lists all of that line's sites, and `//: none` says
//! that it has none.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::support::{Project, repository, succeed};
use crate::{sites, summary};

const FOLDER: &str = "cli/tests/sites/programs";

#[test]
fn every_program_has_its_expected_sites_and_behaves_as_a_plain_build() {
    let entries = fs::read_dir(repository().join(FOLDER)).unwrap();
    let names: Vec<_> = entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    assert!(!names.is_empty());
    let problems: Vec<_> = names.iter().flat_map(|name| check(name)).collect();
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

fn check(name: &str) -> Vec<String> {
    let project = Project::new();
    project.copy(format!("{FOLDER}/{name}"));
    let library = if name.ends_with(".cpp") { "-lstdc++" } else { "" };
    let mut plain = project.command(env!("CULPRIT_BUILT_CLANG"));
    succeed(plain.args([name, "-o", "plain"]).args(library.split_whitespace()));
    let expected = succeed(&mut project.command("./plain")).stdout;

    let build = |profile: &str, flags: &str| {
        let mut compile = project.culprit(&format!("cc {flags} {name} {library} -o prog"));
        succeed(compile.env("CULPRIT_PROFILE", profile));
        let output = succeed(&mut project.command("./prog")).stdout;
        assert_eq!(output, expected, "{name}, {profile}, {flags}");
        sites(&project, "prog")
    };
    let (full, optimized, light) =
        (build("full", "-O0 -g"), build("full", "-O2"), build("light", "-O2"));

    let mut problems = unmet(name, &fs::read_to_string(project.path(name)).unwrap(), &full);
    let (full, optimized) = (predicates(&full), predicates(&optimized));
    let differing = full.symmetric_difference(&optimized);
    problems.extend(differing.map(|it| format!("{name}: not at both -O0 and -O2: {it}")));
    problems.extend(
        predicates(&light).difference(&full).map(|it| format!("{name}: only in light: {it}")),
    );
    problems
}

fn predicates(sites: &[Value]) -> BTreeSet<String> {
    let of_site = |site: &Value| {
        let predicates = site["predicates"].as_array().unwrap().iter();
        predicates.map(|it| format!("{}:{} {it}", site["line"], site["column"])).collect::<Vec<_>>()
    };
    sites.iter().flat_map(of_site).collect()
}

fn unmet(name: &str, source: &str, sites: &[Value]) -> Vec<String> {
    assert!(source.contains("//:"), "{name} expects nothing");
    let problem = |(line, number): (&str, u64)| {
        let (_, directive) = line.split_once("//: ")?;
        let mut expected: Vec<_> = directive.split(" ; ").filter(|it| *it != "none").collect();
        let mut found: Vec<_> =
            sites.iter().filter(|it| it["line"] == number).map(summary).collect();
        expected.sort_unstable();
        found.sort_unstable();
        (found != expected).then(|| format!("{name}:{number}: found {}", found.join(" ; ")))
    };
    source.lines().zip(1..).filter_map(problem).collect()
}
