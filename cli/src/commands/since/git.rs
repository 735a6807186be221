//! Asking git.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, bail};

/// The files that may be source.
pub const SOURCES: [&str; 9] =
    ["*.c", "*.h", "*.cc", "*.cpp", "*.cxx", "*.hh", "*.hpp", "*.hxx", "*.inc"];

pub fn git(folder: &Path, arguments: &[&str]) -> anyhow::Result<Vec<u8>> {
    let mut command = Command::new("git");
    command.arg("--no-optional-locks").args(arguments).current_dir(folder);
    let output = command.output().context("cannot start git")?;
    if !output.status.success() {
        bail!("git says: {}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(output.stdout)
}
