//! Finding the program that a command names, and telling what kind it is.

use std::env;
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use culprit_format::names::SITES_SECTION;
use object::{Object, ObjectSymbol, ReadCache};
use rustix::fs::Access;

use crate::{Error, Result};

#[derive(Clone, Debug)]
pub(crate) struct Program {
    /// Absolute, so that it holds in any working folder.
    pub path: PathBuf,
    /// Whether it has sites itself. A script, or a plain host of an instrumented library, has none.
    pub instrumented: bool,
}

impl Program {
    /// Finds `name` as a shell in `directory` would.
    pub fn find(role: &'static str, name: &OsStr, directory: &Path) -> Result<Self> {
        let path = if is_path(name) { Some(directory.join(name)) } else { search(name, directory) };
        let cannot_start = |cause| Error::CannotStart { role, program: name.into(), cause };
        let path = path.ok_or_else(|| cannot_start(not_in_path(name, directory)))?;
        rustix::fs::access(&path, Access::EXEC_OK).map_err(|cause| cannot_start(cause.into()))?;
        let path: PathBuf = path.components().collect();
        let instrumented = inspect(&path, |file| file.section_by_name(SITES_SECTION).is_some());
        Ok(Self { path, instrumented })
    }

    /// Whether its `main` is libFuzzer's, which fuzzes for ever unless it is given a file.
    pub fn is_libfuzzer(&self) -> bool {
        inspect(&self.path, |file| {
            file.symbols()
                .any(|symbol| symbol.is_definition() && symbol.name() == Ok("LLVMFuzzerRunDriver"))
        })
    }
}

/// Whether a shell would take the name for a path, and not look it up.
pub(crate) fn is_path(name: &OsStr) -> bool {
    name.as_bytes().contains(&b'/')
}

fn search(name: &OsStr, directory: &Path) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| directory.join(folder).join(name))
        .find(|path| path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok())
}

fn not_in_path(name: &OsStr, directory: &Path) -> std::io::Error {
    let mut message = "it is not found in PATH".to_owned();
    if directory.join(name).is_file() {
        message += &format!(" (for the one in this folder, write ./{})", name.display());
    }
    std::io::Error::other(message)
}

/// Asks something of an object file. Of any other file the answer is no, or nothing.
pub(crate) fn inspect<T: Default>(
    path: &Path,
    question: impl Fn(&object::File<&ReadCache<File>>) -> T,
) -> T {
    let ask = |file| Some(question(&object::File::parse(&ReadCache::new(file)).ok()?));
    File::open(path).ok().and_then(ask).unwrap_or_default()
}
