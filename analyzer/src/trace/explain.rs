//! Answers a question about a run.

use std::sync::Arc;

use culprit_store::{Location, RunId, StoredTrace, TracedFile, TracedLine};

use super::carried::Carried;
use super::chain::Chain;
use super::contrast::Contrast;
use super::error::Result;
use super::explanation::{Explanation, MAX_LINES, Step};
use super::history::Trace;
use super::measures::{Measure, measure};
use super::question::{Question, Start};
use super::reading::{Reading, Suspect};
use super::sweep::{Slice, sweep};
use crate::factors::FactorTable;

/// What a question's answer is made from.
struct Swept {
    start: Start,
    slice: Slice,
    suspects: Vec<Suspect>,
}

/// A failing run's trace, kept until it is known which lines its chain should lead to.
pub struct Examined {
    trace: Trace,
    contrast: Option<Arc<Contrast>>,
    swept: Swept,
}

fn read<'a>(
    trace: &'a Trace,
    question: &Question,
    contrast: Option<&'a Contrast>,
) -> Result<(Start, Slice, Reading<'a>)> {
    let start = trace.start(question)?;
    let carried = Carried::to_start(trace, &start);
    let slice = sweep(trace, &start, &carried, contrast);
    let reading = Reading::new(trace, &start, (&slice, &carried), contrast);
    Ok((start, slice, reading))
}

impl Swept {
    fn new(trace: &Trace, question: &Question, contrast: Option<&Contrast>) -> Result<Self> {
        let (start, slice, reading) = read(trace, question, contrast)?;
        Ok(Self { suspects: reading.suspects(), start, slice })
    }

    fn chain<'a>(&'a self, trace: &'a Trace, contrast: Option<&'a Contrast>) -> Chain<'a> {
        Chain { trace, slice: &self.slice, start: &self.start, contrast }
    }
}

impl Trace {
    /// The chain behind a failure or a value. What a `passing` run also did counts for less.
    pub fn explain(&self, question: &Question, passing: Option<&Contrast>) -> Result<Explanation> {
        let contrast = passing.filter(|it| it.suits(self));
        let swept = Swept::new(self, question, contrast)?;
        let steps = swept.chain(self, contrast).steps(&swept.suspects, &[]);
        let lines = swept.suspects.iter().take(MAX_LINES);
        let lines: Vec<_> = lines.map(|it| self.location_of(it.line, it.function)).collect();
        let files = self.sources(lines.iter().chain(steps.iter().map(|step| &step.location)));
        Ok(Explanation { summary: swept.start.summary, steps, lines, files })
    }

    /// What orders the lines of [`Self::explain`]. A line's score is the sum of its rows'.
    pub fn factors(&self, question: &Question, passing: Option<&Contrast>) -> Result<FactorTable> {
        let (.., reading) = read(self, question, passing.filter(|it| it.suits(self)))?;
        Ok(reading.factors())
    }

    /// As [`Self::explain`], for a report that weighs other evidence too.
    pub fn examine(self, question: &Question, passing: Option<Arc<Contrast>>) -> Result<Examined> {
        let contrast = passing.filter(|it| it.suits(&self));
        let swept = Swept::new(&self, question, contrast.as_deref())?;
        Ok(Examined { trace: self, contrast, swept })
    }
}

impl Examined {
    pub fn event_count(&self) -> u64 {
        self.trace.event_count()
    }

    /// What the store keeps of it. `compared` are the passing runs.
    pub fn stored(&self, run: RunId, compared: Vec<RunId>) -> StoredTrace {
        let (Swept { start, slice, suspects }, code) = (&self.swept, &self.trace.code);
        let measures = measure(&self.trace, start, slice, suspects, self.contrast.as_deref());
        let lines = code.lines.iter().zip(measures).skip(1);
        let ran =
            lines.filter(|(_, it)| it.get(Measure::Runs) > 0.0 || it.get(Measure::InSlice) > 0.0);
        let lines = ran.map(|(line, measures)| TracedLine {
            file: line.file,
            number: line.number,
            values: measures.0.into(),
        });
        let files = code.files.iter().map(|file| TracedFile {
            name: file.file.clone(),
            absolute: file.absolute.clone(),
            checksum: file.checksum,
        });
        let mut stored = StoredTrace {
            run,
            compared,
            files: files.collect(),
            measures: Measure::ALL.iter().map(|it| it.name().into()).collect(),
            lines: lines.collect(),
            summary: start.summary.clone(),
            steps: Vec::new(),
        };
        self.lead_to(&[], &mut stored);
        stored
    }

    /// Makes the stored chain pass through those of `lines` on which the failure depends.
    pub fn lead_to(&self, lines: &[Location], stored: &mut StoredTrace) {
        let (trace, suspects) = (&self.trace, &self.swept.suspects);
        let event_on = |wanted: &Location| {
            let is_there = |it: &&Suspect| {
                it.event != 0
                    && trace.code.lines[it.line as usize].number == wanted.line
                    && trace.code.function_name(it.function) == wanted.function
            };
            Some(suspects.iter().find(is_there)?.event)
        };
        let goals: Vec<_> = lines.iter().filter_map(event_on).collect();
        let steps = self.swept.chain(trace, self.contrast.as_deref()).steps(suspects, &goals);
        stored.steps = steps.into_iter().map(Step::into).collect();
    }
}
