//! Recognises the code that reports a failure. Silencing it cures every failure and mends nothing.

use culprit_format::sites::{Action, Role, Shape, Site, Step, Witness};
use culprit_store::{Ending, Judgement, Record};

use super::code::{Body, times_of};
use super::work::Contrast;

const ABORTING: [&str; 5] = ["abort", "__assert_fail", "__assert_perror_fail", "__assert", "raise"];
/// What a program calls once it has found that it will exit with a failure.
const COMPLAINING: [&str; 20] = [
    "exit",
    "_exit",
    "_Exit",
    "err",
    "errx",
    "warnx",
    "perror",
    "printf",
    "fprintf",
    "vprintf",
    "vfprintf",
    "__printf_chk",
    "__fprintf_chk",
    "puts",
    "fputs",
    "longjmp",
    "_longjmp",
    "siglongjmp",
    "__longjmp_chk",
    "culprit_end",
];
/// How many of the program's own functions may lie between a check and such a call.
const DEPTH: u32 = 2;

/// How a program announced its own failure.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Announcement {
    Abort,
    Trap,
    Status,
}

/// Whether the changed site belongs to a check whose other edge announced the failure.
/// `judges_output` is whether something besides the program decides that a run has failed.
pub fn only_notices(cure: &Contrast, judges_output: bool) -> bool {
    let Some(announcement) = announcement(cure.before, judges_output) else { return false };
    let check = Check { cure, announcement };
    let sites = cure.experiment.outcomes.iter().filter_map(|&it| cure.code.site_of(it));
    sites.map(|site| cure.code.locate(site)).any(|(body, site)| check.includes(body, site))
}

fn announcement(failure: &Record, judges_output: bool) -> Option<Announcement> {
    let run = &failure.run;
    let is_kind = |word| run.crash.as_ref().is_some_and(|crash| crash.kind.ends_with(word));
    match run.ending {
        Ending::Signal(libc::SIGABRT) => Some(Announcement::Abort),
        Ending::Signal(libc::SIGILL | libc::SIGTRAP) => Some(Announcement::Trap),
        Ending::Sanitizer if is_kind("ABRT") => Some(Announcement::Abort),
        Ending::Exit(_) if judges_output && run.judgement == Some(Judgement::Rejected) => None,
        Ending::Exit(1..) | Ending::Marked { .. } => Some(Announcement::Status),
        _ => None,
    }
}

struct Check<'a> {
    cure: &'a Contrast<'a>,
    announcement: Announcement,
}

impl Check<'_> {
    fn includes(&self, body: Body, site: &Site) -> bool {
        let steps = &body.function.steps;
        let is_here = |step: &Step| {
            (step.position.file, step.position.line) == (site.position.file, site.position.line)
        };
        if self.announcement == Announcement::Trap {
            let crash = self.cure.before.run.crash.as_ref().and_then(|crash| crash.location());
            return crash.is_some_and(|at| {
                (at.line, &at.function) == (site.position.line, &body.function.name)
            });
        }
        let block = site.step.map(|step| steps[step as usize].block);
        let is_beside = |report: &Step| {
            let mut guards = report.guards.iter().map(|&guard| &steps[guard as usize]);
            is_here(report) || guards.any(is_here) || Some(report.block) == block
        };
        // A test framework's assertion is a function, and what it compares are its arguments.
        let calls_check = |step: &Step| match &step.action {
            Action::Call { callee: Some(name), .. } if is_here(step) => {
                let callee = self.cure.code.callee(body, name);
                callee.is_some_and(|callee| self.reports(callee).next().is_some())
            }
            _ => false,
        };
        let is_status = self.announcement == Announcement::Status;
        self.reports(body).any(is_beside)
            || is_status && site.role == Role::Argument && steps.iter().any(calls_check)
            || is_status && site.role == Role::Returned && body.function.name == "main"
    }

    /// The steps of a function that announced the failure, and that the cure keeps from running.
    fn reports<'b>(&self, body: Body<'b>) -> impl Iterator<Item = &'b Step> {
        body.function.steps.iter().filter(move |step| {
            let is_status = self.announcement == Announcement::Status;
            let gives_status =
                is_status && step.action == Action::Return && body.function.name == "main";
            (gives_status || self.announces(body, step, DEPTH))
                && self.ran(body, step, self.cure.before)
                && !self.ran(body, step, self.cure.after)
        })
    }

    fn announces(&self, body: Body, step: &Step, depth: u32) -> bool {
        let Action::Call { callee: Some(name), .. } = &step.action else { return false };
        let always_does = |callee: Body| {
            let mut unguarded = callee.function.steps.iter().filter(|step| step.guards.is_empty());
            unguarded.any(|step| self.announces(callee, step, depth - 1))
        };
        ABORTING.contains(&name.as_str())
            || self.announcement == Announcement::Status && COMPLAINING.contains(&name.as_str())
            || depth > 0 && self.cure.code.callee(body, name).is_some_and(always_does)
    }

    fn ran(&self, body: Body, step: &Step, record: &Record) -> bool {
        let (Witness::Site(site) | Witness::Edge { site, .. } | Witness::Case { site, .. }) =
            step.witness;
        let vouches = |outcome: u32| match (step.witness, &body.function.sites[site as usize].shape)
        {
            (Witness::Edge { taken, .. }, Shape::Comparison { written: Some(written), .. }) => {
                written.outcomes().contains(&outcome) == taken
            }
            (Witness::Edge { taken, .. }, _) => outcome == u32::from(taken),
            (Witness::Case { outcome: case, .. }, _) => outcome == case,
            (Witness::Site(_), _) => true,
        };
        let outcomes = self.cure.code.outcomes_of(body.site(site));
        outcomes
            .zip(0..)
            .any(|(it, nth)| vouches(nth) && times_of(record, (body.unit, it)).is_some())
    }
}
