//! Questions about one run: `culprit why` and `culprit values`.
//!
//! The case is run twice, plainly and then traced, and the answer says so if the two differ.

mod choice;
mod error;
mod tracer;

use std::ffi::OsString;
use std::time::Duration;

use culprit_analyzer::describe_failure;
use culprit_analyzer::trace::{Contrast, Explanation, LineValues, Question, Trace, Visit};
use culprit_store::{FailureRule, Judgement, Outcome, Run, Selection, Store};

pub use error::Unanswered;

use crate::execute::{Execution, Setup, expected_file};
use crate::suite::{Suite, Target};
use crate::user_file::read_file;
use choice::{Stored, went_wrong};
use tracer::Subject;

/// The most events that a trace keeps unless told otherwise. They take about 4.5 GiB to answer from.
pub const DEFAULT_EVENTS: u64 = 1 << 27;

/// Which run to ask about.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Inquiry {
    /// With inputs, cases or a command, the first of those that fails. Otherwise a stored run.
    pub target: Target,
    /// A stored run's id or name, in place of the store's leading failure.
    pub run: Option<String>,
    /// The name of one of the target's tests or cases.
    pub test: Option<String>,
    /// In place of the store's.
    pub rule: Option<FailureRule>,
    pub setup: Setup,
    /// In place of [`DEFAULT_EVENTS`].
    pub most_events: Option<u64>,
}

/// An answer, with the run that it is about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer<T> {
    pub found: T,
    /// The case's name.
    pub case: String,
    /// How it failed, if it did.
    pub failure: Option<String>,
    /// The passing case that it was compared with.
    pub neighbour: Option<String>,
    pub events: u64,
    /// How long the traced run took.
    pub elapsed: Duration,
    /// Whether the traced run printed and ended as the plain one did.
    pub is_faithful: bool,
    pub warnings: Vec<String>,
}

/// A case that has been run plainly.
struct Chosen {
    subject: Subject,
    plain: Execution,
    rule: FailureRule,
    neighbour: Option<Subject>,
}

impl Inquiry {
    /// The chain behind the run's failure, or behind a value `at` a line.
    pub fn why(
        &self,
        store: &Store,
        at: Option<(Visit, Option<String>)>,
    ) -> Result<Answer<Explanation>, Unanswered> {
        let chosen = self.choose(store, at.is_some())?;
        let run = &chosen.plain.record.run;
        if at.is_none() && !went_wrong(run, chosen.rule) {
            return Err(Unanswered::NothingFails(format!("{:?}", chosen.subject.case.name)));
        }
        // First, so that the two traces are never in memory together.
        let contrast = chosen.neighbour.as_ref().and_then(|it| self.contrast(it, chosen.rule));
        let mut answer = self.ask(&chosen, |trace, traced, warnings| {
            let question = match at {
                Some((visit, expression)) => Question::Value { visit, expression },
                None => question_about(&chosen, trace, traced, warnings)?,
            };
            Ok(trace.explain(&question, contrast.as_ref())?)
        })?;
        answer.neighbour = contrast.and(chosen.neighbour).map(|neighbour| neighbour.case.name);
        Ok(answer)
    }

    /// What a line read and wrote at each visit: of more than `most`, at the first and the last.
    pub fn values(
        &self,
        store: &Store,
        line: &Visit,
        most: u64,
    ) -> Result<Answer<LineValues>, Unanswered> {
        self.ask(&self.choose(store, true)?, |trace, _, _| Ok(trace.values(line, most)?))
    }

    fn choose(&self, store: &Store, may_pass: bool) -> Result<Chosen, Unanswered> {
        let Target { inputs, cases, ctest, command, .. } = &self.target;
        let names_cases = !inputs.is_empty() || cases.is_some() || ctest.is_some();
        // With `@@` and no input, the command stands in for a stored run's.
        let is_whole = !command.is_empty() && !crate::execute::names_input(command);
        let is_given = self.run.is_none() && (names_cases || is_whole);
        let snapshot = store.snapshot(&Selection { rule: self.rule, ..Selection::default() })?;
        let replaced: &[OsString] = if is_given { &[] } else { command };
        let (stored, rule) = (Stored::new(&snapshot, replaced)?, snapshot.rule());
        let (subject, plain) = if is_given {
            let suite =
                Suite::new(&Target { store: Some(store.path().into()), ..self.target.clone() })?;
            choice::from_suite(&suite, self.test.as_deref(), rule, &self.setup)?
        } else {
            let subject = match self.run.as_ref().or(self.test.as_ref()) {
                Some(name) => stored.named(name)?,
                None => stored.leading(may_pass)?,
            };
            let plain = subject.run(&self.setup)?;
            (subject, plain)
        };
        if !plain.recorded() {
            return Err(plain.not_instrumented(&subject.invocation).into());
        }
        let neighbour =
            went_wrong(&plain.record.run, rule).then(|| stored.neighbour(&subject)).flatten();
        Ok(Chosen { subject, plain, rule, neighbour })
    }

