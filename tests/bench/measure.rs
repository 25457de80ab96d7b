//! Runs commands, and takes their time and peak memory. Their output is thrown away, and a failure ends the benchmark.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

use crate::report::{Row, Target};

/// The path of the binary that is measured.
pub const BINARY: &str = env!("CARGO_BIN_EXE_afterwire");

/// The target for a time on ten times the input, against the time on the smaller one: linear, with room for noise.
pub const LINEAR_GROWTH: Target = Target::AtMost(12.0);

/// The default of `--memory-mib`. A command whose engine needs more fails, and so ends the benchmark.
pub const DEFAULT_MEMORY_MIB: f64 = 192.0;

const BYTES_PER_MIB: f64 = 1024.0 * 1024.0;

/// The binary on the wasm engine, with `--json`. `["show", "0"]` gives `afterwire show INPUT 0`.
pub fn afterwire(words: &[&str], input: &Path) -> Command {
    afterwire_on_engine("wasm", words, input)
}

/// The same as [`afterwire`], on `engine`.
pub fn afterwire_on_engine(engine: &str, words: &[&str], input: &Path) -> Command {
    let (subcommand, arguments) = words.split_first().unwrap();
    let mut command = Command::new(BINARY);
    command
        .args(["--engine", engine, "--json", subcommand])
        .arg(input)
        .args(arguments);
    command
}

/// What one run of a command took.
pub struct Cost {
    /// By the clock, from its start to its end.
    pub seconds: f64,
    /// The peak resident set of its process.
    pub peak_mib: f64,
}

/// Runs `command`, which must succeed.
pub fn run_once(command: &mut Command) -> Cost {
    run_to_exit_code(command, 0)
}

/// Runs `command`, which must end with an error of its own.
pub fn run_refused(command: &mut Command) -> Cost {
    run_to_exit_code(command, 1)
}

fn run_to_exit_code(command: &mut Command, expected: i32) -> Cost {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    let usage = child.wait4().unwrap();
    assert_eq!(usage.status.code(), Some(expected), "{command:?}");
    Cost {
        seconds: start.elapsed().as_secs_f64(),
        peak_mib: usage.rusage.maxrss as f64 / BYTES_PER_MIB,
    }
}

/// Each command's median time over so many `rounds`. They take turns, so that a busy spell of the machine hits all alike.
pub fn median_seconds<const N: usize>(rounds: usize, mut commands: [Command; N]) -> [f64; N] {
    let mut seconds_by_command = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (command, seconds) in commands.iter_mut().zip(&mut seconds_by_command) {
            seconds.push(run_once(command).seconds);
        }
    }
    seconds_by_command.map(median)
}

/// The middle one of an odd number of `values`.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Runs `command` once, and prints its peak memory beside `target_mib`.
pub fn report_peak_memory(label: &str, mut command: Command, target_mib: f64) {
    report_cost(label, &run_once(&mut command), target_mib);
}

/// Prints the peak memory of `cost` beside `target_mib`, and its time after that.
pub fn report_cost(label: &str, cost: &Cost, target_mib: f64) {
    let &Cost { seconds, peak_mib } = cost;
    Row {
        label: &format!("{label}: peak RSS"),
        measured: peak_mib,
        unit: " MiB",
        target: Target::AtMost(target_mib),
        note: &format!("{seconds:.1} s"),
    }
    .print();
}

/// Prints the peak memory of `list` and of a summary, which between them take every path that streams.
pub fn report_streaming_memory(input_label: &str, input: &Path, target_mib: f64) {
    let list = afterwire(&["list"], input);
    report_peak_memory(&format!("list, {input_label}"), list, target_mib);

    let summary = afterwire(&["inspect", "--detail", "summary"], input);
    report_peak_memory(&format!("inspect, {input_label}"), summary, target_mib);
}
