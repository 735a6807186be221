//! The files in a store that describe modules.

use culprit_format::dump::Module;
use culprit_format::names::MODULES_FOLDER;
use culprit_format::table::{FILE_MAGIC, FileHeader};

use crate::os::file::{File, check_size_limit};
use crate::os::memory::until_nul;
use crate::os::path::Path;
use crate::os::sys::{self, syscall};
use crate::record::module::Layout;
use crate::record::refusal::Refusal;
use crate::record::{runner, store, usage};

pub fn keep_sites(module: &Layout) -> Result<(), Refusal> {
    let header = FileHeader {
        magic: FILE_MAGIC,
        version: culprit_format::version::STORE,
        section_bytes: module.site_bytes as u32,
        counters: module.counters.wrapping_sub(module.sites) as i64,
    };
    let length = size_of::<FileHeader>() + module.site_bytes;
    let path = store::file(MODULES_FOLDER, &module.id, b".sites");
    // One of another length was cut short, as by a power cut, and would spoil every later run.
    if path.file_length() == Ok(length) {
        return Ok(());
    }
    publish(&path, length, &|file| file.write([bytemuck::bytes_of(&header), module.sites()]))
}

/// Copies a module's file, so that its frames have lines after it is rebuilt or removed.
pub fn keep_binary(module: &Module, is_executable: bool) -> Result<(), Refusal> {
    let kept = store::file(MODULES_FOLDER, &module.id, b".elf");
    if runner::control().is_some() || kept.exists() {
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
    check_size_limit(length + 1)?;
    usage::claim(length)?;
    let temporary = store::file(MODULES_FOLDER, &bytemuck::cast(sys::random()), b".tmp");
    let written =
        store::create(&temporary, libc::O_WRONLY | libc::O_EXCL).and_then(|file| write(&file));
    Ok(written.and_then(|()| temporary.rename(path)).inspect_err(|_| {
        let _ = temporary.remove();
    })?)
}
