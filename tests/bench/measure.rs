//! Runs commands, and prints what they cost beside the target.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

pub fn afterwire(arguments: &[&str], input: &Path) -> Command {
    on_engine("wasm", arguments, input)
}

pub fn on_engine(engine: &str, arguments: &[&str], input: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_afterwire"));
    command
        .args(["--engine", engine, "--json", arguments[0]])
        .arg(input)
        .args(&arguments[1..]);
    command
}

pub struct Cost {
    pub seconds: f64,
    pub peak_mib: f64,
}

pub fn once(command: &mut Command) -> Cost {
    let start = Instant::now();
    let usage = command
        .stdout(Stdio::null())
        .spawn()
        .unwrap()
        .wait4()
        .unwrap();
    assert!(usage.status.success(), "{command:?} failed");
    Cost {
        seconds: start.elapsed().as_secs_f64(),
        peak_mib: usage.rusage.maxrss as f64 / f64::from(1 << 20),
    }
}

/// Each command's median time. They take turns, so that a busy spell of the machine hits them alike.
pub fn race<const N: usize>(rounds: usize, mut commands: [Command; N]) -> [f64; N] {
    let rounds: Vec<_> = (0..rounds)
        .map(|_| commands.each_mut().map(|command| once(command).seconds))
        .collect();
    std::array::from_fn(|index| median(rounds.iter().map(|round| round[index]).collect()))
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

pub enum Target {
    AtLeast(f64),
    AtMost(f64),
}

pub fn report(what: &str, measured: f64, unit: &str, target: &Target, note: &str) {
    let (is_met, target) = match *target {
        Target::AtLeast(bound) => (measured >= bound, format!(">= {bound}{unit}")),
        Target::AtMost(bound) => (measured <= bound, format!("<= {bound}{unit}")),
    };
    let verdict = if is_met { "met" } else { "MISSED" };
    println!(
        "{what:<58} {:>10} {target:>12}  {verdict:<6}  {note}",
        format!("{measured:.2}{unit}")
    );
}

/// Reports the peak memory of `list` and of a summary, which between them take every path that streams.
pub fn report_memory(what: &str, input: &Path, mebibytes: f64) {
    for arguments in [&["list"][..], &["inspect", "--detail", "summary"]] {
        let Cost { seconds, peak_mib } = once(&mut afterwire(arguments, input));
        let what = format!("{}, {what}: peak RSS", arguments[0]);
        report(
            &what,
            peak_mib,
            " MiB",
            &Target::AtMost(mebibytes),
            &format!("{seconds:.1} s"),
        );
    }
}
