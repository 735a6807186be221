//! Progress on standard error, drawn only on a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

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
