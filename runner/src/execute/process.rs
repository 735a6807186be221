//! A process that we started, with its output and its descendants.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::LazyLock;

use rustix::process::{
    Pid, PidfdFlags, Resource, Rlimit, Signal, getrlimit, kill_process_group, pidfd_open,
    set_parent_process_death_signal, setrlimit,
};

use super::watch::{Capture, Cut, Watch, kill_family};
use crate::error::Doing;
use crate::sanitizers::Listener;
use crate::{Error, Result};

const STDERR_BYTES: usize = 2048;
/// Makes `personality` return the current one and change nothing.
const QUERY_PERSONALITY: libc::c_ulong = 0xffff_ffff;

/// How a command's first process ended.
pub struct Finish {
    pub status: ExitStatus,
    pub cut: Option<Cut>,
    pub stdout: Vec<u8>,
    /// Whether there was more output than `stdout`.
    pub overflowed: bool,
    pub stderr: Vec<u8>,
    /// Has heard all of standard error.
    pub listener: Listener,
}

/// Each worker holds a dozen descriptors, which passes the usual limit on a large machine. Returns
/// the limit as the user set it, for programs to run under.
pub fn raise_descriptor_limit() -> Rlimit {
    static USERS: LazyLock<Rlimit> = LazyLock::new(|| {
        let users = getrlimit(Resource::Nofile);
        let _ = setrlimit(Resource::Nofile, Rlimit { current: users.maximum, ..users });
        users
    });
    *USERS
}

/// Gives the command its own process group, no core files and repeatable addresses.
pub fn confine(command: &mut Command, file_size: Option<u64>) {
    let limit = |resource, bytes| setrlimit(resource, Rlimit { current: bytes, maximum: bytes });
    let descriptors = raise_descriptor_limit();
    let prepare = move || -> io::Result<()> {
        limit(Resource::Core, Some(0))?;
        setrlimit(Resource::Nofile, descriptors)?;
        if file_size.is_some() {
            // This fails only if the user's own limit is lower, and that one then holds.
            let _ = limit(Resource::Fsize, file_size);
        }
        // SAFETY: `personality` takes no pointer. Where a container forbids it, addresses vary.
        unsafe {
            let persona = libc::personality(QUERY_PERSONALITY) | libc::ADDR_NO_RANDOMIZE;
            libc::personality(persona as libc::c_ulong)
        };
        Ok(())
    };
    // SAFETY: `prepare` only makes system calls, so it needs no lock that another thread held.
    unsafe { command.process_group(0).pre_exec(prepare) };
}

/// Runs a confined command to its end, keeping up to `output` bytes of its standard output.
pub fn run(
    role: &'static str,
    mut command: Command,
    output: Option<usize>,
    watch: &Watch,
) -> Result<Finish> {
    // This thread waits for it, so only `kill -9` can make the signal come.
    let die_with_us = || Ok(set_parent_process_death_signal(Some(Signal::KILL))?);
    // SAFETY: as in `confine`.
    unsafe { command.pre_exec(die_with_us) };
    let mut process = Process::start(role, command, output)?;
    let cut = process.wait(None, watch)?;
    process.end(cut)
}

/// The path by which other processes can open one of our descriptors.
pub fn path_of(descriptor: &impl AsRawFd) -> String {
    format!("/proc/{}/fd/{}", std::process::id(), descriptor.as_raw_fd())
}

/// Dropping it kills it and its descendants.
pub struct Process {
    child: Child,
    ended: OwnedFd,
    is_reaped: bool,
    pub stdout: Capture,
    stderr: Capture,
}

impl Process {
    pub fn start(role: &'static str, mut command: Command, output: Option<usize>) -> Result<Self> {
        let (stdout, stdout_end) = match output {
            Some(limit) => Capture::new(limit).map(|(capture, end)| (capture, end.into()))?,
            None => (Capture::nothing(), Stdio::null()),
        };
        let (mut stderr, stderr_end) = Capture::new(STDERR_BYTES)?;
        stderr.listener = Some(Listener::default());
        let started = command.stdout(stdout_end).stderr(stderr_end).spawn();
        let program = command.get_program().into();
        let mut child = started.map_err(|cause| Error::CannotStart { role, program, cause })?;
        let ended = pidfd_open(Pid::from_child(&child), PidfdFlags::empty()).inspect_err(|_| {
            kill_family(Pid::from_child(&child));
            let _ = child.wait();
        });
        let ended = ended.doing("watch the program (Linux 5.3 or later is needed)")?;
        Ok(Self { child, ended, is_reaped: false, stdout, stderr })
    }

    /// Waits until it ends, `message` is readable, or the watch cuts it short.
    pub fn wait(&mut self, message: Option<BorrowedFd>, watch: &Watch) -> Result<Option<Cut>> {
        let ended = [self.ended.as_fd(), message.unwrap_or(self.ended.as_fd())];
        watch.wait(&ended, Pid::from_child(&self.child), &mut self.stdout, &mut self.stderr)
    }

    /// Kills all that is left of it, after [`Self::wait`] gave `cut`.
    pub fn end(&mut self, cut: Option<Cut>) -> Result<Finish> {
        // Until it is reaped its id is not reused, so this reaches only what it started.
        match cut {
            None => drop(kill_process_group(Pid::from_child(&self.child), Signal::KILL)),
            Some(_) => kill_family(Pid::from_child(&self.child)),
        }
        self.is_reaped = true;
        let status = self.child.wait().doing("wait for the program")?;
        Ok(self.finish(status, cut))
    }

    /// Describes a run that has ended, with the output since the one before.
    pub fn finish(&mut self, status: ExitStatus, cut: Option<Cut>) -> Finish {
        let (stdout, overflowed) = self.stdout.take();
        let (stderr, _) = self.stderr.take();
        let listener = self.stderr.listener.replace(Listener::default()).unwrap_or_default();
        Finish { status, cut, stdout, overflowed, stderr, listener }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if !self.is_reaped {
            let _ = self.end(Some(Cut::Stopped));
        }
    }
}
