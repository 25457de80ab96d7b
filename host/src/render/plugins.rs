//! Lays out the results of `afterwire plugin`: plugins, and what the analyzers among them found.
//!
//! A plugin is no more trusted than a capture, so all of its text is escaped.

use std::io::{self, Write};

use afterwire_base::plugins::{Finding, Identity, Kind};
use serde::Deserialize;

use super::diagnosis::severity_style;
use super::table::{Cell, Column, write_table};
use super::text::{self, line};
use crate::terminal::style::{BOLD, DIM, Paint, RED};

const PLUGIN_COLUMNS: &[Column] = &[
    Column::left("NAME", 64),
    Column::left("VERSION", 16),
    Column::left("KINDS", 32),
    Column::last("SUMMARY"),
];

/// The result of `plugin info` and `plugin add`.
#[derive(Deserialize)]
pub struct Plugin {
    #[serde(flatten)]
    identity: Identity,
    summary: String,
    kinds: Vec<Kind>,
    path: String,
}

/// The result of `plugin list`.
#[derive(Deserialize)]
pub struct PluginList {
    plugins: Vec<Plugin>,
}

/// The result of the `findings` view.
#[derive(Deserialize)]
pub struct Findings {
    items: Vec<ReportedFinding>,
    /// Why an analyzer did not finish.
    failures: Vec<Message>,
}

#[derive(Deserialize)]
struct ReportedFinding {
    /// The name of the analyzer.
    plugin: String,
    /// How many records the finding is about. It may cite fewer.
    records: u64,
    #[serde(flatten)]
    finding: Finding,
}

/// One sentence, such as the result of `plugin remove`.
#[derive(Deserialize)]
pub struct Message {
    message: String,
}

pub fn write_list(out: &mut dyn Write, list: &PluginList) -> io::Result<()> {
    if list.plugins.is_empty() {
        return writeln!(
            out,
            "No plugin is installed. `afterwire plugin add FILE` installs one."
        );
    }
    write_table(out, PLUGIN_COLUMNS, list.plugins.iter().map(plugin_cells))
}

fn plugin_cells(plugin: &Plugin) -> Vec<Cell> {
    vec![
        Cell::plain(&plugin.identity.name),
        Cell::plain(&plugin.identity.version),
        Cell::plain(kind_names(plugin)),
        Cell::plain(&plugin.summary),
    ]
}

/// As in `importer, analyzer`.
fn kind_names(plugin: &Plugin) -> String {
    let names: Vec<_> = plugin.kinds.iter().map(text::name).collect();
    names.join(", ")
}

pub fn write_details(out: &mut dyn Write, plugin: &Plugin) -> io::Result<()> {
    let details = [
        ("Name", &plugin.identity.name),
        ("Version", &plugin.identity.version),
        ("Summary", &plugin.summary),
        ("Kinds", &kind_names(plugin)),
        ("SHA-256", &plugin.identity.sha256),
        ("File", &plugin.path),
    ];
    for (label, value) in details {
        writeln!(out, "{:<8} {}", Paint(BOLD, label), line(value))?;
    }
    Ok(())
}

pub fn write_message(out: &mut dyn Write, Message { message }: &Message) -> io::Result<()> {
    writeln!(out, "{}", line(message))
}

pub fn write_findings(out: &mut dyn Write, findings: &Findings) -> io::Result<()> {
    if findings.items.is_empty() && findings.failures.is_empty() {
        return writeln!(out, "Nothing was found.");
    }
    for reported in &findings.items {
        write_finding(out, reported)?;
    }
    for failure in &findings.failures {
        let label = Paint(RED.bold(), "failed:");
        writeln!(out, "{label} {}", line(&failure.message))?;
    }
    Ok(())
}

/// A line with the severity, the rule, the analyzer and the records, and one with the message.
fn write_finding(out: &mut dyn Write, reported: &ReportedFinding) -> io::Result<()> {
    let finding = &reported.finding;
    let style = severity_style(finding.severity);
    let severity = Paint(style, text::name(&finding.severity));
    let rule = Paint(BOLD, line(&finding.rule));
    let mut source = reported.plugin.clone();
    if reported.records > 0 {
        let ordinals = text::ordinals(&finding.record_ordinals, reported.records);
        source.push_str(&format!(", records {ordinals}"));
    }
    writeln!(out, "{severity} {rule}  {}", Paint(DIM, line(&source)))?;
    writeln!(out, "  {}", line(&finding.message))
}
