//! A run has the verdict that it has by hand, whichever tool gives it.

mod by_hand;
mod fuzzers;
mod leaks;
#[path = "../run_programs/mod.rs"]
mod run_programs;
#[path = "../support/mod.rs"]
mod support;
mod unknown;
