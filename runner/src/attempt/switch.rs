//! Turns changes on and off in a running copy, through a file that `switch.c` maps.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use bytemuck::{Pod, Zeroable};

use crate::error::Doing;
use crate::{Executor, Result};

/// How many statements of one copy can be edited.
pub const SLOTS: usize = 256;
const VARIABLE: &str = "CULPRIT_TRY";

/// As in `switch.c`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Board {
    from: u64,
    until: u64,
    chosen: u64,
    is_witness: u64,
    most_visits: u64,
    visits: u64,
    alterations: u64,
    onset: u64,
    is_loaded: u64,
    reached: [u8; SLOTS],
}

/// One for each executor, by its shared folder.
#[derive(Default)]
pub struct Switches(Mutex<HashMap<PathBuf, Arc<Switch>>>);

pub struct Switch {
    path: PathBuf,
    file: File,
}

/// By default nothing is changed.
#[derive(Default)]
pub struct Setting {
    /// In a copy with one change, the visits at which it applies, counted from 1.
    pub visits: Range<u64>,
    /// In a copy with many, the one that applies, counted from 1.
    pub chosen: u32,
    /// There, whether the case passes without it.
    pub is_witness: bool,
    /// There, a run is ended after so many visits.
    pub most_visits: Option<u64>,
}

/// What a run did at the changed lines.
#[derive(Clone, Copy)]
pub struct Tally {
    pub visits: u64,
    /// At how many of them the changed code ran, and the first of those.
    pub alterations: u64,
    pub onset: u64,
    /// Whether the copy ran at all.
    pub is_loaded: bool,
    pub reached: [bool; SLOTS],
}

impl Switches {
    /// It holds for all of the executor's later runs.
    pub fn of(&self, executor: &mut Executor) -> Result<Arc<Switch>> {
        let mut switches = self.0.lock().expect("no thread panics while it holds a lock");
        Ok(match switches.entry(executor.shared_folder()) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => {
                let path = entry.key().join("switch");
                let file = File::create_new(&path).on_file("make", &path)?;
                executor.set_variable(VARIABLE, &path);
                entry.insert(Switch { path, file }.into()).clone()
            }
        })
    }
}

impl Switch {
    pub fn set(&self, Setting { visits, chosen, is_witness, most_visits }: Setting) -> Result<()> {
        let board = Board {
            from: visits.start,
            until: visits.end,
            chosen: chosen.into(),
            is_witness: is_witness.into(),
            most_visits: most_visits.unwrap_or(0),
            ..Board::zeroed()
        };
        self.file.write_all_at(bytemuck::bytes_of(&board), 0).on_file("write", &self.path)
    }

    pub fn tally(&self) -> Result<Tally> {
        let mut board = Board::zeroed();
        self.file
            .read_exact_at(bytemuck::bytes_of_mut(&mut board), 0)
            .on_file("read", &self.path)?;
        let Board { visits, alterations, onset, is_loaded, reached, .. } = board;
        let (is_loaded, reached) = (is_loaded != 0, reached.map(|it| it != 0));
        Ok(Tally { visits, alterations, onset, is_loaded, reached })
    }
}
