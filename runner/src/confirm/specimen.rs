//! A case that can be experimented on, and how long a forced run of it may go on.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use culprit_format::control::Force;
use culprit_store::{Ending, Invocation};

use super::code::ticks;
use super::rig::Rig;
use crate::{Execution, Job, NamedCase, Result};

/// Forces, and which of the evaluations that they could alter to apply them to.
pub type Forcing<'a> = (&'a [Force], Range<u64>);

pub const EVERY_EVALUATION: Range<u64> = 0..u64::MAX;

/// A forced run may take this many times as many [`ticks`] as an unforced one, and some more.
const PATIENCE: u64 = 4;
const GRACE_TICKS: u64 = 2_000_000;
/// With no passing run, nothing says how far the program goes once it gets past the failure.
const UNKNOWN_TICKS: u64 = 10_000_000;
/// The wall clock only says when to look at a run's work: first after so many times the unforced
/// run's time and a little more, and then after so many times that.
const LONGER: u32 = 6;
const FIRST_LOOK: Duration = Duration::from_millis(30);
/// Hundreds of cases are held at once, so a larger file is read again for each run.
const MAX_HELD_BYTES: usize = 256 << 10;

/// With the index of its run among those that were asked for.
pub type Indexed = (usize, Arc<Specimen>);

/// A case, and how it runs unforced.
pub struct Specimen {
    pub invocation: Invocation,
    pub case: NamedCase,
    pub unforced: Execution,
    pub cost: Cost,
}

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub ticks: u64,
    pub time: Duration,
}

impl Cost {
    /// The most that any of these passing cases takes.
    pub fn usual<'a>(passing: impl Iterator<Item = &'a Specimen>) -> Self {
        let unknown = Self { ticks: UNKNOWN_TICKS, ..Self::default() };
        passing.map(|specimen| specimen.cost).reduce(Self::max).unwrap_or(unknown)
    }

    fn max(self, other: Self) -> Self {
        Self { ticks: self.ticks.max(other.ticks), time: self.time.max(other.time) }
    }
}

impl Specimen {
    pub fn new(invocation: Invocation, case: NamedCase, unforced: Execution) -> Self {
        let cost = Cost { ticks: work(&unforced), time: unforced.elapsed };
        Self { invocation, case, unforced, cost }
    }

    /// Runs a case so many times where it will be forced. `None` unless each is `as_expected`.
    pub fn check(
        rig: &mut Rig,
        (invocation, mut case): (Invocation, NamedCase),
        times: usize,
        as_expected: impl Fn(&Execution) -> bool,
    ) -> Result<Option<Self>> {
        case.input.take_if(|bytes| case.on_disk && bytes.len() > MAX_HELD_BYTES);
        let unforced = rig.execute(&invocation, &case.job())?;
        if !unforced.recorded()
            && invocation.ctest.is_none()
            && unforced.record.run.ending != Ending::Timeout
        {
            return Err(unforced.not_instrumented(&invocation));
        }
        if !as_expected(&unforced) {
            return Ok(None);
        }
        let mut this = Self::new(invocation, case, unforced);
        for _ in 1..times {
            let again = rig.execute(&this.invocation, &this.case.job())?;
            if !as_expected(&again) {
                return Ok(None);
            }
            // The first run also starts the fork server.
            this.cost.time = this.cost.time.min(again.elapsed);
        }
        Ok(Some(this))
    }

    /// A cured run may cost as much as a `usual` one.
    pub fn force(&self, rig: &mut Rig, forcing: Forcing, usual: Cost) -> Result<Execution> {
        self.run_like(rig, (&self.invocation, &self.case), forcing, usual)
    }

    /// Runs a case within this one's limits. A run that does too much work ends as a timeout, and
    /// one that is merely slow gets more time, so the machine's load decides nothing.
    pub fn run_like(
        &self,
        rig: &mut Rig,
        (invocation, case): (&Invocation, &NamedCase),
        (forces, force_window): Forcing,
        usual: Cost,
    ) -> Result<Execution> {
        let cost = self.cost.max(usual);
        let allowed = cost.ticks.saturating_mul(PATIENCE).saturating_add(GRACE_TICKS);
        let mut job = Job { forces, force_window, ..case.job() };
        let (mut timeout, mut done_before) = (cost.time * LONGER + FIRST_LOOK, None);
        loop {
            job.timeout = Some(timeout.min(self.invocation.timeout));
            let mut forced = rig.execute(invocation, &job)?;
            let done = work(&forced);
            if done > allowed {
                let run = &mut forced.record.run;
                (run.ending, run.judgement, run.crash) = (Ending::Timeout, None, None);
                return Ok(forced);
            }
            if forced.whole.as_ref().unwrap_or(&forced.record.run).ending != Ending::Timeout
                || timeout >= self.invocation.timeout
                || done_before == Some(done) && self.is_quick_now(rig, timeout / LONGER)?
            {
                return Ok(forced);
            }
            (timeout, done_before) = (timeout * LONGER, Some(done));
        }
    }

    /// Tells a run that is stuck where no probe is from one that the machine had no time for.
    fn is_quick_now(&self, rig: &mut Rig, timeout: Duration) -> Result<bool> {
        let job = Job { timeout: Some(timeout), ..self.case.job() };
        Ok(rig.execute(&self.invocation, &job)?.elapsed < timeout)
    }

    /// Whether a forced run ended and printed as the unforced one. `None` if the case does not end
    /// alike even unforced.
    pub fn behaves_as_before(&self, rig: &mut Rig, forced: &Execution) -> Result<Option<bool>> {
        let ending = |it: &Execution| (it.record.run.ending, it.record.run.judgement);
        let ends_alike = ending(forced) == ending(&self.unforced);
        // A framework prints how long each test took, and its verdict is all that counts.
        if ends_alike && (self.case.case.is_test() || forced.stdout == self.unforced.stdout) {
            return Ok(Some(true));
        }
        let again = rig.execute(&self.invocation, &self.case.job())?;
        if ending(&again) != ending(&self.unforced) {
            return Ok(None);
        }
        if !ends_alike || again.stdout == self.unforced.stdout {
            return Ok(Some(false));
        }
        // Its output differs from one executor to the next, or else from one run to the next.
        Ok(Some(
            forced.stdout == again.stdout
                || rig.execute(&self.invocation, &self.case.job())?.stdout != again.stdout,
        ))
    }
}

/// A run's [`ticks`], and its forced probes, which do not advance the clock.
fn work(execution: &Execution) -> u64 {
    let records = execution.marked.iter().chain([&execution.record]);
    records.map(ticks).max().unwrap_or(0).saturating_add(execution.forcible)
}
