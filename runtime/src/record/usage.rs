//! The cap on what programs write to a store.
//!
//! They share a running total in a mapped file. It cannot know of files that were packed or removed,
//! so once it starts to matter they measure the folders from time to time.

use core::mem::zeroed;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicPtr, AtomicU64};

use culprit_format::dump::PAGE;
use culprit_format::limit;
use culprit_format::names::{DUMPS_FOLDER, LIMIT_VARIABLE, MODULES_FOLDER, USAGE_FILE};

use crate::os::file::File;
use crate::os::mapping::{Mapping, whole_pages};
use crate::os::sys::{self, syscall};
use crate::record::refusal::Refusal;
use crate::record::store;

#[repr(C)]
struct Ledger {
    bytes: AtomicU64,
    /// When the folders may be measured again; 0 if they never were.
    next_measuring: AtomicU64,
}

/// Null under a runner, which has no cap.
static LEDGER: AtomicPtr<Ledger> = AtomicPtr::new(core::ptr::null_mut());
static LIMIT: AtomicU64 = AtomicU64::new(0);

pub fn open() -> sys::Result<()> {
    let limit = sys::variable(LIMIT_VARIABLE).and_then(limit::parse).unwrap_or(limit::DEFAULT);
    LIMIT.store(limit, Relaxed);
    let file = store::create(&store::entry(USAGE_FILE), libc::O_RDWR)?;
    if (file.status()?.st_size as usize) < size_of::<Ledger>() {
        file.reserve(0, size_of::<Ledger>())?;
    }
    LEDGER.store(file.map(0, PAGE)?.leak(), Relaxed);
    Ok(())
}

pub fn is_ledger(page: usize) -> bool {
    page == LEDGER.load(Relaxed) as usize
}

/// Accounts for a file, or the growth of one, unless the store has no room for it.
pub fn claim(bytes: usize) -> Result<(), Refusal> {
    let wanted = whole_pages(bytes) as u64;
    let Some(ledger) = ledger(wanted) else { return Ok(()) };
    let add = |used: u64| used.checked_add(wanted).filter(|&total| total <= LIMIT.load(Relaxed));
    ledger.bytes.fetch_update(Relaxed, Relaxed, add).map(drop).map_err(|_| Refusal::Full)
}

pub fn release(bytes: usize) {
    if let Some(ledger) = ledger(0) {
        let subtract = |used: u64| Some(used.saturating_sub(bytes as u64));
        let _ = ledger.bytes.fetch_update(Relaxed, Relaxed, subtract);
    }
}

/// One passing run in how many may be kept now. `None` leaves what room there is to failures.
pub fn passing_weight() -> Option<u32> {
    let Some(ledger) = ledger(0) else { return Some(1) };
    limit::passing_weight(ledger.bytes.load(Relaxed), LIMIT.load(Relaxed))
}

/// The ledger, brought up to date if `wanted` more bytes would make its total matter.
fn ledger(wanted: u64) -> Option<&'static Ledger> {
    const SECOND: u64 = 1_000_000_000;
    // SAFETY: once set, the ledger is never unmapped.
    let ledger = unsafe { LEDGER.load(Relaxed).as_ref() }?;
    let due = ledger.next_measuring.load(Relaxed);
    let total = ledger.bytes.load(Relaxed).saturating_add(wanted);
    if due != 0 && limit::passing_weight(total, LIMIT.load(Relaxed)) == Some(1) {
        return Some(ledger);
    }
    let now = sys::now();
    // A time far ahead means that the clock was set back.
    let is_due = !(now..now + 3600 * SECOND).contains(&due);
    if is_due && ledger.next_measuring.compare_exchange(due, now + SECOND, Relaxed, Relaxed).is_ok()
    {
        let before = ledger.bytes.load(Relaxed);
        let measured = [DUMPS_FOLDER, MODULES_FOLDER].map(|name| measure(name).unwrap_or(0));
        // What others claim meanwhile stays counted.
        let correct = |used: u64| Some(measured[0] + measured[1] + used.saturating_sub(before));
        let _ = ledger.bytes.fetch_update(Relaxed, Relaxed, correct);
        // However many files there are, measuring takes at most a hundredth of the time.
        let pause = (100 * sys::now().saturating_sub(now)).max(SECOND);
        ledger.next_measuring.store(now + pause, Relaxed);
    }
    Some(ledger)
}

#[inline(never)]
fn measure(folder: &str) -> sys::Result<u64> {
    // Offsets within a `linux_dirent64`.
    const LENGTH: usize = 16;
    const NAME: usize = 19;
    let folder = File::open(&store::entry(folder), libc::O_RDONLY | libc::O_DIRECTORY)?;
    let mut buffer = Mapping::private(8 * PAGE)?;
    let mut total = 0;
    loop {
        // SAFETY: the buffer is as long as is claimed.
        let filled = unsafe { syscall!(SYS_getdents64, folder.0, buffer.address, buffer.length) }?;
        if filled == 0 {
            return Ok(total);
        }
        let mut entries = buffer.bytes().get(..filled).unwrap_or_default();
        while let Some(&[low, high]) = entries.get(LENGTH..LENGTH + 2) {
            let name = entries.as_ptr().wrapping_add(NAME);
            // SAFETY: the name is a C string, and zeroes are a `stat`, as of a file that has gone.
            let status = unsafe {
                let mut status: libc::stat = zeroed();
                let _ = syscall!(SYS_newfstatat, folder.0, name, &raw mut status);
                status
            };
            if status.st_mode & libc::S_IFMT == libc::S_IFREG {
                total += whole_pages(status.st_size as usize) as u64;
            }
            entries = entries.get(u16::from_le_bytes([low, high]).into()..).unwrap_or_default();
        }
    }
}
