//! How `culprit cc` made a file, kept so that a changed copy can be made in the same way.
//!
//! Recipes lie in the user's cache, one for each output, so they add nothing to what is built.

use std::ffi::OsString;
use std::hash::BuildHasher;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, path};

use culprit_store::normalised;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

/// One call of the compiler. Paths are as it was given them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recipe {
    pub compiler: OsString,
    pub directory: OsString,
    /// Those that bear on the result. `None` for one that was not set.
    pub variables: Vec<(OsString, Option<OsString>)>,
    /// With response files expanded.
    pub arguments: Vec<OsString>,
    /// The arguments that name C or C++ files.
    pub sources: Vec<OsString>,
    /// Those that name files for the linker.
    pub objects: Vec<OsString>,
    pub output: OsString,
    pub links: bool,
}

/// A folder of recipes. Nobody else may be able to write in it, since they are run.
#[derive(Clone, Debug)]
pub struct Recipes(pub PathBuf);

impl Recipe {
    pub(super) fn resolve(&self, path: &OsString) -> PathBuf {
        real(&Path::new(&self.directory).join(path))
    }

    pub(super) fn sanitizers(&self) -> Vec<&OsString> {
        self.arguments
            .iter()
            .filter(|it| it.as_encoded_bytes().starts_with(b"-fsanitize="))
            .collect()
    }

    pub(super) fn compiles(&self, source: &Path) -> bool {
        self.sources.iter().any(|it| self.resolve(it) == source)
    }
}

/// One spelling for a file, which need not exist yet.
pub(super) fn real(path: &Path) -> PathBuf {
    let path = path::absolute(path).unwrap_or_else(|_| path.into());
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    folder
        .zip(path.file_name())
        .map_or_else(|| normalised(&path), |(folder, name)| folder.join(name))
}

impl Recipes {
    /// Replaces any earlier one for the same output.
    pub fn add(&self, recipe: &Recipe) -> io::Result<()> {
        fs::create_dir_all(&self.0)?;
        let mut file = NamedTempFile::new_in(&self.0)?;
        file.write_all(&serde_json::to_vec(recipe)?)?;
        file.persist(self.path_for(&recipe.resolve(&recipe.output)))?;
        Ok(())
    }

    pub(super) fn of(&self, output: &Path) -> Option<Recipe> {
        let output = real(output);
        read(&self.path_for(&output)).filter(|recipe| recipe.resolve(&recipe.output) == output)
    }

    /// Those that are `wanted`, each with its time, the latest first. It drops those of folders
    /// that are gone.
    pub(super) fn search(
        &self,
        wanted: impl Fn(&Recipe) -> bool,
    ) -> Vec<(Option<SystemTime>, Recipe)> {
        let mut found = Vec::new();
        for entry in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            let Some(recipe) = read(&entry.path()) else { continue };
            if Path::new(&recipe.directory).try_exists().is_ok_and(|exists| !exists) {
                // At worst it is read again next time.
                let _ = fs::remove_file(entry.path());
            } else if wanted(&recipe) {
                found.push((entry.metadata().and_then(|it| it.modified()).ok(), recipe));
            }
        }
        found.sort_by_key(|(time, _)| std::cmp::Reverse(*time));
        found
    }

    fn path_for(&self, output: &Path) -> PathBuf {
        self.0.join(format!("{:016x}.json", FxBuildHasher.hash_one(output.as_os_str())))
    }
}

fn read(path: &Path) -> Option<Recipe> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}
