//! The lines that differ from an earlier revision, as git's patches give them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::ops::RangeInclusive;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use culprit_store::normalised;

/// The hunks of each file of a working tree.
#[derive(Clone, Debug, Default)]
pub struct ChangedLines {
    revision: String,
    root: PathBuf,
    /// By absolute path.
    files: BTreeMap<PathBuf, Marks>,
}

/// A hunk, as it bears on a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// From the top of the working tree.
    pub file: PathBuf,
    pub hunk: Hunk,
    /// The macro that the hunk defines, if the line only uses that.
    pub macro_name: Option<String>,
}

/// What has changed for one file.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    own: Vec<Change>,
    /// By line.
    uses: BTreeMap<u32, Change>,
}

impl Marks {
    /// A hunk that adds the line comes before one that only borders on it.
    pub fn at(&self, line: u32) -> Option<&Change> {
        let marking = self.own.iter().filter(|it| it.hunk.lines().contains(&line));
        marking.min_by_key(|it| it.hunk.added == 0).or_else(|| self.uses.get(&line))
    }
}

/// Adjacent lines that were added, removed or replaced. It prints as `git diff -U0` heads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hunk {
    /// Where the removed lines began, or else the old line that follows the added ones.
    pub old_line: u32,
    pub removed: u32,
    /// Where the added lines begin, or else the line that follows the removed ones.
    pub line: u32,
    pub added: u32,
}

impl Hunk {
    /// The lines that it marks: if it only removes some, the two on either side of them.
    pub fn lines(&self) -> RangeInclusive<u32> {
        match self.added {
            0 => self.line.saturating_sub(1).max(1)..=self.line,
            added => self.line..=self.line.saturating_add(added - 1),
        }
    }
}

impl fmt::Display for Hunk {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let range = |line: u32, count| match count {
            0 => format!("{},0", line.saturating_sub(1)),
            1 => line.to_string(),
            _ => format!("{line},{count}"),
        };
        write!(
            out,
            "@@ -{} +{} @@",
            range(self.old_line, self.removed),
            range(self.line, self.added)
        )
    }
}

impl ChangedLines {
    /// From a patch whose new files are named `b/PATH`, relative to the canonical `root`.
    pub fn from_patch(revision: &str, root: &Path, patch: &[u8]) -> Self {
        let mut changes = Self { revision: revision.into(), root: root.into(), ..Self::default() };
        let (mut lines, mut file) = (patch.split(|byte| *byte == b'\n'), None);
        while let Some(line) = lines.next() {
            if let Some(name) = line.strip_prefix(b"+++ ") {
                file = unquoted(name).strip_prefix("b").ok().map(Path::to_owned);
            } else if let Some(whole) = heading(line) {
                for hunk in split(whole, &mut lines) {
                    file.iter().for_each(|file| changes.add(file, hunk));
                }
            }
        }
        changes
    }

    /// Marks the whole of a file that the revision lacks.
    pub fn add_file(&mut self, file: &Path, lines: u32) {
        self.add(file, Hunk { old_line: 1, removed: 0, line: 1, added: lines });
    }

    /// Marks a line for a change elsewhere.
    pub fn add_use(&mut self, file: &Path, line: u32, change: Change) {
        self.files.entry(self.root.join(file)).or_default().uses.insert(line, change);
    }

    fn add(&mut self, file: &Path, hunk: Hunk) {
        let change = Change { file: file.into(), hunk, macro_name: None };
        self.files.entry(self.root.join(file)).or_default().own.push(change);
    }

