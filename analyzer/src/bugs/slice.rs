//! Traces values back through one failing run.
//!
//! The graph says which steps could have fed a step; the run's timeline says which of them ran, and
//! which ran last. Suspicion flows backwards along those edges and fades with each one.

use std::collections::BinaryHeap;

use culprit_format::sites::{Action, Source};
use culprit_store::Times;
use rustc_hash::FxHashMap;

use crate::program::catalog::Catalog;
use crate::program::graph::{Graph, Step, StepIndex};
use crate::runs::counted::CountedRuns;
use crate::runs::timeline::Timeline;

/// What is left of suspicion after following a value to the line that made it.
const DATA: f64 = 0.8;
/// After going to the condition that let a step run.
const CONTROL: f64 = 0.6;
/// After going from a function to its call.
const CALL: f64 = 0.5;
/// After a hop that stays within one statement.
const SAME_LINE: f64 = 0.98;
/// Suspicion below this share of the strongest seed is dropped.
const FAINTEST: f64 = 0.01;
/// A step's witness may come this many probes after the step that reads it.
const WITNESS_LAG: u64 = 2;

/// A step at a time in the run, and how much suspicion it carries.
#[derive(Clone, Copy, Debug)]
pub struct Lead {
    pub step: StepIndex,
    pub time: u64,
    pub weight: f64,
}

pub struct Slicer<'a> {
    catalog: &'a Catalog<'a>,
    graph: &'a Graph<'a>,
    pub timeline: &'a Timeline,
}

impl<'a> Slicer<'a> {
    /// For one of the studied failures.
    pub fn of(counted: &'a CountedRuns<'a>, failure: usize) -> Self {
        let CountedRuns { catalog, graph, .. } = counted;
        Self { catalog, graph, timeline: counted.timeline(failure) }
    }

    /// The weight with which each step is reached from the seeds, by its best path.
    pub fn spread(&self, seeds: Vec<Lead>) -> FxHashMap<StepIndex, f64> {
        let faintest = seeds.iter().map(|seed| seed.weight).fold(0.0, f64::max) * FAINTEST;
        // Positive floats order as their bits do.
        let key = |lead: Lead| (lead.weight.to_bits(), lead.time, lead.step);
        let mut queue: BinaryHeap<_> = seeds.into_iter().map(key).collect();
        let mut weights = FxHashMap::default();
        while let Some((bits, time, step)) = queue.pop() {
            let lead = Lead { step, time, weight: f64::from_bits(bits) };
            if weights.contains_key(&step) {
                continue;
            }
            weights.insert(step, lead.weight);
            let next = self.operands(lead).into_iter().chain(self.guards(lead));
            let fresh =
                next.filter(|next| next.weight > faintest && !weights.contains_key(&next.step));
            queue.extend(fresh.map(key));
        }
        weights
    }

    /// The steps that may have given `lead` its operands.
    pub fn operands(&self, lead: Lead) -> Vec<Lead> {
        let step = self.graph.step(lead.step);
        let within = |index: &u32| self.graph.within(step.function, *index);
        let mut found = Vec::new();
        // Definitions of one variable compete; different variables do not.
        let mut rivals: Vec<(Option<&str>, Vec<StepIndex>)> = Vec::new();
        for source in &step.table.reads {
            match source {
                Source::Step(index) => {
                    let target = match &self.graph.step(within(index)).table.action {
                        Action::Assign { target, .. } => Some(target.as_str()),
                        _ => None,
                    };
                    match rivals.iter_mut().find(|(name, _)| target.is_some() && *name == target) {
                        Some((_, steps)) => steps.push(within(index)),
                        None => rivals.push((target, vec![within(index)])),
                    }
                }
                Source::Memory(place) => {
                    let writers = self.graph.writers(step.function, *place, self.catalog);
                    found.extend(self.latest(writers.into_iter(), lead, DATA));
                }
                Source::Parameter(position) => {
                    found.extend(self.callers(lead, DATA).into_iter().filter_map(|call| {
                        let caller = self.graph.step(call.step);
                        let Action::Call { arguments, .. } = &caller.table.action else {
                            return None;
                        };
                        let argument = *arguments.get(*position as usize)?;
                        Some(Lead { step: self.graph.within(caller.function, argument), ..call })
                    }));
                }
            }
        }
        for (_, steps) in rivals {
            found.extend(self.latest(steps.into_iter(), lead, DATA));
        }
        if let Action::Call { arguments, .. } = &step.table.action {
            let mut returns =
                self.callees(step).flat_map(|callee| self.graph.returns(callee)).peekable();
            // What a library function gives back depends on its arguments in ways we cannot see.
            let fade = if returns.peek().is_none() { 1.0 } else { CALL };
            found.extend(self.latest(returns.copied(), lead, DATA));
            let argument = |index| Lead { step: within(index), weight: lead.weight * fade, ..lead };
            found.extend(arguments.iter().map(argument));
        }
        found
    }

