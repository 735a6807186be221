//! Finds a clang that can load the plugin.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

/// A plugin works only in the major version of LLVM that it was built for.
pub const LLVM_MAJOR: &str = env!("CULPRIT_LLVM_MAJOR");
/// The clang beside the LLVM that the plugin was built for.
const BUILT_CLANG: &str = env!("CULPRIT_BUILT_CLANG");

pub struct Clang {
    path: PathBuf,
}

impl Clang {
    /// `$CULPRIT_CLANG`, else the clang of the build, else one of its version on the `PATH`.
    pub fn find() -> Result<Self> {
        if let Some(chosen) = env::var_os("CULPRIT_CLANG").filter(|value| !value.is_empty()) {
            return Self::chosen(chosen.into());
        }
        if Path::new(BUILT_CLANG).is_file() {
            return Ok(Self { path: BUILT_CLANG.into() });
        }
        [format!("clang-{LLVM_MAJOR}"), "clang".to_owned()]
            .into_iter()
            .map(|name| Self { path: name.into() })
            .find(|clang| clang.version().is_ok_and(|version| major(&version) == LLVM_MAJOR))
            .with_context(|| {
                format!(
                    "cannot find clang {LLVM_MAJOR}; install it (`apt install clang-{LLVM_MAJOR}`) \
                     or set CULPRIT_CLANG to its path"
                )
            })
    }

    fn chosen(path: PathBuf) -> Result<Self> {
        let clang = Self { path };
        let name = clang.path.display();
        let version = clang.version().with_context(|| {
            format!("CULPRIT_CLANG={name} does not work; unset it, or name a clang {LLVM_MAJOR}")
        })?;
        ensure!(
            major(&version) == LLVM_MAJOR,
            "CULPRIT_CLANG={name} is clang {version}, but this Culprit was built for clang \
             {LLVM_MAJOR}; use clang-{LLVM_MAJOR}, or rebuild Culprit with LLVM_CONFIG naming the \
             llvm-config of that version"
        );
        Ok(clang)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn command(&self) -> Command {
        Command::new(&self.path)
    }

    /// Such as `19.1.7`. Starts the compiler to ask.
    pub fn version(&self) -> Result<String> {
        let output = self.command().arg("--version").stdin(Stdio::null()).output()?;
        let banner = String::from_utf8_lossy(&output.stdout);
        let Some((_, rest)) = banner.split_once("clang version ") else {
            bail!("it is not clang");
        };
        Ok(rest.split_whitespace().next().unwrap_or_default().to_owned())
    }
}

fn major(version: &str) -> &str {
    version.split('.').next().unwrap_or(version)
}
