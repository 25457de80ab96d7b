//! SAZ, flows and qlog: memory at 500 MiB, and flows against mitmdump.

use std::process::Command;

use crate::inputs;
use crate::measure::{Target, afterwire, race, report, report_memory};

pub fn run() {
    report_memory(
        "500 MiB of SAZ in 20,000 sessions",
        &inputs::saz(500, 20_000),
        128.0,
    );
    report_memory("500 MiB of flows", &inputs::flows(500), 128.0);
    report_memory("500 MiB of qlog", &inputs::qlog(500), 128.0);

    let (input, configuration) = (inputs::flows(50), tempfile::tempdir().unwrap());
    let mut mitmdump = Command::new("mitmdump");
    mitmdump
        .arg("-nr")
        .arg(&input)
        .arg("--set")
        .arg(format!("confdir={}", configuration.path().display()));
    let [ours, theirs] = race(3, [afterwire(&["list"], &input), mitmdump]);
    let what = "list, 50 MiB of flows: speed against mitmdump -nr";
    report(
        what,
        theirs / ours,
        "x",
        &Target::AtLeast(20.0),
        &format!("{ours:.2} s, {theirs:.2} s"),
    );
}
