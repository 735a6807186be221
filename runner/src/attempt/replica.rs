//! Private copies of a program's modules, and how a case is made to run them.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use culprit_store::{Invocation, ModuleId, Modules, Run};
use object::Endianness;
use object::elf::{DT_SONAME, FileHeader64};
use object::read::elf::{Dyn, FileHeader};

use super::place::Place;
use super::rebuild::{Mistake, Source, Style, Workshop};
use super::refusal::Refusal;
use crate::error::Doing;
use crate::program::Program;
use crate::{NamedCase, Stop};

const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

/// The program with other texts for some of its files. A module is built when a case first needs it.
pub struct Replica<'a> {
    places: &'a [Place],
    modules: &'a Modules,
    workshop: Workshop<'a>,
    built: HashMap<ModuleId, PathBuf>,
}

impl<'a> Replica<'a> {
    /// The workshop has a text for each of the places.
    pub fn new(places: &'a [Place], modules: &'a Modules, workshop: Workshop<'a>) -> Self {
        Self { places, modules, workshop, built: HashMap::new() }
    }

    pub fn rewrite(&mut self, texts: &[Vec<u8>]) -> crate::Result<()> {
        self.built.clear();
        self.workshop.rewrite(texts)
    }

    /// For the modules that are yet to be built.
    pub fn set_stop(&mut self, stop: &Stop) {
        self.workshop.stop = stop.clone();
    }

    /// From now on, a bare module is optimised as its original was.
    pub fn optimise(&mut self) {
        if self.workshop.style == Style::Bare {
            self.workshop.style = Style::Optimised;
        }
    }

    /// Whether the run loaded code of the files.
    pub fn concerns(&self, run: &Run) -> bool {
        run.modules.iter().any(|&module| !self.sources(module).is_empty())
    }

    /// Where the texts are not valid, as the modules of a run compile them.
    pub fn mistakes(&self, invocation: &Invocation, run: &Run) -> Result<Vec<Mistake>, Refusal> {
        let mut mistakes = Vec::new();
        for (module, original) in self.originals(invocation, run) {
            mistakes.extend(self.workshop.mistakes(&original, &self.sources(module))?);
        }
        Ok(mistakes)
    }

    fn sources(&self, module: ModuleId) -> Vec<Source> {
        let units = self.modules.units_of(module);
        let mut sources: Vec<_> = self.places.iter().flat_map(|it| it.sources(&units)).collect();
        sources.sort_by_key(|source| source.unit);
        sources.dedup_by_key(|source| source.unit);
        sources
    }

    fn originals(&self, invocation: &Invocation, run: &Run) -> Vec<(ModuleId, PathBuf)> {
        let path = |module| Some(invocation.directory.join(self.modules.loaded_from(module)?));
        run.modules.iter().filter_map(|&module| Some((module, path(module)?))).collect()
    }

    /// A run's case, with copies in place of the modules that have the files.
    pub fn redirect(
        &mut self,
        (given, mut case): (&Invocation, NamedCase),
        run: &Run,
    ) -> Result<(Invocation, NamedCase), Refusal> {
        let (mut invocation, mut copied, mut others) = (given.clone(), Vec::new(), Vec::new());
        for (module, original) in self.originals(given, run) {
            others.extend(original.parent().map(Path::to_owned));
            let sources = self.sources(module);
            if sources.is_empty() {
                continue;
            }
            let words = naming(given, &original);
            let copy = match self.built.entry(module) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let copy = self.workshop.build(&original, &sources)?;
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
                for (name, path) in self.workshop.detour(&original, copy)? {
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
