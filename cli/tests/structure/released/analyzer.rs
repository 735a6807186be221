//! `culprit_analyzer` as released.

use std::ffi::OsString;
use std::fmt::Debug;
use std::hash::Hash;
use std::path::PathBuf;

use culprit_analyzer::{
    Experiment, FactorRow, FactorTable, Falloff, Metric, Options, Plan, Signature, Wanted, analyze,
    describe_failure, explain, plan_experiments, report,
};
use culprit_format::control::Force;
use culprit_format::sites::{Kind, PredicateId, Role};
use culprit_store::{Change, Crash, Location, Result, Run, RunId, Snapshot, Trial, UnitId};

function!(analyze: fn(&Snapshot, &Options) -> Result<report::Report>);
function!(explain: fn(&Snapshot, &Options) -> Result<Option<[FactorTable; 2]>>);
function!(plan_experiments: fn(&Snapshot, &Options, Wanted) -> Result<Vec<Plan>>);
function!(describe_failure: fn(&Run) -> String);
same_type!(culprit_analyzer::report::Trial, culprit_store::Trial);
same_type!(culprit_analyzer::Error, culprit_store::Error);
same_type!(culprit_analyzer::Result<u8>, culprit_store::Result<u8>);

literal!(report::Report {
    metric: &'static str, warnings: Vec<String>, runs: report::RunCounts,
    predicates: Vec<report::RankedPredicate>, bugs: Vec<report::Bug>, lines: Vec<report::Suspect>,
    files: Vec<report::SourceVersion>, neighbours: Option<report::Neighbours>,
});
traits!(report::Report: Clone, Debug, PartialEq, Send, Sync);

literal!(report::Neighbours { smallest_failing: PathBuf, nearest_passing: Option<PathBuf> });
traits!(report::Neighbours: Clone, Debug, Eq, Send, Sync);

literal!(report::RunCounts { passing: u64, failing: u64, excluded: u64 });
traits!(report::RunCounts: Copy, Debug, Default, Eq, Send, Sync);

literal!(report::Counts {
    true_failing: u64,
    true_passing: u64,
    observed_failing: u64,
    observed_passing: u64,
});
traits!(report::Counts: Copy, Debug, Default, Eq, Send, Sync);

literal!(report::RankedPredicate {
    id: PredicateId, location: Location, kind: Kind, role: Role, text: String, score: f64,
    counts: report::Counts, importance: f64, increase: f64, increase_interval: (f64, f64),
    support: f64, distance: Option<f64>, verdict: report::Verdict, same_as: Option<PredicateId>,
    values: Option<report::ValueSpread>,
});
traits!(report::RankedPredicate: Clone, Debug, PartialEq, Send, Sync);

variants!(report::Verdict {
    Cause(Trial), Gate(Trial), Bystander(Trial), Untested(Option<String>),
});
traits!(report::Verdict: Clone, Debug, Eq, Send, Sync);
function!(report::Verdict::trial: fn(&report::Verdict) -> Option<Trial>);
function!(report::Verdict::name: fn(&report::Verdict) -> &'static str);

literal!(report::ValueSpread { threshold: i128, at_least: bool, bins: Vec<report::ValueBin> });
traits!(report::ValueSpread: Clone, Debug, Eq, Send, Sync);

literal!(report::ValueBin { least: i128, greatest: i128, failing: u64, passing: u64 });
traits!(report::ValueBin: Copy, Debug, Eq, Send, Sync);

literal!(report::Bug {
    failing: u64, incidental: bool, crash: Option<Crash>, other_crashes: Vec<(Location, u64)>,
    example: report::Example, confidence: report::Confidence, predicates: Vec<PredicateId>,
    counts: report::Counts, origins: Vec<report::ValueOrigin>, repairs: Vec<report::FoundRepair>,
    dismissed: Vec<PredicateId>,
});
traits!(report::Bug: Clone, Debug, PartialEq, Send, Sync);

variants!(report::Confidence { None, Weak, Strong });
traits!(report::Confidence: Copy, Debug, Ord, Send, Sync);

literal!(report::Example {
    run: RunId, name: String, failure: String, reproduction: Option<report::Reproduction>,
});
traits!(report::Example: Clone, Debug, Eq, Send, Sync);

literal!(report::Reproduction {
    directory: PathBuf, env: Vec<(OsString, OsString)>, command: Vec<OsString>,
    stdin: Option<PathBuf>,
});
traits!(report::Reproduction: Clone, Debug, Eq, Send, Sync);

literal!(report::ValueOrigin { location: Location, event: String });
traits!(report::ValueOrigin: Clone, Debug, Eq, Send, Sync);

literal!(report::FoundRepair { location: Location, change: String, trial: Trial });
traits!(report::FoundRepair: Clone, Debug, Eq, Send, Sync);

literal!(report::Suspect { location: Location, suspicion: f64, bug: usize, reason: String });
traits!(report::Suspect: Clone, Debug, PartialEq, Send, Sync);

literal!(report::SourceVersion { file: String, absolute: PathBuf, checksum: Option<[u8; 16]> });
traits!(report::SourceVersion: Clone, Debug, Eq, Send, Sync);

literal!(FactorRow { location: Location, logs: Vec<f64> });
traits!(FactorRow: Clone, Debug, Send, Sync);

literal!(FactorTable { factors: Vec<(&'static str, f64)>, rows: Vec<FactorRow> });
traits!(FactorTable: Clone, Debug, Send, Sync);

literal!(Options { metric: Metric, top: usize, include: Vec<PredicateId>, falloff: Falloff });
traits!(Options: Clone, Debug, Default, Send, Sync);

variants!(Wanted { Leading(usize), Named(&[PredicateId]) });
traits!(Wanted: Copy, Debug, Send, Sync);

variants!(Signature { Crash { file: String, line: u32 }, StackOverflow, Other(String) });
traits!(Signature: Clone, Debug, Hash, Ord, Send, Sync);
function!(Signature::of: fn(&Run) -> Signature);

literal!(Experiment {
    predicate: PredicateId, change: Option<Change>, threshold: Option<u64>,
    forces: std::result::Result<Vec<Force>, &'static str>, outcomes: Vec<(UnitId, u32)>,
    held_in: Vec<usize>, is_boundary: bool, counts_arguments: bool,
});
traits!(Experiment: Clone, Debug, Send, Sync);

literal!(Plan { failures: Vec<Run>, experiments: Vec<Experiment> });
traits!(Plan: Clone, Debug, Send, Sync);

literal!(Falloff { scale: f64, other_file: f64 });
traits!(Falloff: Copy, Debug, Default, PartialEq, Send, Sync);

variants!(Metric { Culprit, Importance, Proximity, Increase, Cbi, Ochiai, Tarantula, Dstar });
traits!(Metric: Copy, Debug, Default, Eq, Send, Sync);
const _: [Metric; 8] = Metric::ALL;
function!(Metric::name: fn(Metric) -> &'static str);
