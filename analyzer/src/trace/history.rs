//! A replayed run: its code, its events, and how often each part of the code ran.

use std::path::Path;

use culprit_format::trace::table::{Action, Source};

use super::code::{Code, FunctionId, LineId, Point};
use super::error::Result;
use super::events::{Event, EventId, Events, Nature};
use super::log::Log;
use super::replay::{self, Failure, Printing, Setting, Unreleased};
use crate::program::test_code::TestCode;

/// One run, with who made each of its values. It takes about 35 bytes an event.
pub struct Trace {
    pub(super) code: Code,
    pub(super) events: Events,
    pub(super) failure: Option<Failure>,
    pub(super) end: EventId,
    pub(super) unreleased: Vec<Unreleased>,
    pub(super) released: Vec<(EventId, EventId)>,
    pub(super) printing: Printing,
    /// How many of the earliest records did not fit in the log.
    pub(super) lost: u64,
    /// For each point, how often it ran.
    pub(super) executions: Vec<u32>,
    /// For each point that ran, its first event.
    pub(super) firsts: Vec<EventId>,
    /// For each function, how many places call it.
    pub(super) callers: Vec<u32>,
}

impl Trace {
    /// Replays the log at `path`.
    pub fn read(path: &Path, setting: Setting) -> Result<Self> {
        let log = Log::open(path)?;
        let (code, findings) = replay::replay(&log, setting)?;
        let replay::Findings { events, failure, end, unreleased, released, printing, .. } =
            findings;
        let mut executions = vec![0; code.points.len()];
        let mut firsts = executions.clone();
        for (id, event) in events.iter().rev().filter(|it| it.1.nature() == Nature::Executed) {
            executions[event.point() as usize] += 1;
            firsts[event.point() as usize] = id;
        }
        let mut callers = vec![0; code.functions.len()];
        let calls = code.points.iter().filter(|it| matches!(it.listed.action, Action::Call { .. }));
        for callee in calls.filter_map(|call| code.callee(call.function, call.name)) {
            callers[callee as usize] += 1;
        }
        Ok(Self {
            code,
            events,
            failure,
            end,
            unreleased,
            released,
            printing,
            lost: log.lost(),
            executions,
            firsts,
            callers,
        })
    }

    /// From now on, a chain may start in the test code, but passes over it and suspects none of it.
    pub fn set_test_code(&mut self, tests: &TestCode) {
        let code = &mut self.code;
        for id in 0..code.functions.len() as FunctionId {
            let mut lines = code.function(id).points.clone().map(|point| code.point(point).line);
            let Some(line) = lines.find(|line| *line != 0) else { continue };
            let file = &code.files[code.lines[line as usize].file as usize].absolute;
            code.functions[id as usize].is_test = tests.contains(file, code.function_name(id));
        }
    }

    pub(super) fn is_in_test(&self, event: EventId) -> bool {
        self.code.function(self.function(event)).is_test
    }

    /// How many events it holds.
    pub fn event_count(&self) -> u64 {
        u64::from(self.events.next()) - 1
    }

    /// How many bytes traced code wrote to standard output.
    pub fn output_bytes(&self) -> u64 {
        self.printing.pieces.last().map_or(0, |piece| piece.end)
    }

    pub(super) fn point_of(&self, event: EventId) -> &Point {
        self.code.point(self.events.get(event).point())
    }

    pub(super) fn action(&self, event: EventId) -> &Action {
        &self.point_of(event).listed.action
    }

    /// An event, and the calls that it happened in.
    pub(super) fn stack(&self, event: EventId) -> impl Iterator<Item = EventId> {
        std::iter::once(event).chain(self.events.calls(event))
    }

    /// Whether an event gives a parameter its value.
    pub(super) fn is_passing(&self, event: &Event) -> bool {
        let point = self.code.point(event.point());
        let is_parameter = |source| matches!(source, Source::Parameter(_));
        let takes_parameter = point.line == 0
            && point.listed.inputs.first().is_some_and(|input| is_parameter(input.source));
        event.call != 0
            && (takes_parameter || matches!(point.listed.action, Action::Receive { .. }))
    }

    /// The point whose line an event belongs to: for a parameter, the call.
    pub(super) fn written_at(&self, id: EventId) -> &Point {
        let event = self.events.get(id);
        self.point_of(if self.is_passing(event) { event.call } else { id })
    }

    pub(super) fn line(&self, id: EventId) -> LineId {
        let (event, point) = (self.events.get(id), self.written_at(id));
        match event.nature() {
            Nature::Unassigned => self.code.function(point.function).locals[event.value as usize].1,
            _ => point.line,
        }
    }

    pub(super) fn function(&self, id: EventId) -> FunctionId {
        self.written_at(id).function
    }
}
