//! The everyday commands: their memory on a gibibyte, and their time against an earlier binary.

use std::ffi::OsStr;
use std::process::Command;

use crate::inputs::{self, Mix};
use crate::measure::{afterwire, median_seconds, report_peak_memory};
use crate::report::{Row, Target};

/// What a command is called in the table, and its words.
type LabelledCommand<'a> = (&'a str, &'a [&'a str]);

/// Measures this group, and prints its rows.
pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let copy_path = folder.path().join("copy.har");
    let copy_path = copy_path.to_str().unwrap();
    let with_memory_target: &[LabelledCommand] = &[
        ("stats", &["stats"]),
        ("a body: search", &["list", "body:no-such-text"]),
        ("sanitize", &["sanitize", "-o", copy_path]),
    ];
    let others: &[LabelledCommand] = &[
        ("show", &["show", "0"]),
        ("inspect", &["inspect", "--detail", "summary"]),
        ("trace", &["trace", "naïve-and-absent"]),
        ("secrets", &["secrets"]),
        ("export", &["export", "-o", copy_path]),
        ("api", &["api"]),
    ];

    for (label, words) in with_memory_target {
        let command = afterwire(words, &inputs::synthetic_har(Mix::Browser, 1024));
        report_peak_memory(&format!("{label}, 1 GiB of HAR"), command, 128.0);
    }

    let Some(baseline) = std::env::var_os("AFTERWIRE_BASELINE") else {
        println!(
            "Set AFTERWIRE_BASELINE to an earlier binary, to see that no command has got slower."
        );
        return;
    };
    for &command in with_memory_target.iter().chain(others) {
        for mix in Mix::ALL {
            report_against_baseline(command, mix, &baseline);
        }
    }
}

/// Prints the time of a command against that of the same command in the binary at `baseline`.
fn report_against_baseline((label, words): LabelledCommand, mix: Mix, baseline: &OsStr) {
    let current = afterwire(words, &inputs::synthetic_har(mix, 100));
    let mut earlier = Command::new(baseline);
    earlier.args(current.get_args());

    let [current_seconds, earlier_seconds] = median_seconds(3, [current, earlier]);
    Row {
        label: &format!("{label}, {mix} mix: time against the baseline"),
        measured: current_seconds / earlier_seconds,
        unit: "x",
        target: Target::AtMost(1.0),
        note: &format!("{current_seconds:.2} s, {earlier_seconds:.2} s"),
    }
    .print();
}
