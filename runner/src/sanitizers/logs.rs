//! Reports that the user sends to files with `log_path`.
//!
//! Workers would not know whose file is whose, so each has the reports written to a folder of its
//! own, and moves them to where the user asked once it has read them.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use super::report::Listener;
use crate::Result;
use crate::error::Doing;

/// A sanitizer adds the process's id to this.
const STEM: &str = "report";

pub struct Logs {
    folder: PathBuf,
}

impl Logs {
    /// A sanitizer makes the folder when it needs it.
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn prefix(&self) -> PathBuf {
        self.folder.join(STEM)
    }

    /// Gives the logs of a run to `listener`, and then to the user, whose `log_path` is `prefix`.
    pub fn hand_over(&self, listener: &mut Listener, prefix: &Path) -> Result<()> {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let path = entry.path();
            let text = fs::read(&path).on_file("read", &path)?;
            listener.hear(&text);
            let name = entry.file_name();
            let suffix = name.as_bytes().strip_prefix(STEM.as_bytes()).unwrap_or_default();
            let theirs = [prefix.as_os_str().as_bytes(), suffix].concat();
            let theirs = PathBuf::from(OsString::from_vec(theirs));
            let folder = theirs.parent().map_or(Ok(()), fs::create_dir_all);
            folder.and_then(|()| fs::write(&theirs, text)).on_file("write the log", &theirs)?;
            fs::remove_file(&path).on_file("remove", &path)?;
        }
        Ok(())
    }
}
