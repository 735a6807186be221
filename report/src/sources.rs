//! Finds the source files as they were compiled, and never offers a line of any other version.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use culprit_analyzer::report::SourceVersion;
use culprit_store::{Location, normalised};
use md5::{Digest, Md5};

use crate::escape::printable;

/// Several times SQLite's amalgamation.
const LARGEST_SOURCE_MIB: u64 = 64;
const TAB: &str = "    ";

/// Says that the files compiled under one folder are now under another. Written `OLD=NEW`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remap {
    old: PathBuf,
    new: PathBuf,
}

impl FromStr for Remap {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (old, new) = text.split_once('=').ok_or("write it as OLD=NEW, such as /build=.")?;
        Ok(Self { old: old.into(), new: new.into() })
    }
}

/// The files that a report names.
pub struct Sources {
    files: BTreeMap<String, Lookup>,
}

struct Lookup {
    path: PathBuf,
    contents: Result<SourceText, Unavailable>,
}

enum Unavailable {
    Missing,
    Edited,
    TooLarge,
}

pub struct SourceText {
    bytes: Vec<u8>,
    lines: Vec<Range<usize>>,
}

impl Sources {
    /// Looks for each file under `remaps`, where it was compiled, and under `directory`.
    pub fn load(files: &[SourceVersion], remaps: &[Remap], directory: &Path) -> Self {
        let lookup = |version: &SourceVersion| {
            let remapped = remaps.iter().filter_map(|remap| {
                let names = [&normalised(&version.absolute), Path::new(&version.file)];
                let rest = names.iter().find_map(|name| name.strip_prefix(&remap.old).ok())?;
                Some(directory.join(&remap.new).join(rest))
            });
            let mut places: Vec<_> = remapped.chain([directory.join(&version.absolute)]).collect();
            // Only a checksum can tell that a file of the same name is the same file.
            places.extend(version.checksum.map(|_| directory.join(&version.file)));
            // A prefix map leaves paths that start at the project root, which may be above us.
            if version.absolute.is_relative() && version.checksum.is_some() {
                let names = [version.absolute.as_path(), version.file.as_ref()];
                places.extend(directory.ancestors().flat_map(|it| names.map(|name| it.join(name))));
            }
            let attempts = places
                .into_iter()
                .map(|path| Lookup { contents: read(&path, version), path: normalised(&path) });
            let best = attempts.min_by_key(|attempt| match attempt.contents {
                Ok(_) => 0,
                Err(Unavailable::Edited | Unavailable::TooLarge) => 1,
                Err(Unavailable::Missing) => 2,
            });
            Some((version.file.clone(), best?))
        };
        Self { files: files.iter().filter_map(lookup).collect() }
    }

    /// A line as it is shown, without its indentation.
    pub fn quote(&self, file: &str, line: u32) -> Option<String> {
        Some(display(self.text(file)?.line(line)?.trim_ascii()))
    }

    pub(crate) fn text(&self, file: &str) -> Option<&SourceText> {
        self.files.get(file)?.contents.as_ref().ok()
    }

    /// Where a file is, or else where it was looked for.
    pub(crate) fn path(&self, file: &str) -> Option<&Path> {
        Some(&self.files.get(file)?.path)
    }

    pub(crate) fn line(&self, location: &Location) -> Option<&[u8]> {
        self.text(&location.file)?.line(location.line)
    }

    /// Sentences that say which files' lines are not shown, and why.
    pub(crate) fn notes(&self) -> Vec<String> {
        self.notes_on(|_| true)
    }

    pub(crate) fn notes_on(&self, is_named: impl Fn(&str) -> bool) -> Vec<String> {
        let mut by_reason: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        for (file, lookup) in self.files.iter().filter(|(file, _)| is_named(file)) {
            let reason = match lookup.contents {
                Ok(_) => continue,
                Err(Unavailable::Missing) => {
                    "not found. If the sources have moved, pass `--remap-source OLD=NEW`".into()
                }
                Err(Unavailable::Edited) => "edited since the build. Line numbers are those of \
                                             the compiled version; rebuild and run again"
                    .into(),
                Err(Unavailable::TooLarge) => format!("larger than {LARGEST_SOURCE_MIB} MiB"),
            };
            let is_missing = matches!(lookup.contents, Err(Unavailable::Missing));
            let name = lookup.path.to_str().filter(|_| is_missing).unwrap_or(file);
            by_reason.entry(reason).or_default().push(name);
        }
        let note = |(reason, files): (String, Vec<&str>)| {
            format!("No source is shown for {}: {reason}.", crate::wording::some_of(&files, 3))
        };
        by_reason.into_iter().map(note).collect()
    }
}

fn read(path: &Path, version: &SourceVersion) -> Result<SourceText, Unavailable> {
    // The path comes from a store, and may name a pipe or a device.
    let file = fs::metadata(path).ok().filter(|file| file.is_file()).ok_or(Unavailable::Missing)?;
    if file.len() > LARGEST_SOURCE_MIB << 20 {
        return Err(Unavailable::TooLarge);
    }
    let bytes = fs::read(path).map_err(|_| Unavailable::Missing)?;
    if version.checksum.is_some_and(|checksum| Md5::digest(&bytes)[..] != checksum) {
        return Err(Unavailable::Edited);
    }
    Ok(SourceText::new(bytes))
}

impl SourceText {
    /// Lines end as they do for clang: at LF, CR LF or a lone CR.
    pub fn new(bytes: Vec<u8>) -> Self {
        let mut lines = Vec::new();
        let mut start = 0;
        while start < bytes.len() {
            let length = bytes[start..].iter().position(|byte| b"\r\n".contains(byte));
            let end = length.map_or(bytes.len(), |length| start + length);
            lines.push(start..end);
            start = end + if bytes[end..].starts_with(b"\r\n") { 2 } else { 1 };
        }
        Self { bytes, lines }
    }

    fn range(&self, line: u32) -> Option<&Range<usize>> {
        self.lines.get((line as usize).checked_sub(1)?)
    }

    pub fn line(&self, line: u32) -> Option<&[u8]> {
        Some(&self.bytes[self.range(line)?.clone()])
    }

    /// The file from the start of a line to its end.
    pub fn onward(&self, line: u32) -> Option<&[u8]> {
        Some(&self.bytes[self.range(line)?.start..])
    }

    /// The line that holds the byte at `offset` within [`Self::onward`] of `line`.
    pub fn line_after(&self, line: u32, offset: usize) -> u32 {
        let at = self.range(line).map_or(0, |range| range.start) + offset;
        self.lines.partition_point(|range| range.start <= at) as u32
    }
}

/// Source bytes as they are shown.
pub fn display(code: &[u8]) -> String {
    printable(&String::from_utf8_lossy(code).replace('\t', TAB).replace('\u{feff}', ""))
}
