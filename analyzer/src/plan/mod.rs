//! Which experiments to try next.

pub mod choice;
pub mod edits;
pub mod experiment;
pub mod forces;
pub mod repairs;
pub mod traces;
