//! Runs one command's jobs, by a fork server once that is seen to change nothing.

use std::ffi::OsString;
use std::path::PathBuf;

use culprit_store::{Invocation, Modules};

use super::audit::{Audit, PATIENCE, Turn, Way};
use super::job::{Execution, Job, Options};
use super::sandbox::{Denial, Isolation};
use super::setup::Setup;
use super::worker::Worker;
use crate::{Error, Result, Stop};

/// Runs one command, again and again. Costly to make and cheap to use: keep one for each worker.
pub struct Executor {
    worker: Worker,
    audit: Audit,
    /// Checks the fork server for the user's own cases, where running them again does no harm.
    stand_in: Option<Worker>,
}

impl Executor {
    pub fn new(invocation: &Invocation, modules: Modules, options: Options) -> Result<Self> {
        Self::with_setup(invocation, modules, &options.into())
    }

    pub fn with_setup(invocation: &Invocation, modules: Modules, setup: &Setup) -> Result<Self> {
        let worker = Worker::new(invocation, modules, setup)?;
        Ok(Self { worker, audit: Audit::default(), stand_in: None })
    }

    pub fn set_stop(&mut self, stop: &Stop) {
        for worker in self.stand_in.iter_mut().chain([&mut self.worker]) {
            worker.setup.options.stop = stop.clone();
        }
    }

    /// A folder in which what programs write is real and stays, in any sandbox. It goes with the
    /// executor.
    pub fn shared_folder(&self) -> PathBuf {
        self.worker.shared_folder()
    }

    /// Gives every later run a variable that no case can change, and that is no part of its record.
    pub fn set_variable(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        self.worker.driver.launch.variables.push((name.into(), value.into()));
        self.worker.driver.end_servers();
    }

    /// Runs the job. If the stop is set meanwhile, the run is ended with [`Error::Stopped`].
    pub fn execute(&mut self, job: &Job) -> Result<Execution> {
        let serves = self.worker.driver.serves(&job.case.env);
        match if serves { self.audit.next_turn() } else { Turn::Spawn } {
            Turn::Spawn => return self.worker.run(job, Way::Spawned),
            Turn::Trust => self.stand_in = None,
            Turn::Check if !self.may_repeat() => self.worker.driver.stop_serving(),
            Turn::Check => match self.forking_differs(job) {
                Ok(false) => {}
                Err(Error::Stopped) => return Err(Error::Stopped),
                // What cannot be checked is not trusted. A job that cannot run at all says so below.
                Ok(true) | Err(_) => {
                    self.worker.driver.stop_serving();
                    self.stand_in = None;
                }
            },
        }
        self.worker.run(job, Way::Forked)
    }

    /// Runs the job once in a sandbox, and returns what it was denied there, the likeliest to
    /// matter first. It is slow, since every system call is watched.
    pub fn denials(invocation: &Invocation, setup: &Setup, job: &Job) -> Result<Vec<Denial>> {
        Worker::denials(invocation, setup, job)
    }

    /// A user's case runs exactly once, unless a sandbox guards every file from its repeats.
    fn may_repeat(&self) -> bool {
        let Setup { options, sandbox, .. } = &self.worker.setup;
        options.scratch || matches!(sandbox.chosen(), Isolation::Namespaces | Isolation::Landlock)
    }

    fn forking_differs(&mut self, job: &Job) -> Result<bool> {
        let timeout = job.timeout.unwrap_or(self.worker.invocation.timeout).min(PATIENCE);
        let job = Job { timeout: Some(timeout), ..job.clone() };
        if !self.worker.setup.options.scratch && self.stand_in.is_none() {
            self.stand_in = Some(self.worker.stand_in()?);
        }
        let harmless = self.stand_in.as_mut().unwrap_or(&mut self.worker);
        self.audit.finds_difference(|way| harmless.run(&job, way))
    }
}
