//! Chooses the few events of a slice that tell its story.
//!
//! The chain is the paths from the start to the best lines. Along each path, copies, helpers and
//! further turns of a loop are folded away.

use culprit_format::trace::table::Action;
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::PointId;
use super::contrast::Contrast;
use super::events::{EventId, Link, Nature};
use super::explanation::{MAX_LINES, MAX_STEPS, Step, Via};
use super::history::Trace;
use super::question::{Focus, Start};
use super::reading::Suspect;
use super::sweep::{Edge, Slice};

/// The chain leads to this many of the best lines, as far as it has room.
const LEADING_LINES: usize = 10;
/// It leaves out those that cost this much more than the best, but for their neighbours.
const LEADING_MARGIN: f32 = 5.0;
/// The most steps between one of them and the rest of the chain.
const MAX_BETWEEN: usize = 4;
/// So many of the last statements to pass on the failing value are always shown, and its origin if
/// that is no further than this.
const LATEST_WRITERS: usize = 3;
const MAX_HISTORY_DISTANCE: f32 = 8.0;
/// How many of the best lines are searched for the place where a passing run went another way.
const PARTING_LINES: usize = 200;
const MAX_OTHER_WRITES: usize = 3;

pub struct Chain<'a> {
    pub trace: &'a Trace,
    pub slice: &'a Slice,
    pub start: &'a Start,
    pub contrast: Option<&'a Contrast>,
}

