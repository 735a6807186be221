//! Paths as the sandbox plans with them.

use std::ffi::OsStr;
use std::fs;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::execute::workspace;

/// What a folder holds, sorted, without workers' folders. Nothing, if it cannot be read.
pub fn list(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let is_ours = |name: &OsStr| name.as_bytes().starts_with(workspace::PREFIX.as_bytes());
    let mut paths: Vec<_> =
        entries.filter(|entry| !is_ours(&entry.file_name())).map(|entry| entry.path()).collect();
    paths.sort_unstable();
    paths
}

/// An absolute path without links or `..`, even if its end no longer exists.
pub fn canonical(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let mut found = path.parent().map_or_else(|| "/".into(), canonical);
        found.extend(path.file_name());
        found
    })
}

/// Where the absolute `path` is, if `root` stands for `/`.
pub fn under(root: impl AsRef<Path>, path: &Path) -> PathBuf {
    root.as_ref().iter().chain(path.iter().skip(1)).collect()
}

/// A path to what one of our descriptors has open, wherever that is mounted.
pub fn through(descriptor: &impl AsRawFd) -> PathBuf {
    format!("/proc/self/fd/{}", descriptor.as_raw_fd()).into()
}

/// The relative path from one canonical folder to a file.
pub fn way(from: &Path, to: &Path) -> PathBuf {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let up = from.iter().skip(shared).map(|_| OsStr::new(".."));
    let way: PathBuf = up.chain(to.iter().skip(shared)).collect();
    if way.as_os_str().as_bytes().starts_with(b"-") { Path::new(".").join(way) } else { way }
}
