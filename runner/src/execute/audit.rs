//! Checks that a program does the same when it is forked as when it is started anew.

use std::time::Duration;

use culprit_store::Ending;

use super::job::Execution;

/// How many jobs are checked, after the first. That one is spawned, so a lone case runs only once.
const CHECKED_JOBS: u32 = 3;
/// No run of a check may take longer, and checking stops once all together have.
pub const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Forked,
    Spawned,
}

/// What to do with a job that a server could run.
#[derive(PartialEq, Eq)]
pub enum Turn {
    Spawn,
    Check,
    Trust,
}

#[derive(Default)]
pub struct Audit {
    jobs: u32,
    spent: Duration,
}

impl Audit {
    pub fn next_turn(&mut self) -> Turn {
        let earlier = self.jobs;
        self.jobs = earlier.saturating_add(1);
        match earlier {
            0 => Turn::Spawn,
            1..=CHECKED_JOBS if self.spent < PATIENCE => Turn::Check,
            _ => Turn::Trust,
        }
    }

    /// Runs one job both ways. Returns whether forking changed something that otherwise repeats.
    pub fn finds_difference<E>(
        &mut self,
        mut run: impl FnMut(Way) -> Result<Execution, E>,
    ) -> Result<bool, E> {
        let mut run = |way| run(way).inspect(|execution| self.spent += execution.elapsed);
        let spawned = run(Way::Spawned)?;
        if is_cut(&spawned) {
            return Ok(false);
        }
        // What a server's first child uses up, only its second misses.
        run(Way::Forked)?;
        let forked = likeness(&spawned, &run(Way::Forked)?);
        if !forked.contains(&false) {
            return Ok(false);
        }
        let repeats = likeness(&spawned, &run(Way::Spawned)?);
        Ok(repeats.into_iter().zip(forked).any(|(repeats, is_alike)| repeats && !is_alike))
    }
}

fn is_cut(execution: &Execution) -> bool {
    matches!(execution.record.run.ending, Ending::Timeout | Ending::Killed(_))
}

/// Whether two runs end alike, print alike, and take the same branches.
fn likeness(a: &Execution, b: &Execution) -> [bool; 3] {
    let [ours, theirs] =
        [a, b].map(|it| it.record.units.iter().map(|unit| (unit.unit, &unit.outcomes)));
    [a.record.run.ending == b.record.run.ending, a.stdout == b.stdout, ours.eq(theirs)]
}
