//! Turning stored runs back into cases.

use std::collections::HashMap;
use std::env;
use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::sync::OnceLock;

use culprit_store::{Case, Invocation, InvocationId, Notes, Origin, Replay, Run, Snapshot};

use crate::ctest::Selection;
use crate::execute::{INPUT_MARK, names_input};
use crate::program::{Program, is_path};
use crate::sanitizers::is_harness;
use crate::{Error, NamedCase, Result};

/// They choose the code to be tried, so a value that is set now is meant.
const LOADER_VARIABLES: [&str; 2] = ["LD_LIBRARY_PATH", "LD_PRELOAD"];
/// An empty `TZ` means UTC. This means what none does.
const LOCAL_TIME: &str = ":/etc/localtime";

pub struct Replayer<'a> {
    snapshot: &'a Snapshot,
    /// In place of the stored command, unless it is empty.
    command: Vec<OsString>,
    /// In place of the stored working folder.
    directory: Option<PathBuf>,
    /// For each invocation a file of the user's, whose name its made-up inputs take.
    originals: HashMap<InvocationId, PathBuf>,
    notes: OnceLock<Notes>,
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
        Self {
            snapshot,
            command: command.into(),
            directory: None,
            originals,
            notes: OnceLock::new(),
        }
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

    /// Whether the run's input was a file for `@@`, and will now be standard input.
    pub fn drops_input_mark(&self, run: &Run) -> bool {
        let stored = run.replay.as_ref().and_then(|it| self.snapshot.invocation(it.invocation));
        stored.is_some_and(|stored| names_input(&stored.command))
            && self.invocation(run).is_ok_and(|now| !names_input(&now.command))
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
            && is_harness(&Program::find("the command", &command[0], &stored.directory)?)
        {
            command.push(INPUT_MARK.into());
        }
        Ok(command)
    }

    /// The case as it was run: with the store's copy of its input, if the file is gone or changed.
    pub fn case(&self, run: &Run) -> Result<NamedCase> {
        let invocation = &replay_of(run)?.invocation;
        let case = self.case_as_judged(run)?;
        let mut named = NamedCase { name: run.name.clone(), case, ..NamedCase::default() };
        let Some(input) = &mut named.case.input else { return Ok(named) };
        let unchanged = input.read_if_intact();
        named.on_disk = unchanged.is_some();
        named.input = Some(unchanged.map_or_else(|| self.snapshot.input(input), Ok)?);
        if input.path.is_none() && run.origin == Origin::Explored {
            input.path = self.originals.get(invocation).cloned();
        }
        Ok(named)
    }

    /// The stored case, with the variables that bore on its verdict and are now different.
    pub(crate) fn case_as_judged(&self, run: &Run) -> Result<Case> {
        let mut case = replay_of(run)?.case.clone();
        let stored = self.notes()?.conditions(run).map_or(&[][..], |it| &it.variables);
        for (name, value) in stored {
            let now = env::var_os(name);
            let is_meant = now.is_some() && LOADER_VARIABLES.iter().any(|it| name == it);
            if now != *value && !is_meant && case.env.iter().all(|(own, _)| own != name) {
                // A case cannot unset a variable.
                let unset = || if name == "TZ" { LOCAL_TIME.into() } else { OsString::new() };
                case.env.push((name.clone(), value.clone().unwrap_or_else(unset)));
            }
        }
        Ok(case)
    }

    /// Whether the run is of a test that the program marked, given that its case has such tests.
    pub(crate) fn is_mark(&self, run: &Run) -> bool {
        let Some(Replay { invocation, case }) = &run.replay else { return false };
        let Some(stored) = self.snapshot.invocation(*invocation) else { return false };
        if case.is_test() {
            return false;
        }
        if stored.ctest.is_some() {
            return Selection::of(&run.name, case).run_name() != run.name;
        }
        let input = case.input.as_ref().and_then(|input| input.path.as_deref());
        // Any name may be a listed case's.
        let is_listed = input.is_none() && (case.input.is_some() || !case.args.is_empty());
        let namesake = input.or(stored.command.first().map(Path::new));
        !is_listed && namesake.and_then(Path::file_name) != Path::new(&run.name).file_name()
    }

    pub(crate) fn notes(&self) -> Result<&Notes> {
        match self.notes.get() {
            Some(notes) => Ok(notes),
            None => self
                .snapshot
                .notes()
                .map(|notes| self.notes.get_or_init(|| notes))
                .map_err(Error::Store),
        }
    }
}

fn replay_of(run: &Run) -> Result<&Replay> {
    run.replay.as_ref().ok_or_else(|| Error::NotReplayable(run.name.clone()))
}
