//! A scratch project in which tests run the real `culprit` and real clang.

// Each test binary uses its own part of this module.
#![allow(dead_code)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub const CULPRIT: &str = env!("CARGO_BIN_EXE_culprit");

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A temporary folder, which is kept if the test fails.
pub struct Project {
    folder: TempDir,
}

impl Project {
    pub fn new() -> Self {
        Self { folder: TempDir::with_prefix("culprit-test-").unwrap() }
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// Copies a file, or a folder's contents, from the repository into the project.
    pub fn copy(&self, from: impl AsRef<Path>) {
        let from = repository().join(from);
        let source = if from.is_dir() { from.join(".") } else { from };
        succeed(self.command("cp").arg("-R").arg(source).arg("."));
    }

    /// Any program, in the project's folder. `./name` is relative to that folder.
    pub fn command(&self, program: &str) -> Command {
        let local = program.strip_prefix("./").map(|name| self.path(name));
        let mut command = Command::new(local.unwrap_or_else(|| program.into()));
        command.current_dir(self.root()).env_remove("CULPRIT_STORE").env_remove("CULPRIT_PROFILE");
        command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        command
    }

    /// `culprit` with arguments written as in a shell.
    pub fn culprit(&self, arguments: &str) -> Command {
        let mut command = self.command(CULPRIT);
        command.args(shlex::split(arguments).unwrap());
        command
    }

    /// The standard output of a `culprit` command that must succeed.
    pub fn run(&self, arguments: &str) -> String {
        text(&succeed(&mut self.culprit(arguments)).stdout)
    }

    /// The standard error of a `culprit` command that must exit with `status`.
    pub fn refused(&self, arguments: &str, status: i32) -> String {
        let output = self.culprit(arguments).output().unwrap();
        let errors = text(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "culprit {arguments}\n{errors}");
        errors
    }

    /// What a command prints with `--format json`.
    pub fn json(&self, arguments: &str) -> Value {
        let (command, rest) = arguments.split_once(' ').unwrap_or((arguments, ""));
        serde_json::from_str(&self.run(&format!("{command} --format json {rest}"))).unwrap()
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.folder.disable_cleanup(true);
            eprintln!("the test's files are in {}", self.root().display());
        }
    }
}

pub fn succeed(command: &mut Command) -> Output {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
    assert!(output.status.success(), "{command:?}: {}\n{stdout}\n{stderr}", output.status);
    output
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
