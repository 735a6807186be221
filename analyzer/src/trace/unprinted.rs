//! The branches that kept something from being printed.

use std::ops::Range;

use culprit_format::trace::table::{Action, Source, Style};
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{FunctionId, PointId};
use super::events::EventId;
use super::history::Trace;
use super::untaken::reach;

/// Through so many calls a statement still counts as printing.
const MAX_CALL_DEPTH: u32 = 3;
const RECENT_EVENTS: usize = 1 << 21;
const PRINTERS: [&str; 11] = [
    "printf", "vprintf", "puts", "putchar", "fprintf", "vfprintf", "fputs", "putc", "fputc",
    "fwrite", "write",
];

struct Printers<'a> {
    trace: &'a Trace,
    functions: FxHashMap<(FunctionId, u32), Option<u32>>,
}

impl Trace {
    /// The branches `among` some events whose other side prints, each with the call that would have.
    /// Calls that printed elsewhere in the run come first, then the more direct, then the later.
    pub(super) fn unprinted(&self, among: Range<EventId>) -> Vec<(EventId, PointId)> {
        let mut printers = Printers { trace: self, functions: FxHashMap::default() };
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        for id in among.rev().take(RECENT_EVENTS) {
            let (event, point) = (self.events.get(id), self.point_of(id));
            let is_test =
                matches!(point.listed.action, Action::Branch) && point.listed.style == Style::Truth;
            if is_test && seen.insert((event.point(), event.value)) {
                found.extend(printers.on_other_side(id).map(|(merit, call)| (merit, id, call)));
            }
        }
        found.sort_by_key(|(merit, ..)| *merit);
        found.into_iter().map(|(_, branch, call)| (branch, call)).collect()
    }
}

impl Printers<'_> {
    /// The best call that only the side which was not taken leads to, with its order.
    fn on_other_side(&mut self, branch: EventId) -> Option<((bool, bool, u32), PointId)> {
        let (trace, point) = (self.trace, self.trace.point_of(branch));
        let (function, own) = (trace.code.function(point.function), point.listed.node);
        let origin = function.place(own);
        let is_open = |node| node != own && origin.leads_on_through(function.place(node));
        let side = reach(&function.nodes, trace.untaken(branch), is_open);
        // Every loop ends some time, so that says less than a turn that is skipped.
        let has_turned = side.ones().any(|node| function.nodes[node].successors.contains(&own));
        let calls =
            function.points.clone().filter(|id| side[trace.code.point(*id).listed.node as usize]);
        let merits = calls.filter_map(|call| {
            let depth = self.depth_of_call(call, MAX_CALL_DEPTH)?;
            Some(((trace.executions[call as usize] == 0, has_turned, depth), call))
        });
        merits.min()
    }

    /// Through how many functions of the program's a call prints, if it may within `most`.
    fn depth_of_call(&mut self, id: PointId, most: u32) -> Option<u32> {
        let (trace, point) = (self.trace, self.trace.code.point(id));
        let Action::Call { arguments, .. } = &point.listed.action else { return None };
        let points = &trace.code.function(point.function).points;
        let mut inputs = arguments.iter().flat_map(|argument| &argument.inputs);
        let is_for_errors = inputs.any(|input| {
            matches!(input.source, Source::Register(it) if (it as usize) < points.len()
                && trace.text_of_point(points.start + it) == "stderr")
        });
        match trace.code.callee(point.function, point.name) {
            _ if is_for_errors => None,
            Some(callee) => Some(1 + self.depth_of_function(callee, most.checked_sub(1)?)?),
            None => PRINTERS.contains(&trace.text_of_point(id)).then_some(0),
        }
    }

    fn depth_of_function(&mut self, function: FunctionId, most: u32) -> Option<u32> {
        if let Some(known) = self.functions.get(&(function, most)) {
            return *known;
        }
        let points = self.trace.code.function(function).points.clone();
        let depth = points.filter_map(|id| self.depth_of_call(id, most)).min();
        *self.functions.entry((function, most)).or_insert(depth)
    }
}
