//! A folder of captures as Parquet: against DuckDB, in memory, and at ten times the files.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::inputs::{Mix, cached, repository, write_synthetic_har};
use crate::measure::{afterwire, median_seconds, report_peak_memory};
use crate::report::{Row, Target};

const CAPTURE_COUNT: usize = 2000;
const CAPTURE_MEBIBYTES: f64 = 500e3 / (1 << 20) as f64;

/// Making a capture is slow, so the others are copies of these.
const DISTINCT_CAPTURES: usize = 50;

/// Measures this group, and prints its rows.
pub fn run() {
    let scratch = TempDir::new().unwrap();
    let table = scratch.path().join("calls.parquet");
    let export = |folder: &Path| afterwire(&["export", "-o", table.to_str().unwrap()], folder);

    for mix in [Mix::Browser, Mix::Api] {
        let label = format!("export, 2,000 {mix} captures to Parquet");
        let all = folder_of_captures(mix, CAPTURE_COUNT);
        let tenth = folder_of_captures(mix, CAPTURE_COUNT / 10);
        report_peak_memory(&label, export(&all), 256.0);

        let [our_seconds, their_seconds, tenth_seconds] =
            median_seconds(3, [export(&all), duckdb(&all, &table), export(&tenth)]);
        Row {
            label: &format!("{label}: speed against DuckDB"),
            measured: their_seconds / our_seconds,
            unit: "x",
            target: Target::AtLeast(2.0),
            note: &format!("{our_seconds:.2} s, {their_seconds:.2} s"),
        }
        .print();
        Row {
            label: &format!("{label}: time against 200"),
            measured: our_seconds / tenth_seconds,
            unit: "x",
            target: Target::AtMost(11.0),
            note: &format!("{tenth_seconds:.2} s for 200"),
        }
        .print();
    }
}

fn folder_of_captures(mix: Mix, count: usize) -> PathBuf {
    cached(&format!("{mix}-{count}-captures"), |folder| {
        fs::create_dir_all(folder).unwrap();
        for number in 0..count {
            let seed = number % DISTINCT_CAPTURES;
            let original = cached(&format!("{mix}-500kB-{seed}.har"), |path| {
                write_synthetic_har(mix, CAPTURE_MEBIBYTES, seed, path);
            });
            fs::copy(original, folder.join(format!("{number:04}.har"))).unwrap();
        }
    })
}

fn duckdb(folder: &Path, table: &Path) -> Command {
    let mut python = Command::new("python3");
    python.arg(repository("tests/bench/duckdb_table.py"));
    python.arg(folder).arg(table);
    python
}
