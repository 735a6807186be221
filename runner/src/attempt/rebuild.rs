//! Builds a private copy of a program or library, with other texts for some files.

use std::ffi::{OsStr, OsString};
use std::io::{Read, Seek};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use culprit_format::names::SITES_SECTION;
use culprit_store::UnitId;
use object::{Object, ObjectSection};
use rayon::prelude::*;
use rustix::process::{Pid, Signal, kill_process_group};

use super::arguments::harmless;
use super::recipe::{Recipe, Recipes, real};
use super::refusal::Refusal;
use crate::error::Doing;
use crate::scratch::{Scratch, remove_abandoned};
use crate::{Error, Stop};

const PREFIX: &str = "culprit-try-";
const GUESTS: [(&str, &str); 3] = [
    ("switch.h", include_str!("switch.h")),
    ("switch.c", include_str!("switch.c")),
    ("detour.c", include_str!("detour.c")),
];
const BARE: [&str; 2] = ["-g0", "-Wl,--strip-debug"];
const LISTING_ERRORS: [&str; 10] = [
    "-fsyntax-only",
    "-ferror-limit=0",
    "-Wno-fatal-errors",
    "-fno-spell-checking",
    "-fno-caret-diagnostics",
    "-fno-color-diagnostics",
    "-fshow-column",
    "-fdiagnostics-format=clang",
    "-Xclang",
    "-fno-diagnostics-use-presumed-location",
];
const ERRORS_SHOWN: usize = 4;
/// How often a compiler is looked in on.
const TICK: Duration = Duration::from_millis(10);

/// A source file that was compiled for a module, and the unit that it became.
pub struct Source {
    pub path: PathBuf,
    pub unit: UnitId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    AsBuilt,
    /// Without probes, optimisation or debug information, which take most of a compiler's time.
    Bare,
    /// Bare but optimised as it was, without which a plain `inline` function may not link.
    Optimised,
}

/// Where the compiler found an error in a text. Lines and columns count from 1.
pub struct Mistake {
    /// An index among the workshop's files.
    pub file: usize,
    pub line: u32,
    pub column: u32,
}

/// Holds other texts of some files, and all that is built from them.
pub struct Workshop<'a> {
    recipes: &'a Recipes,
    folder: Scratch,
    files: Vec<PathBuf>,
    pub style: Style,
    /// Makes the compiler read the texts in place of the files.
    flags: Vec<OsString>,
    built: usize,
    pub stop: Stop,
}

impl<'a> Workshop<'a> {
    /// The files have no texts until [`Self::rewrite`].
    pub fn new(
        recipes: &'a Recipes,
        files: &[&Path],
        style: Style,
        stop: &Stop,
    ) -> crate::Result<Self> {
        let parent = env::temp_dir();
        remove_abandoned(&parent, PREFIX);
        let folder = Scratch::new(&parent, PREFIX)?;
        for (name, contents) in GUESTS {
            let path = folder.path().join(name);
            fs::write(&path, contents).on_file("write", &path)?;
        }
        let mut flags = ["-w", "-fno-color-diagnostics", "-include"].map(OsString::from).to_vec();
        flags.push(folder.path().join("switch.h").into());
        for (index, file) in files.iter().enumerate() {
            let text = folder.path().join(format!("text-{index}"));
            flags.extend(["-Xclang", "-remap-file", "-Xclang"].map(OsString::from));
            flags.push([file.as_os_str(), text.as_os_str()].join(OsStr::new(";")));
        }
        let files = files.iter().map(|file| real(file)).collect();
        Ok(Self { recipes, folder, files, style, flags, built: 0, stop: stop.clone() })
    }

    /// Gives each file a text.
    pub fn rewrite(&self, texts: &[Vec<u8>]) -> crate::Result<()> {
        texts.iter().enumerate().try_for_each(|(index, text)| {
            let path = self.folder.path().join(format!("text-{index}"));
            fs::write(&path, text).on_file("write", &path)
        })
    }

