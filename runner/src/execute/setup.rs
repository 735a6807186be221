//! All that an executor is made with, besides its command.

use culprit_store::Modules;

use super::answers::Answers;
use super::job::Options;
use super::sandbox::Policy;

/// [`Options`], with the sandbox and what the stages of an investigation share.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Setup {
    pub options: Options,
    /// For scratch runs. The user's own have no sandbox, unless it says so.
    pub sandbox: Policy,
    /// The programs' stack limit in bytes, as far as the hard limit allows, in place of ours.
    pub stack: Option<u64>,
    /// The failing test that the work is about. Other failing runs are then excluded.
    pub test: Option<String>,
    /// Times conditions however long a run is, so that its clock measures its work.
    pub(crate) counts_work: bool,
    /// Shared by its clones, since decoding a large program's sites takes longer than running it.
    pub(crate) modules: Modules,
    /// Shared by its clones, so that no stage or worker asks a good build the same thing again.
    pub(crate) answers: Answers,
}

impl From<Options> for Setup {
    fn from(options: Options) -> Self {
        Self { options, ..Self::default() }
    }
}
