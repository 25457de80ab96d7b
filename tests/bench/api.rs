//! `api`: against `list`, and when every path differs.

use crate::inputs;
use crate::measure::{Target, afterwire, race, report};

pub fn run() {
    let input = inputs::har("api", 100);
    let [api, list] = race(5, [afterwire(&["api"], &input), afterwire(&["list"], &input)]);
    report(
        "api, 100 MiB of the api mix: time against list",
        api / list,
        "x",
        &Target::AtMost(5.0),
        &format!("{api:.2} s, {list:.2} s"),
    );

    let [few, many] =
        race(5, [5_000, 50_000].map(|calls| afterwire(&["api"], &inputs::distinct_paths(calls))));
    report(
        "api, 50,000 distinct paths: time against 5,000",
        many / few,
        "x",
        &Target::AtMost(15.0),
        &format!("{many:.2} s, {few:.2} s"),
    );
}
