//! Instrumented executables and shared libraries: their site tables and their lines.

mod binary;
mod counters;
mod symbols;
mod table;

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, RwLock};

use culprit_format::sites::Unit;
use xxhash_rust::xxh3::xxh3_128;

pub(crate) use self::counters::Layout;
use self::symbols::Symbols;
use crate::error::Parsed;
use crate::spelling::Spellings;
use crate::{Error, Frame, ModuleId, Observations, Record, Result, UNPOISONED, UnitId, files};

const TABLE_EXTENSION: &str = "sites";
const BINARY_EXTENSION: &str = "elf";

/// The modules met so far. A clone shares them, and any thread may use it.
#[derive(Clone, Default)]
pub struct Modules(Arc<RwLock<Known>>);

#[derive(Default)]
struct Known {
    modules: HashMap<ModuleId, Arc<Module>>,
    units: HashMap<UnitId, Arc<Layout>>,
}

pub(crate) struct Module {
    pub id: ModuleId,
    /// Its `.sites` file.
    table: Vec<u8>,
    /// Each unit, with where its counters start.
    pub units: Vec<(Arc<Layout>, usize)>,
    pub spellings: Spellings,
    /// Its file, as the first dump that was read names it.
    pub loaded_from: OnceLock<PathBuf>,
    symbols: Mutex<Symbols>,
}

impl fmt::Debug for Modules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.ids()).finish()
    }
}

impl Modules {
    pub fn new() -> Self {
        Self::default()
    }

    /// The units of one instrumented executable or shared library.
    pub fn of_binary(path: &Path) -> Result<Self> {
        let modules = Self::new();
        let table = binary::site_table(path)?;
        modules.insert(binary::id(path)?, table).map_err(|flaw| flaw.at(path))?;
        Ok(modules)
    }

    /// Makes up a module of `units`, for a store that no program wrote.
    ///
    /// # Panics
    /// If a unit fails [`Unit::validate`].
    pub fn add_units(&self, units: Vec<Unit>) -> ModuleId {
        let table = table::assemble(&units);
        let id = ModuleId(xxh3_128(&table).to_le_bytes());
        self.insert(id, table).expect("the units are valid").id
    }

    pub fn ids(&self) -> Vec<ModuleId> {
        let mut ids: Vec<_> = self.0.read().expect(UNPOISONED).modules.keys().copied().collect();
        ids.sort();
        ids
    }

    pub fn units(&self) -> BTreeMap<UnitId, Arc<Unit>> {
        let known = self.0.read().expect(UNPOISONED);
        known.units.iter().map(|(id, layout)| (*id, layout.unit.clone())).collect()
    }

    pub fn unit(&self, id: UnitId) -> Option<Arc<Unit>> {
        self.layout(id).map(|layout| layout.unit.clone())
    }

    /// In link order; none if the module is unknown.
    pub fn units_of(&self, module: ModuleId) -> Vec<UnitId> {
        self.get(module).iter().flat_map(|m| &m.units).map(|(layout, _)| layout.id).collect()
    }

    /// The file that a process loaded the module from, if a dump of one has been read.
    pub fn loaded_from(&self, module: ModuleId) -> Option<PathBuf> {
        self.get(module)?.loaded_from.get().cloned()
    }

    /// The frames at addresses in the file at `path`. None unless it is a known module.
    pub fn frames_in(&self, path: &Path, addresses: impl IntoIterator<Item = u64>) -> Vec<Frame> {
        let Some(module) = binary::id(path).ok().and_then(|id| self.get(id)) else {
            return Vec::new();
        };
        module.find_lines_in(path);
        addresses.into_iter().flat_map(|address| module.frames(address)).collect()
    }

    /// Whether the known units could have made the record's observations.
    pub(crate) fn admit(&self, record: &Record) -> bool {
        let admitted =
            |seen: &Observations| self.layout(seen.unit).is_some_and(|it| it.admits(seen));
        record.units.is_sorted_by(|a, b| a.unit < b.unit) && record.units.iter().all(admitted)
    }