    /// As the user named it.
    pub fn revision(&self) -> &str {
        &self.revision
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Each hunk once.
    pub fn all(&self) -> impl Iterator<Item = &Change> {
        self.files.values().flat_map(|marks| &marks.own)
    }

    /// The path may lead through a symbolic link, as a compiler's often does.
    pub(crate) fn marks_in(&self, absolute: &Path) -> Option<&Marks> {
        let resolved = || self.files.get(&absolute.canonicalize().ok()?);
        self.files.get(&normalised(absolute)).or_else(resolved)
    }
}

/// The extent that a line such as `@@ -3,2 +3 @@` gives.
fn heading(line: &[u8]) -> Option<Hunk> {
    let mut words = line.strip_prefix(b"@@ ")?.split(|byte| *byte == b' ');
    let mut range = || {
        let word = str::from_utf8(words.next()?.get(1..)?).ok()?;
        let (start, count) = word.split_once(',').unwrap_or((word, "1"));
        let (start, count): (u32, u32) = (start.parse().ok()?, count.parse().ok()?);
        Some((start + u32::from(count == 0), count))
    };
    let ((old_line, removed), (line, added)) = (range()?, range()?);
    Some(Hunk { old_line, removed, line, added })
}

/// Reads a heading's lines, and leaves out the context, which a submodule's patch always has.
fn split<'a>(whole: Hunk, lines: &mut impl Iterator<Item = &'a [u8]>) -> Vec<Hunk> {
    let (mut hunks, mut hunk) = (Vec::new(), Hunk { removed: 0, added: 0, ..whole });
    let ends = |it: &Hunk| (it.old_line + it.removed, it.line + it.added);
    while ends(&hunk) != ends(&whole) {
        match lines.next().map(<[u8]>::first) {
            Some(Some(b'-')) => hunk.removed += 1,
            Some(Some(b'+')) => hunk.added += 1,
            Some(Some(b'\\')) => {}
            Some(_) => {
                let (old_line, line) = ends(&hunk);
                hunks.push(hunk);
                hunk = Hunk { old_line: old_line + 1, removed: 0, line: line + 1, added: 0 };
            }
            None => break,
        }
    }
    hunks.into_iter().chain([hunk]).filter(|hunk| hunk.added + hunk.removed > 0).collect()
}

/// Git puts a tab after a name that has a space, and writes one with odder bytes as a C string.
fn unquoted(name: &[u8]) -> PathBuf {
    let name = name.strip_suffix(b"\t").unwrap_or(name);
    let Some(quoted) = name.strip_prefix(b"\"").and_then(|name| name.strip_suffix(b"\"")) else {
        return OsString::from_vec(name.into()).into();
    };
    let (mut bytes, mut rest) = (Vec::new(), quoted.iter().copied());
    while let Some(byte) = rest.next() {
        bytes.push(match (byte == b'\\').then(|| rest.next()).flatten() {
            None => byte,
            Some(first @ b'0'..=b'3') => {
                rest.by_ref().take(2).fold(first & 7, |value, digit| value << 3 | digit & 7)
            }
            Some(letter) => {
                (7..).zip(b"abtnvfr").find(|it| *it.1 == letter).map_or(letter, |it| it.0)
            }
        });
    }
    OsString::from_vec(bytes).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_marks_its_added_lines_and_the_neighbours_of_removed_ones() {
        let patch = b"+++ b/a b.c\t\n@@ -2,0 +3,2 @@ f\n+++ b/no.c\n+@@ -1 +1 @@\n@@ -9,2 +10,0 @@\n-x\n-y\n\
            +++ /dev/null\n@@ -1 +0,0 @@\n-gone\n\
            +++ \"b/sub/\\303\\251\\t.c\"\n@@ -1,4 +1,4 @@\n same\n-old\r\n+new\r\n\n same\n\\ No newline\n";
        let changes = ChangedLines::from_patch("HEAD", Path::new("/r"), patch);
        let marked = |file: &str| -> Vec<u32> {
            let marks = changes.marks_in(Path::new(file)).unwrap();
            (1..20).filter(|line| marks.at(*line).is_some()).collect()
        };
        assert_eq!(marked("/r/build/../a b.c"), [3, 4, 10, 11]);
        assert_eq!(marked("/r/sub/\u{e9}\t.c"), [2]);
        assert_eq!(changes.files.len(), 2);
        let headings = changes.all().take(2).map(|it| it.hunk.to_string());
        assert_eq!(headings.collect::<Vec<_>>(), ["@@ -2,0 +3,2 @@", "@@ -9,2 +10,0 @@"]);
    }
}
