//! Evidence for a person: a summary as a report, a preview as a table, and anything else as indented JSON.

use std::io::{self, Write};

use afterwire_capture::bodies;
use afterwire_capture::protobuf::CoverageStatus;
use afterwire_core::boundary::views::{PageDetail, Row, Summary};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::table::Table;
use super::text::{self, Paint, block, line};
use super::{BOLD, DIM, YELLOW};

#[derive(Deserialize)]
struct Evidence<'a> {
    #[serde(borrow)]
    normalized_result: &'a RawValue,
}

#[derive(Deserialize)]
struct Header {
    kind: Option<String>,
    detail: Option<PageDetail>,
}

#[derive(Deserialize)]
struct Preview {
    items: Vec<Row<'static>>,
    coverage: Coverage,
}

#[derive(Deserialize)]
struct Coverage {
    returned: u64,
    total: u64,
    next_offset: Option<u64>,
}

pub fn write(out: &mut dyn Write, evidence: &[u8]) -> io::Result<()> {
    let result = serde_json::from_slice::<Evidence<'_>>(evidence)?
        .normalized_result
        .get();
    let Header { kind, detail } = serde_json::from_str(result)?;
    match (kind.as_deref(), detail) {
        (Some("summary"), _) => summary(out, &serde_json::from_str(result)?),
        (Some("capture"), Some(PageDetail::Preview)) => {
            preview(out, &serde_json::from_str(result)?)
        }
        (Some("findings"), _) => super::plugins::findings(out, &serde_json::from_str(result)?),
        (Some("environment-coverage"), _) => {
            super::standin::coverage(out, &serde_json::from_str(result)?)
        }
        _ => writeln!(out, "{}", block(&bodies::indent(result))),
    }
}

fn summary(out: &mut dyn Write, summary: &Summary) -> io::Result<()> {
    let facts = &summary.facts;
    let producer = facts
        .decoder
        .producer_profile
        .as_ref()
        .map(|profile| format!(", from {profile}"));
    let selected = (summary.retained_records < facts.total_records)
        .then(|| format!(", {} selected", summary.retained_records));
    let source = match &facts.scenario {
        None => vec![
            (
                "File",
                format!(
                    "{} ({})",
                    facts.artifact.path,
                    text::size(facts.artifact.bytes)
                ),
            ),
            (
                "SHA-256",
                facts
                    .artifact
                    .sha256
                    .clone()
                    .unwrap_or_else(|| "-".to_owned()),
            ),
            (
                "Format",
                format!("{}{}", facts.format.name(), producer.unwrap_or_default()),
            ),
        ],
        Some(visit) => {
            let blocked = visit.blocked.iter().map(|own| {
                format!(
                    "{} ({})",
                    own.origin,
                    text::counted(own.requests, "request")
                )
            });
            let own = [
                ("Browser", visit.browser.clone()),
                ("Steps", visit.completed_steps.to_string()),
            ];
            own.into_iter()
                .chain(blocked.map(|own| ("Blocked", own)))
                .collect()
        }
    };
    for (label, value) in source.into_iter().chain([
        (
            "Records",
            format!("{}{}", facts.total_records, selected.unwrap_or_default()),
        ),
        ("Evidence", summary.parent_evidence_id.clone()),
    ]) {
        writeln!(out, "{:<9} {}", Paint(BOLD, label), line(&value))?;
    }
    if let Some(coverage) = facts.protobuf_coverage.as_ref() {
        let status = if coverage.status == CoverageStatus::Complete {
            "complete"
        } else {
            "partial"
        };
        writeln!(
            out,
            "{:<9} {} bodies, {} fields, {status}",
            Paint(BOLD, "Protobuf"),
            coverage.bodies,
            coverage.fields
        )?;
    }
    if !facts.deviations.is_empty() {
        writeln!(out, "\n{}", Paint(BOLD, "Deviations"))?;
    }
    let width = facts
        .deviations
        .iter()
        .map(|deviation| deviation.rule.len())
        .max()
        .unwrap_or(0);
    for deviation in &facts.deviations {
        let first = Paint(
            DIM,
            line(deviation.pointers.first().map_or("", String::as_str)),
        );
        writeln!(
            out,
            "{:>7}  {:<width$}  {first}",
            deviation.count,
            Paint(YELLOW, line(&deviation.rule))
        )?;
    }
    writeln!(out, "\n{}", Paint(BOLD, "Limitations"))?;
    facts
        .limitations
        .iter()
        .try_for_each(|limitation| writeln!(out, "  {}", Paint(DIM, line(limitation))))
}

fn preview(out: &mut dyn Write, Preview { items, coverage }: &Preview) -> io::Result<()> {
    Table::default().write(out, items)?;
    let next = coverage
        .next_offset
        .map(|offset| format!("; the next page has \"offset\": {offset}"));
    let note = format!(
        "{} of {} records{}",
        coverage.returned,
        coverage.total,
        next.unwrap_or_default()
    );
    writeln!(out, "{}", Paint(DIM, note))
}
