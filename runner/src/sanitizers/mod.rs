//! The sanitizers and libFuzzer: which a program has, how they are set, and what they report.

mod logs;
mod options;
mod report;
mod tools;

pub(crate) use self::options::{Purpose, Sanitizers, VARIABLES};
pub(crate) use self::report::{Heard, Listener, Report};
pub(crate) use self::tools::{Tools, is_harness};
