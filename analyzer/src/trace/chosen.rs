//! Where a text was chosen, if the run printed one that it had ready.
//!
//! A literal, a word of the input or an interned string has the same bytes in a run that is right.
//! What went wrong is which was taken, so the search leaves the bytes and follows their address.

use culprit_format::trace::table::{Action, Style};

use super::events::{EventId, Link, Nature};
use super::history::Trace;

/// A read fetches an old value if that was written so many times as long ago as it was read.
const STALE: f32 = 8.0;
/// Added to each age, since the printing itself takes some events.
const LEAST_AGE: f32 = 200.0;
const MOST_FETCHES: usize = 8;

/// Asks about what was printed at one moment.
pub struct Provenance<'a> {
    trace: &'a Trace,
    now: EventId,
    /// The first use of the input. Until then all runs do the same.
    start_up: EventId,
    /// Where the line before ended. A text that is older may be shared with an earlier line.
    last_line: EventId,
}

/// Where a value comes from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    /// This read found it ready.
    Fetched(EventId),
    Made(EventId),
}

impl<'a> Provenance<'a> {
    pub fn new(trace: &'a Trace, now: EventId, last_line: EventId) -> Self {
        let first_use = (1..now).find(|id| trace.events.get(*id).nature() == Nature::InputByte);
        Self { trace, now, start_up: first_use.unwrap_or(0), last_line }
    }

    /// The event that made the bytes which `holder` passes on.
    pub fn maker(&self, holder: EventId) -> EventId {
        *self.passings(holder).last().unwrap_or(&holder)
    }

    /// Whether an event comes after the start-up.
    pub fn is_own(&self, event: EventId) -> bool {
        event >= self.start_up
    }

    /// Whether the bytes are older than the run's input, or than the program.
    pub fn is_constant(&self, holder: EventId) -> bool {
        let maker = self.maker(holder);
        maker < self.start_up || self.is_static(maker)
    }

    /// The statements that picked the text which `holder` passes on, the earliest first. None did, if
    /// it was made for the occasion.
    pub fn choosers(&self, holder: EventId) -> Vec<EventId> {
        let maker = self.maker(holder);
        let is_ready = self.is_constant(holder) || self.is_input(maker) || maker < self.last_line;
        let mut origin = self.origin(holder);
        if !is_ready || matches!(origin, Origin::Made(_)) {
            return Vec::new();
        }
        let mut choosers = Vec::new();
        for _ in 0..MOST_FETCHES {
            let (Origin::Fetched(event) | Origin::Made(event)) = origin;
            let next = match origin {
                Origin::Fetched(_) => self.origin_of_address(event),
                Origin::Made(_) => self.base(event).map(|base| self.origin(base)),
            };
            if next.is_none() || matches!(origin, Origin::Made(_)) {
                choosers.insert(0, event);
            }
            let Some(next) = next else { break };
            origin = next;
        }
        choosers.retain(|event| *event >= self.start_up && self.trace.line(*event) != 0);
        choosers
    }

    /// An event, and the earlier ones from which it has its value unchanged or moved by a constant.
    fn passings(&self, event: EventId) -> Vec<EventId> {
        let source = |&event: &EventId| {
            let point = &self.trace.point_of(event).listed;
            let passes_on = match point.action {
                Action::Allocate { .. } | Action::Reallocate | Action::Write => false,
                Action::Output | Action::Keep | Action::Pass | Action::Receive { .. } => true,
                Action::Result { .. } | Action::Merge { .. } => true,
                Action::Call { .. } => self.trace.events.get(event).nature() == Nature::Variadic,
                _ => point.is_copy || point.style == Style::Pointer,
            };
            let mut values = self.trace.events.parents(event).filter(|it| it.1 == Link::Value);
            let (first, _) = values.next().filter(|_| passes_on)?;
            values.next().is_none().then_some(first)
        };
        std::iter::successors(Some(event), source).collect()
    }

    fn origin(&self, event: EventId) -> Origin {
        let path = self.passings(event);
        let own = &path[..path.partition_point(|it| *it >= self.start_up).max(1)];
        let last = own[own.len() - 1];
        if last < self.start_up || own.len() < path.len() || self.is_static(last) {
            return Origin::Fetched(last);
        }
        let age = |event: EventId| self.now.saturating_sub(event) as f32 + LEAST_AGE;
        let reads = own.windows(2).filter(|pair| self.is_read(pair[0]));
        let jumps = reads.map(|pair| (age(pair[1]) / age(pair[0]), pair[0]));
        let stalest = jumps.filter(|(jump, _)| *jump >= STALE).max_by(|a, b| a.0.total_cmp(&b.0));
        stalest.map_or(Origin::Made(last), |(_, read)| Origin::Fetched(read))
    }

    /// Of the place that a read took its value from. An index says more than the table.
    fn origin_of_address(&self, read: EventId) -> Option<Origin> {
        let parents =
            |link| self.trace.events.parents(read).filter(move |it| it.1 == link).map(|(it, _)| it);
        let of_load = || parents(Link::Extent).map(|index| self.origin(index)).max();
        match self.trace.action(read) {
            Action::Load(_) => {
                of_load().or_else(|| Some(self.origin(parents(Link::Address).next()?)))
            }
            // The target comes before the source.
            Action::Copy { .. } => Some(self.origin(parents(Link::Address).nth(1)?)),
            Action::Output => Some(self.origin(parents(Link::Address).next()?)),
            _ => None,
        }
    }

    /// The pointer from which another was computed.
    fn base(&self, event: EventId) -> Option<EventId> {
        let is_pointer = |it: &EventId| self.trace.point_of(*it).listed.style == Style::Pointer;
        let is_birth = matches!(
            self.trace.action(event),
            Action::Allocate { .. } | Action::Reallocate | Action::Result { .. }
        );
        let values = self.trace.events.parents(event).filter(|it| it.1 == Link::Value);
        values
            .map(|(parent, _)| parent)
            .find(is_pointer)
            .filter(|_| is_pointer(&event) && !is_birth)
    }

    fn is_read(&self, event: EventId) -> bool {
        matches!(self.trace.action(event), Action::Load(_) | Action::Copy { .. } | Action::Output)
    }

    /// Whether an event reads bytes that no statement wrote.
    fn is_static(&self, event: EventId) -> bool {
        self.is_read(event) && self.trace.events.parent(event, Link::Value).is_none()
    }

    fn is_input(&self, event: EventId) -> bool {
        let mut near = self.trace.events.parents(event).map(|(parent, _)| parent).chain([event]);
        matches!(self.trace.action(event), Action::Input)
            || near.any(|it| self.trace.events.get(it).nature() == Nature::InputByte)
    }
}
