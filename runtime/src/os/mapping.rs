//! Whole pages, which stand in for a heap.

use core::ffi::c_int;
use core::sync::atomic::AtomicU64;

use culprit_format::dump::PAGE;

use crate::os::sys::{Result, syscall};

/// Pages that are unmapped when this is dropped.
pub struct Mapping {
    pub address: usize,
    pub length: usize,
}

const ANONYMOUS: c_int = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
const READ_WRITE: c_int = libc::PROT_READ | libc::PROT_WRITE;

impl Mapping {
    pub fn private(length: usize) -> Result<Self> {
        // SAFETY: the kernel chooses unused addresses.
        let address = unsafe { syscall!(SYS_mmap, 0, length, READ_WRITE, ANONYMOUS, -1isize) }?;
        Ok(Self { address, length })
    }

    pub fn shared(descriptor: c_int, offset: usize, length: usize) -> Result<Self> {
        // SAFETY: the kernel chooses unused addresses.
        let address = unsafe {
            syscall!(SYS_mmap, 0, length, READ_WRITE, libc::MAP_SHARED, descriptor, offset)
        }?;
        Ok(Self { address, length })
    }

    pub fn words(&self) -> &[AtomicU64] {
        // SAFETY: the pages are mapped while `self` lives.
        unsafe { core::slice::from_raw_parts(self.address as *const _, self.length / 8) }
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the pages are mapped while `self` lives, and it is borrowed exclusively.
        unsafe { core::slice::from_raw_parts_mut(self.address as *mut _, self.length) }
    }

    /// Keeps the contents, though not the address.
    pub fn grow(&mut self, length: usize) -> Result<()> {
        let flags = libc::MREMAP_MAYMOVE;
        // SAFETY: the pages are ours, and no slice of them outlives the exclusive borrow.
        self.address = unsafe { syscall!(SYS_mremap, self.address, self.length, length, flags) }?;
        self.length = length;
        Ok(())
    }

    /// Moves the pages, in one step, to take the place of those at `address`.
    ///
    /// # Safety
    /// Nothing may depend on what is there now.
    pub unsafe fn replace(self, address: usize) -> Result<()> {
        let (length, flags) = (self.length, libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED);
        // SAFETY: the caller's promise.
        unsafe { syscall!(SYS_mremap, self.address, length, length, flags, address) }?;
        self.leak::<u8>();
        Ok(())
    }

    pub fn leak<T>(self) -> *mut T {
        core::mem::ManuallyDrop::new(self).address as *mut T
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the pages are ours.
        let _ = unsafe { syscall!(SYS_munmap, self.address, self.length) };
    }
}

pub const fn whole_pages(bytes: usize) -> usize {
    bytes.next_multiple_of(PAGE)
}