    fn layout(&self, id: UnitId) -> Option<Arc<Layout>> {
        self.0.read().expect(UNPOISONED).units.get(&id).cloned()
    }

    pub(crate) fn get(&self, id: ModuleId) -> Option<Arc<Module>> {
        self.0.read().expect(UNPOISONED).modules.get(&id).cloned()
    }

    /// A known module, or else the one whose table is in `folder`.
    pub(crate) fn load(&self, id: ModuleId, folder: &Path) -> Result<Arc<Module>> {
        if let Some(module) = self.get(id) {
            return Ok(module);
        }
        let path = table_path(id, folder);
        self.insert(id, files::read(&path)?).map_err(|flaw| flaw.at(&path))
    }

    /// Takes a stored module's lines from its unstripped copy.
    pub(crate) fn add_unstripped(&self, path: &Path, folder: &Path) -> Result<()> {
        let id = binary::id(path)?;
        if !table_path(id, folder).exists() {
            return Err(Error::ForeignBinary { path: path.to_owned(), id });
        }
        let found = self.load(id, folder)?.find_lines_in(path);
        if found { Ok(()) } else { Err(Error::Stripped(path.to_owned())) }
    }

    /// Parses under the lock, so that threads that meet a module together parse it once.
    fn insert(&self, id: ModuleId, table: Vec<u8>) -> Parsed<Arc<Module>> {
        let known = &mut *self.0.write().expect(UNPOISONED);
        if let Some(module) = known.modules.get(&id) {
            return Ok(module.clone());
        }
        let units = table::parse(&table, &known.units)?;
        known.units.extend(units.iter().map(|(layout, _)| (layout.id, layout.clone())));
        let spellings = Spellings::of(units.iter().map(|(layout, _)| &*layout.unit));
        let module = Arc::new(Module {
            id,
            table,
            units,
            spellings,
            loaded_from: OnceLock::new(),
            symbols: Mutex::default(),
        });
        known.modules.insert(id, module.clone());
        Ok(module)
    }
}

impl Module {
    /// Reads a copy of the counters section, taken when the clock read `clock`. In link order.
    pub fn observe(&self, counters: &[u8], clock: u64) -> Parsed<Vec<Observations>> {
        let observe = |(layout, start): &(Arc<Layout>, usize)| {
            layout.observe(counters.get(*start..).unwrap_or_default(), clock)
        };
        self.units.iter().map(observe).collect()
    }

    /// Uses `path` for lines if it is this very build, unstripped. Tells whether lines are known.
    pub fn find_lines_in(&self, path: &Path) -> bool {
        self.symbols.lock().expect(UNPOISONED).offer(self.id, path)
    }

    /// The frames at an address, innermost first. None if it is not in instrumented source, and
    /// one with no location if the module's lines are unknown.
    pub fn frames(&self, address: u64) -> Vec<Frame> {
        let frame = |location| Frame { module: self.id, address, location };
        let units = self.units.iter().map(|(layout, _)| &*layout.unit);
        match self.symbols.lock().expect(UNPOISONED).locate(units, &self.spellings, address) {
            Some(locations) => locations.iter().cloned().map(Some).map(frame).collect(),
            None => vec![frame(None)],
        }
    }

    /// Puts its site table in a store's folder of modules.
    pub fn save(&self, folder: &Path) -> Result<()> {
        files::ensure(&table_path(self.id, folder), &self.table)
    }
}

fn table_path(id: ModuleId, folder: &Path) -> PathBuf {
    folder.join(format!("{id}.{TABLE_EXTENSION}"))
}

/// Where the runtime copies a module that has crashed.
pub(crate) fn binary_path(id: ModuleId, folder: &Path) -> PathBuf {
    folder.join(format!("{id}.{BINARY_EXTENSION}"))
}
