//! Ranks the predicates of stored runs and names the lines to read.

#![forbid(unsafe_code)]

pub mod report;
