//! The binary as its users run it: each test starts it, and checks what it prints and which files it leaves.
//!
//! No test passes without running. One that needs what `./x test` installs or builds, or the corpus of real captures, is
//! marked `#[ignore]`, and panics if it is run without them.

mod api;
mod cli;
mod corpus;
mod diagnose;
mod diff;
mod engines;
mod everyday;
mod graphql;
mod har_schema;
#[cfg(unix)]
mod inputs;
mod large_bodies;
mod many;
#[cfg(target_os = "linux")]
mod mitmdump;
#[cfg(unix)]
mod outputs;
mod pages;
mod plugins;
#[cfg(target_os = "linux")]
mod proxy;
#[cfg(unix)]
mod refusals;
mod released;
mod scripts;
mod server;
mod sessions;
mod sharing;
mod shipped;
mod standin;
mod streams;
mod support;
mod tables;
mod tools;
mod wire;
