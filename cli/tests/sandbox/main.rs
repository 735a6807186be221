//! Experiments do no harm, under each kind of sandbox.

#[path = "../run_programs/mod.rs"]
mod run_programs;
#[path = "../support/mod.rs"]
mod support;

mod commands;
mod destruction;
mod runs;
mod worker;
