//! How CTest starts a test's own program, which a debugger needs and the invocation does not say.

use std::ffi::OsString;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::wire::path;
use crate::{InvocationId, Replay};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    pub invocation: InvocationId,
    /// The arguments of the case, which select the test.
    pub selection: Vec<OsString>,
    pub command: Vec<OsString>,
    #[serde(with = "path")]
    pub directory: PathBuf,
    /// What the test's properties set.
    pub env: Vec<(OsString, OsString)>,
}

impl Launch {
    pub fn is_of(&self, replay: &Replay) -> bool {
        self.invocation == replay.invocation && self.selection == replay.case.args
    }
}
