//! Renders Culprit's report as text, JSON, HTML and SARIF.
//!
//! Load the [`Sources`] that a [`Report`] names, put them in a [`Context`] and call one format's
//! function. Only loading touches the disk.
//!
//! [`Report`]: culprit_analyzer::report::Report

#![forbid(unsafe_code)]

mod breakpoint;
mod context;
mod escape;
mod html;
mod json;
mod sarif;
mod shell;
mod sources;
mod span;
mod story;
mod text;
mod tokens;
mod traced;
mod wording;

pub use context::Context;
pub use escape::printable;
pub use html::html;
pub use json::json;
pub use sarif::sarif;
pub use sources::{Remap, Sources};
pub use text::chain::{chain, values};
pub use text::text;
pub use traced::{Traced, chain_json, values_json};
