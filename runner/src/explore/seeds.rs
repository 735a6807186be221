//! Runs the user's own cases, and holds on to those that exploration starts from.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use culprit_analyzer::Signature;
use culprit_store::{Ending, FailureRule, Outcome, Record, RunId};

use crate::{CaseSource, Execution, NamedCase, Pool, Recorder, Result};

/// How many cases are held of each failure, and of those that pass: the smallest.
const SEEDS_OF_A_KIND: usize = 32;
/// But beyond the first, no more than fit in so many bytes.
const BYTES_OF_A_KIND: usize = 16 << 20;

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
        let can_vary =
            case.input.is_some() || !case.case.args.is_empty() || !case.case.env.is_empty();
        let is_seed = outcome != Outcome::Excluded && execution.recorded() && can_vary;
        let record = is_seed.then(|| execution.record.clone());
        recorder.map(|recorder| recorder.add(&case, execution)).transpose()?;
        if let Some(record) = record {
            let kind = (outcome == Outcome::Failing).then(|| Signature::of(&record.run));
            let mut held = held.lock().unwrap_or_else(PoisonError::into_inner);
            hold(held.entry(kind).or_default(), Seed { case, record });
        }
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

fn hold(alike: &mut Vec<Seed>, seed: Seed) {
    alike.push(seed);
    alike.sort_by_cached_key(|seed| {
        (seed.case.input.as_ref().map(Vec::len), seed.case.name.clone())
    });
    let mut bytes = 0;
    let fits = |seed: &&Seed| {
        bytes += seed.case.input.as_ref().map_or(0, Vec::len);
        bytes <= BYTES_OF_A_KIND
    };
    let fitting = alike.iter().take_while(fits).count();
    alike.truncate(fitting.clamp(1, SEEDS_OF_A_KIND));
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
