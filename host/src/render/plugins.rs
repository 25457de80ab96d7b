//! Plugins, and what the analyzers among them found.

use std::io::{self, Write};

use afterwire_base::plugins::{Finding, Identity, Kind, Severity};
use serde::Deserialize;

use super::table::Align::Left;
use super::table::{Columns, Table, plain};
use super::text::{Paint, line, name, ordinals};
use super::{BOLD, CYAN, DIM, RED, YELLOW};

#[derive(Deserialize)]
pub struct Plugin {
    #[serde(flatten)]
    identity: Identity,
    summary: String,
    kinds: Vec<Kind>,
    path: String,
}

#[derive(Deserialize)]
pub struct List {
    plugins: Vec<Plugin>,
}

#[derive(Deserialize)]
pub struct Findings {
    items: Vec<Row>,
    failures: Vec<Message>,
}

#[derive(Deserialize)]
struct Row {
    plugin: String,
    records: u64,
    #[serde(flatten)]
    finding: Finding,
}

#[derive(Deserialize)]
pub struct Message {
    message: String,
}

impl Plugin {
    fn kinds(&self) -> String {
        Vec::from_iter(self.kinds.iter().map(name)).join(", ")
    }
}

pub fn list(out: &mut dyn Write, List { plugins }: &List) -> io::Result<()> {
    const COLUMNS: Columns = &[
        ("NAME", Left, 64),
        ("VERSION", Left, 16),
        ("KINDS", Left, 32),
        ("SUMMARY", Left, usize::MAX),
    ];
    if plugins.is_empty() {
        return writeln!(
            out,
            "No plugin is installed. `afterwire plugin add FILE` installs one."
        );
    }
    let rows = plugins.iter().map(|own| {
        vec![
            plain(&own.identity.name),
            plain(&own.identity.version),
            plain(own.kinds()),
            plain(&own.summary),
        ]
    });
    Table::default().write_cells(out, COLUMNS, rows)
}

pub fn info(out: &mut dyn Write, plugin: &Plugin) -> io::Result<()> {
    let Identity {
        name,
        version,
        sha256,
    } = &plugin.identity;
    let rows = [
        ("Name", name),
        ("Version", version),
        ("Summary", &plugin.summary),
        ("Kinds", &plugin.kinds()),
        ("SHA-256", sha256),
        ("File", &plugin.path),
    ];
    rows.into_iter()
        .try_for_each(|(label, value)| writeln!(out, "{:<8} {}", Paint(BOLD, label), line(value)))
}

pub fn message(out: &mut dyn Write, Message { message }: &Message) -> io::Result<()> {
    writeln!(out, "{}", line(message))
}

pub fn findings(out: &mut dyn Write, Findings { items, failures }: &Findings) -> io::Result<()> {
    for Row {
        plugin,
        records,
        finding,
    } in items
    {
        let style = match finding.severity {
            Severity::Error => RED,
            Severity::Warning => YELLOW,
            Severity::Info => CYAN,
        };
        let cited = Some(*records)
            .filter(|&own| own > 0)
            .map(|own| format!(", records {}", ordinals(&finding.record_ordinals, own)));
        let source = format!("{plugin}{}", cited.unwrap_or_default());
        writeln!(
            out,
            "{} {}  {}\n  {}",
            Paint(style, name(&finding.severity)),
            Paint(BOLD, line(&finding.rule)),
            Paint(DIM, line(&source)),
            line(&finding.message)
        )?;
    }
    if items.is_empty() && failures.is_empty() {
        writeln!(out, "Nothing was found.")?;
    }
    failures.iter().try_for_each(|own| {
        writeln!(
            out,
            "{} {}",
            Paint(RED.bold(), "failed:"),
            line(&own.message)
        )
    })
}
