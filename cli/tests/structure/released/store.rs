//! `culprit_store` as released.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use culprit_format::sites::{Function, PredicateId, Site, SourceFile, Unit};
use culprit_store::{
    Batch, Bits, Case, Change, Crash, Ending, Error, Extremes, FailureRule, Finding, Frame,
    IndexedSite, Input, Invocation, InvocationId, Judgement, Location, Loose, Merged, ModuleId,
    Modules, Observations, Origin, Outcome, OutcomeColumn, Part, Record, Replay, Result, Run,
    RunId, Selection, Sighting, SiteIndex, Snapshot, Store, StoredVerdict, Times, Trial,
    UnitColumns, UnitId, ValueColumn, Writer, absolute_path, respelt, signal_name,
};

same_type!(Result<u8>, std::result::Result<u8, Error>);
function!(signal_name: fn(i32) -> String);
function!(absolute_path: fn(&Unit, &SourceFile) -> PathBuf);
function!(respelt: fn(&BTreeMap<u8, Arc<Unit>>) -> BTreeMap<u8, Arc<Unit>>);

literal!(Batch { runs: Vec<Run>, units: Vec<UnitColumns> });
traits!(Batch: Clone, Debug, PartialEq, Send, Sync);
function!(Batch::from_records: fn(&[Record]) -> Batch);

literal!(OutcomeColumn { outcome: u32, runs: Bits });
traits!(OutcomeColumn: Clone, Debug, Eq, Send, Sync);

literal!(UnitColumns { unit: UnitId, outcomes: Vec<OutcomeColumn>, values: Vec<ValueColumn> });
traits!(UnitColumns: Clone, Debug, Eq, Send, Sync);

literal!(ValueColumn { outcome: u32, least: Vec<u64>, greatest: Vec<u64> });
traits!(ValueColumn: Clone, Debug, Eq, Send, Sync);

traits!(Bits: Clone, Debug, Default, Eq, Hash, Send, Sync);
function!(Bits::empty: fn(usize) -> Bits);
function!(Bits::full: fn(usize) -> Bits);
function!(Bits::from_fn: fn(usize, fn(usize) -> bool) -> Bits);
function!(Bits::words: fn(&Bits) -> &[u64]);
function!(Bits::insert: fn(&mut Bits, usize));
function!(Bits::contains: fn(&Bits, usize) -> bool);
function!(Bits::is_empty: fn(&Bits) -> bool);
function!(Bits::count: fn(&Bits) -> usize);
function!(Bits::count_within: fn(&Bits, &Bits) -> usize);
function!(Bits::unite: fn(&mut Bits, &Bits));
function!(Bits::intersect: fn(&mut Bits, &Bits));
function!(Bits::subtract: fn(&mut Bits, &Bits));
function!(Bits::iter: fn(&Bits) yields usize);

