//! Lays out an Evidence document by the kind of its result: a summary as a report, a preview as a
//! table, and a kind that has no layout as indented JSON.
//!
//! Only `normalized_result` is shown, never the envelope around it.

use std::io::{self, Write};

use afterwire_capture::bodies;
use afterwire_capture::evidence::{CaptureFacts, Visit};
use afterwire_capture::protobuf::{self, CoverageStatus};
use afterwire_capture::scanning::Deviation;
use afterwire_core::boundary::views::{PageDetail, Row, Summary};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::table::Table;
use super::text::{self, block, line};
use super::{listing, plugins, standin};
use crate::terminal::style::{BOLD, DIM, Paint, YELLOW};

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    normalized_result: &'a RawValue,
}

/// The members of a result that decide its layout.
#[derive(Deserialize)]
struct ResultKind {
    kind: Option<String>,
    detail: Option<PageDetail>,
}

/// A page of the `capture` view that has only a row for each record.
#[derive(Deserialize)]
struct Preview {
    items: Vec<Row<'static>>,
    coverage: PageCoverage,
}

/// How much of all the records a page has.
#[derive(Deserialize)]
struct PageCoverage {
    returned: u64,
    total: u64,
    next_offset: Option<u64>,
}

pub fn write_evidence(out: &mut dyn Write, evidence: &[u8]) -> io::Result<()> {
    let envelope: Envelope<'_> = serde_json::from_slice(evidence)?;
    let result = envelope.normalized_result.get();
    let ResultKind { kind, detail } = serde_json::from_str(result)?;
    match kind.as_deref() {
        Some("summary") => write_summary(out, &serde_json::from_str(result)?),
        Some("capture") if matches!(detail, Some(PageDetail::Preview)) => {
            write_preview(out, &serde_json::from_str(result)?)
        }
        Some("findings") => plugins::write_findings(out, &serde_json::from_str(result)?),
        Some("environment-coverage") => {
            standin::write_coverage(out, &serde_json::from_str(result)?)
        }
        _ => writeln!(out, "{}", block(&bodies::indent(result))),
    }
}

fn write_summary(out: &mut dyn Write, summary: &Summary) -> io::Result<()> {
    let facts = &summary.facts;
    match &facts.scenario {
        Some(visit) => write_visit(out, visit)?,
        None => write_file(out, facts)?,
    }

    let mut records = facts.total_records.to_string();
    if summary.retained_records < facts.total_records {
        records.push_str(&format!(", {} selected", summary.retained_records));
    }
    write_fact(out, "Records", &records)?;
    write_fact(out, "Evidence", &summary.parent_evidence_id)?;
    if let Some(coverage) = &facts.protobuf_coverage {
        write_fact(out, "Protobuf", &describe_protobuf(coverage))?;
    }

    write_deviations(out, &facts.deviations)?;
    writeln!(out, "\n{}", Paint(BOLD, "Limitations"))?;
    for limitation in &facts.limitations {
        writeln!(out, "  {}", Paint(DIM, line(limitation)))?;
    }
    Ok(())
}

/// As in `Records   14`.
fn write_fact(out: &mut dyn Write, label: &str, value: &str) -> io::Result<()> {
    writeln!(out, "{:<9} {}", Paint(BOLD, label), line(value))
}

/// Where the records came from, if that was a file.
fn write_file(out: &mut dyn Write, facts: &CaptureFacts) -> io::Result<()> {
    let file = &facts.artifact;
    let size = text::size(file.bytes);
    write_fact(out, "File", &format!("{} ({size})", file.path))?;
    write_fact(out, "SHA-256", file.sha256.as_deref().unwrap_or("-"))?;

    let mut format = facts.format.name().to_owned();
    if let Some(producer) = &facts.decoder.producer_profile {
        format.push_str(&format!(", from {producer}"));
    }
    write_fact(out, "Format", &format)
}

/// Where the records came from, if that was a browser.
fn write_visit(out: &mut dyn Write, visit: &Visit) -> io::Result<()> {
    write_fact(out, "Browser", &visit.browser)?;
    write_fact(out, "Steps", &visit.completed_steps.to_string())?;
    for blocked in &visit.blocked {
        let requests = text::counted(blocked.requests, "request");
        write_fact(out, "Blocked", &format!("{} ({requests})", blocked.origin))?;
    }
    Ok(())
}

fn describe_protobuf(coverage: &protobuf::Coverage) -> String {
    let status = match coverage.status {
        CoverageStatus::Complete => "complete",
        CoverageStatus::Partial => "partial",
    };
    let bodies = match coverage.bodies {
        1 => "1 body".to_owned(),
        count => format!("{count} bodies"),
    };
    let fields = text::counted(coverage.fields as u64, "field");
    format!("{bodies}, {fields}, {status}")
}

/// A line for each rule of the format that the file breaks: how often, the rule, and the first place.
fn write_deviations(out: &mut dyn Write, deviations: &[Deviation]) -> io::Result<()> {
    if deviations.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n{}", Paint(BOLD, "Deviations"))?;
    let rule_lengths = deviations.iter().map(|deviation| deviation.rule.len());
    let rule_width = rule_lengths.max().unwrap_or(0);
    for deviation in deviations {
        let count = deviation.count;
        let rule = Paint(YELLOW, line(&deviation.rule));
        let first_pointer = deviation.pointers.first().map_or("", String::as_str);
        let first_pointer = Paint(DIM, line(first_pointer));
        writeln!(out, "{count:>7}  {rule:<rule_width$}  {first_pointer}")?;
    }
    Ok(())
}

fn write_preview(out: &mut dyn Write, Preview { items, coverage }: &Preview) -> io::Result<()> {
    listing::write_rows(out, &mut Table::default(), items)?;
    let total = text::counted(coverage.total, "record");
    let mut note = format!("{} of {total}", coverage.returned);
    if let Some(offset) = coverage.next_offset {
        note.push_str(&format!("; the next page has \"offset\": {offset}"));
    }
    writeln!(out, "{}", Paint(DIM, note))
}
