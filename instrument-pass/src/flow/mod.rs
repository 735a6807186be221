//! A function's control flow as its source has it.
//!
//! When optimizing, clang routes every exit from a scope through clean-up blocks, and sanitizers
//! split blocks at each check. This graph has neither, so that all builds agree on it.

mod definitions;
mod edges;
mod graph;
mod guards;

pub use definitions::Definitions;
pub use graph::{Flow, Node, Point};
pub use guards::guards;
