//! How far each event is from the start of a chain.
//!
//! Parents come before their children, so one pass from the start backwards finds every shortest
//! path. The same pass finds the writes that did not happen and the tests that a value passed,
//! since both lie between a value's write and its read.

use culprit_format::trace::table::{Action, Style};
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::PointId;
use super::contrast::Contrast;
use super::events::{Event, EventId, Link, Nature};
use super::explanation::Via;
use super::history::Trace;
use super::question::{Focus, Start};
use super::unwritten::{Target, Unwritten};
use super::weights;

/// Distances are kept as whole numbers of these.
const UNIT: f32 = 0.01;

/// How an event bears on the one through which it was reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Edge {
    Value,
    Address,
    Extent,
    Branch,
    Call,
    /// It tested the value, and let it through.
    Test,
    /// Its other side would have written the value.
    Skipped,
    Freed,
    /// It made or picked what was passed on, through many layers.
    Decided,
}

/// The shortest paths from a start to all that it depends on.
pub struct Slice {
    /// `u16::MAX` less the distance, so that untouched pages mean "not reached".
    nearness: Vec<u16>,
    children: Vec<EventId>,
    edges: Vec<u8>,
    /// For a branch that was reached by [`Edge::Skipped`], the write that it kept from happening.
    pub skipped_writes: FxHashMap<EventId, PointId>,
}

/// A value that the chain read, while the sweep is between its write and that read.
#[derive(Clone, Copy)]
struct Watch {
    reader: EventId,
    writer: EventId,
    distance: f32,
}

struct Sweep<'a> {
    trace: &'a Trace,
    contrast: Option<&'a Contrast>,
    slice: Slice,
    /// For each point, the share of an edge's cost that a step to it has.
    discounts: Vec<f32>,
    /// For each point, the least distance of its events so far.
    nearest: Vec<f32>,
    unwritten: Unwritten<'a>,
    watches: FxHashMap<Target, Watch>,
    /// The earliest write that is watched.
    watched_since: EventId,
    /// The branches that have had their say on a read, and the values whose last test is known.
    blamed: FxHashSet<(PointId, EventId)>,
    tested: FxHashSet<EventId>,
}

impl Edge {
    pub fn via(self) -> Via {
        match self {
            Self::Value | Self::Decided => Via::Value,
            Self::Address | Self::Extent => Via::Address,
            Self::Branch | Self::Call | Self::Test => Via::Condition,
            Self::Skipped => Via::Skipped,
            Self::Freed => Via::Freed,
        }
    }
}

impl Slice {
    pub fn distance(&self, event: EventId) -> Option<f32> {
        let nearness = *self.nearness.get(event as usize).filter(|nearness| **nearness != 0)?;
        Some(f32::from(u16::MAX - nearness) * UNIT)
    }

    /// Latest first, each with its distance.
    pub fn events(&self) -> impl Iterator<Item = (EventId, f32)> {
        (1..self.nearness.len() as EventId).rev().filter_map(|id| Some((id, self.distance(id)?)))
    }

    /// The next event on the way to the start, and how this one bears on it.
    pub fn child(&self, event: EventId) -> Option<(EventId, Edge)> {
        use Edge::*;
        let edge = [Value, Address, Extent, Branch, Call, Test, Skipped, Freed, Decided];
        let child = Some(self.children[event as usize]).filter(|child| *child != 0)?;
        Some((child, edge[usize::from(self.edges[event as usize])]))
    }

    #[inline]
    fn offer(&mut self, event: EventId, distance: f32, child: EventId, edge: Edge) -> bool {
        let nearness = (u16::MAX - (distance / UNIT) as u16).max(1);
        let is_nearer = event != 0 && nearness > self.nearness[event as usize];
        if is_nearer {
            let at = event as usize;
            (self.nearness[at], self.children[at], self.edges[at]) = (nearness, child, edge as u8);
        }
        is_nearer
    }
}

