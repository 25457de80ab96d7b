//! `diagnose`: its time against that of `stats`, and its memory on a gibibyte.

use crate::inputs::{self, Mix};
use crate::measure::{afterwire, median_seconds, report_peak_memory};
use crate::report::{Row, Target};

/// Measures this group, and prints its rows.
pub fn run() {
    for mix in Mix::ALL {
        let command = afterwire(&["diagnose"], &inputs::synthetic_har(mix, 1024));
        report_peak_memory(&format!("diagnose, 1 GiB of the {mix} mix"), command, 64.0);
    }
    for mix in Mix::ALL {
        let input = inputs::synthetic_har(mix, 100);
        let commands = ["diagnose", "stats"].map(|word| afterwire(&[word], &input));
        let [diagnose_seconds, stats_seconds] = median_seconds(5, commands);
        Row {
            label: &format!("diagnose, {mix} mix: time against stats"),
            measured: diagnose_seconds / stats_seconds,
            unit: "x",
            target: Target::AtMost(1.5),
            note: &format!("{diagnose_seconds:.2} s, {stats_seconds:.2} s"),
        }
        .print();
    }
}
