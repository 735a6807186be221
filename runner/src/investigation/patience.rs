//! Chooses how long a run may take before it counts as a hang, from the runs that end.
//!
//! Half of a hang's neighbours hang too, so under the user's limit a budget would buy a few runs.

use std::collections::HashSet;
use std::time::Duration;

use culprit_store::{Ending, Invocation, Record};

use super::context::Context;
use crate::explore::Seed;
use crate::{Error, Executor, Job, NamedCase, Result};

/// A run hangs if it takes this many times as long as the slowest that ended.
const MARGIN: u32 = 10;
/// Under this, the machine's load would invent hangs.
const SHORTEST: Duration = Duration::from_millis(100);
/// The longest that a part of a hanging input is given.
const LONGEST_PROBE: Duration = Duration::from_millis(400);
/// How many of the user's other cases are timed, and which shares of a hanging input, in eighths.
const TIMED_CASES: usize = 6;
const EIGHTHS: [usize; 4] = [0, 2, 4, 7];
/// Cut short, a hang must still do this share of all that it did in its full time.
const LEAST_SHARE: f64 = 0.98;

/// A limit within the invocation's. `hang` is a case that timed out, with its record if that is known.
/// Measuring stops at a `share` of the budget.
pub(super) fn time_limit(
    context: &Context,
    invocation: &Invocation,
    (hang, record): (&NamedCase, Option<&Record>),
    seeds: &[Seed],
    share: f64,
) -> Result<Duration> {
    let setup = context.setup(true, context.until(share));
    let unjudged = Invocation { expect: None, oracle: None, ..invocation.clone() };
    let mut executor = Executor::with_setup(&unjudged, setup.modules.clone(), &setup)?;
    let mut limit = SHORTEST;
    let mut measure = || {
        let ended = seeds.iter().rev().filter(|seed| seed.record.run.ending != Ending::Timeout);
        let whole = ended.take(TIMED_CASES).map(|seed| seed.case.job());
        let parts = hang.input.iter().flat_map(|input| {
            EIGHTHS.map(|eighths| Job {
                input: Some(&input[..input.len() * eighths / 8]),
                timeout: Some(LONGEST_PROBE.min(invocation.timeout)),
                ..Job::new(&hang.name, &hang.case)
            })
        });
        for job in whole.chain(parts) {
            let execution = executor.execute(&job)?;
            if execution.record.run.ending != Ending::Timeout {
                limit = limit.max(execution.elapsed * MARGIN);
            }
        }
        // A hang that begins after honest work must be given the time for that work.
        while let Some(full) = record.filter(|_| limit < invocation.timeout) {
            let cut = executor.execute(&Job { timeout: Some(limit), ..hang.job() })?;
            if share_done(&cut.record, full) >= LEAST_SHARE {
                break;
            }
            limit *= 4;
        }
        Ok(())
    };
    match measure() {
        Ok(()) | Err(Error::Stopped) => {}
        Err(error) => return Err(error),
    }
    // Few distinct limits, so that the same command has the same one from one time to the next.
    let steps = limit.div_duration_f64(SHORTEST).ceil() as u32;
    Ok((SHORTEST * steps.next_power_of_two()).min(invocation.timeout))
}

fn share_done(cut: &Record, full: &Record) -> f64 {
    let [cut, full] = [cut, full].map(|record| {
        let units = record.units.iter();
        units
            .flat_map(|it| it.outcomes.iter().map(|outcome| (it.unit, *outcome)))
            .collect::<HashSet<_>>()
    });
    1.0 - full.difference(&cut).count() as f64 / full.len().max(1) as f64
}
