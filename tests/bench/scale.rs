//! Each command on ten times the input, and the memory that the largest file and the largest body take.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::inputs::{self, Mix};
use crate::measure::{LINEAR_GROWTH, afterwire, median_seconds, report_streaming_memory};
use crate::report::{Row, Target};

/// Among a command's words, stands for the path of its input. It is for the commands that take a second capture.
const SAME_INPUT: &str = "SAME_INPUT";

/// The values of `--memory-mib` that are tried on a large body, from the default up.
const MEMORY_LIMITS_MIB: [u32; 4] = [192, 512, 1024, 2048];

/// Two inputs of one kind, the second ten times as large as the first.
struct InputPair {
    small: PathBuf,
    large: PathBuf,
    /// Their sizes, for the table.
    label: &'static str,
}

/// Measures this group, and prints its rows.
pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let copy_path = folder.path().join("copy.har");
    let copy_path = copy_path.to_str().unwrap();

    let hars = InputPair {
        small: inputs::synthetic_har(Mix::Api, 10),
        large: inputs::synthetic_har(Mix::Api, 100),
        label: "100 against 10 MiB",
    };
    hars.report_growth(&["list"]);
    hars.report_growth(&["list", "--sort", "time"]);
    hars.report_growth(&["view", r#"{"kind": "environment-manifest"}"#]);
    hars.report_growth(&["show", "0"]);
    hars.report_growth(&["inspect", "--detail", "summary"]);
    hars.report_growth(&["stats"]);
    hars.report_growth(&["trace", "naïve-and-absent"]);
    hars.report_growth(&["diff", SAME_INPUT]);
    hars.report_growth(&["secrets"]);
    hars.report_growth(&["sanitize", "-o", copy_path]);
    hars.report_growth(&["export", "-o", copy_path]);
    hars.report_growth(&["api"]);

    let visits = InputPair {
        small: inputs::bookshop_visit(1_000),
        large: inputs::bookshop_visit(10_000),
        label: "10,000 against 1,000 calls",
    };
    visits.report_growth(&["environment-build", "--dry-run"]);
    visits.report_growth(&["environment-compare", "--probe", SAME_INPUT]);

    report_streaming_memory("5 GiB of HAR", &inputs::repetitive_har(5120), 64.0);

    let large_body = inputs::har_with_large_body(100);
    report_memory_needed(&["list"], &large_body);
    report_memory_needed(&["show", "0"], &large_body);
    report_memory_needed(&["inspect", "--detail", "summary"], &large_body);
}

impl InputPair {
    /// Prints how many times as long a command takes on the large input as on the small one.
    fn report_growth(&self, words: &[&str]) {
        let commands = [
            command_on(words, &self.small),
            command_on(words, &self.large),
        ];
        let [small_seconds, large_seconds] = median_seconds(3, commands);

        // `list` is measured twice, so its rows need the arguments to be told apart.
        let name = match words[0] {
            "list" => words.join(" "),
            subcommand => subcommand.to_owned(),
        };
        Row {
            label: &format!("{name}, {}: time", self.label),
            measured: large_seconds / small_seconds,
            unit: "x",
            target: LINEAR_GROWTH,
            note: &format!("{large_seconds:.2} s, {small_seconds:.2} s"),
        }
        .print();
    }
}

/// The binary on `input`, with that path also in the place of each [`SAME_INPUT`].
fn command_on(words: &[&str], input: &Path) -> Command {
    let mut words = words.to_vec();
    for word in &mut words {
        if *word == SAME_INPUT {
            *word = input.to_str().unwrap();
        }
    }
    afterwire(&words, input)
}

/// Prints the least of [`MEMORY_LIMITS_MIB`] under which a command works on the input with one large body.
fn report_memory_needed(words: &[&str], input: &Path) {
    let mut limits = MEMORY_LIMITS_MIB.into_iter();
    let least_limit = limits.find(|&limit_mib| works_within(limit_mib, words, input));
    Row {
        label: &format!("{}, one body of 100 MiB: --memory-mib", words[0]),
        measured: least_limit.map_or(f64::INFINITY, f64::from),
        unit: "",
        target: Target::AtMost(2048.0),
        note: "192 is the default",
    }
    .print();
}

/// Whether a command succeeds under that memory limit. If it fails, its error must name the setting.
fn works_within(limit_mib: u32, words: &[&str], input: &Path) -> bool {
    let output = afterwire(words, input)
        .env("AFTERWIRE_MEMORY_MIB", limit_mib.to_string())
        .output()
        .unwrap();
    if output.status.success() {
        return true;
    }
    assert!(String::from_utf8_lossy(&output.stdout).contains("--memory-mib"));
    false
}
