//! An executor's private folder.

use std::env;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::Duration;

use rustix::fs::{FlockOperation, StatVfsMountFlags, flock};
use tempfile::TempDir;

use crate::Result;
use crate::error::Doing;

pub const PREFIX: &str = "culprit-worker-";
const MEMORY_FOLDER: &str = "/dev/shm";
/// Containers often have a few megabytes there, and a full store records nothing.
const MIN_MEMORY_FOLDER_BYTES: u64 = 2 << 30;
/// Made once the folder is locked. One without it may be about to be, unless it is this old.
const LOCKED_MARK: &str = "locked";
const MIN_ABANDONED_AGE: Duration = Duration::from_secs(60);

pub struct Workspace {
    folder: TempDir,
    /// Held while we live, which tells this folder from one that `kill -9` left behind.
    _lock: File,
}

impl Workspace {
    pub fn new() -> Result<Self> {
        static SWEEP: Once = Once::new();
        let parent = parent();
        let parent = parent.canonicalize().on_file("use the temporary folder", &parent)?;
        SWEEP.call_once(|| remove_abandoned(&parent));
        let folder = tempfile::Builder::new()
            .prefix(PREFIX)
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir_in(&parent)
            .on_file("make a folder in", &parent)?;
        let lock = lock(folder.path()).on_file("lock", folder.path())?;
        let mark = folder.path().join(LOCKED_MARK);
        File::create(&mark).on_file("make", &mark)?;
        Ok(Self { folder, _lock: lock })
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        // Unlike `TempDir`, this gets into folders that a program locked. What it cannot remove, the
        // next command tries again.
        let _ = remove(self.folder.path());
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

fn lock(folder: &Path) -> io::Result<File> {
    let file = File::open(folder)?;
    flock(&file, FlockOperation::NonBlockingLockExclusive)?;
    Ok(file)
}

fn remove_abandoned(parent: &Path) {
    let is_abandoned = |folder: &Path, about: fs::Metadata| {
        let age = about.modified().ok().and_then(|time| time.elapsed().ok());
        about.is_dir()
            && about.uid() == rustix::process::geteuid().as_raw()
            && (folder.join(LOCKED_MARK).exists() || age.is_some_and(|age| age > MIN_ABANDONED_AGE))
            && lock(folder).is_ok()
    };
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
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

/// Makes a new file at `path`, so that nothing is written through a link.
pub fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    remove(path)?;
    let write = |mut file: File| io::Write::write_all(&mut file, contents);
    File::create_new(path).and_then(write).on_file("write", path)
}
