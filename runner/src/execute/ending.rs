//! How a command truly ended, from its wait status, its tools' reports and its processes' dumps.

use std::os::unix::process::ExitStatusExt;

use culprit_store::{Crash, Ending, Modules, Record, Run};

use super::evidence::Evidence;
use super::process::Finish;
use super::watch::Cut;
use crate::sanitizers::{Heard, Report, Tools};

pub const FAULT_SIGNALS: [i32; 7] = [
    libc::SIGSEGV,
    libc::SIGBUS,
    libc::SIGILL,
    libc::SIGFPE,
    libc::SIGABRT,
    libc::SIGTRAP,
    libc::SIGSYS,
];
/// A shell's status for a command that a signal ended is this plus the signal's number.
pub const SHELL_SIGNAL_BASE: i32 = 128;

/// What the process is whose wait status we have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leader {
    Instrumented,
    /// Also a plain host of an instrumented library.
    Script,
    /// Its status says nothing of the test's processes.
    Ctest,
}

pub enum Conclusion {
    Ended(Ending),
    Reported(Crash),
    /// With the reason, as a clause.
    Unknown(String),
}

pub struct Witnesses<'a> {
    pub leader: Leader,
    /// The leader's.
    pub tools: Tools,
    pub finish: &'a Finish,
    pub heard: Heard,
    pub evidence: &'a Evidence,
}

impl Witnesses<'_> {
    pub fn conclude(mut self, modules: &Modules) -> Conclusion {
        if self.leader == Leader::Instrumented && !self.tools.any_sanitizer {
            // It only quotes one.
            self.heard = Heard::default();
        }
        let mut runs = self.evidence.processes.iter().map(|process| &process.run);
        // A process's own record of its crash has more than a report does.
        if let Some(run) = runs.find(|run| run.ending.is_crash() && !self.is_tools_abort(run)) {
            return Conclusion::Ended(run.ending);
        }
        if let Some(report) = &self.heard.error {
            return Conclusion::Reported(report.crash(modules));
        }
        if let Some(line) = &self.heard.breakdown {
            return Conclusion::Unknown(format!("a sanitizer could not work: {line}"));
        }
        let ending = match self.leader {
            Leader::Ctest if self.finish.cut.is_none() => self.evidence.worst_ending(),
            _ => self.waited_ending(),
        };
        // A test that fails by its own status has more wrong with it than a leak.
        let fails_anyway = self.leader == Leader::Ctest && matches!(ending, Ending::Exit(1..));
        let is_exit = matches!(ending, Ending::Exit(_) | Ending::Unfinished);
        let leak = self.heard.leak.clone().filter(|_| !fails_anyway);
        match (leak.or_else(|| self.unheard_report(ending)), self.heard.killed_by) {
            (Some(report), _) => Conclusion::Reported(report.crash(modules)),
            (None, Some(signal)) if is_exit => Conclusion::Ended(Ending::Killed(signal)),
            _ if is_exit && self.is_end_unseen() => Conclusion::Unknown(
                "the command exited, but nothing saw how its instrumented processes ended".into(),
            ),
            _ => Conclusion::Ended(ending),
        }
    }

    /// Whether the process was aborted by a tool that had made its report, as `abort_on_error` asks.
    fn is_tools_abort(&self, process: &Run) -> bool {
        let Heard { error, leak, .. } = &self.heard;
        let is_in_tool = process.crash.as_ref().is_some_and(|crash| crash.stack.is_empty());
        process.ending == Ending::Signal(libc::SIGABRT)
            && (is_in_tool || self.evidence.processes.len() == 1)
            && error.as_ref().or(leak.as_ref()).is_some_and(|report| !report.is_of_abort())
    }

    /// By the leader's status, in which a shell passes on the signal that ended its command.
    fn waited_ending(&self) -> Ending {
        let by_signal = |signal| match FAULT_SIGNALS.contains(&signal) {
            true => Ending::Signal(signal),
            false => Ending::Killed(signal),
        };
        let Finish { cut, status, .. } = self.finish;
        match (cut, status.code()) {
            (Some(Cut::Timeout), _) => Ending::Timeout,
            (Some(Cut::Limit | Cut::Stopped), _) => Ending::Killed(libc::SIGKILL),
            (None, None) => by_signal(status.signal().unwrap_or(libc::SIGKILL)),
            (None, Some(status)) => {
                let signal = status - SHELL_SIGNAL_BASE;
                let died = |child: &Record| {
                    [Ending::Unfinished, Ending::Killed(signal)].contains(&child.run.ending)
                };
                let is_passed_on = self.leader == Leader::Script
                    && (1..libc::SIGRTMIN()).contains(&signal)
                    && self.evidence.processes.iter().any(died);
                if is_passed_on { by_signal(signal) } else { Ending::Exit(status) }
            }
        }
    }

    /// These two tools fail a process by replacing its exit status. Many programs have closed
    /// standard error by then, so that this is the only sign.
    fn unheard_report(&self, ending: Ending) -> Option<Report> {
        let [process] = &self.evidence.processes[..] else { return None };
        let (Ending::Exit(own), Ending::Exit(waited @ 1..)) = (process.run.ending, ending) else {
            return None;
        };
        let kind = match self.tools {
            Tools { leak_sanitizer: true, .. } => Crash::LEAK,
            Tools { thread_sanitizer: true, .. } => "sanitizer report",
            _ => return None,
        };
        (own != waited).then(|| Report::of_kind(kind))
    }

    /// Whether the instrumented processes all vanished under a script that may not have looked.
    /// A plain host with a sanitizer is itself the process, so its status is a witness.
    fn is_end_unseen(&self) -> bool {
        let Evidence { processes, marked, .. } = self.evidence;
        self.leader == Leader::Script
            && self.finish.status.success()
            && !self.tools.any_sanitizer
            && !processes.is_empty()
            && processes.iter().chain(marked).all(|it| it.run.ending == Ending::Unfinished)
    }
}
