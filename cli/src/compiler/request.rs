//! What a compiler command line asks for.

use std::env::consts::ARCH;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::response::{ReadFile, expand};

/// Options whose value is the next argument, which is therefore no input and no option.
#[rustfmt::skip]
const TAKES_VALUE: &[&str] = &[
    "-o", "-x", "-l", "-A", "-B", "-D", "-F", "-G", "-I", "-L", "-T", "-U", "-e", "-u", "-z",
    "-MF", "-MJ", "-MQ", "-MT", "-Xanalyzer", "-Xassembler", "-Xclang", "-Xlinker",
    "-Xopenmp-target", "-Xpreprocessor", "-arch", "-cxx-isystem", "-dependency-dot",
    "-dependency-file", "-dumpdir", "-fdebug-compilation-dir", "-idirafter", "-iframework",
    "-imacros", "-imultilib", "-include", "-include-pch", "-iprefix", "-iquote", "-isysroot",
    "-isystem", "-isystem-after", "-ivfsoverlay", "-iwithprefix", "-iwithprefixbefore",
    "-iwithsysroot", "-mllvm", "-mthread-model", "-resource-dir", "-rpath", "-target",
    "-serialize-diagnostics", "-working-directory", "--analyzer-output", "--config",
    "--define-macro", "--for-linker", "--imacros", "--include", "--include-directory", "--language",
    "--library-directory", "--output", "--param", "--prefix", "--rtlib", "--serialize-diagnostics",
    "--std", "--stdlib", "--sysroot", "--undefine-macro", "--unwindlib",
];

/// The last step that clang will take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// It has no input, or only answers a question.
    Query,
    /// It writes preprocessed text.
    Preprocess,
    /// It reads the source but makes no code: dependencies, syntax checks, precompiled headers.
    Check,
    /// It makes objects, or joins them into one with `-r`.
    Compile,
    /// It makes an executable or a shared library.
    #[default]
    Link,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Libc {
    #[default]
    Implied,
    /// The default libraries are off, and `-lc` is given, as libtool does for C++.
    Named,
    Absent,
}

#[derive(Debug, Default)]
pub struct Request {
    pub stage: Stage,
    /// Whether any input is C or C++ worth instrumenting.
    pub instruments: bool,
    pub compiles_cxx: bool,
    pub makes_assembly: bool,
    /// Whether the user asked for more debug information than line tables.
    pub wants_variables: bool,
    pub libc: Libc,
    /// Whether clang will link no unwinder, even among its default libraries.
    pub lacks_unwinder: bool,
    /// Whether any input has, or will get, probes.
    pub links_probes: bool,
    pub drops_build_id: bool,
    /// The target, if our runtime cannot run on it.
    pub foreign_target: Option<String>,
    /// The files that go straight to the linker.
    pub objects: Vec<PathBuf>,
    /// The C and C++ files.
    pub sources: Vec<PathBuf>,
    pub output: Option<PathBuf>,
    /// How many arguments come before `--`, after which all are inputs.
    pub options_end: usize,
}

