//! Made-up programs and runs, and stores to put them in.

// Each test binary uses its own part of this module.
#![allow(dead_code)]

pub mod pack;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytemuck::{Zeroable, bytes_of};
use culprit_format::counters::Cell;
use culprit_format::dump::{self, PAGE};
use culprit_format::sites::{
    Function, Kind, Position, Profile, Role, Shape, Site, SourceFile, Test, Unit,
};
use culprit_store::{
    Bits, Case, Crash, Ending, Extremes, FailureRule, Frame, Input, InvocationId, Location,
    ModuleId, Modules, Observations, Origin, Record, Replay, Run, RunId, Selection, Snapshot,
    Store, Times,
};
use tempfile::TempDir;

/// A unit of `sites` sites, of every shape that the profile has. `version` is its file's contents.
pub fn unit(directory: &str, path: &str, version: u8, profile: Profile, sites: u32) -> Unit {
    let mut offset = 0;
    let site = |line: u32| {
        let (left, right) = ("i".to_owned(), "n".to_owned());
        let shape = match (profile, line % 4) {
            (Profile::Full, 0) => Shape::Mark,
            (Profile::Full, 1) => Shape::Value { text: left, signed: true },
            (Profile::Full, 2) => Shape::Comparison { left, right, written: None },
            _ => Shape::Test(Test::Truth { holds: "ok".into(), fails: "!ok".into() }),
        };
        let start = offset;
        offset += shape.counter_bytes(profile) as u32;
        let position = Position { file: 0, line, column: 1 };
        let (kind, role) = (Kind::Branch, Role::Condition);
        Site { id: line.into(), position, kind, role, shape, offset: start, step: None }
    };
    let sites = (0..sites).map(site).collect();
    Unit {
        profile,
        directory: directory.into(),
        files: vec![SourceFile { path: path.into(), checksum: Some([version; 16]) }],
        functions: vec![Function {
            name: "work".into(),
            position: Position::default(),
            sites,
            steps: Vec::new(),
        }],
        places: Vec::new(),
        compared_strings: Vec::new(),
        compared_numbers: Vec::new(),
    }
}

/// Seeded runs of made-up modules.
pub struct Maker {
    pub modules: Modules,
    pub random: fastrand::Rng,
    clock: u64,
}

impl Maker {
    pub fn new(seed: u64) -> Self {
        Self { modules: Modules::new(), random: fastrand::Rng::with_seed(seed), clock: 1 << 60 }
    }

    /// A module of one small `full` unit.
    pub fn module(&self, path: &str, version: u8) -> ModuleId {
        self.modules.add_units(vec![unit("/src", path, version, Profile::Full, 8)])
    }

    /// Runs of every ending, of two programs that share a library.
    pub fn assorted(&mut self, count: usize) -> Vec<Record> {
        let library = self.modules.add_units(vec![
            unit("/src", "table.c", 1, Profile::Full, 21),
            unit("/src", "log.c", 1, Profile::Light, 9),
        ]);
        let programs = [self.module("a.c", 1), self.module("b.c", 1)];
        let endings = [
            Ending::Exit(0),
            Ending::Exit(0),
            Ending::Exit(2),
            Ending::Signal(11),
            Ending::Timeout,
            Ending::Unfinished,
            Ending::Marked { failed: true },
        ];
        let make = |_| {
            let build = [programs[self.random.usize(..2)], library];
            let (modules, ending) = (self.random.usize(..=2), endings[self.random.usize(..7)]);
            self.record(&build[..modules], ending)
        };
        (0..count).map(make).collect()
    }

    /// A run that starts after all earlier ones, with times only where a store keeps them.
    pub fn record(&mut self, build: &[ModuleId], ending: Ending) -> Record {
        self.clock += self.random.u64(1..1000);
        let timed = !matches!(ending, Ending::Exit(0) | Ending::Unfinished);
        let mut ids: Vec<_> = build.iter().flat_map(|id| self.modules.units_of(*id)).collect();
        ids.sort();
        ids.dedup();
        let units = ids.iter().map(|id| self.observations(*id, timed)).collect();
        let name = format!("input {}", self.random.u8(..100));
        let input = Input::new(None, name.as_bytes());
        let crash = build.first().filter(|_| ending.is_crash()).map(|&module| {
            let unit = self.modules.unit(self.modules.units_of(module)[0]).unwrap();
            let (file, line) = (unit.files[0].path.clone(), self.random.u32(1..4));
            let location = Some(Location { file, line, column: 1, function: "work".into() });
            let stack = vec![Frame { module, address: line.into(), location }];
            Arc::new(Crash { kind: "SIGSEGV".into(), stack, ..Crash::default() })
        });
        let case = Case { input: Some(input), ..Case::default() };
        let run = Run {
            id: RunId(self.random.u128(..).to_le_bytes()),
            name,
            started: self.clock,
            ending,
            judgement: None,
            origin: Origin::Suite,
            modules: build.into(),
            crash,
            weight: self.random.u32(1..3),
            replay: Some(Replay { invocation: InvocationId(7), case }),
        };
        Record { failed_at: run.crash.as_ref().map(|_| self.number()), run, units }
    }

