//! What a process writes to the store: its dump, its marked runs and its modules' files.

pub mod counters;
pub mod dump;
pub mod explanation;
pub mod marks;
pub mod measure;
pub mod module;
pub mod module_files;
mod random;
pub mod refusal;
pub mod runner;
pub mod sampling;
pub mod store;
pub mod trace;
pub mod usage;
