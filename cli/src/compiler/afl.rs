//! Harnesses for AFL++, whose macros only `afl-cc` defines.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use memchr::memmem;

const MACROS: [&str; 3] = ["__AFL_LOOP", "__AFL_INIT", "__AFL_FUZZ_"];

/// The flags that supply the macros, if a source file cannot do without them.
pub fn flags(sources: &[PathBuf]) -> Vec<OsString> {
    let mut sources = sources.iter().filter(|path| path.is_file()).flat_map(fs::read);
    if sources.any(|source| needs_macros(&source)) {
        vec!["-include".into(), "culprit_afl.h".into()]
    } else {
        Vec::new()
    }
}

/// A file that tests for the macros or defines them has its own way of doing without.
fn needs_macros(source: &[u8]) -> bool {
    let names_one =
        |text: &[u8]| MACROS.iter().any(|it| memmem::find(text, it.as_bytes()).is_some());
    let mut lines = source.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_start);
    names_one(source) && !lines.any(|line| line.starts_with(b"#") && names_one(line))
}
