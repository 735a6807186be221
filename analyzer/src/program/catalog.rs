//! The sites and predicates of every unit in a store, pooled.
//!
//! Copies of a site in several units or builds become one. Whatever the analyzer counts is an
//! [`Event`]: a set of outcomes, any of which makes it happen.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use culprit_format::sites::{self, Position, PredicateId, Profile, Relation, Shape, Unit};
use culprit_store::{Location, Snapshot, TracedFile, UnitId, absolute_path};
use rustc_hash::FxHashMap;

use crate::program::test_code::TestCode;

/// One outcome of one pooled site.
pub type Atom = u32;
/// An index into [`Catalog::events`].
pub type Event = u32;

pub struct Catalog<'a> {
    pub files: Vec<File<'a>>,
    pub sites: Vec<Site<'a>>,
    pub predicates: Vec<Predicate>,
    pub functions: Vec<Function<'a>>,
    pub events: Vec<Box<[Atom]>>,
    pub atom_count: usize,
    /// Each unit's outcomes as atoms.
    atoms: FxHashMap<UnitId, Vec<Atom>>,
    event_index: FxHashMap<Box<[Atom]>, Event>,
    /// The files that each path is spelled for: several only if several versions are pooled.
    files_by_path: FxHashMap<&'a str, Vec<u32>>,
    functions_by_name: FxHashMap<&'a str, Vec<u32>>,
}

pub struct File<'a> {
    pub path: &'a str,
    pub absolute: PathBuf,
    pub checksum: Option<[u8; 16]>,
}

/// A line of a pooled file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Line {
    pub file: u32,
    pub number: u32,
}

pub struct Site<'a> {
    pub table: &'a sites::Site,
    pub line: Line,
    pub function: u32,
    pub first_atom: Atom,
    pub forcible_copies: Vec<SiteCopy>,
}

/// Where a site's counters are in a `full` unit.
#[derive(Clone, Copy)]
pub struct SiteCopy {
    pub unit: UnitId,
    pub offset: u32,
    pub first_outcome: u32,
}

pub struct Predicate {
    pub table: sites::Predicate,
    pub site: u32,
    pub holds: Event,
    pub reached: Event,
}

pub struct Function<'a> {
    /// The most detailed copy.
    pub table: &'a sites::Function,
    pub unit: &'a Unit,
    /// Every unit that holds a copy.
    pub homes: Vec<UnitId>,
    /// The pooled index of each of `table`'s sites.
    pub sites: Vec<u32>,
    /// The pooled index of each of `unit`'s files.
    files: Arc<[u32]>,
    pub entered: Event,
    /// Whether it is [`TestCode`], and so is neither a suspect nor to be forced.
    pub is_test: bool,
}

/// A predicate's outcomes, gathered over the profiles that record it.
struct Draft {
    table: sites::Predicate,
    site: u32,
    holds: Vec<Atom>,
    reached: Vec<Atom>,
}

/// A file's name, its contents, and its number among its [`twins`].
type FileKey<'a> = (&'a Path, Option<[u8; 16]>, usize);

#[derive(Default)]
struct Indices<'a> {
    files: FxHashMap<FileKey<'a>, u32>,
    twins: FxHashMap<PathBuf, usize>,
    functions: FxHashMap<(&'a str, Line), u32>,
    sites: FxHashMap<(u64, u32, usize), u32>,
    predicates: FxHashMap<(PredicateId, u32), usize>,
    drafts: Vec<Draft>,
}

