//! What the counts and the stack show of each bug, before any format lays it out.

use std::collections::HashSet;
use std::path::Path;

use culprit_analyzer::report::{Account, Bug, Confidence, RankedPredicate, Report, Verdict};
use culprit_format::sites::PredicateId;
use culprit_store::Location;

use crate::context::Context;
use crate::shell;
use crate::span::Extent;
use crate::specimen::nearby;
use crate::wording::{self, count, mention, place, some_of};

const ORIGINS_SHOWN: usize = 3;
/// More would push the condition off the first screen.
const ORIGINS_QUOTED: usize = 2;
const DISMISSED_SHOWN: usize = 4;

pub struct Story<'a> {
    /// "SIGSEGV in `emit`, 100 failing runs".
    pub title: String,
    /// What the leading predicate is taken for: "cause", "suspect", "no finding"...
    pub standing: &'static str,
    pub finding: String,
    pub leading: Option<&'a RankedPredicate>,
    /// The leading predicate first, then its origins and the crash.
    pub marks: Vec<Mark<'a>>,
    pub facts: Vec<Fact>,
}

/// A piece of source to point at.
pub struct Mark<'a> {
    pub location: &'a Location,
    pub extent: Extent,
    pub part: Part,
    pub label: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Condition,
    Origin,
    Crash,
}

pub struct Fact {
    pub topic: &'static str,
    pub body: Body,
}

pub enum Body {
    Prose(String),
    Command(shell::Command),
}

pub fn find(report: &Report, id: PredicateId) -> Option<&RankedPredicate> {
    report.predicates.iter().find(|predicate| predicate.id == id)
}

/// The predicates that held in exactly the same runs as this one.
pub fn equivalents<'a>(report: &'a Report, of: &RankedPredicate) -> Vec<&'a RankedPredicate> {
    report.predicates.iter().filter(|other| other.same_as == Some(of.id)).collect()
}

/// The predicates that are not folded under an equivalent one.
pub fn ranking(report: &Report) -> Vec<&RankedPredicate> {
    let listed: HashSet<_> = report.predicates.iter().map(|predicate| predicate.id).collect();
    let is_folded =
        |predicate: &RankedPredicate| predicate.same_as.is_some_and(|id| listed.contains(&id));
    report.predicates.iter().filter(|predicate| !is_folded(predicate)).collect()
}

/// A bug that only made-up inputs show, in one sentence.
pub fn aside(bug: &Bug, here: &Path) -> String {
    let crash = bug.crash.as_ref().and_then(|crash| wording::trace(&crash.stack));
    let trace = crash.map_or(String::new(), |trace| format!(" {trace}"));
    format!("{}{trace}, on `{}`.", bug.example.failure, nearby(bug.example.name.as_ref(), here))
}

/// The inputs on either side of the failure, each with its description.
pub fn neighbours(report: &Report, context: &Context) -> Vec<(&'static str, String)> {
    let Some(neighbours) = &report.neighbours else { return Vec::new() };
    let show = |path: &Path| nearby(path, &context.directory);
    let passing = neighbours
        .nearest_passing
        .iter()
        .map(|path| ("Nearest passing input (made up)", show(path)));
    [("Smallest failing input", show(&neighbours.smallest_failing))]
        .into_iter()
        .chain(passing)
        .collect()
}

impl<'a> Mark<'a> {
    /// Files in the order of their first mark, and each file's marks by line.
    pub fn by_file(marks: &'a [Self]) -> Vec<Vec<&'a Self>> {
        let file =
            |mark: &Self| marks.iter().position(|first| first.location.file == mark.location.file);
        let mut sorted: Vec<_> = marks.iter().collect();
        sorted.sort_by_key(|mark| (file(mark), mark.location.line));
        sorted.chunk_by(|a, b| a.location.file == b.location.file).map(Vec::from).collect()
    }

    pub fn condition(predicate: &'a RankedPredicate, label: String) -> Self {
        let extent = Extent::of(predicate.role);
        Self { location: &predicate.location, extent, part: Part::Condition, label }
    }
}

impl<'a> Story<'a> {
    pub fn new(report: &'a Report, bug: &'a Bug, account: &Account, context: &Context) -> Self {
        let leading = bug.predicates.first().and_then(|id| find(report, *id));
        let crash = bug.crash.as_ref().and_then(|crash| crash.location());
        let within = crash.map_or(String::new(), |crash| format!(" in `{}`", crash.function));
        let mut story = Self {
            title: format!(
                "{}{within}, {}",
                bug.example.failure,
                count(bug.failing, "failing run")
            ),
            standing: standing(bug, leading),
            finding: leading.map_or_else(
                || {
                    "no condition tells these failures from the passing runs better than chance"
                        .into()
                },
                |leading| format!("`{}` in `{}`", leading.text, leading.location.function),
            ),
            leading,
            marks: marks(bug, leading),
            facts: Vec::new(),
        };
        if let Some(leading) = leading {
            story.tell_evidence(report, bug, leading);
        }
        bug.repairs.iter().for_each(|repair| story.tell("repair", wording::repair(repair)));
        story.tell_crash(bug);
        story.tell_dismissed(report, bug);
        story.tell_reproduction(bug, account, context);
        story
    }

