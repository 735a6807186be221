//! The guest library that records a run of an instrumented program.
