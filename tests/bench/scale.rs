//! Each command at ten times the size, and the largest files.

use crate::inputs;
use crate::measure::{Cost, Target, afterwire, once, race, report};

pub fn run() {
    let (folder, inputs) = (tempfile::tempdir().unwrap(), [10, 100].map(|size| inputs::har("api", size)));
    let copy = folder.path().join("copy.har");
    let copy = copy.to_str().unwrap();
    for command in [
        &["list"][..],
        &["show", "0"],
        &["inspect", "--detail", "summary"],
        &["stats"],
        &["trace", "naïve-and-absent"],
        &["diff", "ITSELF"],
        &["secrets"],
        &["sanitize", "-o", copy],
        &["export", "-o", copy],
        &["api"],
    ] {
        let [small, large] = race(
            3,
            inputs.each_ref().map(|input| {
                let words =
                    command.iter().map(|&word| if word == "ITSELF" { input.to_str().unwrap() } else { word });
                afterwire(&Vec::from_iter(words), input)
            }),
        );
        let what = format!("{}, 100 against 10 MiB of the api mix: time", command[0]);
        report(&what, large / small, "x", &Target::AtMost(12.0), &format!("{large:.2} s, {small:.2} s"));
    }
    for (what, input, bound) in [
        ("5 GiB of HAR", inputs::repeated(5120), 64.0),
        ("one body of 100 MiB", inputs::one_body(100), 320.0),
    ] {
        let Cost { seconds, peak_mib } = once(&mut afterwire(&["list"], &input));
        report(
            &format!("list, {what}: peak RSS"),
            peak_mib,
            " MiB",
            &Target::AtMost(bound),
            &format!("{seconds:.1} s"),
        );
    }
}
