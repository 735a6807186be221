//! Orders the lines of a slice by how likely each is to be the fault.

use culprit_format::trace::table::Action;
use rustc_hash::FxHashMap;

use super::code::{FunctionId, LineId};
use super::contrast::Contrast;
use super::events::{EventId, Nature};
use super::history::Trace;
use super::sweep::Slice;
use super::weights;

#[derive(Clone, Copy)]
pub struct Suspect {
    pub line: LineId,
    pub function: FunctionId,
    /// Its nearest event. 0 for a line that is listed for a neighbour's sake.
    pub event: EventId,
    pub cost: f32,
    /// Without what its neighbours lend.
    pub own_cost: f32,
}

/// Only the best lines lend to their neighbours, and only this many lines away.
const LENDERS: usize = 200;
const REACH: usize = 12;

/// Every line of the slice, and the neighbours of the best, best first.
pub fn suspects(
    trace: &Trace,
    slice: &Slice,
    start: EventId,
    contrast: Option<&Contrast>,
) -> Vec<Suspect> {
    let mut nearest: Vec<Option<Suspect>> = vec![None; trace.code.lines.len()];
    for (event, distance) in slice.events() {
        let (line, own, point) =
            (trace.line(event), trace.events.get(event), &trace.point_of(event).listed);
        let features = [
            (event == start, weights::IS_START),
            (matches!(point.action, Action::Load(_)), weights::IS_LOAD),
            (matches!(point.action, Action::Call { .. }), weights::IS_CALL),
            (point.is_copy, weights::IS_COPY),
            (contrast.is_some_and(|it| departs(trace, event, it)), weights::IS_DEPARTURE),
        ];
        let mut cost = features
            .iter()
            .fold(distance, |cost, (holds, weight)| cost + if *holds { *weight } else { 0.0 });
        let best = &mut nearest[line as usize];
        if line == 0
            || own.nature() == Nature::InputByte
            || best.is_some_and(|best| best.cost <= cost)
            || trace.is_in_test(event)
        {
            continue;
        }
        cost += weights::AGE * logarithm(start.abs_diff(event) + 1);
        if contrast.is_some_and(|contrast| contrast.shares(trace, own)) {
            cost += weights::IS_SHARED;
        }
        if best.is_none_or(|best| cost < best.cost) {
            *best = Some(Suspect {
                line,
                function: trace.function(event),
                event,
                cost,
                own_cost: cost,
            });
        }
    }

    let mut runs = vec![0; trace.code.lines.len()];
    for (point, count) in trace.code.points.iter().zip(&trace.executions) {
        runs[point.line as usize] = runs[point.line as usize].max(*count);
    }
    let mut suspects: Vec<_> = nearest.into_iter().flatten().collect();
    for suspect in &mut suspects {
        let points = trace.code.function(suspect.function).points.len() as f32;
        suspect.cost += weights::ROUTINE * logarithm(runs[suspect.line as usize])
            + weights::HELPER * logarithm(trace.callers[suspect.function as usize])
            + weights::SMALL * (weights::USUAL_POINTS / points).max(1.0).ln();
        suspect.own_cost = suspect.cost;
    }
    sort(&mut suspects);
    lend_to_neighbours(trace, &mut suspects);
    if let Some(contrast) = contrast.filter(|it| it.is_of_good_build()) {
        favour_edits(trace, contrast, &mut suspects);
    }
    sort(&mut suspects);
    suspects
}

/// Whether the run leaves a good build's ways with this event.
fn departs(trace: &Trace, id: EventId, contrast: &Contrast) -> bool {
    let event = trace.events.get(id);
    let is_shared = |id| id == 0 || contrast.shares(trace, trace.events.get(id));
    let causes = trace.events.parents(id).map(|(parent, _)| parent);
    contrast.is_of_good_build()
        && !is_shared(id)
        && causes.chain([event.branch, event.call]).all(is_shared)
}

/// A line that differs from a good build's is listed if it ran, since it may lack a statement.
fn favour_edits(trace: &Trace, contrast: &Contrast, suspects: &mut Vec<Suspect>) {
    let ran = (0..).zip(&trace.code.points).filter(|(id, point)| {
        point.line != 0 && trace.executions[*id as usize] > 0 && contrast.is_edited(*id)
    });
    let mut edited: FxHashMap<_, _> = ran.map(|(_, point)| (point.line, point.function)).collect();
    let favour = (weights::USUAL_EDITS / edited.len().max(1) as f32).ln_1p();
    let idle = suspects.iter().map(|it| it.cost).fold(f32::INFINITY, f32::min) + weights::IDLE_EDIT;
    for suspect in suspects.iter_mut().filter(|it| edited.remove(&it.line).is_some()) {
        suspect.cost = suspect.cost.min(idle) - favour;
        suspect.own_cost -= favour;
    }
    let unreached = |(line, function)| Suspect {
        line,
        function,
        event: 0,
        cost: idle - favour,
        own_cost: f32::INFINITY,
    };
    suspects.extend(edited.into_iter().map(unreached));
}

fn logarithm(count: u32) -> f32 {
    (count.max(1) as f32).ln()
}

/// Of equals, the later comes first.
fn sort(suspects: &mut [Suspect]) {
    suspects.sort_by(|a, b| {
        a.cost.total_cmp(&b.cost).then(b.event.cmp(&a.event)).then(a.line.cmp(&b.line))
    });
}

/// A missing check or statement has no line of its own. It belongs beside lines of the chain, and
/// most of all where they crowd.
fn lend_to_neighbours(trace: &Trace, suspects: &mut Vec<Suspect>) {
    let mut places: FxHashMap<_, _> =
        suspects.iter().enumerate().map(|(at, it)| (it.line, at)).collect();
    let mut lines_of = FxHashMap::<FunctionId, Vec<LineId>>::default();
    let lenders = suspects[..suspects.len().min(LENDERS)].to_vec();
    for lender in lenders {
        let lines = lines_of
            .entry(lender.function)
            .or_insert_with(|| lines_that_ran(trace, lender.function));
        let Some(own) = lines.iter().position(|line| *line == lender.line) else { continue };
        for (at, &line) in
            lines.iter().enumerate().filter(|(at, _)| (1..=REACH).contains(&at.abs_diff(own)))
        {
            let lent = lender.cost
                + weights::NEIGHBOUR
                + weights::NEIGHBOUR_FALLOFF * logarithm(at.abs_diff(own) as u32);
            let place = *places.entry(line).or_insert_with(|| {
                suspects.push(Suspect {
                    line,
                    event: 0,
                    cost: f32::INFINITY,
                    own_cost: f32::INFINITY,
                    ..lender
                });
                suspects.len() - 1
            });
            // Costs are negative logarithms of shares, which add.
            let (least, most) = (lent.min(suspects[place].cost), lent.max(suspects[place].cost));
            suspects[place].cost = least - (least - most).exp().ln_1p();
        }
    }
}

/// In source order, without mere declarations.
fn lines_that_ran(trace: &Trace, function: FunctionId) -> Vec<LineId> {
    let points = trace.code.function(function).points.clone();
    let ran = points.filter(|id| trace.executions[*id as usize] > 0).map(|id| trace.code.point(id));
    let ran = ran.filter(|point| {
        point.line != 0 && !matches!(point.listed.action, Action::Reserve | Action::Receive { .. })
    });
    let mut lines: Vec<_> = ran.map(|point| point.line).collect();
    lines.sort_unstable_by_key(|line| (trace.code.lines[*line as usize].number, *line));
    lines.dedup();
    lines
}
