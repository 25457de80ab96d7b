//! The viewer in Chromium, from `file://`. `viewer.mjs` takes the figures.

use std::process::{Command, Stdio};

use crate::inputs::{self, repository};
use crate::measure::{Target, report};

pub fn run() {
    let mut node = Command::new("node");
    node.arg(repository("tests/bench/viewer.mjs"))
        .stderr(Stdio::inherit());
    let output = node
        .args([
            inputs::har("browser", 100),
            inputs::har("browser", 1024),
            inputs::rows(300_000),
        ])
        .output();
    let figures: serde_json::Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let figure = |name: &str| figures[name].as_f64().unwrap();
    let note = format!("1 GiB opens in {:.1} s", figure("large_seconds"));
    report(
        "viewer, 100 MiB of HAR: from the drop to the first rows",
        figure("seconds"),
        " s",
        &Target::AtMost(1.5),
        &note,
    );
    let note = format!("of {} steps", figure("steps"));
    report(
        "viewer, scrolling 300,000 rows: tasks over 50 ms",
        figure("long_tasks"),
        "",
        &Target::AtMost(0.0),
        &note,
    );
    report(
        "viewer, the file gzipped",
        figure("gzipped_bytes") / 1e3,
        " kB",
        &Target::AtMost(2000.0),
        "",
    );
}
