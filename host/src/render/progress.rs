//! A progress bar on standard error, for work that turns out to be long.
//!
//! Where standard error is no terminal, nothing is drawn.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Work that ends sooner shows no bar.
const DELAY: Duration = Duration::from_millis(400);

/// Progress is counted in thousandths.
const FULL: u64 = 1000;

/// A bar that appears after [`DELAY`], and is cleared when dropped.
pub struct Progress {
    is_wanted: bool,
    bar: Option<ProgressBar>,
}

impl Progress {
    /// Unless it `is_wanted`, the bar never appears.
    pub fn new(is_wanted: bool) -> Self {
        Self {
            is_wanted,
            bar: None,
        }
    }

    /// Runs `work`, with the bar out of the way if it `prints`.
    pub fn suspend_if<T>(&self, prints: bool, work: impl FnOnce() -> T) -> T {
        match &self.bar {
            Some(bar) if prints => bar.suspend(work),
            _ => work(),
        }
    }

    /// Shows that the work is `thousandths` done, after the time `spent` on it.
    pub fn update(&mut self, spent: Duration, thousandths: u64) {
        if self.is_wanted && spent >= DELAY {
            let bar = self.bar.get_or_insert_with(new_bar);
            bar.set_position(thousandths);
        }
    }
}

fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("reading {bar:40.cyan/dim} {percent:>3}%")
        .expect("the template is valid");
    ProgressBar::new(FULL)
        .with_style(style.progress_chars("━╸─"))
        .with_finish(ProgressFinish::AndClear)
}
