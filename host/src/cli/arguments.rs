//! The global options, and the commands that are the binary's own. These doc comments are the help text.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use super::operation::Operation;
use super::{plugin, record, standin};
use crate::settings::Engine;

/// Reads recorded network traffic offline, without leaking its credentials.
///
/// PATH is a capture, an Evidence file, or - for standard input.
#[derive(Parser)]
#[command(name = "afterwire", version = version(), max_term_width = 100)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print JSON, errors included
    #[arg(long, global = true, help_heading = GLOBAL)]
    pub json: bool,
    /// The wasm engine's memory limit, from 8 to 16384 [default: 192] [env: AFTERWIRE_MEMORY_MIB]
    #[arg(long, global = true, value_name = "MIB", allow_negative_numbers = true, help_heading = GLOBAL)]
    pub memory_mib: Option<String>,
    /// The deadline [default: 30000 for each 32 MiB of input]
    #[arg(long, global = true, value_name = "MS", value_parser = clap::value_parser!(u64).range(1..), help_heading = GLOBAL)]
    #[arg(aliases = ["capture-timeout-ms", "capture_timeout_ms"])]
    pub timeout_ms: Option<u64>,
    /// The TLS secrets that decrypt a pcap, as written to SSLKEYLOGFILE
    #[arg(long, global = true, value_name = "FILE", help_heading = GLOBAL)]
    pub keylog: Option<PathBuf>,
    /// Where the capture is read
    #[arg(long, global = true, default_value = Engine::DEFAULT, help_heading = GLOBAL)]
    pub engine: Engine,
    /// Load this plugin, beside the installed ones; repeat for more
    #[arg(long = "plugin", global = true, value_name = "FILE", help_heading = GLOBAL)]
    pub plugins: Vec<PathBuf>,
}

const GLOBAL: &str = "Global options";

fn version() -> String {
    format!(
        "{} (engine: {})",
        env!("CARGO_PKG_VERSION"),
        Engine::DEFAULT
    )
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Operation(Box<Operation>),
    /// Make a view of Evidence or of a capture
    #[command(alias = "inspect-analysis-view")]
    View {
        /// An Evidence file or a capture. Without VIEW, the whole {source, view} request: JSON, a file, or -
        source: PathBuf,
        /// A kind of view, such as `capture`, or the view as JSON
        view: Option<String>,
    },
    #[command(flatten)]
    StandIn(Box<standin::Command>),
    /// Record a visit in a real browser, as Evidence
    ///
    /// This is the only command that makes requests. A step waits for 10 seconds, or for --timeout-ms.
    Record(Box<record::Command>),
    /// Install, run and write plugins
    #[command(subcommand)]
    Plugin(plugin::Command),
    /// Serve agents over the Model Context Protocol, on standard input and output
    Mcp {
        /// Read and write only under this folder; repeat for more
        #[arg(long = "root", value_name = "DIR")]
        roots: Vec<PathBuf>,
        /// Offer capture_browser_scenario, with which an agent can make requests and use environment variables
        #[arg(long)]
        allow_record: bool,
    },
    /// Serve the viewer to a browser on this machine
    Ui {
        /// A capture or an Evidence file for it to open, or -
        path: Option<PathBuf>,
        /// The port on 127.0.0.1 [default: any that is free]
        #[arg(long, default_value_t = 0, hide_default_value = true)]
        port: u16,
    },
    /// Print the script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Write a manual page for each command into a folder
    #[command(hide = true)]
    Manual { folder: PathBuf },
}
