//! Lays out the result of `trace`: the places of one value.

use std::io::{self, Write};

use afterwire_analysis::triage::{Occurrence, Role};
use afterwire_core::boundary::operations::Trail;
use afterwire_core::boundary::views::Row;

use super::table::{Cell, Column, write_table};
use super::text;
use crate::terminal::style::{CYAN, DIM, GREEN, Paint};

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
