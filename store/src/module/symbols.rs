//! From a module's addresses to lines of its instrumented source.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use addr2line::Loader;
use culprit_format::sites::Role;

use super::{Module, binary};
use crate::spelling::normalised;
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

    /// `None` if no offer was taken.
    pub fn locate(&mut self, module: &Module, address: u64) -> Option<&[Location]> {
        let loader = self.loader.as_ref()?;
        Some(self.located.entry(address).or_insert_with(|| {
            let spell = |location: Location| {
                let file = module.spellings.spell(&normalised(Path::new(&location.file)))?;
                Some(Location { file: file.to_owned(), ..location })
            };
            let with_lines =
                nearest_lines(loader, module, address).into_iter().filter(|at| at.line != 0);
            with_lines.filter_map(spell).collect()
        }))
    }
}

/// The optimiser gives line 0 to code that it merged from several lines, such as calls to `abort`.
fn nearest_lines(loader: &Loader, module: &Module, address: u64) -> Vec<Location> {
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
    let is_other = |frames: &Vec<Location>| !has_condition(module, &frames[0]);
    candidates.filter(same_function).min_by_key(is_other).unwrap_or(exact)
}

fn has_condition(module: &Module, at: &Location) -> bool {
    let functions = module.units.iter().flat_map(|(layout, _)| &layout.unit.functions);
    let mut sites = functions.filter(|it| it.name == at.function).flat_map(|it| &it.sites);
    sites.any(|site| site.role == Role::Condition && site.position.line == at.line)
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
            function: demangled(without_suffix),
        });
    }
    locations
}

/// A short C name such as `c` is also the mangling of a C++ type.
fn demangled(name: &str) -> String {
    if name.starts_with("_Z") {
        addr2line::demangle_auto(name.into(), None).into()
    } else {
        name.into()
    }
}
