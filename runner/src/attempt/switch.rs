//! Turns a change on and off in a running copy, through a file that `switch.c` maps.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use crate::error::Doing;
use crate::{Executor, Result};

pub const SOURCE: &str = include_str!("switch.c");
/// Comes before each file that calls the switch.
pub const DECLARATIONS: &str = "\
#ifndef __ASSEMBLER__
#ifdef __cplusplus
extern \"C\" {
#endif
int __culprit_try_visit(void);
int __culprit_try_alter(void);
int __culprit_try_truth(int, int);
#ifdef __cplusplus
}
#endif
#endif
";
const VARIABLE: &str = "CULPRIT_TRY";

pub struct Switch {
    path: PathBuf,
    file: File,
}

/// What a run did at the changed line.
#[derive(Clone, Copy)]
pub struct Tally {
    pub visits: u64,
    /// At how many of them the changed code ran.
    pub alterations: u64,
    /// Whether the copy ran at all.
    pub is_loaded: bool,
}

impl Switch {
    /// For all of the executor's later runs.
    pub fn attach(executor: &mut Executor) -> Result<Self> {
        let path = executor.shared_folder().join("switch");
        let file = File::create_new(&path).on_file("make", &path)?;
        executor.set_variable(VARIABLE, &path);
        Ok(Self { path, file })
    }

    /// Has the change apply at these visits, counted from 1.
    pub fn set(&self, visits: Range<u64>) -> Result<()> {
        let board = [visits.start, visits.end, 0, 0, 0];
        self.file.write_all_at(bytemuck::bytes_of(&board), 0).on_file("write", &self.path)
    }

    pub fn tally(&self) -> Result<Tally> {
        let mut board = [0_u64; 5];
        self.file
            .read_exact_at(bytemuck::bytes_of_mut(&mut board), 0)
            .on_file("read", &self.path)?;
        Ok(Tally { visits: board[2], alterations: board[3], is_loaded: board[4] != 0 })
    }
}
