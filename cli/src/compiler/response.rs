//! Response files (`@FILE`). We read them only to learn what is asked; clang gets them untouched.

use std::fs;
use std::path::Path;

/// `None` for a pipe, whose contents clang could not read after us.
pub fn read(path: &Path) -> Option<Vec<u8>> {
    path.is_file().then(|| fs::read(path).ok()).flatten()
}

/// Splits as clang does, which is not as a shell does: a backslash escapes inside either kind of
/// quotes, and `#` starts no comment.
pub fn words(contents: &[u8]) -> Vec<Vec<u8>> {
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
