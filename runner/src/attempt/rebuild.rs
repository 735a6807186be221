//! Builds a private copy of a program or library, with another text for one file.

use std::ffi::{OsStr, OsString};
use std::io::{Read, Seek};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use culprit_format::names::SITES_SECTION;
use culprit_store::UnitId;
use object::{Object, ObjectSection};
use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

use super::recipe::{Recipe, Recipes, real};
use super::refusal::Refusal;
use super::switch;
use crate::error::Doing;
use crate::{Error, Stop};

/// Options that name a file to write, in the next argument or joined to them.
const WRITING: [&str; 9] = [
    "-o",
    "--output",
    "-MF",
    "-MJ",
    "-MT",
    "-MQ",
    "-dependency-file",
    "-serialize-diagnostics",
    "--serialize-diagnostics",
];
/// How other options start that write beside the output or in the working folder.
const LITTERING: [&str; 12] = [
    "-MD",
    "-MMD",
    "-MP",
    "--write-dependencies",
    "--write-user-dependencies",
    "-Wp,-M",
    "-save-temps",
    "--save-temps",
    "-save-stats",
    "-ftime-trace",
    "-fsave-optimization-record",
    "-foptimization-record-file",
];
/// The linker's options that name a file to write.
const LINKER_WRITING: [&str; 4] = ["Map", "dependency-file", "out-implib", "why-extract"];
const ERRORS_SHOWN: usize = 4;
/// How often a compiler is looked in on.
const TICK: Duration = Duration::from_millis(10);

/// A source file that was compiled for a module, and the unit that it became.
pub struct Source {
    pub path: PathBuf,
    pub unit: UnitId,
}

/// Holds one text of a file, and all that is built from it.
pub struct Workshop<'a> {
    recipes: &'a Recipes,
    folder: TempDir,
    /// Makes the compiler read the text in place of the file.
    flags: Vec<OsString>,
    built: usize,
    stop: Stop,
}

impl<'a> Workshop<'a> {
    pub fn new(recipes: &'a Recipes, file: &Path, text: &[u8], stop: &Stop) -> crate::Result<Self> {
        let folder = TempDir::with_prefix("culprit-try-").doing("make a temporary folder")?;
        let write = |name: &str, contents: &[u8]| {
            let path = folder.path().join(name);
            fs::write(&path, contents).on_file("write", &path).map(|()| path)
        };
        write("switch.c", switch::SOURCE.as_bytes())?;
        write("detour.c", include_bytes!("detour.c"))?;
        let declarations = write("switch.h", switch::DECLARATIONS.as_bytes())?;
        let remapping = [file.as_os_str(), write("text", text)?.as_os_str()].join(OsStr::new(";"));
        let mut flags = ["-w", "-fno-color-diagnostics", "-Xclang", "-remap-file", "-Xclang"]
            .map(OsString::from)
            .to_vec();
        flags.extend([remapping, "-include".into(), declarations.into()]);
        Ok(Self { recipes, folder, flags, built: 0, stop: stop.clone() })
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
            self.run(command.current_dir(&self.folder))?;
        }

        let mut arguments = harmless(&link.arguments);
        for (index, source) in sources.iter().enumerate().filter(|(_, it)| !link.compiles(&it.path))
        {
            let (compile, named) = self.compile_recipe(&link, source)?;
            let object = folder.join(format!("{index}.o"));
            let mut own = harmless(&compile.arguments);
            own.retain(|word| {
                !compile.sources.contains(word) || compile.resolve(word) == source.path
            });
            self.run(self.command(&compile, &object).args(own))?;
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
        self.run(self.command(&link, &copy).arg(switch).args(arguments))?;
        Ok(copy)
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
            self.run(command.current_dir(&self.folder))?;
        }
        Ok([("LD_PRELOAD", library), ("CULPRIT_TRY_COPIES", copies)])
    }

    fn run(&self, command: &mut Command) -> Result<(), Refusal> {
        let compiler = PathBuf::from(command.get_program());
        let mut log = tempfile::tempfile_in(&self.folder).doing("make a temporary file")?;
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
                    return Err(Error::Stopped.into());
                }
                None => thread::sleep(TICK),
            }
        };
        if status.success() {
            return Ok(());
        }
        let mut said = Vec::new();
        log.rewind()
            .and_then(|()| log.read_to_end(&mut said))
            .doing("read the compiler's errors")?;
        Err(Refusal::DoesNotBuild(errors(&String::from_utf8_lossy(&said))))
    }

    fn command(&self, recipe: &Recipe, output: &Path) -> Command {
        let mut command = Command::new(&recipe.compiler);
        command.current_dir(&recipe.directory).args(&self.flags).arg("-o").arg(output);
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
            self.recipes.search(|it| it.links && is_same(it.resolve(&it.output))).into_iter().next()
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
            // A file may be compiled in several ways, and its objects may be gone.
            let found = self.recipes.search(is_of_source).into_iter();
            let best = found.min_by_key(|it| !holds_unit(&it.resolve(&it.output), source.unit))?;
            Some((best, None))
        };
        named.or_else(elsewhere).ok_or_else(|| Refusal::NoRecipe(real(&source.path)))
    }
}

