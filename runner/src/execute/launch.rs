//! The command line and environment of a run.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Seek;
use std::os::fd::{AsFd, RawFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use culprit_format::names::CONTROL_VARIABLE;
use rustix::fs::{MemfdFlags, memfd_create};

use super::process::{self, Process};
use super::warden::{CommandLine, Warden};
use crate::Result;
use crate::error::Doing;
use crate::sanitizers::Sanitizers;

pub const INPUT_MARK: &str = "@@";

/// What all of an executor's runs are started with.
pub struct Launch {
    pub warden: Arc<Warden>,
    pub program: PathBuf,
    /// The program's device and inode, as it sees them itself.
    pub identity: (u64, u64),
    /// The program as the user named it.
    pub name: OsString,
    pub directory: PathBuf,
    /// Those that tie the program to us, which no case may change.
    pub variables: Vec<(OsString, OsString)>,
    /// The control block, which the warden holds under the same number.
    pub control: RawFd,
    pub sanitizers: Sanitizers,
    pub stdin: StandardInput,
}

impl Launch {
    /// Keeps up to `output` bytes of its standard output.
    pub fn start(
        &self,
        arguments: &[OsString],
        env: &[(OsString, OsString)],
        output: Option<usize>,
    ) -> Result<Process> {
        let mut variables = vec![("PWD".into(), self.directory.clone().into())];
        variables.extend_from_slice(env);
        variables.extend(
            self.sanitizers.variables(env).into_iter().map(|(name, value)| (name.into(), value)),
        );
        variables.extend_from_slice(&self.variables);
        variables.push((CONTROL_VARIABLE.into(), self.warden.path_of(self.control).into()));
        let command = CommandLine {
            program: self.program.clone(),
            arguments: [&self.name].into_iter().chain(arguments).cloned().collect(),
            directory: self.directory.clone(),
            variables,
        };
        Process::start(
            "the command",
            &self.warden,
            command,
            Some(self.stdin.reader.as_fd()),
            output,
        )
    }
}

/// A file in memory that every run reads from its start.
pub struct StandardInput {
    writer: File,
    /// Shares its position with the program's descriptor 0.
    reader: File,
    is_empty: bool,
}

impl StandardInput {
    pub fn new() -> Result<Self> {
        let action = "make a file for standard input";
        let writer = File::from(memfd_create("culprit-input", MemfdFlags::CLOEXEC).doing(action)?);
        let reader = File::open(process::path_of(&writer)).doing(action)?;
        Ok(Self { writer, reader, is_empty: true })
    }

    pub fn set(&mut self, contents: &[u8]) -> Result<()> {
        if self.is_empty && contents.is_empty() {
            return Ok(());
        }
        self.is_empty = contents.is_empty();
        self.writer
            .write_all_at(contents, 0)
            .and_then(|()| self.writer.set_len(contents.len() as u64))
            .and_then(|()| self.reader.rewind())
            .doing("write the program's standard input")
    }
}

fn find_mark(bytes: &[u8]) -> Option<usize> {
    bytes.windows(INPUT_MARK.len()).position(|window| window == INPUT_MARK.as_bytes())
}

/// Whether the command takes its input as a file, and not on standard input.
pub fn names_input(command: &[OsString]) -> bool {
    command.iter().skip(1).any(|word| find_mark(word.as_bytes()).is_some())
}

/// `word` with `input` for each `@@`, as in `--file=@@`.
pub fn substitute(word: &OsStr, input: &Path) -> OsString {
    let (mut done, mut rest) = (Vec::new(), word.as_bytes());
    while let Some(position) = find_mark(rest) {
        done.extend_from_slice(&rest[..position]);
        done.extend_from_slice(input.as_os_str().as_bytes());
        rest = &rest[position + INPUT_MARK.len()..];
    }
    done.extend_from_slice(rest);
    OsString::from_vec(done)
}
