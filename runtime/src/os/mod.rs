//! The kernel, the C library and the loader, as a guest may use them. Nothing here knows of a store.

pub mod file;
pub mod guard;
pub mod lineage;
pub mod loader;
pub mod lock;
pub mod mapping;
pub mod mask;
pub mod memory;
pub mod path;
pub mod real;
pub mod signal;
pub mod sys;
pub mod tools;
pub mod unwinder;