variants!(Error {
    Io { action: &'static str, path: PathBuf, cause: std::io::Error },
    Damaged { path: PathBuf, reason: String }, Newer { path: PathBuf, version: u32 },
    NotAStore(PathBuf), NotABinary(PathBuf), NotInstrumented(PathBuf), Stripped(PathBuf),
    ForeignBinary { path: PathBuf, id: ModuleId }, UnknownBuild { prefix: String, known: String },
    AmbiguousBuild { prefix: String, known: String }, MissingInput(String),
});
traits!(Error: Send, Sync, std::error::Error);

literal!(InvocationId { 0: u64 });
traits!(InvocationId: Copy, Debug, Display, Hash, Ord, Send, Sync);

literal!(ModuleId { 0: [u8; 16] });
traits!(ModuleId: Copy, Debug, Display, Hash, Ord, Send, Sync);

literal!(RunId { 0: [u8; 16] });
traits!(RunId: Copy, Debug, Display, FromStr, Hash, Ord, Send, Sync);
function!(RunId::random: fn() -> RunId);

literal!(UnitId { 0: u64 });
traits!(UnitId: Copy, Debug, Hash, Ord, Send, Sync);

literal!(Loose { processes: Vec<Record>, marked: Vec<Record> });
traits!(Loose: Debug, Default, Send, Sync);

literal!(Merged { runs: usize, added: usize, in_use: usize, warnings: Vec<String> });
traits!(Merged: Debug, Send, Sync);

traits!(Modules: Clone, Default, Send, Sync);
function!(Modules::read_dump: fn(&Modules, &[u8], &Path) -> Result<Record>);
function!(Modules::read_folder: fn(&Modules, &Path) -> Result<Loose>);
function!(Modules::read_process: fn(&Modules, &[u8], &[u8], &Path) -> Result<Vec<Record>>);
function!(Modules::new: fn() -> Modules);
function!(Modules::of_binary: fn(&Path) -> Result<Modules>);
function!(Modules::add_units: fn(&Modules, Vec<Unit>) -> ModuleId);
function!(Modules::ids: fn(&Modules) -> Vec<ModuleId>);
function!(Modules::units: fn(&Modules) -> BTreeMap<UnitId, Arc<Unit>>);
function!(Modules::unit: fn(&Modules, UnitId) -> Option<Arc<Unit>>);
function!(Modules::units_of: fn(&Modules, ModuleId) -> Vec<UnitId>);

traits!(Part: Send, Sync);
function!(Part::run_count: fn(&Part) -> usize);
function!(Part::runs: fn(&Part) -> Result<Vec<Run>>);
function!(Part::batch: fn(&Part) -> Result<Batch>);
function!(Part::records: fn(&Part, &Bits) -> Result<Vec<Record>>);

literal!(Extremes { outcome: u32, least: u64, greatest: u64, least_time: u64, greatest_time: u64 });
traits!(Extremes: Copy, Debug, Eq, Send, Sync);

literal!(Observations {
    unit: UnitId, outcomes: Vec<u32>, times: Vec<Times>, values: Vec<Extremes>,
});
traits!(Observations: Clone, Debug, Eq, Send, Sync);
function!(Observations::empty: fn(UnitId) -> Observations);

literal!(Record { run: Run, units: Vec<Observations>, failed_at: Option<u64> });
traits!(Record: Clone, Debug, PartialEq, Send, Sync);
function!(Record::combine: fn(Vec<Record>) -> Option<Record>);

literal!(Times { first: u64, last: u64 });
traits!(Times: Copy, Debug, Default, Eq, Send, Sync);

literal!(FailureRule { exit: bool, timeout: bool, killed: bool });
traits!(FailureRule: Copy, Debug, Default, Display, Eq, FromStr, Send, Sync);
const _: FailureRule = FailureRule::STRICTEST;
function!(FailureRule::judge: fn(FailureRule, &Run) -> Outcome);

variants!(Outcome { Passing, Failing, Excluded });
traits!(Outcome: Copy, Debug, Eq, Hash, Send, Sync);
function!(Outcome::name: fn(Outcome) -> &'static str);

literal!(Case { input: Option<Input>, args: Vec<OsString>, env: Vec<(OsString, OsString)> });
traits!(Case: Clone, Debug, Default, Eq, Hash, Send, Sync);

literal!(Crash {
    kind: String, stack: Vec<Frame>, allocated: Vec<Frame>, freed: Vec<Frame>, null_address: bool,
});
traits!(Crash: Clone, Debug, Default, Eq, Hash, Send, Sync);
function!(Crash::location: fn(&Crash) -> Option<&Location>);

variants!(Ending {
    Exit(i32), Signal(i32), Sanitizer, Timeout, Killed(i32), Marked { failed: bool }, Unfinished,
});
traits!(Ending: Copy, Debug, Eq, Hash, Send, Sync);
function!(Ending::name: fn(Ending) -> &'static str);
function!(Ending::status: fn(Ending) -> Option<i32>);
function!(Ending::is_crash: fn(Ending) -> bool);

literal!(Frame { module: ModuleId, address: u64, location: Option<Location> });
traits!(Frame: Clone, Debug, Eq, Hash, Send, Sync);

literal!(Input { path: Option<PathBuf>, length: u64, digest: u128 });
traits!(Input: Clone, Debug, Eq, Hash, Send, Sync);
const _: u64 = Input::MAX_STORED_BYTES;
function!(Input::new: fn(Option<PathBuf>, &[u8]) -> Input);

literal!(Invocation {
    command: Vec<OsString>, directory: PathBuf, timeout: Duration, expect: Option<PathBuf>,
    oracle: Option<OsString>, ctest: Option<PathBuf>,
});
traits!(Invocation: Clone, Debug, Eq, Hash, Send, Sync);
function!(Invocation::id: fn(&Invocation) -> InvocationId);

variants!(Judgement { Accepted, Rejected, Skipped, Absolved });
traits!(Judgement: Copy, Debug, Eq, Hash, Send, Sync);

literal!(Location { file: String, line: u32, column: u32, function: String });
traits!(Location: Clone, Debug, Hash, Ord, Send, Sync);

variants!(Origin { Field, Suite, Explored });
traits!(Origin: Copy, Debug, Eq, Hash, Send, Sync);
function!(Origin::name: fn(Origin) -> &'static str);

literal!(Replay { invocation: InvocationId, case: Case });
traits!(Replay: Clone, Debug, Eq, Send, Sync);

literal!(Run {
    id: RunId, name: String, started: u64, ending: Ending, judgement: Option<Judgement>,
    origin: Origin, modules: Arc<[ModuleId]>, crash: Option<Arc<Crash>>, weight: u32,
    replay: Option<Replay>,
});
traits!(Run: Clone, Debug, PartialEq, Send, Sync);
function!(Run::input: fn(&Run) -> Option<&Input>);

literal!(IndexedSite { file: &SourceFile, function: &Function, site: &Site });
traits!(IndexedSite: Copy, Send, Sync);

literal!(Sighting { predicates: BTreeMap<PredicateId, bool>, range: Option<(i128, i128)> });
traits!(Sighting: Debug, Default, Eq, Send, Sync);

traits!(SiteIndex: Send, Sync);
function!(SiteIndex::of: fn(&BTreeMap<UnitId, Arc<Unit>>) -> SiteIndex);
function!(SiteIndex::sites: fn(&SiteIndex) -> &[IndexedSite]);
function!(SiteIndex::sightings: fn(&SiteIndex, &Record) -> BTreeMap<usize, Sighting>);

literal!(Selection {
    build: Option<String>, binaries: Vec<PathBuf>, only: Option<HashSet<RunId>>, every_build: bool,
    rule: Option<FailureRule>,
});
traits!(Selection: Clone, Debug, Default, Send, Sync);

traits!(Snapshot: Send, Sync);
function!(Snapshot::store: fn(&Snapshot) -> &Store);
function!(Snapshot::rule: fn(&Snapshot) -> FailureRule);
function!(Snapshot::warnings: fn(&Snapshot) -> &[String]);
function!(Snapshot::verdicts: fn(&Snapshot) -> &[StoredVerdict]);
function!(Snapshot::units: fn(&Snapshot) -> &BTreeMap<UnitId, Arc<Unit>>);
function!(Snapshot::units_of: fn(&Snapshot, ModuleId) -> Vec<UnitId>);
function!(Snapshot::respell: fn(&Snapshot, &mut Crash));
function!(Snapshot::invocation: fn(&Snapshot, InvocationId) -> Option<&Invocation>);
function!(Snapshot::parts: fn(&Snapshot) -> &[Part]);
function!(Snapshot::runs: fn(&Snapshot) -> Result<Vec<Run>>);
function!(Snapshot::input: fn(&Snapshot, &Input) -> Result<Vec<u8>>);

traits!(Store: Clone, Debug, Send, Sync);
function!(Store::merge: fn(&Store, &[Store]) -> Result<Merged>);
function!(Store::snapshot: fn(&Store, &Selection) -> Result<Snapshot>);
function!(Store::open: fn(&str) -> Result<Store>);
function!(Store::create: fn(&str) -> Result<Store>);
function!(Store::path: fn(&Store) -> &Path);
function!(Store::rule: fn(&Store) -> Result<FailureRule>);
function!(Store::set_rule: fn(&Store, FailureRule) -> Result<()>);
function!(Store::verdicts: fn(&Store) -> Result<Vec<StoredVerdict>>);
function!(Store::add_verdicts: fn(&Store, &[StoredVerdict]) -> Result<()>);
function!(Store::save_input: fn(&Store, &str, &[u8]) -> Result<PathBuf>);
function!(Store::writer: fn(&Store, &Modules) -> Result<Writer>);

variants!(Change { Falsify, Invert, Increment, Decrement, Double, Halve });
traits!(Change: Copy, Debug, Eq, Hash, Send, Sync);

variants!(Finding { Cause, Gate, Bystander, Untested(String), Repair(Change) });
traits!(Finding: Clone, Debug, Eq, Send, Sync);

literal!(StoredVerdict {
    build: Vec<ModuleId>, predicate: PredicateId, failing_runs: Vec<RunId>, threshold: Option<u64>,
    finding: Finding, trial: Trial,
});
traits!(StoredVerdict: Clone, Debug, Eq, Send, Sync);
function!(StoredVerdict::change: fn(&StoredVerdict) -> Option<Change>);

literal!(Trial {
    failing_tried: u32,
    cured: u32,
    unchanged: u32,
    skipped_work: u32,
    passing_tried: u32,
    passing_changed: u32,
});
traits!(Trial: Copy, Debug, Default, Eq, Send, Sync);

traits!(Writer: Send, Sync);
function!(Writer::add_invocation: fn(&Writer, Invocation) -> Result<InvocationId>);
function!(Writer::add_invocation: fn(&Writer, &Invocation) -> Result<InvocationId>);
function!(Writer::add: fn(&Writer, Record, Option<&[u8]>) -> Result<()>);
function!(Writer::add: fn(&Writer, &Record, Option<&[u8]>) -> Result<()>);
function!(Writer::finish: fn(Writer) -> Result<()>);
