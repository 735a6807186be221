//! From what the user asked to run, to an invocation and its cases.

mod afl;
mod cases;
mod harness;
mod inputs;
pub(crate) mod naming;
mod recorder;
pub(crate) mod stored;
mod tests;

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use culprit_store::{Case, Input, Invocation};

use self::inputs::name_of;
pub use self::recorder::{Recorder, Tally};
use self::tests::{Splitter, Whole};
use crate::error::Doing;
use crate::execute::{INPUT_MARK, Oracle, Setup, expected_file, names_input};
use crate::program::{Program, is_path};
use crate::sanitizers::{Tools, is_harness};
use crate::user_file::read_file;
use crate::{Error, NamedCase, Result, ctest};

const CASE_TIMEOUT: Duration = Duration::from_secs(10);
/// For a command that is a whole test suite, and for CTest's tests. It is CTest's own default.
const SUITE_TIMEOUT: Duration = Duration::from_secs(1500);

/// What to run, as the user put it. Paths are relative to our own working folder.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// With `ctest`, it is empty or `ctest` and its options.
    pub command: Vec<OsString>,
    pub inputs: Vec<PathBuf>,
    pub cases: Option<PathBuf>,
    pub ctest: Option<PathBuf>,
    pub expect: Option<PathBuf>,
    pub oracle: Option<OsString>,
    pub directory: Option<PathBuf>,
    pub timeout: Option<Duration>,
    pub shard: Option<Shard>,
    /// The store, whose files are no inputs even if it lies among them.
    pub store: Option<PathBuf>,
}

/// Every `count`th case, from the `number`th on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (number, count) = text.split_once('/')?;
            let (number, count) = (number.parse().ok()?, count.parse().ok()?);
            (1..=count).contains(&number).then_some(Self { number, count })
        };
        parse().ok_or("write K/N with K from 1 to N, such as 2/4")
    }
}

/// A case whose input is read only when it is needed, since a suite may not fit in memory.
#[derive(Clone, Debug)]
pub enum CaseSource {
    File {
        name: String,
        path: PathBuf,
    },
    /// From the cases file, so its arguments and variables may be varied.
    Listed(NamedCase),
    /// A CTest test, or the command alone.
    Bare(String),
}

impl CaseSource {
    pub fn name(&self) -> &str {
        match self {
            Self::File { name, .. } | Self::Listed(NamedCase { name, .. }) | Self::Bare(name) => {
                name
            }
        }
    }

    pub fn path(&self) -> Option<&Path> {
        if let Self::File { path, .. } = self { Some(path) } else { None }
    }

    pub fn load(&self) -> Result<NamedCase> {
        Ok(match self {
            Self::File { name, path } => {
                let bytes = read_file(path)?;
                let input = Some(Input::new(Some(path.clone()), &bytes));
                let case = Case { input, ..Case::default() };
                // A pipe has nothing left for the program.
                let on_disk = path.is_file();
                NamedCase { name: name.clone(), case, input: Some(bytes), on_disk }
            }
            Self::Listed(case) => case.clone(),
            Self::Bare(name) => NamedCase { name: name.clone(), ..NamedCase::default() },
        })
    }
}

#[derive(Clone, Debug)]
pub struct Suite {
    pub invocation: Invocation,
    /// Empty only for a shard that got none.
    pub cases: Vec<CaseSource>,
    /// Whether its cases may run beside each other.
    pub independent: bool,
}

impl Suite {
    /// Finds the cases, and reports what would stop them from running before any does.
    pub fn new(target: &Target) -> Result<Self> {
        let mut suite = match &target.ctest {
            Some(build) => Self::of_ctest(build, target)?,
            None => Self::of_command(target)?,
        };
        if let Some(Shard { number, count }) = target.shard {
            suite.cases = suite.cases.into_iter().skip(number - 1).step_by(count).collect();
        }
        if let Some(folder) = &suite.invocation.expect {
            for case in &suite.cases {
                expected_file(folder, case.name(), case.path())?;
            }
        }
        Ok(suite)
    }

