//! Explains objects of another format version, which the linker would report only as an undefined
//! symbol, once for each use.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, bail};
use culprit_format::names::HEADER_SYMBOL;
use culprit_format::version::RUNTIME_ABI;
use memchr::memmem::Finder;

/// Whether any has probes. Fails if they are another version's.
pub fn have_probes(objects: &[PathBuf]) -> Result<bool> {
    let mut found = false;
    let stem = HEADER_SYMBOL.trim_end_matches(|c: char| c.is_ascii_digit());
    let finder = Finder::new(stem);
    let ours = RUNTIME_ABI.to_string();
    // A shared library has a runtime of its own.
    let linked_in = |path: &&PathBuf| path.extension().is_some_and(|end| end == "o" || end == "a");
    for object in objects.iter().filter(linked_in).filter(|path| path.is_file()) {
        // The linker has the better message for a file that cannot be read.
        let Ok(bytes) = fs::read(object) else { continue };
        for start in finder.find_iter(&bytes) {
            found = true;
            let rest = &bytes[start + stem.len()..];
            let version = &rest[..rest.iter().take_while(|byte| byte.is_ascii_digit()).count()];
            if !version.is_empty() && version != ours.as_bytes() {
                bail!(
                    "{} was compiled by a Culprit with format version {}, and this one has \
                     version {ours}; compile it again (`make clean`)",
                    object.display(),
                    version.escape_ascii()
                );
            }
        }
    }
    Ok(found)
}
