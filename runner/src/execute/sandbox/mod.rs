//! Keeps made-up and forced runs from the user's files, processes and network.
//!
//! An [`Enclosure`] sets up one [`Isolation`] for a worker, and undoes each run's writes:
//!
//! - With namespaces, `layout` plans the mounts, `namespaces` makes them and `overlay` undoes.
//! - Without, `copies` plans private copies, `mirror` makes and restores them, and `rules` has the
//!   kernel refuse what it can.
//!
//! It guards against accidents, not against a program that is written to escape.

mod changes;
mod copies;
mod denial;
mod enclosure;
mod layout;
mod mirror;
mod namespaces;
mod overlay;
mod paths;
mod policy;
mod restored;
mod rules;
mod terms;
mod tracer;
mod usage;

pub use self::denial::Denial;
pub use self::enclosure::Enclosure;
pub use self::policy::{Isolation, Policy};
pub use self::terms::Terms;
pub use self::tracer::trace;
