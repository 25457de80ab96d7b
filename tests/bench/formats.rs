//! SAZ, flows and qlog: memory at 500 MiB, and flows against mitmdump.

use std::process::Command;

use crate::inputs;
use crate::measure::{afterwire, median_seconds, report_streaming_memory};
use crate::report::{Row, Target};

const MEMORY_TARGET_MIB: f64 = 128.0;

/// Measures this group, and prints its rows.
pub fn run() {
    let saz = inputs::saz(500, 20_000);
    report_streaming_memory("500 MiB of SAZ in 20,000 sessions", &saz, MEMORY_TARGET_MIB);
    report_streaming_memory("500 MiB of flows", &inputs::flows(500), MEMORY_TARGET_MIB);
    report_streaming_memory("500 MiB of qlog", &inputs::qlog(500), MEMORY_TARGET_MIB);
    report_against_mitmdump();
}

fn report_against_mitmdump() {
    let input = inputs::flows(50);
    // So that mitmdump neither reads the user's configuration nor writes to it.
    let configuration = tempfile::tempdir().unwrap();
    let mut mitmdump = Command::new("mitmdump");
    mitmdump
        .arg("-nr")
        .arg(&input)
        .arg("--set")
        .arg(format!("confdir={}", configuration.path().display()));

    let list = afterwire(&["list"], &input);
    let [our_seconds, their_seconds] = median_seconds(3, [list, mitmdump]);
    Row {
        label: "list, 50 MiB of flows: speed against mitmdump -nr",
        measured: their_seconds / our_seconds,
        unit: "x",
        target: Target::AtLeast(20.0),
        note: &format!("{our_seconds:.2} s, {their_seconds:.2} s"),
    }
    .print();
}
