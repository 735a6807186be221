//! A warden's children: those that it started, and the orphans that it adopts. Nothing allocates.

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{
    Pid, Signal, WaitOptions, getpid, kill_process, kill_process_group, waitpid,
};

/// The fork servers, a run and an oracle, with room to spare.
const MAX_STARTED: usize = 32;
/// A family that outgrows this many rounds of killing is left to the kernel, where it can be.
const PATIENT_ROUNDS: usize = 64;

#[derive(Default)]
pub struct Children {
    /// Not reaped until the worker asks, so that their ids stay theirs.
    started: [Option<Pid>; MAX_STARTED],
}

impl Children {
    pub fn start(&mut self, start: impl FnOnce() -> Result<Pid, Errno>) -> Result<Pid, Errno> {
        let slot = self.started.iter_mut().find(|slot| slot.is_none()).ok_or(Errno::AGAIN)?;
        start().inspect(|&child| *slot = Some(child))
    }

    /// Kills a started child with its group, and returns its wait status.
    pub fn end(&mut self, child: i32) -> Result<i32, Errno> {
        let is_it = |slot: &&mut Option<Pid>| slot.is_some() && Pid::as_raw(**slot) == child;
        let child =
            self.started.iter_mut().find(is_it).and_then(Option::take).ok_or(Errno::CHILD)?;
        kill(child);
        Ok(waitpid(Some(child), WaitOptions::empty())?.ok_or(Errno::CHILD)?.1.as_raw())
    }

    pub fn reap_orphans(&self) {
        self.with_orphans(|orphans| {
            orphans.for_each(|orphan| _ = waitpid(Some(orphan), WaitOptions::NOHANG));
        });
    }

    /// Kills the orphans, then those that this makes orphans, until there are none.
    pub fn sweep(&self) {
        for round in 0.. {
            let mut found = 0;
            self.with_orphans(|orphans| {
                orphans.clone().for_each(kill);
                found =
                    orphans.filter(|&it| waitpid(Some(it), WaitOptions::empty()).is_ok()).count();
            });
            if found == 0 {
                return;
            }
            if round == PATIENT_ROUNDS && getpid().is_init() {
                // SAFETY: it takes no pointer. A namespace's processes all die with its first.
                unsafe { libc::_exit(1) }
            }
        }
    }

    pub fn end_all(&mut self) {
        self.started.iter_mut().filter_map(Option::take).for_each(kill);
        self.sweep();
    }

    /// Shows as many orphans as the kernel lists at once.
    fn with_orphans(&self, show: impl FnOnce(Orphans)) {
        let mut text = [0; 4096];
        let flags = OFlags::RDONLY | OFlags::CLOEXEC;
        let list = rustix::fs::open(c"/proc/thread-self/children", flags, Mode::empty());
        let length = list.and_then(|list| rustix::io::read(list, &mut text)).unwrap_or(0);
        let rest = text.get(..length).and_then(|text| str::from_utf8(text).ok());
        show(Orphans { rest: rest.unwrap_or_default(), started: &self.started });
    }
}

#[derive(Clone)]
struct Orphans<'a> {
    /// Ids, each followed by a space unless it was cut short.
    rest: &'a str,
    started: &'a [Option<Pid>],
}

impl Iterator for Orphans<'_> {
    type Item = Pid;

    fn next(&mut self) -> Option<Pid> {
        loop {
            let (id, rest) = self.rest.split_once(' ')?;
            self.rest = rest;
            let child = Pid::from_raw(id.parse().ok()?);
            if !self.started.contains(&child) {
                return child;
            }
        }
    }
}

/// Until a child is reaped its id is not reused, so a group of that id is the one that it made.
fn kill(child: Pid) {
    // It may have ended by itself, and may lead no group.
    let _ = kill_process_group(child, Signal::KILL);
    let _ = kill_process(child, Signal::KILL);
}
