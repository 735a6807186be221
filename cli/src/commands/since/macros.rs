//! A changed macro has no code of its own, so its hunk marks the lines that use it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use culprit_analyzer::{Change, ChangedLines};

use super::git::{SOURCES, git};

/// Through so many other macros a use still counts.
const MOST_ROUNDS: usize = 4;
/// A change of more macros than this is searched for the first of them only.
const MOST_NAMES: usize = 500;

pub fn mark_uses(changes: &mut ChangedLines, root: &Path) {
    let mut texts = HashMap::<PathBuf, Vec<String>>::new();
    let mut defined_at = |file: &Path, line: u32| {
        let read = || std::fs::read(root.join(file)).unwrap_or_default();
        let lines = || String::from_utf8_lossy(&read()).lines().map(String::from).collect();
        macro_at(texts.entry(file.into()).or_insert_with(lines), line)
    };
    let mut pending = BTreeMap::new();
    for change in changes.all() {
        // Of a removal, only the line after it can be in the same definition.
        let lines = change.hunk.line..=*change.hunk.lines().end();
        for name in lines.filter_map(|line| defined_at(&change.file, line)) {
            pending.insert(name.clone(), Change { macro_name: Some(name), ..change.clone() });
        }
    }
    let mut seen: HashSet<_> = pending.keys().cloned().collect();
    for _ in 0..MOST_ROUNDS {
        let sought = std::mem::take(&mut pending);
        for (file, line, name) in uses(root, sought.keys().take(MOST_NAMES)) {
            let Some(change) = sought.get(&name) else { continue };
            match defined_at(&file, line) {
                Some(outer) if seen.insert(outer.clone()) => {
                    _ = pending.insert(outer, change.clone())
                }
                Some(_) => {}
                None => changes.add_use(&file, line, change.clone()),
            }
        }
    }
}

/// The macro whose definition holds a line.
fn macro_at(lines: &[String], line: u32) -> Option<String> {
    let before = lines.get(..(line as usize).checked_sub(1)?)?;
    let continued = before.iter().rev().take_while(|it| it.trim_end().ends_with('\\')).count();
    let directive = lines.get(before.len() - continued)?.trim_start().strip_prefix('#')?;
    let rest = directive.trim_start().strip_prefix("define")?.trim_start();
    let name = rest.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').next()?;
    (!name.is_empty()).then(|| name.into())
}

/// Each file and line that has one of the names, with that name.
fn uses<'a>(root: &Path, names: impl Iterator<Item = &'a String>) -> Vec<(PathBuf, u32, String)> {
    let patterns: Vec<_> = names.flat_map(|name| ["-e", name]).collect();
    if patterns.is_empty() {
        return Vec::new();
    }
    let search = ["grep", "-InowzF", "--no-color", "--no-column", "--untracked"];
    // Git fails if it finds nothing.
    let found =
        git(root, &[&search[..], &patterns, &["--"], &SOURCES].concat()).unwrap_or_default();
    let parse = |row: &[u8]| {
        let mut fields = row.split(|byte| *byte == 0);
        let file = OsStr::from_bytes(fields.next()?).into();
        let mut text = || str::from_utf8(fields.next()?).ok();
        Some((file, text()?.parse().ok()?, text()?.into()))
    };
    found.split(|byte| *byte == b'\n').filter_map(parse).collect()
}
