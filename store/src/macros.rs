//! Notices builds in which the same source means different things, because a macro changed.
//!
//! Their runs still pool, since two programs may compile one file differently on purpose.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use culprit_format::sites::{Kind, Position, Role, Shape, Test};

use crate::catalogue::Catalogue;
use crate::spelling::absolute_path;
use crate::versions::short;
use crate::{ModuleId, Modules, UnitId};

/// The position's file is numbered across all units.
type Place = (Position, Kind, Role);

/// What one build has at a place.
struct Reading<'a> {
    module: ModuleId,
    unit: UnitId,
    file: &'a str,
    /// A macro may hold several sites, and a header may be compiled in several ways.
    sites: BTreeSet<Vec<&'a str>>,
}

/// A warning about the first place at which two builds disagree.
pub fn disagreement(catalogue: &Catalogue, modules: &Modules) -> Option<String> {
    let mut latest = vec![None; catalogue.builds.len()];
    for entry in &catalogue.entries {
        latest[entry.build as usize] = latest[entry.build as usize].max(Some(entry.started));
    }
    let mut builds: Vec<_> =
        latest.iter().zip(&catalogue.builds).filter(|(latest, _)| latest.is_some()).collect();
    if builds.len() < 2 {
        return None;
    }
    builds.sort();
    let newest_first = builds.iter().rev();
    let builds: Vec<Vec<_>> = newest_first
        .map(|(_, build)| build.iter().filter_map(|id| modules.get(*id)).collect())
        .collect();

    let mut numbers = HashMap::<PathBuf, u32>::new();
    let mut visited = HashSet::new();
    let mut known = HashMap::<Place, Reading>::new();
    for build in &builds {
        let units = build.iter().flat_map(|it| it.units.iter().map(|(layout, _)| (it.id, layout)));
        let held: HashSet<_> = units.clone().map(|(_, layout)| layout.id).collect();
        let mut readings = HashMap::<Place, Reading>::new();
        for (module, layout) in units.filter(|(_, layout)| visited.insert(layout.id)) {
            let unit = &layout.unit;
            let number = |file| {
                let next = numbers.len() as u32;
                *numbers.entry(absolute_path(unit, file)).or_insert(next)
            };
            let files: Vec<_> = unit.files.iter().map(number).collect();
            for (_, site) in unit.sites().filter(|(_, site)| site.shape != Shape::Mark) {
                let index = site.position.file as usize;
                let place =
                    (Position { file: files[index], ..site.position }, site.kind, site.role);
                let file = &unit.files[index].path;
                let empty = Reading { module, unit: layout.id, file, sites: BTreeSet::new() };
                readings.entry(place).or_insert(empty).sites.insert(operands(&site.shape));
            }
        }
        // A `light` build has some of the sites of a `full` one.
        let conflicts = readings.iter().filter_map(|(place, older)| {
            let newer = known.get(place).filter(|newer| !held.contains(&newer.unit))?;
            let agree = older.sites.is_subset(&newer.sites) || newer.sites.is_subset(&older.sites);
            (!agree).then_some((older.file, place.0.line, newer.module, older.module))
        });
        if let Some((file, line, newer, older)) = conflicts.min() {
            let (newer, older) = (short(&newer), short(&older));
            return Some(format!(
                "Builds {newer} and {older} are pooled but differ at {file}:{line}, as when a \
                 macro has changed. To use only the one that ran last, pass --build {newer}."
            ));
        }
        readings.into_iter().for_each(|(place, reading)| _ = known.entry(place).or_insert(reading));
    }
    None
}

/// A site's text, as far as it is the same in both profiles and at every `-O` level.
fn operands(shape: &Shape) -> Vec<&str> {
    let texts = match shape {
        Shape::Mark => vec![],
        Shape::Comparison { left, right, .. } | Shape::Test(Test::Relation { left, right, .. }) => {
            vec![left, right]
        }
        Shape::Test(Test::Truth { holds: text, .. }) | Shape::Value { text, .. } => vec![text],
        Shape::Switch { subject, cases } => [subject].into_iter().chain(cases).collect(),
    };
    // When optimizing, glibc turns some calls into macros that use reserved names.
    let is_steady = |text: &&str| !text.contains("...") && !text.contains("__");
    texts.into_iter().map(String::as_str).filter(is_steady).collect()
}
