//! A store's folder, and the small files in it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use culprit_format::names::{DUMPS_FOLDER, MODULES_FOLDER};
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use crate::launch::Launch;
use crate::notes::Period;
use crate::shelf::{CONDITIONS, EDITS, INVOCATIONS, LAUNCHES, NOTES, SIGNS, TRACES, VERDICTS};
use crate::signs::Question;
use crate::skipped::Skipped;
use crate::wire::Magic;
use crate::{
    Conditions, Error, FailureRule, Invocation, InvocationId, Note, Notes, Result, RunId, Signs,
    StoredSigns, StoredVerdict, files, verdict,
};

const PACKS_FOLDER: &str = "packs";
const INPUTS_FOLDER: &str = "inputs";
const RULE_FILE: &str = "rule";
pub(crate) const TEST_RULES_FILE: &str = "test-code";
const GUESSED_RULE_FILE: &str = "guessed-rule";
const RULE_MAGIC: Magic = *b"CULPRULE";
/// How much of an input's name its saved copy keeps.
const MAX_NAME_CHARACTERS: usize = 64;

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
        let marks = [DUMPS_FOLDER, MODULES_FOLDER, PACKS_FOLDER, RULE_FILE, TEST_RULES_FILE];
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
        self.set_guessed_rule(None)?;
        files::ensure(&self.path.join(RULE_FILE), &files::seal(RULE_MAGIC, &rule))
    }

    /// The rule that was set, whatever has been guessed since.
    pub fn chosen_rule(&self) -> Result<Option<FailureRule>> {
        self.read_rule_in(RULE_FILE, &mut Skipped::default())
    }

    /// A rule that holds in place of the chosen one, until this or that is set again.
    pub fn set_guessed_rule(&self, rule: Option<FailureRule>) -> Result<()> {
        let path = self.path.join(GUESSED_RULE_FILE);
        match rule {
            Some(rule) => files::ensure(&path, &files::seal(RULE_MAGIC, &rule)),
            None if path.exists() => files::remove(&path),
            None => Ok(()),
        }
    }

    /// Oldest first, without those that were replaced.
    pub fn verdicts(&self) -> Result<Vec<StoredVerdict>> {
        self.read_verdicts(&mut Skipped::default())
    }

    /// As [`Self::verdicts`], each with what was measured of its cure.
    pub fn signed_verdicts(&self) -> Result<Vec<(StoredVerdict, Option<Signs>)>> {
        let signs = self.read_signs(&mut Skipped::default())?;
        let signed = |verdict| {
            let signs = signs.get(&Question::of(&verdict)).copied();
            (verdict, signs)
        };
        Ok(self.verdicts()?.into_iter().map(signed).collect())
    }

    /// Each replaces any earlier one for the same build, predicate and failing runs.
    pub fn add_verdicts(&self, verdicts: &[StoredVerdict]) -> Result<()> {
        if verdicts.is_empty() {
            return Ok(());
        }
        VERDICTS.add(&self.path, &verdicts)
    }

    /// Each replaces any earlier ones that go with the same verdict.
    pub fn add_signs(&self, signs: &[StoredSigns]) -> Result<()> {
        if signs.is_empty() {
            return Ok(());
        }
        SIGNS.add(&self.path, &signs)
    }

    /// Reads them all anew.
    pub fn notes(&self) -> Result<Notes> {
        let mut skipped = Skipped::default();
        let periods = CONDITIONS.read::<Period>(&self.path, &mut skipped)?;
        let mut periods: Vec<_> = periods.into_iter().map(|(_, period)| period).collect();
        periods.sort_by_key(|period| period.since);
        let notes = NOTES.read_packed::<Vec<(RunId, Note)>>(&self.path, &mut skipped)?;
        let notes = notes.into_iter().flatten().collect();
        Ok(Notes { notes, periods, warnings: skipped.into_warnings() })
    }

    /// Each replaces any earlier one on the same run.
    pub(crate) fn add_notes(&self, notes: &[(RunId, Note)]) -> Result<()> {
        if notes.is_empty() {
            return Ok(());
        }
        NOTES.add_packed(&self.path, &notes)
    }

    /// Oldest first. One that cannot be read is left out, since only a debugger's command needs it.
    pub fn launches(&self) -> Result<Vec<Launch>> {
        let files = LAUNCHES.read::<Vec<Launch>>(&self.path, &mut Skipped::default())?;
        Ok(files.into_iter().flat_map(|(_, launches)| launches).collect())
    }

    pub(crate) fn add_launches(&self, launches: &[Launch]) -> Result<()> {
        if launches.is_empty() {
            return Ok(());
        }
        LAUNCHES.add(&self.path, &launches)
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
        let guessed = self.read_rule_in(GUESSED_RULE_FILE, skipped)?;
        Ok(guessed.or(self.read_rule_in(RULE_FILE, skipped)?))
    }

    fn read_rule_in(&self, file: &str, skipped: &mut Skipped) -> Result<Option<FailureRule>> {
        self.read_optional(file, RULE_MAGIC, skipped)
    }

    pub(crate) fn read_optional<T: DeserializeOwned>(
        &self,
        file: &str,
        magic: Magic,
        skipped: &mut Skipped,
    ) -> Result<Option<T>> {
        match files::read_sealed(&self.path.join(file), magic) {
            Err(error) if error.is_not_found() => Ok(None),
            value => skipped.tolerate(value),
        }
    }

    pub(crate) fn read_verdicts(&self, skipped: &mut Skipped) -> Result<Vec<StoredVerdict>> {
        let files = VERDICTS.read::<Vec<_>>(&self.path, skipped)?;
        Ok(verdict::latest(files.into_iter().flat_map(|(_, verdicts)| verdicts).collect()))
    }

    pub(crate) fn read_signs(&self, skipped: &mut Skipped) -> Result<HashMap<Question, Signs>> {
        let files = SIGNS.read::<Vec<_>>(&self.path, skipped)?;
        Ok(files.into_iter().flat_map(|(_, signs)| signs).map(StoredSigns::into_entry).collect())
    }

    pub(crate) fn add_invocation(&self, invocation: &Invocation) -> Result<InvocationId> {
        let id = invocation.id();
        INVOCATIONS.put(&self.path, Path::new(&id.to_string()), invocation)?;
        Ok(id)
    }

    pub(crate) fn add_conditions(
        &self,
        invocation: InvocationId,
        conditions: Conditions,
        since: SystemTime,
    ) -> Result<()> {
        let since = since.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let period = Period { invocation, since: since.as_nanos() as u64, conditions };
        CONDITIONS.add(&self.path, &period)
    }

    pub(crate) fn read_invocations(
        &self,
        skipped: &mut Skipped,
    ) -> Result<HashMap<InvocationId, Invocation>> {
        let files = INVOCATIONS.read::<Invocation>(&self.path, skipped)?;
        Ok(files.into_iter().map(|(_, invocation)| (invocation.id(), invocation)).collect())
    }

    /// Copies another store's invocations, verdicts and notes.
    pub(crate) fn copy_shelves(&self, from: &Self, skipped: &mut Skipped) -> Result<()> {
        INVOCATIONS.copy::<Invocation>(&from.path, &self.path, skipped)?;
        VERDICTS.copy::<Vec<StoredVerdict>>(&from.path, &self.path, skipped)?;
        SIGNS.copy::<Vec<StoredSigns>>(&from.path, &self.path, skipped)?;
        EDITS.copy::<Vec<u8>>(&from.path, &self.path, skipped)?;
        CONDITIONS.copy::<Period>(&from.path, &self.path, skipped)?;
        LAUNCHES.copy::<Vec<Launch>>(&from.path, &self.path, skipped)?;
        TRACES.copy::<Vec<u8>>(&from.path, &self.path, skipped)?;
        NOTES.copy::<Vec<u8>>(&from.path, &self.path, skipped)
    }
}

impl Invocation {
    /// What [`crate::Writer::add_invocation`] will return for it.
    pub fn id(&self) -> InvocationId {
        InvocationId(xxh3_64(&files::seal(INVOCATIONS.magic, self)))
    }
}
