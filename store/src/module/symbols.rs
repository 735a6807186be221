//! From a module's addresses to lines of its instrumented source.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use addr2line::Loader;
use culprit_format::sites::{Role, Unit, short_cxx_name};

use super::binary;
use crate::spelling::{Spellings, absolute_path, normalised};
use crate::{Location, ModuleId};

/// How far from code that has no line, in bytes, its function's nearest line is sought.
const LINE_SEARCH_BYTES: u64 = 512;

#[derive(Default)]
pub struct Symbols {
    loader: Option<Loader>,
    refused: HashSet<PathBuf>,
    located: HashMap<u64, Vec<Location>>,
}

impl Symbols {
    pub fn offer(&mut self, id: ModuleId, path: &Path) -> bool {
        if self.loader.is_none() && !self.refused.contains(path) {
            let suits = binary::id(path).is_ok_and(|found| found == id) && binary::has_lines(path);
            self.loader = suits.then(|| Loader::new(path).ok()).flatten();
            if self.loader.is_none() {
                self.refused.insert(path.to_owned());
            }
        }
        self.loader.is_some()
    }

    /// `None` if no offer was taken. `units` and `spellings` are the module's.
    pub fn locate<'a>(
        &mut self,
        units: impl Iterator<Item = &'a Unit>,
        spellings: &Spellings,
        address: u64,
    ) -> Option<&[Location]> {
        let loader = self.loader.as_ref()?;
        Some(self.located.entry(address).or_insert_with(|| {
            let units: Vec<_> = units.collect();
            let spell = |location: Location| {
                let file = spellings.spell(&table_path(&units, &location.file))?;
                Some(Location { file: file.to_owned(), ..location })
            };
            let with_lines =
                nearest_lines(loader, &units, address).into_iter().filter(|at| at.line != 0);
            with_lines.filter_map(spell).collect()
        }))
    }
}

/// A file of the debug information, as [`absolute_path`] has it.
///
/// A prefix map can leave the compiler's folder relative. DWARF 5 names that folder twice, for the
/// unit and in its line table, and the reader then puts one after the other.
fn table_path(units: &[&Unit], file: &str) -> PathBuf {
    let file: PathBuf =
        Path::new(file).components().filter(|it| *it != Component::CurDir).collect();
    let undoubled = units.iter().find_map(|unit| {
        let rest = file.strip_prefix(&unit.directory).ok()?;
        let path = rest.starts_with(&unit.directory).then(|| normalised(rest))?;
        unit.files.iter().any(|own| absolute_path(unit, own) == path).then_some(path)
    });
    undoubled.unwrap_or_else(|| normalised(&file))
}

/// The optimiser gives line 0 to code that it merged from several lines, such as calls to `abort`.
fn nearest_lines(loader: &Loader, units: &[&Unit], address: u64) -> Vec<Location> {
    let has_lines = |frames: &[Location]| frames.iter().all(|frame| frame.line != 0);
    let exact = inlined_frames(loader, address);
    if has_lines(&exact) {
        return exact;
    }
    let start = address.saturating_sub(LINE_SEARCH_BYTES);
    let rows = loader.find_location_range(start, address.saturating_add(LINE_SEARCH_BYTES));
    let mut nearby: Vec<_> = rows.into_iter().flatten().map(|(start, ..)| start).collect();
    nearby.sort_by_key(|&start| (start > address, start.abs_diff(address)));
    let outermost = |frames: &[Location]| frames.last().map(|frame| frame.function.clone());
    let same_function = |frames: &Vec<Location>| {
        frames.len() == exact.len() && outermost(frames) == outermost(&exact) && has_lines(frames)
    };
    let candidates = nearby.into_iter().map(|start| inlined_frames(loader, start));
    // Such code is branched to, and often lies just after the function's closing brace.
    let is_other = |frames: &Vec<Location>| !has_condition(units, &frames[0]);
    candidates.filter(same_function).min_by_key(is_other).unwrap_or(exact)
}

fn has_condition(units: &[&Unit], at: &Location) -> bool {
    let path = table_path(units, &at.file);
    units.iter().any(|unit| {
        unit.sites().any(|(_, site)| {
            site.role == Role::Condition
                && site.position.line == at.line
                && absolute_path(unit, &unit.files[site.position.file as usize]) == path
        })
    })
}

/// Innermost first, with files as the debug information has them.
fn inlined_frames(loader: &Loader, address: u64) -> Vec<Location> {
    let mut locations = Vec::new();
    let Ok(mut frames) = loader.find_frames(address) else { return locations };
    while let Ok(Some(frame)) = frames.next() {
        let Some(addr2line::Location { file: Some(file), line, column }) = frame.location else {
            continue;
        };
        // Line tables alone name only the functions that take part in inlining.
        let name = frame.function.as_ref().and_then(|name| name.raw_name().ok());
        let name = name.as_deref().or_else(|| loader.find_symbol(address)).unwrap_or_default();
        let without_suffix = name.split('.').next().unwrap_or(name);
        locations.push(Location {
            file: file.to_owned(),
            line: line.unwrap_or(0),
            column: column.unwrap_or(0),
            function: short_cxx_name(without_suffix).unwrap_or_else(|| without_suffix.into()),
        });
    }
    locations
}
