//! What a stand-in serves, and how well.

use std::io::{self, Write};

use afterwire_standin::standin::{Description, Provenance, Score};
use afterwire_standin::state::Coverage;

use super::table::Align::{Left, Right};
use super::table::{Columns, Table, plain};
use super::text::{Paint, counted, line};
use super::{BOLD, CYAN, DIM, RED, YELLOW};
use crate::bundle::Report;

/// Says on standard error that a stand-in listens. Its URL comes first, for a script that waits for it.
pub fn ready(url: &str, description: &Description, json: bool) {
    let summary = description
        .coverage
        .as_ref()
        .map_or("Only recordings are served.".to_owned(), summary);
    let _ = writeln!(
        anstream::stderr(),
        "Serving on {}\n{summary} Ctrl-C ends this.",
        Paint(CYAN, url)
    );
    description
        .warnings
        .iter()
        .for_each(|warning| super::warning(warning));
    if json {
        let _ = writeln!(io::stdout(), "{}", serde_json::json!({"url": url}));
    }
}

fn summary(Coverage { reads, writes }: &Coverage) -> String {
    let (all_reads, all_writes) = (
        reads.state + reads.recorded,
        writes.served.len() + writes.withheld.len(),
    );
    let [all_reads, all_writes] = [(all_reads, "read"), (all_writes, "write")]
        .map(|(count, noun)| counted(count as u64, noun));
    format!(
        "The state answers {} of {all_reads} and {} of {all_writes}.",
        reads.state,
        writes.served.len()
    )
}

pub fn coverage(out: &mut dyn Write, coverage: &Coverage) -> io::Result<()> {
    writeln!(out, "{}", summary(coverage))?;
    if coverage.reads.recorded > 0 {
        writeln!(out, "\n{}", Paint(BOLD, "Reads that are only replayed"))?;
    }
    coverage
        .reads
        .recorded_reasons
        .iter()
        .try_for_each(|(reason, count)| writeln!(out, "{count:>7}  {}", line(reason)))?;
    if !coverage.writes.withheld.is_empty() {
        writeln!(out, "\n{}", Paint(BOLD, "Writes that are withheld"))?;
    }
    for own in &coverage.writes.withheld {
        let records = [
            ("record", own.exemplar_ordinal),
            ("against record", own.contradicted_by),
        ];
        let records: String = records
            .iter()
            .filter_map(|(what, ordinal)| Some(format!(", {what} {}", (*ordinal)?)))
            .collect();
        writeln!(
            out,
            "  {}  {}{records}\n    {}",
            line(&own.tool),
            Paint(YELLOW, line(&own.reason)),
            Paint(DIM, line(&own.hint))
        )?;
    }
    Ok(())
}

pub fn bundle(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let size = format!(
        "{}, entities: {}",
        counted(report.tools as u64, "tool"),
        report.entities
    );
    writeln!(
        out,
        "{}  {}",
        Paint(BOLD, line(&report.origin)),
        Paint(DIM, size)
    )?;
    report
        .coverage
        .iter()
        .try_for_each(|own| coverage(out, own))?;
    match &report.output_path {
        Some(folder) => writeln!(
            out,
            "\nWrote {}. Its README says how to serve it.",
            line(folder)
        ),
        None => writeln!(out, "\nNothing was written."),
    }
}

pub fn score(
    out: &mut dyn Write,
    Score {
        right,
        refused,
        wrong,
        misses,
    }: &Score,
) -> io::Result<()> {
    const COLUMNS: Columns = &[
        ("#", Right, 10),
        ("VERDICT", Left, 10),
        ("METHOD", Left, 10),
        ("PATH", Left, 60),
        ("WHY", Left, usize::MAX),
    ];
    if !misses.is_empty() {
        let rows = misses.iter().map(|own| {
            let verdict = if own.source == Provenance::Refused {
                Paint(YELLOW, "refused".to_owned())
            } else {
                Paint(RED, "wrong".to_owned())
            };
            vec![
                plain(own.ordinal),
                verdict,
                plain(&own.method),
                plain(&own.path),
                plain(&own.reason),
            ]
        });
        Table::default().write_cells(out, COLUMNS, rows)?;
        writeln!(out)?;
    }
    let calls = counted((right + refused + wrong) as u64, "call");
    writeln!(
        out,
        "{}, {refused} refused, {wrong} wrong.",
        Paint(BOLD, format!("{right} of {calls} right"))
    )
}
