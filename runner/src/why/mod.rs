//! Questions about one run: `culprit why` and `culprit values`.
//!
//! The case is run twice, plainly and then traced, and the answer says so if the two differ.

mod choice;
mod endless;
mod error;
mod faithfulness;
mod good_run;
mod question;
mod rejection;
mod stored;
mod tracer;

use std::ffi::OsString;
use std::time::Duration;

use culprit_analyzer::trace::{self, Contrast, Explanation, LineValues, Question, Trace, Visit};
use culprit_analyzer::{FactorTable, describe_failure};
use culprit_store::{FailureRule, Selection, Store, TestRules};

pub use error::Unanswered;
pub(crate) use faithfulness::difference;
pub(crate) use question::question_about;
pub use tracer::DEFAULT_EVENTS;
pub(crate) use tracer::Subject;

use self::choice::went_wrong;
use self::stored::Stored;
use crate::execute::{Execution, GoodBuild, Setup};
use crate::suite::{CaseSource, Suite, Target};

/// Unless the user says otherwise, a run that takes longer hangs. No trace could hold it whole.
const LONGEST_RUN: Duration = Duration::from_secs(20);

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
    /// Whether it was compared with the good build's run instead.
    pub has_good_trace: bool,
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
    test_rules: TestRules,
}

impl Inquiry {
    /// The chain behind the run's failure, or behind a value `at` a line.
    pub fn why(
        &self,
        store: &Store,
        at: Option<(Visit, Option<String>)>,
    ) -> Result<Answer<Explanation>, Unanswered> {
        self.examine(store, at, Trace::explain)
    }

    /// The factors that order the lines of [`Self::why`].
    pub fn factors(
        &self,
        store: &Store,
        at: Option<(Visit, Option<String>)>,
    ) -> Result<Answer<FactorTable>, Unanswered> {
        self.examine(store, at, Trace::factors)
    }

    fn examine<T>(
        &self,
        store: &Store,
        at: Option<(Visit, Option<String>)>,
        find: fn(&Trace, &Question, Option<&Contrast>) -> trace::Result<T>,
    ) -> Result<Answer<T>, Unanswered> {
        let chosen = self.choose(store, at.is_some())?;
        let run = &chosen.plain.record.run;
        if at.is_none() && !went_wrong(run, chosen.rule) {
            return Err(Unanswered::NothingFails(format!("{:?}", chosen.subject.case.name)));
        }
        // First, so that the two traces are never in memory together.
        let contrast = chosen
            .neighbour
            .as_ref()
            .and_then(|it| it.contrast(&self.setup, chosen.rule, self.most_events()));
        let mut good = None;
        let mut answer = self.ask(&chosen, |trace, traced, warnings| {
            let question = match at {
                Some((visit, expression)) => Question::Value { visit, expression },
                None => {
                    let Chosen { subject, plain, .. } = &chosen;
                    question_about(subject, plain, traced, &self.setup, warnings)?
                }
            };
            good = chosen.subject.good_contrast(trace, &self.setup, self.most_events());
            Ok(find(trace, &question, good.as_ref().or(contrast.as_ref()))?)
        })?;
        answer.has_good_trace = good.is_some();
        let neighbour = contrast.and(chosen.neighbour).filter(|_| good.is_none());
        answer.neighbour = neighbour.map(|neighbour| neighbour.case.name);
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
        let mut neighbour = None;
        let (subject, plain) = if is_given {
            let mut suite =
                Suite::new(&Target { store: Some(store.path().into()), ..self.target.clone() })?;
            suite.split_tests(&self.setup, choice::PATIENCE)?;
            let (subject, plain) = self.first_wrong(&mut suite, rule, may_pass)?;
            neighbour = choice::nearest_test(&suite, &plain, rule, &self.setup)?;
            (subject, plain)
        } else {
            let mut subject = match self.run.as_ref().or(self.test.as_ref()) {
                Some(name) => stored.named(name)?,
                None => stored.leading(may_pass)?,
            };
            subject.invocation =
                GoodBuild::judging(&subject.invocation, self.target.oracle.as_deref());
            let plain = subject.run(&self.setup)?;
            (subject, plain)
        };
        if !plain.recorded() {
            return Err(plain.not_instrumented(&subject.invocation).into());
        }
        let neighbour = went_wrong(&plain.record.run, rule)
            .then(|| neighbour.or_else(|| stored.neighbour(&subject)))
            .flatten();
        Ok(Chosen { subject, plain, rule, neighbour, test_rules: snapshot.test_rules().clone() })
    }

    /// If no case goes wrong as it is, and the program can report leaks, they are looked for.
    fn first_wrong(
        &self,
        suite: &mut Suite,
        rule: FailureRule,
        may_pass: bool,
    ) -> Result<(Subject, Execution), Unanswered> {
        if self.target.timeout.is_none()
            && suite.invocation.ctest.is_none()
            && !suite.reports_hangs()
        {
            suite.invocation.timeout = suite.invocation.timeout.min(LONGEST_RUN);
        }
        let first = choice::from_suite(suite, self.test.as_deref(), rule, &self.setup)?;
        if may_pass || went_wrong(&first.1.record.run, rule) || !suite.tools().leak_sanitizer {
            return Ok(first);
        }
        for source in &mut suite.cases {
            let mut case = source.load()?;
            case.case.seek_leaks();
            *source = CaseSource::Listed(case);
        }
        choice::from_suite(suite, self.test.as_deref(), rule, &self.setup)
    }

    fn most_events(&self) -> u64 {
        self.most_events.unwrap_or(DEFAULT_EVENTS)
    }

    fn ask<T>(
        &self,
        chosen: &Chosen,
        find: impl FnOnce(&Trace, &Execution, &mut Vec<String>) -> Result<T, Unanswered>,
    ) -> Result<Answer<T>, Unanswered> {
        let (trace, traced) = chosen.subject.trace(
            &chosen.plain,
            &self.setup,
            &chosen.test_rules,
            self.most_events(),
        )?;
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
            has_good_trace: false,
            events: trace.event_count(),
            elapsed: traced.elapsed,
            is_faithful,
            warnings,
        })
    }
}
