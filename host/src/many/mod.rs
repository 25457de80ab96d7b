//! One command on several captures, or on a folder of them.
//!
//! Each capture is read in a sandbox, on all cores, and the results are combined in the order of the
//! files. So the output does not depend on the number of cores.
//!
//! Invariant: a file that cannot be read costs only itself. It is named, and the command fails once
//! it has given the result of the others.

mod diagnosis;
mod har;
mod inputs;
mod listing;
mod pool;
mod run;
mod secrets;
mod stats;
mod table;

use std::num::NonZeroUsize;

use afterwire_analysis::export::table::Extras;
use afterwire_base::error::{Error, Result};
use afterwire_core::boundary::operations::Request;

pub use self::inputs::{Inputs, captures_in, has_capture_name};
pub use self::run::Run;
use crate::errors;

/// The options of a command that takes several captures.
#[derive(Clone, Default, clap::Args)]
pub struct Options {
    /// How many captures to read at once [default: one for each core]
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Pass over a named file that is no capture, as in a folder
    #[arg(long)]
    pub skip_others: bool,
}

/// Whether `request` is for a table, which is made here even of a single capture.
pub fn is_for_table(request: &Request) -> bool {
    matches!(request, Request::Export(export) if table::Format::from_path(&export.output).is_some())
}

/// Whether the file at `path` is what an `export` of several captures wrote. Any other is never replaced.
pub fn is_earlier_output(path: &str) -> bool {
    table::Format::from_path(path).is_some() || har::is_joined(path)
}

/// Carries out `request` on each of the run's captures, and prints the result.
pub fn run(run: &mut Run, request: Request, extras: Extras) -> Result<()> {
    match request {
        Request::List(list) => listing::list(run, &list),
        Request::Stats(stats) => stats::add_up(run, &stats),
        Request::Diagnose(diagnose) => diagnosis::diagnose(run, &diagnose),
        Request::Secrets(secrets) => secrets::find(run, &secrets),
        Request::Export(export) => match table::Format::from_path(&export.output) {
            Some(format) => table::write(run, &export, format, extras),
            None => har::write(run, &export),
        },
        _ => Err(errors::misuse()),
    }
}

/// The error for an option of a table, where a HAR is written.
pub fn extras_without_table() -> Error {
    let reason = "is a HAR, which has all headers and bodies";
    Error::argument(
        "output",
        reason,
        "Leave those options out, or name a .csv, .jsonl or .parquet file.",
    )
}
