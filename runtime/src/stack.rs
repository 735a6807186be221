//! The failing thread's stack, by the unwind tables: frame pointers would skip the caller of libc.

use core::ffi::{c_int, c_void};

use culprit_format::dump::{MAX_FRAMES, Stack};
use libc::{REG_RIP, REG_RSP, ucontext_t};

use crate::guard::Guard;
use crate::memory::Shared;
use crate::owner;

const CONTINUE: c_int = 0;
const STOP: c_int = 5;

unsafe extern "C" {
    fn _Unwind_Backtrace(
        visit: unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetIPInfo(frame: *mut c_void, is_interrupted: *mut c_int) -> u64;
}

/// A static program's start files register its unwind tables, which the unwinder sorts on the heap
/// when it is next used. That must not be when the heap is smashed or locked.
pub extern "C" fn prepare() {
    // SAFETY: the call takes no memory, and the kernel always gives this entry.
    if owner::recorder().is_some() && unsafe { libc::getauxval(libc::AT_BASE) } == 0 {
        warm_up();
    }
}

pub fn warm_up() {
    walk(&mut |_, _| false);
}

/// Visits each frame's address, and whether a signal interrupted it, while `visit` returns true.
fn walk(mut visit: &mut dyn FnMut(u64, bool) -> bool) {
    unsafe extern "C" fn step(frame: *mut c_void, data: *mut c_void) -> c_int {
        let mut is_interrupted = 0;
        // SAFETY: the unwinder passes its frame, and the visitor that it was given below.
        let goes_on = unsafe {
            let address = _Unwind_GetIPInfo(frame, &mut is_interrupted);
            let visit = &mut *data.cast::<&mut dyn FnMut(u64, bool) -> bool>();
            address != 0 && visit(address, is_interrupted != 0)
        };
        if goes_on { CONTINUE } else { STOP }
    }
    // SAFETY: the visitor outlives the call.
    unsafe { _Unwind_Backtrace(step, (&raw mut visit).cast()) };
}

/// Fills a stack, which is ended after every frame in case the next one faults.
pub struct Tracer {
    stack: Shared<Stack<MAX_FRAMES>>,
    depth: usize,
    /// Where an earlier fault happened whose handler may still be running; or 0.
    earlier_fault: u64,
    /// Whether this failure came of handling that fault, in which case the stack is the fault's.
    pub follows_earlier_fault: bool,
}

impl Tracer {
    pub fn new(stack: Shared<Stack<MAX_FRAMES>>, earlier_fault: u64) -> Self {
        Self { stack, depth: 0, earlier_fault, follows_earlier_fault: false }
    }

    /// Traces from the caller, or from the return address `top` if that is on the stack.
    pub fn trace_call(&mut self, guard: &Guard, mut top: u64) {
        guard.attempt(&mut || {
            walk(&mut |address, is_interrupted| {
                if address == top {
                    (self.depth, top) = (0, 0);
                }
                self.add(address, is_interrupted)
            });
        });
    }

    /// Traces from the instruction that a signal interrupted.
    pub fn trace_signal(&mut self, guard: &Guard, context: *mut ucontext_t, is_wild_call: bool) {
        // SAFETY: the kernel's record of the registers lasts until the handler returns.
        let [counter, stack_pointer] = [REG_RIP, REG_RSP].map(|register| unsafe {
            Shared::new((&raw mut (*context).uc_mcontext.gregs[register as usize]).cast::<u64>())
        });
        let saved = (counter.get(), stack_pointer.get());
        guard.attempt(&mut || {
            if is_wild_call {
                // There is no code here to unwind, so pretend to be back in the call.
                // SAFETY: the guard catches a bad stack pointer.
                counter.set(unsafe { (saved.1 as *const u64).read_volatile() }.wrapping_sub(1));
                stack_pointer.set(saved.1 + 8);
            }
            let mut has_left_handler = false;
            self.add(counter.get(), true);
            walk(&mut |address, is_interrupted| {
                if has_left_handler {
                    return self.add(address, is_interrupted);
                }
                has_left_handler = is_interrupted && address == counter.get();
                true
            });
        });
        counter.set(saved.0);
        stack_pointer.set(saved.1);
    }

    fn add(&mut self, address: u64, is_interrupted: bool) -> bool {
        if is_interrupted && address == self.earlier_fault {
            self.follows_earlier_fault = true;
            (self.depth, self.earlier_fault) = (0, 0);
        }
        let Some(frame) = self.stack.at(self.depth) else { return false };
        frame.set(address - u64::from(!is_interrupted));
        self.depth += 1;
        self.stack.at(self.depth).map(|end| end.set(0)).is_some()
    }
}
