//! System calls that bypass libc, and so leave `errno` alone and cannot be mocked or cancelled.

use core::arch::asm;
use core::ffi::{c_char, c_int, c_long};
use core::mem::zeroed;
use core::sync::atomic::AtomicU64;

use culprit_format::dump::PAGE;

use crate::memory::c_text;
use crate::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Errno(pub c_int);

pub type Result<T> = core::result::Result<T, Errno>;

/// Makes a system call, again if a signal interrupts it. It is as unsafe as the call.
macro_rules! syscall {
    ($number:ident $(, $argument:expr)*) => {
        $crate::sys::invoke(libc::$number, [$($argument as usize),*])
    };
}
pub(crate) use syscall;

/// # Safety
/// The arguments must be what the call expects.
#[inline(always)]
pub unsafe fn invoke<const N: usize>(number: c_long, arguments: [usize; N]) -> Result<usize> {
    let argument = |index: usize| arguments.get(index).copied().unwrap_or(0);
    loop {
        let result: c_long;
        // SAFETY: the caller's promise.
        unsafe {
            asm!("syscall", inlateout("rax") number => result,
                in("rdi") argument(0), in("rsi") argument(1), in("rdx") argument(2),
                in("r10") argument(3), in("r8") argument(4), in("r9") argument(5),
                lateout("rcx") _, lateout("r11") _, options(nostack));
        }
        match result {
            error if error == -c_long::from(libc::EINTR) => {}
            -4095..0 => return Err(Errno(-result as c_int)),
            _ => return Ok(result as usize),
        }
    }
}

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

    pub fn read(&self, buffer: &mut [u8]) -> Result<usize> {
        // SAFETY: the buffer is as long as is claimed.
        unsafe { syscall!(SYS_read, self.0, buffer.as_mut_ptr(), buffer.len()) }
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
    let _ = unsafe { syscall!(SYS_getrlimit, libc::RLIMIT_FSIZE, &raw mut limits) };
    if length <= limits[0] { Ok(()) } else { Err(Errno(libc::EFBIG)) }
}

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

    pub fn shared(file: &File, offset: usize, length: usize) -> Result<Self> {
        // SAFETY: the kernel chooses unused addresses.
        let address =
            unsafe { syscall!(SYS_mmap, 0, length, READ_WRITE, libc::MAP_SHARED, file.0, offset) }?;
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

pub fn process_id() -> u32 {
    // SAFETY: the call takes no arguments.
    unsafe { syscall!(SYS_getpid) }.unwrap_or(0) as u32
}

pub fn thread_id() -> u32 {
    // SAFETY: the call takes no arguments.
    unsafe { syscall!(SYS_gettid) }.unwrap_or(0) as u32
}

/// Tells live threads apart, at no cost.
pub fn thread_pointer() -> usize {
    let pointer;
    // SAFETY: the ABI keeps the address of the thread's control block in its first word.
    unsafe { asm!("mov {}, fs:0", out(reg) pointer, options(nostack, readonly, preserves_flags)) };
    pointer
}

/// Nanoseconds since 1970.
pub fn now() -> u64 {
    let mut time = [0u64; 2];
    // SAFETY: a `timespec` is two words.
    let _ = unsafe { syscall!(SYS_clock_gettime, libc::CLOCK_REALTIME, &raw mut time) };
    time[0] * 1_000_000_000 + time[1]
}

pub fn sleep_a_millisecond() {
    let time = [0u64, 1_000_000];
    // SAFETY: a `timespec` is two words.
    let _ = unsafe { syscall!(SYS_nanosleep, &raw const time) };
}

pub fn random() -> [u64; 2] {
    let mut words = [0u64; 2];
    // SAFETY: the words are as long as is claimed.
    match unsafe { syscall!(SYS_getrandom, &raw mut words, 16, libc::GRND_NONBLOCK) } {
        Ok(_) => words,
        // Early in a boot, or in a sandbox. The value need only be unique.
        Err(_) => [now(), u64::from(process_id())],
    }
}

/// Sets the thread's blocked signals, one bit each from signal 1, and returns the earlier ones.
pub fn change_signal_mask(how: c_int, mask: u64) -> u64 {
    let mut earlier = 0u64;
    // SAFETY: the kernel's signal set is one word.
    let _ = unsafe { syscall!(SYS_rt_sigprocmask, how, &raw const mask, &raw mut earlier, 8) };
    earlier
}

pub const fn signal_bit(signal: c_int) -> u64 {
    1 << (signal - 1)
}

pub fn is_readable(address: usize) -> bool {
    // SAFETY: the kernel reads the new set, and then refuses the invalid operation.
    unsafe { syscall!(SYS_rt_sigprocmask, -1isize, address, 0, 8) != Err(Errno(libc::EFAULT)) }
}

/// The value of an environment variable, unless it is unset or empty.
pub fn variable(name: &str) -> Option<&'static [u8]> {
    unsafe extern "C" {
        static environ: *const *const c_char;
    }
    // SAFETY: `environ` is null or a null-terminated array of C strings. Callers are constructors,
    // and are done with the value before the program can change it.
    unsafe {
        let mut entry = environ;
        while !entry.is_null() && !(*entry).is_null() {
            if let Some([b'=', value @ ..]) = c_text(*entry).strip_prefix(name.as_bytes()) {
                return Some(value).filter(|value| !value.is_empty());
            }
            entry = entry.add(1);
        }
    }
    None
}
