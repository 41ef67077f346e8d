//! Progress of a long command.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar on standard error that counts `things`, if that is a terminal. It is cleared when dropped.
pub fn bar(total: usize, things: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {msg}").expect("the template is valid");
    ProgressBar::new(total as u64).with_style(style).with_message(things).with_finish(ProgressFinish::AndClear)
}
