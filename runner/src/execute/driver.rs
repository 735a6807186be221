//! Getting a command run, by a fork server where there can be one.

use std::ffi::OsString;

use super::control::ControlBlock;
use super::evidence::{Evidence, PrivateStore};
use super::launch::Launch;
use super::process::{self, Finish};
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
    /// By number of arguments, the latest used last. `None` if the program does not serve.
    servers: Option<Vec<(usize, Box<Server>)>>,
}

impl Driver {
    pub fn new(launch: Launch, control: ControlBlock, store: PrivateStore, serve: bool) -> Self {
        Self { launch, control, store, servers: serve.then(Vec::new) }
    }

    /// For when their working folder has been replaced.
    pub fn end_servers(&mut self) {
        self.servers.iter_mut().for_each(Vec::clear);
    }

    /// Runs the command, keeping up to `output` bytes of its standard output.
    pub fn run(
        &mut self,
        arguments: &[OsString],
        env: &[(OsString, OsString)],
        output: Option<usize>,
        watch: &Watch,
    ) -> Result<(Finish, Evidence)> {
        // The loader and the sanitizers read their variables before a server could change them.
        // Many cases share their sanitizers' settings, which makes a server for those worth it.
        let is_shared = env.iter().all(|(name, _)| Sanitizers::is_setting(name));
        let can_serve = is_shared && Server::accepts(arguments);
        let Some(servers) = self.servers.as_mut().filter(|_| can_serve) else {
            let command = self.launch.command(arguments, env)?;
            let finish = process::run("the command", command, output, watch)?;
            return Ok((finish, self.take_evidence(None)?));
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
            Started::Serving(server) => self.run_served(server, arguments, output, watch),
            Started::Ran(finish) => {
                // One that was cut short may only have been slow to start.
                self.servers.take_if(|_| finish.cut.is_none());
                Ok((finish, self.take_evidence(None)?))
            }
        }
    }

    fn run_served(
        &mut self,
        mut server: Box<Server>,
        arguments: &[OsString],
        output: Option<usize>,
        watch: &Watch,
    ) -> Result<(Finish, Evidence)> {
        let finish = server.run(arguments, self.control.get(), output, watch)?;
        let evidence = match self.control.get().files_made {
            0 => self.store.read_served(&server.dump),
            _ => self.take_evidence(Some(&server))?,
        };
        if let Some(servers) = self.servers.as_mut().filter(|_| server.is_alive) {
            server.dump.restore();
            if servers.len() == MAX_SERVERS {
                servers.remove(0);
            }
            servers.push((arguments.len(), server));
        }
        Ok((finish, evidence))
    }

    fn take_evidence(&self, served: Option<&Server>) -> Result<Evidence> {
        let idle: Vec<_> = self.servers.iter().flatten().map(|(_, server)| &server.dump).collect();
        self.store.take(served.map(|server| &server.dump), &idle)
    }
}
