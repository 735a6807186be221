//! A report with something in every field, about a file in a scratch folder.

// Each test binary uses its own part of this module.
#![allow(dead_code)]

pub mod browser;
pub mod traced;

use std::fs;

use culprit_analyzer::report::*;
use culprit_format::sites::{Kind, PredicateId, Role};
use culprit_report::{Context, Remap, Sources};
use culprit_store::{Crash, Frame, Location, ModuleId, RunId};
use md5::{Digest, Md5};
use tempfile::TempDir;

pub const SOURCE: &str = "\
static void show(const char *payload, size_t len) {
    char text[256];
    memcpy(text, payload, len);
    puts(text);
}

static void receive(const unsigned char *frame, int verbose) {
    size_t len = frame[1] << 8 | frame[2];
    if (verbose > 2)
        log_frame(frame);
    if (frame[0] == 'T' && len > 0)
        show(frame + 3, len);
}
";

pub struct Example {
    pub folder: TempDir,
    pub report: Report,
}

impl Example {
    pub fn new() -> Self {
        Self::with_source("src/frames.c", SOURCE.as_bytes())
    }

    /// `source` must have the lines of [`SOURCE`], with the same code at the same bytes.
    pub fn with_source(file: &str, source: &[u8]) -> Self {
        let folder = TempDir::new().unwrap();
        let absolute = folder.path().join(file);
        fs::create_dir_all(absolute.parent().unwrap()).unwrap();
        fs::write(&absolute, source).unwrap();

        let at = |line, column| {
            let function = if line < 7 { "show" } else { "receive" }.into();
            Location { file: file.into(), line, column, function }
        };
        let suspect = |location, suspicion, reason: &str| Suspect {
            location,
            suspicion,
            bug: 0,
            reason: reason.into(),
        };
        let predicates = predicates(at);
        let bug = Bug {
            failing: 100,
            incidental: false,
            crash: Some(crash(&[at(3, 5), at(12, 9)])),
            other_crashes: vec![(at(4, 5), 2)],
            example: example(&folder),
            confidence: Confidence::Strong,
            predicates: vec![PredicateId(1)],
            counts: predicates[0].counts,
            repairs: vec![],
            origins: vec![ValueOrigin { location: at(8, 12), event: "`len` is assigned".into() }],
            dismissed: vec![PredicateId(3), PredicateId(4)],
        };
        let checksum = Some(Md5::digest(source).into());
        let report = Report {
            metric: "culprit",
            warnings: Vec::new(),
            runs: RunCounts { passing: 900, failing: 100, excluded: 3 },
            predicates,
            bugs: vec![bug],
            lines: vec![
                suspect(at(3, 27), 1.0, "`len >= 257` holds here"),
                suspect(at(8, 12), 0.6, "sets `len`"),
                suspect(at(12, 9), 0.2, "calls `show`"),
            ],
            files: vec![SourceVersion { file: file.into(), absolute, checksum }],
            neighbours: None,
        };
        Self { folder, report }
    }

    pub fn context(&self, remaps: &[Remap]) -> Context {
        let directory = self.folder.path().to_owned();
        Context { sources: Sources::load(&self.report.files, remaps, &directory), directory }
    }

    pub fn text(&self) -> String {
        culprit_report::text(&self.report, &self.context(&[]), false)
    }

    pub fn html(&self) -> String {
        culprit_report::html(&self.report, &self.context(&[]))
    }
}

fn predicates(at: impl Fn(u32, u32) -> Location) -> Vec<RankedPredicate> {
    let trial = |cured, skipped_work| Trial {
        failing_tried: 8,
        cured,
        skipped_work,
        passing_tried: 8,
        ..Trial::default()
    };
    let branch = |id: u32, location, text: &str, true_passing: u32, verdict| {
        let increase = 100.0 / f64::from(100 + true_passing) - 0.1;
        RankedPredicate {
            id: PredicateId(id.into()),
            location,
            kind: Kind::Branch,
            role: Role::Condition,
            text: text.into(),
            score: 1.0 / f64::from(id),
            counts: Counts {
                true_failing: 100,
                true_passing: true_passing.into(),
                observed_failing: 100,
                observed_passing: 900,
            },
            importance: 0.1,
            increase,
            increase_interval: (increase - 0.04, increase + 0.02),
            support: 0.1,
            distance: Some(0.0),
            verdict,
            same_as: None,
            values: None,
        }
    };
    let bin = |least, greatest, failing, passing| ValueBin { least, greatest, failing, passing };
    let bins = vec![bin(1, 99, 0, 600), bin(100, 256, 0, 297), bin(257, 600, 100, 3)];
    let cause = RankedPredicate {
        kind: Kind::Value,
        role: Role::Argument,
        values: Some(ValueSpread { threshold: 257, at_least: true, bins }),
        ..branch(1, at(3, 27), "len >= 257", 3, Verdict::Cause(trial(8, 0)))
    };
    let same = branch(2, at(12, 25), "len >= 257", 3, Verdict::Untested(None));
    vec![
        cause,
        RankedPredicate { same_as: Some(PredicateId(1)), ..same },
        branch(3, at(11, 18), "frame[0] == 'T'", 400, Verdict::Gate(trial(8, 8))),
        branch(4, at(9, 17), "verbose > 2", 20, Verdict::Bystander(trial(0, 0))),
    ]
}

fn crash(stack: &[Location]) -> Crash {
    let frame = |location: &Location| Frame {
        module: ModuleId([0; 16]),
        address: 0,
        location: Some(location.clone()),
    };
    Crash { kind: "SIGSEGV".into(), stack: stack.iter().map(frame).collect(), ..Crash::default() }
}

fn example(folder: &TempDir) -> culprit_analyzer::report::Example {
    let reproduction = Reproduction {
        directory: folder.path().into(),
        env: Vec::new(),
        command: vec!["./frames".into(), folder.path().join("inputs/0042").into()],
        stdin: None,
    };
    culprit_analyzer::report::Example {
        run: RunId([0; 16]),
        name: "inputs/0042".into(),
        failure: "SIGSEGV".into(),
        reproduction: Some(reproduction),
    }
}
