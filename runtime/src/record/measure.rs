//! Tells a twin what a library function has just read or written.

use core::ffi::{c_long, c_void};
use core::mem::ManuallyDrop;

use culprit_format::trace::{FINGERPRINT_BYTES, Measure, fingerprint};

use crate::arch::symbols::weak_address;
use crate::os::file::File;

unsafe extern "C" {
    /// `ftell`, by a name that the program cannot have taken.
    fn _IO_ftell(stream: *mut c_void) -> c_long;
}

/// See [`Measure`].
///
/// # Safety
/// A library function must just have used the operands in the way that `measure` says.
pub unsafe extern "C" fn measure(measure: Measure, a: usize, b: usize, limit: usize) -> usize {
    /// Where glibc's `FILE` keeps its descriptor. `fileno` could set `errno`.
    const FILENO_OFFSET: usize = 112;
    if a == 0 && measure != Measure::Fingerprint {
        return if measure == Measure::Descriptor { usize::MAX } else { 0 };
    }
    // SAFETY: the caller's promise. Volatile reads stay a loop, which no sanitizer intercepts.
    unsafe {
        let byte = |address: usize| (address as *const u8).read_volatile();
        let up_to = |is_last: &dyn Fn(usize) -> bool| {
            (0..limit).find(|index| is_last(*index)).map_or(limit, |last| last + 1)
        };
        match measure {
            Measure::String => up_to(&|at| byte(a + at) == 0),
            Measure::StringComparison => {
                up_to(&|at| byte(a + at) == 0 || byte(a + at) != byte(b + at))
            }
            Measure::MemoryComparison => up_to(&|at| byte(a + at) != byte(b + at)),
            Measure::Descriptor => ((a + FILENO_OFFSET) as *const i32).read() as usize,
            Measure::Fingerprint => fingerprint_of(&ManuallyDrop::new(File(a as i32))) as usize,
            Measure::StreamPosition => {
                let errno = libc::__errno_location().read();
                let position = _IO_ftell(a as *mut c_void);
                libc::__errno_location().write(errno);
                position as usize
            }
            Measure::Pointee => (a as *const usize).read(),
            Measure::IsAllocator => usize::from(allocator(b) == a),
        }
    }
}

/// In the order of [`culprit_format::trace::ALLOCATORS`]. Naming them weakly links nothing in.
fn allocator(place: usize) -> usize {
    match place {
        0 => weak_address!("malloc"),
        1 => weak_address!("calloc"),
        2 => weak_address!("realloc"),
        3 => weak_address!("free"),
        _ => weak_address!("strdup"),
    }
}

/// Only a regular file is read, since reading a device may change it.
fn fingerprint_of(file: &File) -> u64 {
    let is_regular = |status: &libc::stat| status.st_mode & libc::S_IFMT == libc::S_IFREG;
    let Some(status) = file.status().ok().filter(is_regular) else { return u64::MAX };
    let mut start = [0; FINGERPRINT_BYTES];
    let length = file.read_start(&mut start).unwrap_or(0);
    fingerprint(status.st_size as u64, start.get(..length).unwrap_or_default())
}
