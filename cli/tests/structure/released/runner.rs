//! `culprit_runner` as released.

use std::ffi::OsString;
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use culprit_analyzer::Plan;
use culprit_analyzer::report::Neighbours;
use culprit_format::control::Force;
use culprit_runner::{
    CaseSource, Change, Error, Execution, Executor, Job, Limits, NamedCase, Options, Pool,
    Recorder, Replayed, Replayer, Result, Shard, Stop, Suite, Tally, Target, Verification, confirm,
    explore,
};
use culprit_store::{
    Case, FailureRule, Invocation, Modules, Record, Run, RunId, Snapshot, Store, StoredVerdict,
    Writer,
};

function!(confirm::confirm: fn(&Snapshot, &[Plan], &confirm::Settings, fn()) -> Result<confirm::Confirmation>);
function!(explore::sow: fn(&[CaseSource], &mut Pool, Option<&Recorder>, FailureRule, fn()) -> Result<explore::Sowing>);
function!(explore::explore: fn(&[explore::Seed], &mut Pool, explore::Keeper, &explore::Settings, &mut dyn FnMut(&explore::Progress)) -> Result<explore::Exploration>);
same_type!(Result<u8>, std::result::Result<u8, Error>);

literal!(confirm::Settings { command: &[OsString], workers: usize, options: Options });
traits!(confirm::Settings: Send, Sync);

literal!(confirm::Confirmation { verdicts: Vec<StoredVerdict>, finished: usize, rebuilt: bool });
traits!(confirm::Confirmation: Debug, Default, Send, Sync);

traits!(explore::Keeper: Send, Sync);
function!(explore::Keeper::new: fn(&Store, &Writer, &Modules) -> explore::Keeper);

literal!(explore::Seed { case: NamedCase, record: Record });
traits!(explore::Seed: Send, Sync);

literal!(explore::Sowing { seeds: Vec<explore::Seed>, runs: Vec<RunId>, corruption: bool });
traits!(explore::Sowing: Default, Send, Sync);

literal!(explore::Settings {
    seed: u64, budget: Duration, runs: Option<u64>, rule: FailureRule, stop: Stop,
});
traits!(explore::Settings: Clone, Debug, Send, Sync);

literal!(explore::Progress { shrinking: bool, executed: u64, failing: u64, passing: u64 });
traits!(explore::Progress: Clone, Debug, Default, Send, Sync);

literal!(explore::Exploration {
    progress: explore::Progress, failures: usize, kept: Vec<RunId>, stable: bool,
    unreliable: Vec<(String, usize, usize)>, neighbours: Option<Neighbours>,
});
traits!(explore::Exploration: Clone, Debug, Default, Send, Sync);

literal!(NamedCase { name: String, case: Case, input: Option<Vec<u8>>, on_disk: bool });
traits!(NamedCase: Clone, Debug, Default, Eq, Send, Sync);
function!(NamedCase::job: fn(&NamedCase) -> Job);

