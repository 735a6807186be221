//! The stages that add runs to the store: first the user's cases, then their neighbours.

use std::path::Path;
use std::time::Instant;

use culprit_store::{FailureRule, Invocation, Modules, Outcome, Record, Writer};

use super::context::{Context, Settings};
use super::denied;
use super::event::{Event, Stage, Underway};
use super::impasse::Unreliable;
use crate::explore::{
    self, Exploration, Keeper, Progress, Seed, Sowing, Sufficiency, explore_until, sow,
};
use crate::{CaseSource, Error, GoodBuild, NamedCase, Pool, Recorder, Result, Stop, Suite, Tally};

/// A few copies of an input are held in memory at once.
const MAX_INPUT_BYTES: u64 = 256 << 20;
/// Exploring has taken long after so many times its least share of the budget.
const LONG_WAIT: f64 = 1.3;

pub(super) struct Search<'a> {
    context: &'a Context<'a>,
    suite: &'a Suite,
    rule: FailureRule,
    modules: Modules,
    writer: Writer,
}

impl<'a> Search<'a> {
    pub fn begin(context: &'a Context, suite: &'a Suite) -> Result<Self> {
        suite.cases.iter().filter_map(CaseSource::path).try_for_each(refuse_if_too_large)?;
        let modules = context.settings.setup.modules.clone();
        let (rule, writer) = (context.store.rule()?, context.store.writer(&modules)?);
        Ok(Self { context, suite, rule, modules, writer })
    }

    pub fn fails(&self, record: &Record) -> bool {
        self.rule.judge(&record.run) == Outcome::Failing
    }

    /// Drops the seeds that neither pass nor fail.
    pub fn weed(&self, seeds: &mut Vec<Seed>) {
        seeds.retain(|seed| self.rule.judge(&seed.record.run) != Outcome::Excluded);
    }

    /// `copied` is the size of the largest input that every worker may be given at once.
    fn pool(&self, experiments: bool, stop: Stop, copied: usize) -> Result<Pool> {
        let workers = Pool::workers_for(self.suite, self.context.settings.workers);
        let setup = self.context.setup(experiments, stop);
        Pool::with_setup(
            &self.suite.invocation,
            &self.modules,
            &setup,
            Pool::affordable(workers, copied as u64),
        )
    }

    /// Runs and stores the user's cases, until a share of the budget is gone.
    pub fn run(&self, share: f64, warnings: &mut Vec<String>) -> Result<(Sowing, Tally)> {
        let (sowing, recorder) = self.record(&self.suite.cases, share)?;
        recorder.check_test(true)?;
        if self.context.settings.setup.test.is_none() && recorder.tally().failing > 1 {
            let advice = |tests| format!("{tests}. `--test NAME` studies one of them alone.");
            warnings.extend(recorder.failing_tests().map(advice));
        }
        warnings.extend(recorder.warnings().into_iter().map(|warning| warning + "."));
        Ok((sowing, recorder.finish()?))
    }

    /// Runs the cases again if they were not checked for leaks and can be, and stores them if any
    /// leaks.
    pub fn run_for_leaks(&self, share: f64) -> Result<Option<(Sowing, Tally)>> {
        let tools = self.suite.tools();
        if !tools.leak_sanitizer || tools.libfuzzer {
            return Ok(None);
        }
        let leaking = self.pool(false, self.context.until(share), 0)?.map(
            &self.suite.cases,
            |executor, source| {
                let mut case = source.load()?;
                case.case.seek_leaks();
                let leaked = executor.execute(&case.job())?.record.run.leaked();
                Ok(leaked.then_some(case))
            },
        )?;
        let mut cases = Vec::new();
        let mut clean = Vec::new();
        for (source, leaking) in self.suite.cases.iter().zip(leaking) {
            match leaking {
                Some(case) => cases.push(CaseSource::Listed(case)),
                None => clean.push(source.clone()),
            }
        }
        if cases.is_empty() {
            return Ok(None);
        }
        cases.extend(clean);
        let (sowing, recorder) = self.record(&cases, share)?;
        Ok(Some((sowing, recorder.finish()?)).filter(|(_, tally)| tally.failing > 0))
    }

