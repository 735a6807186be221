//! The guest library that records a run of an instrumented program.
//!
//! Every executable and shared library links its own hidden copy, entered through [`exports`]. The
//! copies agree on one [`owner`], which keeps the [`dump`] and does all the work for the process.
//!
//! The runtime is a guest in a broken process, and obeys these rules:
//!
//! - It never changes the program's output, status, signals, descriptors or `errno`. Whatever goes
//!   wrong, it records less and says nothing.
//! - It has no heap. It makes its own system calls, since a test may mock `open` or `write`, and
//!   asks libc only for what libc must know about: handlers, threads, `fork` and loaded modules.
//! - [`probes`] may run before any constructor or relocation, so they call nothing.
//! - A signal handler never takes the [`lock`]. What it reads may be corrupt, so it works under a
//!   [`guard`] against faults of its own.
//! - A child of `vfork` shares our memory, so an ending is recorded only by the dump's own process.

#![no_std]

#[cfg(not(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu")))]
compile_error!("Culprit's runtime supports x86-64 Linux with glibc only");

mod detours;
mod dump;
mod exit;
mod exports;
mod failure;
mod forcing;
mod fork;
mod guard;
mod lock;
mod marks;
mod memory;
mod module;
mod owner;
mod path;
mod probes;
mod refusal;
mod sampling;
mod sanitizers;
mod server;
mod signals;
mod stack;
mod store;
mod sys;
mod threads;
mod usage;

#[cfg(all(feature = "standalone", not(test)))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: the instruction only traps.
    unsafe { core::arch::asm!("ud2", options(noreturn)) }
}
