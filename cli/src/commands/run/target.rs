//! The options that say what to run, and how.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{OsStringValueParser, TypedValueParser};
use culprit_runner::investigation::Settings;
use culprit_runner::{GoodBuild, Options, Pool, Setup, Shard, Stop, Suite, Target};

use super::sandbox::SandboxOptions;
use crate::interrupt::stop_on_interrupt;
use crate::options::duration;

#[derive(clap::Args)]
#[command(next_help_heading = "What to run")]
pub struct TargetOptions {
    /// An input file, a folder of them, or an AFL++ output folder; may be repeated
    #[arg(long, value_name = "PATH", num_args = 1..)]
    pub inputs: Vec<PathBuf>,

    /// Cases as JSON Lines, each with any of `name`, `args`, `env` and `stdin`
    #[arg(long, value_name = "FILE")]
    pub cases: Option<PathBuf>,

    /// Run each CTest test of this build folder, and take CTest's verdict
    #[arg(long, value_name = "BUILD_DIR")]
    #[arg(conflicts_with_all = ["inputs", "cases", "expect", "oracle", "cwd", "command"])]
    pub ctest: Option<PathBuf>,

    /// The failing test, by the name that its framework or CTest prints. The other tests are the
    /// passing runs [default: those that fail]
    #[arg(long, value_name = "NAME")]
    pub test: Option<String>,

    /// CTest's configuration, under a multi-config generator [default: the one that is built]
    #[arg(long, value_name = "NAME", requires = "ctest")]
    pub build_config: Option<OsString>,

    /// A folder with each input's right standard output, under the input's file name
    #[arg(long, value_name = "DIR")]
    pub expect: Option<PathBuf>,

    /// Judge each run by `CMD INPUT_FILE STDOUT_FILE STATUS`: 0 passes, 125 excludes, others fail
    #[arg(long, value_name = "CMD")]
    pub oracle: Option<OsString>,

    /// A build that behaves right, instrumented or not. It gets the same arguments and input, and a
    /// run fails if its standard output or its ending differs
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["oracle", "ctest"])]
    #[arg(value_parser = OsStringValueParser::new().try_map(|it| GoodBuild::parse(&it)))]
    pub good: Option<GoodBuild>,

    /// The folder to run the command in
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,

    /// End a run after this long, such as 500ms or 2m [default: 10s; 25m with no inputs or cases]
    #[arg(long, value_name = "T", value_parser = duration)]
    pub timeout: Option<Duration>,

    /// Run only the Kth of N equal shares of the cases, counting from 1
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,

    /// The command. `@@` stands for the input file; without it the input is standard input
    #[arg(last = true, value_name = "COMMAND", required_unless_present = "ctest")]
    pub command: Vec<OsString>,
}

impl TargetOptions {
    pub fn suite(&self, store: &Path) -> culprit_runner::Result<Suite> {
        Suite::new(&Target { store: Some(store.into()), ..self.target() })
    }

    pub fn target(&self) -> Target {
        Target {
            command: match &self.build_config {
                Some(name) => vec!["ctest".into(), "-C".into(), name.clone()],
                None => self.command.clone(),
            },
            inputs: self.inputs.clone(),
            cases: self.cases.clone(),
            ctest: self.ctest.clone(),
            expect: self.expect.clone(),
            oracle: match &self.good {
                Some(good) => Some(good.as_oracle(self.cwd.as_deref())),
                None => self.oracle.clone(),
            },
            directory: self.cwd.clone(),
            timeout: self.timeout,
            shard: self.shard,
            store: None,
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "How to run it")]
pub struct WorkerOptions {
    /// How many runs at once [default: one for each core; 1 for CTest]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,

    /// Start the program anew for each run, instead of forking it
    #[arg(long)]
    pub no_fork_server: bool,

    #[command(flatten)]
    sandbox: SandboxOptions,
}

impl WorkerOptions {
    /// How many workers to run a suite's cases with.
    pub fn count(&self, suite: &Suite) -> usize {
        Pool::workers_for(suite, self.jobs)
    }

    pub fn setup(&self, stop: &Stop) -> Setup {
        let (fork_server, stop) = (!self.no_fork_server, stop.clone());
        let mut setup = Setup::from(Options { fork_server, stop, ..Options::default() });
        setup.sandbox = self.sandbox.policy();
        setup
    }

    /// For an investigation that Ctrl-C ends early.
    pub fn settings(&self, budget: Option<Duration>) -> anyhow::Result<Settings> {
        let mut settings = Settings::default();
        (settings.budget, settings.workers) = (budget, self.jobs);
        settings.setup = self.setup(&stop_on_interrupt()?);
        settings.recipes = culprit_compiler::recipes().ok();
        Ok(settings)
    }
}
