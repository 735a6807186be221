//! `culprit doctor`, on a sound toolchain and on each way of breaking it.

mod support;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use support::{Project, text};

/// The doctor must fail `check`, and its findings must give `reason`.
#[track_caller]
fn assert_fails(doctor: &mut Command, check: &str, reason: &str) {
    let output = doctor.output().unwrap();
    let findings = text(&output.stdout);
    assert_eq!(output.status.code(), Some(1), "{findings}");
    assert!(
        findings.contains(&format!("FAILED {check}")) && findings.contains(reason),
        "{findings}"
    );
}

#[test]
fn a_sound_toolchain_passes_and_nothing_is_left_behind() {
    let project = Project::new();
    let findings = project.run("doctor");
    for check in ["clang", "plugin", "compile", "diagnose", "store", "sanitizers", "sandbox"] {
        assert!(findings.contains(&format!("ok     {check}")), "{findings}");
    }
    assert_eq!(fs::read_dir(project.root()).unwrap().count(), 0);
}

#[test]
fn a_wrong_compiler_or_setting_is_explained() {
    let project = Project::new();
    assert_fails(project.culprit("doctor").env("CULPRIT_CLANG", "gcc"), "clang", "not clang");
    assert_fails(project.culprit("doctor").env("CULPRIT_PROFILE", "fast"), "compile", "light");
}

#[test]
fn a_store_that_takes_no_runs_is_explained() {
    let project = Project::new();
    project.write("file", "");
    assert_fails(&mut project.culprit("doctor --store file/store"), "store", "not a directory");
    assert_fails(project.culprit("doctor").env("CULPRIT_STORE", "off"), "store", "off");
    let mut full = project.culprit("doctor");
    assert_fails(full.env("CULPRIT_STORE_LIMIT", "1K"), "store", "CULPRIT_STORE_LIMIT");
}

#[test]
fn a_program_that_records_nothing_is_explained() {
    let project = Project::new();
    assert_fails(&mut project.culprit("doctor /bin/sh"), "program", "culprit cc");
    project.write("main.c", "int main(int argc, char **argv) { return argc > 1 ? 2 : 0; }");
    project.run("cc main.c -o prog");
    let findings = project.run("doctor --sandbox copies prog");
    for finding in
        ["ok     program", "ok     functions", "note   sandbox", "absolute paths are unguarded"]
    {
        assert!(findings.contains(finding), "{findings}");
    }
    fs::set_permissions(project.path("prog"), Permissions::from_mode(0o4700)).unwrap();
    assert_fails(&mut project.culprit("doctor prog"), "program", "setuid");
}
