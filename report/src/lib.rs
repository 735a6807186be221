//! Renders Culprit's report as text, JSON, HTML and SARIF.
//!
//! Load the [`Sources`] that some [`Findings`] name, put them in a [`Context`] and call one format's
//! function, such as [`findings_text`]. Those without that prefix take a report alone.
//!
//! [`Findings`]: culprit_analyzer::report::Findings

#![forbid(unsafe_code)]

mod answer;
mod breakpoint;
mod context;
mod debugger;
mod diff;
mod escape;
mod html;
mod json;
mod outline;
mod sarif;
mod shell;
mod since;
mod sources;
mod span;
mod specimen;
mod story;
mod text;
mod tokens;
mod traced;
mod triage;
mod why;
mod wording;

pub use context::Context;
pub use escape::printable;
pub use html::{findings_html, html};
pub use json::{findings_json, json};
pub use sarif::{findings_sarif, sarif};
pub use sources::{Remap, Sources};
pub use text::chain::{chain, first_chain, values};
pub use text::{Length, findings_text, text};
pub use traced::{Traced, chain_json, values_json};
