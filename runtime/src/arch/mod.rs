//! All that depends on the processor: assembly, registers and machine code.
//!
//! Another processor is another folder that offers the same names.

#[cfg(not(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu")))]
compile_error!("Culprit's runtime supports x86-64 Linux with glibc only");

mod x86_64;

pub use x86_64::*;
