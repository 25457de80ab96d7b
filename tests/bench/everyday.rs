//! The everyday commands: their memory on a gibibyte, and their time against an earlier binary.

use std::process::Command;

use crate::inputs;
use crate::measure::{Cost, Target, afterwire, once, race, report};

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("copy.har");
    let copy = copy.to_str().unwrap();
    let commands = [
        &["stats"][..],
        &["list", "body:no-such-text"],
        &["sanitize", "-o", copy],
        &["show", "0"],
        &["inspect", "--detail", "summary"],
        &["trace", "naïve-and-absent"],
        &["secrets"],
        &["export", "-o", copy],
        &["api"],
    ];
    let name = |command: &[&str]| {
        if command[0] == "list" {
            "a body: search"
        } else {
            command[0]
        }
        .to_owned()
    };
    for command in &commands[..3] {
        let Cost { seconds, peak_mib } =
            once(&mut afterwire(command, &inputs::har("browser", 1024)));
        let what = format!("{}, 1 GiB of HAR: peak RSS", name(command));
        report(
            &what,
            peak_mib,
            " MiB",
            &Target::AtMost(128.0),
            &format!("{seconds:.1} s"),
        );
    }
    let Some(baseline) = std::env::var_os("AFTERWIRE_BASELINE") else {
        return println!(
            "Set AFTERWIRE_BASELINE to an earlier binary, to see that no command has got slower."
        );
    };
    for (command, mix) in commands
        .iter()
        .flat_map(|own| ["browser", "api"].map(|mix| (own, mix)))
    {
        let (ours, mut earlier) = (
            afterwire(command, &inputs::har(mix, 100)),
            Command::new(&baseline),
        );
        earlier.args(ours.get_args());
        let [ours, earlier] = race(3, [ours, earlier]);
        let what = format!("{}, {mix} mix: time against the baseline", name(command));
        report(
            &what,
            ours / earlier,
            "x",
            &Target::AtMost(1.0),
            &format!("{ours:.2} s, {earlier:.2} s"),
        );
    }
}
