//! Single instructions that Rust has no word for.

use core::arch::asm;
use core::arch::x86_64::{__m128i, _mm_cmpeq_epi8, _mm_loadu_si128, _mm_movemask_epi8};
use core::arch::x86_64::{_mm_or_si128, _mm_setzero_si128};
use core::ffi::{c_int, c_long};
use core::sync::atomic::AtomicU64;

/// Returns what the kernel does: an error is its number, negated.
///
/// # Safety
/// The arguments must be what the call expects.
#[inline(always)]
pub unsafe fn system_call(number: c_long, arguments: [usize; 6]) -> c_long {
    let result;
    // SAFETY: the caller's promise.
    unsafe {
        asm!("syscall", inlateout("rax") number => result,
            in("rdi") arguments[0], in("rsi") arguments[1], in("rdx") arguments[2],
            in("r10") arguments[3], in("r8") arguments[4], in("r9") arguments[5],
            lateout("rcx") _, lateout("r11") _, options(nostack));
    }
    result
}

/// Tells live threads apart, at no cost.
pub fn thread_pointer() -> usize {
    let pointer;
    // SAFETY: the ABI keeps the address of the thread's control block in its first word.
    unsafe { asm!("mov {}, fs:0", out(reg) pointer, options(nostack, readonly, preserves_flags)) };
    pointer
}

#[cfg(all(feature = "standalone", not(test)))]
pub fn trap() -> ! {
    // SAFETY: the instruction only traps.
    unsafe { asm!("ud2", options(noreturn)) }
}

/// Makes the processor raise a signal, if it is one that the processor can raise.
pub fn provoke(signal: c_int) {
    // SAFETY: each of these only faults, and leaves every register that is not listed as it was.
    unsafe {
        match signal {
            libc::SIGSEGV => asm!("hlt"),
            libc::SIGILL => asm!("ud2"),
            libc::SIGTRAP => asm!("int3"),
            libc::SIGFPE => asm!("div {0:e}", in(reg) 0, out("eax") _, out("edx") _),
            // An address that is not canonical, in the stack's segment.
            libc::SIGBUS => asm!("mov {0}, [rsp + {0}]", inout(reg) 1usize << 63 => _),
            _ => {}
        }
    }
}

/// Whether a cache line holds nothing.
#[inline(always)]
pub fn is_zero(line: &[AtomicU64; 8]) -> bool {
    let start = line.as_ptr().cast::<__m128i>();
    // SAFETY: four loads cover the line exactly, and every x86-64 has SSE2. A word that a probe
    // writes meanwhile is seen now or by the next scan.
    unsafe {
        let low = _mm_or_si128(_mm_loadu_si128(start), _mm_loadu_si128(start.add(1)));
        let high = _mm_or_si128(_mm_loadu_si128(start.add(2)), _mm_loadu_si128(start.add(3)));
        _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_or_si128(low, high), _mm_setzero_si128())) == 0xffff
    }
}

/// Overwrites a `light` probe with one instruction that does nothing.
///
/// # Safety
/// The bytes must be those of a probe, writable, and run by no thread.
pub unsafe fn erase(probe: *mut u8, length: usize) {
    /// The longest no-op without prefixes. Prefixes stretch it to the 15 bytes that a probe may take.
    const NO_OP: [u8; 8] = [0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0];
    const PREFIX: u8 = 0x66;
    let prefixes = length - NO_OP.len();
    // SAFETY: the caller's promise.
    unsafe {
        probe.write_bytes(PREFIX, prefixes);
        probe.add(prefixes).copy_from_nonoverlapping(NO_OP.as_ptr(), NO_OP.len());
    }
}
