//! Stores of made-up runs of a made-up program.

// Each test binary uses its own part of this module.
#![allow(dead_code)]

use std::sync::Arc;

use culprit_analyzer::report::{RankedPredicate, Report};
use culprit_analyzer::{Options, analyze};
use culprit_format::sites::{
    Function, Kind, Position, Profile, Role, Shape, Site, SourceFile, Test, Unit,
};
use culprit_store::{
    Crash, Ending, Extremes, Frame, Location, ModuleId, Modules, Observations, Origin, Record, Run,
    RunId, Selection, Store, Times,
};

pub const FILE: &str = "program.c";

/// One run of a program whose site `n`, on line `n + 1`, tests `cN`. A last site records `len`.
#[derive(Clone, Debug, Default)]
pub struct Sketch {
    /// A site and whether its condition held, in order of time.
    pub events: Vec<(u32, bool)>,
    pub len: Option<u64>,
    pub fate: Fate,
    /// How many other runs it stands for.
    pub others: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fate {
    #[default]
    Passes,
    Fails,
    CrashesAt(u32),
    TimesOut,
}

pub fn rank(sites: u32, sketches: &[Sketch], options: &Options) -> Report {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::create(folder.path()).unwrap();
    let modules = Modules::new();
    let module = modules.add_units(vec![unit(sites)]);
    // Ids decide which failures are studied, so they are seeded too.
    let mut below = dice(sketches.len() as u64);
    let mut next_id = || RunId(std::array::from_fn(|_| below(256) as u8));
    // Two writers, so that counts have to add up across packs.
    for half in sketches.chunks(sketches.len().div_ceil(2).max(1)) {
        let writer = store.writer(&modules).unwrap();
        for sketch in half {
            writer.add(record(next_id(), sketch, sites, module, &modules), None).unwrap();
        }
        writer.finish().unwrap();
    }
    analyze(&store.snapshot(&Selection::default()).unwrap(), options).unwrap()
}

pub fn find<'a>(report: &'a Report, text: &str) -> Option<&'a RankedPredicate> {
    report.predicates.iter().find(|predicate| predicate.text == text)
}

/// Each bug's failures and first predicate.
pub fn bugs(report: &Report) -> Vec<(u64, &str)> {
    let text =
        |id| report.predicates.iter().find(|predicate| predicate.id == id).unwrap().text.as_str();
    report
        .bugs
        .iter()
        .map(|bug| (bug.failing, bug.predicates.first().map_or("", |&id| text(id))))
        .collect()
}

/// A seeded stream of numbers below a bound.
pub fn dice(mut state: u64) -> impl FnMut(u64) -> u64 {
    move |bound| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) % bound
    }
}

fn unit(sites: u32) -> Unit {
    let site = |index: u32| {
        let test = Test::Truth { holds: format!("c{index}"), fails: format!("!c{index}") };
        let (kind, role, shape) = if index < sites {
            (Kind::Branch, Role::Condition, Shape::Test(test))
        } else {
            (Kind::Value, Role::Assignment, Shape::Value { text: "len".into(), signed: false })
        };
        let position = Position { file: 0, line: index + 1, column: 1 };
        let offset = index * 2 * Profile::Full.cell_bytes() as u32;
        Site { id: index.into(), position, kind, role, shape, offset, step: None }
    };
    Unit {
        profile: Profile::Full,
        directory: "/project".into(),
        files: vec![SourceFile { path: FILE.into(), checksum: Some([1; 16]) }],
        functions: vec![Function {
            name: "main".into(),
            position: Position::default(),
            sites: (0..=sites).map(site).collect(),
            steps: vec![],
        }],
        places: vec![],
        compared_strings: vec![],
        compared_numbers: vec![],
    }
}

fn record(id: RunId, sketch: &Sketch, sites: u32, module: ModuleId, modules: &Modules) -> Record {
    let mut times = std::collections::BTreeMap::new();
    let reached_len = sketch.len.map(|_| 2 * sites);
    let outcomes = sketch.events.iter().map(|&(site, held)| 2 * site + u32::from(held));
    for (outcome, time) in reached_len.into_iter().chain(outcomes).zip(1..) {
        times.entry(outcome).or_insert(Times { first: time, last: time }).last = time;
    }
    let value = |len| Extremes {
        outcome: 2 * sites,
        least: len,
        greatest: len,
        least_time: 1,
        greatest_time: 1,
    };
    let observations = Observations {
        unit: modules.units_of(module)[0],
        outcomes: times.keys().copied().collect(),
        times: times.into_values().collect(),
        values: sketch.len.map(value).into_iter().collect(),
    };
    let (ending, crash) = match sketch.fate {
        Fate::Passes => (Ending::Exit(0), None),
        Fate::Fails => (Ending::Marked { failed: true }, None),
        Fate::TimesOut => (Ending::Timeout, None),
        Fate::CrashesAt(line) => {
            let location =
                Some(Location { file: FILE.into(), line, column: 1, function: "main".into() });
            let stack = vec![Frame { module, address: line.into(), location }];
            (
                Ending::Signal(11),
                Some(Arc::new(Crash { kind: "SIGSEGV".into(), stack, ..Crash::default() })),
            )
        }
    };
    let run = Run {
        id,
        name: "run".into(),
        started: 0,
        ending,
        judgement: None,
        origin: Origin::Field,
        modules: [module].into(),
        crash,
        weight: 1 + sketch.others,
        replay: None,
    };
    Record { run, units: vec![observations], failed_at: None }
}
