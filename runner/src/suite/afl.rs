//! The inputs in AFL++'s output folders.

use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use culprit_store::Input;

use crate::Result;
use crate::user_file::read_file;

/// The note that it puts beside the crashes.
pub const NOTE: &str = "README.txt";

/// The folders of an instance that hold inputs, in the order in which they are worth running.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shelf {
    Crashes,
    Queue,
    /// Last, since each may take the whole timeout.
    Hangs,
}

impl Shelf {
    /// On resuming, it adds the date to the names of the old crashes and hangs, and moves the queue
    /// to `_resume` until it has read it.
    pub fn of(folder: &Path) -> Option<Self> {
        match folder.file_name()?.as_bytes().split(|&byte| byte == b'.').next()? {
            b"crashes" => Some(Self::Crashes),
            b"queue" | b"_resume" => Some(Self::Queue),
            b"hangs" => Some(Self::Hangs),
            _ => None,
        }
    }
}

/// Whether one fuzzer process wrote the folder.
pub fn is_instance(folder: &Path) -> bool {
    let has = |name| folder.join(name).exists();
    (has("queue") || has("_resume"))
        && (has("fuzzer_stats") || has("plot_data") || has("crashes") && has("hangs"))
}

/// Copies often have `_` for `:`, which some file systems refuse.
pub fn is_input(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_bytes();
    name.starts_with(b"id:") || name.starts_with(b"id_")
}

/// The files by shelf, each content once: instances copy each other's queues, and a resumed one
/// finds its old crashes again.
pub fn distinct(mut files: Vec<(Shelf, PathBuf)>) -> Result<Vec<PathBuf>> {
    files.sort_by_key(|(shelf, _)| *shelf);
    let (mut seen, mut distinct) = (HashSet::new(), Vec::new());
    for (_, path) in files {
        if seen.insert(Input::new(None, &read_file(&path)?).digest) {
            distinct.push(path);
        }
    }
    Ok(distinct)
}