impl<'a> Catalog<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let (mut catalog, tests) = (Self::new(snapshot.units()), TestCode::of(snapshot));
        for function in &mut catalog.functions {
            let file = &function.unit.files[function.table.position.file as usize];
            let file = absolute_path(function.unit, file);
            function.is_test = tests.contains(file, &function.table.name);
        }
        catalog
    }

    fn new(units: &'a BTreeMap<UnitId, Arc<Unit>>) -> Self {
        let mut catalog = Self {
            files: Vec::new(),
            sites: Vec::new(),
            predicates: Vec::new(),
            functions: Vec::new(),
            events: Vec::new(),
            atom_count: 0,
            atoms: FxHashMap::default(),
            event_index: FxHashMap::default(),
            files_by_path: FxHashMap::default(),
            functions_by_name: FxHashMap::default(),
        };
        let mut indices = Indices { twins: twins(units), ..Indices::default() };
        // The first copy of anything speaks for the rest, so the detailed ones go first.
        let mut ordered: Vec<_> = units.iter().collect();
        ordered.sort_by_key(|(_, unit)| unit.profile == Profile::Light);
        for (&id, unit) in ordered {
            catalog.add_unit(id, unit, &mut indices);
        }
        for Draft { table, site, holds, reached } in indices.drafts {
            let (holds, reached) = (catalog.event(holds), catalog.event(reached));
            catalog.predicates.push(Predicate { table, site, holds, reached });
        }
        catalog
    }

    fn add_unit(&mut self, id: UnitId, unit: &'a Unit, indices: &mut Indices<'a>) {
        let files: Arc<[u32]> =
            unit.files.iter().map(|file| self.add_file(unit, file, indices)).collect();
        let mut atoms = Vec::new();
        for table in &unit.functions {
            let next = self.functions.len() as u32;
            let key = (table.name.as_str(), line_in(&files, table.position));
            let function = *indices.functions.entry(key).or_insert(next);
            let mut pooled = Vec::with_capacity(table.sites.len());
            for site in &table.sites {
                let index = self.add_site(site, line_in(&files, site.position), function, indices);
                let entry = &mut self.sites[index as usize];
                if unit.profile == Profile::Full {
                    entry.forcible_copies.push(SiteCopy {
                        unit: id,
                        offset: site.offset,
                        first_outcome: atoms.len() as u32,
                    });
                }
                atoms.extend(entry.atoms());
                pooled.push(index);
            }
            if function == next {
                let entry_marks = if unit.profile == Profile::Full { 1 } else { pooled.len() };
                let marks = pooled.iter().take(entry_marks);
                let entered = marks.flat_map(|&site| self.sites[site as usize].atoms()).collect();
                let entered = self.event(entered);
                let files = Arc::clone(&files);
                let (homes, sites, is_test) = (Vec::new(), pooled, false);
                self.functions.push(Function {
                    table,
                    unit,
                    homes,
                    sites,
                    files,
                    entered,
                    is_test,
                });
                self.functions_by_name.entry(&table.name).or_default().push(function);
            }
            self.functions[function as usize].homes.push(id);
        }
        self.atoms.insert(id, atoms);
    }

    fn add_file(
        &mut self,
        unit: &Unit,
        file: &'a sites::SourceFile,
        indices: &mut Indices<'a>,
    ) -> u32 {
        // One file goes by many paths, but its name and contents stay.
        let path = Path::new(&file.path);
        let name = path.file_name().filter(|_| file.checksum.is_some()).map_or(path, Path::new);
        let twin = indices.twins.get(&absolute_path(unit, file)).copied().unwrap_or(0);
        let index = *indices.files.entry((name, file.checksum, twin)).or_insert_with(|| {
            let absolute = Path::new(&unit.directory).join(path);
            self.files.push(File { path: &file.path, absolute, checksum: file.checksum });
            self.files.len() as u32 - 1
        });
        let spelled = self.files_by_path.entry(&file.path).or_default();
        if !spelled.contains(&index) {
            spelled.push(index);
        }
        index
    }

    fn add_site(
        &mut self,
        table: &'a sites::Site,
        line: Line,
        function: u32,
        indices: &mut Indices<'a>,
    ) -> u32 {
        let next = self.sites.len() as u32;
        let outcomes = table.shape.outcomes();
        let index = *indices.sites.entry((table.id, line.file, outcomes)).or_insert(next);
        if index != next {
            return index;
        }
        let first_atom = self.atom_count as Atom;
        self.atom_count += outcomes;
        let site = Site { table, line, function, first_atom, forcible_copies: Vec::new() };
        for predicate in table.predicates() {
            let holds: Vec<_> =
                predicate.outcomes.iter().map(|outcome| first_atom + outcome).collect();
            let draft = *indices.predicates.entry((predicate.id, line.file)).or_insert_with(|| {
                indices.drafts.push(Draft {
                    table: predicate,
                    site: index,
                    holds: vec![],
                    reached: vec![],
                });
                indices.drafts.len() - 1
            });
            indices.drafts[draft].holds.extend(holds);
            indices.drafts[draft].reached.extend(site.atoms());
        }
        self.sites.push(site);
        index
    }

    /// The event that any of `atoms` happens.
    pub fn event(&mut self, atoms: Vec<Atom>) -> Event {
        *self.event_index.entry(atoms.into()).or_insert_with_key(|atoms| {
            self.events.push(atoms.clone());
            self.events.len() as Event - 1
        })
    }

    /// The atom of each of a unit's outcomes.
    pub fn atoms_of(&self, unit: UnitId) -> &[Atom] {
        self.atoms.get(&unit).map_or(&[], Vec::as_slice)
    }

    pub fn site_of(&self, predicate: u32) -> &Site<'a> {
        &self.sites[self.predicates[predicate as usize].site as usize]
    }

    pub fn function_of(&self, site: &Site) -> &Function<'a> {
        &self.functions[site.function as usize]
    }

    pub fn is_test(&self, site: &Site) -> bool {
        self.function_of(site).is_test
    }

    pub fn location(&self, line: Line, column: u32, function: u32) -> Location {
        Location {
            file: self.files[line.file as usize].path.to_owned(),
            line: line.number,
            column,
            function: self.functions[function as usize].table.name.clone(),
        }
    }

    pub fn pooled(&self, file: &TracedFile) -> Option<u32> {
        // A file may go by many paths, but its name and contents stay.
        let alike = (0..).zip(&self.files).filter(|(_, known)| {
            known.checksum == file.checksum
                && known.absolute.file_name() == file.absolute.file_name()
        });
        alike.min_by_key(|(_, known)| known.absolute != file.absolute).map(|(index, _)| index)
    }

    pub fn location_of(&self, site: &Site) -> Location {
        self.location(site.line, site.table.position.column, site.function)
    }

    /// The pooled files that a path in a unit or a stack frame stands for.
    pub fn files_at(&self, path: &str) -> &[u32] {
        self.files_by_path.get(path).map_or(&[], Vec::as_slice)
    }

    pub fn functions_named(&self, name: &str) -> &[u32] {
        self.functions_by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The function and line that a stack frame is in; `None` if that function has no sites.
    ///
    /// A snapshot spells a file alike in units and in frames, so nothing is guessed from a base name.
    pub fn locate(&self, location: &Location) -> Option<(u32, Line)> {
        let files = self.files_at(&location.file);
        let candidates = self.functions_named(&location.function).iter().filter_map(|&index| {
            let function = &self.functions[index as usize];
            let start = function.line(function.table.position);
            // A function's body may come from an included file.
            let file = *function.files.iter().find(|file| files.contains(file))?;
            let line = Line { file, number: location.line };
            // One file can define a name twice, under different macros.
            let nearest_start = (start.file == file).then_some((start <= line).then_some(start));
            Some((nearest_start, index, line))
        });
        candidates.max().map(|(_, index, line)| (index, line))
    }
}

