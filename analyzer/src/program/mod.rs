//! What the code is: sites, functions and the static dependence graph.

pub mod catalog;
pub mod changes;
pub mod graph;
pub mod source_version;
pub mod test_code;
