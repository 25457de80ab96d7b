//! Lays out the result of `diagnose`: a line of counts, and a few short paragraphs for each finding.

use std::io::{self, Write};

use afterwire_analysis::diagnosis::{Diagnosis, Finding};
use afterwire_base::plugins::Severity;
use anstyle::Style;

use super::text::{self, line};
use crate::terminal::style::{BOLD, CYAN, DIM, GREEN, PLAIN, Paint, RED, YELLOW};

/// The widest that a paragraph is set, in columns. A longer line is hard to read.
const WIDEST: usize = 110;

const INDENT: &str = "  ";

pub fn write_diagnosis(out: &mut dyn Write, diagnosis: &Diagnosis) -> io::Result<()> {
    writeln!(out, "{}", Paint(BOLD, diagnosis.summary()))?;
    for finding in &diagnosis.findings {
        writeln!(out)?;
        write_finding(out, finding)?;
    }
    Ok(())
}

/// The colour of a severity.
pub fn severity_style(severity: Severity) -> Style {
    match severity {
        Severity::Error => RED,
        Severity::Warning => YELLOW,
        Severity::Info => CYAN,
    }
}

fn write_finding(out: &mut dyn Write, finding: &Finding) -> io::Result<()> {
    let severity = Paint(
        severity_style(finding.severity),
        text::name(&finding.severity),
    );
    let rule = Paint(BOLD, line(&finding.rule));
    let remarks = [
        finding.likely.then(|| "likely".to_owned()),
        finding
            .plugin
            .as_ref()
            .map(|plugin| format!("plugin {plugin}")),
        finding.citation(),
    ];
    let remarks = Vec::from_iter(remarks.into_iter().flatten()).join(" · ");
    let gap = if remarks.is_empty() { "" } else { "  " };
    writeln!(out, "{severity} {rule}{gap}{}", Paint(DIM, line(&remarks)))?;

    write_paragraph(out, &Paint(PLAIN, ""), &finding.message)?;
    for consequence in &finding.consequences {
        write_paragraph(out, &Paint(DIM, "↳ "), &consequence.message)?;
    }
    if !finding.remedy.is_empty() {
        write_paragraph(out, &Paint(GREEN, "Do: "), &finding.remedy)?;
    }
    Ok(())
}

/// Writes `paragraph` after a `label`. Only a terminal gets it in several lines, so that it can be
/// searched and pasted from a file.
fn write_paragraph(out: &mut dyn Write, label: &Paint<&str>, paragraph: &str) -> io::Result<()> {
    let hanging_width = INDENT.len() + text::width(label.1);
    let room = match terminal_size::terminal_size_of(io::stdout()) {
        Some((columns, _)) => usize::from(columns.0).min(WIDEST),
        None => usize::MAX,
    };
    write!(out, "{INDENT}{label}")?;
    let mut column = hanging_width;
    for (index, word) in line(paragraph).split(' ').enumerate() {
        let width = text::width(word);
        if index > 0 && column + 1 + width > room {
            write!(out, "\n{:hanging_width$}", "")?;
            column = hanging_width;
        } else if index > 0 {
            write!(out, " ")?;
            column += 1;
        }
        write!(out, "{word}")?;
        column += width;
    }
    writeln!(out)
}
