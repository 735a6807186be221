//! How a process, or a marked run, ends: by an exit, a signal or a sanitizer's report.

pub mod confinement;
pub mod exit;
pub mod failure;
pub mod fault;
pub mod fork;
pub mod leaks;
pub mod sanitizers;
pub mod signals;
pub mod stack;
pub mod threads;
pub mod undefined;
