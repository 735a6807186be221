//! Answers a question about a run.

use super::chain::Chain;
use super::contrast::Contrast;
use super::error::Result;
use super::explanation::{Explanation, MAX_LINES};
use super::history::Trace;
use super::question::Question;
use super::reading::suspects;
use super::sweep::sweep;

impl Trace {
    /// The chain behind a failure or a value. What a `passing` run also did counts for less.
    pub fn explain(&self, question: &Question, passing: Option<&Contrast>) -> Result<Explanation> {
        let (start, contrast) = (self.start(question)?, passing.filter(|it| it.suits(self)));
        let slice = sweep(self, &start, contrast);
        let suspects = suspects(self, &slice, start.event, contrast);
        let steps = Chain { trace: self, slice: &slice, start: &start, contrast }.steps(&suspects);
        let lines = suspects.iter().take(MAX_LINES);
        let lines: Vec<_> = lines.map(|it| self.location_of(it.line, it.function)).collect();
        let files = self.sources(lines.iter().chain(steps.iter().map(|step| &step.location)));
        Ok(Explanation { summary: start.summary, steps, lines, files })
    }
}
