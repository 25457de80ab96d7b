//! The `afterwire` binary: files, time, limits and the terminal around the core.
//!
//! [`cli`] and [`mcp`] turn arguments into a request. A [`job`] runs it on an [`engine`], under its
//! [`settings`] and in a [`world`] of the files that it may use, and [`render`] lays the result out
//! for a person. [`plugins`] and [`mitmdump`] run beside the engine. Beneath them all are [`files`],
//! [`watch`], [`terminal`] and [`errors`].
//!
//! [`many`] runs a job for each of several captures, and combines their results.
//!
//! [`ui`] serves the viewer. [`standin`] serves a stand-in for the recorded application, and
//! [`bundle`] packs one into a folder. [`record`] drives a browser.
//!
//! Nothing here parses a capture's bytes.

mod bundle;
mod cli;
mod engine;
mod errors;
mod files;
mod job;
mod many;
mod mcp;
mod mitmdump;
mod plugins;
mod record;
mod render;
mod settings;
mod standin;
mod terminal;
mod ui;
mod watch;
mod world;

use std::panic::{self, PanicHookInfo};
use std::process::ExitCode;

fn main() -> ExitCode {
    panic::set_hook(Box::new(report_panic));
    #[cfg(unix)]
    files::survive_size_limit();
    cli::main()
}

/// Says only where a panic happened. Its message may quote the data at hand, which may be a credential.
fn report_panic(panic: &PanicHookInfo<'_>) {
    let location = panic.location().map(ToString::to_string);
    let location = location.unwrap_or_default();
    eprintln!("afterwire: internal error at {location}");
}
