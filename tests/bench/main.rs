//! `./x bench`: measures each speed and memory target in one run, and says which are met.
//!
//! Speeds are ratios between commands that take turns on the same machine. An argument picks the groups whose
//! name contains it.

mod api;
mod everyday;
mod formats;
mod har;
mod inputs;
mod mcp;
mod measure;
mod plugins;
mod protobuf;
mod scale;
#[path = "../e2e/server.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod server;
mod standin;
mod viewer;

const GROUPS: &[(&str, fn())] = &[
    ("har", har::run),
    ("scale", scale::run),
    ("formats", formats::run),
    ("protobuf", protobuf::run),
    ("api", api::run),
    ("mcp", mcp::run),
    ("everyday", everyday::run),
    ("stand-in", standin::run),
    ("plugins", plugins::run),
    ("viewer", viewer::run),
];

/// Names the group that a process is to run. Each has its own, since a child's peak memory starts at its parent's.
const GROUP: &str = "AFTERWIRE_BENCH_GROUP";

fn main() {
    if let Ok(group) = std::env::var(GROUP) {
        return GROUPS
            .iter()
            .filter(|(name, _)| *name == group)
            .for_each(|(_, run)| run());
    }
    let filter = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with('-'))
        .unwrap_or_default();
    println!(
        "{:<58} {:>10} {:>12}",
        "On the wasm engine", "measured", "target"
    );
    for (name, _) in GROUPS.iter().filter(|(name, _)| name.contains(&filter)) {
        let status = std::process::Command::new(std::env::current_exe().unwrap())
            .env(GROUP, name)
            .status();
        assert!(status.unwrap().success(), "the group {name} failed");
    }
}
