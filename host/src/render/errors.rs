//! Prints the failure that ends a command: as `{"error": …}` for a program, or as an `error:` line
//! and a `help:` line for a person.
//!
//! Printing never fails, since there would be nowhere left to report that.

use std::io::{self, Write};

use afterwire_base::error::Error;
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use super::stdout::print_json;
use super::text::line;
use crate::job::Failed;
use crate::terminal::style::{CYAN, DIM, Paint, RED};

/// How many of an error's issues a person sees, after the one in its message.
const LISTED_ISSUES: usize = 8;

/// Prints a failure. JSON goes to standard output. Text goes to standard error, and is also the
/// fallback if the JSON cannot be written.
pub fn print_error(Failed { error, partial }: Failed, json: bool) {
    if json {
        let document = match &partial {
            Some(products) => document_with_partial_evidence(error.clone(), &products.output),
            None => document(&error),
        };
        if print_json(document.as_bytes()).is_ok() {
            return;
        }
    }
    let _ = write_error(&mut anstream::stderr(), &error);
}

fn document(error: &Error) -> String {
    format!("{}\n", json!({"error": error}))
}

/// The error's JSON, with `evidence` under `details.partial_evidence`.
///
/// Parsed, the Evidence would take many times its size. So the member is written as `null`, and
/// the Evidence's text then takes that place.
fn document_with_partial_evidence(error: Error, evidence: &[u8]) -> String {
    let with_null = document(&error.fact("partial_evidence", ()));
    let evidence = String::from_utf8_lossy(evidence);
    let member = format!("\"partial_evidence\":{}", evidence.trim_end());
    with_null.replacen("\"partial_evidence\":null", &member, 1)
}

fn write_error(out: &mut dyn Write, error: &Error) -> io::Result<()> {
    let label = Paint(RED.bold(), "error:");
    writeln!(out, "{label} {}", line(&error.message))?;

    let facts = &error.details.facts;
    if let Some(filter) = facts.get("filter")
        && let Some(column) = facts.get("column")
    {
        let filter = filter.as_str().unwrap_or_default();
        let column = column.as_u64().unwrap_or(1) as usize;
        write_filter_with_caret(out, filter, column)?;
    }

    // The message has the first issue already.
    for issue in error.details.issues.iter().skip(1).take(LISTED_ISSUES) {
        let reason = Paint(DIM, line(&issue.reason));
        writeln!(out, "  {} {reason}", line(&issue.path))?;
    }

    let label = Paint(CYAN.bold(), "help:");
    writeln!(out, "{label} {}", line(&error.remediation.action))
}

/// Quotes a filter, with a `^` under its mistake. `column` counts characters from 1.
fn write_filter_with_caret(out: &mut dyn Write, filter: &str, column: usize) -> io::Result<()> {
    let before_mistake: String = filter.chars().take(column - 1).collect();
    let indent = " ".repeat(line(&before_mistake).width());
    let caret = Paint(RED.bold(), "^");
    writeln!(out, "  {}\n  {indent}{caret}", line(filter))
}
