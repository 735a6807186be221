//! Tells a run that was cured from one that merely skipped the work.

use culprit_analyzer::{Experiment, Signature};
use culprit_format::sites::Shape;
use culprit_store::{Ending, Judgement, Record};
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Code, SiteId, ticks, times_of};

/// A cure may bypass this many sites: the statement that went wrong, and its parts.
const FEW_SITES: usize = 2;
/// Or this many evaluations of them.
const FEW_TICKS: u64 = 12;
/// The share of what the failure did after the predicate held that a cure may bypass.
const LOST_AFTERWARDS: f64 = 0.5;
/// The share of what every passing run does that it may bypass.
const LOST_ROUTINE: f64 = 0.15;

/// What the program normally gets done.
pub struct Work {
    /// The sites that every passing run reached.
    routine: Vec<SiteId>,
    usual_endings: Vec<Ending>,
}

/// A case's run without a change and with it.
pub struct Contrast<'a> {
    pub code: &'a Code,
    pub experiment: &'a Experiment,
    pub before: &'a Record,
    pub after: &'a Record,
    /// The clock at the first changed evaluation, or thereabouts.
    pub onset: u64,
    /// The sites that were reached with the change.
    done: FxHashMap<SiteId, u64>,
}

impl Work {
    pub fn new<'a>(code: &Code, passing: impl Iterator<Item = &'a Record> + Clone) -> Self {
        let usual_endings = passing.clone().map(|record| record.run.ending).collect();
        let reached =
            passing.map(|record| code.first_reached(record).into_keys().collect::<FxHashSet<_>>());
        let routine = reached.reduce(|all, one| &all & &one).unwrap_or_default();
        Self { routine: routine.into_iter().collect(), usual_endings }
    }

    /// Whether a cured run passes only because it left out what the failure was doing.
    pub fn was_skipped(&self, cure: &Contrast) -> bool {
        let ending = cure.after.run.ending;
        let refused = matches!(ending, Ending::Exit(1..)) && !self.usual_endings.contains(&ending);
        // The strict case of the ordering runs the same code, so that code is not what is wrong.
        let is_excused = cure.experiment.is_boundary || cure.is_known_right();
        // With no passing run to show what the work is, it is the statement that failed.
        let avoids_scene = cure.avoids_scene(self.usual_endings.is_empty());
        refused
            || (!is_excused && (avoids_scene || cure.loses_what_followed()))
            || cure.loses(&self.routine, LOST_ROUTINE)
            || cure.is_cut_short()
    }
}

impl<'a> Contrast<'a> {
    /// `from_last` is whether the change began at the last evaluations rather than at the first.
    pub fn new(
        code: &'a Code,
        experiment: &'a Experiment,
        [before, after]: [&'a Record; 2],
        from_last: bool,
    ) -> Self {
        let times = experiment.outcomes.iter().filter_map(|&outcome| times_of(before, outcome));
        let onset =
            if from_last { times.map(|it| it.last).max() } else { times.map(|it| it.first).min() };
        let mut done = code.first_reached(after);
        // A forced counter records nothing.
        done.extend(experiment.outcomes.iter().filter_map(|&it| Some((code.site_of(it)?, 0))));
        Self { code, experiment, before, after, onset: onset.unwrap_or(0), done }
    }

    /// Whether most of the code that was first reached after the onset is no longer reached.
    pub fn loses_what_followed(&self) -> bool {
        let reached = self.code.first_reached(self.before).into_iter();
        let afterwards: Vec<_> = reached.filter(|it| it.1 > self.onset).map(|it| it.0).collect();
        self.loses(&afterwards, LOST_AFTERWARDS)
    }

    pub fn loses_some_code(&self) -> bool {
        self.loses(&Vec::from_iter(self.code.first_reached(self.before).into_keys()), 0.0)
    }

    /// How many ticks the run went on for after the onset, without the change and with it.
    fn efforts(&self) -> [u64; 2] {
        let end = self.before.failed_at.unwrap_or_else(|| ticks(self.before));
        [end, ticks(self.after)].map(|end| end.saturating_sub(self.onset))
    }

    /// Whether another edge ends the run far sooner than the failure did. The same code may be
    /// reached, but most of the input is then left unread.
    pub fn is_cut_short(&self) -> bool {
        let site = self.experiment.outcomes.first().and_then(|&it| self.code.site_of(it));
        let is_value =
            site.is_some_and(|it| matches!(self.code.locate(it).1.shape, Shape::Value { .. }));
        let ran_away = matches!(self.before.run.ending, Ending::Timeout | Ending::Killed(_))
            || Signature::of(&self.before.run) == Signature::StackOverflow;
        let [before, after] = self.efforts();
        !is_value && !ran_away && !self.is_known_right() && before > 2 * after + FEW_TICKS
    }

    fn is_known_right(&self) -> bool {
        self.after.run.judgement == Some(Judgement::Accepted)
    }

    /// The scene is the function that crashed or, `narrowly`, the line.
    fn avoids_scene(&self, narrowly: bool) -> bool {
        let crash = self.before.run.crash.as_ref().and_then(|crash| crash.location());
        let Some(at) = crash else { return false };
        let is_there =
            |site: &&SiteId| !narrowly || self.code.locate(**site).1.position.line == at.line;
        let sites = self.code.sites_in(&at.file, &at.function).unwrap_or_default();
        let mut scene = sites.iter().filter(is_there).peekable();
        scene.peek().is_some() && !scene.any(|site| self.done.contains_key(site))
    }

    fn loses(&self, sites: &[SiteId], share: f64) -> bool {
        let lost = sites.iter().filter(|site| !self.done.contains_key(site)).count();
        lost > FEW_SITES && lost as f64 > share * sites.len() as f64
    }
}