    fn record(&self, cases: &[CaseSource], share: f64) -> Result<(Sowing, Recorder<'_>)> {
        let recorder = Recorder::new(&self.writer, &self.suite.invocation, self.rule)
            .noting_output()
            .about(self.context.settings.setup.test.as_deref());
        let stage = Underway::begin(self.context.observer, Stage::Running, cases.len() as u64);
        let mut pool = self.pool(false, self.context.until(share), 0)?;
        // These endings may yet be taken for the failure.
        let held = FailureRule { exit: true, timeout: true, ..self.rule };
        let sowing = sow(cases, &mut pool, Some(&recorder), held, || stage.step())?;
        Ok((sowing, recorder))
    }

    /// As [`Self::run`], for cases whose runs are stored already.
    pub fn rerun(&self, share: f64) -> Result<Sowing> {
        let mut pool = self.pool(false, self.context.until(share), 0)?;
        sow(&self.suite.cases, &mut pool, None, self.rule, || {})
    }

    /// Whether the case fails in each of up to `times` runs, which are not stored.
    pub fn repeat(&self, case: &NamedCase, times: usize, share: f64) -> Result<Vec<bool>> {
        self.pool(false, self.context.until(share), length(case))?
            .map(&vec![(); times], |executor, ()| {
                Ok(self.fails(&executor.execute(&case.job())?.record))
            })
    }

    /// Explores until a share of the budget is gone or, once the `least` share is, the runs suffice.
    pub fn explore(&self, seeds: &[Seed], least: f64, share: f64) -> Result<Exploration> {
        let Context { store, observer, started, .. } = *self.context;
        let Settings { seed, runs, .. } = self.context.settings;
        let budget = self.context.share_of_budget(share).saturating_sub(started.elapsed());
        let stop = self.context.stop().clone();
        let settings = explore::Settings { seed, runs, budget, rule: self.rule, stop };
        self.writer.add_invocation(&self.suite.invocation)?;

        let began = Instant::now();
        let largest = seeds.iter().map(|seed| length(&seed.case)).max().unwrap_or(0);
        let mut pool = self.pool(true, settings.stop.clone(), largest)?;
        let _stage = Underway::begin(observer, Stage::Exploring, runs.unwrap_or(budget.as_secs()));
        let mut report = |progress: &Progress| {
            let step = if runs.is_some() { progress.executed } else { began.elapsed().as_secs() };
            observer(Event::Explored { step, progress });
        };
        let keeper = Keeper::new(store, &self.writer, &self.modules).noting_output();
        let not_before = started + self.context.share_of_budget(least);
        let impatient = began + self.context.share_of_budget(least * LONG_WAIT);
        let sufficiency = runs.is_none().then_some(Sufficiency { not_before, impatient });
        explore_until(sufficiency, seeds, &mut pool, keeper, &settings, &mut report)
    }

    /// The first case that did not fail in the same way each time, if there is one.
    pub fn unreliable(
        &self,
        exploration: &Exploration,
        seeds: &[Seed],
    ) -> Result<Option<Unreliable>> {
        let Some((name, repeats, tries)) = exploration.unreliable.first().cloned() else {
            return Ok(None);
        };
        let seed = seeds.iter().find(|seed| repeats == 0 && seed.case.name == name);
        let explain =
            |seed: &Seed| denied::explain(self.context, &self.suite.invocation, &seed.case);
        let denied = seed.map(explain).transpose()?.flatten();
        Ok(Some(Unreliable { name, repeats, tries, denied }))
    }

    /// Makes the runs visible to readers.
    pub fn finish(self) -> Result<()> {
        Ok(self.writer.finish()?)
    }
}

/// Whether a made-up input has a right answer.
pub(super) fn judges_any_input(invocation: &Invocation) -> bool {
    invocation.expect.is_none() || GoodBuild::of(invocation).is_some()
}

fn length(case: &NamedCase) -> usize {
    case.input.as_ref().map_or(0, Vec::len)
}

/// Before any case runs, so that the refusal does not come late in the budget.
fn refuse_if_too_large(path: &Path) -> Result<()> {
    if path.metadata().is_ok_and(|about| about.len() > MAX_INPUT_BYTES) {
        return Err(Error::TooLarge { path: path.into(), limit: MAX_INPUT_BYTES });
    }
    Ok(())
}
