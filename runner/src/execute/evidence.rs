//! What a command's processes left in the worker's store.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use culprit_format::dump::PAGE;
use culprit_format::names::{DUMPS_FOLDER, MODULES_FOLDER};
use culprit_store::{Ending, Loose, Modules, Record, Run, RunId};

use super::server::SharedDump;
use crate::Result;
use crate::error::Doing;
use crate::scratch::remove;

/// A header, a module's page and a page of counters.
const SMALLEST_DUMP_BYTES: usize = 3 * PAGE;
/// Room for the site table and the dump of a large program.
const AMPLE_BYTES: u64 = 32 << 20;

/// The store that only this worker's programs write to.
pub struct PrivateStore {
    path: PathBuf,
    pub dumps: PathBuf,
    tables: PathBuf,
    pub modules: Modules,
}

#[derive(Default)]
pub struct Evidence {
    pub processes: Vec<Record>,
    pub marked: Vec<Record>,
    pub damage: Option<String>,
}

impl Evidence {
    /// A program that overwrites its own dump spoils that run, and no other.
    fn of(loose: culprit_store::Result<Loose>) -> Self {
        match loose {
            Ok(Loose { processes, marked }) => Self { processes, marked, damage: None },
            Err(error) => Self { damage: Some(error.to_string()), ..Self::default() },
        }
    }

    /// How the processes ended, for a command whose own status says nothing of them.
    pub fn worst_ending(&self) -> Ending {
        let endings = self.processes.iter().chain(&self.marked).map(|record| record.run.ending);
        let rank = |ending: &Ending| match ending {
            Ending::Signal(_) | Ending::Sanitizer => 0,
            Ending::Killed(_) | Ending::Timeout => 1,
            Ending::Exit(0) => 3,
            Ending::Exit(_) | Ending::Marked { failed: true } => 2,
            Ending::Marked { failed: false } | Ending::Unfinished => 4,
        };
        endings.min_by_key(rank).unwrap_or(Ending::Unfinished)
    }

    /// One record of all the processes, described by `run`, and the marked runs, tied to it.
    pub fn into_records(self, mut run: Run) -> (Record, Vec<Record>) {
        let Self { mut processes, mut marked, .. } = self;
        for (order, Record { run: mark, .. }) in (0..).zip(&mut marked) {
            if mark.ending == Ending::Unfinished && !matches!(run.ending, Ending::Exit(_)) {
                (mark.ending, mark.crash) = (run.ending, run.crash.clone());
            }
            // A server's children all inherit its id and its starting time.
            (mark.id, mark.started) = (RunId::random(), run.started + order);
            (mark.origin, mark.replay) = (run.origin, run.replay.clone());
        }
        processes.extend_from_slice(&marked);
        let Some(combined) = Record::combine(processes) else {
            return (Record { run, units: Vec::new(), failed_at: None }, marked);
        };
        run.modules = combined.run.modules.clone();
        run.crash = run.crash.or_else(|| combined.run.crash.clone());
        (Record { run, ..combined }, marked)
    }
}

impl PrivateStore {
    pub fn create(path: &Path, modules: Modules) -> Result<Self> {
        let (dumps, tables) = (path.join(DUMPS_FOLDER), path.join(MODULES_FOLDER));
        for folder in [&dumps, &tables] {
            fs::create_dir_all(folder).on_file("make", folder)?;
        }
        Ok(Self { path: path.into(), dumps, tables, modules })
    }

    /// Reads a served run that made no files.
    pub fn read_served(&self, dump: &SharedDump) -> Evidence {
        let process = self.modules.read_dump(dump.bytes(), &self.tables);
        Evidence::of(process.map(|process| Loose { processes: vec![process], marked: Vec::new() }))
    }

    /// Reads a run and removes its files. The dumps of servers stay, and `idle` ones are no part of it.
    pub fn take(&self, served: Option<&SharedDump>, idle: &[&SharedDump]) -> Result<Evidence> {
        let mut evidence = Evidence::of(self.modules.read_folder(&self.path));
        evidence.processes.retain(|process| idle.iter().all(|dump| dump.run != process.run.id));
        evidence.processes.sort_by_key(|process| process.run.started);
        for entry in fs::read_dir(&self.dumps).on_file("read", &self.dumps)?.flatten() {
            let path = entry.path();
            if idle.iter().chain(&served).all(|dump| dump.path != path) {
                remove(&path)?;
            }
        }
        if evidence.processes.is_empty() && evidence.marked.is_empty() {
            evidence.damage = self.shortage()?.or(evidence.damage);
        }
        Ok(evidence)
    }

    /// A program records nothing where it has no room. Fails if there is none for any dump, and
    /// gives a reason if there may be too little for this program's.
    fn shortage(&self) -> Result<Option<String>> {
        const REMEDY: &str = "free some space there, or set TMPDIR to another folder";
        let folder = self.path.ancestors().nth(2).unwrap_or(&self.path);
        let write = |mut file: fs::File| file.write_all(&[1; SMALLEST_DUMP_BYTES]);
        if let Err(cause) = tempfile::tempfile_in(&self.dumps).and_then(write)
            && matches!(cause.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded)
        {
            let cause = io::Error::new(cause.kind(), format!("it is full; {REMEDY}"));
            return Err(cause).on_file("record runs in the temporary folder", folder);
        }
        let space = rustix::fs::statvfs(folder).on_file("measure", folder)?;
        let free = space.f_bavail.saturating_mul(space.f_frsize);
        Ok((space.f_blocks > 0 && free < AMPLE_BYTES).then(|| {
            let free = free >> 10;
            format!(
                "the temporary folder {folder:?} is nearly full, with {free} KiB free; {REMEDY}"
            )
        }))
    }
}
