//! The tests that CTest lists for a build folder.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, io};

use culprit_format::names::STORE_VARIABLE;
use serde::Deserialize;
use serde_json::Value;

use crate::{Error, Result};

const PROGRAM: &str = "ctest";
const CONFIGURATION_OPTION: &str = "-C";

pub struct Listing {
    /// `ctest`, with the options under which it lists these tests.
    pub command: Vec<OsString>,
    pub tests: Vec<Test>,
}

#[derive(Deserialize)]
pub struct Test {
    pub name: String,
    /// Empty if CTest finds no program for it.
    #[serde(default)]
    pub command: Vec<String>,
    #[serde(default)]
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: Value,
}

#[derive(Deserialize)]
struct Answer {
    tests: Vec<Test>,
}

impl Test {
    pub fn property(&self, name: &str) -> Option<&Value> {
        self.properties.iter().find(|it| it.name == name).map(|it| &it.value)
    }

    /// The words of a property that is a list.
    pub fn list(&self, name: &str) -> impl Iterator<Item = &str> {
        let words = self.property(name).and_then(Value::as_array);
        words.into_iter().flatten().filter_map(Value::as_str)
    }
}

impl Listing {
    /// A `command` that starts with `ctest` gives its options. Without one, a build folder with
    /// several configurations is listed in the one that was built.
    pub fn of(build: &Path, command: &[OsString]) -> Result<Self> {
        if !build.join("CTestTestfile.cmake").is_file() {
            return Err(Error::NoTests(build.into()));
        }
        let is_given = command.first().is_some_and(|program| program == PROGRAM);
        let mut listing =
            Self::ask(build, if is_given { command.into() } else { vec![PROGRAM.into()] })?;
        let configurations = configurations(build);
        if !configurations.is_empty() && !listing.can_run_all() {
            if !is_given {
                listing = Self::of_built(build, &configurations)?;
            } else if listing.tests.iter().all(|test| test.command.is_empty()) {
                let problem =
                    format!("that one is not built; it has {}", configurations.join(", "));
                return Err(cannot_choose(build, problem));
            }
        }
        if listing.tests.is_empty() { Err(Error::NoTests(build.into())) } else { Ok(listing) }
    }

    fn ask(build: &Path, command: Vec<OsString>) -> Result<Self> {
        let mut ctest = Command::new(PROGRAM);
        ctest.args(&command[1..]).arg("--show-only=json-v1").current_dir(build);
        // Some projects start their test programs to learn the names of the tests.
        ctest.env(STORE_VARIABLE, "off").stdin(Stdio::null());
        let cannot_start =
            |cause| Error::CannotStart { role: "CTest", program: PROGRAM.into(), cause };
        let output = ctest.output().map_err(cannot_start)?;
        let Answer { tests } =
            serde_json::from_slice(&output.stdout).map_err(|error| Error::Ctest {
                subject: build.display().to_string(),
                answer: format!("{error}\n{}", String::from_utf8_lossy(&output.stderr).trim_end()),
            })?;
        Ok(Self { command, tests })
    }

    fn of_built(build: &Path, configurations: &[String]) -> Result<Self> {
        let ask = |name: &String| {
            let command = [PROGRAM, CONFIGURATION_OPTION, name].map(OsString::from);
            Self::ask(build, command.into())
        };
        let mut listings = configurations.iter().map(ask).collect::<Result<Vec<_>>>()?;
        let found: Vec<_> = listings.iter().map(Self::files_found).collect();
        // What every configuration finds, such as a shell, tells nothing.
        let least = found.iter().copied().min().unwrap_or(0);
        let built: Vec<_> = (0..found.len()).filter(|&index| found[index] > least).collect();
        let names = match built[..] {
            [only] => return Ok(listings.swap_remove(only)),
            [] if found.len() == 1 => return Ok(listings.swap_remove(0)),
            [] => configurations.into(),
            _ => built.iter().map(|&index| configurations[index].clone()).collect::<Vec<_>>(),
        };
        let problem = format!("build one of {}, and name it with --build-config", names.join(", "));
        Err(cannot_choose(build, problem))
    }

    fn can_run_all(&self) -> bool {
        !self.tests.is_empty() && self.tests.iter().all(|test| !test.command.is_empty())
    }

    /// A test's program may be only an argument of a script, so every word counts.
    fn files_found(&self) -> usize {
        let words = self.tests.iter().flat_map(|test| &test.command);
        let paths = words.flat_map(|word| word.split(['=', ' ']).chain([&**word])).map(Path::new);
        paths.filter(|path| path.is_absolute() && path.is_file()).count()
    }
}

/// Those of a multi-config generator, or none.
fn configurations(build: &Path) -> Vec<String> {
    let cache = build.ancestors().find_map(|folder| fs::read(folder.join("CMakeCache.txt")).ok());
    let cache = String::from_utf8_lossy(cache.as_deref().unwrap_or_default());
    let value = |name: &str| {
        let entry = cache.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
        entry.and_then(|entry| entry.split_once('=')).map_or("", |(_, value)| value)
    };
    // A project may list configurations under a generator that ignores them.
    let is_multiple = value("CMAKE_GENERATOR").contains("Multi-Config");
    let names = value("CMAKE_CONFIGURATION_TYPES").split(';');
    names.filter(|name| is_multiple && !name.is_empty()).map(str::to_owned).collect()
}

fn cannot_choose(build: &Path, problem: String) -> Error {
    let cause = io::Error::other(problem);
    Error::File { action: "choose a configuration of", path: build.into(), cause }
}
