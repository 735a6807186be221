//! The warden: one process for each worker, which starts its programs and outlives them all.
//!
//! Whatever it did to itself at birth, each program inherits, so a sandbox is set up only once. It
//! adopts every orphan, so none escapes by `setsid`. When its socket closes, even because the
//! worker was killed, it kills them all.

mod children;
mod handle;
mod inside;
mod protocol;
mod step;

pub use self::handle::{Charter, CommandLine, Ward, Warden, raise_descriptor_limit};
pub use self::step::{Access, Step};
