//! One call of a tool: what it works with, and how far it has come.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use culprit_runner::investigation::Event;
use culprit_runner::{Policy, Setup};
use culprit_store::Store;

use crate::commands::run::progress::activity;

pub struct Call {
    store: PathBuf,
    /// Its stop is this call's own.
    pub setup: Setup,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    activity: &'static str,
    done: u64,
    steps: u64,
    warnings: Vec<String>,
}

impl Call {
    pub fn new(store: PathBuf, sandbox: Policy) -> Self {
        let mut setup = Setup::default();
        setup.sandbox = sandbox;
        let state = State { activity: "Waiting for an earlier call", ..State::default() };
        Self { store, setup, state: state.into() }
    }

    pub fn store(&self) -> culprit_store::Result<Store> {
        Store::create(&self.store)
    }

    /// `steps` is 0 if it is not known.
    pub fn begin(&self, activity: &'static str, steps: u64) {
        let mut state = locked(&self.state);
        (state.activity, state.done, state.steps) = (activity, 0, steps);
    }

    pub fn step(&self) {
        locked(&self.state).done += 1;
    }

    pub fn observe(&self, event: Event) {
        match event {
            Event::Began { stage, steps } => self.begin(activity(stage), steps),
            Event::Stepped => self.step(),
            Event::Explored { step, .. } => locked(&self.state).done = step,
            Event::Warning(warning) => locked(&self.state).warnings.push(warning.into()),
            _ => {}
        }
    }

    pub fn status(&self) -> String {
        match *locked(&self.state) {
            State { activity, steps: 0, .. } => activity.into(),
            State { activity, done, steps, .. } => format!("{activity}: {done} of {steps}"),
        }
    }

    /// Those that no report repeats.
    pub fn warnings(&self) -> Vec<String> {
        locked(&self.state).warnings.iter().cloned().chain(self.setup.sandbox.warning()).collect()
    }
}

/// A call that panicked must not take the server with it.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
