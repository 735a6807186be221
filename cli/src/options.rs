//! The options that several commands share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use culprit_format::names::{DEFAULT_STORE, STORE_VARIABLE};
use culprit_store::{FailureRule, Selection, Snapshot, Store};

use crate::test_code::TestCodeOptions;

#[derive(clap::Args)]
pub struct StoreOption {
    /// The folder of runs [default: $CULPRIT_STORE, then ./culprit.out]
    #[arg(long, value_name = "DIR")]
    store: Option<PathBuf>,
}

impl StoreOption {
    pub fn path(&self) -> PathBuf {
        // `off` tells programs to record nothing. It names no folder.
        let from_environment = std::env::var_os(STORE_VARIABLE)
            .filter(|value| !value.is_empty() && value != "off")
            .map(PathBuf::from);
        self.store.clone().or(from_environment).unwrap_or_else(|| Path::new(DEFAULT_STORE).into())
    }

    /// Creates the store if it is absent.
    pub fn open(&self) -> anyhow::Result<Store> {
        Ok(Store::create(self.path())?)
    }
}

#[derive(clap::Args)]
pub struct FailOnOption {
    /// What fails a run besides a crash or rejected output: any of exit, timeout and killed, with
    /// commas, or just crash [default: the store's rule]
    #[arg(long, value_name = "LIST")]
    fail_on: Vec<FailureRule>,
}

impl FailOnOption {
    /// `None` if the option was not given.
    pub fn rule(&self) -> Option<FailureRule> {
        self.fail_on.iter().copied().reduce(|a, b| FailureRule {
            exit: a.exit || b.exit,
            timeout: a.timeout || b.timeout,
            killed: a.killed || b.killed,
        })
    }
}

#[derive(clap::Args)]
pub struct SelectionOptions {
    /// Use only the runs of this build: the start of its id, or several with commas
    #[arg(long, value_name = "ID")]
    build: Option<String>,
    /// The unstripped copy of a stripped program or library; may be repeated
    #[arg(long, value_name = "PATH")]
    binary: Vec<PathBuf>,
}

impl SelectionOptions {
    pub fn selection(&self) -> Selection {
        Selection {
            build: self.build.clone(),
            binaries: self.binary.clone(),
            ..Selection::default()
        }
    }
}

/// For a command that adds runs, and so may change the rule by which the store judges them.
#[derive(clap::Args)]
pub struct JudgedStore {
    #[command(flatten)]
    store: StoreOption,
    #[command(flatten)]
    fail_on: FailOnOption,
    #[command(flatten)]
    test_code: TestCodeOptions,
}

impl JudgedStore {
    pub fn path(&self) -> PathBuf {
        self.store.path()
    }

    pub fn open(&self) -> anyhow::Result<Store> {
        let store = self.store.open()?;
        self.test_code.tell(&store)?;
        if let Some(rule) = self.fail_on.rule() {
            store.set_rule(rule)?;
        }
        Ok(store)
    }
}

/// For a command that reads runs. Its rule holds for that command alone.
#[derive(clap::Args)]
pub struct StoredRuns {
    #[command(flatten)]
    judged: JudgedStore,
    #[command(flatten)]
    selection: SelectionOptions,
}

impl StoredRuns {
    pub fn store(&self) -> anyhow::Result<Store> {
        let store = self.judged.store.open()?;
        self.judged.test_code.tell(&store)?;
        Ok(store)
    }

    pub fn selection(&self) -> Selection {
        Selection { rule: self.judged.fail_on.rule(), ..self.selection.selection() }
    }

    pub fn snapshot(&self) -> anyhow::Result<Snapshot> {
        Ok(self.store()?.snapshot(&self.selection())?)
    }
}

/// A time above zero. A bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);
    let time = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    time.filter(|time| !time.is_zero() && *time <= LONGEST)
        .ok_or_else(|| "write a time above 0 and up to a year, such as 500ms, 10s or 2m".into())
}
