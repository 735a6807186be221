//! One name for each source file, and one source file for each name.
//!
//! Units spell paths relative to their own compiler's folder. Where that makes two files look alike,
//! or one file look like two, the absolute path is used instead.

use std::collections::{BTreeMap, HashMap};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use culprit_format::sites::{SourceFile, Unit};

pub struct Spellings {
    by_absolute_path: BTreeMap<PathBuf, String>,
}

impl Spellings {
    pub fn of<'a>(units: impl IntoIterator<Item = &'a Unit>) -> Self {
        let files =
            |unit: &'a Unit| unit.files.iter().map(|file| (absolute_path(unit, file), file));
        let files: Vec<_> = units.into_iter().flat_map(files).collect();

        let mut namesakes = HashMap::<&str, Vec<(&PathBuf, _)>>::new();
        for (absolute, file) in &files {
            let known = namesakes.entry(&file.path).or_default();
            if !known.contains(&(absolute, file.checksum)) {
                known.push((absolute, file.checksum));
            }
        }

        let mut by_absolute_path = BTreeMap::new();
        for (absolute, file) in &files {
            // Equal contents in two folders are one file, checked out twice.
            let shared = namesakes[&*file.path]
                .iter()
                .any(|(other, checksum)| *other != absolute && *checksum != file.checksum);
            let name =
                by_absolute_path.entry(absolute.clone()).or_insert_with(|| file.path.clone());
            if shared || *name != file.path {
                *name = absolute.to_string_lossy().into_owned();
            }
        }
        Self { by_absolute_path }
    }

    /// `None` if no unit has the file.
    pub fn spell(&self, absolute: &Path) -> Option<&str> {
        self.by_absolute_path.get(absolute).map(String::as_str)
    }

    /// What `wider`, which covers these files and more, calls the file that is `name` here.
    pub fn translate<'a>(&self, name: &str, wider: &'a Self) -> Option<&'a str> {
        let (absolute, _) = self.by_absolute_path.iter().find(|(_, spelt)| *spelt == name)?;
        wider.spell(absolute)
    }

    pub fn apply(&self, unit: &Arc<Unit>) -> Arc<Unit> {
        let mut respelt = unit.clone();
        for (index, file) in unit.files.iter().enumerate() {
            if let Some(name) = self.spell(&absolute_path(unit, file)).filter(|n| *n != file.path) {
                Arc::make_mut(&mut respelt).files[index].path = name.to_owned();
            }
        }
        respelt
    }
}

/// Gives units that are shown together their files' common names.
pub fn respelt<K: Ord + Copy>(units: &BTreeMap<K, Arc<Unit>>) -> BTreeMap<K, Arc<Unit>> {
    let spellings = Spellings::of(units.values().map(|unit| &**unit));
    units.iter().map(|(key, unit)| (*key, spellings.apply(unit))).collect()
}

/// Where the file was when it was compiled.
pub fn absolute_path(unit: &Unit, file: &SourceFile) -> PathBuf {
    normalised(&Path::new(&unit.directory).join(&file.path))
}

/// Without `.` and `..`. The file system is not asked, since the path may be another machine's.
pub fn normalised(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if result.file_name().is_some() => _ = result.pop(),
            other => result.push(other),
        }
    }
    result
}
