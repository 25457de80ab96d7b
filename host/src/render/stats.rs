//! The figures of a capture, a section for each question.

use std::io::{self, Write};

use afterwire_analysis::triage::{Chain, Connection, Group, HttpStats, Percentiles, Stats};
use afterwire_core::boundary::views::Call;

use super::table::Align::{Left, Right};
use super::table::{Cell, Columns, Table, plain, status};
use super::text::{self, Paint, counted, line, ordinals};
use super::{BOLD, DIM, RED};

const REST: usize = usize::MAX;

pub fn write(out: &mut dyn Write, stats: &Stats) -> io::Result<()> {
    match stats {
        Stats::Http(stats) => http(out, stats),
        Stats::Quic { connections } => connections.iter().try_for_each(|own| connection(out, own)),
    }
}

fn http(out: &mut dyn Write, stats: &HttpStats) -> io::Result<()> {
    let HttpStats {
        all,
        failures,
        slowest,
        largest,
        endpoints,
        hosts,
        redirects,
        repeated,
        ..
    } = stats;
    let span = stats
        .span_ms
        .map(|own| format!(" over {}", text::duration(own)))
        .unwrap_or_default();
    let failed = Paint(
        if all.failed > 0 { RED } else { DIM },
        format!("{} failed", all.failed),
    );
    writeln!(
        out,
        "{}{span}, {failed}, {} received",
        Paint(BOLD, counted(all.calls, "call")),
        text::size(all.bytes)
    )?;
    fact(
        out,
        "Status",
        stats
            .statuses
            .iter()
            .map(|(status, count)| format!("{status} ×{count}")),
    )?;
    fact(out, "Time", all.time_ms.iter().flat_map(percentiles))?;
    let mut phases: Vec<_> = stats
        .phases_ms
        .iter()
        .filter(|(_, own)| **own > 0.0)
        .collect();
    phases.sort_by(|a, b| b.1.total_cmp(a.1));
    fact(
        out,
        "Spent",
        phases
            .iter()
            .map(|(phase, own)| format!("{phase} {}", text::duration(**own))),
    )?;

    let mut section = |title: &str, list: &str, columns: Columns, rows: Vec<Vec<Cell>>| {
        let total = stats.totals.get(list).filter(|&&total| total > rows.len());
        let more = total
            .map(|total| format!("  {} of {total}; --limit shows more", rows.len()))
            .unwrap_or_default();
        if !rows.is_empty() {
            writeln!(out, "\n{}{}", Paint(BOLD, title), Paint(DIM, more))?;
            Table::default().write_cells(out, columns, rows.into_iter())?;
        }
        io::Result::Ok(())
    };
    let rows = failures.iter().map(|own| {
        vec![
            plain(own.count),
            Paint(RED, line(&own.cause).into()),
            Paint(DIM, ordinals(&own.record_ordinals, own.count)),
            plain(&own.endpoint),
        ]
    });
    section(
        "Failures",
        "failures",
        &[
            ("CALLS", Right, 10),
            ("CAUSE", Left, 48),
            ("RECORDS", Left, 24),
            ("ENDPOINT", Left, REST),
        ],
        rows.collect(),
    )?;
    let rows = slowest.iter().map(|own| {
        let phase = own
            .phase
            .as_ref()
            .zip(own.phase_ms)
            .map(|(phase, spent)| format!("{phase} {}", text::duration(spent)));
        call(&own.call, [own.call.time_ms.map(text::duration), phase])
    });
    section(
        "Slowest",
        "",
        &[
            ("#", Right, 20),
            ("TIME", Right, 10),
            ("MOSTLY", Left, 20),
            ("STATUS", Left, 6),
            ("REQUEST", Left, REST),
        ],
        rows.collect(),
    )?;
    let rows = largest
        .iter()
        .map(|own| call(own, [own.bytes.map(text::size)]));
    section(
        "Largest",
        "",
        &[
            ("#", Right, 20),
            ("SIZE", Right, 10),
            ("STATUS", Left, 6),
            ("REQUEST", Left, REST),
        ],
        rows.collect(),
    )?;
    const GROUPS: Columns = &[
        ("CALLS", Right, 10),
        ("FAILED", Right, 10),
        ("SIZE", Right, 10),
        ("MEDIAN", Right, 10),
        ("P95", Right, 10),
        ("IN ALL", Right, 10),
        ("", Left, REST),
    ];
    section(
        "Endpoints, by time in all",
        "endpoints",
        GROUPS,
        endpoints.iter().map(group).collect(),
    )?;
    section("Hosts", "hosts", GROUPS, hosts.iter().map(group).collect())?;
    section(
        "Redirects",
        "redirects",
        &[
            ("HOPS", Right, 10),
            ("RECORDS", Left, 24),
            ("CHAIN", Left, REST),
        ],
        redirects.iter().map(chain).collect(),
    )?;
    let rows = repeated.iter().map(|own| {
        vec![
            plain(own.count),
            Paint(DIM, ordinals(&own.record_ordinals, own.count)),
            plain(&own.request),
        ]
    });
    section(
        "Repeated",
        "repeated",
        &[
            ("CALLS", Right, 10),
            ("RECORDS", Left, 24),
            ("REQUEST", Left, REST),
        ],
        rows.collect(),
    )
}

