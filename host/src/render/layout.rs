//! Picks how a result is shown, and prints it. The core's output goes in, which is JSON but for
//! a body, a shell command or a GraphQL schema.
//!
//! A program that asks for JSON gets the core's own text, never a copy that was parsed and written again.

use std::io::{self, IsTerminal, Write};

use afterwire_base::error::Error;
use afterwire_capture::bodies;
use afterwire_core::boundary::operations::Request;
use serde::Deserialize;
use serde_json::json;

use super::stdout::{print_json, print_raw, print_styled};
use super::{
    api, diagnosis, diff, evidence, plugins, record, secrets, standin, stats, text, trail,
};
use crate::files;

/// What a result is, and so how a person sees it.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// The rows of `list`. They are printed as they come, so nothing is left to print at the end.
    Rows,
    /// One record, with its headers and bodies.
    Record,
    /// The bytes of one body.
    Bytes,
    /// An Evidence document: an inspection, a summary or a view.
    Evidence,
    /// The endpoints that `api` found.
    Manifest,
    /// The findings of `diagnose`.
    Diagnosis,
    /// The same as a report in Markdown. It is printed as it is, since the core has escaped it.
    Markdown,
    /// The figures of `stats`.
    Stats,
    /// Where `trace` found a value.
    Trail,
    /// How two captures differ.
    Diff,
    /// Where a capture has secrets.
    Secrets,
    /// What `export` or `sanitize` wrote.
    Report,
    /// What `environment-build` wrote.
    Bundle,
    /// How well a stand-in answered a second visit.
    Score,
    /// A list of plugins.
    Plugins,
    /// The details of one plugin.
    Plugin,
    /// One sentence, as `{"message": …}`.
    Message,
    /// Text for a shell. It is printed as it is, since it has no captured control characters.
    Command,
    /// A schema in SDL. It is printed as it is, since all that it has of a capture are plain names.
    Sdl,
    /// A document that is JSON for people too.
    Json,
}

impl Layout {
    /// The layout of a request's result. An operation that has none yet prints indented JSON.
    pub fn for_request(request: &Request) -> Self {
        match request {
            Request::List(_) => Self::Rows,
            Request::Show(show) if show.curl => Self::Command,
            Request::Show(show) if show.body.is_some() => Self::Bytes,
            Request::Show(_) => Self::Record,
            Request::Diagnose(diagnose) if diagnose.markdown => Self::Markdown,
            Request::Diagnose(_) => Self::Diagnosis,
            Request::Stats(_) => Self::Stats,
            Request::Trace(_) => Self::Trail,
            Request::Diff(_) => Self::Diff,
            Request::Secrets(_) => Self::Secrets,
            Request::Sanitize(_) | Request::Export(_) => Self::Report,
            Request::Api(api) if api.graphql => Self::Sdl,
            Request::Api(api) if api.openapi => Self::Json,
            Request::Api(_) => Self::Manifest,
            Request::Inspect(_) | Request::Keep(_) | Request::View(_) => Self::Evidence,
            _ => Self::Json,
        }
    }

    /// Prints a result on standard output. `json` is whether it is for a program.
    pub fn print(self, output: &[u8], json: bool) -> Result<(), Error> {
        let printed = match self {
            Self::Rows => Ok(()),
            Self::Bytes => print_body(output),
            Self::Command if json => print_text_as_json("command", output.trim_ascii_end()),
            Self::Sdl if json => print_text_as_json("schema", output),
            Self::Markdown if json => print_text_as_json("markdown", output),
            Self::Command | Self::Sdl | Self::Markdown => print_raw(output),
            // Every other output is JSON already.
            _ if json => print_json(output),
            Self::Json => print_indented(output),
            Self::Evidence => print_styled(|out| evidence::write_evidence(out, output)),
            Self::Record => print_parsed(output, record::write_record),
            Self::Manifest => print_parsed(output, api::write_manifest),
            Self::Diagnosis => print_parsed(output, diagnosis::write_diagnosis),
            Self::Stats => print_parsed(output, stats::write_stats),
            Self::Trail => print_parsed(output, trail::write_trail),
            Self::Diff => print_parsed(output, diff::write_diff),
            Self::Secrets => print_parsed(output, secrets::write_findings),
            Self::Report => print_parsed(output, secrets::write_export_report),
            Self::Bundle => print_parsed(output, standin::write_bundle_report),
            Self::Score => print_parsed(output, standin::write_score),
            Self::Plugins => print_parsed(output, plugins::write_list),
            Self::Plugin => print_parsed(output, plugins::write_details),
            Self::Message => print_parsed(output, plugins::write_message),
        };
        printed.map_err(|error| files::print_error(&error))
    }
}

/// Parses `json` as the type that `write` lays out, and prints that layout.
fn print_parsed<'a, T: Deserialize<'a>>(
    json: &'a [u8],
    write: fn(&mut dyn Write, &T) -> io::Result<()>,
) -> io::Result<()> {
    let result = serde_json::from_slice(json)?;
    print_styled(|out| write(out, &result))
}

/// A file or a pipe gets the exact bytes. A terminal gets text with its control characters escaped.
fn print_body(body: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout();
    if stdout.is_terminal() {
        writeln!(stdout, "{}", text::block(&String::from_utf8_lossy(body)))
    } else {
        print_raw(body)
    }
}

/// Prints an object with one `member`, whose value is `text`.
fn print_text_as_json(member: &str, text: &[u8]) -> io::Result<()> {
    let document = json!({member: String::from_utf8_lossy(text)});
    print_json(format!("{document}\n").as_bytes())
}

fn print_indented(json: &[u8]) -> io::Result<()> {
    let indented = bodies::indent(&String::from_utf8_lossy(json)) + "\n";
    print_json(indented.as_bytes())
}
