//! Brings stores together in one pack.

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::path::Path;

use culprit_format::names::USAGE_FILE;

use crate::builder::{BatchBuilder, Row};
use crate::catalogue::Catalogue;
use crate::inputs::Inputs;
use crate::inventory::{Inventory, Reach};
use crate::module::binary_path;
use crate::pack::{PackWriter, StoredBatch};
use crate::skipped::Skipped;
use crate::{Bits, Error, Modules, Result, Store, files};

/// A batch with this many runs compresses well enough to be copied as it is.
const LARGE_BATCH_RUNS: usize = 256;

/// What a merge did.
#[derive(Debug)]
pub struct Merged {
    /// How many runs the new pack holds.
    pub runs: usize,
    /// How many of those the store did not have.
    pub added: usize,
    /// How many of its files were left as they are because a process is still writing them.
    pub in_use: usize,
    pub warnings: Vec<String>,
}

impl Store {
    /// Packs this store's runs and those of `others`, which are not changed.
    ///
    /// Old files are removed only once the new pack is on disk, so it may be killed at any moment.
    /// A damaged file is never removed.
    pub fn merge(&self, others: &[Self]) -> Result<Merged> {
        let modules = Modules::new();
        let mut catalogue = Catalogue::default();
        let Inventory { batches, whole_files, in_use, mut skipped } =
            Inventory::take(self, &modules, Reach::Settled)?;
        let rule = self.read_rule(&mut skipped)?.unwrap_or_default();
        catalogue.add(batches, rule, (&modules, &self.modules_folder()), &mut skipped)?;
        catalogue.drop_copies();
        let own_runs = catalogue.entries.len();

        let others: Vec<_> = others.iter().filter(|other| !other.is(self)).collect();
        for other in &others {
            let found = Inventory::take(other, &modules, Reach::Everything)?;
            skipped.absorb(found.skipped);
            catalogue.add(
                found.batches,
                rule,
                (&modules, &other.modules_folder()),
                &mut skipped,
            )?;
        }
        catalogue.drop_copies();

        let mut warnings = Vec::new();
        for other in &others {
            self.copy_shelves(other, &mut skipped)?;
            self.adopt_test_rules(other, &mut skipped)?;
            warnings.extend(self.adopt_rule(other, &mut skipped)?);
        }
        self.copy_modules(&catalogue, &modules, &others)?;
        if !catalogue.entries.is_empty() {
            self.write_pack(&catalogue, &modules)?;
        }
        for path in whole_files.iter().filter(|path| !catalogue.spoilt.contains(path.as_path())) {
            files::remove(path)?;
        }
        files::remove(&self.path().join(USAGE_FILE))?;
        warnings.extend(skipped.into_warnings());
        let runs = catalogue.entries.len();
        Ok(Merged { runs, added: runs - own_runs, in_use, warnings })
    }

    fn is(&self, other: &Self) -> bool {
        let [this, that] = [self, other].map(|store| store.path().canonicalize().ok());
        this == that
    }

    /// Takes the other's rule if this store has none, and warns if the two differ.
    fn adopt_rule(&self, other: &Self, skipped: &mut Skipped) -> Result<Option<String>> {
        match (self.read_rule(skipped)?, other.read_rule(skipped)?) {
            (None, Some(theirs)) => {
                let chosen = other.chosen_rule()?;
                chosen.into_iter().try_for_each(|rule| self.set_rule(rule))?;
                self.set_guessed_rule((chosen != Some(theirs)).then_some(theirs)).map(|()| None)
            }
            (Some(ours), Some(theirs)) if ours != theirs => Ok(Some(format!(
                "{} fails runs on {theirs}, but this store keeps its own rule, {ours}. Pass \
                 --fail-on to change it.",
                other.path().display()
            ))),
            _ => Ok(None),
        }
    }

    fn copy_modules(
        &self,
        catalogue: &Catalogue,
        modules: &Modules,
        others: &[&Self],
    ) -> Result<()> {
        let folder = self.modules_folder();
        let ids: BTreeSet<_> = catalogue.builds.iter().flat_map(|build| build.iter()).collect();
        for module in ids.into_iter().filter_map(|id| modules.get(*id)) {
            module.save(&folder)?;
            let copy = binary_path(module.id, &folder);
            let mut binaries = others.iter().map(|it| binary_path(module.id, &it.modules_folder()));
            if let Some(binary) = binaries.find(|binary| !copy.exists() && binary.is_file()) {
                files::publish(&copy, &files::read(&binary)?)?;
            }
        }
        Ok(())
    }

    fn write_pack(&self, catalogue: &Catalogue, modules: &Modules) -> Result<()> {
        let batches = catalogue.batches.iter().map(|(batch, _)| batch.clone());
        let mut packer = Packer {
            pack: PackWriter::create(&self.packs_folder())?,
            builder: BatchBuilder::default(),
            inputs: Inputs::index(batches.collect())?,
            carried: HashSet::new(),
            modules,
        };
        for ((batch, _), kept) in catalogue.batches.iter().zip(catalogue.kept_rows()) {
            if !kept.is_empty() {
                packer.add(batch, &kept)?;
            }
        }
        packer.end_batch()?;
        packer.pack.finish()?;
        packer.pack.sync()?;
        sync_folder(&self.packs_folder())
    }
}

struct Packer<'a> {
    pack: PackWriter,
    builder: BatchBuilder,
    inputs: Inputs,
    /// The digests of the inputs that the new pack has.
    carried: HashSet<u128>,
    modules: &'a Modules,
}

impl Packer<'_> {
    fn add(&mut self, batch: &StoredBatch, kept: &Bits) -> Result<()> {
        let rows = batch.rows(|_| ())?;
        let is_large = kept.count() == rows.len() && rows.len() >= LARGE_BATCH_RUNS;
        if is_large && batch.is_current() && self.claim_inputs(&rows) {
            return self.pack.copy(batch);
        }
        let rates: Vec<_> = kept.iter().map(|row| rows[row].rate).collect();
        for (record, rate) in batch.records(rows, kept, self.modules)?.into_iter().zip(rates) {
            let new = record.run.input().filter(|input| self.carried.insert(input.digest));
            let contents = new.map(|input| self.inputs.get(input.digest)).transpose()?.flatten();
            self.builder.add(&record, contents.as_deref(), rate);
            if self.builder.is_full() {
                self.end_batch()?;
            }
        }
        Ok(())
    }

    /// Counts the rows' inputs as carried, unless they need one that the new pack would not have.
    fn claim_inputs(&mut self, rows: &[Row]) -> bool {
        let digest = |row: &Row| row.run.input().map(|input| input.digest);
        let own: HashSet<_> =
            rows.iter().filter(|row| row.carries_input).filter_map(digest).collect();
        let complete = rows.iter().filter_map(digest).all(|digest| {
            own.contains(&digest) || self.carried.contains(&digest) || !self.inputs.contains(digest)
        });
        if complete {
            self.carried.extend(own);
        }
        complete
    }

    fn end_batch(&mut self) -> Result<()> {
        let builder = std::mem::take(&mut self.builder);
        if builder.rows.is_empty() { Ok(()) } else { self.pack.add(builder) }
    }
}

fn sync_folder(path: &Path) -> Result<()> {
    File::open(path).and_then(|folder| folder.sync_all()).map_err(Error::io("write", path))
}