    fn observations(&mut self, id: culprit_store::UnitId, timed: bool) -> Observations {
        let unit = self.modules.unit(id).unwrap();
        let timed = timed && unit.profile == Profile::Full;
        let shapes = unit.sites().flat_map(|(_, site)| vec![&site.shape; site.shape.outcomes()]);
        let mut seen = Observations::empty(id);
        for (outcome, shape) in (0..).zip(shapes) {
            // Outcomes range from those that never happen to those that always do.
            if self.random.u32(..4) >= outcome % 5 {
                continue;
            }
            seen.outcomes.push(outcome);
            let [first, last, least_time, greatest_time] =
                [(); 4].map(|()| if timed { self.number() } else { 0 });
            seen.times.extend(timed.then_some(Times { first, last }));
            if let Shape::Value { .. } = shape {
                let (a, b) = (self.number(), self.number());
                let (least, greatest) = (a.min(b), a.max(b));
                seen.values.push(Extremes { outcome, least, greatest, least_time, greatest_time });
            }
        }
        seen
    }

    fn number(&mut self) -> u64 {
        let any = self.random.u64(..) >> self.random.u32(..64);
        [5, 5, 5, 0, u64::MAX, 1 << 63, (1 << 63) - 1, any][self.random.usize(..8)]
    }
}

/// A store that is removed when this is dropped.
pub struct Scratch {
    pub store: Store,
    _folder: TempDir,
}

impl Scratch {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        Self { store: Store::create(folder.path().join("store")).unwrap(), _folder: folder }
    }

    pub fn with(maker: &Maker, records: &[Record]) -> Self {
        let scratch = Self::new();
        scratch.start_writing(maker, records).finish().unwrap();
        scratch
    }

    /// Each run's input is its name.
    pub fn start_writing(&self, maker: &Maker, records: &[Record]) -> culprit_store::Writer {
        let writer = self.store.writer(&maker.modules).unwrap();
        for record in records {
            writer.add(record, Some(record.run.name.as_bytes())).unwrap();
        }
        writer
    }

    pub fn snapshot(&self) -> Snapshot {
        self.store.snapshot(&Selection::default()).unwrap()
    }

    /// Every record, of a store that must give no warning.
    pub fn records(&self) -> Vec<Record> {
        let snapshot = self.snapshot();
        assert_eq!(snapshot.warnings(), [""; 0]);
        records_of(&snapshot)
    }

    /// Its files with this extension, or all of them for "".
    pub fn files(&self, extension: &str) -> Vec<PathBuf> {
        let mut files = files_under(self.store.path());
        files.retain(|path| path.to_string_lossy().ends_with(extension));
        files
    }
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else { return vec![path.to_owned()] };
    let mut files: Vec<_> = entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect();
    files.sort();
    files
}

/// In order of starting.
pub fn records_of(snapshot: &Snapshot) -> Vec<Record> {
    let all = |part: &culprit_store::Part| part.records(&Bits::full(part.run_count())).unwrap();
    let mut records: Vec<_> = snapshot.parts().iter().flat_map(all).collect();
    records.sort_by_key(|record| record.run.started);
    records
}

/// A store with a file of every kind. The last record is that of its dump.
pub fn varied_store() -> (Scratch, Vec<Record>) {
    let mut maker = Maker::new(1);
    let mut records = maker.assorted(24);
    let scratch = Scratch::with(&maker, &records[..16]);
    drop(scratch.start_writing(&maker, &records[16..]));
    scratch.store.set_rule(FailureRule::STRICTEST).unwrap();
    let dump = dump(maker.module("a.c", 1), bytes_of(&Cell { first: 1, last: 2 }));
    fs::create_dir(scratch.store.path().join("dumps")).unwrap();
    fs::write(scratch.store.path().join("dumps/only.dump"), dump).unwrap();
    records.extend(scratch.records().pop());
    (scratch, records)
}

/// The dump of a process that aborted when its clock read 9.
pub fn dump(module: ModuleId, counters: &[u8]) -> Vec<u8> {
    let header = dump::Header {
        magic: dump::MAGIC,
        version: culprit_format::version::STORE,
        started: u64::MAX,
        length: 3 * PAGE as u64,
        ending: dump::ending::SIGNAL,
        status: 6,
        clock: 9,
        ..Zeroable::zeroed()
    };
    let page = dump::Module { id: module.0, counter_bytes: PAGE as u64, ..Zeroable::zeroed() };
    let padded = |bytes: &[u8]| [bytes, &vec![0; PAGE - bytes.len()]].concat();
    [bytes_of(&header), bytes_of(&page), counters].map(padded).concat()
}

/// Reads all that a store has, whether or not it is sound.
pub fn read_everything(store: &Store) {
    let Ok(snapshot) = store.snapshot(&Selection::default()) else { return };
    let index = culprit_store::SiteIndex::of(snapshot.units());
    for part in snapshot.parts() {
        _ = part.batch();
        for record in part.records(&Bits::full(part.run_count())).unwrap_or_default() {
            index.sightings(&record);
            _ = record.run.input().map(|input| snapshot.input(input));
        }
    }
}

/// Seeded, and with no file of past failures.
#[cfg(test)]
pub fn cases(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..<_>::default() }
}
