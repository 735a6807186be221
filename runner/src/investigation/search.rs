//! The stages that add runs to the store: first the user's cases, then their neighbours.

use std::time::Instant;

use culprit_store::{FailureRule, Modules, Outcome, Record, Writer};

use super::context::{Context, Settings};
use super::event::{Event, Stage, Underway};
use crate::explore::{self, Exploration, Keeper, Progress, Seed, Sowing, explore, sow};
use crate::{CaseSource, NamedCase, Options, Pool, Recorder, Result, Stop, Suite, Tally};

pub(super) struct Search<'a> {
    context: &'a Context<'a>,
    suite: &'a Suite,
    rule: FailureRule,
    modules: Modules,
    writer: Writer,
}

impl<'a> Search<'a> {
    pub fn begin(context: &'a Context, suite: &'a Suite) -> Result<Self> {
        let modules = Modules::new();
        let (rule, writer) = (context.store.rule()?, context.store.writer(&modules)?);
        Ok(Self { context, suite, rule, modules, writer })
    }

    pub fn fails(&self, record: &Record) -> bool {
        self.rule.judge(&record.run) == Outcome::Failing
    }

    fn pool(&self, scratch: bool, stop: Stop) -> Result<Pool> {
        let Settings { options, workers, .. } = &self.context.settings;
        let options = Options { scratch, keep_output: true, stop, ..options.clone() };
        let workers = Pool::workers_for(self.suite, *workers);
        Pool::new(&self.suite.invocation, &self.modules, &options, workers)
    }

    /// Runs and stores the user's cases, until a share of the budget is gone.
    pub fn run(&self, share: f64, warnings: &mut Vec<String>) -> Result<(Sowing, Tally)> {
        let (sowing, recorder) = self.record(&self.suite.cases, share)?;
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
        let leaking = self.pool(false, self.context.until(share))?.map(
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
        let recorder =
            Recorder::new(&self.writer, &self.suite.invocation, self.rule).noting_output();
        let stage = Underway::begin(self.context.observer, Stage::Running, cases.len() as u64);
        let mut pool = self.pool(false, self.context.until(share))?;
        let sowing = sow(cases, &mut pool, Some(&recorder), self.rule, || stage.step())?;
        Ok((sowing, recorder))
    }

    /// As [`Self::run`], for cases whose runs are stored already.
    pub fn rerun(&self, share: f64) -> Result<Sowing> {
        let mut pool = self.pool(false, self.context.until(share))?;
        sow(&self.suite.cases, &mut pool, None, self.rule, || {})
    }

    /// Whether the case fails in each of up to `times` runs, which are not stored.
    pub fn repeat(&self, case: &NamedCase, times: usize, share: f64) -> Result<Vec<bool>> {
        self.pool(false, self.context.until(share))?.map(&vec![(); times], |executor, ()| {
            Ok(self.fails(&executor.execute(&case.job())?.record))
        })
    }

    /// Explores until a share of the budget is gone.
    pub fn explore(&self, seeds: &[Seed], share: f64) -> Result<Exploration> {
        let Context { store, observer, started, .. } = *self.context;
        let Settings { seed, runs, .. } = self.context.settings;
        let budget = self.context.share_of_budget(share).saturating_sub(started.elapsed());
        let stop = self.context.stop().clone();
        let settings = explore::Settings { seed, runs, budget, rule: self.rule, stop };
        self.writer.add_invocation(&self.suite.invocation)?;

        let began = Instant::now();
        let mut pool = self.pool(true, settings.stop.clone())?;
        let _stage = Underway::begin(observer, Stage::Exploring, runs.unwrap_or(budget.as_secs()));
        let mut report = |progress: &Progress| {
            let step = if runs.is_some() { progress.executed } else { began.elapsed().as_secs() };
            observer(Event::Explored { step, progress });
        };
        let keeper = Keeper::new(store, &self.writer, &self.modules).noting_output();
        explore(seeds, &mut pool, keeper, &settings, &mut report)
    }

    /// Makes the runs visible to readers.
    pub fn finish(self) -> Result<()> {
        Ok(self.writer.finish()?)
    }
}
