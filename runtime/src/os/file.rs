//! Open files. The runtime keeps none open while the program runs.

use core::ffi::c_int;
use core::mem::zeroed;

use crate::os::mapping::Mapping;
use crate::os::path::Path;
use crate::os::sys::{Errno, Result, syscall};

pub struct File(pub c_int);

impl File {
    /// A file that this creates is private to its owner.
    pub fn open(path: &Path, flags: c_int) -> Result<Self> {
        let (path, flags) = (path.c_string()?, flags | libc::O_CLOEXEC);
        // SAFETY: the path is a C string.
        let opened = unsafe { syscall!(SYS_openat, libc::AT_FDCWD, path, flags, 0o600) };
        Ok(Self(opened? as c_int))
    }

    pub fn status(&self) -> Result<libc::stat> {
        // SAFETY: zeroes are a `stat`, which the kernel fills in.
        unsafe {
            let mut status: libc::stat = zeroed();
            syscall!(SYS_fstat, self.0, &raw mut status).map(|_| status)
        }
    }

    /// Tells `culprit merge` to leave the file alone for as long as it is open or mapped. Nobody
    /// else holds the lock for more than an instant.
    pub fn mark_in_use(&self) {
        // SAFETY: the call takes no memory.
        let _ = unsafe { syscall!(SYS_flock, self.0, libc::LOCK_EX) };
    }

    /// Maps part of the file, shared. The mapping outlives the descriptor.
    pub fn map(&self, offset: usize, length: usize) -> Result<Mapping> {
        Mapping::shared(self.0, offset, length)
    }

    pub fn read(&self, buffer: &mut [u8]) -> Result<usize> {
        // SAFETY: the buffer is as long as is claimed.
        unsafe { syscall!(SYS_read, self.0, buffer.as_mut_ptr(), buffer.len()) }
    }

    /// Leaves the file's position as it is.
    pub fn read_start(&self, buffer: &mut [u8]) -> Result<usize> {
        // SAFETY: the buffer is as long as is claimed.
        unsafe { syscall!(SYS_pread64, self.0, buffer.as_mut_ptr(), buffer.len(), 0) }
    }

    /// Writes the parts in one call, so that other writers cannot come between them.
    pub fn write<const N: usize>(&self, parts: [&[u8]; N]) -> Result<()> {
        let parts = parts.map(|part| [part.as_ptr() as usize, part.len()]);
        // SAFETY: an `iovec` is an address and a length.
        let written = unsafe { syscall!(SYS_writev, self.0, parts.as_ptr(), N) }?;
        whole(written, parts.iter().map(|[_, length]| length).sum())
    }

    pub fn write_at(&self, bytes: &[u8], offset: usize) -> Result<()> {
        // SAFETY: the bytes are as long as is claimed.
        let written =
            unsafe { syscall!(SYS_pwrite64, self.0, bytes.as_ptr(), bytes.len(), offset) };
        whole(written?, bytes.len())
    }

    /// Reserves disk space, since a mapped page that has none raises SIGBUS when it is written.
    pub fn reserve(&self, offset: usize, length: usize) -> Result<()> {
        check_size_limit(offset + length)?;
        // SAFETY: the call takes no memory.
        match unsafe { syscall!(SYS_fallocate, self.0, 0, offset, length) } {
            Err(Errno(libc::EOPNOTSUPP)) => self.write_zeroes(offset, length),
            result => result.map(drop),
        }
    }

    pub fn write_zeroes(&self, offset: usize, length: usize) -> Result<()> {
        let zeroes = Mapping::private(length)?;
        // SAFETY: the mapping is as long as is claimed.
        let written = unsafe { syscall!(SYS_pwrite64, self.0, zeroes.address, length, offset) };
        whole(written?, length)
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: the descriptor is ours.
        let _ = unsafe { syscall!(SYS_close, self.0) };
    }
}

fn whole(written: usize, wanted: usize) -> Result<()> {
    if written == wanted { Ok(()) } else { Err(Errno(libc::ENOSPC)) }
}

/// Growing a file past the process's limit would raise SIGXFSZ.
pub fn check_size_limit(length: usize) -> Result<()> {
    let mut limits = [usize::MAX; 2];
    // SAFETY: an `rlimit` is two words, the soft limit first.
    let _ = unsafe { syscall!(SYS_prlimit64, 0, libc::RLIMIT_FSIZE, 0, &raw mut limits) };
    if length <= limits[0] { Ok(()) } else { Err(Errno(libc::EFBIG)) }
}
