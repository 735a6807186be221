//! A store's folder, and the small files in it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use culprit_format::names::{DUMPS_FOLDER, MODULES_FOLDER};
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use crate::skipped::Skipped;
use crate::wire::Magic;
use crate::{Error, FailureRule, Invocation, InvocationId, Result, StoredVerdict, files, verdict};

const PACKS_FOLDER: &str = "packs";
const INPUTS_FOLDER: &str = "inputs";
const RULE_FILE: &str = "rule";
const RULE_MAGIC: Magic = *b"CULPRULE";
/// How much of an input's name its saved copy keeps.
const MAX_NAME_CHARACTERS: usize = 64;

/// A folder of sealed files of one kind.
struct Shelf {
    folder: &'static str,
    extension: &'static str,
    magic: Magic,
}

const INVOCATIONS: Shelf =
    Shelf { folder: "invocations", extension: "invocation", magic: *b"CULPINVO" };
const VERDICTS: Shelf = Shelf { folder: "verdicts", extension: "verdicts", magic: *b"CULPVERD" };

/// A folder of runs. Any number of processes may read and write it at once.
#[derive(Clone, Debug)]
pub struct Store {
    path: PathBuf,
}

impl Store {
    /// A store that exists. An empty folder is an empty store.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut entries = path.read_dir().map_err(Error::io("open the store", path))?;
        let marks = [DUMPS_FOLDER, MODULES_FOLDER, PACKS_FOLDER, RULE_FILE];
        if entries.next().is_some() && !marks.iter().any(|mark| path.join(mark).exists()) {
            return Err(Error::NotAStore(path.to_owned()));
        }
        Ok(Self { path: path.to_owned() })
    }

    /// Makes the folder if it is absent.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        files::create_folder(path.as_ref())?;
        Ok(Self { path: path.as_ref().to_owned() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The default if none is stored, or if it is damaged, of which a snapshot warns.
    pub fn rule(&self) -> Result<FailureRule> {
        Ok(self.read_rule(&mut Skipped::default())?.unwrap_or_default())
    }

    pub fn set_rule(&self, rule: FailureRule) -> Result<()> {
        files::ensure(&self.path.join(RULE_FILE), &files::seal(RULE_MAGIC, &rule))
    }

    /// Oldest first, without those that were replaced.
    pub fn verdicts(&self) -> Result<Vec<StoredVerdict>> {
        self.read_verdicts(&mut Skipped::default())
    }

    /// Each replaces any earlier one for the same build, predicate and failing runs.
    pub fn add_verdicts(&self, verdicts: &[StoredVerdict]) -> Result<()> {
        if verdicts.is_empty() {
            return Ok(());
        }
        let path = self.path.join(VERDICTS.folder).join(files::fresh_name(VERDICTS.extension));
        files::ensure(&path, &files::seal(VERDICTS.magic, &verdicts))
    }

    /// Puts an input in a file of its own, named after `name`, and returns its absolute path.
    pub fn save_input(&self, name: &str, contents: &[u8]) -> Result<PathBuf> {
        let plain = |c: char| if c.is_ascii_alphanumeric() || c == '.' { c } else { '-' };
        let name: Vec<_> = name.rsplit('/').next().unwrap_or(name).chars().map(plain).collect();
        let name = String::from_iter(&name[name.len().saturating_sub(MAX_NAME_CHARACTERS)..]);
        let name = format!("{:012x}-{name}", xxh3_64(contents) >> 16);
        let path = self.path.join(INPUTS_FOLDER).join(name);
        files::ensure(&path, contents)?;
        std::path::absolute(&path).map_err(Error::io("find", &path))
    }

    pub(crate) fn dumps_folder(&self) -> PathBuf {
        self.path.join(DUMPS_FOLDER)
    }

    pub(crate) fn modules_folder(&self) -> PathBuf {
        self.path.join(MODULES_FOLDER)
    }

    pub(crate) fn packs_folder(&self) -> PathBuf {
        self.path.join(PACKS_FOLDER)
    }

    pub(crate) fn read_rule(&self, skipped: &mut Skipped) -> Result<Option<FailureRule>> {
        match files::read_sealed(&self.path.join(RULE_FILE), RULE_MAGIC) {
            Err(error) if error.is_not_found() => Ok(None),
            rule => skipped.tolerate(rule),
        }
    }

    pub(crate) fn read_verdicts(&self, skipped: &mut Skipped) -> Result<Vec<StoredVerdict>> {
        let files = self.read_shelf::<Vec<_>>(&VERDICTS, skipped)?;
        Ok(verdict::latest(files.into_iter().flat_map(|(_, verdicts)| verdicts).collect()))
    }

    pub(crate) fn add_invocation(&self, invocation: &Invocation) -> Result<InvocationId> {
        let id = invocation.id();
        let path =
            self.path.join(INVOCATIONS.folder).join(format!("{id}.{}", INVOCATIONS.extension));
        files::ensure(&path, &files::seal(INVOCATIONS.magic, invocation))?;
        Ok(id)
    }

    pub(crate) fn read_invocations(
        &self,
        skipped: &mut Skipped,
    ) -> Result<HashMap<InvocationId, Invocation>> {
        let files = self.read_shelf::<Invocation>(&INVOCATIONS, skipped)?;
        Ok(files.into_iter().map(|(_, invocation)| (invocation.id(), invocation)).collect())
    }

    /// Copies another store's invocations and verdicts.
    pub(crate) fn copy_shelves(&self, from: &Self, skipped: &mut Skipped) -> Result<()> {
        for invocation in from.read_invocations(skipped)?.values() {
            self.add_invocation(invocation)?;
        }
        for (path, verdicts) in from.read_shelf::<Vec<StoredVerdict>>(&VERDICTS, skipped)? {
            let copy = self.path.join(VERDICTS.folder).join(path.file_name().unwrap_or_default());
            files::ensure(&copy, &files::seal(VERDICTS.magic, &verdicts))?;
        }
        Ok(())
    }

    fn read_shelf<T: DeserializeOwned>(
        &self,
        shelf: &Shelf,
        skipped: &mut Skipped,
    ) -> Result<Vec<(PathBuf, T)>> {
        let mut found = Vec::new();
        for path in files::list(&self.path.join(shelf.folder), &[shelf.extension])? {
            let value = skipped.tolerate(files::read_sealed(&path, shelf.magic))?;
            found.extend(value.map(|value| (path, value)));
        }
        Ok(found)
    }
}

impl Invocation {
    /// What [`crate::Writer::add_invocation`] will return for it.
    pub fn id(&self) -> InvocationId {
        InvocationId(xxh3_64(&files::seal(INVOCATIONS.magic, self)))
    }
}