fn fact(out: &mut dyn Write, label: &str, parts: impl Iterator<Item = String>) -> io::Result<()> {
    match parts.collect::<Vec<_>>().join(" · ") {
        parts if parts.is_empty() => Ok(()),
        parts => writeln!(out, "{:<8}{parts}", Paint(DIM, label)),
    }
}

fn percentiles(own: &Percentiles) -> [String; 5] {
    [
        ("median", own.p50),
        ("p90", own.p90),
        ("p95", own.p95),
        ("p99", own.p99),
        ("max", own.max),
    ]
    .map(|(name, milliseconds)| format!("{name} {}", text::duration(milliseconds)))
}

fn call<const N: usize>(call: &Call<'_>, figures: [Option<String>; N]) -> Vec<Cell> {
    let figures = figures.map(|figure| plain(figure.as_deref().unwrap_or("-")));
    [Paint(DIM, call.ordinal.to_string())]
        .into_iter()
        .chain(figures)
        .chain([status(call.status), plain(text::request(call))])
        .collect()
}

fn group(group: &Group) -> Vec<Cell> {
    let time = |pick: fn(Percentiles) -> f64| {
        plain(
            group
                .time_ms
                .map_or("-".to_owned(), |own| text::duration(pick(own))),
        )
    };
    vec![
        plain(group.calls),
        Paint(
            if group.failed > 0 { RED } else { DIM },
            group.failed.to_string(),
        ),
        plain(text::size(group.bytes)),
        time(|own| own.p50),
        time(|own| own.p95),
        plain(text::duration(group.total_ms)),
        plain(&group.name),
    ]
}

fn chain(Chain { redirects, calls }: &Chain) -> Vec<Cell> {
    let steps = calls.iter().map(|own| {
        format!(
            "{} ({})",
            own.url.as_deref().unwrap_or("-"),
            status(own.status).1
        )
    });
    let end = calls
        .last()
        .is_some_and(Call::is_redirect)
        .then(|| "not in the capture".to_owned());
    let cited: Vec<_> = calls.iter().map(|own| own.ordinal).collect();
    vec![
        plain(redirects),
        Paint(DIM, ordinals(&cited, cited.len() as u64)),
        plain(steps.chain(end).collect::<Vec<_>>().join(" → ")),
    ]
}

fn connection(out: &mut dyn Write, own: &Connection) -> io::Result<()> {
    let gap = if own.trace_index > 0 { "\n" } else { "" };
    let title = Paint(BOLD, format!("Trace {}", own.trace_index));
    writeln!(
        out,
        "{gap}{title}  {}",
        Paint(DIM, line(own.vantage_point.as_deref().unwrap_or_default()))
    )?;
    let cited =
        Some(ordinals(&own.loss_ordinals, own.packets_lost as u64)).filter(|own| !own.is_empty());
    let lost = format!(
        "{} declared lost{}",
        own.packets_lost,
        cited
            .map(|cited| format!(" (records {cited})"))
            .unwrap_or_default()
    );
    fact(
        out,
        "Packets",
        [
            format!("{} sent", own.packets_sent),
            format!("{} received", own.packets_received),
            lost,
        ]
        .into_iter(),
    )?;
    fact(
        out,
        "RTT",
        own.rtt_ms.iter().flat_map(|rtt| {
            [format!("least {}", text::duration(rtt.min))]
                .into_iter()
                .chain(percentiles(rtt))
        }),
    )?;
    fact(
        out,
        "Streams",
        [
            own.stream_count.to_string(),
            format!("{} bytes repeated", own.repeated_bytes.0),
        ]
        .into_iter(),
    )?;
    const STREAMS: Columns = &[
        ("STREAM", Right, 20),
        ("FRAMES", Right, 10),
        ("BYTES", Right, 20),
        ("REPEATED", Right, 20),
        ("DIRECTION", Left, REST),
    ];
    let rows = own.streams.iter().map(|own| {
        let repeated = Paint(
            if own.repeated_bytes.0 > 0 { RED } else { DIM },
            own.repeated_bytes.0.to_string(),
        );
        vec![
            plain(own.stream_id.0),
            plain(own.frames),
            plain(own.unique_bytes.0),
            repeated,
            plain(text::name(&own.direction)),
        ]
    });
    if own.streams.is_empty() {
        Ok(())
    } else {
        Table::default().write_cells(out, STREAMS, rows)
    }
}
