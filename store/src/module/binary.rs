//! What is read from a module's ELF file.

use std::fs::File;
use std::path::Path;

use culprit_format::dump::module_id;
use culprit_format::names::{COUNTERS_SECTION, SITES_SECTION};
use object::{Object, ObjectSection, ReadCache};

use super::table;
use crate::{Error, ModuleId, Result, files};

type Elf<'a> = object::File<'a, &'a ReadCache<File>>;

fn inspect<T>(path: &Path, read: impl FnOnce(&Elf) -> Option<T>) -> Result<T> {
    let cache = ReadCache::new(files::open(path)?);
    let elf = Elf::parse(&cache).map_err(|_| Error::NotABinary(path.to_owned()))?;
    read(&elf).ok_or_else(|| Error::NotInstrumented(path.to_owned()))
}

/// The id that the runtime gives the module.
pub fn id(path: &Path) -> Result<ModuleId> {
    inspect(path, |elf| {
        let sites = elf.section_by_name(SITES_SECTION)?;
        let id = match elf.build_id().ok()? {
            None => module_id(None, sites.data().ok()?),
            build_id => module_id(build_id, &[]),
        };
        Some(ModuleId(id))
    })
}

/// The `.sites` file that the runtime would write.
pub fn site_table(path: &Path) -> Result<Vec<u8>> {
    inspect(path, |elf| {
        let sites = elf.section_by_name(SITES_SECTION)?;
        let counters = elf.section_by_name(COUNTERS_SECTION).map_or(0, |it| it.address());
        Some(table::file(sites.data().ok()?, counters.wrapping_sub(sites.address()) as i64))
    })
}

pub fn has_lines(path: &Path) -> bool {
    inspect(path, |elf| elf.section_by_name(".debug_line").map(drop)).is_ok()
}
