//! Runs one command's jobs, by a fork server once that is seen to change nothing.

use super::audit::{Audit, PATIENCE, Turn, Way};
use super::job::{Execution, Job};
use super::setup::Setup;
use super::worker::Worker;
use crate::{Error, Result, Stop};

pub struct Audited {
    pub worker: Worker,
    audit: Audit,
    /// Checks the fork server for the user's own cases, where running them again does no harm.
    stand_in: Option<Worker>,
}

impl Audited {
    pub fn new(worker: Worker) -> Self {
        Self { worker, audit: Audit::default(), stand_in: None }
    }

    pub fn set_stop(&mut self, stop: &Stop) {
        for worker in self.stand_in.iter_mut().chain([&mut self.worker]) {
            worker.setup.options.stop = stop.clone();
        }
    }

    pub fn execute(&mut self, job: &Job) -> Result<Execution> {
        self.worker.driver.late.begin_job();
        let serves = self.worker.driver.serves(&job.case.env);
        match if serves { self.audit.next_turn() } else { Turn::Spawn } {
            Turn::Spawn => return self.worker.run(job, Way::Spawned),
            Turn::Trust => self.stand_in = None,
            Turn::Postpone => {}
            Turn::Check if !self.may_repeat() => self.worker.driver.stop_serving(),
            Turn::Check => match self.faithful_way(job) {
                Ok(Way::Late) => {}
                Ok(Way::Forked) => self.worker.driver.late.give_up(),
                Err(Error::Stopped) => return Err(Error::Stopped),
                // What cannot be checked is not trusted. A job that cannot run at all says so below.
                Ok(Way::Spawned) | Err(_) => {
                    self.worker.driver.stop_serving();
                    self.stand_in = None;
                }
            },
        }
        self.worker.run(job, Way::Late)
    }

    /// A user's case is not run both ways, unless a sandbox guards every file from its repeats.
    fn may_repeat(&self) -> bool {
        let Setup { options, sandbox, .. } = &self.worker.setup;
        options.scratch || sandbox.guards_files()
    }

    fn faithful_way(&mut self, job: &Job) -> Result<Way> {
        let timeout = job.timeout.unwrap_or(self.worker.invocation.timeout).min(PATIENCE);
        let job = Job { timeout: Some(timeout), ..job.clone() };
        if !self.worker.setup.options.scratch && self.stand_in.is_none() {
            self.stand_in = Some(self.worker.stand_in()?);
        }
        let fastest = if self.worker.driver.late.is_given_up() { Way::Forked } else { Way::Late };
        self.stand_in.iter_mut().for_each(|worker| worker.driver.late.begin_job());
        let harmless = self.stand_in.as_mut().unwrap_or(&mut self.worker);
        self.audit.faithful_way(fastest, |way| harmless.run(&job, way))
    }
}
