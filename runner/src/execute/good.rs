//! Judges runs by what a good build does with the same case.

use std::sync::Arc;
use std::time::Duration;

use culprit_store::{Case, Ending, Input, Invocation, InvocationId, Modules, signal_name};

use super::answers::{Answer, Answers, Behaviour, Query};
use super::audited::Audited;
use super::ending::{FAULT_SIGNALS, SHELL_SIGNAL_BASE};
use super::given::Given;
use super::good_build::GoodBuild;
use super::job::Job;
use super::judge::{NOT_RUN_STATUSES, Ruling, one_line};
use super::setup::Setup;
use super::spellings::Spellings;
use super::worker::{MAX_ORACLE_OUTPUT_BYTES, Worker};
use crate::difference::Difference;
use crate::program::Program;
use crate::{Result, Stop};

/// A run that times out differs from the good build's if that took less than this share of the time.
const PROMPT_SHARE: f64 = 0.1;
/// A job's own limit suits a forked program, and the good build may be a script.
const LEAST_PATIENCE: Duration = Duration::from_millis(200);

/// A good build, ready to run. It always runs in the sandbox, so that it leaves nothing for the
/// program to find, and records into a store of its own.
pub struct Reference {
    runner: Audited,
    invocation: InvocationId,
    answers: Answers,
    /// Whether the program's runs are real, and so change what a later run finds.
    is_for_real_runs: bool,
}

impl Reference {
    /// `None` unless the invocation is judged by a good build.
    pub fn of(own: &Invocation, setup: &Setup) -> Result<Option<Self>> {
        let Some(good) = GoodBuild::of(own) else { return Ok(None) };
        let invocation = good.in_place_of(own);
        Program::find("the good build", &invocation.command[0], &invocation.directory)?;
        let (mut setup, is_for_real_runs) = (setup.clone(), !setup.options.scratch);
        (setup.options.scratch, setup.options.keep_output, setup.stack) = (true, true, None);
        if is_for_real_runs {
            setup.options.limits.output = MAX_ORACLE_OUTPUT_BYTES;
        }
        let mut worker = Worker::new(&invocation, Modules::new(), &setup)?;
        worker.keeps_spelling = is_for_real_runs;
        let (runner, answers) = (Audited::new(worker), setup.answers);
        Ok(Some(Self { runner, invocation: invocation.id(), answers, is_for_real_runs }))
    }

    pub fn set_stop(&mut self, stop: &Stop) {
        self.runner.set_stop(stop);
    }

    /// Comes before the program's run, so that both find the same files.
    pub fn prepare(&mut self, job: &Job) -> Result<()> {
        if self.is_for_real_runs {
            self.answer(&self.query(job)?, job)?;
        }
        Ok(())
    }

    /// What it prints, with paths as a run with these `spellings` has `printed` them.
    pub fn output(
        &mut self,
        job: &Job,
        printed: &[u8],
        spellings: &Spellings,
    ) -> Result<Option<Vec<u8>>> {
        let Answer::Ended(good) = self.answer(&self.query(job)?, job)? else { return Ok(None) };
        Ok(Some(good.spellings.respell(&good.stdout, printed, spellings).into()))
    }

    /// `None` if the run's ending speaks for itself.
    pub fn judge(
        &mut self,
        job: &Job,
        ending: Ending,
        printed: &[u8],
        spellings: &Spellings,
    ) -> Result<Option<Ruling>> {
        if matches!(ending, Ending::Killed(_) | Ending::Unfinished) {
            return Ok(None);
        }
        let query = self.query(job)?;
        let good = match self.answer(&query, job)? {
            Answer::Ended(good) => good,
            Answer::Late(limit) => {
                let seconds = limit.as_secs_f64();
                return Ok(Some(Ruling::skipped(format!(
                    "the good build had not ended after {seconds:.1} s"
                ))));
            }
            Answer::Useless(reason) => return Ok(Some(Ruling::skipped(reason))),
        };
        let status = match ending {
            Ending::Exit(status) => status,
            // A limit that is tighter than the user's may cut off a run that is merely slow.
            Ending::Timeout if job.timeout.is_none() => {
                let is_prompt =
                    good.elapsed < self.worker().invocation.timeout.mul_f64(PROMPT_SHARE);
                let reason = || Ruling::rejected("it does not end, and the good build does".into());
                return Ok(is_prompt.then(reason));
            }
            _ => return Ok(None),
        };
        let Some(difference) = difference(&good, status, printed, spellings) else {
            return Ok(Some(Ruling::ACCEPTED));
        };
        Ok(Some(match self.doubt(&query, job, &good, status)? {
            Some(doubt) => Ruling::skipped(doubt),
            None => Ruling::rejected(difference),
        }))
    }

    fn worker(&self) -> &Worker {
        &self.runner.worker
    }

