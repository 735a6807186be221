//! A place in the source.

use bincode::{Decode, Encode};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Encode, Decode)]
pub struct Position {
    /// An index into [`super::Unit::files`].
    pub file: u32,
    pub line: u32,
    pub column: u32,
}