variants!(Error {
    Stopped, File { action: &'static str, path: PathBuf, cause: std::io::Error },
    System { action: &'static str, cause: std::io::Error },
    CannotStart { role: &'static str, program: PathBuf, cause: std::io::Error },
    NotInstrumented { what: String, said: String }, Unreadable { what: String, damage: String },
    NoCommand, NoInput(String), NoInputs(PathBuf), TooLarge { path: PathBuf, limit: u64 },
    BadCase { path: PathBuf, line: usize, problem: String }, NoCases(PathBuf),
    NoExpectedOutput { name: String, path: PathBuf }, BadOracle(String), NoTests(PathBuf),
    Ctest { subject: String, answer: String }, NotReplayable(String), TooManyForces(usize),
    Store(culprit_store::Error),
});
traits!(Error: From<culprit_store::Error>, Send, Sync, std::error::Error);

literal!(Execution {
    record: Record, whole: Option<Run>, marked: Vec<Record>, stdout: Vec<u8>, stderr: Vec<u8>,
    damage: Option<String>, elapsed: Duration, forcible: u64,
});
traits!(Execution: Clone, Debug, Send, Sync);
function!(Execution::recorded: fn(&Execution) -> bool);
function!(Execution::not_instrumented: fn(&Execution, &Invocation) -> Error);

traits!(Executor: Send, Sync);
function!(Executor::new: fn(&Invocation, Modules, Options) -> Result<Executor>);
function!(Executor::set_stop: fn(&mut Executor, &Stop));
function!(Executor::execute: fn(&mut Executor, &Job) -> Result<Execution>);

literal!(Job {
    name: &str, case: &Case, input: Option<&[u8]>, on_disk: bool, forces: &[Force],
    force_window: std::ops::Range<u64>, timeout: Option<Duration>,
});
traits!(Job: Clone, Debug, Send, Sync);
function!(Job::new: fn(&str, &Case) -> Job);

literal!(Limits { memory: u64, file_size: u64, output: usize });
traits!(Limits: Copy, Debug, Default, Eq, Send, Sync);

literal!(Options {
    scratch: bool,
    limits: Limits,
    fork_server: bool,
    keep_output: bool,
    stop: Stop,
});
traits!(Options: Clone, Debug, Default, Send, Sync);

traits!(Pool: Send, Sync);
function!(Pool::new: fn(&Invocation, &Modules, &Options, usize) -> Result<Pool>);
function!(Pool::default_workers: fn(&Invocation) -> usize);
function!(Pool::workers: fn(&Pool) -> usize);
function!(Pool::executor: fn(&mut Pool) -> &mut Executor);
function!(Pool::set_stop: fn(&mut Pool, &Stop));
function!(Pool::map: fn(&mut Pool, &[u8], fn(&mut Executor, &u8) -> Result<u8>) -> Result<Vec<u8>>);

traits!(Replayer: Send, Sync);
function!(Replayer::new: fn(&Snapshot, &[Run], &[OsString]) -> Replayer);
function!(Replayer::in_directory: fn(Replayer, Option<PathBuf>) -> Replayer);
function!(Replayer::invocation: fn(&Replayer, &Run) -> Result<Invocation>);
function!(Replayer::case: fn(&Replayer, &Run) -> Result<NamedCase>);

traits!(Stop: Clone, Debug, Default, Send, Sync);
function!(Stop::new: fn() -> Stop);
function!(Stop::flag: fn(&Stop) -> Arc<AtomicBool>);
function!(Stop::with_deadline: fn(&Stop, Instant) -> Stop);
function!(Stop::set: fn(&Stop));
function!(Stop::interrupted: fn(&Stop) -> bool);
function!(Stop::is_set: fn(&Stop) -> bool);

variants!(CaseSource { File { name: String, path: PathBuf }, Listed(NamedCase), Bare(String) });
traits!(CaseSource: Clone, Debug, Send, Sync);
function!(CaseSource::name: fn(&CaseSource) -> &str);
function!(CaseSource::path: fn(&CaseSource) -> Option<&Path>);
function!(CaseSource::load: fn(&CaseSource) -> Result<NamedCase>);

traits!(Recorder: Send, Sync);
function!(Recorder::new: fn(&Writer, &Invocation, FailureRule) -> Recorder);
function!(Recorder::tally: fn(&Recorder) -> Tally);
function!(Recorder::add: fn(&Recorder, &NamedCase, Execution) -> Result<()>);
function!(Recorder::finish: fn(Recorder) -> Result<Tally>);

traits!(Shard: Copy, Debug, Eq, FromStr, Send, Sync);

literal!(Suite { invocation: Invocation, cases: Vec<CaseSource>, independent: bool });
traits!(Suite: Clone, Debug, Send, Sync);
function!(Suite::new: fn(&Target) -> Result<Suite>);

literal!(Tally {
    passing: usize,
    failing: usize,
    excluded: usize,
    timed_out: usize,
    nonzero_exits: usize,
    silent: usize,
});
traits!(Tally: Copy, Debug, Default, Eq, Send, Sync);
function!(Tally::total: fn(&Tally) -> usize);

literal!(Target {
    command: Vec<OsString>, inputs: Vec<PathBuf>, cases: Option<PathBuf>, ctest: Option<PathBuf>,
    expect: Option<PathBuf>, oracle: Option<OsString>, directory: Option<PathBuf>,
    timeout: Option<Duration>, shard: Option<Shard>, store: Option<PathBuf>,
});
traits!(Target: Clone, Debug, Default, Send, Sync);

variants!(Change { Fixed, StillFailing, NewlyFailing, StillPassing, Skipped });
traits!(Change: Copy, Debug, Eq, Send, Sync);

literal!(Replayed { before: &Run, after: Run, change: Change });
traits!(Replayed: Send, Sync);

traits!(Verification: Send, Sync);
function!(Verification::plan: fn(&Replayer, &[Run], FailureRule) -> Result<Verification>);
function!(Verification::executions: fn(&Verification) -> usize);
function!(Verification::run: fn(&Verification, &Options, Option<usize>, Option<Duration>, fn()) -> Result<Vec<Replayed>>);
