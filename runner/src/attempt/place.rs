//! Finds the file that the user means, and the code that a program has of its lines.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use culprit_format::sites::{Position, Unit, Witness};
use culprit_store::{UnitId, absolute_path, normalised};
use md5::{Digest, Md5};

use super::rebuild::Source;
use super::recipe::real;
use super::refusal::Refusal;
use crate::confirm::code::OutcomeId;
use crate::user_file::read_file;

/// A source file, as it was compiled.
pub struct Place {
    pub path: PathBuf,
    pub text: Vec<u8>,
    /// The units that have it, each with its index among their files.
    units: Vec<(UnitId, Arc<Unit>, u32)>,
}

impl Place {
    /// `name` is the file's path, or its last components.
    pub fn find(name: &str, units: &BTreeMap<UnitId, Arc<Unit>>) -> Result<Self, Refusal> {
        let (typed, ending) = (real(Path::new(name)), normalised(Path::new(name)));
        let mut paths: BTreeSet<_> = files(units).map(|file| file.0).collect();
        let is_exact = paths.contains(&typed);
        paths.retain(|path| if is_exact { *path == typed } else { path.ends_with(&ending) });
        if paths.len() > 1 {
            let candidates: Vec<_> = paths.iter().map(|path| format!("{path:?}")).collect();
            return Err(Refusal::AmbiguousFile {
                name: name.into(),
                candidates: candidates.join(" or "),
            });
        }
        Self::at(paths.pop_first().ok_or_else(|| Refusal::UnknownFile(name.into()))?, units)
    }

    /// `path` is as the units have it.
    pub fn at(path: PathBuf, units: &BTreeMap<UnitId, Arc<Unit>>) -> Result<Self, Refusal> {
        let having = files(units).filter(|file| file.0 == path);
        let units: Vec<_> = having.map(|(_, id, unit, index)| (id, unit.clone(), index)).collect();
        let text = read_file(&path)?;
        let now: [u8; 16] = Md5::digest(&text).into();
        let mut checksums =
            units.iter().filter_map(|(_, unit, index)| unit.files[*index as usize].checksum);
        if checksums.any(|checksum| checksum != now) {
            return Err(Refusal::Edited(path));
        }
        Ok(Self { path, text, units })
    }

    pub fn is_header(&self) -> bool {
        self.units.iter().any(|&(.., index)| index != 0)
    }

    /// How many units have it.
    pub fn includers(&self) -> usize {
        self.units.len()
    }

    /// The outcomes that show a run to have reached the code of these lines.
    pub fn outcomes(&self, lines: &RangeInclusive<u32>) -> Vec<OutcomeId> {
        let mut found = Vec::new();
        for (id, unit, file) in &self.units {
            let is_here = |at: Position| at.file == *file && lines.contains(&at.line);
            let mut first = 0;
            for function in &unit.functions {
                let steps = function.steps.iter().filter(|step| is_here(step.position));
                let witnesses: Vec<_> = steps
                    .map(|step| match step.witness {
                        Witness::Site(site)
                        | Witness::Edge { site, .. }
                        | Witness::Case { site, .. } => site,
                    })
                    .collect();
                for (site, index) in function.sites.iter().zip(0..) {
                    let outcomes = first..first + site.shape.outcomes() as u32;
                    first = outcomes.end;
                    if is_here(site.position) || witnesses.contains(&index) {
                        found.extend(outcomes.map(|outcome| (*id, outcome)));
                    }
                }
            }
        }
        found
    }

    /// What must be compiled again for a module of these units.
    pub fn sources(&self, module: &[UnitId]) -> Vec<Source> {
        let within = self.units.iter().filter(|(id, ..)| module.contains(id));
        let source = |id: UnitId, unit: &Unit| Source {
            path: real(&absolute_path(unit, &unit.files[0])),
            unit: id,
        };
        within.map(|(id, unit, _)| source(*id, unit)).collect()
    }
}

/// Each with its unit, and its index there.
fn files(
    units: &BTreeMap<UnitId, Arc<Unit>>,
) -> impl Iterator<Item = (PathBuf, UnitId, &Arc<Unit>, u32)> {
    units.iter().flat_map(|(&id, unit)| {
        let files = unit.files.iter().zip(0..);
        files.map(move |(file, index)| (absolute_path(unit, file), id, unit, index))
    })
}
