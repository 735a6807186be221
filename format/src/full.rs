//! The machine code of a `full` probe, which the pass emits and the runtime answers.
//!
//! ```text
//!         cmpb $0, CELL+7        ; or, for a value, a test against its window
//!         je stub                ; always with a 32-bit distance, which leads the runtime to `stub`
//! resume: ...
//!
//!         .long WINDOW - stub    ; for a value only
//!         .long RANGE - stub     ; likewise
//!         .long forced - stub    ; where to go on if the evaluation is overruled
//! stub:   ...                    ; if only the time is new: tick, store it, and resume
//!         lea CELL, %r10         ; or the value, extended; a forced one comes back there
//!         lea resume, %r11
//!         jmp SYMBOL             ; which may also change the flags, and xmm13 to xmm15
//! ```
//!
//! At `-O0` the pieces come in another order, but `resume` still follows the distance to `stub`.
//!
//! While a run is young, every evaluation takes the stub and is timed. After that, a counter that
//! keeps recurring is marked [`crate::counters::ONGOING`], and its probe only reads until it has
//! something new to tell.

pub const OUTCOME_SYMBOL: &str = "__culprit_note_outcome";
pub const UNSIGNED_SYMBOL: &str = "__culprit_note_unsigned";
pub const SIGNED_SYMBOL: &str = "__culprit_note_signed";
/// Two words: the times at which the timed part of the run ends, for most probes and for conditions.
pub const TIMED_SYMBOL: &str = "__culprit_timed";

/// What lies just before a stub, as distances from it.
#[repr(C, packed)]
#[derive(Clone, Copy)]
pub struct Preamble {
    pub window: i32,
    pub range: i32,
    pub forced: i32,
}

/// How many probes to time: a number such as `64M`, [`TIME_ALL`] or [`TIME_CONDITIONS`].
pub const TIMED_VARIABLE: &str = "CULPRIT_TIMED";
pub const TIME_ALL: &str = "all";
/// As under a runner, but conditions stay timed, so that the clock goes on measuring the run's work.
pub const TIME_CONDITIONS: &str = "conditions";
/// When the variable is unset. A few milliseconds' worth.
pub const TIMED_ALONE: u64 = 1 << 20;
/// Under a runner, whose failing runs are there to be explained.
pub const TIMED_UNDER_RUNNER: u64 = 1 << 24;

/// The end of a stub: `lea resume(%rip), %r11`, and the opcode of the jump.
const LOAD_RESUME: [u8; 3] = [0x4c, 0x8d, 0x1d];
const JUMP: u8 = 0xe9;
/// No stub is longer.
const STUB_BYTES: usize = 160;

/// Where the probe resumes, if the instruction `at` is in a stub that lies after its function.
/// `read` gives the byte at an address.
pub fn resume_of_stub(at: usize, read: impl Fn(usize) -> u8) -> Option<usize> {
    let target = |end: usize| {
        let distance = i32::from_le_bytes(core::array::from_fn(|index| read(end - 4 + index)));
        end.wrapping_add_signed(distance as isize)
    };
    let ends_stub = |&jump: &usize| {
        read(jump) == JUMP && core::array::from_fn(|index| read(jump - 7 + index)) == LOAD_RESUME
    };
    let resume = target((at..at + STUB_BYTES).find(ends_stub)?);
    (resume < at && (resume..=at).contains(&target(resume))).then_some(resume)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_instructions_of_a_stub_lead_back_to_its_probe() {
        // A `nop`, the `je`, a `ret`, the preamble, and a stub of `nop`, `lea` and `jmp`.
        let code = [
            0x90, 0x0f, 0x84, 5, 0, 0, 0, 0xc3, 0, 0, 0, 0, 0x90, 0x4c, 0x8d, 0x1d, 0xf3, 0xff,
            0xff, 0xff, JUMP, 0, 0, 0, 0,
        ];
        let read = |at: usize| code.get(at).copied().unwrap_or(0);
        let found = [0, 1, 7, 12, 13, 20, 25].map(|at| resume_of_stub(at, read));
        assert_eq!(found, [None, None, None, Some(7), Some(7), Some(7), None]);
    }
}
