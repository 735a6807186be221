//! Paths built without a heap, and the system calls that take them.

use libc::AT_FDCWD;

use crate::os::sys::{Errno, Result, syscall};

/// Small enough for the least stack that a thread can have.
const CAPACITY: usize = 2048;

pub struct Path {
    /// Zero past `length`.
    bytes: [u8; CAPACITY],
    /// At least `CAPACITY` if the path did not fit.
    length: usize,
}

impl Path {
    pub const EMPTY: Self = Self { bytes: [0; CAPACITY], length: 0 };

    pub fn new(text: &[u8]) -> Self {
        let mut path = Self::EMPTY;
        path.push(text);
        path
    }

    /// A path that still names the same file after `chdir`.
    pub fn absolute(text: &[u8]) -> Result<Self> {
        let mut path = Self::EMPTY;
        if !text.starts_with(b"/") {
            // SAFETY: the buffer is as long as is claimed.
            path.length = unsafe { syscall!(SYS_getcwd, path.bytes.as_mut_ptr(), CAPACITY) }? - 1;
            path.push(b"/");
        }
        path.push(text);
        Ok(path)
    }

    pub fn of_executable() -> Result<Self> {
        let (link, mut path) = (c"/proc/self/exe".as_ptr(), Self::EMPTY);
        // SAFETY: the link is a C string, and the buffer is as long as is claimed.
        path.length =
            unsafe { syscall!(SYS_readlinkat, AT_FDCWD, link, path.bytes.as_mut_ptr(), CAPACITY) }?;
        Ok(path)
    }

    #[inline(never)]
    pub fn push(&mut self, text: &[u8]) -> &mut Self {
        let end = self.length + text.len();
        if let Some(room) = self.bytes.get_mut(self.length..end) {
            room.copy_from_slice(text);
        }
        self.length = end;
        self
    }

    pub fn push_hex(&mut self, id: &[u8; 16]) -> &mut Self {
        let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble & 15)];
        for &byte in id {
            self.push(&[digit(byte >> 4), digit(byte)]);
        }
        self
    }

    pub fn text(&self) -> &[u8] {
        self.bytes.get(..self.length).unwrap_or_default()
    }

    pub fn c_string(&self) -> Result<*const u8> {
        if self.length < CAPACITY {
            Ok(self.bytes.as_ptr())
        } else {
            Err(Errno(libc::ENAMETOOLONG))
        }
    }

    pub fn exists(&self) -> bool {
        // SAFETY: the path is a C string.
        self.c_string()
            .and_then(|path| unsafe { syscall!(SYS_faccessat, AT_FDCWD, path, libc::F_OK) })
            .is_ok()
    }

    pub fn file_length(&self) -> Result<usize> {
        let path = self.c_string()?;
        // SAFETY: the path is a C string, and zeroes are a `stat`, which the kernel fills in.
        unsafe {
            let mut status: libc::stat = core::mem::zeroed();
            syscall!(SYS_newfstatat, AT_FDCWD, path, &raw mut status)
                .map(|_| status.st_size as usize)
        }
    }

    pub fn remove(&self) -> Result<()> {
        let path = self.c_string()?;
        // SAFETY: the path is a C string.
        unsafe { syscall!(SYS_unlinkat, AT_FDCWD, path) }.map(drop)
    }

    pub fn rename(&self, to: &Self) -> Result<()> {
        let (from, to) = (self.c_string()?, to.c_string()?);
        // SAFETY: both paths are C strings.
        unsafe { syscall!(SYS_renameat, AT_FDCWD, from, AT_FDCWD, to) }.map(drop)
    }

    /// Makes the folders that lead to this file, private to their owner.
    pub fn make_parents(&self) -> Result<()> {
        let mut folder = Self::EMPTY;
        let mut outcome = Ok(());
        for &byte in self.text() {
            if byte == b'/' && folder.length > 0 && !folder.exists() {
                // SAFETY: the path is a C string, being shorter than one that fits.
                match unsafe { syscall!(SYS_mkdirat, AT_FDCWD, folder.bytes.as_ptr(), 0o700) } {
                    Ok(_) | Err(Errno(libc::EEXIST)) => {}
                    Err(error) => outcome = outcome.and(Err(error)),
                }
            }
            folder.push(&[byte]);
        }
        outcome
    }
}
