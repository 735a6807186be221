//! An executor's private folder.

use std::env;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Once;

use rustix::fs::StatVfsMountFlags;

use crate::Result;
use crate::error::Doing;
use crate::scratch::{Scratch, remove, remove_abandoned};

pub const PREFIX: &str = "culprit-worker-";
const MEMORY_FOLDER: &str = "/dev/shm";
/// Containers often have a few megabytes there, and a full store records nothing.
const MIN_MEMORY_FOLDER_BYTES: u64 = 2 << 30;

pub struct Workspace {
    folder: Scratch,
}

impl Workspace {
    pub fn new() -> Result<Self> {
        static SWEEP: Once = Once::new();
        let parent = parent();
        let parent = parent.canonicalize().on_file("use the temporary folder", &parent)?;
        SWEEP.call_once(|| remove_abandoned(&parent, PREFIX));
        Ok(Self { folder: Scratch::new(&parent, PREFIX)? })
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

/// Whether output quotes the path of a file in a workspace, which is never the same twice.
pub fn names_workspace(output: &[u8]) -> bool {
    memchr::memmem::find(output, PREFIX.as_bytes()).is_some()
}

/// Memory if there is room there, since files are made and removed for every run.
fn parent() -> PathBuf {
    let roomy = rustix::fs::statvfs(MEMORY_FOLDER).is_ok_and(|space| {
        !space.f_flag.intersects(StatVfsMountFlags::RDONLY | StatVfsMountFlags::NOEXEC)
            && space.f_bavail * space.f_frsize >= MIN_MEMORY_FOLDER_BYTES
    });
    if roomy && env::var_os("TMPDIR").is_none() { MEMORY_FOLDER.into() } else { env::temp_dir() }
}

/// Makes a new file at `path`, so that nothing is written through a link.
pub fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    remove(path)?;
    let write = |mut file: File| io::Write::write_all(&mut file, contents);
    File::create_new(path).and_then(write).on_file("write", path)
}
