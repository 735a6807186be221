//! The registers of the code that a signal interrupted.

use libc::{REG_RIP, REG_RSP, ucontext_t};

/// Where a thread is.
#[derive(Clone, Copy)]
pub struct Position {
    pub instruction: usize,
    pub stack: usize,
}

impl Position {
    /// Where the thread was within the call that has just brought it here.
    ///
    /// # Safety
    /// The top of its stack must be readable, or the fault caught.
    pub unsafe fn in_caller(self) -> Self {
        // SAFETY: the caller's promise.
        let return_address = unsafe { (self.stack as *const usize).read_volatile() };
        Self { instruction: return_address.wrapping_sub(1), stack: self.stack + 8 }
    }
}

/// The kernel's record of them, from which the unwinder starts and the thread resumes.
#[derive(Clone, Copy)]
pub struct Registers(*mut ucontext_t);

impl Registers {
    /// # Safety
    /// The context must be that of a handler which does not return while this value is used.
    pub unsafe fn new(context: *mut ucontext_t) -> Self {
        Self(context)
    }

    pub fn position(self) -> Position {
        // SAFETY: the constructor's contract.
        let saved = unsafe { &(*self.0).uc_mcontext.gregs };
        let [instruction, stack] = [REG_RIP, REG_RSP].map(|name| saved[name as usize] as usize);
        Position { instruction, stack }
    }

    pub fn move_to(self, position: Position) {
        // SAFETY: the constructor's contract.
        let saved = unsafe { &mut (*self.0).uc_mcontext.gregs };
        saved[REG_RIP as usize] = position.instruction as i64;
        saved[REG_RSP as usize] = position.stack as i64;
    }
}
