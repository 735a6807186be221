//! Stores the explored runs that are evidence, and as files the inputs that a report will name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use culprit_analyzer::Signature;
use culprit_analyzer::report::Neighbours;
use culprit_format::sites::Unit;
use culprit_store::{Input, Modules, Note, Origin, Record, RunId, Store, Tries, UnitId, Writer};

use super::contents::{Contents, SMALL};
use super::lineage::Lineage;
use super::variant::Variant;
use crate::Result;

/// How many different failures found on the way are kept.
const MOST_OTHERS: usize = 8;
/// How many bytes of large inputs are stored. Further runs of such inputs count, but cannot be rerun.
const LARGE_INPUT_BYTES: usize = 32 << 20;

pub struct Keeper<'a> {
    store: &'a Store,
    writer: &'a Writer,
    modules: &'a Modules,
    kept: Vec<RunId>,
    /// Those of the latest runs, if any are to be stored.
    notes: Option<BTreeMap<RunId, Note>>,
    large_input_bytes: usize,
    /// The smallest variant of each failure that is not being explored, in the order found.
    others: Vec<(Signature, Variant, Record)>,
}

impl<'a> Keeper<'a> {
    pub fn new(store: &'a Store, writer: &'a Writer, modules: &'a Modules) -> Self {
        Self {
            store,
            writer,
            modules,
            kept: Vec::new(),
            notes: None,
            large_input_bytes: 0,
            others: Vec::new(),
        }
    }

    /// Also notes what passing runs printed, for a pool that keeps their output.
    pub fn noting_output(self) -> Self {
        Self { notes: Some(BTreeMap::new()), ..self }
    }

    /// Holds the notes on the latest runs, some of which are about to be kept.
    pub(super) fn expect(&mut self, latest: BTreeMap<RunId, Note>) {
        self.notes = self.notes.take().and(Some(latest));
    }

    /// Notes that a stored run's case failed in only some of its tries.
    pub(super) fn note_tries(&self, run: RunId, failed: usize, of: usize) -> Result<()> {
        let mut note = Note::default();
        note.tries = Some(Tries { failed: failed as u32, of: of as u32 });
        Ok(self.writer.add_note(run, note)?)
    }

    pub(super) fn units(&self) -> BTreeMap<UnitId, Arc<Unit>> {
        self.modules.units()
    }

    pub(super) fn keep(&mut self, variant: &Variant, record: Record) -> Result<()> {
        self.keep_as(variant, record, None)
    }

    fn keep_as(
        &mut self,
        variant: &Variant,
        mut record: Record,
        path: Option<&Path>,
    ) -> Result<()> {
        let run = &mut record.run;
        run.origin = Origin::Explored;
        run.name = path.map_or_else(
            || format!("explored/{:05}", self.kept.len() + 1),
            |path| path.display().to_string(),
        );
        let length = variant.input.as_ref().map_or(0, Contents::len);
        if path.is_none() && !self.admits(length) {
            run.replay = None;
        }
        let input = variant.input.as_ref().filter(|_| run.replay.is_some()).map(Contents::whole);
        if let Some(replay) = &mut run.replay {
            replay.case.input =
                input.as_ref().map(|bytes| Input::new(path.map(Path::to_path_buf), bytes));
        }
        self.kept.push(run.id);
        if let Some(note) = self.notes.as_ref().and_then(|notes| notes.get(&run.id)) {
            self.writer.add_note(run.id, note)?;
        }
        Ok(self.writer.add(record, input.as_deref())?)
    }

    /// Whether to store an input of this length.
    fn admits(&mut self, length: usize) -> bool {
        if length <= SMALL {
            return true;
        }
        let fits = length as u64 <= Input::MAX_STORED_BYTES
            && self.large_input_bytes + length <= LARGE_INPUT_BYTES;
        self.large_input_bytes += if fits { length } else { 0 };
        fits
    }

    /// Puts a variant's input in a file of its own, with the original's extension.
    fn save(
        &self,
        variant: &Variant,
        label: &str,
        namesake: Option<&Input>,
    ) -> Result<Option<PathBuf>> {
        let Some(bytes) = &variant.input else { return Ok(None) };
        let extension = namesake.and_then(|input| input.path.as_deref()?.extension());
        let name = Path::new(label).with_extension(extension.unwrap_or_default());
        Ok(Some(self.store.save_input(&name.to_string_lossy(), &bytes.whole())?))
    }

    fn keep_with_file(
        &mut self,
        variant: &Variant,
        record: Record,
        label: &str,
        namesake: Option<&Input>,
    ) -> Result<Option<PathBuf>> {
        let path = self.save(variant, label, namesake)?;
        self.keep_as(variant, record, path.as_deref())?;
        Ok(path)
    }

    pub(super) fn note_other(&mut self, signature: Signature, variant: &Variant, record: Record) {
        match self.others.iter().position(|(known, ..)| *known == signature) {
            Some(index) if variant.size() < self.others[index].1.size() => {
                self.others[index] = (signature, variant.clone(), record)
            }
            None if self.others.len() < MOST_OTHERS => {
                self.others.push((signature, variant.clone(), record))
            }
            _ => {}
        }
    }

    /// Stores what was held back. Returns the first lineage's neighbours, and every run kept.
    pub(super) fn finish(
        mut self,
        lineages: Vec<Lineage>,
    ) -> Result<(Option<Neighbours>, Vec<RunId>)> {
        let namesake = lineages.iter().find_map(|lineage| lineage.namesake.clone());
        let mut neighbours = Vec::new();
        for Lineage { smallest, smallest_record, nearest_passing, namesake, .. } in lineages {
            let smallest_failing = match smallest_record {
                Some(record) => {
                    self.keep_with_file(&smallest, record, "failing", namesake.as_ref())?
                }
                None => namesake.as_ref().and_then(|input| input.path.clone()),
            };
            let nearest_passing = match nearest_passing {
                Some((variant, _)) => self.save(&variant, "passing", namesake.as_ref())?,
                None => None,
            };
            neighbours.push(
                smallest_failing
                    .map(|smallest_failing| Neighbours { smallest_failing, nearest_passing }),
            );
        }
        for (_, variant, record) in std::mem::take(&mut self.others) {
            self.keep_with_file(&variant, record, "other", namesake.as_ref())?;
        }
        Ok((neighbours.into_iter().next().flatten(), self.kept))
    }
}
