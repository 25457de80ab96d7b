//! Lays out the pages of `stats`, and the line of `show` that says where a request came from.

use std::io::{self, Write};

use afterwire_analysis::triage::{ChainStep, Initiator, InitiatorBasis, Page, Volume};
use afterwire_core::boundary::views::{Call, Shown};

use super::table::{Cell, Column, write_table};
use super::text::{self, counted, duration, line};
use crate::terminal::style::{BOLD, DIM, PLAIN, Paint, RED};

const CHAIN_COLUMNS: &[Column] = &[
    Column::right("#", 20),
    Column::right("AT", 10),
    Column::right("TIME", 10),
    Column::left("STATUS", 6),
    Column::left("STARTED BY", 32),
    Column::last("URL"),
];

const CHAIN_TITLE: &str = "Held up by this chain, whose end is inferred from timing:";

/// As in `9.1 kB transferred, 3.8 MB decoded`. What is unknown of every call is left out.
pub fn volume_figures(volume: &Volume) -> Vec<String> {
    let transferred = volume.transferred_text().map(|size| size + " transferred");
    let decoded = volume.decoded_text().map(|size| size + " decoded");
    transferred.into_iter().chain(decoded).collect()
}

/// Each page with its figures and its chain. `total` is how many there were before `--limit`.
pub fn write_pages(out: &mut dyn Write, pages: &[Page], total: usize) -> io::Result<()> {
    for page in pages {
        write_page(out, page)?;
    }
    if !pages.is_empty() && total > pages.len() {
        let note = format!("{} of {total} pages; --limit shows more", pages.len());
        writeln!(out, "\n{}", Paint(DIM, note))?;
    }
    Ok(())
}

fn write_page(out: &mut dyn Write, page: &Page) -> io::Result<()> {
    write!(out, "\n{}", Paint(BOLD, format!("Page {}", line(&page.id))))?;
    match &page.title {
        Some(title) => writeln!(out, "  {}", line(title))?,
        None => writeln!(out)?,
    }

    let mut figures = Vec::new();
    for (event, time_ms) in [
        ("DOMContentLoaded", page.content_load_ms),
        ("load", page.load_ms),
    ] {
        figures.extend(time_ms.map(|time_ms| format!("{event} {}", duration(time_ms))));
    }
    figures.push(counted(page.calls, "call"));
    if page.failed > 0 {
        figures.push(Paint(RED, format!("{} failed", page.failed)).to_string());
    }
    figures.extend(volume_figures(&page.volume));
    writeln!(out, "{}", figures.join(" · "))?;

    if !page.chain.is_empty() {
        writeln!(out, "{}", Paint(DIM, CHAIN_TITLE))?;
        let rows: Vec<_> = page.chain.iter().map(step_cells).collect();
        write_table(out, CHAIN_COLUMNS, rows)?;
    }
    for note in &page.notes {
        writeln!(out, "{}", Paint(DIM, line(note)))?;
    }
    Ok(())
}

fn step_cells(step: &ChainStep) -> Vec<Cell> {
    let started_by = step.initiator.as_ref().map(|by| match by.basis {
        InitiatorBasis::Referer => "inferred: Referer".to_owned(),
        InitiatorBasis::Timing => "inferred: timing".to_owned(),
        InitiatorBasis::Recorded | InitiatorBasis::Location => {
            let kind = by.kind.as_deref().unwrap_or("recorded");
            match by.line {
                Some(number) => format!("{kind}, line {number}"),
                None => kind.to_owned(),
            }
        }
    });
    vec![
        Cell::ordinal(step.ordinal),
        Cell::plain(duration(step.start_ms)),
        Cell::optional(PLAIN, step.time_ms.map(duration)),
        Cell::status(step.status),
        Cell::plain(started_by.as_deref().unwrap_or("-")),
        Cell::plain(step.url.as_deref().unwrap_or("-")),
    ]
}

/// A line with the record's page and its bytes on the wire, and one with what started it.
pub fn write_origin(out: &mut dyn Write, call: &Call<'_>, record: &Shown<'_>) -> io::Result<()> {
    let mut facts = Vec::new();
    if let Some(bytes) = record.transferred_bytes {
        let sign = if record.transferred_partly {
            "≥ "
        } else {
            ""
        };
        facts.push(format!("{sign}{} transferred", text::size(bytes)));
    }
    if let Some(page) = &call.page {
        facts.push(format!("page {page}"));
    }
    if !facts.is_empty() {
        writeln!(out, "{}", Paint(DIM, line(&facts.join(" · "))))?;
    }
    if let Some(initiator) = &record.initiator {
        writeln!(out, "{}", line(&initiator_sentence(initiator)))?;
    }
    Ok(())
}

/// As in `Started by script: #2 https://shop.example/app.js, line 14`.
fn initiator_sentence(initiator: &Initiator) -> String {
    let mut sentence = "Started by".to_owned();
    if let Some(kind) = &initiator.kind {
        sentence += &format!(" {kind}");
        if initiator.url.is_some() {
            sentence += ":";
        }
    }
    if let Some(ordinal) = initiator.record_ordinal {
        sentence += &format!(" #{ordinal}");
    }
    if let Some(url) = &initiator.url {
        sentence += &format!(" {url}");
    }
    if let Some(number) = initiator.line {
        sentence += &format!(", line {number}");
    }

    let mut remarks = Vec::new();
    if initiator.basis == InitiatorBasis::Referer {
        remarks.push("inferred from the Referer");
    }
    if initiator.url.is_some() && initiator.record_ordinal.is_none() {
        remarks.push("no record of it was found");
    }
    if !remarks.is_empty() {
        sentence += &format!(" ({})", remarks.join("; "));
    }
    sentence
}
