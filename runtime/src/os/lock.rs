//! The one lock, over the list of modules and the marked runs.

use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

use crate::arch::instructions::thread_pointer;
use crate::os::sys::syscall;

/// The holder, or 0. One instruction both takes the lock and names the thread, so a signal handler
/// can always tell that it has interrupted the holder.
static HOLDER: AtomicUsize = AtomicUsize::new(0);
static IS_AWAITED: AtomicBool = AtomicBool::new(false);
/// Waiters sleep on this count, since the kernel cannot watch a word as wide as the holder.
static WAKINGS: AtomicU32 = AtomicU32::new(0);

/// Proof that this thread holds the lock.
pub struct Held(());

/// `None` if this thread holds it already, as when a signal handler interrupts us and calls `exit`.
pub fn acquire() -> Option<Held> {
    loop {
        match HOLDER.compare_exchange(0, thread_pointer(), SeqCst, Relaxed) {
            Ok(_) => return Some(Held(())),
            Err(holder) if holder == thread_pointer() => return None,
            Err(_) => {}
        }
        let wakings = WAKINGS.load(SeqCst);
        IS_AWAITED.store(true, SeqCst);
        if HOLDER.load(SeqCst) != 0 {
            futex(libc::FUTEX_WAIT, wakings);
        }
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        HOLDER.store(0, SeqCst);
        if IS_AWAITED.swap(false, SeqCst) {
            WAKINGS.fetch_add(1, SeqCst);
            futex(libc::FUTEX_WAKE, i32::MAX as u32);
        }
    }
}

fn futex(operation: i32, value: u32) {
    // A holder that is confined meanwhile cannot wake anybody.
    let patience = [0u64, 50_000_000];
    let operation = operation | libc::FUTEX_PRIVATE_FLAG;
    // SAFETY: the word is static, and a `timespec` is two words.
    let _ = unsafe { syscall!(SYS_futex, WAKINGS.as_ptr(), operation, value, &raw const patience) };
}
