//! HAR: against jq, at a gibibyte, and from a standing start.

use std::process::Command;

use crate::inputs;
use crate::measure::{Target, afterwire, race, report, report_memory};

const JQ_LISTING: &str = ".log.entries[] | [.request.method, .request.url, .response.status, .time]";

pub fn run() {
    for mix in ["browser", "api"] {
        let input = inputs::har(mix, 100);
        let mut jq = Command::new("jq");
        jq.args(["-c", JQ_LISTING]).arg(&input);
        let [ours, theirs] = race(7, [afterwire(&["list"], &input), jq]);
        let what = format!("list, 100 MiB of the {mix} mix: speed against jq 1.8");
        report(&what, theirs / ours, "x", &Target::AtLeast(3.0), &format!("{ours:.2} s, {theirs:.2} s"));
    }
    report_memory("1 GiB of HAR", &inputs::har("browser", 1024));
    let [small] = race(21, [afterwire(&["list"], &inputs::repository("fixtures/bookshop.har"))]);
    report("list, 85 kB of HAR: time", small * 1e3, " ms", &Target::AtMost(50.0), "");
}
