//! The order of each bug's predicates and lines: the named metrics, the factors and their weights.

pub mod changed;
pub mod confidence;
pub mod contents;
pub mod cures;
pub mod factor_table;
pub mod factors;
pub mod lines;
pub mod metric;
pub mod model;
pub mod options;
pub mod origins;
pub mod predicates;
pub mod ranked_bug;
pub mod traced;
