//! Lays out what is said about a stand-in: that it listens, what it can answer, the bundle that
//! was built of it, and its score.

use std::io::{self, Write};

use afterwire_standin::standin::{Coverage, Description, Miss, OperationCoverage, Score, Verdict};
use afterwire_standin::state::WithheldWrite;

use super::table::{Cell, Column, write_table};
use super::text::{counted, line};
use crate::bundle::Report;
use crate::terminal;
use crate::terminal::style::{BOLD, CYAN, DIM, Paint, RED, YELLOW};

const MISS_COLUMNS: &[Column] = &[
    Column::right("#", 10),
    Column::left("VERDICT", 10),
    Column::left("METHOD", 10),
    Column::left("PATH", 60),
    Column::last("WHY"),
];

/// Says on standard error that a stand-in listens. Its URL comes first, for a script that waits for it.
/// With `json`, the URL goes to standard output too.
pub fn announce(url: &str, description: &Description, json: bool) {
    let summary = match &description.coverage {
        Some(coverage) => coverage_summary(coverage),
        None => "Only recordings are served.".to_owned(),
    };
    let _ = writeln!(
        anstream::stderr(),
        "Serving on {}\n{summary} Ctrl-C ends this.",
        Paint(CYAN, url)
    );
    for warning in &description.warnings {
        terminal::print_warning(warning);
    }
    if json {
        terminal::print_url_as_json(url);
    }
}

/// As in `The state answers 7 of 9 reads and 2 of 3 writes.`
fn coverage_summary(Coverage { reads, writes, .. }: &Coverage) -> String {
    let served_reads = reads.state;
    let served_writes = writes.served.len();
    let all_reads = counted((served_reads + reads.recorded) as u64, "read");
    let all_writes = counted((served_writes + writes.withheld.len()) as u64, "write");
    format!("The state answers {served_reads} of {all_reads} and {served_writes} of {all_writes}.")
}

/// How much a stand-in answers from its state, and why it does not answer the rest so.
pub(super) fn write_coverage(out: &mut dyn Write, coverage: &Coverage) -> io::Result<()> {
    let Coverage {
        reads,
        writes,
        operations,
    } = coverage;
    writeln!(out, "{}", coverage_summary(coverage))?;
    if !operations.is_empty() {
        return write_operations(out, coverage);
    }

    if reads.recorded > 0 {
        writeln!(out, "\n{}", Paint(BOLD, "Reads that are only replayed"))?;
    }
    for (reason, count) in &reads.recorded_reasons {
        writeln!(out, "{count:>7}  {}", line(reason))?;
    }

    if !writes.withheld.is_empty() {
        writeln!(out, "\n{}", Paint(BOLD, "Writes that are withheld"))?;
    }
    for withheld in &writes.withheld {
        write_withheld(out, withheld)?;
    }
    Ok(())
}

/// Each operation, under the one thing to record for it. Those that need nothing are first.
fn write_operations(out: &mut dyn Write, coverage: &Coverage) -> io::Result<()> {
    let operations = coverage.operations.iter();
    let settled = Vec::from_iter(operations.filter(|operation| operation.to_record.is_none()));
    let groups = [("Nothing more to record.", settled)]
        .into_iter()
        .chain(coverage.advice());
    for (to_record, operations) in groups.filter(|(_, operations)| !operations.is_empty()) {
        writeln!(out, "\n{}", Paint(BOLD, line(to_record)))?;
        for operation in operations {
            write_operation(out, operation)?;
        }
    }
    Ok(())
}

fn write_operation(out: &mut dyn Write, operation: &OperationCoverage) -> io::Result<()> {
    writeln!(out, "  {}", line(&operation.operation))?;
    if !operation.proved.is_empty() {
        let proved = format!("proved     {}", operation.proved.join("; "));
        writeln!(out, "    {}", Paint(DIM, line(&proved)))?;
    }
    if !operation.estimated.is_empty() {
        let estimated = operation.estimated.join("; ");
        writeln!(
            out,
            "    {}  {}",
            Paint(YELLOW, "estimated"),
            line(&estimated)
        )?;
    }
    Ok(())
}

/// A write that is not served: why not, the records that show it, and what to record next.
fn write_withheld(out: &mut dyn Write, withheld: &WithheldWrite) -> io::Result<()> {
    let reason = Paint(YELLOW, line(&withheld.reason));
    write!(out, "  {}  {reason}", line(&withheld.tool))?;
    if let Some(ordinal) = withheld.exemplar_ordinal {
        write!(out, ", record {ordinal}")?;
    }
    if let Some(ordinal) = withheld.contradicted_by {
        write!(out, ", against record {ordinal}")?;
    }
    writeln!(out, "\n    {}", Paint(DIM, line(&withheld.hint)))
}

/// The result of `environment-build`.
pub(super) fn write_bundle_report(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let origin = Paint(BOLD, line(&report.origin));
    let tools = counted(report.tools as u64, "tool");
    let counts = Paint(DIM, format!("{tools}, entities: {}", report.entities));
    writeln!(out, "{origin}  {counts}")?;
    if let Some(coverage) = &report.coverage {
        write_coverage(out, coverage)?;
    }
    match &report.output_path {
        Some(folder) => {
            let folder = line(folder);
            writeln!(out, "\nWrote {folder}. Its README says how to serve it.")
        }
        None => writeln!(out, "\nNothing was written."),
    }
}

/// The result of `environment-compare`: each call that was not answered right, and then the counts.
pub(super) fn write_score(out: &mut dyn Write, score: &Score) -> io::Result<()> {
    let Score {
        right,
        sure,
        close,
        off,
        refused,
        wrong,
        misses,
    } = score;
    if !misses.is_empty() {
        write_table(out, MISS_COLUMNS, misses.iter().map(miss_cells))?;
        writeln!(out)?;
    }
    let calls = counted((right + misses.len()) as u64, "call");
    let headline = Paint(BOLD, format!("{right} of {calls} right"));
    writeln!(
        out,
        "{headline} ({sure} sure), {close} close, {off} off, {refused} refused, {wrong} wrong."
    )
}

fn miss_cells(miss: &Miss) -> Vec<Cell> {
    let verdict = match miss.verdict {
        Verdict::Close => Cell::styled(YELLOW, "close".to_owned()),
        Verdict::Off => Cell::styled(YELLOW, "off".to_owned()),
        Verdict::Refused => Cell::styled(YELLOW, "refused".to_owned()),
        Verdict::Wrong => Cell::styled(RED, "wrong".to_owned()),
    };
    vec![
        Cell::plain(miss.ordinal),
        verdict,
        Cell::plain(&miss.method),
        Cell::plain(&miss.path),
        Cell::plain(&miss.reason),
    ]
}
