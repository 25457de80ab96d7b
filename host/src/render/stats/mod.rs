//! Lays out the result of `stats`: for HTTP, the totals and then a table for each question; for a
//! qlog, each connection. A line or a table that has nothing to show is left out.

mod combined;

use std::collections::BTreeMap;
use std::io::{self, Write};

use afterwire_analysis::triage::{
    Chain, Connection, Failures, Group, HttpStats, Percentiles, Repeat, Slow, Stats, StreamTotals,
    Volume,
};
use afterwire_core::boundary::views::Call;

pub use self::combined::write_combined_stats;
use super::pages::{volume_figures, write_pages};
use super::table::{Cell, Column, write_table};
use super::text::{self, counted, duration, line};
use crate::terminal::style::{BOLD, DIM, PLAIN, Paint, RED};

/// A table under a title.
struct Section {
    title: &'static str,
    /// The key in `HttpStats::totals` that says how many rows there were before `--limit` cut them.
    total_key: Option<&'static str>,
    columns: &'static [Column],
}

const FAILURES: Section = Section {
    title: "Failures",
    total_key: Some("failures"),
    columns: &[
        Column::right("CALLS", 10),
        Column::left("CAUSE", 48),
        Column::left("RECORDS", 24),
        Column::last("ENDPOINT"),
    ],
};

const SLOWEST: Section = Section {
    title: "Slowest",
    total_key: None,
    columns: &[
        Column::right("#", 20),
        Column::right("TIME", 10),
        Column::left("MOSTLY", 20),
        Column::left("STATUS", 6),
        Column::last("REQUEST"),
    ],
};

const LARGEST: Section = Section {
    title: "Largest",
    total_key: None,
    columns: &[
        Column::right("#", 20),
        Column::right("SIZE", 10),
        Column::left("STATUS", 6),
        Column::last("REQUEST"),
    ],
};

const ENDPOINTS: Section = Section {
    title: "Endpoints, by time in all",
    total_key: Some("endpoints"),
    columns: GROUP_COLUMNS,
};

const HOSTS: Section = Section {
    title: "Hosts",
    total_key: Some("hosts"),
    columns: GROUP_COLUMNS,
};

const FAILING_HOSTS: Section = Section {
    title: "Failing hosts",
    total_key: Some("failing_hosts"),
    columns: GROUP_COLUMNS,
};

const REDIRECTS: Section = Section {
    title: "Redirects",
    total_key: Some("redirects"),
    columns: &[
        Column::right("HOPS", 10),
        Column::left("RECORDS", 24),
        Column::last("CHAIN"),
    ],
};

const REPEATED: Section = Section {
    title: "Repeated",
    total_key: Some("repeated"),
    columns: &[
        Column::right("CALLS", 10),
        Column::left("RECORDS", 24),
        Column::last("REQUEST"),
    ],
};

const GROUP_COLUMNS: &[Column] = &[
    Column::right("CALLS", 10),
    Column::right("FAILED", 10),
    Column::right("TRANSFERRED", 12),
    Column::right("DECODED", 12),
    Column::right("MEDIAN", 10),
    Column::right("P95", 10),
    Column::right("IN ALL", 10),
    Column::last(""),
];

const STREAM_COLUMNS: &[Column] = &[
    Column::right("STREAM", 20),
    Column::right("FRAMES", 10),
    Column::right("BYTES", 20),
    Column::right("REPEATED", 20),
    Column::last("DIRECTION"),
];

pub fn write_stats(out: &mut dyn Write, stats: &Stats) -> io::Result<()> {
    match stats {
        Stats::Http(stats) => {
            write_headline(out, &stats.all, stats.span_ms)?;
            write_overview(out, &stats.all, &stats.statuses, &stats.phases_ms)?;
            write_sections(out, stats)?;
            let page_count = stats.totals.get("pages").copied().unwrap_or(0);
            write_pages(out, &stats.pages, page_count)?;
        }
        Stats::Quic { connections } => {
            for connection in connections {
                write_connection(out, connection)?;
            }
        }
    }
    Ok(())
}

/// As in `14 calls over 2.31 s, 1 failed, 9.1 kB transferred, 48.2 kB decoded`.
fn write_headline(out: &mut dyn Write, all: &Group, span_ms: Option<f64>) -> io::Result<()> {
    let calls = Paint(BOLD, counted(all.calls, "call"));
    let span = match span_ms {
        Some(span_ms) => format!(" over {}", duration(span_ms)),
        None => String::new(),
    };
    let failed_style = if all.failed > 0 { RED } else { DIM };
    let failed = Paint(failed_style, format!("{} failed", all.failed));
    write!(out, "{calls}{span}, {failed}")?;
    for figure in volume_figures(&all.volume) {
        write!(out, ", {figure}")?;
    }
    writeln!(out)
}

