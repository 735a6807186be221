//! The ways in: constructors, probes, `culprit.h` and wrapped calls. Each leads to the one copy of
//! the runtime that records.

mod exports;
mod gates;
mod notices;
mod owner;
mod probes;
