//! What made-up and forced runs may touch.

use std::path::{Path, PathBuf};

/// How runs are kept from the user's files, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Isolation {
    /// Every folder is an overlay, and there is no other process or network to see.
    Namespaces,
    /// Runs work in private copies, and the kernel refuses writes anywhere else.
    Landlock,
    /// Runs work in private copies, and absolute paths are unguarded.
    Copies,
    /// Runs work in the real folder, under the limits alone.
    Off,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Policy {
    /// The strongest that works here, if not given.
    pub isolation: Option<Isolation>,
    /// Where writes are real, and stay.
    pub writable: Vec<PathBuf>,
    pub network: bool,
    /// A run that has more processes and threads at once is killed.
    pub tasks: u64,
    /// And so is one whose files take more bytes.
    pub disk: u64,
    /// Whether the user's own cases are isolated too. They keep their sanitizers' settings.
    pub covers_own_cases: bool,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            isolation: None,
            writable: Vec::new(),
            network: false,
            tasks: 1024,
            disk: 1 << 30,
            covers_own_cases: false,
        }
    }
}

impl Policy {
    /// Whether no write of a run can reach the user's files, by any path.
    pub(crate) fn guards_files(&self) -> bool {
        matches!(self.chosen(), Isolation::Namespaces | Isolation::Landlock)
    }

    /// A run that makes more files is killed, however small they are.
    pub(super) const FILES: u64 = 100_000;

    /// Both `path` and the writable ones must be canonical.
    pub(super) fn lets_write(&self, path: &Path) -> bool {
        self.writable.iter().any(|writable| path.starts_with(writable))
    }
}