    fn tell(&mut self, topic: &'static str, prose: String) {
        self.facts.push(Fact { topic, body: Body::Prose(prose) });
    }

    fn tell_evidence(&mut self, report: &Report, bug: &Bug, leading: &RankedPredicate) {
        let held = wording::held(bug.counts, bug.failing, report.runs.passing);
        let (contrast, increase) = (wording::contrast(leading.counts), wording::increase(leading));
        self.tell("evidence", format!("{held}."));
        self.tell("evidence", format!("{contrast} ({increase})."));
        if bug.confidence < Confidence::Strong {
            self.tell("evidence", "The evidence is weak: take it as a lead, not an answer.".into());
        }
        self.tell("experiment", wording::forcing(&leading.verdict));
        for origin in bug.origins.iter().take(ORIGINS_SHOWN) {
            self.tell("origin", format!("At {}, {}.", place(&origin.location), origin.event));
        }
    }

    fn tell_crash(&mut self, bug: &Bug) {
        let Some(crash) = &bug.crash else { return };
        wording::crash(crash).into_iter().for_each(|sentence| self.tell("crash", sentence));
        let elsewhere = |(location, runs): &(Location, u64)| {
            format!("{} ({})", place(location), count(*runs, "run"))
        };
        let others: Vec<_> = bug.other_crashes.iter().map(elsewhere).collect();
        if !others.is_empty() {
            self.tell("crash", format!("It also crashes at {}.", some_of(&others, 3)));
        }
    }

    fn tell_dismissed(&mut self, report: &Report, bug: &Bug) {
        let dismissed: Vec<_> = bug.dismissed.iter().filter_map(|id| find(report, *id)).collect();
        // Both verdicts get a share, however many there are of one.
        for verdict in ["gate", "bystander"] {
            let alike = dismissed.iter().filter(|predicate| predicate.verdict.name() == verdict);
            for predicate in alike.take(DISMISSED_SHOWN / 2) {
                let reason = match predicate.verdict {
                    Verdict::Gate(trial) if trial.skipped_work > 0 => "only skips the work",
                    Verdict::Gate(_) => "changes passing runs too",
                    _ => "leaves the failures",
                };
                let mention = mention(predicate);
                self.tell("ruled out", format!("{mention} is a {verdict}: forcing it {reason}."));
            }
        }
    }

    /// On the user's own input, where one is known.
    fn tell_reproduction(&mut self, bug: &Bug, account: &Account, context: &Context) {
        let own = account.specimens.own.as_ref().and_then(|own| own.reproduction.as_ref());
        if let Some(reproduction) = own.or(bug.example.reproduction.as_ref()) {
            let body = Body::Command(shell::reproduce(reproduction, &context.directory));
            self.facts.push(Fact { topic: "reproduce", body });
        }
    }
}

fn standing(bug: &Bug, leading: Option<&RankedPredicate>) -> &'static str {
    match leading.map(|leading| &leading.verdict) {
        None => "no finding",
        Some(Verdict::Cause(_)) => "cause",
        Some(Verdict::Gate(_) | Verdict::Bystander(_)) => "closest lead",
        Some(Verdict::Untested(_)) if bug.confidence == Confidence::Strong => "suspect",
        Some(Verdict::Untested(_)) => "weak lead",
    }
}

fn marks<'a>(bug: &'a Bug, leading: Option<&'a RankedPredicate>) -> Vec<Mark<'a>> {
    let condition = leading.map(|leading| Mark::condition(leading, format!("`{}`", leading.text)));
    let origins = bug.origins.iter().take(ORIGINS_QUOTED).map(|origin| Mark {
        location: &origin.location,
        extent: Extent::Expression,
        part: Part::Origin,
        label: origin.event.clone(),
    });
    let crash = bug.crash.as_ref().and_then(|crash| {
        let label = format!("{} here", crash.kind);
        Some(Mark {
            location: crash.location()?,
            extent: Extent::Postfix,
            part: Part::Crash,
            label,
        })
    });
    let mut marks: Vec<Mark> = Vec::new();
    for mark in condition.into_iter().chain(origins).chain(crash) {
        match marks.iter_mut().find(|earlier| earlier.location == mark.location) {
            Some(earlier) => earlier.label += &format!("; {}", mark.label),
            None => marks.push(mark),
        }
    }
    marks
}
