//! Getting a command run, by a fork server where there can be one.

use std::ffi::OsString;
use std::path::Path;

use culprit_format::testing::SELECT_VARIABLE;

use super::audit::Way;
use super::control::ControlBlock;
use super::evidence::{Evidence, PrivateStore};
use super::late::{Attempt, LateServers, Request};
use super::launch::Launch;
use super::process::Finish;
use super::server::{Server, Started};
use super::watch::Watch;
use crate::Result;
use crate::sanitizers::Sanitizers;

/// A server is tied to its number of arguments, and listed cases differ in theirs.
const MAX_SERVERS: usize = 8;

pub struct Driver {
    pub launch: Launch,
    pub control: ControlBlock,
    pub store: PrivateStore,
    /// Whether to kill what each run leaves behind. The user's own runs may leave a server for those
    /// that follow, which then ends with the worker.
    sweeps: bool,
    /// By number of arguments, the latest used last. `None` if the program does not serve.
    servers: Option<Vec<(usize, Box<Server>)>>,
    pub late: LateServers,
}

impl Driver {
    pub fn new(
        launch: Launch,
        control: ControlBlock,
        store: PrivateStore,
        serve: bool,
        sweeps: bool,
    ) -> Self {
        let late = LateServers::new(launch.sanitizers.tools(&[]).libfuzzer);
        Self { launch, control, store, sweeps, servers: serve.then(Vec::new), late }
    }

    /// For when their working folder has been replaced.
    pub fn end_servers(&mut self) {
        self.servers.iter_mut().for_each(Vec::clear);
        self.late.end();
    }

    /// Has every later run started anew.
    pub fn stop_serving(&mut self) {
        self.servers = None;
        self.late.give_up();
    }

    /// Whether a case with these variables may be forked.
    pub fn serves(&self, env: &[(OsString, OsString)]) -> bool {
        // The loader and the sanitizers read their variables before a server could change them.
        // Many cases share their sanitizers' settings, which makes a server for those worth it.
        // So does a test, which is forced many times.
        let recurs = |name: &OsString| Sanitizers::is_setting(name) || name == SELECT_VARIABLE;
        self.servers.is_some() && env.iter().all(|(name, _)| recurs(name))
    }

    /// Runs the command, keeping up to `output` bytes of its standard output. The arguments name
    /// `input`, unless that is empty. `None` if a late run was given up, and must be prepared again.
    pub fn run(
        &mut self,
        (arguments, input): (&[OsString], &Path),
        env: &[(OsString, OsString)],
        output: Option<usize>,
        way: Way,
        watch: &Watch,
    ) -> Result<Option<(Finish, Evidence)>> {
        let can_serve = way != Way::Spawned && self.serves(env) && Server::accepts(arguments);
        let request = Request { arguments, input, env, output };
        self.late.note(&request);
        // A force must reach the start-up's code too.
        let is_late = can_serve && way == Way::Late && self.control.get().force_count == 0;
        if is_late && !self.late.is_given_up() {
            let ran = self.run_late(&request, watch)?;
            if ran.is_some() || self.late.is_given_up() {
                return Ok(ran);
            }
        }
        let Some(servers) = self.servers.as_mut().filter(|_| can_serve) else {
            let finish = self.launch.start(arguments, env, output)?.run(watch)?;
            self.sweep();
            return Ok(Some((finish, self.take_evidence(None)?)));
        };
        let control = self.control.get();
        let suits = |(count, it): &(usize, Box<Server>)| *count == arguments.len() && it.env == env;
        let started = match servers.iter().position(suits) {
            Some(position) => Started::Serving(servers.remove(position).1),
            None => {
                let dumps = &self.store.dumps;
                Server::start(&self.launch, (arguments, env), control, dumps, output, watch)?
            }
        };
        match started {
            Started::Serving(server) => self.run_early(server, arguments, output, watch).map(Some),
            Started::Ran(finish) => {
                // One that was cut short may only have been slow to start.
                self.servers.take_if(|_| finish.cut.is_none());
                self.sweep();
                Ok(Some((*finish, self.take_evidence(None)?)))
            }
            Started::Unfit => {
                self.stop_serving();
                self.run((arguments, input), env, output, Way::Spawned, watch)
            }
        }
    }

    fn run_early(
        &mut self,
        mut server: Box<Server>,
        arguments: &[OsString],
        output: Option<usize>,
        watch: &Watch,
    ) -> Result<(Finish, Evidence)> {
        let finish = server.run(arguments, self.control.get(), output, watch)?;
        let evidence = self.collect(&mut server)?;
        if let Some(servers) = self.servers.as_mut().filter(|_| server.is_alive) {
            if servers.len() == MAX_SERVERS {
                servers.remove(0);
            }
            servers.push((arguments.len(), server));
        }
        Ok((finish, evidence))
    }

    /// `None` if the run is still to be done.
    fn run_late(&mut self, request: &Request, watch: &Watch) -> Result<Option<(Finish, Evidence)>> {
        let mut late = loop {
            if let Some(late) = self.late.take(request, watch.timeout) {
                break late;
            }
            let Some(kind) = self.late.worth_starting(request) else { return Ok(None) };
            let means = (&self.launch, &mut self.control, &*self.store.dumps);
            match self.late.start(kind, request, means, watch)? {
                Attempt::Serving => {}
                // The dump of a start-up that died is no part of any run.
                Attempt::Failed => _ = self.take_evidence(None)?,
                Attempt::Ran(finish) => {
                    self.sweep();
                    return Ok(Some((*finish, self.take_evidence(None)?)));
                }
            }
        };
        let finish = late.run(request, &mut self.control, watch);
        let evidence = self.collect(&mut late.server)?;
        match finish {
            Some(_) => self.late.keep(late),
            None => self.late.give_up(),
        }
        Ok(finish.map(|finish| (finish, evidence)))
    }

    /// Reads what a served run recorded, and readies the dump for the next.
    fn collect(&mut self, server: &mut Server) -> Result<Evidence> {
        self.sweep();
        let evidence = match self.control.get().files_made {
            0 => self.store.read_served(&server.dump),
            _ => self.take_evidence(Some(server))?,
        };
        server.dump.restore();
        Ok(evidence)
    }

    /// Comes before the evidence is read, so that nothing is still writing it.
    pub fn sweep(&self) {
        if self.sweeps {
            self.launch.warden.sweep();
        }
    }

    fn take_evidence(&self, served: Option<&Server>) -> Result<Evidence> {
        let early = self.servers.iter().flatten().map(|(_, server)| &server.dump);
        let idle: Vec<_> = early.chain(self.late.dumps()).collect();
        self.store.take(served.map(|server| &server.dump), &idle)
    }
}
