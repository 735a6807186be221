//! Runs cases on private copies of the program, with the change and without it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::env;
use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};

use culprit_store::{Invocation, ModuleId, Modules, Run};
use object::Endianness;
use object::elf::{DT_SONAME, FileHeader64};
use object::read::elf::{Dyn, FileHeader};

use super::patch::{Patch, Reach};
use super::place::Place;
use super::rebuild::Workshop;
use super::recipe::Recipes;
use super::refusal::Refusal;
use super::switch::{Switch, Tally};
use crate::confirm::rig::Rig;
use crate::confirm::specimen::{Cost, EVERY_EVALUATION, Specimen};
use crate::error::Doing;
use crate::program::Program;
use crate::{Execution, NamedCase, Stop};

const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Version {
    /// Built and run as the changed one is, so that nothing but the change tells them apart.
    Control,
    Changed,
}

pub struct Copies<'a> {
    place: &'a Place,
    modules: &'a Modules,
    /// The visits at which the change applies, from 1.
    visits: Range<u64>,
    /// The changed text's, then the control's if the change cannot be switched off.
    workshops: Vec<Workshop<'a>>,
    /// By workshop and original.
    built: HashMap<(usize, ModuleId), PathBuf>,
    switches: HashMap<Invocation, Switch>,
    usual: Cost,
}

impl<'a> Copies<'a> {
    pub fn new(
        (place, patch): (&'a Place, &Patch),
        visits: Range<u64>,
        (modules, recipes): (&'a Modules, &'a Recipes),
        (usual, stop): (Cost, &Stop),
    ) -> crate::Result<Self> {
        let texts =
            [&patch.text].into_iter().chain((patch.reach == Reach::Always).then_some(&place.text));
        let workshops = texts.map(|text| Workshop::new(recipes, &place.path, text, stop));
        let workshops = workshops.collect::<crate::Result<_>>()?;
        let (built, switches) = Default::default();
        Ok(Self { place, modules, visits, workshops, built, switches, usual })
    }

    /// Whether the run loaded code of the file.
    pub fn concerns(&self, run: &Run) -> bool {
        run.modules
            .iter()
            .any(|&module| !self.place.sources(&self.modules.units_of(module)).is_empty())
    }

    pub fn run(
        &mut self,
        rig: &mut Rig,
        specimen: &Specimen,
        version: Version,
    ) -> Result<(Execution, Tally), Refusal> {
        let (invocation, case) = self.redirect(specimen, version)?;
        let switch = match self.switches.entry(invocation.clone()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Switch::attach(rig.executor(&invocation)?)?),
        };
        switch.set(if version == Version::Changed { self.visits.clone() } else { 0..0 })?;
        let execution =
            specimen.run_like(rig, (&invocation, &case), (&[], EVERY_EVALUATION), self.usual)?;
        Ok((execution, switch.tally()?))
    }

    /// The case, with copies in place of the modules that have the file.
    fn redirect(
        &mut self,
        specimen: &Specimen,
        version: Version,
    ) -> Result<(Invocation, NamedCase), Refusal> {
        let (mut invocation, mut case) = (specimen.invocation.clone(), specimen.case.clone());
        let workshop = if version == Version::Changed { 0 } else { self.workshops.len() - 1 };
        let (mut copied, mut others) = (Vec::new(), Vec::new());
        for &module in specimen.unforced.record.run.modules.iter() {
            let Some(original) = self.modules.loaded_from(module) else { continue };
            let original = invocation.directory.join(original);
            others.extend(original.parent().map(Path::to_owned));
            let sources = self.place.sources(&self.modules.units_of(module));
            if sources.is_empty() {
                continue;
            }
            let words = naming(&specimen.invocation, &original);
            let copy = match self.built.entry((workshop, module)) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let copy = self.workshops[workshop].build(&original, &sources)?;
                    if let Some(name) =
                        soname(&copy).map(|it| copy.with_file_name(it)).filter(|it| *it != copy)
                    {
                        std::fs::hard_link(&copy, &name).on_file("make", &name)?;
                    }
                    entry.insert(copy)
                }
            };
            words.iter().for_each(|&word| invocation.command[word] = copy.clone().into());
            if words.is_empty() && is_library(&original) {
                copied.extend(copy.parent().map(Path::to_owned));
            } else if words.is_empty() {
                for (name, path) in self.workshops[workshop].detour(&original, copy)? {
                    case.case.env.retain(|(own, _)| own != name);
                    case.case.env.push((name.into(), path.into()));
                }
            }
        }
        // A copy no longer lies beside the libraries that it finds by its own place.
        if !copied.is_empty() || others.len() > 1 {
            let own = case.case.env.extract_if(.., |(name, _)| name == LIBRARY_PATH).last();
            let given = own.map(|(_, value)| value).or_else(|| env::var_os(LIBRARY_PATH));
            let folders =
                copied.into_iter().chain(given.iter().flat_map(env::split_paths)).chain(others);
            let path = env::join_paths(folders).map_err(std::io::Error::other);
            case.case.env.push((LIBRARY_PATH.into(), path.doing("name the libraries' folders")?));
        }
        Ok((invocation, case))
    }
}

/// Which words of the command name the file.
fn naming(invocation: &Invocation, file: &Path) -> Vec<usize> {
    let path = |index: usize, word: &OsString| match index {
        0 => Program::find("the command", word, &invocation.directory).ok().map(|it| it.path),
        _ => Some(invocation.directory.join(word)),
    };
    let file = file.canonicalize().ok();
    let is_file = |path: PathBuf| path.canonicalize().is_ok_and(|it| Some(it) == file);
    let words = invocation.command.iter().enumerate();
    words.filter(|(index, word)| path(*index, word).is_some_and(is_file)).map(|it| it.0).collect()
}

fn is_library(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".so") || name.contains(".so.")
}

/// The name by which the loader looks for a library.
fn soname(library: &Path) -> Option<String> {
    let contents = &*std::fs::read(library).ok()?;
    let header = FileHeader64::<Endianness>::parse(contents).ok()?;
    let endian = header.endian().ok()?;
    let sections = header.sections(endian, contents).ok()?;
    let (entries, strings) = sections.dynamic(endian, contents).ok()??;
    let entry = entries.iter().find(|entry| entry.tag(endian) == DT_SONAME)?;
    let name = entry.string(endian, sections.strings(endian, contents, strings).ok()?).ok()?;
    String::from_utf8(name.into()).ok().filter(|name| !name.contains('/'))
}
