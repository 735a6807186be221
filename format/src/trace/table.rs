//! What each point of a unit's twins does, and where its operands come from.
//!
//! A function has one register for each point, and after those one for each local whose address is
//! never taken. A register holds the event that last set it. Arithmetic has no points: an operand
//! is given as the registers that it was computed from.

use alloc::string::String;
use alloc::vec::Vec;

use bincode::config::standard;
use bincode::{Decode, Encode};
use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::xxh3_64;

use super::VERSION;
use crate::sites::{Position, SourceFile};

pub const ALIGNMENT: usize = 8;

/// An index into [`Unit::texts`]. The first is empty.
pub type TextId = u32;

#[derive(Clone, Debug, Default, Encode, Decode)]
pub struct Unit {
    pub directory: String,
    pub files: Vec<SourceFile>,
    pub texts: Vec<String>,
    /// For each enumeration, its values and their names.
    pub enumerations: Vec<Vec<(i64, TextId)>>,
    /// Points are numbered through all of them.
    pub functions: Vec<Function>,
}

#[derive(Clone, Debug, Encode, Decode)]
pub struct Function {
    pub name: TextId,
    /// The first is [`Action::Enter`].
    pub points: Vec<Point>,
    pub locals: Vec<Local>,
    /// The control flow, the entry first, without the edges that exceptions take.
    pub nodes: Vec<Node>,
}

#[derive(Clone, Debug, Encode, Decode)]
pub struct Local {
    pub name: TextId,
    pub position: Position,
}

#[derive(Clone, Debug, Encode, Decode)]
pub struct Node {
    /// A branch has true and then false.
    pub successors: Vec<u32>,
    pub returns: bool,
}

