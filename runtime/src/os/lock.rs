//! The one lock, over the list of modules and the marked runs.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU32, AtomicUsize};

use crate::arch::instructions::thread_pointer;
use crate::os::sys::syscall;

const FREE: u32 = 0;
const HELD: u32 = 1;
const AWAITED: u32 = 2;

static STATE: AtomicU32 = AtomicU32::new(FREE);
static HOLDER: AtomicUsize = AtomicUsize::new(0);

/// Proof that this thread holds the lock.
pub struct Held(());

/// `None` if this thread holds it already, as when a signal handler interrupts us and calls `exit`.
pub fn acquire() -> Option<Held> {
    if HOLDER.load(Relaxed) == thread_pointer() {
        return None;
    }
    if STATE.compare_exchange(FREE, HELD, Acquire, Relaxed).is_err() {
        while STATE.swap(AWAITED, Acquire) != FREE {
            futex(libc::FUTEX_WAIT, AWAITED);
        }
    }
    HOLDER.store(thread_pointer(), Relaxed);
    Some(Held(()))
}

impl Drop for Held {
    fn drop(&mut self) {
        HOLDER.store(0, Relaxed);
        if STATE.swap(FREE, Release) == AWAITED {
            futex(libc::FUTEX_WAKE, 1);
        }
    }
}

fn futex(operation: i32, value: u32) {
    let operation = operation | libc::FUTEX_PRIVATE_FLAG;
    // SAFETY: the word is static, and there is no timeout to read.
    let _ = unsafe { syscall!(SYS_futex, STATE.as_ptr(), operation, value) };
}
