//! The `afterwire` binary: files, time, limits and the terminal around the core.
//!
//! [`cli`] and [`mcp`] turn arguments into a request. A [`job`] runs it on an [`engine`], with [`files`] for its
//! world, and [`render`] lays the result out for a person. [`ui`] serves the viewer, [`standin`] an application,
//! and [`bundle`] packs one up. [`plugins`] run beside the engine, and [`record`] drives a browser.
//! Nothing here parses a capture's bytes.

mod bundle;
mod cli;
mod engine;
mod files;
mod job;
mod mcp;
mod mitmdump;
mod plugins;
mod record;
mod render;
mod settings;
mod standin;
mod ui;
mod watch;

fn main() -> std::process::ExitCode {
    // A panic's message may quote the data at hand, which may be a credential.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!(
            "afterwire: internal error at {}",
            panic
                .location()
                .map(ToString::to_string)
                .unwrap_or_default()
        );
    }));
    cli::main()
}
