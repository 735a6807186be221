//! `culprit_report` as released.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use culprit_analyzer::report::{Report, SourceVersion};
use culprit_report::{Context, Remap, Sources, html, json, printable, sarif, text};

function!(printable: fn(&str) -> String);
function!(html: fn(&Report, &Context) -> String);
function!(json: fn(&Report, &Context) -> String);
function!(sarif: fn(&Report, &Context, Option<&Path>) -> String);
function!(text: fn(&Report, &Context, bool) -> String);

traits!(Remap: Clone, Debug, Eq, FromStr, Send, Sync);

traits!(Sources: Send, Sync);
function!(Sources::load: fn(&[SourceVersion], &[Remap], &Path) -> Sources);

literal!(Context { sources: Sources, directory: PathBuf });
traits!(Context: Send, Sync);