impl Site<'_> {
    pub fn atoms(&self) -> std::ops::Range<Atom> {
        self.first_atom..self.first_atom + self.table.shape.outcomes() as Atom
    }

    /// The atoms in which the written condition is `taken`, or is not.
    pub fn edge(&self, taken: bool) -> Vec<Atom> {
        let outcomes: &[u32] = match self.table.shape {
            Shape::Comparison { written: Some(relation), .. } => {
                if taken { relation } else { relation.negated() }.outcomes()
            }
            Shape::Test(_) if taken => &[1],
            Shape::Test(_) => &[0],
            _ => return self.atoms().collect(),
        };
        outcomes.iter().map(|outcome| self.first_atom + outcome).collect()
    }

    pub fn is_value(&self) -> bool {
        matches!(self.table.shape, Shape::Value { .. })
    }

    /// Whether `predicate` is the equal case of an ordering, where an off-by-one shows.
    pub fn is_boundary(&self, predicate: &sites::Predicate) -> bool {
        predicate.relation() == Some(Relation::Equal) && self.is_ordering()
    }

    fn is_ordering(&self) -> bool {
        let orders = |relation| !matches!(relation, Relation::Equal | Relation::NotEqual);
        matches!(self.table.shape, Shape::Comparison { written: Some(r), .. } if orders(r))
    }

    /// The outcomes that change edge if the condition is negated, or an ordering reversed.
    pub fn inverted_outcomes(&self) -> &'static [u32] {
        match self.table.shape {
            Shape::Comparison { .. } if self.is_ordering() => &[0, 2],
            Shape::Comparison { .. } => &[0, 1, 2],
            Shape::Test(_) => &[0, 1],
            _ => &[],
        }
    }
}

impl Function<'_> {
    pub fn line(&self, position: Position) -> Line {
        line_in(&self.files, position)
    }
}

fn line_in(files: &[u32], position: Position) -> Line {
    Line { file: files[position.file as usize], number: position.line }
}

/// Numbers the equal files that one build compiled from different paths, as when a library is
/// vendored twice. Any other files of one name and contents are one file, seen from two places.
fn twins(units: &BTreeMap<UnitId, Arc<Unit>>) -> FxHashMap<PathBuf, usize> {
    let mut alike: BTreeMap<_, BTreeSet<PathBuf>> = BTreeMap::new();
    for unit in units.values() {
        let Some(file) = unit.files.first() else { continue };
        let key = (&unit.directory, Path::new(&file.path).file_name(), file.checksum);
        alike.entry(key).or_default().insert(absolute_path(unit, file));
    }
    alike.into_values().flat_map(|paths| paths.into_iter().zip(0..).skip(1)).collect()
}
