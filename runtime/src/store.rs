//! The store's folder, and the files in it that describe modules.

use core::ffi::c_int;

use culprit_format::dump::Module;
use culprit_format::names::{DEFAULT_STORE, MODULES_FOLDER, STORE_VARIABLE};
use culprit_format::table::{FILE_MAGIC, FileHeader};

use crate::lock::Held;
use crate::memory::{Global, c_text, until_nul};
use crate::module::Layout;
use crate::path::Path;
use crate::refusal::Refusal;
use crate::sys::{self, Errno, File, syscall};
use crate::{forcing, usage};

/// Written once, before anything reads it.
static FOLDER: Global<Path> = Global::new(Path::EMPTY);

pub fn choose(first: &Layout, _: &Held) -> Result<(), Refusal> {
    // The environment of a privileged program is another user's, and must not name files for it.
    // SAFETY: the call takes no memory, and the kernel always gives this entry.
    if unsafe { libc::getauxval(libc::AT_SECURE) } != 0 {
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

pub fn keep_sites(module: &Layout) -> Result<(), Refusal> {
    let header = FileHeader {
        magic: FILE_MAGIC,
        version: culprit_format::version::STORE,
        section_bytes: module.site_bytes as u32,
        counters: module.counters.wrapping_sub(module.sites) as i64,
    };
    let length = size_of::<FileHeader>() + module.site_bytes;
    let path = file(MODULES_FOLDER, &module.id, b".sites");
    // One of another length was cut short, as by a power cut, and would spoil every later run.
    if path.file_length() == Ok(length) {
        return Ok(());
    }
    publish(&path, length, &|file| file.write([bytemuck::bytes_of(&header), module.sites()]))
}

/// Copies a module's file, so that its frames have lines after it is rebuilt or removed.
pub fn keep_binary(module: &Module, is_executable: bool) -> Result<(), Refusal> {
    let kept = file(MODULES_FOLDER, &module.id, b".elf");
    if forcing::control().is_some() || kept.exists() {
        return Ok(());
    }
    let path = if is_executable { b"/proc/self/exe" } else { until_nul(&module.path) };
    let binary = File::open(&Path::new(path), libc::O_RDONLY)?;
    let length = binary.status()?.st_size as usize;
    publish(&kept, length, &|copy| {
        // SAFETY: with no offset to update, the call takes no memory.
        while unsafe { syscall!(SYS_sendfile, copy.0, binary.0, 0, length) }? != 0 {}
        Ok(())
    })
}

/// Writes a module's file. It appears whole or not at all.
fn publish(
    path: &Path,
    length: usize,
    write: &dyn Fn(&File) -> sys::Result<()>,
) -> Result<(), Refusal> {
    // At the limit exactly, the call that finds the end of a copy would pass it.
    sys::check_size_limit(length + 1)?;
    usage::claim(length)?;
    let temporary = file(MODULES_FOLDER, &bytemuck::cast(sys::random()), b".tmp");
    let written = create(&temporary, libc::O_WRONLY | libc::O_EXCL).and_then(|file| write(&file));
    Ok(written.and_then(|()| temporary.rename(path)).inspect_err(|_| {
        let _ = temporary.remove();
    })?)
}
