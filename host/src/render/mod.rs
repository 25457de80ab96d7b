//! Prints results: as JSON for a program, or laid out for a person.
//!
//! Invariant: captured text reaches the terminal only through [`text`], which disarms control characters.

mod api;
mod evidence;
mod plugins;
mod progress;
mod record;
mod secrets;
pub mod standin;
mod stats;
mod table;
mod text;
mod triage;

use std::io::{self, BufWriter, IsTerminal, Write};

use afterwire_base::error::Error;
use afterwire_capture::bodies;
use afterwire_core::boundary::operations::Request;
use afterwire_core::boundary::views::Row;
use anstyle::{AnsiColor, Style};
pub use progress::Progress;
use text::{Paint, block, line};
use unicode_width::UnicodeWidthStr;

use crate::files::{self, Stream};
use crate::job::Failed;

const DIM: Style = Style::new().dimmed();
const BOLD: Style = Style::new().bold();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();

/// What an operation's result is.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// Printed as they come, by [`rows`].
    Rows,
    Record,
    Bytes,
    Evidence,
    Manifest,
    Stats,
    Trail,
    Diff,
    Secrets,
    Report,
    Bundle,
    Score,
    Plugins,
    Plugin,
    Message,
    /// For a shell. The core has kept control characters out of it.
    Command,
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
            Request::Stats(_) => Self::Stats,
            Request::Trace(_) => Self::Trail,
            Request::Diff(_) => Self::Diff,
            Request::Secrets(_) => Self::Secrets,
            Request::Sanitize(_) | Request::Export(_) => Self::Report,
            Request::Api(api) if api.openapi => Self::Json,
            Request::Api(_) => Self::Manifest,
            Request::Inspect(_) | Request::Keep(_) | Request::View(_) => Self::Evidence,
            _ => Self::Json,
        }
    }

    pub fn print(self, output: &[u8], json: bool) -> Result<(), Error> {
        self.write(output, json)
            .map_err(|error| files::printing(&error))
    }

    fn write(self, output: &[u8], json: bool) -> io::Result<()> {
        let mut raw = io::stdout();
        match self {
            Self::Rows => Ok(()),
            Self::Bytes if raw.is_terminal() => {
                writeln!(raw, "{}", block(&String::from_utf8_lossy(output)))
            }
            Self::Command if json => {
                writeln!(
                    raw,
                    "{}",
                    serde_json::json!({"command": String::from_utf8_lossy(output).trim_end()})
                )
            }
            Self::Bytes | Self::Command => raw.write_all(output).and_then(|()| raw.flush()),
            _ if json => text::write_json(&mut raw, output),
            Self::Json => text::write_json(
                &mut raw,
                (bodies::indent(&String::from_utf8_lossy(output)) + "\n").as_bytes(),
            ),
            Self::Manifest => styled(|out| api::write(out, &serde_json::from_slice(output)?)),
            Self::Stats => styled(|out| stats::write(out, &serde_json::from_slice(output)?)),
            Self::Trail => styled(|out| triage::trail(out, &serde_json::from_slice(output)?)),
            Self::Diff => styled(|out| triage::diff(out, &serde_json::from_slice(output)?)),
            Self::Secrets => styled(|out| secrets::findings(out, &serde_json::from_slice(output)?)),
            Self::Report => styled(|out| secrets::report(out, &serde_json::from_slice(output)?)),
            Self::Bundle => styled(|out| standin::bundle(out, &serde_json::from_slice(output)?)),
            Self::Score => styled(|out| standin::score(out, &serde_json::from_slice(output)?)),
            Self::Plugins => styled(|out| plugins::list(out, &serde_json::from_slice(output)?)),
            Self::Plugin => styled(|out| plugins::info(out, &serde_json::from_slice(output)?)),
            Self::Message => styled(|out| plugins::message(out, &serde_json::from_slice(output)?)),
            Self::Record => styled(|out| record::write(out, &serde_json::from_slice(output)?)),
            Self::Evidence => styled(|out| evidence::write(out, output)),
        }
    }
}