#[derive(Clone, Debug, Encode, Decode)]
pub struct Point {
    pub action: Action,
    /// Line 0 for what the compiler made up.
    pub position: Position,
    pub node: u32,
    /// The object, condition or callee, as C.
    pub text: TextId,
    pub style: Style,
    /// The field or variable that is read or written, named alike in every unit.
    pub place: TextId,
    /// Whether the value is that of its one input, unchanged.
    pub is_copy: bool,
    pub inputs: Vec<Input>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Input {
    pub source: Source,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Source {
    Register(u32),
    /// What the caller passed in this place.
    Parameter(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Role {
    Value,
    /// The pointer from which an address is reached.
    Address,
    /// An index, a length or a size.
    Extent,
}

/// How to print a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Style {
    /// The log does not hold it.
    Unknown,
    Signed {
        bits: u8,
    },
    Unsigned,
    Character,
    Truth,
    Pointer,
    Float,
    Double,
    Enumerator {
        enumeration: u32,
        bits: u8,
    },
}

#[derive(Clone, Debug, Encode, Decode)]
pub struct Argument {
    pub inputs: Vec<Input>,
    pub is_copy: bool,
    pub passing: Passing,
}

/// Where the calling convention puts an argument, which `va_arg` relies on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Passing {
    Integer,
    Vector,
    Stack { bytes: u32, alignment: u32 },
}

/// Some bytes at the address `a`.
#[derive(Clone, Copy, Debug, Encode, Decode)]
pub struct Access {
    pub bytes: u32,
    /// The bits of a bit-field. Otherwise 0.
    pub mask: u64,
    /// Whether `b` holds the bytes.
    pub has_value: bool,
    /// Whether they are in a local that no other function can reach.
    pub is_private: bool,
}

/// What a point does. `a` and `b` are those of its records.
#[derive(Clone, Debug, Encode, Decode)]
pub enum Action {
    /// The function starts, with its frame at `a`.
    Enter,
    /// A local gets the value `b`.
    Assign {
        local: u32,
    },
    /// Keeps a local's event for an operand that is used after the local changes.
    Keep,
    Load(Access),
    Store(Access),
    /// A local of `b` bytes whose address is taken comes into being at `a`.
    Reserve,
    /// `?:`, `&&` or `||` gives `b`, by its choice `a`.
    Merge {
        choices: Vec<Vec<Input>>,
    },
    /// The node ends by branching on `b`.
    Branch,
    /// An integer is about to be divided by `b`.
    Divide,
    /// A call is about to be made, whose first two pointer arguments are `a` and `b` unless this unit
    /// defines the callee. The text is empty for a call through a pointer, which is then the input.
    Call {
        arguments: Vec<Argument>,
        is_modelled: bool,
    },
    /// That call has come back to the frame at `a`. Each part of a pair has a point.
    Result {
        part: u8,
    },
    /// An exception arrives in the frame at `a`.
    Landing,
    /// The function ends with `b`, after its last part.
    Return {
        part: u8,
        is_last: bool,
    },
    /// The struct at `a` is about to be passed by value.
    Pass,
    /// The `index`th struct that was passed by value now has its `b` bytes at `a`.
    Receive {
        index: u32,
    },
    /// `va_start`, with the saved registers at `a` and the other arguments at `b`.
    Variadic {
        fixed: u32,
    },
    /// More operands for the next point.
    Detail,
    /// Bytes are copied from `b` to `a`. If their number is not given, it is the detail's `a`.
    Copy {
        bytes: Option<u32>,
        is_private: bool,
    },
    /// A library function has read `b` bytes at `a`.
    Read,
    /// `b` bytes at `a` are written, with a value made from the inputs.
    Write,
    /// A block of `b` bytes is allocated at `a`.
    Allocate {
        is_zeroed: bool,
    },
    /// Likewise, taking over the block at the detail's `a`.
    Reallocate,
    /// The block at `a` is released.
    Release,
    /// A file with the fingerprint `b` is opened as the descriptor `a`.
    Open,
    /// The descriptor `a` moves to the position `b`, or by `b`.
    Seek {
        is_relative: bool,
    },
    /// `b` bytes come from the descriptor that is the detail's `a`. They go to `a`, or if that is
    /// null to the call's result. The detail's `b` is their position, unless it is all ones.
    Input,
    /// `b` bytes go to the descriptor that is the detail's `a`. They come from `a`, or if that is
    /// null are made from the inputs.
    Output,
    /// `b` says whether a call through a pointer reached the library function that the next
    /// `points` describe.
    Guard {
        points: u32,
    },
    /// `b` bytes at `a` are set to the detail's `a`, or to zero if there is no detail.
    Fill {
        has_detail: bool,
    },
    /// A `break`, `continue`, `goto` or bare `return` runs. A missing statement often belongs there.
    Jump,
}

/// What comes before each encoded unit in the section.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct EntryHeader {
    checksum: u64,
    version: u32,
    payload_bytes: u32,
}

impl Unit {
    /// The unit's entry in the section. It is longer than the unit has points, so each point has
    /// an address of its own.
    pub fn entry(&self) -> Vec<u8> {
        let payload = bincode::encode_to_vec(self, standard()).expect("a vector takes any bytes");
        let header = EntryHeader {
            checksum: xxh3_64(&payload),
            version: VERSION,
            payload_bytes: payload.len() as u32,
        };
        let mut entry = [bytemuck::bytes_of(&header), &payload].concat();
        entry.resize(entry.len().next_multiple_of(ALIGNMENT), 0);
        entry
    }
}

/// The units of a section, each with the offset of its entry. `None` if any is damaged, or was
/// written by another version.
pub fn units(section: &[u8]) -> Option<Vec<(usize, Unit)>> {
    let (mut units, mut offset) = (Vec::new(), 0);
    while let Some(word) = section.get(offset..offset + ALIGNMENT) {
        // Linkers may put zero words between entries.
        if word == [0; ALIGNMENT] {
            offset += ALIGNMENT;
            continue;
        }
        let (header, rest) = section[offset..].split_at_checked(size_of::<EntryHeader>())?;
        let header: EntryHeader = bytemuck::pod_read_unaligned(header);
        let payload = rest.get(..header.payload_bytes as usize)?;
        if header.version != VERSION || header.checksum != xxh3_64(payload) {
            return None;
        }
        units.push((offset, bincode::decode_from_slice(payload, standard()).ok()?.0));
        offset += size_of::<EntryHeader>() + payload.len().next_multiple_of(ALIGNMENT);
    }
    Some(units)
}
