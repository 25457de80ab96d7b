//! The command line. These doc comments are the help text.

use std::path::PathBuf;

use afterwire_core::exchange::Side;
use afterwire_core::formats::Format;
use afterwire_core::layers::Framing;
use afterwire_core::operations::Detail;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};

use super::{plugin, record, standin, triage};
use crate::engine::Engine;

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
    pub timeout_ms: Option<u64>,
    /// Where the capture is read
    #[arg(long, global = true, default_value = Engine::DEFAULT, help_heading = GLOBAL)]
    pub engine: Engine,
    /// Load this plugin, beside the installed ones; repeat for more
    #[arg(long = "plugin", global = true, value_name = "FILE", help_heading = GLOBAL)]
    pub plugins: Vec<PathBuf>,
}

const GLOBAL: &str = "Global options";

fn version() -> &'static str {
    format!(
        "{} (engine: {})",
        env!("CARGO_PKG_VERSION"),
        Engine::DEFAULT
    )
    .leak()
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Operation(Box<Operation>),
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

/// A command that is one request to the core.
#[derive(Subcommand)]
pub enum Operation {
    /// List the records, one a line
    #[command(after_help = triage::FILTERS)]
    List(triage::List),
    /// Show one record
    Show(Show),
    /// Say what failed, what was slow, and what was large or repeated
    #[command(after_help = triage::FILTERS)]
    Stats(triage::Stats),
    /// Follow a value from where it was issued to where it was used
    Trace(triage::Trace),
    /// Say what differs between two captures
    #[command(after_help = triage::FILTERS)]
    Diff(triage::Diff),
    /// Say where passwords, tokens and keys are, without showing them
    Secrets(triage::Secrets),
    /// Write a HAR to share, with a placeholder for each secret
    #[command(after_help = triage::FILTERS)]
    Sanitize(triage::Sanitize),
    /// Write some or all of the calls as a clean HAR
    #[command(after_help = triage::FILTERS)]
    Export(triage::Export),
    /// Work out the API behind one or more captures
    Api(Api),
    /// Validate a capture and make Evidence of it
    #[command(alias = "inspect-web-network-capture")]
    Inspect(Inspect),
    /// Make a view of Evidence or of a capture
    #[command(alias = "inspect-analysis-view")]
    View {
        /// An Evidence file or a capture. Without VIEW, the whole {source, view} request: JSON, a file, or -
        source: PathBuf,
        /// A kind of view, such as `capture`, or the view as JSON
        view: Option<String>,
    },
}

#[derive(Args)]
pub struct Show {
    /// A capture, an Evidence file, or -
    pub path: PathBuf,
    /// The record's number, as `list` gives it
    #[arg(value_name = "N")]
    pub ordinal: u64,
    /// Write only this body, without its chunking and compression
    #[arg(long, value_name = "SIDE", value_parser = one_of::<Side>(&["request", "response"]))]
    pub body: Option<Side>,
    /// Print the request as a curl command
    #[arg(long, conflicts_with = "body")]
    pub curl: bool,
    /// Show credentials
    #[arg(long)]
    pub reveal: bool,
    #[command(flatten)]
    pub protobuf: Protobuf,
}

#[derive(Args)]
pub struct Api {
    /// Captures or Evidence files, which are merged
    #[arg(value_name = "PATH", required = true)]
    pub paths: Vec<PathBuf>,
    /// The origin or host [default: the one with the most JSON answers]
    #[arg(long)]
    pub origin: Option<String>,
    /// Print an OpenAPI 3.1 document
    #[arg(long)]
    pub openapi: bool,
    /// Put captured values into it as examples. They may be secrets
    #[arg(long, requires = "openapi")]
    pub examples: bool,
}

#[derive(Args)]
pub struct Inspect {
    /// A capture, an Evidence file, or -. Not a symbolic link
    pub path: PathBuf,
    /// The format [default: detected]
    #[arg(value_parser = one_of::<Format>(&["har", "saz", "mitmproxy", "qlog"]))]
    pub format: Option<Format>,
    /// Keep only this record; repeat for more. All are validated regardless
    #[arg(long = "record", value_name = "N")]
    pub records: Vec<u64>,
    /// What to print [default: complete with --json or --record, else summary]
    #[arg(long, value_parser = one_of::<Detail>(&["complete", "summary"]))]
    pub detail: Option<Detail>,
    /// Exclude every field that holds this text; repeat for more
    #[arg(
        long = "sensitive-value",
        value_name = "TEXT",
        allow_hyphen_values = true
    )]
    pub sensitive_values: Vec<String>,
    /// Read whatever can be read, and list each deviation
    #[arg(long)]
    pub lenient: bool,
    /// Also write the complete Evidence to this file
    #[arg(long, alias = "evidence_output", value_name = "FILE")]
    pub evidence_output: Option<PathBuf>,
    /// Also undo chunking and compression, of bodies and of gRPC messages
    #[arg(long)]
    pub decompress: bool,
    #[command(flatten)]
    pub protobuf: Protobuf,
}

#[derive(Args)]
#[command(next_help_heading = "Protobuf")]
pub struct Protobuf {
    /// A .proto file, or a compiled FileDescriptorSet
    #[arg(long = "protobuf-schema", value_name = "FILE")]
    pub schema: Option<PathBuf>,
    /// The full name of the bodies' message [default: that of the gRPC method]
    #[arg(long = "protobuf-message", value_name = "NAME", requires = "schema")]
    pub message: Option<String>,
    /// How bodies hold their messages [default: as their media type says]
    #[arg(long = "protobuf-framing", value_parser = one_of::<Framing>(&["raw", "grpc", "grpc-web", "grpc-web-text"]))]
    pub framing: Option<Framing>,
    /// Only the body at this pointer in the record; repeat for more
    #[arg(long = "protobuf-body-pointer", value_name = "POINTER")]
    pub body_pointers: Vec<String>,
}

/// Parses one of the core's enums by the names that it has in JSON.
pub fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: serde::de::DeserializeOwned + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value(name.into()))
}
