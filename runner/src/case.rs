//! A case with all that is needed to run it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use culprit_store::Case;

use crate::error::Doing;
use crate::{Error, Job, Result};

/// Inputs are held in memory and copied into the store.
const MAX_FILE_BYTES: u64 = 256 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NamedCase {
    pub name: String,
    pub case: Case,
    /// The contents of `case.input`.
    pub input: Option<Vec<u8>>,
    /// Whether the file that `case.input` names still has those contents.
    pub on_disk: bool,
}

impl NamedCase {
    pub fn job(&self) -> Job<'_> {
        let job = Job::new(&self.name, &self.case);
        Job { input: self.input.as_deref(), on_disk: self.on_disk, ..job }
    }
}

/// The contents of a file that the user named.
pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path).on_file("read", path)?;
    let length = file.metadata().on_file("read", path)?.len();
    let too_large = || Error::TooLarge { path: path.into(), limit: MAX_FILE_BYTES };
    if length > MAX_FILE_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(length as usize + 1);
    // A pipe has no length to check beforehand.
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).on_file("read", path)?;
    if bytes.len() as u64 > MAX_FILE_BYTES { Err(too_large()) } else { Ok(bytes) }
}
