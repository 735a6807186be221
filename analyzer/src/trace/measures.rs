//! What one trace says of each line that ran, as numbers for the line model.

use fixedbitset::FixedBitSet;

use super::blame::blame;
use super::contrast::Contrast;
use super::events::Nature;
use super::history::Trace;
use super::question::Start;
use super::reading::Suspect;
use super::sweep::Slice;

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
    /// How often it ran.
    Runs = 0.0,
    /// How many of its events the failure depends on.
    InSlice = 0.0,
    /// Its cost in the reading order, once neighbours have lent to it.
    Lent = FAR,
    /// The sum of its events' shares of the blame.
    Blame = 0.0,
    /// The log of the number of events from its first to the failure.
    FirstAge = FAR,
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
        line.raise(Edited, f32::from(*count > 0 && contrast.is_some_and(|it| it.is_edited(id))));
    }
    for suspect in suspects {
        lines[suspect.line as usize].lower(Lent, suspect.cost);
    }

    let mut unshared = FixedBitSet::with_capacity(trace.events.next() as usize);
    for (id, event) in trace.events.iter() {
        let line = &mut lines[trace.line(id) as usize];
        if id <= start.event && line.get(FirstAge) == FAR {
            line.lower(FirstAge, ((start.event - id) as f32).ln_1p());
        }
        unshared.set(id as usize, contrast.is_some_and(|it| !it.shares(trace, event)));
    }

    let blame = blame(trace, start, &unshared);
    for (id, _) in slice.events() {
        if trace.events.get(id).nature() != Nature::InputByte {
            let line = &mut lines[trace.line(id) as usize];
            line.add(InSlice, 1.0);
            line.add(Blame, blame[id as usize]);
        }
    }
    lines
}
