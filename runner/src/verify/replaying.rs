//! Replaying one case, as often as it takes.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use culprit_store::{Ending, FailureRule, Invocation, Judgement, Modules, Outcome, Printed, Run};

use super::checked::{Checked, Standing};
use super::history::{History, is_same_build};
use super::tries::{Ended, Tries, Try};
use crate::ctest::Selection;
use crate::execute::names_workspace;
use crate::sanitizers::Tools;
use crate::{Execution, Executor, Replayer, Result};

/// A case is not tried again once it has had two tries and this much time.
const REPEAT_BUDGET: Duration = Duration::from_secs(10);

pub struct StoredCase<'a> {
    pub rule: FailureRule,
    /// One, or one for each test that the program marked.
    pub histories: Vec<History<'a>>,
}

pub struct Replaying<'a, 'r> {
    pub invocation: &'r Invocation,
    /// Those of the command's program.
    pub tools: Tools,
    /// Those that the replays loaded.
    pub modules: &'r Modules,
    pub case: &'r StoredCase<'a>,
}

impl<'a> Replaying<'a, '_> {
    /// `asked` is how often to try a case whose result is in doubt.
    pub fn check(
        &self,
        replayer: &Replayer,
        executor: &mut Executor,
        asked: Option<u32>,
    ) -> Result<Vec<Checked<'a>>> {
        let histories = &self.case.histories;
        let mut named = replayer.case(histories[0].run)?;
        if self.invocation.ctest.is_some() {
            named.name = Selection::of(&named.name, &named.case).run_name();
        }
        let mut execute = || {
            let execution = executor.execute(&named.job())?;
            // With no dumps, a sanitizer's report or a missing program would pass for a cure.
            let is_blind = !execution.recorded() && self.invocation.ctest.is_none();
            if is_blind && execution.record.run.ending != Ending::Timeout {
                return Err(execution.not_instrumented(self.invocation));
            }
            Ok(execution)
        };
        let mut execution = execute()?;
        let mut all: Vec<_> = histories
            .iter()
            .zip(self.tries(&execution))
            .map(|(it, now)| Tries::new(it, now))
            .collect();
        let (mut count, mut spent) = (1, execution.elapsed);
        let mut new = self.new_failures(&execution);
        loop {
            let wanted = all.iter().map(Tries::wanted).max().unwrap_or(1);
            let goes_on = match asked {
                Some(asked) => wanted > 1 && count < asked,
                None => count < wanted && (count < 2 || spent < REPEAT_BUDGET),
            };
            if !goes_on {
                break;
            }
            execution = execute()?;
            (count, spent) = (count + 1, spent + execution.elapsed);
            all.iter_mut().zip(self.tries(&execution)).for_each(|(tries, next)| tries.add(next));
            if new.is_empty() {
                new = self.new_failures(&execution);
            }
        }
        let known =
            all.into_iter().map(|tries| tries.conclude(self.invocation, |run| self.tools_in(run)));
        Ok(known.chain(new).collect())
    }

    /// The tools of the program and of each module of a replay. `None` if a module's file is gone.
    fn tools_in(&self, run: &Run) -> Option<Vec<Tools>> {
        let mut all = vec![self.tools];
        for &module in run.modules.iter() {
            let path = self.invocation.directory.join(self.modules.loaded_from(module)?);
            all.push(path.is_file().then(|| Tools::of(&path))?);
        }
        (!run.modules.is_empty()).then_some(all)
    }

    /// What the execution did for each history.
    fn tries(&self, execution: &Execution) -> Vec<Try> {
        let mut marked: HashMap<&str, &Run> = HashMap::new();
        for mark in execution.marked.iter().map(|mark| &mark.run) {
            let worst = marked.entry(&mark.name).or_insert(mark);
            if self.ended(mark) == Ended::Failing && self.ended(worst) != Ended::Failing {
                *worst = mark;
            }
        }
        let is_steady = self.invocation.ctest.is_none() && !names_workspace(&execution.stdout);
        let whole = Try {
            reason: execution.damage.clone(),
            printed: is_steady.then(|| Printed::of(&execution.stdout)),
            ..self.try_of(whole_of(execution))
        };
        let whole_fails = whole.ended == Ended::Failing;
        let try_for = |history: &History| match marked.get(history.run.name.as_str()) {
            // A CTest test and one of its marks may have one name.
            Some(mark) if self.invocation.ctest.is_none() || history.is_mark || !whole_fails => {
                self.try_of(mark)
            }
            None if history.is_mark && !whole_fails => {
                Try { ended: Ended::Absent, ..whole.clone() }
            }
            _ => whole.clone(),
        };
        self.case.histories.iter().map(try_for).collect()
    }

    /// A test that is new, or a failure outside the marks, has no earlier run of its own.
    fn new_failures(&self, execution: &Execution) -> Vec<Checked<'a>> {
        let histories = &self.case.histories;
        let fails = |run: &&Run| self.ended(run) == Ended::Failing;
        let marks = || execution.marked.iter().map(|mark| &mark.run);
        let mut names: HashSet<_> = histories.iter().map(|it| it.run.name.as_str()).collect();
        let mut new: Vec<_> =
            marks().filter(fails).filter(|it| names.insert(&it.name)).cloned().collect();

        let whole = whole_of(execution);
        let is_explained =
            marks().filter(fails).any(|it| whole.crash.is_none() || it.crash.is_some());
        let marked: HashSet<_> = marks().map(|mark| mark.name.as_str()).collect();
        let is_told = histories.iter().any(|it| !it.is_mark || !marked.contains(&*it.run.name));
        if fails(&whole) && !is_explained && !is_told {
            let name = match self.invocation.ctest {
                Some(_) => whole.name.clone(),
                None => self.invocation.command[0].to_string_lossy().into_owned(),
            };
            new.push(Run { name, ..whole.clone() });
        }
        let checked = |after: Run| Checked {
            before: histories[0].run,
            standing: Standing::NewlyFailing,
            failed_before: false,
            reason_before: None,
            reason_after: execution.damage.clone().filter(|_| after.id == whole.id),
            remark: None,
            tries: 1,
            failures: 1,
            is_broken: true,
            is_same_build: is_same_build(&histories[0].run.modules, &after.modules),
            lacks_output: false,
            after,
        };
        new.into_iter().map(checked).collect()
    }

    fn try_of(&self, run: &Run) -> Try {
        Try { run: run.clone(), ended: self.ended(run), reason: None, printed: None }
    }

    fn ended(&self, run: &Run) -> Ended {
        match (run.judgement, self.case.rule.judge(run)) {
            (Some(Judgement::Skipped), _) if self.invocation.ctest.is_some() => Ended::Absent,
            (Some(Judgement::Skipped), _) => Ended::Unjudged,
            (_, Outcome::Passing) => Ended::Passing,
            (_, Outcome::Failing | Outcome::Excluded) => Ended::Failing,
        }
    }
}

fn whole_of(execution: &Execution) -> &Run {
    execution.whole.as_ref().unwrap_or(&execution.record.run)
}
