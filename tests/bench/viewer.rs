//! The viewer in Chromium, from `file://`. `viewer.mjs` takes the figures, and this prints them.

use std::process::{Command, Stdio};

use serde::Deserialize;

use crate::inputs::{self, Mix, repository};
use crate::report::{Row, Target};

/// What `viewer.mjs` prints.
#[derive(Deserialize)]
struct Figures {
    /// From choosing a file of 100 MiB to its first rows.
    seconds: f64,
    /// From choosing it to its first finding.
    diagnosis_seconds: f64,
    /// From choosing a file of 1 GiB to its first rows.
    large_seconds: f64,
    /// The number of tasks over 50 ms while the table is scrolled.
    long_tasks: f64,
    /// The number of steps in which it is scrolled.
    steps: u32,
    /// The size of the viewer's one file, gzipped.
    gzipped_bytes: f64,
}

/// Measures this group, and prints its rows.
pub fn run() {
    let output = Command::new("node")
        .arg(repository("tests/bench/viewer.mjs"))
        .arg(inputs::synthetic_har(Mix::Browser, 100))
        .arg(inputs::synthetic_har(Mix::Browser, 1024))
        .arg(inputs::har_with_small_calls(300_000))
        .stderr(Stdio::inherit())
        .output()
        .unwrap();
    let figures: Figures = serde_json::from_slice(&output.stdout).unwrap();

    Row {
        label: "viewer, 100 MiB of HAR: from the drop to the first rows",
        measured: figures.seconds,
        unit: " s",
        target: Target::AtMost(1.5),
        note: &format!(
            "diagnosed in {:.1} s; 1 GiB opens in {:.1} s",
            figures.diagnosis_seconds, figures.large_seconds
        ),
    }
    .print();
    Row {
        label: "viewer, scrolling 300,000 rows: tasks over 50 ms",
        measured: figures.long_tasks,
        unit: "",
        target: Target::AtMost(0.0),
        note: &format!("of {} steps", figures.steps),
    }
    .print();
    Row {
        label: "viewer, the file gzipped",
        measured: figures.gzipped_bytes / 1e3,
        unit: " kB",
        target: Target::AtMost(2500.0),
        note: "",
    }
    .print();
}