fn holds_unit(object: &Path, unit: UnitId) -> bool {
    let contents = fs::read(object).unwrap_or_default();
    let file = object::File::parse(&*contents).ok();
    let table = file.and_then(|file| file.section_by_name(SITES_SECTION)?.data().ok());
    table.is_some_and(|table| memchr::memmem::find(table, &unit.0.to_le_bytes()).is_some())
}

/// The arguments without those that would write among the user's files.
fn harmless(arguments: &[OsString]) -> Vec<OsString> {
    let starts =
        |word: &[u8], options: &[&str]| options.iter().any(|it| word.starts_with(it.as_bytes()));
    let mut kept: Vec<OsString> = Vec::new();
    let (mut words, mut drops_linker_word) = (arguments.iter(), false);
    let mut keeps_for_linker = |word: &[u8]| {
        let name = word.strip_prefix(b"--").or(word.strip_prefix(b"-")).unwrap_or_default();
        let writes = starts(name, &LINKER_WRITING);
        let is_value = std::mem::replace(&mut drops_linker_word, writes && !word.contains(&b'='));
        !writes && !is_value
    };
    while let Some(word) = words.next() {
        let bytes = word.as_bytes();
        if WRITING.iter().any(|option| word == option) {
            words.next();
        } else if word == "-Xlinker" {
            let value = words.next().filter(|value| keeps_for_linker(value.as_bytes()));
            kept.extend(value.into_iter().flat_map(|value| [word.clone(), value.clone()]));
        } else if word == "-Xclang" || word == "-mllvm" {
            kept.extend([word].into_iter().chain(words.next()).cloned());
        } else if let Some(list) = bytes.strip_prefix(b"-Wl,") {
            let parts: Vec<_> =
                list.split(|&byte| byte == b',').filter(|it| keeps_for_linker(it)).collect();
            if !parts.is_empty() {
                kept.push(OsStr::from_bytes(&[b"-Wl,", &*parts.join(&b',')].concat()).into());
            }
        } else if !starts(bytes, &WRITING) && !starts(bytes, &LITTERING) {
            kept.push(word.clone());
        }
    }
    kept
}

/// The compiler's errors, without the lines that it quotes: the user did not write the patched ones.
fn errors(said: &str) -> String {
    let errors = said.lines().filter(|line| line.contains("error") || line.contains("undefined"));
    let errors = errors.filter(|line| !line.starts_with(' ') && !line.ends_with("generated."));
    let quote = |line: &str| format!("\n  | {}", line.replace(char::is_control, " "));
    errors.take(ERRORS_SHOWN).map(quote).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_names_a_file_to_write_is_repeated() {
        let words = |line: &str| line.split(' ').map(OsString::from).collect::<Vec<_>>();
        let given = "-MD -MT a.o -MF a.d -oa.o -O2 -Wp,-MMD,b.d -Wl,-Map,m,-z,now -Wl,--dependency-file=d \
                     -Xlinker -Map -Xlinker m -Xlinker -x --output=p a.c";
        assert_eq!(harmless(&words(given)), words("-O2 -Wl,-z,now -Xlinker -x a.c"));
    }
}
