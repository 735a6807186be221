//! A second cargo, for the two crates that are not Rust dependencies of the binaries.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

/// What the outer build chose for itself: lints, coverage, a target. None of it suits code that is
/// loaded into clang or linked into users' programs, and each change would force a rebuild.
const OUTER_SETTINGS: &[&str] = &[
    "CARGO_BUILD_TARGET",
    "CARGO_ENCODED_RUSTFLAGS",
    "CLIPPY_ARGS",
    "RUSTC_WORKSPACE_WRAPPER",
    "RUSTFLAGS",
];

pub struct Cargo {
    workspace: PathBuf,
    target: PathBuf,
}

impl Cargo {
    /// Builds in `target/embedded`, which `check`, `clippy`, `test` and `build` all share.
    pub fn new(workspace: &Path, out: &Path) -> Result<Self> {
        // `out` is TARGET/PROFILE/build/PACKAGE/out.
        let target = out.ancestors().nth(4).context("the output folder is in no target folder")?;
        Ok(Self { workspace: workspace.to_owned(), target: target.join("embedded") })
    }

    /// Optimised even in a debug build, since every C file is compiled through it.
    pub fn build_plugin(&self) -> Result<PathBuf> {
        let mut command = self.command("build");
        command.args(["--package", "culprit-pass", "--release"]);
        if env::var("PROFILE")? == "debug" {
            command.arg("--config=profile.release.package.culprit-pass.opt-level=1");
            command.arg("--config=profile.release.package.culprit-pass.incremental=true");
        }
        crate::run(&mut command).context("cannot build the clang plugin")?;
        Ok(self.target.join("release/libculprit_pass.so"))
    }

    pub fn build_runtime(&self) -> Result<PathBuf> {
        let mut command = self.command("rustc");
        command.args(["--package", "culprit-runtime", "--profile", "guest"]);
        command.args(["--features", "standalone", "--crate-type", "staticlib"]);
        crate::run(&mut command).context("cannot build the runtime")?;
        Ok(self.target.join("guest/libculprit_runtime.a"))
    }

    fn command(&self, verb: &str) -> Command {
        let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        command.current_dir(&self.workspace);
        command.args([verb, "--locked"]);
        // Sharing either folder with the outer build would wait for its lock for ever.
        command.env("CARGO_TARGET_DIR", &self.target).env("CARGO_BUILD_BUILD_DIR", &self.target);
        for setting in OUTER_SETTINGS {
            command.env_remove(setting);
        }
        command
    }
}
