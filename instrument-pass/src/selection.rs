//! The lists that `CULPRIT_ONLY` and `CULPRIT_SKIP` name.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobSet, GlobSetBuilder};
use rustc_hash::FxHashMap;

use crate::files::normalized;

const MAX_LIST_BYTES: u64 = 16 << 20;
const FORMS: &str = "write fun:GLOB, src:GLOB or line:FILE:N";

pub struct Selection {
    pub only: Option<List>,
    pub skip: Option<List>,
}

pub struct List {
    functions: GlobSet,
    sources: GlobSet,
    files_by_line: FxHashMap<u32, Vec<PathBuf>>,
}

enum Entry {
    Function(Glob),
    Source(Glob),
    Line(PathBuf, u32),
}

impl Selection {
    /// Whether a line of a function, which may have several names, is to be instrumented.
    /// `file` is absolute.
    pub fn includes(&self, function: &[&str], file: &Path, line: u32) -> bool {
        let lists = |list: &List| list.matches(function, file, line);
        self.only.as_ref().is_none_or(lists) && !self.skip.as_ref().is_some_and(lists)
    }

    /// Whether the function is skipped by name, so that the pass need not look inside it.
    pub fn skips(&self, function: &[&str]) -> bool {
        self.skip.as_ref().is_some_and(|list| list.names(function))
    }
}

impl List {
    pub fn read(path: &Path) -> Result<Self, String> {
        let name = path.display();
        let mut bytes = Vec::new();
        File::open(path).and_then(|file| file.take(MAX_LIST_BYTES + 1).read_to_end(&mut bytes)).map_err(|error| {
            format!("cannot read {name}: {error}; name a list by its absolute path, since builds change folder")
        })?;
        if bytes.len() as u64 > MAX_LIST_BYTES {
            return Err(format!(
                "{name} is over the limit of {} MiB; use globs",
                MAX_LIST_BYTES >> 20
            ));
        }
        let text = String::from_utf8(bytes)
            .map_err(|_| format!("{name} is not UTF-8 text; save it as UTF-8"))?;

        let (mut functions, mut sources) = (GlobSetBuilder::new(), GlobSetBuilder::new());
        let mut files_by_line = FxHashMap::<_, Vec<_>>::default();
        for (line, number) in
            text.trim_start_matches('\u{feff}').replace("\r\n", "\n").split(['\n', '\r']).zip(1..)
        {
            let line = without_comment(line).trim();
            if line.is_empty() {
                continue;
            }
            match Entry::parse(line)
                .map_err(|problem| format!("{name}:{number}: {line:?}: {problem}"))?
            {
                Entry::Function(glob) => _ = functions.add(glob),
                Entry::Source(glob) => _ = sources.add(glob),
                Entry::Line(file, line) => files_by_line.entry(line).or_default().push(file),
            }
        }
        let build =
            |globs: GlobSetBuilder| globs.build().map_err(|error| format!("{name}: {error}"));
        Ok(Self { functions: build(functions)?, sources: build(sources)?, files_by_line })
    }

    fn names(&self, function: &[&str]) -> bool {
        function.iter().any(|name| self.functions.is_match(name))
    }

    fn matches(&self, function: &[&str], file: &Path, line: u32) -> bool {
        let is_listed = |files: &Vec<PathBuf>| files.iter().any(|listed| file.ends_with(listed));
        self.names(function)
            || self.sources.is_match(file)
            || self.files_by_line.get(&line).is_some_and(is_listed)
    }
}

impl Entry {
    fn parse(line: &str) -> Result<Self, String> {
        let (form, rest) = line.split_once(':').ok_or(FORMS)?;
        let rest = Some(rest.trim()).filter(|rest| !rest.is_empty()).ok_or(FORMS)?;
        let glob = |pattern: &str| Glob::new(pattern).map_err(|error| error.kind().to_string());
        match form.trim().to_ascii_lowercase().as_str() {
            "fun" => glob(&function_pattern(rest)).map(Self::Function),
            "src" => glob(&Path::new("**").join(tail(rest)).to_string_lossy()).map(Self::Source),
            "line" => {
                let (before, last) = rest.rsplit_once(':').ok_or(FORMS)?;
                // A report's places end in a column.
                let with_column =
                    before.rsplit_once(':').filter(|(_, it)| it.parse::<u32>().is_ok());
                let (file, number) = with_column.unwrap_or((before, last));
                let number = number.trim().parse().ok().filter(|number| *number > 0);
                let file = Some(tail(file.trim())).filter(|file| file.file_name().is_some());
                Ok(Self::Line(file.ok_or(FORMS)?, number.ok_or("N must be a line number, from 1")?))
            }
            _ => Err(FORMS.to_owned()),
        }
    }
}

/// The brackets of `operator()` and `operator[]` are part of a name, and those of `parse()` are not.
fn function_pattern(entry: &str) -> String {
    let name = if entry.ends_with("operator()") { entry } else { entry.trim_end_matches("()") };
    name.replace("[]", r"\[\]")
}

/// A comment starts a line or follows a space, so that `#` can be part of a file's name.
fn without_comment(line: &str) -> &str {
    let starts_comment =
        |at: &usize| line[..*at].chars().next_back().is_none_or(char::is_whitespace);
    line.match_indices('#').map(|(at, _)| at).find(starts_comment).map_or(line, |at| &line[..at])
}

/// The part of a listed path that must end the source's own, wherever the build runs.
fn tail(path: &str) -> PathBuf {
    normalized(Path::new(path)).iter().skip_while(|part| *part == "..").collect()
}
