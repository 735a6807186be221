//! Response files (`@FILE`). We read them only to learn what is asked; clang gets them untouched.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// Deeper than any build nests them; it stops a file that names itself.
const DEPTH: usize = 8;

pub type ReadFile<'a> = &'a dyn Fn(&Path) -> Option<Vec<u8>>;

/// The arguments with the words of their response files, which a build may soon delete.
pub fn expanded<'a>(arguments: impl Iterator<Item = &'a OsStr>) -> Vec<OsString> {
    let mut words = vec![];
    for argument in arguments {
        expand(argument.as_bytes(), &read, &mut |word| {
            words.push(OsStr::from_bytes(&word).into());
        });
    }
    words
}

/// Emits a word or, if it names a response file, that file's words.
pub fn expand(word: &[u8], read_file: ReadFile, emit: &mut dyn FnMut(Vec<u8>)) {
    expand_within(word, DEPTH, read_file, emit);
}

fn expand_within(word: &[u8], depth: usize, read_file: ReadFile, emit: &mut dyn FnMut(Vec<u8>)) {
    let file = word.strip_prefix(b"@").filter(|_| depth > 0);
    match file.and_then(|file| read_file(Path::new(OsStr::from_bytes(file)))) {
        Some(contents) => {
            for word in words(&contents) {
                expand_within(&word, depth - 1, read_file, emit);
            }
        }
        None => emit(word.to_vec()),
    }
}

/// `None` for a pipe, whose contents clang could not read after us.
pub fn read(path: &Path) -> Option<Vec<u8>> {
    path.is_file().then(|| fs::read(path).ok()).flatten()
}

/// Splits as clang does, which is not as a shell does: a backslash escapes inside either kind of
/// quotes, and `#` starts no comment.
fn words(contents: &[u8]) -> Vec<Vec<u8>> {
    let mut bytes = contents.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(contents).iter().copied();
    let mut words = vec![];
    let mut word = vec![];
    let mut quote = None;
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => word.extend(bytes.next()),
            (b'"' | b'\'', None) => quote = Some(byte),
            (_, Some(open)) if byte == open => quote = None,
            (b' ' | b'\t' | b'\r' | b'\n', None) => words.push(std::mem::take(&mut word)),
            _ => word.push(byte),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

#[cfg(test)]
mod tests {
    #[test]
    fn quotes_and_backslashes_join_words() {
        let words = super::words(b"\xEF\xBB\xBF-c 'a b.c'\r\n-DX=\\\"#\\\"  \"it\\'s\"x c\\ d");
        assert_eq!(words, [&b"-c"[..], b"a b.c", b"-DX=\"#\"", b"it'sx", b"c d"]);
    }
}
