//! Where secrets are, and what went into a copy.

use std::io::{self, Write};

use afterwire_analysis::export::Report;
use afterwire_analysis::secrets::{Basis, Findings};

use super::table::Align::{Left, Right};
use super::table::{Columns, Table, plain};
use super::text::{self, Paint, SECRETS_CAVEAT, counted, ordinals};
use super::{BOLD, DIM, YELLOW};

pub fn findings(out: &mut dyn Write, findings: &Findings) -> io::Result<()> {
    match findings.items.is_empty() {
        true => writeln!(out, "No secrets were found.")?,
        false => table(out, findings)?,
    }
    writeln!(out, "{}", Paint(DIM, SECRETS_CAVEAT))
}

fn table(out: &mut dyn Write, Findings { items, .. }: &Findings) -> io::Result<()> {
    const COLUMNS: Columns = &[
        ("KIND", Left, 24),
        ("VALUES", Right, 10),
        ("RECORDS", Left, 24),
        ("WHERE", Left, usize::MAX),
    ];
    let rows = items.iter().map(|own| {
        let again = if own.basis == Basis::Repeat {
            ", again"
        } else {
            ""
        };
        vec![
            Paint(YELLOW, format!("{}{again}", text::name(&own.kind))),
            plain(if own.values > 0 {
                own.values.to_string()
            } else {
                "-".to_owned()
            }),
            Paint(DIM, ordinals(&own.record_ordinals, own.records)),
            plain(text::place(
                own.side,
                own.place,
                own.name.as_deref(),
                &own.pointer,
                &own.encodings,
            )),
        ]
    });
    Table::default().write_cells(out, COLUMNS, rows)
}

pub fn report(
    out: &mut dyn Write,
    Report {
        entries,
        other_records,
        dropped_bodies,
        secrets,
    }: &Report,
) -> io::Result<()> {
    let written = Paint(BOLD, format!("Wrote {}", counted(*entries, "call")));
    match secrets {
        Some(findings) if !findings.items.is_empty() => {
            table(out, findings)?;
            writeln!(
                out,
                "\n{written}, and replaced {}.",
                counted(findings.values as u64, "secret")
            )?;
        }
        Some(_) => writeln!(out, "{written}, and found no secrets.")?,
        None => writeln!(out, "{written}.")?,
    }
    for own in dropped_bodies {
        let cited = ordinals(&own.record_ordinals, own.record_ordinals.len() as u64);
        let bodies = if own.count == 1 {
            "1 body".to_owned()
        } else {
            format!("{} bodies", own.count)
        };
        writeln!(
            out,
            "{} (records {cited}): {}.",
            Paint(YELLOW, format!("Dropped {bodies}")),
            own.reason
        )?;
    }
    if *other_records > 0 {
        writeln!(
            out,
            "{}",
            afterwire_analysis::wording::left_out(*other_records)
        )?;
    }
    let advice = match secrets {
        Some(_) => format!("{SECRETS_CAVEAT} Look the copy over before you share it."),
        None => "Passwords and tokens in URLs and bodies are still in it. `sanitize` makes a copy to share."
            .to_owned(),
    };
    writeln!(out, "{}", Paint(DIM, advice))
}
