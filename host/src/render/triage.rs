//! The trail of a value, and the differences between two runs.

use std::io::{self, Write};

use afterwire_analysis::triage::{Change, Diff, Difference, Occurrence, Outcome, Role};
use afterwire_core::boundary::views::Row;
use serde::Deserialize;

use super::table::Align::{Left, Right};
use super::table::{Columns, Table, plain};
use super::text::{self, Paint, line};
use super::{BOLD, CYAN, DIM, GREEN, RED, YELLOW};

#[derive(Deserialize)]
pub struct Trail {
    items: Vec<Occurrence>,
    credentials_searched: bool,
}

pub fn trail(
    out: &mut dyn Write,
    Trail {
        items,
        credentials_searched,
    }: &Trail,
) -> io::Result<()> {
    const COLUMNS: Columns = &[
        ("#", Right, 20),
        ("", Left, 8),
        ("WHERE", Left, 64),
        ("REQUEST", Left, usize::MAX),
    ];
    let rows = items.iter().map(|own| {
        let style = if own.role == Role::Issued {
            GREEN.bold()
        } else {
            CYAN
        };
        let request = match &own.row {
            Row::Call(call) => text::request(call),
            Row::Event(event) => event.name.as_deref().unwrap_or("-").to_owned(),
        };
        let place = text::place(
            own.side,
            own.place,
            own.key.as_deref(),
            &own.pointer,
            &own.encodings,
        );
        vec![
            Paint(DIM, own.row.ordinal().to_string()),
            Paint(style, text::name(&own.role)),
            plain(place),
            plain(request),
        ]
    });
    match items.iter().any(|own| own.role == Role::Issued) {
        _ if items.is_empty() => writeln!(out, "The value was not found.")?,
        true => Table::default().write_cells(out, COLUMNS, rows)?,
        false => {
            Table::default().write_cells(out, COLUMNS, rows)?;
            writeln!(out, "No response had it before it was first sent.")?;
        }
    }
    let note = "Cookies and authorization headers were not searched. --reveal searches those of a capture.";
    if *credentials_searched {
        Ok(())
    } else {
        writeln!(out, "{}", Paint(DIM, note))
    }
}

pub fn diff(
    out: &mut dyn Write,
    Diff {
        same,
        changed,
        missing,
        new,
        common,
        items,
    }: &Diff,
) -> io::Result<()> {
    for Difference {
        outcome,
        a,
        b,
        changes,
        more_changes,
    } in items
    {
        let style = match outcome {
            Outcome::Missing => RED,
            Outcome::New => GREEN,
            Outcome::Changed => YELLOW,
        };
        let [first, second] = [a, b].map(|call| {
            call.as_ref()
                .map_or("-".to_owned(), |call| format!("#{}", call.ordinal))
        });
        let request = b
            .as_ref()
            .or(a.as_ref())
            .map(text::request)
            .unwrap_or_default();
        let ordinals = Paint(DIM, format!("{first} → {second}"));
        writeln!(
            out,
            "{:<8} {ordinals}  {}",
            Paint(style.bold(), text::name(outcome)),
            line(&request)
        )?;
        changes
            .iter()
            .try_for_each(|own| writeln!(out, "    {}", change(own)))?;
        if *more_changes > 0 {
            writeln!(
                out,
                "    {}",
                Paint(DIM, format!("and {more_changes} more"))
            )?;
        }
    }
    if !common.is_empty() {
        writeln!(
            out,
            "{}{}",
            if items.is_empty() { "" } else { "\n" },
            Paint(BOLD, "In many calls alike")
        )?;
    }
    for own in common {
        writeln!(
            out,
            "    {}  {}",
            change(&own.change),
            Paint(DIM, format!("×{}", own.count))
        )?;
    }
    let gap = if items.is_empty() && common.is_empty() {
        ""
    } else {
        "\n"
    };
    writeln!(
        out,
        "{gap}{}",
        Paint(
            BOLD,
            format!("{changed} changed, {missing} missing, {new} new, {same} the same")
        )
    )
}

fn change(Change { part, at, a, b }: &Change) -> String {
    let [a, b] = [a, b].map(|value| line(value.as_deref().unwrap_or("(none)")));
    let place = format!("{part} {}", line(at));
    format!(
        "{}: {} → {}",
        Paint(CYAN, place.trim_end()),
        Paint(RED, a),
        Paint(GREEN, b)
    )
}
