//! A progress bar on standard error, for work that turns out to be long.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const PATIENCE: Duration = Duration::from_millis(400);

/// Clears its bar when dropped. Where standard error is no terminal, nothing is drawn.
pub struct Progress {
    is_wanted: bool,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn new(is_wanted: bool) -> Self {
        Self {
            is_wanted,
            bar: None,
        }
    }

    pub fn update(&mut self, spent: Duration, thousandths: u64) {
        if self.is_wanted && spent >= PATIENCE {
            self.bar
                .get_or_insert_with(new_bar)
                .set_position(thousandths);
        }
    }
}

fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("reading {bar:40.cyan/dim} {percent:>3}%")
        .expect("the template is valid");
    ProgressBar::new(1000)
        .with_style(style.progress_chars("━╸─"))
        .with_finish(ProgressFinish::AndClear)
}
