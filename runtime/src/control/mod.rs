//! What a runner makes a program do: take other branches, and serve runs by forking.

pub mod forcing;
pub mod server;