pub fn sweep(trace: &Trace, start: &Start, contrast: Option<&Contrast>) -> Slice {
    let last = start.leads.iter().map(|(lead, _)| *lead).fold(start.event, EventId::max);
    let size = last as usize + 1;
    let discount = |count: &u32| 1.0 / (1.0 + weights::FOLDING * ((*count).max(1) as f32).ln());
    let mut sweep = Sweep {
        trace,
        contrast,
        slice: Slice {
            nearness: vec![0; size],
            children: vec![0; size],
            edges: vec![0; size],
            skipped_writes: FxHashMap::default(),
        },
        discounts: trace.executions.iter().map(discount).collect(),
        nearest: vec![f32::INFINITY; trace.code.points.len()],
        unwritten: Unwritten::new(&trace.code),
        watches: FxHashMap::default(),
        watched_since: EventId::MAX,
        blamed: FxHashSet::default(),
        tested: FxHashSet::default(),
    };
    let relaying = if start.is_relayed() { weights::RELAYING } else { 0.0 };
    sweep.slice.offer(start.event, relaying, 0, Edge::Value);
    for (lead, via) in &start.leads {
        let (edge, distance) = match via {
            Via::Freed => (Edge::Freed, weights::FREED),
            Via::Failure => (Edge::Decided, 0.0),
            Via::Value => (Edge::Value, relaying),
            Via::Skipped => (Edge::Skipped, 0.0),
            Via::Address => (Edge::Extent, weights::BLOCK),
            _ => (Edge::Call, 0.0),
        };
        sweep.slice.offer(*lead, distance, start.event, edge);
    }
    for id in (1..=last).rev() {
        let event = trace.events.get(id);
        if matches!(trace.action(id), Action::Branch) {
            sweep.consider_branch(id, event);
        }
        if let Some(distance) = sweep.slice.distance(id) {
            sweep.spread(id, event, distance, (id == start.event).then_some(start.focus));
        }
    }
    sweep.slice
}

