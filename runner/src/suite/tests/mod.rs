//! Makes a case of each test in a test program, so that it can be run, forced and traced alone.

mod company;
mod framework;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use culprit_store::{Case, Ending, FailureRule, Invocation, Modules, Outcome};

use self::framework::Framework;
use crate::ctest::{self, Selection};
use crate::execute::{Executor, Job, Setup};
use crate::program::Program;
use crate::{Error, NamedCase, Result};

/// For a program to name its tests.
const LISTING_TIMEOUT: Duration = Duration::from_secs(30);
/// Linux takes no longer argument or variable than 128 KiB.
const MAX_SELECTION_BYTES: usize = 100 << 10;

/// A case that runs all the tests of a program.
pub struct Whole<'a> {
    pub name: &'a str,
    pub case: Case,
}

pub struct Splitter<'a> {
    invocation: &'a Invocation,
    setup: &'a Setup,
    /// How long there is left to try tests together.
    patience: Duration,
    /// With `ctest`, how it starts each test that can be split.
    launches: HashMap<String, ctest::Direct>,
}

impl<'a> Splitter<'a> {
    pub fn new(invocation: &'a Invocation, setup: &'a Setup, patience: Duration) -> Result<Self> {
        let build = invocation.ctest.as_ref();
        let launches = build.map(|build| ctest::direct_commands(build, &invocation.command));
        Ok(Self {
            invocation,
            setup,
            patience,
            launches: launches.transpose()?.unwrap_or_default(),
        })
    }

    /// Its tests. `None` if it is no test program, or is better run as it is.
    pub fn split(&mut self, whole: &Whole) -> Result<Option<Vec<NamedCase>>> {
        let under_ctest = self.invocation.ctest.is_some();
        let (mut direct, mut env) = (self.invocation.clone(), Vec::new());
        if under_ctest {
            let Some(launch) = self.launches.remove(whole.name) else { return Ok(None) };
            (direct.command, direct.directory, env) =
                (launch.command, launch.directory, launch.env);
            direct.ctest = None;
        }
        let program = Program::find("the command", &direct.command[0], &direct.directory).ok();
        let framework = program.and_then(|program| Framework::of(&program.path));
        let Some(framework) =
            framework.filter(|it| it.can_select(&direct.command[1..], under_ctest))
        else {
            return Ok(None);
        };
        let mut listing = framework.listing();
        listing.env.extend(env);
        let names = self.list(&direct, framework, &listing)?;
        // A lone plain function may be a program's check of itself.
        if names.len() < if under_ctest || framework == Framework::Plain { 2 } else { 1 } {
            return Ok(None);
        }

        let select = |tests: &[usize]| {
            let names: Vec<_> = tests.iter().map(|test| &*names[*test]).collect();
            let mut case = framework.selecting(&names, under_ctest);
            if under_ctest {
                case.args = Selection::of(whole.name, &whole.case).arguments();
            }
            case
        };
        let is_short = names.iter().map(|it| 2 * it.len()).sum::<usize>() < MAX_SELECTION_BYTES;
        let company = match is_short {
            true => self.company(names.len(), select)?,
            false => vec![Vec::new(); names.len()],
        };
        let case = |(test, earlier): (usize, Vec<usize>)| NamedCase {
            name: names[test].clone(),
            case: select(&[earlier, vec![test]].concat()),
            ..NamedCase::default()
        };
        Ok(Some(company.into_iter().enumerate().map(case).collect()))
    }

    fn list(&self, direct: &Invocation, framework: Framework, case: &Case) -> Result<Vec<String>> {
        let mut setup = self.setup.clone();
        (setup.options.scratch, setup.options.keep_output) = (false, true);
        let job = Job { timeout: Some(LISTING_TIMEOUT), ..Job::new("listing", case) };
        let listed = Executor::with_setup(direct, Modules::new(), &setup)?.execute(&job)?;
        let is_whole = match (listed.record.run.ending, framework) {
            // Otherwise `main` fails by itself, and would fail every test.
            (ending, Framework::Plain) => ending == Ending::Exit(0),
            (ending, _) => matches!(ending, Ending::Exit(_)),
        };
        let listing = String::from_utf8_lossy(&listed.stdout);
        Ok(if is_whole { framework.names(&listing) } else { Vec::new() })
    }

    /// Tests are tried only where a sandbox guards the user's files from the repeats.
    fn company(
        &mut self,
        count: usize,
        select: impl Fn(&[usize]) -> Case,
    ) -> Result<Vec<Vec<usize>>> {
        if !self.setup.sandbox.guards_files() || count < 2 || self.patience.is_zero() {
            return Ok(vec![Vec::new(); count]);
        }
        let (mut setup, deadline) = (self.setup.clone(), Instant::now() + self.patience);
        (setup.options.scratch, setup.options.keep_output) = (true, true);
        setup.options.stop = setup.options.stop.with_deadline(deadline);
        let mut executor = Executor::with_setup(self.invocation, Modules::new(), &setup)?;
        // One that hangs must leave time for the rest.
        let timeout = Some(self.invocation.timeout.min(self.patience / 3));
        let mut error = None;
        let company = company::find(count, |tests| {
            let case = select(tests);
            match executor.execute(&Job { timeout, ..Job::new("trial", &case) }) {
                Ok(ran) if ran.record.run.ending == Ending::Timeout && tests.len() > 1 => None,
                Ok(ran) => Some(FailureRule::STRICTEST.judge(&ran.record.run) == Outcome::Failing),
                Err(Error::Stopped) => None,
                Err(other) => error.replace(other).and(None),
            }
        });
        self.patience = deadline.saturating_duration_since(Instant::now());
        error.map_or(Ok(company), Err)
    }
}
