//! Temporary folders that a later command can clear away, if their maker is killed.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::Duration;

use rustix::fs::{FlockOperation, flock};
use tempfile::TempDir;

use crate::Result;
use crate::error::Doing;

/// Made once the folder is locked. One without it may be about to be, unless it is this old.
const LOCKED_MARK: &str = "locked";
const MIN_ABANDONED_AGE: Duration = Duration::from_secs(60);

pub struct Scratch {
    folder: TempDir,
    /// Held while we live, which tells this folder from one that `kill -9` left behind.
    _lock: File,
}

impl Scratch {
    pub fn new(parent: &Path, prefix: &str) -> Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix(prefix)
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir_in(parent)
            .on_file("make a folder in", parent)?;
        let lock = lock(folder.path()).on_file("lock", folder.path())?;
        let mark = folder.path().join(LOCKED_MARK);
        File::create(&mark).on_file("make", &mark)?;
        Ok(Self { folder, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Unlike `TempDir`, this gets into folders that a program locked. What it cannot remove, the
        // next command tries again.
        let _ = remove(self.folder.path());
    }
}

fn lock(folder: &Path) -> io::Result<File> {
    let file = File::open(folder)?;
    flock(&file, FlockOperation::NonBlockingLockExclusive)?;
    Ok(file)
}

/// Removes our folders with the `prefix` whose makers were killed.
pub fn remove_abandoned(parent: &Path, prefix: &str) {
    let is_abandoned = |folder: &Path, about: fs::Metadata| {
        let age = about.modified().ok().and_then(|time| time.elapsed().ok());
        about.is_dir()
            && about.uid() == rustix::process::geteuid().as_raw()
            && (folder.join(LOCKED_MARK).exists() || age.is_some_and(|age| age > MIN_ABANDONED_AGE))
            && lock(folder).is_ok()
    };
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(prefix)
            && entry.metadata().is_ok_and(|about| is_abandoned(&entry.path(), about))
        {
            // What cannot be removed now is tried again by the next command.
            let _ = remove(&entry.path());
        }
    }
}

/// Removes whatever is at `path`, without following a link.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::IsADirectory => fs::remove_dir_all(path)
            .or_else(|_| unlock(path).and_then(|()| fs::remove_dir_all(path))),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
    .on_file("remove", path)
}

/// Takes back the permissions that a program took from a folder and those in it.
fn unlock(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, fs::Permissions::from_mode(0o700))?;
    let entries = fs::read_dir(folder)?.flatten();
    let mut folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.try_for_each(|entry| unlock(&entry.path()))
}
