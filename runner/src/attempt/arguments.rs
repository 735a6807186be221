//! Makes a compiler's recorded arguments safe to use again.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// Options that name a file to write, in the next argument or joined to them.
const WRITING: [&str; 9] = [
    "-o",
    "--output",
    "-MF",
    "-MJ",
    "-MT",
    "-MQ",
    "-dependency-file",
    "-serialize-diagnostics",
    "--serialize-diagnostics",
];
/// How other options start that write beside the output or in the working folder.
const LITTERING: [&str; 12] = [
    "-MD",
    "-MMD",
    "-MP",
    "--write-dependencies",
    "--write-user-dependencies",
    "-Wp,-M",
    "-save-temps",
    "--save-temps",
    "-save-stats",
    "-ftime-trace",
    "-fsave-optimization-record",
    "-foptimization-record-file",
];
/// The linker's options that name a file to write.
const LINKER_WRITING: [&str; 4] = ["Map", "dependency-file", "out-implib", "why-extract"];

/// The arguments without those that would write among the user's files.
pub fn harmless(arguments: &[OsString]) -> Vec<OsString> {
    let starts =
        |word: &[u8], options: &[&str]| options.iter().any(|it| word.starts_with(it.as_bytes()));
    let mut kept: Vec<OsString> = Vec::new();
    let (mut words, mut drops_linker_word) = (arguments.iter(), false);
    let mut keeps_for_linker = |word: &[u8]| {
        let name = word.strip_prefix(b"--").or(word.strip_prefix(b"-")).unwrap_or_default();
        let writes = starts(name, &LINKER_WRITING);
        let is_value = std::mem::replace(&mut drops_linker_word, writes && !word.contains(&b'='));
        !writes && !is_value
    };
    while let Some(word) = words.next() {
        let bytes = word.as_bytes();
        if WRITING.iter().any(|option| word == option) {
            words.next();
        } else if word == "-Xlinker" {
            let value = words.next().filter(|value| keeps_for_linker(value.as_bytes()));
            kept.extend(value.into_iter().flat_map(|value| [word.clone(), value.clone()]));
        } else if word == "-Xclang" || word == "-mllvm" {
            kept.extend([word].into_iter().chain(words.next()).cloned());
        } else if let Some(list) = bytes.strip_prefix(b"-Wl,") {
            let parts: Vec<_> =
                list.split(|&byte| byte == b',').filter(|it| keeps_for_linker(it)).collect();
            if !parts.is_empty() {
                kept.push(OsStr::from_bytes(&[b"-Wl,", &*parts.join(&b',')].concat()).into());
            }
        } else if !starts(bytes, &WRITING) && !starts(bytes, &LITTERING) {
            kept.push(word.clone());
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_names_a_file_to_write_is_repeated() {
        let words = |line: &str| line.split(' ').map(OsString::from).collect::<Vec<_>>();
        let given = "-MD -MT a.o -MF a.d -oa.o -O2 -Wp,-MMD,b.d -Wl,-Map,m,-z,now -Wl,--dependency-file=d \
                     -Xlinker -Map -Xlinker m -Xlinker -x --output=p a.c";
        assert_eq!(harmless(&words(given)), words("-O2 -Wl,-z,now -Xlinker -x a.c"));
    }
}
