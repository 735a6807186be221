//! Which of the hunks since a revision is behind a bug.

use culprit_store::Location;

use crate::program::changes::{Change, ChangedLines};
use crate::score::changed::Marked;
use crate::score::ranked_bug::RankedBug;

const MOST_HUNKS: usize = 10;

/// What one bug has to do with the changes since a revision.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Since {
    /// As the user named it.
    pub revision: String,
    /// How many hunks there are, and how many of them the bug's failures ran.
    pub hunk_count: usize,
    pub ran_count: usize,
    /// The first ten of those that ran, in the order of their best lines.
    pub hunks: Vec<SuspectHunk>,
    /// For each line of the bug's reading list, whether it has changed.
    pub is_changed: Vec<bool>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SuspectHunk {
    pub change: Change,
    /// Its best line, and that line's place among all of the bug's, from 1.
    pub location: Location,
    pub place: usize,
}

/// `listed` is the length of the bug's reading list.
pub fn of_bug(ranked: &RankedBug, changes: &ChangedLines, listed: usize) -> Since {
    let catalog = &ranked.counted().catalog;
    let marked = Marked::new(Some(changes), catalog);
    let mut hunks: Vec<SuspectHunk> = Vec::new();
    for (line, place) in ranked.lines.iter().zip(1..) {
        let Some(change) = marked.change_at(line.line) else { continue };
        if hunks.iter().all(|it| (it.change.hunk, &it.change.file) != (change.hunk, &change.file)) {
            let location = catalog.location(line.line, 0, line.function);
            hunks.push(SuspectHunk { change: change.clone(), location, place });
        }
    }
    let ran_count = hunks.len();
    hunks.truncate(MOST_HUNKS);
    let lines = ranked.lines.iter().take(listed);
    Since {
        revision: changes.revision().into(),
        hunk_count: changes.all().count(),
        ran_count,
        hunks,
        is_changed: lines.map(|line| marked.change_at(line.line).is_some()).collect(),
    }
}
