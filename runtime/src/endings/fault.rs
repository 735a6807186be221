//! What the kernel says of a fault.

use core::ffi::c_int;

use culprit_format::dump::{PAGE, ending};
use libc::{SIGSEGV, siginfo_t, ucontext_t};

use crate::arch::registers::{Position, Registers};
use crate::endings::failure::{self, Failure, Fate, Source};
use crate::endings::threads;
use crate::os::sys;

pub struct Fault {
    signal: c_int,
    /// `None` if the signal was sent, or the kernel was not asked for details.
    pub address: Option<usize>,
    source: Source,
    pub is_overflow: bool,
    pub is_on_our_stack: bool,
}

impl Fault {
    /// # Safety
    /// The pointers must be those that the kernel gave to a handler.
    pub unsafe fn new(
        signal: c_int,
        info: Option<*mut siginfo_t>,
        context: *mut ucontext_t,
    ) -> Self {
        // SAFETY: the caller's promise. Every signal that the kernel raises for these has an address.
        let (address, state) = unsafe {
            let address = info.map(|info| &*info).filter(|info| info.si_code > 0).map(|info| {
                // The processor does not say which address was not even canonical.
                if info.si_code == libc::SI_KERNEL { usize::MAX } else { info.si_addr() as usize }
            });
            (address, &*context)
        };
        // SAFETY: the caller's promise.
        let registers = unsafe { Registers::new(context) };
        let Position { instruction, stack } = registers.position();
        let unmapped = address.filter(|_| signal == SIGSEGV);
        let is_overflow = unmapped.is_some_and(|address| {
            if address < stack { stack - address <= PAGE } else { !sys::is_readable(stack) }
        });
        let source = match address {
            Some(_) => {
                Source::Instruction { registers, is_wild_call: unmapped == Some(instruction) }
            }
            None => Source::Sent { registers },
        };
        let is_on_our_stack = threads::is_ours(&state.uc_stack);
        Self { signal, address, source, is_overflow, is_on_our_stack }
    }

    pub fn record(&self, fate: Fate) {
        failure::record(&Failure {
            ending: ending::SIGNAL,
            status: self.signal,
            kind: if self.is_overflow { b"stack-overflow" } else { b"" },
            address: self.address.unwrap_or(usize::MAX) as u64,
            source: self.source,
            fate,
            annotate: &|_| {},
        });
    }
}
