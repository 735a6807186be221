//! What is installed: the programs, their help, man pages and completions, and the package.

mod support;

use std::path::Path;
use std::process::Command;
use std::{fs, io};

use support::{CULPRIT, Project, repository, succeed, text};

fn commands(project: &Project) -> Vec<String> {
    let help = project.run("--help");
    let list = help.split_once("Commands:\n").unwrap().1.split_once("\n\n").unwrap().0;
    let names = list.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names: Vec<_> =
        names.filter(|name| !["", "help"].contains(name)).map(String::from).collect();
    assert!(names.contains(&"rank".to_owned()), "{help}");
    names
}

/// Has the Makefile take the binaries under test for those of `make build`.
fn with_test_binaries(command: &mut Command) -> &mut Command {
    let binaries = Path::new(CULPRIT).parent().unwrap().to_str().unwrap().replace(' ', "\\ ");
    command.env("MAKEFLAGS", format!("RELEASE={binaries}"))
}

/// Compiles, runs and ranks with nothing but what is under `prefix`, from an empty home.
fn assert_works_from(project: &Project, prefix: &str) {
    let script = "culprit doctor; culprit-c++ --version; test -d .cache/culprit";
    let mut command = project.command("sh");
    command.args(["-ec", script]).env_clear().env("HOME", project.root());
    command.env("PATH", format!("{}/bin:/usr/bin:/bin", project.path(prefix).display()));
    let findings = text(&succeed(&mut command).stdout);
    assert!(findings.contains("ok     wrappers"), "{findings}");
}

#[test]
fn make_install_installs_everything_and_uninstall_removes_it() {
    let project = Project::new();
    let make = |target| {
        let mut make = project.command("make");
        make.arg("-C").arg(repository()).args(["--assume-old=build", target]);
        succeed(with_test_binaries(&mut make).env("PREFIX", project.path("my tools")));
    };
    make("install");
    assert_works_from(&project, "my tools");
    for command in commands(&project) {
        let page = project.path(format!("my tools/share/man/man1/culprit-{command}.1"));
        assert!(fs::read_to_string(page).unwrap().contains("SYNOPSIS"), "{command}");
    }
    make("uninstall");
    let left = succeed(project.command("find").args(["my tools", "!", "-type", "d"]));
    assert_eq!(text(&left.stdout), "");
}

#[test]
fn the_package_works_and_depends_on_its_clang() {
    let project = Project::new();
    let mut package = project.command(repository().join("scripts/package-deb").to_str().unwrap());
    succeed(with_test_binaries(&mut package).arg("dist").env("DPKG_DEB_COMPRESSOR_TYPE", "none"));
    let script = "dpkg-deb --extract dist/*.deb root; dpkg-deb --field dist/*.deb Depends";
    let depends = text(&succeed(project.command("sh").args(["-ec", script])).stdout);
    assert!(depends.starts_with(concat!("clang-", env!("CULPRIT_LLVM_MAJOR"), ",")), "{depends}");
    assert_works_from(&project, "root/usr");
}

#[test]
fn every_command_has_an_example() {
    let project = Project::new();
    let lacks_example =
        |command: &String| !project.run(&format!("{command} --help")).contains("Example");
    assert_eq!(Vec::from_iter(commands(&project).into_iter().filter(lacks_example)), [""; 0]);
}

#[test]
fn bash_completes_commands_and_options() {
    let project = Project::new();
    project.write("completions", project.run("completions bash"));
    let script = r#"source completions
        COMP_WORDS=(culprit doc) COMP_CWORD=1; _culprit culprit doc culprit; echo "${COMPREPLY[*]}"
        COMP_WORDS=(culprit flags --l) COMP_CWORD=2; _culprit culprit --l flags; echo "${COMPREPLY[*]}""#;
    assert_eq!(
        text(&succeed(project.command("bash").args(["-c", script])).stdout),
        "doctor\n--link\n"
    );
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let project = Project::new();
    project.write("main.c", "int main(int argc, char **argv) { return argc > 1 ? 2 : 0; }");
    project.run("cc main.c -o prog");
    project.run("run -- ./prog");
    let lines = ["--help", "flags", "man", "completions zsh", "sites prog", "runs", "rank"];
    for line in lines.into_iter().chain(["sites --format json prog", "rank --format json"]) {
        let (_, writer) = io::pipe().unwrap();
        let errors = text(&succeed(project.culprit(line).stdout(writer)).stderr);
        assert!(!errors.contains("pipe"), "{line}: {errors}");
    }
}

#[test]
fn wrong_usage_exits_with_2() {
    let project = Project::new();
    for line in ["", "frobnicate", "flags --compile"] {
        assert!(project.refused(line, 2).contains("Usage"), "{line}");
    }
}
