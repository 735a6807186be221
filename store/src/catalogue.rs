//! The little that is remembered of every run, to choose among them.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use crate::builder::Row;
use crate::habit::Showing;
use crate::pack::StoredBatch;
use crate::skipped::Skipped;
use crate::{Bits, Ending, FailureRule, ModuleId, Modules, Outcome, Result, RunId};

pub type Build = Arc<[ModuleId]>;

/// One copy of a run.
pub struct Entry {
    pub id: RunId,
    pub started: u64,
    pub batch: u32,
    pub row: u16,
    /// An index into [`Catalogue::builds`].
    pub build: u32,
    pub failing: bool,
    pub showing: Showing,
    /// Whether it crashed in a module whose lines were unknown.
    pub unplaced: bool,
    /// Of two copies, the one with more is the later.
    maturity: u32,
}

#[derive(Default)]
pub struct Catalogue {
    /// The sound ones, each with its number of runs.
    pub batches: Vec<(Arc<StoredBatch>, usize)>,
    pub builds: Vec<Build>,
    pub entries: Vec<Entry>,
    /// The files with runs that have no entry.
    pub spoilt: HashSet<Arc<Path>>,
    /// `None` if a module's site table is missing.
    build_indices: HashMap<Build, Option<u32>>,
}

impl Catalogue {
    /// Verifies the batches, and loads their modules from `folder`.
    pub fn add(
        &mut self,
        batches: Vec<StoredBatch>,
        rule: FailureRule,
        (modules, folder): (&Modules, &Path),
        skipped: &mut Skipped,
    ) -> Result<()> {
        let summaries: Vec<_> = batches.par_iter().map(|batch| summarise(batch, rule)).collect();
        self.build_indices.retain(|_, index| index.is_some());
        for (batch, summary) in batches.into_iter().zip(summaries) {
            let Some((builds, entries)) = skipped.tolerate(summary)? else {
                self.spoilt.insert(batch.path);
                continue;
            };
            let mut indices = Vec::new();
            for build in builds {
                if !self.build_indices.contains_key(&build) {
                    let loaded =
                        build.iter().try_for_each(|id| modules.load(*id, folder).map(drop));
                    let index = skipped.tolerate(loaded)?.map(|()| self.builds.len() as u32);
                    self.builds.extend(index.map(|_| build.clone()));
                    self.build_indices.insert(build.clone(), index);
                }
                indices.push(self.build_indices[&build]);
            }
            if indices.contains(&None) {
                self.spoilt.insert(batch.path.clone());
            }
            let number = self.batches.len() as u32;
            self.batches.push((Arc::new(batch), entries.len()));
            self.entries.extend(entries.into_iter().filter_map(|entry| {
                Some(Entry { batch: number, build: indices[entry.build as usize]?, ..entry })
            }));
        }
        Ok(())
    }

    /// Keeps the latest copy of each run: a finished one, if there is one.
    pub fn drop_copies(&mut self) {
        self.entries.par_sort_unstable_by_key(|entry| {
            (u128::from_le_bytes(entry.id.0), Reverse(entry.maturity), entry.batch, entry.row)
        });
        self.entries.dedup_by_key(|entry| entry.id);
    }

    /// For each batch, the rows that still have an entry.
    pub fn kept_rows(&self) -> Vec<Bits> {
        let mut kept: Vec<_> = self.batches.iter().map(|(_, runs)| Bits::empty(*runs)).collect();
        self.entries.iter().for_each(|entry| kept[entry.batch as usize].insert(entry.row.into()));
        kept
    }
}

/// The batch's builds, and entries that index them.
fn summarise(batch: &StoredBatch, rule: FailureRule) -> Result<(Vec<Build>, Vec<Entry>)> {
    batch.verify()?;
    let mut builds: Vec<Build> = Vec::new();
    let mut entries = Vec::new();
    for (row, Row { run, progress, .. }) in (0..).zip(batch.rows(|_| ())?) {
        let build = builds.iter().rposition(|known| Arc::ptr_eq(known, &run.modules));
        let build = build.unwrap_or_else(|| {
            builds.push(run.modules.clone());
            builds.len() - 1
        });
        let top = run.crash.as_ref().and_then(|crash| crash.stack.first());
        let outcome = rule.judge(&run);
        entries.push(Entry {
            id: run.id,
            started: run.started,
            batch: 0,
            row,
            build: build as u32,
            failing: outcome == Outcome::Failing,
            showing: Showing::of(&run, outcome),
            unplaced: top.is_some_and(|frame| frame.location.is_none()),
            // A process can still crash after `exit` has begun.
            maturity: match run.ending {
                Ending::Unfinished => progress,
                ending => u32::MAX - u32::from(!ending.is_crash()),
            },
        });
    }
    Ok((builds, entries))
}