    /// Compiles `sources` anew and links them as `module` was linked. The copy has the module's
    /// name, in a folder of its own.
    pub fn build(&mut self, module: &Path, sources: &[Source]) -> Result<PathBuf, Refusal> {
        let link = self.link_recipe(module).ok_or_else(|| Refusal::NoRecipe(module.into()))?;
        self.built += 1;
        let folder = self.folder.path().join(self.built.to_string());
        fs::create_dir(&folder).on_file("make", &folder)?;
        let switch = self.folder.path().join("switch.o");
        if !switch.exists() {
            let mut command = Command::new(&link.compiler);
            command.args(["-c", "-O1", "-fPIC", "-fvisibility=hidden", "switch.c"]);
            self.run(command.current_dir(self.folder.path()))?;
        }

        let compile = |(index, source): (usize, &Source)| {
            let (recipe, named) = self.compile_recipe(&link, source)?;
            let object = folder.join(format!("{index}.o"));
            self.run(self.command(&recipe, only(&recipe, source)).arg("-o").arg(&object))?;
            Ok((object, named))
        };
        let apart = sources.par_iter().enumerate().filter(|(_, it)| !link.compiles(&it.path));
        let mut arguments = harmless(&link.arguments);
        for (object, named) in apart.map(compile).collect::<Result<Vec<_>, Refusal>>()? {
            if let Some(word) = arguments.iter_mut().find(|word| Some(&**word) == named) {
                *word = object.into();
                continue;
            }
            // It is in an archive, whose member is not needed once this object comes first.
            let is_input =
                |word: &OsString| link.objects.contains(word) || link.sources.contains(word);
            let first = arguments.iter().position(is_input).unwrap_or(0);
            arguments
                .splice(first..first, [object.into(), "-Wl,--allow-multiple-definition".into()]);
        }
        let copy = folder.join(module.file_name().unwrap_or_default());
        arguments.insert(0, switch.into());
        self.run(self.command(&link, arguments).arg("-o").arg(&copy))?;
        Ok(copy)
    }

    /// All the errors in the texts, as [`Self::build`] would compile them.
    pub fn mistakes(&self, module: &Path, sources: &[Source]) -> Result<Vec<Mistake>, Refusal> {
        let of_source = |source: &Source| {
            let link = self.link_recipe(module).ok_or_else(|| Refusal::NoRecipe(module.into()))?;
            let recipe = match link.compiles(&source.path) {
                true => link,
                false => self.compile_recipe(&link, source)?.0,
            };
            let mut command = self.command(&recipe, only(&recipe, source));
            let said = self.complaints(command.args(LISTING_ERRORS))?.unwrap_or_default();
            Ok(said.lines().filter_map(|line| self.mistake(&recipe, line)).collect())
        };
        let found: Result<Vec<Vec<_>>, Refusal> = sources.par_iter().map(of_source).collect();
        Ok(found?.into_iter().flatten().collect())
    }

    /// Reads `FILE:LINE:COLUMN: error: ...`.
    fn mistake(&self, recipe: &Recipe, said: &str) -> Option<Mistake> {
        let mut place = said.split_once(": error: ")?.0.rsplitn(3, ':');
        let (column, line) = (place.next()?.parse().ok()?, place.next()?.parse().ok()?);
        let path = recipe.resolve(&place.next()?.into());
        Some(Mistake { file: self.files.iter().position(|it| *it == path)?, line, column })
    }

    /// The variables that make any program start `copy` when it means to start `original`.
    pub fn detour(&self, original: &Path, copy: &Path) -> Result<[(&str, PathBuf); 2], Refusal> {
        let [library, copies] = ["detour.so", "copies"].map(|it| self.folder.path().join(it));
        let original = original.canonicalize().on_file("find", original)?;
        let link = copies.join(original.strip_prefix("/").unwrap_or(&original));
        if !link.exists() {
            let folder = link.parent().unwrap_or(&copies);
            fs::create_dir_all(folder)
                .and_then(|()| symlink(copy, &link))
                .on_file("make", &link)?;
        }
        if !library.exists() {
            let recipe = self.link_recipe(&original).ok_or(Refusal::NoRecipe(original))?;
            let mut command = Command::new(&recipe.compiler);
            command.args(["-shared", "-fPIC", "-Wl,-z,initfirst", "detour.c", "-o", "detour.so"]);
            self.run(command.current_dir(self.folder.path()))?;
        }
        Ok([("LD_PRELOAD", library), ("CULPRIT_TRY_COPIES", copies)])
    }

    fn run(&self, command: &mut Command) -> Result<(), Refusal> {
        self.complaints(command)?.map_or(Ok(()), |said| Err(Refusal::DoesNotBuild(errors(&said))))
    }

