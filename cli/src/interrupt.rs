//! Turns the signals that ask us to end into a stop.

use anyhow::Context;
use culprit_runner::Stop;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

/// A stop that Ctrl-C, SIGTERM and a hang-up set. A second Ctrl-C ends us at once.
pub fn stop_on_interrupt() -> anyhow::Result<Stop> {
    let stop = Stop::new();
    signal_hook::flag::register_conditional_default(SIGINT, stop.flag())
        .context("cannot catch Ctrl-C")?;
    for signal in [SIGINT, SIGTERM].into_iter().chain((!ignores_hangups()).then_some(SIGHUP)) {
        signal_hook::flag::register(signal, stop.flag()).context("cannot catch Ctrl-C")?;
    }
    Ok(stop)
}

/// As under `nohup`.
fn ignores_hangups() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (SIGHUP - 1) & 1 == 1)
}
