//! Chooses builds whose runs can be pooled: those that agree on every source file they share.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use crate::catalogue::Catalogue;
use crate::spelling::absolute_path;
use crate::{Error, ModuleId, Modules, Result};

/// How many files and builds a message names.
const MAX_NAMED: usize = 5;
/// How many digits of a build's id a message shows.
const ID_DIGITS: usize = 12;

/// The checksums of a source file. A build has several if its parts were compiled at different times.
type Versions = BTreeSet<[u8; 16]>;

#[derive(Clone, Copy, Default)]
struct Tally {
    runs: u64,
    failing: u64,
    latest: u64,
}

/// Keeps the runs that loaded a module whose id starts with any of the comma-separated `prefixes`.
pub fn keep_named(catalogue: &mut Catalogue, prefixes: &str) -> Result<()> {
    let stored: BTreeSet<_> = catalogue.builds.iter().flat_map(|build| build.iter()).collect();
    let mut named = BTreeSet::new();
    for prefix in prefixes.split(',').map(|prefix| prefix.trim().to_lowercase()) {
        // A whole GNU build id is longer than ours.
        let matches =
            |id: &&ModuleId| id.to_string().starts_with(prefix.get(..32).unwrap_or(&prefix));
        match stored.iter().copied().filter(matches).collect::<Vec<_>>()[..] {
            [id] => _ = named.insert(*id),
            [] => {
                return Err(Error::UnknownBuild {
                    prefix,
                    known: some_of(stored.iter().map(|id| short(id))),
                });
            }
            ref several => {
                return Err(Error::AmbiguousBuild {
                    prefix,
                    known: some_of(several.iter().map(ToString::to_string)),
                });
            }
        }
    }
    let builds = &catalogue.builds;
    catalogue
        .entries
        .retain(|entry| builds[entry.build as usize].iter().any(|id| named.contains(id)));
    Ok(())
}

/// Goes through the builds from the one that ran last, and drops each that contradicts an earlier
/// choice. Returns a warning if any was dropped.
pub fn keep_newest(catalogue: &mut Catalogue, modules: &Modules) -> Option<String> {
    let mut tallies = vec![Tally::default(); catalogue.builds.len()];
    for entry in &catalogue.entries {
        let tally = &mut tallies[entry.build as usize];
        tally.runs += 1;
        tally.failing += u64::from(entry.failing);
        tally.latest = tally.latest.max(entry.started);
    }
    let mut order: Vec<_> = (0..tallies.len()).filter(|&build| tallies[build].runs > 0).collect();
    order.sort_by_key(|&build| (Reverse(tallies[build].latest), &catalogue.builds[build]));

    let mut chosen = HashMap::<PathBuf, Versions>::new();
    let mut changed_files = BTreeSet::new();
    let mut dropped = Vec::new();
    for build in order {
        let files = files_of(&catalogue.builds[build], modules);
        let mut changed = files
            .iter()
            .filter(|(path, file)| chosen.get(*path).is_some_and(|it| !file.versions.is_subset(it)))
            .map(|(_, file)| file)
            .peekable();
        if let Some(first) = changed.peek() {
            dropped.push((build, first.module));
            changed_files.extend(changed.map(|file| file.name.clone()));
        } else {
            files
                .into_iter()
                .for_each(|(path, file)| _ = chosen.entry(path).or_insert(file.versions));
        }
    }

    let (_, example) = dropped.first()?;
    let is_dropped: BTreeSet<_> = dropped.iter().map(|(build, _)| *build as u32).collect();
    catalogue.entries.retain(|entry| !is_dropped.contains(&entry.build));
    let describe = |(build, module): &(usize, ModuleId)| {
        format!("{} has {}", short(module), counted([tallies[*build]]))
    };
    let mut warning = format!(
        "Left out {} of older versions of {}. To use those instead, pass --build {}.",
        counted(dropped.iter().map(|(build, _)| tallies[*build])),
        some_of(changed_files.into_iter()),
        short(example),
    );
    if dropped.len() > 1 {
        warning += &format!(" Build {}.", some_of(dropped.iter().map(describe)));
    }
    Some(warning)
}

struct BuiltFile {
    name: String,
    module: ModuleId,
    versions: Versions,
}

fn files_of(build: &[ModuleId], modules: &Modules) -> BTreeMap<PathBuf, BuiltFile> {
    let mut files = BTreeMap::new();
    for module in build.iter().filter_map(|id| modules.get(*id)) {
        for (layout, _) in &module.units {
            for file in &layout.unit.files {
                let Some(checksum) = file.checksum else { continue };
                let first = || BuiltFile {
                    name: file.path.clone(),
                    module: module.id,
                    versions: Versions::new(),
                };
                let known = files.entry(absolute_path(&layout.unit, file)).or_insert_with(first);
                known.versions.insert(checksum);
            }
        }
    }
    files
}

fn counted(tallies: impl IntoIterator<Item = Tally>) -> String {
    let (runs, failing) =
        tallies.into_iter().fold((0, 0), |sum, tally| (sum.0 + tally.runs, sum.1 + tally.failing));
    format!("{runs} {} ({failing} failing)", if runs == 1 { "run" } else { "runs" })
}

pub fn short(id: &ModuleId) -> String {
    id.to_string()[..ID_DIGITS].to_owned()
}

fn some_of(items: impl ExactSizeIterator<Item = String>) -> String {
    let unnamed = items.len().saturating_sub(MAX_NAMED);
    let rest = (unnamed > 0).then(|| format!("and {unnamed} more"));
    let list = items.take(MAX_NAMED).chain(rest).collect::<Vec<_>>().join(", ");
    if list.is_empty() { "none".to_owned() } else { list }
}
