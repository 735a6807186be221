//! What every format needs beside the report.

use std::path::PathBuf;

use crate::sources::Sources;

/// What a report is rendered against.
pub struct Context {
    pub sources: Sources,
    /// Where the reader is. Commands are written to be run from here.
    pub directory: PathBuf,
}
