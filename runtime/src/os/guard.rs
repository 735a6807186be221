//! A safe place to work in a crashed process.
//!
//! Unwinding a smashed stack can fault, which would turn the program's SIGABRT into our SIGSEGV, and
//! the program's signal stack may be too small for the unwinder. So one thread at a time moves to a
//! stack of ours, with a handler that abandons the step that faults.

use core::ffi::c_int;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::arch::instructions::thread_pointer;
use crate::arch::stacks::{guard_enter, guard_leave};
use crate::os::memory::Global;
use crate::os::{mask, signal, sys};

const STACK_BYTES: usize = 96 * 1024;
const FAULTS: [c_int; 2] = [libc::SIGSEGV, libc::SIGBUS];
/// How long to wait for another thread, which may be copying a large binary.
const PATIENCE_MILLISECONDS: u32 = 10_000;

/// Used only by the thread whose turn it is.
static STACK: Global<[u128; STACK_BYTES / 16]> = Global::new([0; STACK_BYTES / 16]);
/// The thread whose turn it is, or 0.
static TURN: AtomicUsize = AtomicUsize::new(0);

type Step<'a> = &'a mut dyn FnMut();

/// Proof that faults are being caught.
pub struct Guard(());

/// Runs `work` with other signals blocked. A dying thread keeps its turn, so that the failure on
/// record is the one that ends the process.
pub fn guarded(is_dying: bool, work: &mut dyn FnMut(&Guard)) {
    let blocked = mask::change(libc::SIG_SETMASK, !0);
    if take_turn() {
        let top = STACK.pointer() as usize + STACK_BYTES;
        enter(top, &mut || {
            let catching = libc::sigaction {
                sa_sigaction: on_fault as *const () as usize,
                sa_flags: libc::SA_NODEFER | libc::SA_SIGINFO,
                ..signal::DEFAULT
            };
            let earlier = FAULTS.map(|signal| signal::exchange_directly(signal, Some(&catching)));
            mask::change(libc::SIG_UNBLOCK, mask::bit(FAULTS[0]) | mask::bit(FAULTS[1]));
            Guard(()).attempt(&mut || work(&Guard(())));
            for (signal, action) in FAULTS.into_iter().zip(&earlier) {
                signal::exchange_directly(signal, Some(action));
            }
        });
        if !is_dying {
            release();
        }
    }
    mask::change(libc::SIG_SETMASK, blocked);
}

pub fn release() {
    TURN.store(0, Release);
}

impl Guard {
    /// Runs a step, up to its first fault.
    pub fn attempt(&self, step: Step) {
        enter(0, step);
    }
}

fn take_turn() -> bool {
    let thread = thread_pointer();
    (0..PATIENCE_MILLISECONDS).any(|_| match TURN.compare_exchange(0, thread, Acquire, Relaxed) {
        Err(holder) if holder != thread => {
            sys::sleep_a_millisecond();
            false
        }
        _ => true,
    })
}

fn enter(stack: usize, mut step: Step) {
    unsafe extern "C" fn run(step: *mut ()) {
        // SAFETY: this is the step below.
        unsafe { (*step.cast::<Step>())() }
    }
    // SAFETY: it is this thread's turn, so the stack and the way back are its own. A step that is
    // abandoned leaks at worst a descriptor or a mapping.
    unsafe { guard_enter((&raw mut step).cast(), run, stack) }
}

/// Returns only if the fault that is being handled was not in a step.
pub fn abandon_step() {
    if TURN.load(Relaxed) == thread_pointer() {
        // SAFETY: a thread can fault during its turn only within a step.
        unsafe { guard_leave() }
    }
}

extern "C" fn on_fault(_: c_int) {
    abandon_step();
    // Another thread's fault happens again when this returns, and meets the usual handler by then.
    sys::sleep_a_millisecond();
}
