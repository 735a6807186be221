//! Turning stored runs back into cases.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{self, PathBuf};

use culprit_store::{Input, Invocation, InvocationId, Origin, Replay, Run, Snapshot};

use crate::case::read_file;
use crate::execute::{INPUT_MARK, names_input};
use crate::program::{Program, is_path};
use crate::{Error, NamedCase, Result};

pub struct Replayer<'a> {
    snapshot: &'a Snapshot,
    /// In place of the stored command, unless it is empty.
    command: Vec<OsString>,
    /// In place of the stored working folder.
    directory: Option<PathBuf>,
    /// For each invocation a file of the user's, whose name its made-up inputs take.
    originals: HashMap<InvocationId, PathBuf>,
}

impl<'a> Replayer<'a> {
    /// `runs` are the snapshot's. A `command` that is not empty replaces the stored ones, but CTest's.
    pub fn new(snapshot: &'a Snapshot, runs: &[Run], command: &[OsString]) -> Self {
        let mut originals = HashMap::new();
        for replay in runs.iter().filter_map(|run| run.replay.as_ref()) {
            if let Some(path) = replay.case.input.as_ref().and_then(|input| input.path.as_ref()) {
                originals.entry(replay.invocation).or_insert_with(|| path.clone());
            }
        }
        Self { snapshot, command: command.into(), directory: None, originals }
    }

    /// Runs the cases in an absolute `directory`, for a project that has moved.
    pub fn in_directory(self, directory: Option<PathBuf>) -> Self {
        Self { directory, ..self }
    }

    /// What to make an executor for `run` with.
    pub fn invocation(&self, run: &Run) -> Result<Invocation> {
        let stored = self.snapshot.invocation(replay_of(run)?.invocation);
        let mut invocation = stored.ok_or_else(|| Error::NotReplayable(run.name.clone()))?.clone();
        if run.origin == Origin::Explored {
            invocation.expect = None;
        }
        if let Some(directory) = &self.directory {
            invocation.directory.clone_from(directory);
        }
        if !self.command.is_empty() && invocation.ctest.is_none() {
            invocation.command = self.command_for(&invocation)?;
        }
        Ok(invocation)
    }

    /// The program that the user names now is the one where they are now, if there is one.
    fn command_for(&self, stored: &Invocation) -> Result<Vec<OsString>> {
        let mut command = self.command.clone();
        if let Ok(typed) = path::absolute(&command[0])
            && is_path(&command[0])
            && typed.exists()
            && typed != stored.directory.join(&command[0])
        {
            command[0] = typed.into();
        }
        if names_input(&stored.command)
            && !names_input(&command)
            && Program::find("the command", &command[0], &stored.directory)?.is_libfuzzer()
        {
            command.push(INPUT_MARK.into());
        }
        Ok(command)
    }

    /// The case as it was run: with the store's copy of its input, if the file is gone or changed.
    pub fn case(&self, run: &Run) -> Result<NamedCase> {
        let Replay { invocation, case } = replay_of(run)?;
        let mut named =
            NamedCase { name: run.name.clone(), case: case.clone(), ..NamedCase::default() };
        let Some(input) = &mut named.case.input else { return Ok(named) };
        let current = input.path.as_deref().filter(|path| path.is_file());
        let current = current.and_then(|path| read_file(path).ok());
        let unchanged = current.filter(|bytes| Input::new(None, bytes).digest == input.digest);
        named.on_disk = unchanged.is_some();
        named.input = Some(unchanged.map_or_else(|| self.snapshot.input(input), Ok)?);
        if input.path.is_none() && run.origin == Origin::Explored {
            input.path = self.originals.get(invocation).cloned();
        }
        Ok(named)
    }
}

fn replay_of(run: &Run) -> Result<&Replay> {
    run.replay.as_ref().ok_or_else(|| Error::NotReplayable(run.name.clone()))
}