    /// The conditions that let `lead` run or, if it always does, the calls of its function.
    fn guards(&self, lead: Lead) -> Vec<Lead> {
        let step = self.graph.step(lead.step);
        if step.table.guards.is_empty() {
            return self.callers(lead, CALL);
        }
        let guards = step.table.guards.iter().map(|&guard| self.graph.within(step.function, guard));
        self.latest(guards, lead, CONTROL)
    }

    fn callers(&self, lead: Lead, fade: f64) -> Vec<Lead> {
        let function = self.graph.step(lead.step).function;
        let entered = self.entered(function).unwrap_or_default();
        let at_entry = Lead { time: lead.time.min(entered.last), ..lead };
        let direct =
            self.graph.calls(Some(function)).iter().filter(|&&call| {
                self.callees(self.graph.step(call)).any(|callee| callee == function)
            });
        // A call through a pointer is the caller if it was the last thing to run before an entry.
        let indirect = self.graph.calls(None).iter().filter(|&&call| {
            self.timeline.of(self.graph.step(call).ran).is_some_and(|call| {
                let just_before = |call: u64, entry: u64| {
                    (1..=2 * WITNESS_LAG).contains(&entry.wrapping_sub(call))
                };
                just_before(call.last, entered.last) || just_before(call.first, entered.first)
            })
        });
        self.latest(direct.chain(indirect).copied(), at_entry, fade)
    }

    /// What a step calls. Of namesakes in other units that ran, one that its own unit never calls
    /// is the exported one.
    fn callees(&self, step: &Step) -> impl Iterator<Item = u32> {
        let is_exported = |&function: &u32| {
            !self.graph.is_called_at_home(function) && self.entered(function).is_some()
        };
        let is_decided = step.callees.len() > 1 && step.callees.iter().any(is_exported);
        step.callees.iter().copied().filter(move |callee| !is_decided || is_exported(callee))
    }

    fn entered(&self, function: u32) -> Option<Times> {
        self.timeline.of(self.catalog.functions[function as usize].entered)
    }

    /// Shares `lead`'s suspicion among the candidates that ran before it, the latest getting most.
    fn latest(
        &self,
        candidates: impl Iterator<Item = StepIndex>,
        lead: Lead,
        fade: f64,
    ) -> Vec<Lead> {
        let horizon = lead.time.saturating_add(WITNESS_LAG);
        let mut ran: Vec<(u64, StepIndex)> = candidates
            .filter_map(|step| {
                let times = self.timeline.of(self.graph.step(step).ran)?;
                (times.first <= horizon).then_some((times.last, step))
            })
            .collect();
        ran.sort_unstable_by(|a, b| b.cmp(a));
        // Those that also ran later may each have been the last before this time.
        let unsure = ran.iter().take_while(|(last, _)| *last > horizon).count();
        let line = self.graph.step(lead.step).line;
        let lead_to = |(place, (last, step)): (usize, (u64, StepIndex))| {
            let rank = if place < unsure { unsure } else { place + 1 };
            let same_line = self.graph.step(step).line == line;
            let weight =
                lead.weight * if same_line { SAME_LINE } else { fade } / (rank as f64).sqrt();
            // A call's witness runs before it, but what the call returned came after.
            let is_call = matches!(self.graph.step(step).table.action, Action::Call { .. });
            Lead {
                step,
                time: if same_line && is_call { lead.time } else { last.min(lead.time) },
                weight,
            }
        };
        ran.into_iter().enumerate().map(lead_to).collect()
    }
}
