//! Runs the user's own cases, and holds on to those that exploration starts from.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use culprit_analyzer::Signature;
use culprit_store::{Ending, FailureRule, Outcome, Record, RunId};

use super::variant::Variant;
use crate::{CaseSource, Execution, NamedCase, Pool, Recorder, Result};

/// How many cases are held of each failure, and of those that pass: the smallest.
const SEEDS_OF_A_KIND: usize = 32;

/// A case that the user gave, and how it ran.
pub struct Seed {
    pub case: NamedCase,
    pub record: Record,
}

#[derive(Default)]
pub struct Sowing {
    /// Only cases that have something to vary.
    pub seeds: Vec<Seed>,
    /// Every run that the cases made.
    pub runs: Vec<RunId>,
    /// Whether a crash looks like corrupt memory, and no sanitizer was there to say so.
    pub corruption: bool,
}

/// Runs the cases, storing their runs if there is a `recorder`. `advance` is called after each.
pub fn sow(
    cases: &[CaseSource],
    pool: &mut Pool,
    recorder: Option<&Recorder>,
    rule: FailureRule,
    advance: impl Fn() + Sync,
) -> Result<Sowing> {
    let held = Mutex::new(BTreeMap::<Option<Signature>, Vec<Seed>>::new());
    let corruption = AtomicBool::new(false);
    let runs = pool.map(cases, |executor, source| {
        let case = source.load()?;
        let execution = executor.execute(&case.job())?;
        let ids: Vec<RunId> = execution
            .marked
            .iter()
            .chain([&execution.record])
            .map(|record| record.run.id)
            .collect();
        corruption.fetch_or(looks_corrupt(&execution), Ordering::Relaxed);
        let outcome = rule.judge(&execution.record.run);
        if outcome != Outcome::Excluded
            && execution.recorded()
            && Variant::of(&case) != Variant::default()
        {
            let kind = (outcome == Outcome::Failing).then(|| Signature::of(&execution.record.run));
            let mut held = held.lock().unwrap_or_else(PoisonError::into_inner);
            let alike = held.entry(kind).or_default();
            alike.push(Seed { case: case.clone(), record: execution.record.clone() });
            alike.sort_by_cached_key(|seed| {
                (seed.case.input.as_ref().map(Vec::len), seed.case.name.clone())
            });
            alike.truncate(SEEDS_OF_A_KIND);
        }
        recorder.map(|recorder| recorder.add(&case, execution)).transpose()?;
        advance();
        Ok(ids)
    })?;
    let mut seeds: Vec<_> =
        held.into_inner().unwrap_or_else(PoisonError::into_inner).into_values().flatten().collect();
    seek_leaks(&mut seeds, rule);
    Ok(Sowing { seeds, runs: runs.concat(), corruption: corruption.into_inner() })
}

/// Where a case leaked, its neighbours and those of the passing cases are checked for leaks. Those
/// of a crash are not, so that some can pass even if the program always leaks.
fn seek_leaks(seeds: &mut [Seed], rule: FailureRule) {
    if seeds.iter().any(|seed| seed.record.run.leaked()) {
        for Seed { case, record } in seeds {
            if record.run.leaked() || rule.judge(&record.run) == Outcome::Passing {
                case.case.seek_leaks();
            }
        }
    }
}

/// A fault at a wild address, or an abort by one of glibc's checks on the heap or the stack.
fn looks_corrupt(execution: &Execution) -> bool {
    const COMPLAINTS: [&str; 6] =
        ["free():", "malloc():", "realloc():", "corrupt", "smashing", "overflow detected"];
    let run = &execution.record.run;
    match run.ending {
        Ending::Signal(libc::SIGABRT) => {
            let errors = String::from_utf8_lossy(&execution.stderr);
            COMPLAINTS.iter().any(|complaint| errors.contains(complaint))
        }
        Ending::Signal(libc::SIGSEGV | libc::SIGBUS) => !run
            .crash
            .as_ref()
            .is_some_and(|crash| crash.null_address || crash.kind == "stack-overflow"),
        _ => false,
    }
}
