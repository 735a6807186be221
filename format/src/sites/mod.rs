//! The site table of one translation unit: where its probes are and what they mean.

mod codec;
mod cxx;
mod omission;
mod position;
mod predicate;
mod relation;
mod step;
mod unit;

pub use codec::{Entry, MAX_PAYLOAD_BYTES, TableError, entries, unit_id};
pub use cxx::short_cxx_name;
pub use omission::{OMISSIONS_SECTION, Omission};
pub use position::Position;
pub use predicate::{Predicate, PredicateId};
pub use relation::{Relation, Test};
pub use step::{Action, Source, Step, Witness};
pub use unit::{Function, Kind, Profile, Role, Shape, Site, SourceFile, Unit};
