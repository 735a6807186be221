//! The one answer about each bug, on which all formats agree: where to look, why, and how surely.

use culprit_analyzer::report::{Account, Bug, Findings, Help, RankedPredicate, Report, Suspect};
use culprit_analyzer::trace::{Step, Via};
use culprit_store::Location;

use crate::span::Extent;
use crate::story::{self, Mark, Part};
use crate::tokens::{self, Token};
use crate::wording::place;

pub struct Answer<'a> {
    pub report: &'a Report,
    /// Its place among the report's bugs.
    pub index: usize,
    pub bug: &'a Bug,
    pub account: &'a Account,
}

pub fn is_test(step: &Step) -> bool {
    matches!(step.value.as_deref(), Some("true" | "false"))
}

/// The bugs that the user's own cases show, and those that only made-up inputs do.
pub fn divide(findings: &Findings) -> (Vec<Answer<'_>>, Vec<Answer<'_>>) {
    let knows_inputs = findings.accounts.iter().any(|account| !account.inputs.is_empty());
    Answer::all(findings).partition(|answer| {
        let is_made_up = answer.account.specimens.smallest.as_ref().is_some_and(|it| it.is_made_up);
        !(answer.bug.incidental || knows_inputs && is_made_up && answer.account.inputs.is_empty())
    })
}

impl<'a> Answer<'a> {
    pub fn all(findings: &'a Findings) -> impl Iterator<Item = Self> {
        let report = &findings.report;
        let bugs = report.bugs.iter().zip(&findings.accounts).enumerate();
        bugs.map(move |(index, (bug, account))| Self { report, index, bug, account })
    }

    pub fn headline(&self) -> Option<&'a Suspect> {
        self.account.lines.first()
    }

    /// The places after the headline.
    pub fn others(&self) -> &'a [Suspect] {
        self.account.lines.get(1..).unwrap_or_default()
    }

    /// Whether its reading list, chain or crash has a line of a file.
    pub fn names_file(&self, file: &str) -> bool {
        let lines = self.account.lines.iter().map(|it| &it.location);
        let steps = self.account.steps.iter().map(|it| &it.location);
        lines.chain(steps).chain(self.crash()).any(|location| location.file == file)
    }

    pub fn is_sure(&self) -> bool {
        self.account.probability >= Account::SURE
    }

    pub fn crash(&self) -> Option<&'a Location> {
        self.bug.crash.as_ref()?.location()
    }

    /// "SIGSEGV in `emit`".
    pub fn failure(&self) -> String {
        let within = self.crash().map(|crash| format!(" in `{}`", crash.function));
        format!("{}{}", self.bug.example.failure, within.unwrap_or_default())
    }

    /// "SIGSEGV at parser.c:62".
    pub fn site(&self) -> String {
        let at = self.crash().map(|crash| format!(" at {}", place(crash)));
        format!("{}{}", self.bug.example.failure, at.unwrap_or_default())
    }

    /// What happened at a step, as a clause.
    pub fn deed(&self, step: &Step) -> String {
        match step.via {
            Via::Failure => format!("{}: {}", self.bug.example.failure, step.deed),
            _ => step.deed.clone(),
        }
    }

    /// "Look at parser.c:40 in `parse`".
    pub fn advice(&self) -> String {
        let Some(Suspect { location, .. }) = self.headline() else {
            return "No line can be named".into();
        };
        let opening = if self.is_sure() { "Look at" } else { "Best guess:" };
        format!("{opening} {} in `{}`", place(location), location.function)
    }

    /// The best of the bug's leading conditions on a line.
    pub fn condition_at(&self, location: &Location) -> Option<&'a RankedPredicate> {
        let mut leading = self.bug.predicates.iter().filter_map(|id| story::find(self.report, *id));
        leading.find(|predicate| predicate.location.is_same_line(location))
    }

    pub fn step_at(&self, location: &Location) -> Option<&'a Step> {
        self.account.steps.iter().find(|step| step.location.is_same_line(location))
    }

    /// The headline's step, unless that tests another part of the line than its condition does.
    pub fn headline_step(&self) -> Option<&'a Step> {
        let line = &self.headline()?.location;
        let (step, Some(condition)) = (self.step_at(line)?, self.condition_at(line)) else {
            return self.step_at(line);
        };
        let theirs = tokens::split(condition.text.as_bytes());
        let is_shared = |own: &Token| own.is_name() && theirs.iter().any(|it| it.text == own.text);
        (!is_test(step) || tokens::split(step.text.as_bytes()).iter().any(is_shared))
            .then_some(step)
    }

    /// What to underline in the headline.
    pub fn mark(&self) -> Option<Mark<'a>> {
        let line = &self.headline()?.location;
        let tried = self.account.experiment.as_ref().filter(|it| it.location.column > 0);
        let tried = tried.map(|it| (&it.location, Extent::of(it.role)));
        let tested = self.condition_at(line).map(|it| (&it.location, Extent::of(it.role)));
        let traced = self.step_at(line).map(|it| (&it.location, Extent::Expression));
        let (location, extent) = [tried, tested, traced]
            .into_iter()
            .flatten()
            .find(|(location, _)| location.is_same_line(line))
            .unwrap_or((line, Extent::Expression));
        Some(Mark { location, extent, part: Part::Condition, label: String::new() })
    }

    /// Rounded down, and never a certainty. `None` if none is claimed.
    pub fn odds(&self) -> Option<String> {
        match (self.account.probability * 20.0 + 1e-9) as u32 * 5 {
            _ if self.account.probability <= 0.0 => None,
            0 => Some("under 5%".into()),
            percent => Some(format!("{}%", percent.min(95))),
        }
    }

    pub fn sureness(&self) -> String {
        let places = match self.others().len() {
            0 => "on this line",
            1 => "on this line or at place 2",
            _ => "on this line or at place 2 or 3",
        };
        let chain = if self.account.steps.is_empty() { "" } else { " The chain is exact." };
        match self.odds().filter(|_| self.headline().is_some()) {
            Some(odds) if self.is_sure() => {
                format!("Fairly sure: {odds} that the mistake is {places}.")
            }
            Some(odds) => format!("Unsure: {odds} that the mistake is {places}.{chain}"),
            None => format!("Unsure: take this as a lead, not an answer.{chain}"),
        }
    }

    /// One sentence, if the answer is unsure and something would help.
    pub fn help(&self) -> Option<String> {
        let helps: Vec<_> = self.account.helps.iter().map(remedy).collect();
        (!self.is_sure() && !helps.is_empty())
            .then(|| format!("For a surer answer, {}.", helps.join("; ")))
    }
}

fn remedy(help: &Help) -> &'static str {
    match help {
        Help::Sanitizer => "build with `-fsanitize=address`",
        Help::GoodBuild => "name a build that behaves right with `--good`",
        Help::Exploring => "let `culprit explore` make similar inputs",
        Help::Experiments => "let `culprit confirm` trace it and try changes",
        Help::PassingInputs => "add passing inputs or tests of your own",
    }
}
