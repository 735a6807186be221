//! Views of memory that the runtime shares with probes, handlers and other processes.

use core::cell::UnsafeCell;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::Pod;

use crate::arch::instructions::is_zero;

/// A static whose users keep out of each other's way by a rule that they state.
pub struct Global<T>(UnsafeCell<T>);

// SAFETY: the contents are reached only through a raw pointer.
unsafe impl<T> Sync for Global<T> {}

impl<T> Global<T> {
    pub const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    pub const fn pointer(&self) -> *mut T {
        self.0.get()
    }
}

/// Plain data that others may write too, so no reference to it is ever made.
#[derive(Clone, Copy)]
pub struct Shared<T>(*mut T);

/// A field of a [`Shared`] structure.
macro_rules! field {
    ($shared:expr, $($name:ident).+) => {{
        let whole = $crate::os::memory::Shared::pointer($shared);
        // SAFETY: a field lives as long as the whole.
        unsafe { $crate::os::memory::Shared::new(&raw mut (*whole).$($name).+) }
    }};
}
pub(crate) use field;

impl<T: Pod> Shared<T> {
    /// # Safety
    /// The memory must be aligned, and stay mapped while this value is used.
    pub const unsafe fn new(pointer: *mut T) -> Self {
        Self(pointer)
    }

    pub const fn pointer(self) -> *mut T {
        self.0
    }

    pub fn get(self) -> T {
        // SAFETY: mapped by the constructor's contract, and any bytes are a `T`.
        unsafe { self.0.read() }
    }

    pub fn set(self, value: T) {
        // SAFETY: mapped by the constructor's contract.
        unsafe { self.0.write(value) }
    }
}

impl Shared<u64> {
    pub fn atomic<'a>(self) -> &'a AtomicU64 {
        // SAFETY: aligned and mapped by the constructor's contract.
        unsafe { AtomicU64::from_ptr(self.0) }
    }
}

impl<T: Pod, const N: usize> Shared<[T; N]> {
    pub fn at(self, index: usize) -> Option<Shared<T>> {
        (index < N).then(|| Shared(self.0.cast::<T>().wrapping_add(index)))
    }
}

impl<const N: usize> Shared<[u8; N]> {
    /// Cuts the text to fit, and pads it with at least one NUL.
    pub fn set_text(self, text: &[u8]) {
        let length = text.len().min(N - 1);
        let start = self.0.cast::<u8>();
        // SAFETY: both ranges lie within the array.
        unsafe {
            start.copy_from(text.as_ptr(), length);
            start.add(length).write_bytes(0, N - length);
        }
    }
}

/// The bytes before the first NUL.
pub fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or(bytes)
}

/// # Safety
/// The pointer must be null, or a C string that outlives the result.
pub unsafe fn c_text<'a>(pointer: *const core::ffi::c_char) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if pointer.is_null() { b"" } else { unsafe { core::ffi::CStr::from_ptr(pointer) }.to_bytes() }
}

/// Visits the words that are not 0. Few are, so it passes over a cache line at a time.
pub fn each_nonzero(words: &[AtomicU64], visit: &mut dyn FnMut(usize, &AtomicU64, u64)) {
    let (lines, _) = words.as_chunks::<8>();
    let mut line = 0;
    while line <= lines.len() {
        while lines.get(line).is_some_and(is_zero) {
            line += 1;
        }
        for (index, word) in words.iter().enumerate().skip(line * 8).take(8) {
            let value = word.load(Relaxed);
            if value != 0 {
                visit(index, word, value);
            }
        }
        line += 1;
    }
}

/// Copies into zeroed memory without touching the pages that stay zero.
pub fn copy_nonzero(from: &[AtomicU64], to: &[AtomicU64]) {
    each_nonzero(from, &mut |index, _, value| {
        if let Some(word) = to.get(index) {
            word.store(value, Relaxed);
        }
    });
}

/// What follows the first `mark` in `text`.
pub fn after<'a>(text: &'a [u8], mark: &[u8]) -> Option<&'a [u8]> {
    (0..text.len()).find_map(|start| text.get(start..)?.strip_prefix(mark))
}