/// Prints the JSON Lines of `list` as they come.
pub fn rows(json: bool) -> Stream {
    let (mut table, mut pending) = (table::Table::default(), Vec::new());
    Box::new(move |bytes| {
        pending.extend_from_slice(bytes);
        let Some(last) = bytes.iter().rposition(|&byte| byte == b'\n') else {
            return Ok(());
        };
        let lines = pending.drain(..pending.len() - bytes.len() + last + 1);
        if json {
            return text::write_json(&mut io::stdout(), lines.as_slice());
        }
        let lines = str::from_utf8(lines.as_slice())
            .map_err(io::Error::other)?
            .lines();
        // Asking for a call first spares the copy from which serde tries each kind of row.
        let row = |line| {
            serde_json::from_str(line)
                .map(Row::Call)
                .or_else(|_| serde_json::from_str(line))
        };
        let rows: Vec<_> = lines.map(row).collect::<Result<_, _>>()?;
        styled(|out| table.write(out, &rows))
    })
}

/// Prints an error: as JSON on standard output if that takes it, or else with its remedy on standard error.
pub fn error(Failed { error, partial }: Failed, json: bool) {
    let document = || error_json(error.clone(), partial.as_ref().map(|made| &*made.output));
    if !json || text::write_json(&mut io::stdout(), document().as_bytes()).is_err() {
        // There is nowhere left to report a failure to print.
        let _ = write_error(&mut anstream::stderr(), &error);
    }
}

fn error_json(error: Error, partial_evidence: Option<&[u8]>) -> String {
    let document = |error| format!("{}\n", serde_json::json!({"error": error}));
    let Some(evidence) = partial_evidence else {
        return document(error);
    };
    // Spliced in as text: as a tree it would take many times its size.
    let member = format!(
        "\"partial_evidence\":{}",
        String::from_utf8_lossy(evidence).trim_end()
    );
    document(error.fact("partial_evidence", ())).replacen("\"partial_evidence\":null", &member, 1)
}

fn write_error(out: &mut dyn Write, error: &Error) -> io::Result<()> {
    const LISTED: usize = 8;
    writeln!(
        out,
        "{} {}",
        Paint(RED.bold(), "error:"),
        line(&error.message)
    )?;
    if let Some((filter, column)) = error
        .details
        .facts
        .get("filter")
        .zip(error.details.facts.get("column"))
    {
        let filter = filter.as_str().unwrap_or_default();
        let before: String = filter
            .chars()
            .take(column.as_u64().unwrap_or(1) as usize - 1)
            .collect();
        writeln!(
            out,
            "  {}\n  {:width$}{}",
            line(filter),
            "",
            Paint(RED.bold(), "^"),
            width = line(&before).width()
        )?;
    }
    // The message has the first issue already.
    for issue in error.details.issues.iter().skip(1).take(LISTED) {
        writeln!(
            out,
            "  {} {}",
            line(&issue.path),
            Paint(DIM, line(&issue.reason))
        )?;
    }
    writeln!(
        out,
        "{} {}",
        Paint(CYAN.bold(), "help:"),
        line(&error.remediation.action)
    )
}

/// Says where a server listens.
pub fn address(url: &str, json: bool) {
    let _ = match json {
        true => writeln!(io::stdout(), "{}", serde_json::json!({"url": url})),
        false => writeln!(
            anstream::stdout(),
            "Open {} in a browser. Ctrl-C ends this.",
            Paint(CYAN, url)
        ),
    };
}

pub fn note(note: &str) {
    let _ = writeln!(anstream::stderr(), "{}", Paint(DIM, note));
}

pub fn warning(warning: &str) {
    let _ = writeln!(
        anstream::stderr(),
        "{} {}",
        Paint(YELLOW.bold(), "warning:"),
        line(warning)
    );
}

fn is_coloured() -> bool {
    anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
}

/// Writes to standard output, with colour where that is wanted.
fn styled(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    const ESCAPE: u8 = 0x1b;
    let mut painted = Vec::new();
    write(&mut painted)?;
    if is_coloured() {
        return anstream::stdout().write_all(&painted);
    }
    if memchr::memchr(ESCAPE, &painted).is_none() {
        return io::stdout()
            .write_all(&painted)
            .and_then(|()| io::stdout().flush());
    }
    // Stripped here, since standard output would otherwise be flushed for every line.
    let mut out = BufWriter::new(io::stdout());
    anstream::adapter::strip_bytes(&painted).try_for_each(|plain| out.write_all(plain))?;
    out.flush()
}

fn status_style(status: Option<u64>) -> Style {
    match status {
        Some(200..300) => GREEN,
        Some(..400) => CYAN,
        Some(400..500) => YELLOW,
        _ => RED,
    }
}
