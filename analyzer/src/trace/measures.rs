//! What one trace says of each line that ran, as numbers for the line model.

use culprit_format::trace::table::Action;
use fixedbitset::FixedBitSet;

use super::blame::blame;
use super::contrast::Contrast;
use super::events::{EventId, Link, Nature};
use super::history::Trace;
use super::question::Start;
use super::reading::Suspect;
use super::sweep::{Edge, Slice};

macro_rules! measures {
    ($($(#[$meaning:meta])* $name:ident = $absent:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Measure { $($(#[$meaning])* $name,)* }

        impl Measure {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// By which a store knows it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$name => stringify!($name),)* }
            }

            /// Its value for a line that did not run.
            pub fn absent(self) -> f32 {
                match self { $(Self::$name => $absent,)* }
            }
        }
    };
}

const FAR: f32 = 99.0;

measures! {
    Runs = 0.0,
    Cost = FAR,
    Lent = FAR,
    Distance = FAR,
    Hops = FAR,
    Blame = 0.0,
    PeakBlame = 0.0,
    PlainBlame = 0.0,
    NewBlame = 0.0,
    KeptBlame = 0.0,
    Skipped = FAR,
    Tested = FAR,
    InSlice = 0.0,
    NewValue = 0.0,
    NewInSlice = 0.0,
    NewCaller = 0.0,
    NewPoint = 0.0,
    Parts = 0.0,
    NewRead = 0.0,
    NewWrite = 0.0,
    Root = 0.0,
    FirstAge = FAR,
    LastAge = FAR,
    Depth = FAR,
    Points = 0.0,
    Branches = 0.0,
    Calls = 0.0,
    Stores = 0.0,
    Assigns = 0.0,
    Returns = 0.0,
    FunctionPoints = 0.0,
    Callers = 0.0,
    Compared = 0.0,
    /// Whether its statements differ from a good build's.
    Edited = 0.0,
}

/// One line's measures, in the order of [`Measure::ALL`].
#[derive(Clone, Copy)]
pub struct Measures(pub [f32; Measure::ALL.len()]);

impl Default for Measures {
    fn default() -> Self {
        Self(std::array::from_fn(|index| Measure::ALL[index].absent()))
    }
}

impl Measures {
    pub fn get(&self, measure: Measure) -> f32 {
        self.0[measure as usize]
    }

    fn add(&mut self, measure: Measure, amount: f32) {
        self.0[measure as usize] += amount;
    }

    fn lower(&mut self, measure: Measure, to: f32) {
        self.0[measure as usize] = self.get(measure).min(to);
    }

    fn raise(&mut self, measure: Measure, to: f32) {
        self.0[measure as usize] = self.get(measure).max(to);
    }
}

/// By line.
pub fn measure(
    trace: &Trace,
    start: &Start,
    slice: &Slice,
    suspects: &[Suspect],
    contrast: Option<&Contrast>,
) -> Vec<Measures> {
    use Measure::*;
    let mut lines = vec![Measures::default(); trace.code.lines.len()];
    for ((point, count), id) in trace.code.points.iter().zip(&trace.executions).zip(0..) {
        let line = &mut lines[point.line as usize];
        line.raise(Runs, *count as f32);
        line.add(Points, 1.0);
        match point.listed.action {
            Action::Branch => line.add(Branches, 1.0),
            Action::Call { .. } => line.add(Calls, 1.0),
            Action::Store(_) | Action::Copy { .. } | Action::Fill { .. } => line.add(Stores, 1.0),
            Action::Assign { .. } => line.add(Assigns, 1.0),
            Action::Return { .. } => line.add(Returns, 1.0),
            _ => {}
        }
        line.raise(FunctionPoints, trace.code.function(point.function).points.len() as f32);
        line.raise(Callers, trace.callers[point.function as usize] as f32);
        line.raise(Compared, f32::from(contrast.is_some()));
        line.raise(Edited, f32::from(*count > 0 && contrast.is_some_and(|it| it.is_edited(id))));
        line.raise(NewPoint, f32::from(*count > 0 && contrast.is_some_and(|it| !it.ran(id))));
    }
    for suspect in suspects {
        lines[suspect.line as usize].lower(Cost, suspect.own_cost);
        lines[suspect.line as usize].lower(Lent, suspect.cost);
    }
    for (depth, call) in
        std::iter::once(start.event).chain(trace.events.calls(start.event)).enumerate()
    {
        lines[trace.line(call) as usize].lower(Depth, depth as f32);
    }

    let mut unshared = FixedBitSet::with_capacity(trace.events.next() as usize);
    let mut times = vec![(0, 0); lines.len()];
    for (id, event) in trace.events.iter() {
        let at = trace.line(id) as usize;
        if id <= start.event {
            times[at] = (if times[at].0 == 0 { id } else { times[at].0 }, id);
        }
        let Some(contrast) = contrast else { continue };
        if !contrast.shares(trace, event) {
            unshared.insert(id as usize);
            lines[at].add(NewValue, 1.0);
            lines[at].raise(NewCaller, f32::from(!contrast.shares_caller(trace, event)));
            let is_parting = matches!(trace.action(id), Action::Branch) && contrast.parts_at(event);
            lines[at].raise(Parts, f32::from(is_parting));
        }
        for (writer, _) in trace.events.parents(id).filter(|(_, link)| *link == Link::Value) {
            let both_ran =
                contrast.ran(event.point()) && contrast.ran(trace.events.get(writer).point());
            if both_ran && !contrast.shares_flow(trace, event, writer) {
                lines[at].raise(NewRead, 1.0);
                lines[trace.line(writer) as usize].raise(NewWrite, 1.0);
            }
        }
    }
    for (line, (first, last)) in lines.iter_mut().zip(times).filter(|(_, (first, _))| *first != 0) {
        line.lower(FirstAge, ((start.event - first) as f32).ln_1p());
        line.lower(LastAge, ((start.event - last) as f32).ln_1p());
    }

    let (guided, plain) =
        (blame(trace, start, &unshared), blame(trace, start, &FixedBitSet::new()));
    let mut hops = vec![u8::MAX; guided.len()];
    start.leads.iter().map(|it| it.0).chain([start.event]).for_each(|it| hops[it as usize] = 0);
    for (id, distance) in slice.events() {
        let (line, event) = (&mut lines[trace.line(id) as usize], trace.events.get(id));
        let is_new = unshared.contains(id as usize);
        let own = hops[id as usize];
        let parents = trace.events.parents(id).filter(|it| it.1 != Link::Neighbour);
        let mut has_new_operand = false;
        for (parent, link) in parents {
            let cost = u8::from(link != Link::Value && id != start.event);
            hops[parent as usize] = hops[parent as usize].min(own.saturating_add(cost));
            has_new_operand |= unshared.contains(parent as usize);
        }
        for parent in [event.branch, event.call] as [EventId; 2] {
            hops[parent as usize] = hops[parent as usize].min(own.saturating_add(1));
        }
        if event.nature() == Nature::InputByte {
            continue;
        }
        line.lower(Distance, distance);
        line.lower(Hops, own.into());
        line.add(InSlice, 1.0);
        line.add(NewInSlice, is_new.into());
        line.add(Blame, guided[id as usize]);
        line.raise(PeakBlame, guided[id as usize]);
        line.add(PlainBlame, plain[id as usize]);
        line.add(NewBlame, if is_new { guided[id as usize] } else { 0.0 });
        if is_new && !has_new_operand {
            line.raise(Root, 1.0);
            line.add(KeptBlame, guided[id as usize]);
        }
        match slice.child(id) {
            Some((_, Edge::Skipped)) => line.lower(Skipped, distance),
            Some((_, Edge::Test)) => line.lower(Tested, distance),
            _ => {}
        }
    }
    lines
}
