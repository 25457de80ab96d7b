//! `api`, when every path differs.

use crate::inputs;
use crate::measure::{Target, afterwire, race, report};

pub fn run() {
    let [few, many] = race(
        5,
        [5_000, 50_000].map(|calls| afterwire(&["api"], &inputs::distinct_paths(calls))),
    );
    report(
        "api, 50,000 distinct paths: time against 5,000",
        many / few,
        "x",
        &Target::AtMost(12.0),
        &format!("{many:.2} s, {few:.2} s"),
    );
}
