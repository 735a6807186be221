//! The failures, split by cause, and what is known of each bug.

pub mod by_cause;
pub mod crash_stacks;
pub mod facts;
pub mod falloff;
pub mod slice;
