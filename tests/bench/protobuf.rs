//! That the time to read a protobuf body follows its number of fields.

use crate::inputs;
use crate::measure::{LINEAR_GROWTH, afterwire, median_seconds};
use crate::report::Row;

/// Measures this group, and prints its rows.
pub fn run() {
    report_growth(&["inspect", "--record", "0"]);
    report_growth(&["show", "0"]);
}

fn report_growth(words: &[&str]) {
    let on_few = afterwire(words, &inputs::har_with_protobuf(15_000));
    let on_many = afterwire(words, &inputs::har_with_protobuf(150_000));
    let [few_seconds, many_seconds] = median_seconds(5, [on_few, on_many]);
    Row {
        label: &format!("{}, 150,000 protobuf fields: time against 15,000", words[0]),
        measured: many_seconds / few_seconds,
        unit: "x",
        target: LINEAR_GROWTH,
        note: &format!("{many_seconds:.3} s, {few_seconds:.3} s"),
    }
    .print();
}
