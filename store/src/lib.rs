//! Reads and writes Culprit's stores of runs.

#![forbid(unsafe_code)]

mod batch;
mod bits;
mod record;
mod rule;
mod run;

pub use batch::{Batch, OutcomeColumn, UnitColumns, ValueColumn};
pub use bits::Bits;
pub use record::{Extremes, Observations, Record, Times};
pub use rule::{FailureRule, Outcome};
pub use run::{
    Case, Crash, Ending, Frame, Input, Invocation, InvocationId, Judgement, Location, ModuleId,
    Origin, Replay, Run, RunId, UnitId,
};
