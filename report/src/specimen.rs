//! How an input is named and quoted.

use std::path::Path;

use culprit_analyzer::report::Specimen;

use crate::escape::printable;
use crate::shell;
use crate::wording::count;

const MADE_UP: &str = "made up";

/// Its name, or the file that holds it if Culprit made it up.
pub fn name(specimen: &Specimen, here: &Path) -> String {
    match specimen.path.as_deref().filter(|_| specimen.is_made_up) {
        Some(path) => nearby(path, here),
        None => specimen.name.clone(),
    }
}

pub fn nearby(path: &Path, here: &Path) -> String {
    path.strip_prefix(here).unwrap_or(path).display().to_string()
}

/// Its name, and whether it is made up.
pub fn mention(specimen: &Specimen, here: &Path) -> String {
    let mark = if specimen.is_made_up { format!(" ({MADE_UP})") } else { String::new() };
    name(specimen, here) + &mark
}

/// "made up, 12 bytes".
pub fn traits(specimen: &Specimen) -> String {
    let origin = if specimen.is_made_up { MADE_UP } else { "yours" };
    specimen.length.map_or(origin.into(), |length| format!("{origin}, {}", count(length, "byte")))
}

/// What there is to quote of a failing case and of a passing one: their inputs or, if those are the
/// same, their arguments.
pub fn quoted(
    failing: &Specimen,
    passing: Option<&Specimen>,
) -> (Option<Vec<u8>>, Option<Vec<u8>>) {
    let by_arguments = !failing.arguments.is_empty()
        && passing.map_or(failing.length.is_none(), |it| it.contents == failing.contents);
    let part = |specimen: &Specimen| match by_arguments {
        true => Some(shell::joined(&specimen.arguments).into_bytes()),
        false => specimen.contents.clone(),
    };
    (part(failing), passing.and_then(part))
}

/// On one line, with escapes as in C.
pub fn escaped(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text += &printable(
            &chunk.valid().replace('\n', "\\n").replace('\t', "\\t").replace('\r', "\\r"),
        );
        text += &chunk.invalid().escape_ascii().to_string();
    }
    text
}

pub fn common_start(a: &[u8], b: &[u8]) -> usize {
    let length = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let is_within_character = |at: &usize| a.get(*at).is_some_and(|byte| byte & 0xc0 == 0x80);
    (length.saturating_sub(3)..=length).rev().find(|at| !is_within_character(at)).unwrap_or(length)
}
