//! Runs instrumented programs: suites, exploration and forcing experiments.
//!
//! A [`Suite`] turns what the user named into an invocation and its cases. An [`Executor`] runs one
//! [`Job`] at a time and returns its judged record; a [`Pool`] spreads jobs over several. A
//! [`Replayer`] turns stored runs back into cases. An [`investigation::Investigation`] puts them
//! together, from a failing case to a report.

pub mod attempt;
mod case;
pub mod confirm;
mod ctest;
mod difference;
mod edits;
mod error;
mod execute;
pub mod explore;
mod framework_output;
pub mod investigation;
mod pool;
mod program;
mod replay;
mod sanitizers;
mod scratch;
mod stop;
mod suite;
mod user_file;
mod verify;
pub mod why;

pub use case::NamedCase;
pub use error::{Error, Result};
pub use execute::{
    Denial, Execution, Executor, GoodBuild, Isolation, Job, Limits, Options, Policy, Setup,
};
pub use pool::Pool;
pub use replay::Replayer;
pub use stop::Stop;
pub use suite::{CaseSource, Recorder, Shard, Suite, Tally, Target};
pub use verify::{Change, Checked, Checking, Replayed, Standing, Verification};
