//! One run, exactly: which statement made each value, and the chain behind a failure.
//!
//! [`Trace::read`] replays a log into a graph of events. [`Trace::explain`] then starts at the
//! events that a [`Question`] is about, sweeps back through the graph, orders the lines that it
//! reached and folds the best paths into an [`Explanation`].

mod assertions;
mod blame;
mod carried;
mod chain;
mod chosen;
mod circling;
mod code;
mod contrast;
mod counterparts;
mod deciders;
mod error;
mod events;
mod explain;
mod explanation;
mod formatted;
mod frames;
mod hang;
mod history;
mod leak;
mod log;
mod measures;
mod operands;
mod output;
mod placing;
mod question;
mod reading;
mod regions;
mod rejection;
mod releases;
mod replay;
mod start;
mod sweep;
mod terrain;
mod unprinted;
mod untaken;
mod unwritten;
mod visits;
mod weights;
mod wording;

pub use contrast::Contrast;
pub use error::{Error, Result};
pub use explain::Examined;
pub use explanation::{Explanation, MAX_STEPS, Step, Via};
pub use history::Trace;
pub(crate) use measures::{Measure, Measures};
pub use question::Question;
pub use replay::Setting;
pub use visits::{LineValues, Visit, VisitValues};
pub(crate) use wording::NULL;
