//! Makes a store of seeded runs of a made-up `light` program, for `scripts/bench/rank.py`.
//!
//! Usage: `flag_runs FOLDER RUNS [--bits]`. The store is `FOLDER/store`. With `--bits`, the same runs
//! go to `FOLDER/bits`: for each block of 4,096 runs, a bitmap of the failures and one for each
//! predicate.

use std::error::Error;
use std::fs::File;
use std::io::Write;
use std::path::Path;

use culprit_format::sites::{
    Function, Kind, Position, Profile, Role, Shape, Site, SourceFile, Test, Unit,
};
use culprit_store::{Bits, Ending, Modules, Observations, Origin, Record, Run, RunId, Store};
use fastrand::Rng;

const FUNCTIONS: u32 = 500;
const SITES_PER_FUNCTION: u32 = 20;
const PREDICATES: usize = (2 * FUNCTIONS * SITES_PER_FUNCTION) as usize;
const PATHS_PER_FUNCTION: usize = 64;
const BLOCK_RUNS: usize = 4096;

/// A run enters a function with some chance, and then takes one of its paths.
struct Behaviour {
    chance: f32,
    paths: Vec<Vec<u32>>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [folder, count, rest @ ..] = &arguments[..] else {
        return Err("usage: flag_runs FOLDER RUNS [--bits]".into());
    };
    let (folder, count) = (Path::new(folder), count.parse()?);
    let modules = Modules::new();
    let module = modules.add_units(vec![unit()]);
    let writer = Store::create(folder.join("store"))?.writer(&modules)?;
    let mut bits = (rest == ["--bits"]).then(|| File::create(folder.join("bits"))).transpose()?;

    let mut random = Rng::with_seed(1);
    let behaviours: Vec<_> = (0..FUNCTIONS).map(|index| behaviour(index, &mut random)).collect();
    for first in (0..count).step_by(BLOCK_RUNS) {
        let mut bitmaps = vec![Bits::empty(BLOCK_RUNS); 1 + PREDICATES];
        for number in first..count.min(first + BLOCK_RUNS) {
            let (outcomes, failed) = walk(&behaviours, &mut random);
            let set =
                outcomes.iter().map(|outcome| 1 + *outcome as usize).chain(failed.then_some(0));
            set.for_each(|bitmap| bitmaps[bitmap].insert(number - first));
            let run = Run {
                id: RunId(random.u128(..).to_le_bytes()),
                name: format!("request {number}"),
                started: number as u64,
                ending: Ending::Marked { failed },
                judgement: None,
                origin: Origin::Field,
                modules: [module].into(),
                crash: None,
                weight: 1,
                replay: None,
            };
            let seen =
                Observations { outcomes, ..Observations::empty(modules.units_of(module)[0]) };
            writer.add(Record { run, units: vec![seen], failed_at: None }, None)?;
        }
        if let Some(file) = &mut bits {
            let words: Vec<_> = bitmaps.iter().flat_map(Bits::words).copied().collect();
            file.write_all(bytemuck::cast_slice(&words))?;
        }
    }
    Ok(writer.finish()?)
}

/// A run's outcomes. It fails if it takes the first path of the first function.
fn walk(behaviours: &[Behaviour], random: &mut Rng) -> (Vec<u32>, bool) {
    let (mut outcomes, mut failed) = (Vec::new(), false);
    for (index, behaviour) in behaviours.iter().enumerate() {
        if index == 0 || random.f32() < behaviour.chance {
            let path = random.usize(..PATHS_PER_FUNCTION);
            outcomes.extend(&behaviour.paths[path]);
            failed |= (index, path) == (0, 0);
        }
    }
    (outcomes, failed)
}

fn behaviour(function: u32, random: &mut Rng) -> Behaviour {
    let outcomes = 2 * SITES_PER_FUNCTION;
    let chances: Vec<_> = (0..outcomes).map(|_| random.f32()).collect();
    let path = |_| {
        let taken = (function * outcomes..).zip(&chances).filter(|(_, it)| random.f32() < **it);
        taken.map(|(outcome, _)| outcome).collect()
    };
    Behaviour { paths: (0..PATHS_PER_FUNCTION).map(path).collect(), chance: random.f32() }
}

fn unit() -> Unit {
    let position = |site: u32| Position { file: 0, line: site + 1, column: 1 };
    let site = |index: u32| Site {
        id: index.into(),
        position: position(index),
        kind: Kind::Branch,
        role: Role::Condition,
        shape: Shape::Test(Test::Truth { holds: format!("c{index}"), fails: format!("!c{index}") }),
        offset: 2 * index,
        step: None,
    };
    let function = |index: u32| Function {
        name: format!("f{index}"),
        position: position(index * SITES_PER_FUNCTION),
        sites: (index * SITES_PER_FUNCTION..(index + 1) * SITES_PER_FUNCTION).map(site).collect(),
        steps: Vec::new(),
    };
    Unit {
        profile: Profile::Light,
        directory: "/".into(),
        files: vec![SourceFile { path: "server.c".into(), checksum: None }],
        functions: (0..FUNCTIONS).map(function).collect(),
        places: Vec::new(),
        compared_strings: Vec::new(),
        compared_numbers: Vec::new(),
    }
}
