//! How the store's files are listed, read and written. All are private to their owner.

use std::fs::{self, DirBuilder, File};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use rustix::fs::{FlockOperation, flock};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Flaw, Parsed, require};
use crate::wire::{Magic, Reader, cut_short, preamble, put_value};
use crate::{Error, Result, RunId};

/// The limit on a file that is read whole. A dump of SQLite takes 3 MB.
const MAX_WHOLE_FILE_BYTES: u64 = 1 << 30;

pub fn create_folder(path: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(Error::io("create", path))
}

/// The files in `folder` with any of `extensions`, sorted. A missing folder has none.
pub fn list(folder: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(Error::io("list", folder))?,
    };
    let mut paths = Vec::new();
    for entry in entries {
        let path = entry.map_err(Error::io("list", folder))?.path();
        if path.extension().is_some_and(|found| extensions.iter().any(|wanted| found == *wanted)) {
            paths.push(path);
        }
    }
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(paths)
}

/// Refuses all but regular files, since opening a pipe could block for ever.
pub fn open(path: &Path) -> Result<File> {
    let regular = fs::metadata(path).map_err(Error::io("read", path))?.is_file();
    if !regular {
        return Err(Error::io("read", path)(std::io::Error::other("it is not a regular file")));
    }
    File::open(path).map_err(Error::io("read", path))
}

pub fn length(file: &File, path: &Path) -> Result<u64> {
    Ok(file.metadata().map_err(Error::io("read", path))?.len())
}

pub fn read_whole(mut file: &File, path: &Path) -> Result<Vec<u8>> {
    if length(file, path)? > MAX_WHOLE_FILE_BYTES {
        return Err(Flaw::damaged("it is over the limit of 1 GiB").at(path));
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(Error::io("read", path))?;
    Ok(bytes)
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    read_whole(&open(path)?, path)
}

/// Whether the process that made the file may still write to it. It holds a lock for that long.
pub fn in_use(file: &File) -> bool {
    let locked = flock(file, FlockOperation::NonBlockingLockShared);
    _ = flock(file, FlockOperation::Unlock);
    locked == Err(rustix::io::Errno::WOULDBLOCK)
}

/// Creates or replaces `path` in one step. It is [`in_use`] until the result is dropped.
pub fn publish(path: &Path, contents: &[u8]) -> Result<File> {
    let folder = path.parent().expect("a store's file is in a folder");
    create_folder(folder)?;
    let mut file = NamedTempFile::new_in(folder).map_err(Error::io("write in", folder))?;
    _ = flock(&file, FlockOperation::NonBlockingLockExclusive);
    file.write_all(contents).map_err(Error::io("write", path))?;
    file.persist(path).map_err(Error::io("write", path))
}

/// Publishes `contents` unless `path` already has them.
pub fn ensure(path: &Path, contents: &[u8]) -> Result<()> {
    if read(path).is_ok_and(|present| present == contents) {
        return Ok(());
    }
    publish(path, contents).map(drop)
}

pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(Error::io("remove", path)),
    }
}

/// A name that no other process will choose, and that sorts by time.
pub fn fresh_name(extension: &str) -> String {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
    format!("{now:016x}-{}.{extension}", &RunId::random().to_string()[..12])
}

/// A whole small file: the preamble, one value, and a checksum of both.
pub fn seal(magic: Magic, value: &impl Serialize) -> Vec<u8> {
    let mut bytes = preamble(magic);
    put_value(&mut bytes, value);
    let checksum = xxh3_64(&bytes);
    bytes.extend(checksum.to_le_bytes());
    bytes
}

pub fn read_sealed<T: DeserializeOwned>(path: &Path, magic: Magic) -> Result<T> {
    unseal(&read(path)?, magic).map_err(|flaw| flaw.at(path))
}

fn unseal<T: DeserializeOwned>(bytes: &[u8], magic: Magic) -> Parsed<T> {
    let mut reader = Reader(bytes);
    reader.preamble(magic)?;
    let (covered, checksum) = bytes.split_last_chunk().ok_or_else(cut_short)?;
    require(xxh3_64(covered) == u64::from_le_bytes(*checksum), "its checksum is wrong")?;
    reader.value()
}
