//! Which of a suite's cases a question is about, and which passing test it is compared with.

use std::time::{Duration, Instant};

use culprit_store::{Ending, FailureRule, Observations, Outcome, Record, Run};

use super::error::Unanswered;
use super::tracer::Subject;
use crate::execute::{Execution, Setup};
use crate::pool::Pool;
use crate::suite::naming::{is_named, unknown};
use crate::suite::{CaseSource, Suite};

/// How long a program's other tests are run, for each thing that is to be learnt from them.
pub const PATIENCE: Duration = Duration::from_secs(10);

/// Whether a run is worth asking about. One that plainly goes wrong needs no rule to say so.
pub fn went_wrong(run: &Run, rule: FailureRule) -> bool {
    match rule.judge(run) {
        Outcome::Failing => true,
        _ => run.judgement.is_none() && matches!(run.ending, Ending::Exit(1..) | Ending::Timeout),
    }
}

/// The first of a suite's cases that fails, or else that goes wrong, or else the first.
pub fn from_suite(
    suite: &Suite,
    name: Option<&str>,
    rule: FailureRule,
    setup: &Setup,
) -> Result<(Subject, Execution), Unanswered> {
    let mut fallback = None;
    for source in suite.cases.iter().filter(|it| name.is_none_or(|name| is_named(it.name(), name)))
    {
        let subject = Subject {
            invocation: suite.invocation.clone(),
            case: source.load()?,
            is_made_up: false,
        };
        let plain = subject.run(setup)?;
        if rule.judge(&plain.record.run) == Outcome::Failing {
            return Ok((subject, plain));
        }
        let is_wrong = |plain: &Execution| went_wrong(&plain.record.run, rule);
        if fallback.as_ref().is_none_or(|(_, earlier)| is_wrong(&plain) && !is_wrong(earlier)) {
            fallback = Some((subject, plain));
        }
    }
    let names = suite.cases.iter().map(CaseSource::name);
    fallback.ok_or_else(|| unknown(name.unwrap_or_default(), names).into())
}

/// Of a suite of tests, the passing one that does most of what the `failing` one did, and least else.
pub fn nearest_test(
    suite: &Suite,
    failing: &Execution,
    rule: FailureRule,
    setup: &Setup,
) -> crate::Result<Option<Subject>> {
    if !suite.is_of_tests() || !went_wrong(&failing.record.run, rule) {
        return Ok(None);
    }
    let mut setup = setup.clone();
    setup.options.stop = setup.options.stop.with_deadline(Instant::now() + PATIENCE);
    let mut pool = Pool::with_setup(&suite.invocation, &setup.modules, &setup, 1)?;
    let others: Vec<_> =
        suite.cases.iter().filter(|it| it.name() != failing.record.run.name).collect();
    let likenesses = pool.map(&others, |executor, source| {
        let Execution { record, .. } = executor.execute(&source.load()?.job())?;
        let passes = rule.judge(&record.run) == Outcome::Passing;
        Ok(if passes { shared_coverage(&failing.record, &record) } else { 0.0 })
    })?;
    let nearest = others.into_iter().zip(likenesses).rev().max_by(|a, b| a.1.total_cmp(&b.1));
    let Some((source, _)) = nearest.filter(|(_, likeness)| *likeness > 0.0) else {
        return Ok(None);
    };
    Ok(Some(Subject {
        invocation: suite.invocation.clone(),
        case: source.load()?,
        is_made_up: false,
    }))
}

/// Of the outcomes that either run had, the share that both had.
pub fn shared_coverage(first: &Record, second: &Record) -> f64 {
    let shared_with_second = |own: &Observations| {
        let other =
            &second.units[second.units.binary_search_by_key(&own.unit, |it| it.unit).ok()?];
        Some(own.outcomes.iter().filter(|it| other.outcomes.binary_search(it).is_ok()).count())
    };
    let shared: usize = first.units.iter().filter_map(shared_with_second).sum();
    let all: usize = first.units.iter().chain(&second.units).map(|it| it.outcomes.len()).sum();
    shared as f64 / (all - shared).max(1) as f64
}