    /// Replaces each test program that is run whole by its tests. For up to `patience`, they are tried
    /// in a sandbox, to find those that depend on earlier ones.
    pub fn split_tests(&mut self, setup: &Setup, patience: Duration) -> Result<()> {
        let Invocation { expect, oracle, ctest, .. } = &self.invocation;
        let is_alone = matches!(self.cases[..], [CaseSource::Bare(_)]);
        if ctest.is_none() && (!is_alone || expect.is_some() || oracle.is_some()) {
            return Ok(());
        }
        let mut splitter = Splitter::new(&self.invocation, setup, patience)?;
        let mut parts = Vec::new();
        for source in &self.cases {
            parts.push(splitter.split(&Whole { name: source.name(), case: source.load()?.case })?);
        }
        let mut namesakes = HashMap::<_, usize>::new();
        let own = parts.iter().flatten().flatten().map(|test| test.name.clone());
        for name in own.chain(self.cases.iter().map(|source| source.name().into())) {
            *namesakes.entry(name).or_default() += 1;
        }
        for (source, tests) in std::mem::take(&mut self.cases).into_iter().zip(parts) {
            let Some(tests) = tests else {
                self.cases.push(source);
                continue;
            };
            // They were written to run one after another, and may share files.
            self.independent = false;
            for mut test in tests {
                if ctest.is_some() && namesakes[&test.name] > 1 {
                    test.name = [source.name(), &test.name].join(naming::PROGRAM_SEPARATOR);
                }
                self.cases.push(CaseSource::Listed(test));
            }
        }
        Ok(())
    }

    /// Whether its cases are tests, which have no input to vary.
    pub fn is_of_tests(&self) -> bool {
        let is_test = |it: &CaseSource| matches!(it, CaseSource::Listed(it) if it.case.is_test());
        self.invocation.ctest.is_some() || self.cases.iter().all(is_test)
    }

    /// Has the cases of this name run first, so that no budget ends before them.
    pub fn begin_with(&mut self, name: &str) {
        // CTest's tests may depend on those before them.
        if self.invocation.ctest.is_none() || self.independent {
            self.cases.sort_by_key(|case| !naming::is_named(case.name(), name));
        }
    }

    /// Whether the program itself reports a run that takes too long.
    pub(crate) fn reports_hangs(&self) -> bool {
        harness::patience(&self.invocation.command, None).is_some() && self.tools().libfuzzer
    }

    /// Those of the command's program.
    pub(crate) fn tools(&self) -> Tools {
        let Invocation { command, directory, .. } = &self.invocation;
        let program =
            command.first().and_then(|name| Program::find("the command", name, directory).ok());
        program.map(|program| Tools::of(&program.path)).unwrap_or_default()
    }

    fn of_ctest(build: &Path, target: &Target) -> Result<Self> {
        let directory = existing_folder("find the build folder", build)?;
        let plan = ctest::Plan::of(&directory, &target.command)?;
        let invocation = Invocation {
            command: plan.command,
            ctest: Some(directory.clone()),
            directory,
            timeout: target.timeout.unwrap_or(SUITE_TIMEOUT.max(plan.timeout.saturating_mul(2))),
            expect: None,
            oracle: None,
        };
        let case = |test: &ctest::Selection| {
            if test.position.is_none() && test.companions.is_empty() {
                return CaseSource::Bare(test.run_name());
            }
            let case = Case { args: test.arguments(), ..Case::default() };
            CaseSource::Listed(NamedCase { name: test.run_name(), case, ..NamedCase::default() })
        };
        let cases = plan.tests.iter().map(case).collect();
        Ok(Self { invocation, cases, independent: plan.independent })
    }

