//! The example with all that a diagnosis adds: a chain, inputs and an experiment.

use culprit_analyzer::report::*;
use culprit_format::sites::Role;
use culprit_report::Length;
use culprit_store::{Location, TracedStep};

use super::Example;

pub const FAILING: &[u8] = b"T\x01\x01<b>\xff";

impl Example {
    pub fn findings(&self) -> Findings {
        let mut findings = Findings::from(self.report.clone());
        let at = |index: usize| self.report.lines[index].location.clone();
        let step = |location, via: &str, feeds: &[u32], deed: &str| {
            let (via, feeds, deed) = (via.into(), feeds.into(), deed.into());
            let text = String::new();
            TracedStep { location, visit: 2, text, value: None, deed, via, feeds, folded: 0 }.into()
        };
        let specimen = |name: &str, contents: &[u8]| {
            let mut specimen = Specimen::default();
            specimen.name = name.into();
            (specimen.length, specimen.contents) =
                (Some(contents.len() as u64), Some(contents.into()));
            specimen.reproduction = self.report.bugs[0].example.reproduction.clone();
            Some(specimen)
        };
        let trial = Trial { failing_tried: 8, cured: 8, passing_tried: 40, ..Trial::default() };
        let mut tried = TriedChange::new(at(0), Role::Argument, "halving `len`".into(), trial);
        tried.edit = Some(Edit::Adjust { value: "len".into(), operator: '/', operand: 2 });

        let account = &mut findings.accounts[0];
        account.lines.swap(0, 1);
        account.probability = 0.83;
        account.steps = vec![
            step(at(0), "failure", &[], "`memcpy(...)` writes past a block of 256 bytes"),
            step(at(2), "address", &[0], "`show` is called with `len` = 257"),
            step(at(1), "value", &[1], "`len` becomes 257 (`frame[1]` = 1, `frame[2]` = 1)"),
        ];
        for line in &mut account.lines {
            let is_there = |location: &Location| location.line == line.location.line;
            let step = account.steps.iter().find(|step| is_there(&step.location));
            line.reason = step.unwrap().deed.clone();
        }
        account.inputs = vec!["inputs/0042".into(), "inputs/0077".into()];
        account.specimens.smallest = specimen("inputs/0042", FAILING);
        account.specimens.traced = specimen("inputs/0042", FAILING);
        account.specimens.nearest_passing = specimen("inputs/0007", b"T\x00\x01<b>\xff");
        account.experiment = Some(tried);
        findings
    }

    pub fn brief(&self, findings: &Findings) -> String {
        culprit_report::findings_text(findings, &self.context(&[]), Length::Short, false)
    }
}