    fn query(&self, job: &Job) -> Result<Query> {
        let given = Given::of(job)?;
        let input = given.map(|it| Input { path: it.original.map(Into::into), ..it.input });
        let case = Case { input, ..job.case.clone() };
        Ok(Query { invocation: self.invocation, case, keeps_spelling: self.is_for_real_runs })
    }

    fn answer(&mut self, query: &Query, job: &Job) -> Result<Answer> {
        let longest = self.worker().invocation.timeout;
        let limit = job.timeout.map_or(longest, |own| own.max(LEAST_PATIENCE.min(longest)));
        let is_enough = |known: &Answer| !matches!(known, Answer::Late(waited) if *waited < limit);
        if let Some(known) = self.answers.get(query).filter(is_enough) {
            return Ok(known);
        }
        let answer = self.run(job, limit)?;
        self.answers.remember(query, &answer);
        Ok(answer)
    }

    fn run(&mut self, job: &Job, timeout: Duration) -> Result<Answer> {
        let execution = self.runner.execute(&Job { timeout: Some(timeout), ..unforced(job) })?;
        let run = &execution.record.run;
        let what = match run.ending {
            Ending::Timeout => return Ok(Answer::Late(timeout)),
            // A script passes on the signal that ended the real program.
            Ending::Exit(status) if FAULT_SIGNALS.contains(&(status - SHELL_SIGNAL_BASE)) => {
                format!("dies of {}", signal_name(status - SHELL_SIGNAL_BASE))
            }
            Ending::Exit(status)
                if NOT_RUN_STATUSES.contains(&status)
                    && !execution.stderr.is_empty()
                    && !execution.recorded() =>
            {
                let errors = String::from_utf8_lossy(&execution.stderr);
                format!("cannot run: {}", one_line(errors.lines().next().unwrap_or_default()))
            }
            Ending::Exit(status) => {
                let (stdout, elapsed) = (execution.stdout, execution.elapsed);
                let spellings = self.worker().spellings();
                let good = Behaviour { status, stdout, spellings, elapsed, is_repeated: false };
                return Ok(Answer::Ended(Arc::new(good)));
            }
            Ending::Signal(signal) | Ending::Killed(signal) => {
                format!("dies of {}", signal_name(signal))
            }
            Ending::Sanitizer if run.leaked() => "leaks".into(),
            Ending::Sanitizer => "has a sanitizer's report".into(),
            Ending::Marked { .. } | Ending::Unfinished => "does not finish".into(),
        };
        Ok(Answer::Useless(format!("the good build {what}")))
    }

    /// Why a difference from the `good` behaviour shows nothing, if so. Most runs agree, so only
    /// those that differ pay for a second run.
    fn doubt(
        &mut self,
        query: &Query,
        job: &Job,
        good: &Behaviour,
        status: i32,
    ) -> Result<Option<String>> {
        if good.is_repeated {
            return Ok(None);
        }
        let doubt = match self.run(job, self.worker().invocation.timeout.max(good.elapsed * 2))? {
            Answer::Ended(again)
                if difference(good, again.status, &again.stdout, &again.spellings).is_none() =>
            {
                let may_be_denied = self.is_for_real_runs && ![0, status].contains(&good.status);
                may_be_denied.then(|| self.denial(job)).flatten()
            }
            _ => Some("the good build does not do the same each time".into()),
        };
        let repeated = || Answer::Ended(Arc::new(Behaviour { is_repeated: true, ..good.clone() }));
        self.answers.remember(query, &doubt.clone().map_or_else(repeated, Answer::Useless));
        Ok(doubt)
    }

    /// What the sandbox kept from it that the program was allowed, where that can be found out.
    fn denial(&self, job: &Job) -> Option<String> {
        let Worker { invocation, setup, .. } = self.worker();
        let denial = Worker::denials(invocation, setup, &unforced(job)).ok()?.into_iter().next()?;
        Some(format!("the good build fails in its sandbox, where it is denied {denial}"))
    }
}

fn unforced<'a>(job: &Job<'a>) -> Job<'a> {
    Job { input: job.input, on_disk: job.on_disk, ..Job::new(job.name, job.case) }
}

/// How a run that exited differs from the `good` one, as a clause.
fn difference(
    good: &Behaviour,
    status: i32,
    printed: &[u8],
    spellings: &Spellings,
) -> Option<String> {
    let wanted = good.spellings.respell(&good.stdout, printed, spellings);
    match Difference::first([&wanted, printed]) {
        Some(Difference { line, sides: [wanted, got] }) => Some(format!(
            "its output differs at line {line}: the good build has {wanted}, and it has {got}"
        )),
        None => (status != good.status)
            .then(|| format!("it exits with {status}, and the good build with {}", good.status)),
    }
}