impl Request {
    pub fn read(arguments: &[OsString], read_file: ReadFile) -> Self {
        let mut words = vec![];
        for (index, argument) in arguments.iter().enumerate() {
            expand(argument.as_bytes(), read_file, &mut |word| {
                words.push((index, word));
            });
        }
        let mut reader = Reader::default();
        reader.request.options_end = arguments.len();
        let mut words = words.iter();
        while let Some((index, word)) = words.next() {
            let text = String::from_utf8_lossy(word);
            if text == "--" {
                reader.request.options_end = *index;
                words.by_ref().for_each(|(_, word)| reader.input(word));
            } else if text == "-" || !text.starts_with('-') {
                reader.input(word);
            } else if !TAKES_VALUE.contains(&&*text) {
                if let Some(output) = word.strip_prefix(b"-o").or(word.strip_prefix(b"--output=")) {
                    reader.request.output = Some(OsStr::from_bytes(output).into());
                }
                reader.option(&text);
            } else if let Some((_, value)) = words.next() {
                if text == "-o" || text == "--output" {
                    reader.request.output = Some(OsStr::from_bytes(value).into());
                }
                reader.option_with_value(&text, &String::from_utf8_lossy(value));
            } else {
                // Clang must see that the value is missing, not take our next flag for it.
                reader.stop_at(Stage::Query);
            }
        }
        for file in std::mem::take(&mut reader.linker_files) {
            expand(file.as_bytes(), read_file, &mut |word| {
                reader.linker_option(&String::from_utf8_lossy(&word));
            });
        }
        reader.finish()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Input {
    C,
    Cxx,
    Header,
    /// Assembly, bitcode, or something for the linker.
    Other,
}

impl Input {
    fn of_language(language: &str) -> Self {
        match language {
            "c" | "cpp-output" => Self::C,
            "c++" | "c++-cpp-output" => Self::Cxx,
            _ if language.contains("-header") => Self::Header,
            _ => Self::Other,
        }
    }

    fn of_file(path: &Path) -> Self {
        match path.extension().and_then(OsStr::to_str).unwrap_or_default() {
            "c" | "i" => Self::C,
            "C" | "cc" | "CC" | "cp" | "cpp" | "CPP" | "cxx" | "c++" | "ii" => Self::Cxx,
            "h" | "H" | "hh" | "hpp" | "hxx" => Self::Header,
            // A response file that we could not read may name sources.
            _ if path.as_os_str().as_bytes().starts_with(b"@") => Self::C,
            _ => Self::Other,
        }
    }
}

#[derive(Default)]
struct Reader {
    request: Request,
    /// The `-x` in force.
    language: Option<Input>,
    /// How far the inputs seen so far can go.
    reach: Option<Stage>,
    without_default_libraries: bool,
    names_libc: bool,
    uses_compiler_rt: bool,
    names_unwinder: Option<bool>,
    /// The linker's own response files.
    linker_files: Vec<String>,
}

impl Reader {
    fn option(&mut self, option: &str) {
        match option {
            "--version" | "--help" | "-help" | "--help-hidden" | "-dumpversion"
            | "-dumpmachine" | "-cc1" | "-cc1as" => self.stop_at(Stage::Query),
            "-E" | "--preprocess" => self.stop_at(Stage::Preprocess),
            "-M"
            | "-MM"
            | "--dependencies"
            | "--user-dependencies"
            | "-fsyntax-only"
            | "--analyze"
            | "--precompile"
            | "-emit-ast" => self.stop_at(Stage::Check),
            "-c" | "--compile" | "-r" | "--emit-static-lib" => self.stop_at(Stage::Compile),
            "-S" | "--assemble" => {
                self.request.makes_assembly = true;
                self.stop_at(Stage::Compile);
            }
            "-g" | "-g2" | "-g3" | "-ggdb" | "-ggdb2" | "-ggdb3" | "-glldb" | "-gdwarf"
            | "-gfull" | "--debug" => self.request.wants_variables = true,
            "-g0"
            | "-ggdb0"
            | "-g1"
            | "-ggdb1"
            | "-gmlt"
            | "-gline-tables-only"
            | "-gline-directives-only" => self.request.wants_variables = false,
            "-nostdlib" | "--no-standard-libraries" | "-nodefaultlibs" | "-nolibc" => {
                self.without_default_libraries = true;
            }
            "-m16" | "-m32" | "-mx32" => self.request.foreign_target = Some(option.to_owned()),
            "-m64" => drop(self.request.foreign_target.take_if(|target| target.starts_with("-m"))),
            _ if option.starts_with("-print-") || option.starts_with("--print-") => {
                self.stop_at(Stage::Query);
            }
            _ if option.starts_with("-gdwarf-") => self.request.wants_variables = true,
            _ => {
                let joined = [
                    "-Wl,",
                    "--target=",
                    "--language=",
                    "-x",
                    "-l",
                    "--rtlib=",
                    "-rtlib=",
                    "--unwindlib=",
                    "-unwindlib=",
                ];
                if let Some(name) = joined.into_iter().find(|name| option.starts_with(name)) {
                    self.option_with_value(name, &option[name.len()..]);
                }
            }
        }
    }

    fn option_with_value(&mut self, option: &str, value: &str) {
        match option {
            "-x" | "--language" | "--language=" => {
                self.language = (value != "none").then(|| Input::of_language(value));
            }
            "-target" | "--target=" => {
                let native = value.starts_with(ARCH) && value.contains("linux");
                self.request.foreign_target = (!native).then(|| value.to_owned());
            }
            "--rtlib" | "--rtlib=" | "-rtlib=" => self.uses_compiler_rt = value == "compiler-rt",
            "--unwindlib" | "--unwindlib=" | "-unwindlib=" => {
                self.names_unwinder = (value != "platform").then_some(value != "none");
            }
            "-l" => self.linker_option(&format!("-l{value}")),
            "-Wl," => value.split(',').for_each(|option| self.linker_option(option)),
            "-Xlinker" | "--for-linker" => self.linker_option(value),
            _ => {}
        }
    }

    fn linker_option(&mut self, option: &str) {
        self.reaches(Stage::Link);
        match option {
            "-r" | "-i" | "-Ur" | "--relocatable" => self.stop_at(Stage::Compile),
            "-lc" => self.names_libc = true,
            _ if option.starts_with('@') => self.linker_files.push(option.to_owned()),
            _ if option.starts_with("--build-id") => {
                self.request.drops_build_id = option == "--build-id=none";
            }
            _ => {}
        }
    }

    fn input(&mut self, name: &[u8]) {
        let path = Path::new(OsStr::from_bytes(name));
        let input = self.language.unwrap_or_else(|| Input::of_file(path));
        self.reaches(if input == Input::Header { Stage::Check } else { Stage::Link });
        self.request.compiles_cxx |= input == Input::Cxx;
        match input {
            Input::C | Input::Cxx => {
                self.request.instruments |= !is_configuration_probe(path);
                self.request.sources.push(path.to_owned());
            }
            Input::Header => {}
            Input::Other => {
                self.names_libc |= path.file_stem().is_some_and(|stem| stem == "libc");
                self.request.objects.push(path.to_owned());
            }
        }
    }

    fn stop_at(&mut self, stage: Stage) {
        self.request.stage = self.request.stage.min(stage);
    }

    fn reaches(&mut self, stage: Stage) {
        self.reach = self.reach.max(Some(stage));
    }

    fn finish(mut self) -> Request {
        self.stop_at(self.reach.unwrap_or(Stage::Query));
        self.request.libc = match (self.without_default_libraries, self.names_libc) {
            (false, _) => Libc::Implied,
            (true, true) => Libc::Named,
            (true, false) => Libc::Absent,
        };
        self.request.lacks_unwinder = !self.names_unwinder.unwrap_or(!self.uses_compiler_rt);
        self.request.links_probes = self.request.instruments;
        self.request
    }
}

/// Autoconf, Meson and CMake run their probes, and some crash on purpose. Instrumented, they would
/// leave runs in the store that the user is about to rank.
fn is_configuration_probe(source: &Path) -> bool {
    let folders = ["meson-private", "CMakeScratch", "CMakeTmp"];
    source.file_stem().is_some_and(|stem| stem == "conftest" || stem == "sanitycheckc")
        || source.iter().any(|part| folders.iter().any(|folder| part == *folder))
}
