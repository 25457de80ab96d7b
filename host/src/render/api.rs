//! Lays out the manifest of `api`: the endpoints of one origin, the records that were left out,
//! and the other origins.

use std::collections::BTreeMap;
use std::io::{self, Write};

use afterwire_api::{Manifest, Tool};

use super::table::{Cell, Column, write_table};
use super::text::{counted, line};
use crate::terminal::style::{BOLD, DIM, Paint};

const ENDPOINT_COLUMNS: &[Column] = &[
    Column::left("METHOD", 10),
    Column::left("PATH", 200),
    Column::right("CALLS", 10),
    Column::left("STATUS", 24),
    Column::last("QUERY"),
];

const LISTED_ORIGINS: usize = 10;

pub fn write_manifest(out: &mut dyn Write, manifest: &Manifest<'_>) -> io::Result<()> {
    write_endpoints(out, manifest)?;
    write_records_left_out(out, manifest)?;
    write_other_origins(out, manifest)
}

/// A manifest calls each endpoint a tool.
fn write_endpoints(out: &mut dyn Write, manifest: &Manifest<'_>) -> io::Result<()> {
    let Some(origin) = &manifest.origin else {
        return writeln!(
            out,
            "No API calls were found: the capture has no usable HTTP request."
        );
    };
    let origin = line(origin);
    if manifest.tools.is_empty() {
        return writeln!(out, "No API calls were found at {origin}.");
    }
    let count = Paint(DIM, counted(manifest.tools.len() as u64, "endpoint"));
    writeln!(out, "{}  {count}\n", Paint(BOLD, origin))?;
    let rows = manifest.tools.iter().map(endpoint_cells);
    write_table(out, ENDPOINT_COLUMNS, rows)
}

fn endpoint_cells(tool: &Tool<'_>) -> Vec<Cell> {
    let path = match &tool.operation {
        Some(operation) => format!("{} {operation}", tool.path_template),
        None => tool.path_template.clone(),
    };
    let statuses: Vec<_> = tool.statuses.iter().map(u64::to_string).collect();
    let parameter_names = tool.query_parameter_names.iter();
    let parameter_names: Vec<_> = parameter_names.map(|name| line(name)).collect();
    vec![
        Cell::plain(&tool.method),
        Cell::plain(path),
        Cell::plain(tool.record_ordinals.len()),
        Cell::plain(statuses.join(" ")),
        Cell::styled(DIM, parameter_names.join(" ")),
    ]
}

/// Counts, by reason, the records that have no usable request and those that belong to no endpoint.
fn write_records_left_out(out: &mut dyn Write, manifest: &Manifest<'_>) -> io::Result<()> {
    let mut count_by_reason: BTreeMap<&str, usize> = BTreeMap::new();
    for (reason, &count) in &manifest.unusable_records {
        count_by_reason.insert(reason, count);
    }
    for group in &manifest.excluded {
        *count_by_reason.entry(&group.reason).or_default() += group.record_ordinals.len();
    }
    if count_by_reason.is_empty() {
        return Ok(());
    }

    writeln!(out, "\n{}", Paint(BOLD, "Records left out"))?;
    for (reason, count) in count_by_reason {
        writeln!(out, "{count:>7}  {}", line(reason))?;
    }
    Ok(())
}

fn write_other_origins(out: &mut dyn Write, manifest: &Manifest<'_>) -> io::Result<()> {
    let chosen = manifest.origin.as_ref();
    let origins = manifest.origins.iter();
    let others: Vec<_> = origins
        .filter(|seen| Some(&seen.origin) != chosen)
        .collect();
    if others.is_empty() {
        return Ok(());
    }

    let hint = Paint(DIM, "--origin picks one");
    writeln!(out, "\n{}  {hint}", Paint(BOLD, "Other origins"))?;
    for other in others.iter().take(LISTED_ORIGINS) {
        let origin = line(&other.origin);
        let with_data = Paint(DIM, format!("{} with data", other.json_like_calls));
        writeln!(out, "{:>7}  {origin}  {with_data}", other.calls)?;
    }
    if others.len() > LISTED_ORIGINS {
        let unlisted = others.len() - LISTED_ORIGINS;
        let note = format!("         and {unlisted} more, which --json lists");
        writeln!(out, "{}", Paint(DIM, note))?;
    }
    Ok(())
}
