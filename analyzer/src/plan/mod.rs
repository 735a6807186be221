//! Which experiments to try next.

pub mod choice;
pub mod experiment;
pub mod forces;
pub mod repairs;
pub mod traces;
