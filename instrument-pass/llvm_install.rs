//! Finds the LLVM to build the plugin for. Build scripts include this file by path.

// Each build script uses its own part of this module.
#![allow(dead_code)]

use std::env;
use std::ffi::OsStr;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::Command;

const SUPPORTED: RangeInclusive<u32> = 18..=22;
/// The version that the tests and measurements use.
const PREFERRED: u32 = 19;

/// An LLVM with its headers and its clang. A plugin loads only in the major version it was built for.
pub struct LlvmInstall {
    pub major: u32,
    pub clang: PathBuf,
    pub include_folder: PathBuf,
}

impl LlvmInstall {
    /// The one that `LLVM_CONFIG` names, else the preferred version, else the newest that is usable.
    pub fn find() -> Result<Self, String> {
        println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
        if let Some(named) = env::var_os("LLVM_CONFIG").filter(|name| !name.is_empty()) {
            return Self::inspect(&named).map_err(|problem| {
                format!("LLVM_CONFIG={} cannot be used: {problem}. {}", named.display(), remedy())
            });
        }
        let versioned = [PREFERRED].into_iter().chain(SUPPORTED.rev());
        versioned
            .map(|major| format!("llvm-config-{major}"))
            .chain(["llvm-config".to_owned()])
            .find_map(|name| Self::inspect(name.as_ref()).ok())
            .ok_or_else(|| format!("found no LLVM with headers and a clang. {}", remedy()))
    }

    fn inspect(llvm_config: &OsStr) -> Result<Self, String> {
        let output = Command::new(llvm_config)
            .args(["--version", "--bindir", "--includedir"])
            .output()
            .map_err(|error| error.to_string())?;
        let answers = String::from_utf8_lossy(&output.stdout);
        let [version, programs, headers] = answers.lines().collect::<Vec<_>>()[..] else {
            return Err("it does not answer as llvm-config does".to_owned());
        };
        let major = version.split('.').next().and_then(|major| major.parse().ok());
        let major = major.filter(|major| SUPPORTED.contains(major));
        let major = major.ok_or_else(|| format!("it is version {version}"))?;

        let (programs, include_folder) = (PathBuf::from(programs), PathBuf::from(headers));
        let clang = programs.join("clang");
        for needed in [&clang, &include_folder.join("llvm/Passes/PassBuilder.h")] {
            if !needed.exists() {
                return Err(format!("{} is missing", needed.display()));
            }
        }
        Ok(Self { major, clang, include_folder })
    }
}

fn remedy() -> String {
    format!(
        "Culprit needs clang and LLVM {} to {}. On Debian or Ubuntu, run `apt-get install \
         clang-{PREFERRED} llvm-{PREFERRED}-dev libclang-rt-{PREFERRED}-dev`; elsewhere set \
         LLVM_CONFIG to the path of llvm-config",
        SUPPORTED.start(),
        SUPPORTED.end()
    )
}