/// Of how many calls each size is unknown, as in `transferred bytes of 3 calls`.
fn unknown_sizes(volume: &Volume) -> Vec<String> {
    let counts = [
        ("transferred bytes", volume.transferred_unknown),
        ("some transferred bytes", volume.transferred_partial),
        ("decoded bytes", volume.decoded_unknown),
    ];
    let mut figures = Vec::new();
    for (what, calls) in counts {
        if calls > 0 {
            figures.push(format!("{what} of {}", counted(calls, "call")));
        }
    }
    figures
}

/// A line each for the statuses, the spread of durations, the phases with the longest first, and the
/// sizes that are unknown.
fn write_overview(
    out: &mut dyn Write,
    all: &Group,
    counts: &BTreeMap<String, u64>,
    phases_ms: &BTreeMap<String, f64>,
) -> io::Result<()> {
    let mut statuses = Vec::new();
    for (status, count) in counts {
        statuses.push(format!("{status} ×{count}"));
    }
    write_figures(out, "Status", &statuses)?;

    if let Some(time_ms) = &all.time_ms {
        write_figures(out, "Time", &percentile_figures(time_ms))?;
    }

    let mut phases: Vec<_> = phases_ms.iter().collect();
    phases.retain(|&(_, &spent_ms)| spent_ms > 0.0);
    phases.sort_by(|(_, a_ms), (_, b_ms)| b_ms.total_cmp(a_ms));
    let mut spent = Vec::new();
    for (phase, &spent_ms) in phases {
        spent.push(named_duration(phase, spent_ms));
    }
    write_figures(out, "Spent", &spent)?;
    write_figures(out, "Unknown", &unknown_sizes(&all.volume))
}

/// As in `Status  200 ×12 · 404 ×1`. Without figures there is no line.
fn write_figures(out: &mut dyn Write, label: &str, figures: &[String]) -> io::Result<()> {
    if figures.is_empty() {
        return Ok(());
    }
    writeln!(out, "{:<8}{}", Paint(DIM, label), figures.join(" · "))
}

fn percentile_figures(percentiles: &Percentiles) -> [String; 5] {
    [
        named_duration("median", percentiles.p50),
        named_duration("p90", percentiles.p90),
        named_duration("p95", percentiles.p95),
        named_duration("p99", percentiles.p99),
        named_duration("max", percentiles.max),
    ]
}

/// As in `wait 241 ms`.
fn named_duration(name: &str, milliseconds: f64) -> String {
    format!("{name} {}", duration(milliseconds))
}

fn write_sections(out: &mut dyn Write, stats: &HttpStats) -> io::Result<()> {
    let sections = [
        (FAILURES, rows(&stats.failures, failure_cells)),
        (FAILING_HOSTS, rows(&stats.failing_hosts, group_cells)),
        (SLOWEST, rows(&stats.slowest, slow_call_cells)),
        (LARGEST, rows(&stats.largest, large_call_cells)),
        (ENDPOINTS, rows(&stats.endpoints, group_cells)),
        (HOSTS, rows(&stats.hosts, group_cells)),
        (REDIRECTS, rows(&stats.redirects, redirect_cells)),
        (REPEATED, rows(&stats.repeated, repeat_cells)),
    ];
    for (section, rows) in sections {
        section.write(out, section.columns, rows, &stats.totals)?;
    }
    Ok(())
}

impl Section {
    fn write(
        &self,
        out: &mut dyn Write,
        columns: &[Column],
        rows: Vec<Vec<Cell>>,
        totals: &BTreeMap<String, usize>,
    ) -> io::Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let shown = rows.len();
        let note = match self.total_key.and_then(|key| totals.get(key)) {
            Some(&total) if total > shown => format!("  {shown} of {total}; --limit shows more"),
            _ => String::new(),
        };
        writeln!(out, "\n{}{}", Paint(BOLD, self.title), Paint(DIM, note))?;
        write_table(out, columns, rows)
    }
}

fn rows<T>(items: &[T], cells: fn(&T) -> Vec<Cell>) -> Vec<Vec<Cell>> {
    items.iter().map(cells).collect()
}

fn failure_cells(failures: &Failures) -> Vec<Cell> {
    vec![
        Cell::plain(failures.count),
        Cell::styled(RED, line(&failures.cause).into_owned()),
        Cell::ordinals(&failures.record_ordinals, failures.count),
        Cell::plain(&failures.endpoint),
    ]
}

fn slow_call_cells(slow: &Slow) -> Vec<Cell> {
    let call = &slow.call;
    let longest_phase = match (&slow.phase, slow.phase_ms) {
        (Some(phase), Some(spent_ms)) => named_duration(phase, spent_ms),
        _ => "-".to_owned(),
    };
    vec![
        Cell::ordinal(call.ordinal),
        Cell::optional(PLAIN, call.time_ms.map(duration)),
        Cell::plain(longest_phase),
        Cell::status(call.status),
        Cell::plain(text::request(call)),
    ]
}

