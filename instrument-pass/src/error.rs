//! Keeps a bug in the pass from failing a build: the work that met it is undone and given up.

use std::cell::Cell;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};

use crate::llvm::{Function, Snapshot};

/// A panic, or IR that does not verify.
pub struct Fault(String);

thread_local! {
    static LAST_PANIC: Cell<String> = const { Cell::new(String::new()) };
}

/// Does some work, and turns a panic into a fault. Nothing is printed, since builds read that too.
pub fn attempt<T>(work: impl FnOnce() -> T) -> Result<T, Fault> {
    panic::set_hook(Box::new(|panic| LAST_PANIC.set(panic.to_string())));
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|_| Fault(LAST_PANIC.take()))
}

/// Changes a function, or on a fault leaves it as it was. `change` must erase nothing.
pub fn rewriting<T>(function: Function, change: impl FnOnce() -> T) -> Result<T, Fault> {
    let snapshot = Snapshot::of(function);
    let verified = |result| function.problems().map_or(Ok(result), |problems| Err(Fault(problems)));
    // SAFETY: nothing was erased, and the handles to what was added go with the result.
    attempt(change).and_then(verified).inspect_err(|_| unsafe { snapshot.restore() })
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let detail: Vec<_> = self.0.lines().take(2).map(str::trim).collect();
        write!(f, "a bug in Culprit's pass; please report it: {}", detail.join(" "))
    }
}
