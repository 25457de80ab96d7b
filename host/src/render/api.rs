//! A manifest for a person: the endpoints as a table, then what was left out.

use std::collections::BTreeMap;
use std::io::{self, Write};

use afterwire_api::{Manifest, Tool};

use super::table::{Align, Columns, Table, plain};
use super::text::{Paint, line};
use super::{BOLD, DIM};

const COLUMNS: Columns = &[
    ("METHOD", Align::Left, 10),
    ("PATH", Align::Left, 200),
    ("CALLS", Align::Right, 10),
    ("STATUS", Align::Left, 24),
    ("QUERY", Align::Left, usize::MAX),
];

const LISTED_ORIGINS: usize = 10;

pub fn write(out: &mut dyn Write, manifest: &Manifest<'_>) -> io::Result<()> {
    match (&manifest.origin, manifest.tools.len()) {
        (None, _) => writeln!(
            out,
            "No API calls were found: the capture has no usable HTTP request."
        )?,
        (Some(origin), 0) => writeln!(out, "No API calls were found at {}.", line(origin))?,
        (Some(origin), count) => {
            writeln!(
                out,
                "{}  {}\n",
                Paint(BOLD, line(origin)),
                Paint(DIM, format!("{count} endpoints"))
            )?;
            Table::default().write_cells(out, COLUMNS, manifest.tools.iter().map(cells))?;
        }
    }

    let mut left_out: BTreeMap<&str, usize> = manifest
        .unusable_records
        .iter()
        .map(|(reason, &count)| (&**reason, count))
        .collect();
    manifest.excluded.iter().for_each(|group| {
        *left_out.entry(&group.reason).or_default() += group.record_ordinals.len()
    });
    if !left_out.is_empty() {
        writeln!(out, "\n{}", Paint(BOLD, "Records left out"))?;
        left_out
            .iter()
            .try_for_each(|(reason, count)| writeln!(out, "{count:>7}  {}", line(reason)))?;
    }
    let others: Vec<_> = manifest
        .origins
        .iter()
        .filter(|other| Some(&other.origin) != manifest.origin.as_ref())
        .collect();
    if !others.is_empty() {
        writeln!(
            out,
            "\n{}  {}",
            Paint(BOLD, "Other origins"),
            Paint(DIM, "--origin picks one")
        )?;
    }
    for other in others.iter().take(LISTED_ORIGINS) {
        writeln!(
            out,
            "{:>7}  {}  {}",
            other.calls,
            line(&other.origin),
            Paint(DIM, format!("{} with data", other.json_like_calls))
        )?;
    }
    match others.len().saturating_sub(LISTED_ORIGINS) {
        0 => Ok(()),
        more => writeln!(
            out,
            "{}",
            Paint(DIM, format!("         and {more} more, which --json lists"))
        ),
    }
}

fn cells(tool: &Tool<'_>) -> Vec<Paint<String>> {
    let path = tool.operation.as_ref().map_or_else(
        || tool.path_template.clone(),
        |operation| format!("{} {operation}", tool.path_template),
    );
    let statuses: Vec<_> = tool.statuses.iter().map(u64::to_string).collect();
    let query: Vec<_> = tool
        .query_parameter_names
        .iter()
        .map(|name| line(name))
        .collect();
    vec![
        plain(&tool.method),
        plain(path),
        plain(tool.record_ordinals.len()),
        plain(statuses.join(" ")),
        Paint(DIM, query.join(" ")),
    ]
}