    fn trace(
        &self,
        subject: &Subject,
        plain: &Execution,
    ) -> Result<(Trace, Execution), Unanswered> {
        subject.trace(plain, &self.setup, self.most_events.unwrap_or(DEFAULT_EVENTS))
    }

    /// `None` if the neighbour no longer passes.
    fn contrast(&self, neighbour: &Subject, rule: FailureRule) -> Option<Contrast> {
        let (trace, traced) = self.trace(neighbour, &neighbour.run(&self.setup).ok()?).ok()?;
        (rule.judge(&traced.record.run) == Outcome::Passing).then(|| Contrast::new(trace))
    }

    fn ask<T>(
        &self,
        chosen: &Chosen,
        find: impl FnOnce(&Trace, &Execution, &mut Vec<String>) -> Result<T, Unanswered>,
    ) -> Result<Answer<T>, Unanswered> {
        let (trace, traced) = self.trace(&chosen.subject, &chosen.plain)?;
        let mut warnings = Vec::from_iter(difference(&chosen.plain, &traced));
        let (is_faithful, run) = (warnings.is_empty(), &traced.record.run);
        warnings.extend(trace.cut());
        if chosen.neighbour.iter().chain([&chosen.subject]).any(|it| it.is_made_up) {
            warnings.extend(self.setup.sandbox.warning());
        }
        Ok(Answer {
            found: find(&trace, &traced, &mut warnings)?,
            case: chosen.subject.case.name.clone(),
            failure: went_wrong(run, chosen.rule).then(|| describe_failure(run)),
            neighbour: None,
            events: trace.event_count(),
            elapsed: traced.elapsed,
            is_faithful,
            warnings,
        })
    }
}

/// What to ask of a run that went wrong.
fn question_about(
    chosen: &Chosen,
    trace: &Trace,
    traced: &Execution,
    warnings: &mut Vec<String>,
) -> Result<Question, Unanswered> {
    let (Subject { invocation, case, .. }, run) = (&chosen.subject, &traced.record.run);
    let ending = Question::Ending {
        is_stack_overflow: run.crash.as_ref().is_some_and(|crash| crash.kind == "stack-overflow"),
    };
    // Twins have no lines, so the stack is the plain run's.
    let plain = &chosen.plain.record.run;
    if let Some(leak) = plain.crash.as_ref().filter(|_| plain.leaked()) {
        let places = leak.stack.iter().filter_map(|frame| frame.location.as_ref());
        return Ok(Question::Leak { lines: places.map(|it| it.line).collect() });
    }
    if run.crash.is_some()
        || run.judgement != Some(Judgement::Rejected)
        || invocation.ctest.is_some()
    {
        return Ok(ending);
    }
    let Some(folder) = &invocation.expect else {
        warnings.push(
            "An oracle does not say which byte is wrong, so this is the chain behind the run's end. \
             Give --expect, or --at the line that prints it.".into(),
        );
        return Ok(ending);
    };
    if trace.output_bytes() != traced.stdout.len() as u64 {
        warnings.push(
            "Some of the output was printed by code that is not instrumented, so the wrong byte \
             cannot be placed, and this is the chain behind the run's end. Ask --at the line that \
             prints it."
                .into(),
        );
        return Ok(ending);
    }
    let input = case.case.input.as_ref().and_then(|input| input.path.as_deref());
    let expected = read_file(&expected_file(folder, &case.name, input)?)?;
    let offset = expected.iter().zip(&traced.stdout).take_while(|(a, b)| a == b).count();
    Ok(Question::Output { offset: offset as u64 })
}

/// How a traced run differs from the plain one, if it does.
fn difference(plain: &Execution, traced: &Execution) -> Option<String> {
    let kind = |run: &Run| (run.ending, run.crash.as_ref().map(|crash| crash.kind.clone()));
    let ending = |run: &Run| describe_failure(&Run { judgement: None, ..run.clone() });
    let (before, after) = (&plain.record.run, &traced.record.run);
    let what = if kind(before) != kind(after) {
        format!("ended with {}, and the plain run with {}", ending(after), ending(before))
    } else if plain.stdout != traced.stdout && before.ending != culprit_store::Ending::Timeout {
        "printed something other than the plain run".into()
    } else {
        return None;
    };
    Some(format!(
        "The traced run {what}, so this may not be the same failure. The program depends on chance, \
         addresses or undefined behaviour; remove the chance, or try another -O level or a sanitizer."
    ))
}
