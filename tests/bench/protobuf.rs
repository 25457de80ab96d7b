//! Protobuf: that the cost of facts follows the number of fields.

use crate::inputs;
use crate::measure::{Target, afterwire, race, report};

pub fn run() {
    for arguments in [&["inspect", "--record", "0"][..], &["show", "0"]] {
        let [few, many] = race(
            5,
            [15_000, 150_000].map(|fields| afterwire(arguments, &inputs::protobuf(fields))),
        );
        let what = format!(
            "{}, 150,000 protobuf fields: time against 15,000",
            arguments[0]
        );
        report(
            &what,
            many / few,
            "x",
            &Target::AtMost(12.0),
            &format!("{many:.3} s, {few:.3} s"),
        );
    }
}
