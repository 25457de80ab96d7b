//! Lays out where a capture has secrets, and what `export` or `sanitize` put into a copy.
//!
//! A secret's value is never shown: the findings have only its kind and its place.

use std::io::{self, Write};

use afterwire_analysis::export::{Dropped, Report};
use afterwire_analysis::secrets::{Basis, Finding, Findings, Leftover, Leftovers};
use afterwire_analysis::triage::InFile;

use super::table::{Cell, Column, FILE_COLUMN, after_file, write_table};
use super::text::{self, SECRETS_CAVEAT, counted};
use crate::terminal::style::{BOLD, DIM, PLAIN, Paint, YELLOW};

const FINDING_COLUMNS: &[Column] = &[
    Column::left("KIND", 24),
    Column::right("VALUES", 10),
    Column::left("RECORDS", 24),
    Column::last("WHERE"),
];

const LEFTOVER_COLUMNS: &[Column] = &[
    Column::right("VALUES", 10),
    Column::left("RECORDS", 24),
    Column::left("WHERE", 60),
    Column::last("TO REPLACE THEM"),
];

/// A longer list is not read.
const MOST_LEFTOVERS: usize = 20;

const UNSANITIZED_CAVEAT: &str =
    "Passwords and tokens in URLs and bodies are still in it. `sanitize` makes a copy to share.";

/// The result of `secrets`.
pub fn write_findings(out: &mut dyn Write, findings: &Findings) -> io::Result<()> {
    if findings.items.is_empty() {
        writeln!(out, "No secrets were found.")?;
    } else {
        write_findings_table(out, findings)?;
    }
    writeln!(out, "{}", Paint(DIM, SECRETS_CAVEAT))
}

/// The result of `secrets` for so many captures.
pub fn write_findings_by_file(
    out: &mut dyn Write,
    findings: &[InFile<Finding>],
    file_count: u64,
) -> io::Result<()> {
    if !findings.is_empty() {
        let rows = findings
            .iter()
            .map(|found| after_file(&found.file, finding_cells(&found.item)));
        write_table(out, &[&[FILE_COLUMN], FINDING_COLUMNS].concat(), rows)?;
    }
    let with_secrets = findings.chunk_by(|a, b| a.file == b.file).count();
    writeln!(
        out,
        "Secrets were found in {with_secrets} of {}.",
        counted(file_count, "file")
    )?;
    writeln!(out, "{}", Paint(DIM, SECRETS_CAVEAT))
}

/// The result of `export` as a table.
pub fn write_table_report(out: &mut dyn Write, rows: u64, file_count: u64) -> io::Result<()> {
    let written = Paint(BOLD, format!("Wrote {}", counted(rows, "row")));
    writeln!(out, "{written} from {}.", counted(file_count, "file"))?;
    writeln!(
        out,
        "{}",
        Paint(
            DIM,
            "Passwords and tokens in URLs, and in any headers and bodies that you added, are still in it."
        )
    )
}

/// The result of `export` for several captures in one HAR.
pub fn write_joined_report(
    out: &mut dyn Write,
    entries: u64,
    reports: &[InFile<Report>],
) -> io::Result<()> {
    let written = Paint(BOLD, format!("Wrote {}", counted(entries, "call")));
    writeln!(
        out,
        "{written} from {}.",
        counted(reports.len() as u64, "file")
    )?;
    for InFile { file, item: report } in reports {
        let mut losses = Vec::new();
        write_losses(&mut losses, report)?;
        for loss in String::from_utf8_lossy(&losses).lines() {
            writeln!(out, "{}: {loss}", text::line(file))?;
        }
    }
    writeln!(out, "{}", Paint(DIM, UNSANITIZED_CAVEAT))
}

fn write_findings_table(out: &mut dyn Write, findings: &Findings) -> io::Result<()> {
    let rows = findings.items.iter().map(finding_cells);
    write_table(out, FINDING_COLUMNS, rows)
}