    /// What a compiler said, if it failed.
    fn complaints(&self, command: &mut Command) -> crate::Result<Option<String>> {
        let compiler = PathBuf::from(command.get_program());
        let mut log = tempfile::tempfile_in(self.folder.path()).doing("make a temporary file")?;
        command.stderr(log.try_clone().doing("make a temporary file")?);
        command.stdin(Stdio::null()).stdout(Stdio::null()).env("TMPDIR", self.folder.path());
        let mut child = command.process_group(0).spawn().on_file("start", &compiler)?;
        let status = loop {
            match child.try_wait().on_file("wait for", &compiler)? {
                Some(status) => break status,
                None if self.stop.is_set() => {
                    // It may have just ended by itself.
                    let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
                    child.wait().on_file("wait for", &compiler)?;
                    return Err(Error::Stopped);
                }
                None => thread::sleep(TICK),
            }
        };
        if status.success() {
            return Ok(None);
        }
        let mut said = Vec::new();
        log.rewind()
            .and_then(|()| log.read_to_end(&mut said))
            .doing("read the compiler's errors")?;
        Ok(Some(String::from_utf8_lossy(&said).into()))
    }

    fn command(&self, recipe: &Recipe, mut arguments: Vec<OsString>) -> Command {
        if self.style != Style::AsBuilt {
            arguments.retain(|word| !word.as_bytes().starts_with(b"-fpass-plugin="));
            arguments.extend(BARE.map(OsString::from));
            arguments.extend((self.style == Style::Bare).then(|| "-O0".into()));
        }
        let mut command = Command::new(&recipe.compiler);
        command.current_dir(&recipe.directory).args(&self.flags).args(arguments);
        for (name, value) in &recipe.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }

    fn link_recipe(&self, module: &Path) -> Option<Recipe> {
        let module = module.canonicalize().ok()?;
        self.recipes.of(&module).filter(|recipe| recipe.links).or_else(|| {
            // It may have been copied from where it was linked.
            let contents = fs::read(&module).ok()?;
            let is_same = |path: PathBuf| {
                path.metadata().is_ok_and(|it| it.len() == contents.len() as u64)
                    && fs::read(path).is_ok_and(|it| it == contents)
            };
            let found = self.recipes.search(|it| it.links && is_same(it.resolve(&it.output)));
            found.into_iter().next().map(|(_, recipe)| recipe)
        })
    }

    /// Also the link's argument that names the object, if one does.
    fn compile_recipe<'b>(
        &self,
        link: &'b Recipe,
        source: &Source,
    ) -> Result<(Recipe, Option<&'b OsString>), Refusal> {
        let is_of_source = |recipe: &Recipe| !recipe.links && recipe.compiles(&source.path);
        let named = link.objects.iter().find_map(|object| {
            Some((self.recipes.of(&link.resolve(object)).filter(is_of_source)?, Some(object)))
        });
        let elsewhere = || {
            // A file may be compiled in several ways, and its objects may be moved or gone.
            let moved = link.objects.iter().find(|it| holds_unit(&link.resolve(it), source.unit));
            let written = moved.and_then(|it| link.resolve(it).metadata().ok()?.modified().ok());
            let unlikeness = |(began, it): &(_, Recipe)| {
                let is_its_own = holds_unit(&it.resolve(&it.output), source.unit);
                let is_later = written.is_some() && *began > written;
                (!is_its_own, it.sanitizers() != link.sanitizers(), is_later)
            };
            let (_, best) = self.recipes.search(is_of_source).into_iter().min_by_key(unlikeness)?;
            Some((best, moved))
        };
        named.or_else(elsewhere).ok_or_else(|| Refusal::NoRecipe(real(&source.path)))
    }
}

/// A recipe's arguments, for one of its sources.
fn only(recipe: &Recipe, source: &Source) -> Vec<OsString> {
    let mut own = harmless(&recipe.arguments);
    own.retain(|word| !recipe.sources.contains(word) || recipe.resolve(word) == source.path);
    own
}

fn holds_unit(object: &Path, unit: UnitId) -> bool {
    let contents = fs::read(object).unwrap_or_default();
    let file = object::File::parse(&*contents).ok();
    let table = file.and_then(|file| file.section_by_name(SITES_SECTION)?.data().ok());
    table.is_some_and(|table| memchr::memmem::find(table, &unit.0.to_le_bytes()).is_some())
}

/// The compiler's errors, without the lines that it quotes: the user did not write the patched ones.
fn errors(said: &str) -> String {
    let errors = said.lines().filter(|line| line.contains("error") || line.contains("undefined"));
    let errors = errors.filter(|line| !line.starts_with(' ') && !line.ends_with("generated."));
    let quote = |line: &str| format!("\n  | {}", line.replace(char::is_control, " "));
    errors.take(ERRORS_SHOWN).map(quote).collect()
}
