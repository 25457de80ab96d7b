//! `./x bench`: measures each speed and memory target in one run, and says which are met.
//!
//! Speeds are ratios between commands that take turns on the same machine. An argument picks the groups whose
//! name contains it. A missed target is printed, and does not fail the run.

mod api;
mod bombs;
mod diagnose;
mod everyday;
mod formats;
mod har;
mod inputs;
mod large_bodies;
mod many;
mod mcp;
mod measure;
mod messages;
mod plugins;
mod protobuf;
mod report;
mod scale;
#[path = "../e2e/server.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod server;
mod standin;
mod viewer;
mod wire;

use std::env;
use std::process::Command;

/// The name of each group of measurements, and the function that takes and prints them.
const GROUPS: &[(&str, fn())] = &[
    ("har", har::run),
    ("scale", scale::run),
    ("large-bodies", large_bodies::run),
    ("formats", formats::run),
    ("wire", wire::run),
    ("many", many::run),
    ("bombs", bombs::run),
    ("protobuf", protobuf::run),
    ("api", api::run),
    ("mcp", mcp::run),
    ("diagnose", diagnose::run),
    ("everyday", everyday::run),
    ("messages", messages::run),
    ("stand-in", standin::run),
    ("plugins", plugins::run),
    ("viewer", viewer::run),
];

/// The environment variable that tells a child process of the benchmark which group to run.
const GROUP_VARIABLE: &str = "AFTERWIRE_BENCH_GROUP";

fn main() {
    match env::var(GROUP_VARIABLE) {
        Ok(group) => run_group(&group),
        Err(_) => run_groups_in_child_processes(),
    }
}

fn run_group(wanted_name: &str) {
    for (name, run) in GROUPS {
        if *name == wanted_name {
            run();
        }
    }
}

/// Gives each chosen group a fresh process.
///
/// A command's peak memory starts at that of the process which starts it, so one group's would add to the next one's.
fn run_groups_in_child_processes() {
    // Cargo adds flags of its own, such as `--bench`.
    let mut arguments = env::args().skip(1);
    let filter = arguments
        .find(|argument| !argument.starts_with('-'))
        .unwrap_or_default();

    report::print_heading();
    for (name, _) in GROUPS {
        if !name.contains(&filter) {
            continue;
        }
        let benchmark = env::current_exe().unwrap();
        let status = Command::new(benchmark)
            .env(GROUP_VARIABLE, name)
            .status()
            .unwrap();
        assert!(status.success(), "the group {name} failed");
    }
}
