//! `api` and `serve` on many calls: their time and their peak memory, also where every path differs.

use std::path::Path;
use std::time::Instant;

use crate::inputs::{self, Mix};
use crate::measure::{
    Cost, DEFAULT_MEMORY_MIB, LINEAR_GROWTH, afterwire, median, median_seconds, report_cost,
    report_peak_memory,
};
use crate::report::Row;
use crate::server::Server;

/// Measures this group, and prints its rows.
pub fn run() {
    let api_calls = inputs::synthetic_har(Mix::Api, 100);
    let small_calls = inputs::har_with_small_calls(300_000);
    for (label, input) in [
        ("100 MiB of API calls", &api_calls),
        ("300,000 calls", &small_calls),
    ] {
        let command = afterwire(&["api"], input);
        report_peak_memory(&format!("api, {label}"), command, DEFAULT_MEMORY_MIB);
    }
    report_cost(
        "serve, 100 MiB of API calls",
        &start_serving(&api_calls),
        DEFAULT_MEMORY_MIB,
    );

    let routes = [5_000, 50_000].map(inputs::har_with_distinct_paths);
    let commands = routes.each_ref().map(|input| afterwire(&["api"], input));
    report_growth("api", median_seconds(5, commands));

    let seconds_to_serve = routes.each_ref().map(|input| {
        let starts = (0..3).map(|_| start_serving(input).seconds);
        median(starts.collect())
    });
    report_growth("serve", seconds_to_serve);
}

/// What `serve` takes until it listens.
fn start_serving(input: &Path) -> Cost {
    let start = Instant::now();
    let server = Server::start(&mut afterwire(&["serve"], input));
    Cost {
        seconds: start.elapsed().as_secs_f64(),
        peak_mib: server.peak_mib(),
    }
}

fn report_growth(command: &str, [few_seconds, many_seconds]: [f64; 2]) {
    Row {
        label: &format!("{command}, 50,000 distinct paths: time against 5,000"),
        measured: many_seconds / few_seconds,
        unit: "x",
        target: LINEAR_GROWTH,
        note: &format!("{many_seconds:.2} s, {few_seconds:.2} s"),
    }
    .print();
}
