//! Reading the files that the user names.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::Doing;
use crate::{Error, Result};

/// Inputs are held in memory and copied into the store.
const MAX_FILE_BYTES: u64 = 256 << 20;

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