    fn of_command(target: &Target) -> Result<Self> {
        let here = existing_folder("work in", Path::new("."))?;
        let directory = existing_folder("work in", target.directory.as_ref().unwrap_or(&here))?;
        let expect = target.expect.as_ref();
        let expect = expect.map(|folder| existing_folder("read --expect", folder)).transpose()?;
        let store = target.store.as_ref().and_then(|store| store.canonicalize().ok());
        let skipped: Vec<_> = expect.iter().cloned().chain(store).collect();

        let mut cases = input_files(&target.inputs, &skipped)?;
        if let Some(path) = &target.cases {
            cases.extend(cases::read(path)?.into_iter().map(CaseSource::Listed));
        }
        let mut command = anchored(target.command.clone(), &directory, &here);
        let program =
            Program::find("the command", command.first().ok_or(Error::NoCommand)?, &directory)?;
        let default = if cases.is_empty() { SUITE_TIMEOUT } else { CASE_TIMEOUT };
        let mut timeout = target.timeout.unwrap_or(default);
        if is_harness(&program) {
            fit_harness(&mut command, &mut cases);
            if cases.iter().filter_map(CaseSource::path).any(harness::is_hang) {
                harness::report_hangs(&mut command, timeout);
            }
            timeout = timeout.max(harness::patience(&command, target.timeout).unwrap_or_default());
        }
        if cases.is_empty() {
            cases.push(CaseSource::Bare(name_of(Path::new(&target.command[0]))));
        }
        let lacks_input = |case: &&CaseSource| {
            matches!(case, CaseSource::Bare(_) | CaseSource::Listed(NamedCase { input: None, .. }))
        };
        if let Some(case) = cases.iter().find(lacks_input).filter(|_| names_input(&command)) {
            return Err(Error::NoInput(case.name().into()));
        }
        let oracle = target.oracle.as_ref();
        let oracle = oracle.map(|oracle| anchored_oracle(oracle, &directory, &here)).transpose()?;
        let invocation = Invocation { command, directory, timeout, expect, oracle, ctest: None };
        Ok(Self { invocation, cases, independent: true })
    }
}

/// libFuzzer reads no standard input, so each input is given to it as a file.
fn fit_harness(command: &mut Vec<OsString>, cases: &mut [CaseSource]) {
    let mut has_inputs = false;
    for source in cases {
        if let CaseSource::Listed(case) = source {
            harness::complete(case, command);
        }
        has_inputs |= !matches!(source, CaseSource::Listed(NamedCase { input: None, .. }));
    }
    if has_inputs && !names_input(command) {
        command.push(INPUT_MARK.into());
    }
}

fn input_files(paths: &[PathBuf], skipped: &[PathBuf]) -> Result<Vec<CaseSource>> {
    let here = std::env::current_dir().doing("find the working folder")?;
    let mut seen = HashSet::new();
    let mut cases = Vec::new();
    for named in paths {
        for file in inputs::find(named, skipped)? {
            let path: PathBuf = here.join(&file).components().collect();
            if seen.insert(path.clone().into_os_string()) {
                cases.push(CaseSource::File { name: name_of(&file), path });
            }
        }
    }
    Ok(cases)
}

fn existing_folder(action: &'static str, path: &Path) -> Result<PathBuf> {
    path.join(".").read_dir().and_then(|_| path.canonicalize()).on_file(action, path)
}

/// A command that was typed `here`, to be run in `directory`. A relative program is looked for in
/// both, in `directory` first.
fn anchored(mut command: Vec<OsString>, directory: &Path, here: &Path) -> Vec<OsString> {
    if let Some(name) = command.first_mut()
        && is_path(name)
        && !directory.join(&name).exists()
        && here.join(&name).exists()
    {
        *name = here.join(&name).components().collect::<PathBuf>().into();
    }
    command
}

fn anchored_oracle(oracle: &OsStr, directory: &Path, here: &Path) -> Result<OsString> {
    let words = anchored(Oracle::words(oracle, here)?, directory, here);
    let joined = shlex::bytes::try_join(words.iter().map(|word| word.as_bytes()));
    joined.map(OsString::from_vec).map_err(|_| Error::BadOracle(oracle.display().to_string()))
}
