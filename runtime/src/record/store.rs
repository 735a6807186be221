//! The store's folder, and the paths of what is in it.

use core::ffi::c_int;

use culprit_format::names::{DEFAULT_STORE, STORE_VARIABLE};

use crate::os::file::File;
use crate::os::lock::Held;
use crate::os::memory::{Global, c_text};
use crate::os::path::Path;
use crate::os::sys::{self, Errno};
use crate::record::module::Layout;
use crate::record::refusal::Refusal;

/// Written once, before anything reads it.
static FOLDER: Global<Path> = Global::new(Path::EMPTY);

pub fn choose(first: &Layout, _: &Held) -> Result<(), Refusal> {
    // The environment of a privileged program is another user's, and must not name files for it.
    if sys::auxiliary(libc::AT_SECURE) != 0 {
        return Err(Refusal::Privileged);
    }
    // SAFETY: the pass defines the default as a C string.
    let built_in = Some(unsafe { c_text(first.default_store) }).filter(|name| !name.is_empty());
    let name = sys::variable(STORE_VARIABLE).or(built_in).unwrap_or(DEFAULT_STORE.as_bytes());
    if name == b"off" {
        return Err(Refusal::Off);
    }
    let folder = Path::absolute(name)?;
    folder.c_string()?;
    // SAFETY: this runs once, under the lock, before recording starts.
    unsafe { FOLDER.pointer().write(folder) };
    Ok(())
}

pub fn folder() -> &'static [u8] {
    // SAFETY: it is no longer written.
    unsafe { &*FOLDER.pointer() }.text()
}

pub fn entry(name: &str) -> Path {
    let mut path = Path::new(folder());
    path.push(b"/").push(name.as_bytes());
    path
}

#[inline(never)]
pub fn file(folder: &str, id: &[u8; 16], extension: &[u8]) -> Path {
    let mut path = entry(folder);
    path.push(b"/").push_hex(id).push(extension);
    path
}

/// Opens a file, making it and its folders if need be.
pub fn create(path: &Path, flags: c_int) -> sys::Result<File> {
    let flags = flags | libc::O_CREAT | libc::O_NOFOLLOW;
    match File::open(path, flags) {
        Err(Errno(libc::ENOENT)) => path.make_parents().and_then(|()| File::open(path, flags)),
        result => result,
    }
}