impl Sweep<'_> {
    #[inline]
    fn spread(&mut self, id: EventId, event: &Event, distance: f32, focus: Option<Focus>) {
        let trace = self.trace;
        let point = trace.code.point(event.point());
        let nearest = &mut self.nearest[event.point() as usize];
        *nearest = nearest.min(distance);
        // The size of a block that was overrun is as much in question as the index.
        let is_allocator = matches!(
            point.listed.action,
            Action::Allocate { .. } | Action::Reallocate | Action::Reserve
        ) && self.slice.edges[id as usize] == Edge::Extent as u8;
        let is_good_pointer = point.listed.style == Style::Pointer && event.value != 0;
        for (parent, link) in trace.events.parents(id) {
            let (edge, cost) = match (link, focus) {
                (_, Some(Focus::Operand(operand))) if operand != parent => continue,
                (_, Some(Focus::Operand(_))) => (Edge::Value, weights::COPY),
                (Link::Neighbour, _) | (Link::Value, Some(Focus::Address)) => continue,
                (Link::Value, _) if matches!(trace.action(parent), Action::Release) => {
                    (Edge::Freed, weights::FREED)
                }
                (Link::Value, _) if point.listed.is_copy && is_good_pointer => {
                    (Edge::Value, weights::POINTER_COPY)
                }
                (Link::Value, _) if point.listed.is_copy => (Edge::Value, weights::COPY),
                (Link::Value, _) => (Edge::Value, weights::VALUE),
                (Link::Address, Some(Focus::Address)) => (Edge::Address, weights::FAULTING),
                (Link::Extent, _) if is_allocator || focus == Some(Focus::Address) => {
                    (Edge::Extent, weights::FAULTING)
                }
                (Link::Address, _) => (Edge::Address, weights::ADDRESS),
                (Link::Extent, _) => (Edge::Extent, weights::EXTENT),
            };
            let distance = self.step(id, parent, distance, cost, edge);
            if distance < weights::WATCHED {
                self.watch(id, parent, link, distance);
            }
        }
        let branch = match focus {
            Some(Focus::Reaching) => 0.0,
            _ if self.slice.edges[id as usize] == Edge::Decided as u8 => weights::DECIDING,
            _ => weights::BRANCH,
        };
        self.step(id, event.branch, distance, branch, Edge::Branch);
        let is_on_stack = focus.is_some()
            || [Edge::Call, Edge::Freed, Edge::Decided]
                .map(|it| it as u8)
                .contains(&self.slice.edges[id as usize]);
        let call = if is_on_stack { weights::CALLER } else { weights::CALL };
        self.step(id, event.call, distance, call, Edge::Call);
    }

    /// Offers a parent a path through its child. A step within a statement is free, and one to code
    /// that runs all the time is cheap, which folds loops, helpers and an interpreter's dispatch.
    #[inline]
    fn step(
        &mut self,
        child: EventId,
        parent: EventId,
        distance: f32,
        cost: f32,
        edge: Edge,
    ) -> f32 {
        let (trace, events) = (self.trace, &self.trace.events);
        let (from, to) = (events.get(child), events.get(parent));
        let (from_point, to_point) = (trace.code.point(from.point()), trace.code.point(to.point()));
        let is_same_statement = from_point.line == to_point.line && from.call == to.call;
        let is_free = edge == Edge::Value
            && is_same_statement
            && matches!(
                to_point.listed.action,
                Action::Load(_) | Action::Read | Action::Result { .. }
            );
        let mut cost = if is_free { 0.0 } else { cost * self.discounts[to.point() as usize] };
        if from.point() == to.point() {
            cost = 0.0;
        } else if self.nearest[to.point() as usize] <= distance {
            cost *= weights::REVISIT;
        }
        if self.contrast.is_some_and(|contrast| contrast.shares(trace, to)) {
            cost *= weights::SHARED_STEP;
        } else if self.contrast.is_some_and(Contrast::is_of_good_build) {
            cost *= weights::UNSHARED_STEP;
        }
        self.slice.offer(parent, distance + cost, child, edge);
        distance + cost
    }

    fn watch(&mut self, reader: EventId, writer: EventId, link: Link, distance: f32) {
        let (trace, written) = (self.trace, self.trace.events.get(writer));
        let (read, function) = (trace.point_of(reader), trace.point_of(writer).function);
        let target = match (&read.listed.action, trace.action(writer)) {
            (Action::Load(_), _) if link == Link::Value && read.name != 0 => {
                Target::Place(read.name)
            }
            _ if written.nature() == Nature::Unassigned => {
                Target::Local(function, written.value as u32)
            }
            (_, Action::Assign { local }) => Target::Local(function, *local),
            _ => return,
        };
        // A local is unassigned since its frame began.
        let writer = if written.nature() == Nature::Unassigned { written.call } else { writer };
        let watch = Watch { reader, writer, distance };
        let known = self.watches.entry(target).or_insert(watch);
        if known.writer >= reader || known.distance > distance {
            *known = watch;
        }
        self.watched_since = self.watched_since.min(writer);
    }

    fn consider_branch(&mut self, id: EventId, branch: &Event) {
        let trace = self.trace;
        // A test reads a value through a load, or else directly from its local.
        let behind = |parent: EventId| match trace.action(parent) {
            Action::Load(_) => trace.events.parent(parent, Link::Value).unwrap_or(0),
            _ => parent,
        };
        for value in trace.events.parents(id).map(|(parent, _)| behind(parent)) {
            if let Some(distance) = self.slice.distance(value).filter(|it| *it < weights::WATCHED)
                && let Some((user, _)) = self.slice.child(value)
                && self.tested.insert(value)
            {
                self.slice.offer(id, distance + weights::TEST, user, Edge::Test);
            }
        }

        if id < self.watched_since {
            return;
        }
        let writes = self.unwritten.by_other_side(branch.point(), branch.value != 0);
        for (target, write) in writes.iter() {
            let Some(watch) =
                self.watches.get(target).filter(|it| (it.writer..it.reader).contains(&id))
            else {
                continue;
            };
            let is_other_frame = matches!(target, Target::Local(..))
                && !trace.events.calls(watch.reader).take(2).any(|call| call == branch.call)
                && branch.call != 0;
            if !is_other_frame && self.blamed.insert((branch.point(), watch.reader)) {
                let doubt = weights::SKIPPED_BREADTH * (writes.len() as f32).ln();
                let distance = watch.distance + weights::SKIPPED + doubt;
                if self.slice.offer(id, distance, watch.reader, Edge::Skipped) {
                    self.slice.skipped_writes.insert(id, *write);
                }
            }
        }
    }
}
