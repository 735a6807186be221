//! The machine code of a `light` probe, which the pass emits and sampling erases.
//!
//! ```text
//!         cmpb $0, FLAG     ; reading first lets threads share the flag's cache line
//!         je stub           ; always with a 32-bit distance
//! resume: ...
//!
//! stub:   movb $1, FLAG     ; after the function's own code
//!         jmp resume        ; likewise 32 bits
//!         .byte MARK
//!         .short group      ; a hash of the function's name
//! ```
//!
//! No table lists the probes: it would keep alive the functions that a linker is asked to drop.

use core::ops::Range;

/// An opcode that compilers never emit.
pub const MARK: u8 = 0xf1;

const COMPARE: u8 = 0x80;
const JUMP_IF_EQUAL: [u8; 2] = [0x0f, 0x84];
const MOVE: u8 = 0xc6;
const JUMP: u8 = 0xe9;
/// From `movb $1, (%rax)` to one with a prefix, an index and a displacement.
const MOVE_LENGTHS: Range<usize> = 3..10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Probe {
    /// The comparison and its jump, which can be replaced by no-ops.
    pub bytes: Range<usize>,
    /// Probes of one function have the same.
    pub group: u16,
}

/// The probe whose stub has its mark at `mark`. Both jumps must agree, so that no other code or
/// data passes for one.
pub fn probe_at(code: &[u8], mark: usize) -> Option<Probe> {
    let target = |end: usize| {
        let distance = i32::from_le_bytes(*code.get(..end)?.last_chunk()?);
        end.checked_add_signed(distance as isize)
    };
    let has_opcode = |at: usize, opcode: u8| match code.get(at..) {
        Some([0x40..=0x4f, found, ..] | [found, ..]) => *found == opcode,
        _ => false,
    };

    let jump = mark.checked_sub(5)?;
    let [JUMP, _, _, _, _, MARK, low, high] = *code.get(jump..)?.first_chunk()? else {
        return None;
    };
    let resume = target(mark)?;
    let (branch, stub) = (resume.checked_sub(6)?, target(resume)?);
    let length = jump.checked_sub(stub).filter(|length| MOVE_LENGTHS.contains(length))?;
    let start = branch.checked_sub(length)?;
    let is_probe = code.get(branch..)?.starts_with(&JUMP_IF_EQUAL)
        && has_opcode(start, COMPARE)
        && has_opcode(stub, MOVE);
    is_probe.then_some(Probe { bytes: start..resume, group: u16::from_le_bytes([low, high]) })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A probe of `(%r8,%rax)`, a `ret`, and the stub.
    const CODE: [u8; 25] = [
        0x41, 0x80, 0x3c, 0x00, 0x00, 0x0f, 0x84, 0x01, 0, 0, 0, 0xc3, 0x41, 0xc6, 0x04, 0x00,
        0x01, 0xe9, 0xf5, 0xff, 0xff, 0xff, MARK, 0x34, 0x12,
    ];

    #[test]
    fn finds_a_probe_from_its_mark_and_from_nowhere_else() {
        for at in 0..=CODE.len() {
            let expected = (at == 22).then_some(Probe { bytes: 0..11, group: 0x1234 });
            assert_eq!(probe_at(&CODE, at), expected);
        }
    }

    #[test]
    fn refuses_code_whose_opcodes_or_jumps_differ() {
        for changed in [1, 5, 6, 7, 10, 13, 17, 18, 21] {
            let mut code = CODE;
            code[changed] ^= 0x10;
            assert_eq!(probe_at(&code, 22), None, "byte {changed}");
        }
    }
}
