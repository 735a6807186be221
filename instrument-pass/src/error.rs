//! Why a compilation fails in the pass.

use std::any::Any;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};

use crate::llvm::Function;

pub enum Error {
    /// The user asked for something that cannot be done. The text has the remedy.
    Setting(String),
    /// The pass itself is at fault.
    Bug { function: Option<String>, detail: String },
}

impl Error {
    pub fn of_panic(function: Option<Function>, panic: &(dyn Any + Send)) -> Self {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        let message = message.or_else(|| panic.downcast_ref::<&str>().copied());
        Self::bug(function, message.unwrap_or("a panic"))
    }

    fn bug(function: Option<Function>, detail: &str) -> Self {
        let function = function.map(|function| function.value().name().into_owned());
        Self::Bug { function, detail: detail.trim_end().to_owned() }
    }
}

/// Does some work on a function, and turns a panic into an error that names it.
pub fn blaming<T>(function: Function, work: impl FnOnce() -> T) -> Result<T, Error> {
    panic::catch_unwind(AssertUnwindSafe(work))
        .map_err(|panic| Error::of_panic(Some(function), &*panic))
}

/// Changes a function, which must still be valid IR afterwards.
pub fn rewriting(function: Function, change: impl FnOnce()) -> Result<(), Error> {
    blaming(function, change)?;
    function.problems().map_or(Ok(()), |problems| Err(Error::bug(Some(function), &problems)))
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Setting(message) => f.write_str(message),
            Self::Bug { function: Some(function), detail } => write!(
                f,
                "a bug in the pass stopped it in function '{function}'. Please report it; to build \
                 meanwhile, put the line `fun:{function}` in a file and name that file in \
                 CULPRIT_SKIP. The bug: {detail}"
            ),
            Self::Bug { function: None, detail } => {
                write!(f, "a bug in the pass stopped it. Please report it: {detail}")
            }
        }
    }
}
