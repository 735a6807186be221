//! Tries a change on one case after another, each against its control.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use culprit_analyzer::{Signature, describe_failure};
use culprit_format::sites::Role;
use culprit_store::{Ending, FailureRule, Modules, Outcome, Record, Run, absolute_path};

use super::copies::{Copies, Version};
use super::patch::{Patch, Reach};
use super::refusal::Refusal;
use super::tried::{Effect, Tried, TriedCase};
use crate::Execution;
use crate::confirm::rig::Rig;
use crate::confirm::specimen::Specimen;
use crate::difference::Difference;

pub struct Comparison<'a> {
    pub rig: &'a mut Rig,
    pub copies: Copies<'a>,
    pub modules: &'a Modules,
    pub rule: FailureRule,
    pub file: &'a Path,
    pub patch: &'a Patch,
    pub tried: Tried,
    /// The most visits that a failing case paid the line.
    pub most_visits: u64,
}

/// What a run did away from the changed lines, in terms that hold from one build to another.
#[derive(Default, PartialEq)]
struct Footprint {
    /// By site and outcome, with the ends of a value's range.
    outcomes: BTreeMap<(u64, u32), Option<(u64, u64)>>,
    functions: BTreeSet<String>,
}

impl Comparison<'_> {
    /// Leaves out a case whose control does not fail as the program does.
    pub fn try_failing(&mut self, specimen: &Specimen, made_up: bool) -> Result<(), Refusal> {
        // The changed copy comes first, since it is the one that may not build.
        let (changed, tally) = self.copies.run(self.rig, specimen, Version::Changed)?;
        let (control, visited) = self.copies.run(self.rig, specimen, Version::Control)?;
        let original = &specimen.unforced.record.run;
        let fails_alike = |run: &Run| {
            self.rule.judge(run) == Outcome::Failing
                && Signature::of(run) == Signature::of(original)
        };
        if !visited.is_loaded || !fails_alike(&control.record.run) {
            return Ok(());
        }
        self.most_visits = self.most_visits.max(visited.visits);
        let run = &changed.record.run;
        let (effect, detail) = if self.rule.judge(run) == Outcome::Passing {
            let [before, after] =
                [&control, &changed].map(|it| self.footprint(&it.record).functions);
            let mut bypassed: Vec<_> = before.difference(&after).cloned().collect();
            if self.tried.count(Effect::Cured) > 0 {
                bypassed.retain(|name| self.tried.bypassed.contains(name));
            }
            self.tried.bypassed = bypassed;
            (Effect::Cured, matches!(run.ending, Ending::Exit(1..)).then(|| ending(run)))
        } else if !fails_alike(run) {
            (Effect::FailsOtherwise, Some(ending(run)))
        } else if tally.alterations == 0 && self.patch.reach != Reach::Always {
            (Effect::Untouched, None)
        } else {
            (Effect::StillFails, None)
        };
        self.tried.failing.push(TriedCase {
            name: specimen.case.name.clone(),
            made_up,
            effect,
            detail,
        });
        Ok(())
    }

    pub fn try_passing(&mut self, specimen: &Specimen, made_up: bool) -> Result<(), Refusal> {
        let (changed, tally) = self.copies.run(self.rig, specimen, Version::Changed)?;
        if tally.alterations == 0 && self.patch.reach != Reach::Always {
            self.tried.passing_untouched += 1;
            return Ok(());
        }
        let (control, _) = self.copies.run(self.rig, specimen, Version::Control)?;
        let (before, after) = (&control.record.run, &changed.record.run);
        if self.rule.judge(before) != Outcome::Passing {
            return Ok(());
        }
        let (effect, detail) = if self.rule.judge(after) != Outcome::Passing {
            (Effect::Broken, Some(ending(after)))
        } else if before.ending != after.ending {
            (Effect::Changed, Some(ending(after)))
        } else if let Some(difference) = self.difference(specimen, &control, &changed)? {
            (Effect::Changed, Some(difference))
        } else if self.patch.reach != Reach::Diverts
            && self.footprint(&control.record) == self.footprint(&changed.record)
        {
            self.tried.passing_untouched += 1;
            return Ok(());
        } else {
            (Effect::Same, None)
        };
        self.tried.passing.push(TriedCase {
            name: specimen.case.name.clone(),
            made_up,
            effect,
            detail,
        });
        Ok(())
    }

    /// How the output differs, unless it differs from run to run anyway.
    fn difference(
        &mut self,
        specimen: &Specimen,
        control: &Execution,
        changed: &Execution,
    ) -> Result<Option<String>, Refusal> {
        let Some(Difference { line, sides: [was, is] }) =
            Difference::first([&control.stdout, &changed.stdout])
        else {
            return Ok(None);
        };
        let repeats =
            self.copies.run(self.rig, specimen, Version::Control)?.0.stdout == control.stdout;
        Ok(repeats.then(|| format!("line {line} of its output was {was} and is {is}")))
    }

    fn footprint(&self, record: &Record) -> Footprint {
        let mut footprint = Footprint::default();
        for seen in &record.units {
            let Some(unit) = self.modules.unit(seen.unit) else { continue };
            let file = unit.files.iter().position(|file| absolute_path(&unit, file) == self.file);
            let sites = unit.sites().flat_map(|(function, site)| {
                (0..site.shape.outcomes() as u32).map(move |nth| (function, site, nth))
            });
            for ((function, site, nth), outcome) in sites.zip(0..) {
                if seen.outcomes.binary_search(&outcome).is_err() {
                    continue;
                }
                footprint
                    .functions
                    .extend((site.role == Role::Entry).then(|| function.name.clone()));
                if file != Some(site.position.file as usize)
                    || !self.patch.lines.contains(&site.position.line)
                {
                    let ends = seen.values.binary_search_by_key(&outcome, |it| it.outcome).ok();
                    let ends =
                        ends.map(|index| (seen.values[index].least, seen.values[index].greatest));
                    footprint.outcomes.insert((site.id, nth), ends);
                }
            }
        }
        footprint
    }
}

fn ending(run: &Run) -> String {
    match run.crash.as_ref().and_then(|crash| crash.location()) {
        Some(at) => format!("{} at {}:{}", describe_failure(run), at.file, at.line),
        None => describe_failure(run),
    }
}