impl Chain<'_> {
    /// It passes through the `goals`, if there are any, in place of the best of the `suspects`.
    pub fn steps(&self, suspects: &[Suspect], goals: &[EventId]) -> Vec<Step> {
        let (trace, parting) = (self.trace, self.parting(suspects));
        let ranks: FxHashMap<_, _> =
            suspects.iter().take(MAX_LINES).map(|it| it.line).zip(0..).collect();
        let mut shown = vec![self.start.event];
        let mut show = |event: EventId, most_between: usize| {
            let is_hidden = trace.line(event) == 0 || trace.is_in_test(event);
            if shown.len() == MAX_STEPS || is_hidden || !self.is_new(&shown, event) {
                return;
            }
            let mut between: Vec<_> =
                self.path(event).take_while(|it| !shown.contains(it)).collect();
            shown.push(event);
            between.retain(|it| ranks.contains_key(&trace.line(*it)) && self.is_telling(*it));
            between.sort_by_key(|it| ranks[&trace.line(*it)]);
            let room = MAX_STEPS.min(shown.len() + most_between);
            for event in between {
                if shown.len() < room && self.is_new(&shown, event) {
                    shown.push(event);
                }
            }
        };
        let history = self.history();
        history.iter().take(LATEST_WRITERS).for_each(|event| show(*event, 0));
        self.start.leads.iter().for_each(|(lead, _)| show(*lead, 0));
        goals.iter().for_each(|goal| show(self.statement(*goal), MAX_BETWEEN));
        history.last().into_iter().for_each(|origin| show(*origin, MAX_BETWEEN));
        parting.into_iter().for_each(|branch| show(branch, MAX_BETWEEN));
        let worst = suspects.first().map_or(0.0, |best| best.cost) + LEADING_MARGIN;
        let leading =
            suspects.iter().filter(|it| goals.is_empty() && it.event != 0 && it.own_cost < worst);
        let leading = leading.take(LEADING_LINES);
        leading.for_each(|suspect| show(self.statement(suspect.event), MAX_BETWEEN));
        self.unwritten_sources(&history).for_each(|event| show(event, 0));
        for guard in shown.clone().into_iter().filter_map(|event| self.guard(event)) {
            if shown.len() < MAX_STEPS && self.is_new(&shown, guard) {
                shown.push(guard);
            }
        }

        shown[1..].sort_unstable_by(|a, b| b.cmp(a));
        let visits = self.visits(&shown);
        let step = |(index, event): (usize, &EventId)| {
            let mut step = self.step(*event, &shown[..index], visits[index]);
            if Some(*event) == parting {
                step.deed += match self.contrast.is_some_and(Contrast::is_of_good_build) {
                    true => ", which never happens in the good build",
                    false => ", which never happens in the passing run",
                };
            }
            step
        };
        shown.iter().enumerate().map(step).collect()
    }

    /// A line is shown once, unless it also brings a value in from outside.
    fn is_new(&self, shown: &[EventId], event: EventId) -> bool {
        let key = |event: EventId| (self.trace.line(event), self.is_source(event));
        shown.iter().all(|other| key(*other) != key(event))
    }

    /// The test that chose which of its results a function returns.
    fn guard(&self, event: EventId) -> Option<EventId> {
        let (trace, own) = (self.trace, self.trace.events.get(event));
        let is_result =
            matches!(trace.action(event), Action::Assign { .. } | Action::Return { .. })
                && trace.text(event).ends_with("()");
        Some(own.branch).filter(|branch| {
            is_result
                && self.slice.distance(*branch).is_some()
                && trace.events.get(*branch).call == own.call
                && trace.value(*branch).is_some()
                && self.is_telling(*branch)
        })
    }

    fn is_source(&self, event: EventId) -> bool {
        matches!(self.trace.events.get(event).nature(), Nature::InputByte | Nature::Outside)
    }

    /// The events between one and the start, that included.
    fn path(&self, event: EventId) -> impl Iterator<Item = EventId> {
        let child = |event: &EventId| self.slice.child(*event).map(|(child, _)| child);
        std::iter::successors(child(&event), child)
    }

    /// A load stands for the statement that it is part of.
    fn statement(&self, event: EventId) -> EventId {
        let is_load = |event: &EventId| {
            matches!(self.trace.action(*event), Action::Load(_)) && !self.is_source(*event)
        };
        let on_line =
            self.path(event).take_while(|it| self.trace.line(*it) == self.trace.line(event));
        [event].into_iter().chain(on_line).find(|it| !is_load(it)).unwrap_or(event)
    }

    fn is_telling(&self, event: EventId) -> bool {
        let trace = self.trace;
        let is_named = trace.line(event) != 0 && !trace.text(event).is_empty();
        !trace.is_in_test(event)
            && (self.is_source(event) || is_named && self.statement(event) == event)
    }

    /// The statements that the failing value came through, back to where it was made.
    fn history(&self) -> Vec<EventId> {
        let (trace, start) = (self.trace, self.start.event);
        let source = |&event: &EventId| {
            let is_ours = |parent: &EventId| {
                self.slice.child(*parent).is_some_and(|(child, _)| child == event)
            };
            let parents = trace
                .events
                .parents(event)
                .filter(|(_, link)| *link == Link::Value || event == start);
            let branch =
                Some(trace.events.get(event).branch).filter(|it| event == start && *it != 0);
            // Of several operands, the one that changed last. What a library function read says
            // more than the arguments that its result stands for.
            let is_reading = matches!(trace.action(event), Action::Read);
            let merit = |parent: &EventId| {
                (
                    !is_reading
                        || trace.line(*parent) != trace.line(event)
                        || matches!(trace.action(*parent), Action::Copy { .. }),
                    *parent,
                )
            };
            let operand = parents.map(|(parent, _)| parent).filter(is_ours).max_by_key(merit);
            if self.start.focus == Focus::Reaching {
                branch.or(operand)
            } else {
                operand.or(branch)
            }
        };
        let is_near = |event: &EventId| {
            self.slice.distance(*event).is_some_and(|it| it < MAX_HISTORY_DISTANCE)
        };
        let events = std::iter::successors(source(&start), source).take_while(is_near);
        let is_elsewhere = |event: &EventId| self.is_new(&[start], *event);
        let mut history: Vec<_> =
            events.filter(|event| self.is_telling(*event) && is_elsewhere(event)).collect();
        history.dedup_by_key(|event| (trace.line(*event), self.is_source(*event)));
        history
    }

    /// The branches that kept the latest of those statements from being overwritten.
    fn unwritten_sources(&self, history: &[EventId]) -> impl Iterator<Item = EventId> {
        let readers: Vec<_> = history.first().into_iter().flat_map(|it| self.path(*it)).collect();
        let mut branches: Vec<_> = self.slice.skipped_writes.keys().copied().collect();
        branches.retain(|it| {
            self.slice
                .child(*it)
                .is_some_and(|(child, edge)| edge == Edge::Skipped && readers.contains(&child))
        });
        branches.sort_unstable();
        branches.into_iter().rev().take(LATEST_WRITERS)
    }

    /// The first branch, among the best lines, at which this run leaves the passing one's ways.
    fn parting(&self, suspects: &[Suspect]) -> Option<EventId> {
        let (trace, contrast) = (self.trace, self.contrast?);
        let lines: FxHashSet<_> = suspects.iter().take(PARTING_LINES).map(|it| it.line).collect();
        let parts = |event: &EventId| {
            matches!(trace.action(*event), Action::Branch)
                && lines.contains(&trace.line(*event))
                && contrast.parts_at(trace.events.get(*event))
        };
        self.slice.events().map(|(event, _)| event).filter(parts).last()
    }

    fn visits(&self, shown: &[EventId]) -> Vec<u64> {
        let trace = self.trace;
        let counted = |event: &EventId| {
            let own = trace.events.get(*event);
            if trace.is_passing(own) { own.call } else { *event }
        };
        let counted: Vec<_> = shown.iter().map(counted).collect();
        let mut visits = vec![1; shown.len()];
        trace.each_visit(
            &shown.iter().map(|event| trace.line(*event)).collect(),
            |event, number| {
                counted
                    .iter()
                    .zip(&mut visits)
                    .filter(|(it, _)| **it == event)
                    .for_each(|(_, visit)| *visit = number);
            },
        );
        visits
    }

    fn step(&self, event: EventId, earlier: &[EventId], visit: u64) -> Step {
        let trace = self.trace;
        let (mut via, mut folded, mut feeds) = (Via::Failure, 0, Vec::new());
        let (mut current, mut line) = (event, trace.line(event));
        while let Some((child, edge)) = self.slice.child(current) {
            // What a value decides in the end is how it bears on the next step.
            via = match (via, edge) {
                (Via::Failure, _) => edge.via(),
                (_, Edge::Skipped) => via.max(Via::Condition),
                _ => via.max(edge.via()),
            };
            if let Some(index) = earlier.iter().position(|it| *it == child) {
                folded -= u64::from(folded > 0 && line == trace.line(child));
                feeds.push(index);
                break;
            }
            if ![0, line].contains(&trace.line(child)) {
                (folded, line) = (folded + 1, trace.line(child));
            }
            current = child;
        }
        let deed = match via {
            Via::Failure => self.start.summary.clone() + &trace.operand_note(event),
            _ => self.deed(event),
        };
        let subject = match self.start.focus {
            Focus::Operand(operand) if via == Via::Failure => operand,
            _ => event,
        };
        let (text, value) = (trace.text(subject), trace.value(subject));
        Step { location: trace.location(event), visit, text, value, deed, via, feeds, folded }
    }

    fn deed(&self, event: EventId) -> String {
        let (trace, deed) = (self.trace, self.trace.deed(event) + &self.trace.operand_note(event));
        if let Some(guard) = self.guard(event).filter(|it| trace.line(*it) == trace.line(event)) {
            return format!("{deed}, since {}", trace.deed(guard) + &trace.operand_note(guard));
        }
        let Some((child, edge)) = self.slice.child(event) else { return deed };
        match (edge, trace.action(event)) {
            (Edge::Freed, Action::Reallocate) => {
                format!("`{}` moves the block, and frees the old one", trace.text(event))
            }
            (Edge::Freed, Action::Release) => deed + &self.releasing_call(event, child),
            (Edge::Skipped, _) => {
                let Some(&write) = self.slice.skipped_writes.get(&event) else { return deed };
                let target = trace.code.point(write);
                let name = trace.code.text(target.function, target.listed.text);
                let (place, read) = (self.trace.place_of_point(write), trace.text(child));
                match target.listed.action {
                    Action::Call { .. } => format!(
                        "{deed}, which skips `{name}(...)` at {place}, a writer of `{read}`"
                    ),
                    _ => format!("{deed}, which skips the write to `{name}` at {place}"),
                }
            }
            (Edge::Test, _) => format!("{deed}: the last test of a value that is used after it"),
            (Edge::Value, Action::Allocate { .. } | Action::Reallocate | Action::Reserve)
                if matches!(trace.action(child), Action::Load(_)) =>
            {
                let read = super::wording::quoted(&trace.text(child), "the part that is read");
                format!(
                    "{deed}; instrumented code does not set {read} after that{}",
                    self.other_writes(child)
                )
            }
            _ => deed,
        }
    }

    /// The first call that led to a release and not to the use, since `free` is mostly in a wrapper.
    fn releasing_call(&self, release: EventId, used: EventId) -> String {
        let (trace, events) = (self.trace, &self.trace.events);
        let shared: FxHashSet<_> = events.calls(used).collect();
        let own = events.calls(release).take_while(|call| !shared.contains(call));
        let Some(outermost) = own.last() else { return String::new() };
        let (text, place) = (trace.text(outermost), trace.location(outermost));
        let call = super::wording::quoted(&text, "the call");
        format!(", during {call} at {}:{}", place.file, place.line)
    }

    /// Where other objects of its kind got the field that a load finds unset.
    fn other_writes(&self, load: EventId) -> String {
        let (trace, place) = (self.trace, self.trace.point_of(load).name);
        let ran = |id: PointId| {
            trace.executions[id as usize] > 0 || self.contrast.is_some_and(|it| it.ran(id))
        };
        let writes = (0..).zip(&trace.code.points).filter(|(id, point)| {
            place != 0
                && point.name == place
                && matches!(point.listed.action, Action::Store(_))
                && ran(*id)
        });
        let places: Vec<_> =
            writes.take(MAX_OTHER_WRITES).map(|(id, _)| self.trace.place_of_point(id)).collect();
        if places.is_empty() {
            String::new()
        } else {
            format!(", as it does for others at {}", places.join(", "))
        }
    }
}
