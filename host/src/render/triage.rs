//! Lays out the results of `trace` and `diff`: the places of one value, and how two runs differ.

use std::io::{self, Write};

use afterwire_analysis::triage::{Change, Diff, Difference, Occurrence, Outcome, Role};
use afterwire_core::boundary::operations::Trail;
use afterwire_core::boundary::views::{Call, Row};

use super::table::{Cell, Column, write_table};
use super::text::{self, line};
use crate::terminal::style::{BOLD, CYAN, DIM, GREEN, Paint, RED, YELLOW};

const OCCURRENCE_COLUMNS: &[Column] = &[
    Column::right("#", 20),
    // The role, such as `issued` or `used`.
    Column::left("", 8),
    Column::left("WHERE", 64),
    Column::last("REQUEST"),
];

const CREDENTIALS_NOT_SEARCHED: &str =
    "Cookies and authorization headers were not searched. --reveal searches those of a capture.";

/// The result of `trace`: a row for each place that has the value.
pub fn write_trail(out: &mut dyn Write, trail: &Trail) -> io::Result<()> {
    let occurrences = &trail.items;
    if occurrences.is_empty() {
        writeln!(out, "The value was not found.")?;
    } else {
        let rows = occurrences.iter().map(occurrence_cells);
        write_table(out, OCCURRENCE_COLUMNS, rows)?;
        let was_issued = occurrences.iter().any(|found| found.role == Role::Issued);
        if !was_issued {
            writeln!(out, "No response had it before it was first sent.")?;
        }
    }
    if let Some(caveat) = trail.unsearched.caveat("searched") {
        writeln!(out, "{}", Paint(DIM, caveat))?;
    }
    if !trail.credentials_searched {
        writeln!(out, "{}", Paint(DIM, CREDENTIALS_NOT_SEARCHED))?;
    }
    Ok(())
}

fn occurrence_cells(occurrence: &Occurrence) -> Vec<Cell> {
    let role_style = match occurrence.role {
        Role::Issued => GREEN.bold(),
        Role::Used | Role::Repeated | Role::Noted => CYAN,
    };
    let place = text::place(
        occurrence.side,
        occurrence.place,
        occurrence.key.as_deref(),
        &occurrence.pointer,
        &occurrence.encodings,
    );
    let request = match &occurrence.row {
        Row::Call(call) => text::request(call),
        Row::Event(event) => event.name.as_deref().unwrap_or("-").to_owned(),
    };
    vec![
        Cell::ordinal(occurrence.row.ordinal()),
        Cell::styled(role_style, text::name(&occurrence.role)),
        Cell::plain(place),
        Cell::plain(request),
    ]
}

/// The result of `diff`: each call that differs, the changes that many calls share, and the counts.
pub fn write_diff(out: &mut dyn Write, diff: &Diff) -> io::Result<()> {
    let Diff {
        same,
        changed,
        missing,
        new,
        common: shared_changes,
        items: differences,
        uncompared,
    } = diff;

    for difference in differences {
        write_difference(out, difference)?;
    }
    if !differences.is_empty() {
        writeln!(out)?;
    }

    if !shared_changes.is_empty() {
        writeln!(out, "{}", Paint(BOLD, "In many calls alike"))?;
        for shared in shared_changes {
            let count = Paint(DIM, format!("×{}", shared.count));
            writeln!(out, "    {}  {count}", describe_change(&shared.change))?;
        }
        writeln!(out)?;
    }

    let counts = format!("{changed} changed, {missing} missing, {new} new, {same} the same");
    writeln!(out, "{}", Paint(BOLD, counts))?;
    if let Some(caveat) = uncompared.caveat("compared") {
        writeln!(out, "{}", Paint(YELLOW, caveat))?;
    }
    Ok(())
}

/// A headline, as in `changed  #4 → #5  GET https://example.com/`, and a line for each change.
fn write_difference(out: &mut dyn Write, difference: &Difference) -> io::Result<()> {
    let style = match difference.outcome {
        Outcome::Missing => RED,
        Outcome::New => GREEN,
        Outcome::Changed => YELLOW,
    };
    let outcome = Paint(style.bold(), text::name(&difference.outcome));
    let before = difference.a.as_ref();
    let after = difference.b.as_ref();
    let ordinals = format!("{} → {}", ordinal_or_dash(before), ordinal_or_dash(after));
    let ordinals = Paint(DIM, ordinals);
    let request = after.or(before).map(text::request).unwrap_or_default();
    writeln!(out, "{outcome:<8} {ordinals}  {}", line(&request))?;

    for change in &difference.changes {
        writeln!(out, "    {}", describe_change(change))?;
    }
    if difference.more_changes > 0 {
        let note = format!("and {} more", difference.more_changes);
        writeln!(out, "    {}", Paint(DIM, note))?;
    }
    Ok(())
}

fn ordinal_or_dash(call: Option<&Call<'_>>) -> String {
    match call {
        Some(call) => format!("#{}", call.ordinal),
        None => "-".to_owned(),
    }
}

/// As in `response body /total: 3 → 4`.
fn describe_change(change: &Change) -> String {
    let place = format!("{} {}", change.part, line(&change.at));
    let place = Paint(CYAN, place.trim_end());
    let before = Paint(RED, line(change.a.as_deref().unwrap_or("(none)")));
    let after = Paint(GREEN, line(change.b.as_deref().unwrap_or("(none)")));
    format!("{place}: {before} → {after}")
}
