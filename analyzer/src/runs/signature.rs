//! What makes failures look like the same one.

use culprit_store::{Ending, Judgement, Run};

/// What failures have in common when they look like the same one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Signature {
    /// A crash at a line.
    Crash {
        /// The file of the innermost instrumented frame.
        file: String,
        /// Its line.
        line: u32,
    },
    /// Recursion ran out of stack, which it may do at any line of the cycle.
    StackOverflow,
    /// Any other failure, in a few words.
    Other(String),
}

impl Signature {
    /// The signature of a failing run.
    pub fn of(run: &Run) -> Self {
        match run.crash.as_ref().map(|crash| (crash.kind.as_str(), crash.location())) {
            Some(("stack-overflow", _)) => Self::StackOverflow,
            Some((_, Some(at))) => Self::Crash { file: at.file.clone(), line: at.line },
            _ => Self::Other(describe_failure(run)),
        }
    }
}

/// How a failing run failed, in a few words.
pub fn describe_failure(run: &Run) -> String {
    match (&run.crash, run.ending) {
        (Some(crash), _) if !crash.kind.is_empty() => crash.kind.clone(),
        (_, Ending::Signal(signal) | Ending::Killed(signal)) => format!("signal {signal}"),
        (_, Ending::Sanitizer) => "a sanitizer report".into(),
        (_, Ending::Timeout) => "a timeout".into(),
        (_, Ending::Marked { .. }) => "a failed check".into(),
        (_, Ending::Exit(status)) if run.judgement != Some(Judgement::Rejected) => {
            format!("exit status {status}")
        }
        _ if run.is_test() => "a failed test".into(),
        _ => "wrong output".into(),
    }
}
