//! That the time of `api` follows the number of calls, even when every path differs.

use crate::inputs;
use crate::measure::{LINEAR_GROWTH, afterwire, median_seconds};
use crate::report::Row;

/// Measures this group, and prints its row.
pub fn run() {
    let on_few = afterwire(&["api"], &inputs::har_with_distinct_paths(5_000));
    let on_many = afterwire(&["api"], &inputs::har_with_distinct_paths(50_000));
    let [few_seconds, many_seconds] = median_seconds(5, [on_few, on_many]);
    Row {
        label: "api, 50,000 distinct paths: time against 5,000",
        measured: many_seconds / few_seconds,
        unit: "x",
        target: LINEAR_GROWTH,
        note: &format!("{many_seconds:.2} s, {few_seconds:.2} s"),
    }
    .print();
}
