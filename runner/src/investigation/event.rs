//! What an investigation tells its observer as it goes.

use culprit_analyzer::trace::Explanation;

use crate::explore::Progress;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// The user's own cases.
    Running,
    Exploring,
    Tracing,
    Forcing,
    /// Trying changes to the source, in a copy of the program.
    Editing,
}

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// One stage is under way at a time.
    Began {
        stage: Stage,
        steps: u64,
    },
    /// A case was run, or an experiment finished.
    Stepped,
    /// Exploring has come to `step`, which counts runs if they are limited, and otherwise seconds.
    Explored {
        step: u64,
        progress: &'a Progress,
    },
    Ended,
    /// What one failing run shows, before any other evidence is in.
    FirstChain(&'a Explanation),
    /// Something that the user should know now, and that no report will repeat.
    Warning(&'a str),
}

/// Is called from any worker's thread.
pub type Observer<'a> = &'a (dyn Fn(Event) + Sync);

/// A stage under way. It ends when this is dropped, so also on an error.
pub(super) struct Underway<'a>(Observer<'a>);

impl<'a> Underway<'a> {
    pub fn begin(observer: Observer<'a>, stage: Stage, steps: u64) -> Self {
        observer(Event::Began { stage, steps });
        Self(observer)
    }

    pub fn step(&self) {
        self.0(Event::Stepped);
    }
}

impl Drop for Underway<'_> {
    fn drop(&mut self) {
        self.0(Event::Ended);
    }
}
