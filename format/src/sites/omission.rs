//! The code that the pass had to leave without probes. Its section holds one record after another.

use alloc::string::String;
use alloc::vec::Vec;

use bincode::config::standard;
use bincode::{Decode, Encode};

/// Read-only, and absent from most programs.
pub const OMISSIONS_SECTION: &str = "culprit_omissions";

/// Far more than a path, a name and a sentence take.
const MAX_RECORD_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode)]
pub struct Omission {
    pub file: String,
    /// Where the function starts, or 0.
    pub line: u32,
    /// `None` if the whole file has no probes.
    pub function: Option<String>,
    pub reason: String,
}

impl Omission {
    pub fn encode(&self) -> Vec<u8> {
        bincode::encode_to_vec(self, standard()).expect("a vector takes any bytes")
    }

    /// In order of file and line, each once. `None` if the section is damaged.
    pub fn decode_all(mut section: &[u8]) -> Option<Vec<Self>> {
        let mut omissions = Vec::new();
        while !section.is_empty() {
            let limited = standard().with_limit::<MAX_RECORD_BYTES>();
            let (omission, used) = bincode::decode_from_slice(section, limited).ok()?;
            omissions.push(omission);
            section = &section[used..];
        }
        omissions.sort();
        omissions.dedup();
        Some(omissions)
    }
}