fn large_call_cells(call: &Call<'_>) -> Vec<Cell> {
    vec![
        Cell::ordinal(call.ordinal),
        Cell::optional(PLAIN, call.bytes.map(text::size)),
        Cell::status(call.status),
        Cell::plain(text::request(call)),
    ]
}

fn group_cells(group: &Group) -> Vec<Cell> {
    let failed_style = if group.failed > 0 { RED } else { DIM };
    vec![
        Cell::plain(group.calls),
        Cell::styled(failed_style, group.failed.to_string()),
        Cell::optional(PLAIN, group.volume.transferred_text()),
        Cell::optional(PLAIN, group.volume.decoded_text()),
        Cell::optional(PLAIN, group.time_ms.map(|time| duration(time.p50))),
        Cell::optional(PLAIN, group.time_ms.map(|time| duration(time.p95))),
        Cell::plain(duration(group.total_ms)),
        Cell::plain(&group.name),
    ]
}

/// The chain reads as in `http://a/ (301) → https://a/ (200)`.
fn redirect_cells(Chain { redirects, calls }: &Chain) -> Vec<Cell> {
    let mut hops = Vec::new();
    for call in calls {
        let url = call.url.as_deref().unwrap_or("-");
        hops.push(match call.status {
            Some(status) => format!("{url} ({status})"),
            None => format!("{url} (-)"),
        });
    }
    let has_no_end = calls.last().is_some_and(Call::is_redirect);
    let call_count = redirects + u64::from(!has_no_end);
    let unlisted = call_count.saturating_sub(calls.len() as u64);
    if unlisted > 0 {
        let before_last = hops.len().saturating_sub(1);
        hops.insert(before_last, format!("{unlisted} more"));
    }
    if has_no_end {
        hops.push("not in the capture".to_owned());
    }
    let ordinals: Vec<_> = calls.iter().map(|call| call.ordinal).collect();
    vec![
        Cell::plain(redirects),
        Cell::ordinals(&ordinals, call_count),
        Cell::plain(hops.join(" → ")),
    ]
}

fn repeat_cells(repeat: &Repeat) -> Vec<Cell> {
    vec![
        Cell::plain(repeat.count),
        Cell::ordinals(&repeat.record_ordinals, repeat.count),
        Cell::plain(&repeat.request),
    ]
}

/// One trace of a qlog: its packets, its round-trip times and its streams.
fn write_connection(out: &mut dyn Write, connection: &Connection) -> io::Result<()> {
    if connection.trace_index > 0 {
        writeln!(out)?;
    }
    let title = Paint(BOLD, format!("Trace {}", connection.trace_index));
    let vantage_point = connection.vantage_point.as_deref().unwrap_or_default();
    writeln!(out, "{title}  {}", Paint(DIM, line(vantage_point)))?;

    let packets = [
        format!("{} sent", connection.packets_sent),
        format!("{} received", connection.packets_received),
        lost_packets(connection),
    ];
    write_figures(out, "Packets", &packets)?;

    if let Some(rtt_ms) = &connection.rtt_ms {
        let mut round_trips = vec![named_duration("least", rtt_ms.min)];
        round_trips.extend(percentile_figures(rtt_ms));
        write_figures(out, "RTT", &round_trips)?;
    }

    let streams = [
        connection.stream_count.to_string(),
        format!("{} bytes repeated", connection.repeated_bytes.0),
    ];
    write_figures(out, "Streams", &streams)?;
    if !connection.streams.is_empty() {
        write_table(out, STREAM_COLUMNS, rows(&connection.streams, stream_cells))?;
    }
    Ok(())
}

/// As in `2 declared lost (records 17, 40)`. One record may declare several packets lost.
fn lost_packets(connection: &Connection) -> String {
    let lost = connection.packets_lost;
    let cited = connection.loss_ordinals.len();
    let ordinals = text::ordinals(&connection.loss_ordinals, cited as u64);
    if cited == 0 {
        format!("{lost} declared lost")
    } else if cited < lost {
        format!("{lost} declared lost (first in records {ordinals})")
    } else {
        format!("{lost} declared lost (records {ordinals})")
    }
}

fn stream_cells(stream: &StreamTotals) -> Vec<Cell> {
    let repeated_bytes = stream.repeated_bytes.0;
    let repeated_style = if repeated_bytes > 0 { RED } else { DIM };
    vec![
        Cell::plain(stream.stream_id.0),
        Cell::plain(stream.frames),
        Cell::plain(stream.unique_bytes.0),
        Cell::styled(repeated_style, repeated_bytes.to_string()),
        Cell::plain(text::name(&stream.direction)),
    ]
}
