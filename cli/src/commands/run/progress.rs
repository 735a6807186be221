//! Progress on standard error, drawn only on a terminal.

use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use culprit_runner::explore::Progress;
use culprit_runner::investigation::{Event, Stage};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::listing::warn;

const TEMPLATE: &str = "{prefix:>10.bold} [{bar:28}] {pos}/{len} {elapsed} {wide_msg}";

/// A bar of `length` steps, which clears itself when it is dropped.
pub fn bar(activity: &'static str, length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
    let bar = ProgressBar::new(length as u64)
        .with_style(style.progress_chars("=> "))
        .with_prefix(activity)
        .with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}

/// Shows an investigation's events: a bar for each stage, and its warnings.
pub fn observer() -> impl Fn(Event) + Sync {
    let current = Mutex::new(ProgressBar::hidden());
    move |event| {
        let mut current = current.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Event::Began { stage, steps } => *current = bar(activity(stage), steps as usize),
            Event::Stepped => current.inc(1),
            Event::Explored { step, progress } => {
                let Progress { shrinking, executed, failing, passing } = *progress;
                current.set_prefix(if shrinking { "Shrinking" } else { "Exploring" });
                current.set_position(step);
                current.set_message(format!(
                    "kept {failing} failing, {passing} passing of {executed}"
                ));
            }
            Event::Ended => *current = ProgressBar::hidden(),
            Event::FirstChain(chain) => {
                _ = io::stderr().write_all(culprit_report::first_chain(chain).as_bytes())
            }
            Event::Warning(warning) => current.suspend(|| warn(&[warning.into()])),
            _ => {}
        }
    }
}

pub fn activity(stage: Stage) -> &'static str {
    match stage {
        Stage::Running => "Running",
        Stage::Exploring => "Exploring",
        Stage::Tracing => "Tracing",
        Stage::Forcing => "Forcing",
        Stage::Editing => "Editing",
        _ => "Working",
    }
}