fn finding_cells(finding: &Finding) -> Vec<Cell> {
    let mut kind = text::name(&finding.kind);
    if finding.basis == Basis::Repeat {
        kind.push_str(", again");
    }
    // A credential that Evidence has excluded has a place, but no value to count.
    let values = (finding.values > 0).then(|| finding.values.to_string());
    let place = text::place(
        finding.side,
        finding.place,
        finding.name.as_deref(),
        &finding.pointer,
        &finding.encodings,
    );
    vec![
        Cell::styled(YELLOW, kind),
        Cell::optional(PLAIN, values),
        Cell::ordinals(&finding.record_ordinals, finding.records),
        Cell::plain(place),
    ]
}

/// The result of `export` or of `sanitize`. Only the latter has `secrets`.
pub fn write_export_report(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let written = Paint(BOLD, format!("Wrote {}", counted(report.entries, "call")));
    match &report.secrets {
        None => writeln!(out, "{written}.")?,
        Some(findings) if findings.items.is_empty() => {
            writeln!(out, "{written}, and found no secrets.")?;
        }
        Some(findings) => {
            write_findings_table(out, findings)?;
            let secrets = counted(findings.values as u64, "secret");
            writeln!(out, "\n{written}, and replaced {secrets}.")?;
        }
    }

    write_losses(out, report)?;
    let caveat = match report.secrets {
        Some(_) => format!("{SECRETS_CAVEAT} Look the copy over before you share it."),
        None => UNSANITIZED_CAVEAT.to_owned(),
    };
    writeln!(out, "{}", Paint(DIM, caveat))?;
    match &report.leftovers {
        Some(leftovers) if !leftovers.items.is_empty() => write_leftovers(out, leftovers),
        _ => Ok(()),
    }
}

/// A line for each thing that a HAR lacks of its capture.
fn write_losses(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    for dropped in &report.dropped_bodies {
        write_bodies(out, "Dropped", "", dropped)?;
    }
    for incomplete in &report.incomplete_bodies {
        write_bodies(out, "Marked", " as incomplete", incomplete)?;
    }
    if report.other_records > 0 {
        writeln!(out, "{}", text::left_out(report.other_records))?;
    }
    Ok(())
}

fn write_leftovers(out: &mut dyn Write, leftovers: &Leftovers) -> io::Result<()> {
    writeln!(
        out,
        "\n{}",
        Paint(BOLD, "These look random, and were kept:")
    )?;
    let shown = leftovers.items.iter().take(MOST_LEFTOVERS);
    let further = leftovers.items.len() - shown.len() + leftovers.omitted;
    write_table(out, LEFTOVER_COLUMNS, shown.map(leftover_cells))?;
    if further > 0 {
        let places = counted(further as u64, "more place");
        writeln!(out, "And {places}. --json has a longer list.")?;
    }
    Ok(())
}

fn leftover_cells(leftover: &Leftover) -> Vec<Cell> {
    let name = leftover.name.as_deref();
    let place = text::place(leftover.side, leftover.place, name, &leftover.pointer, &[]);
    vec![
        Cell::plain(leftover.values),
        Cell::ordinals(&leftover.record_ordinals, leftover.records),
        Cell::plain(place),
        Cell::plain(&leftover.option),
    ]
}

/// As in `Dropped 2 bodies (records 3, 7): …`.
fn write_bodies(
    out: &mut dyn Write,
    verb: &str,
    complement: &str,
    dropped: &Dropped,
) -> io::Result<()> {
    let noun = if dropped.count == 1 { "body" } else { "bodies" };
    let headline = Paint(
        YELLOW,
        format!("{verb} {} {noun}{complement}", dropped.count),
    );
    let ordinals = &dropped.record_ordinals;
    let records = text::ordinals(ordinals, ordinals.len() as u64);
    writeln!(out, "{headline} (records {records}): {}.", dropped.reason)
}
