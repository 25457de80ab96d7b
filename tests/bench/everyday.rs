//! The everyday commands on a gibibyte, against `list`.

use crate::inputs;
use crate::measure::{Cost, Target, afterwire, median, once, report};

pub fn run() {
    let (input, folder) = (inputs::har("browser", 1024), tempfile::tempdir().unwrap());
    let copy = folder.path().join("copy.har");
    let jobs: [(&str, &[&str], f64); 3] = [
        ("stats", &["stats"], 2.0),
        ("a body: search", &["list", "body:no-such-text"], 4.0),
        ("sanitize", &["sanitize", "-o", copy.to_str().unwrap()], 10.0),
    ];
    let rounds: Vec<(Cost, [Cost; 3])> = (0..3)
        .map(|_| {
            (
                once(&mut afterwire(&["list"], &input)),
                jobs.map(|(_, words, _)| once(&mut afterwire(words, &input))),
            )
        })
        .collect();
    let list = median(rounds.iter().map(|(list, _)| list.seconds).collect());
    for (index, (what, _, ratio)) in jobs.into_iter().enumerate() {
        let seconds = median(rounds.iter().map(|(_, costs)| costs[index].seconds).collect());
        let peak = rounds.iter().map(|(_, costs)| costs[index].peak_mib).fold(0.0, f64::max);
        let note = format!("{seconds:.1} s, {list:.1} s");
        report(
            &format!("{what}, 1 GiB of HAR: time against list"),
            seconds / list,
            "x",
            &Target::AtMost(ratio),
            &note,
        );
        report(&format!("{what}, 1 GiB of HAR: peak RSS"), peak, " MiB", &Target::AtMost(128.0), "");
    }
}
