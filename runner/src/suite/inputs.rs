//! The files that `--inputs` names.

use std::fs;
use std::path::{Component, Path, PathBuf};

use super::afl::{self, Shelf};
use crate::error::Doing;
use crate::{Error, Result};

/// The file itself, or those in the folder and below it, in order of name. `skipped` are canonical
/// folders that hold no inputs, such as the store.
pub fn find(path: &Path, skipped: &[PathBuf]) -> Result<Vec<PathBuf>> {
    if !path.metadata().on_file("read the inputs", path)?.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut search = Search { skipped, above: Vec::new(), files: Vec::new(), fuzzed: Vec::new() };
    search.folder(path)?;
    let files = [search.files, afl::distinct(search.fuzzed)?].concat();
    if files.is_empty() { Err(Error::NoInputs(path.into())) } else { Ok(files) }
}

/// A path as the user typed it, without a leading `./` or doubled slashes.
pub fn name_of(path: &Path) -> String {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    parts.collect::<PathBuf>().to_string_lossy().into_owned()
}

struct Search<'a> {
    skipped: &'a [PathBuf],
    /// The canonical folders that we are in, so that a link to one is not followed for ever.
    above: Vec<PathBuf>,
    files: Vec<PathBuf>,
    /// Those of AFL++ instances.
    fuzzed: Vec<(Shelf, PathBuf)>,
}

impl Search<'_> {
    fn folder(&mut self, folder: &Path) -> Result<()> {
        let canonical = folder.canonicalize().on_file("read the inputs", folder)?;
        let is_named = self.above.is_empty();
        if self.above.contains(&canonical) || !is_named && self.skipped.contains(&canonical) {
            return Ok(());
        }
        self.above.push(canonical);
        let (mut files, mut folders) = list(folder).on_file("read the inputs", folder)?;
        if afl::is_instance(folder) {
            files.clear();
            for folder in folders.drain(..) {
                let Some(shelf) = Shelf::of(&folder) else { continue };
                let before = self.files.len();
                self.folder(&folder)?;
                let inputs = self.files.drain(before..).filter(|path| !path.ends_with(afl::NOTE));
                self.fuzzed.extend(inputs.map(|path| (shelf, path)));
            }
        } else if folders.iter().any(|path| afl::is_instance(path)) {
            files.clear();
        } else if files.iter().any(|path| afl::is_input(path)) {
            files.retain(|path| !path.ends_with(afl::NOTE));
        }
        self.files.append(&mut files);
        folders.iter().try_for_each(|folder| self.folder(folder))?;
        self.above.pop();
        Ok(())
    }
}

/// A folder's files and folders, sorted, without hidden ones, devices and broken links.
fn list(folder: &Path) -> std::io::Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let (mut files, mut folders) = (Vec::new(), Vec::new());
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, kind) = (entry.path(), entry.file_type()?);
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        } else if kind.is_file() || path.is_file() {
            files.push(path);
        } else if path.is_dir() {
            folders.push(path);
        }
    }
    files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    folders.sort_unstable();
    Ok((files, folders))
}
