//! The figures of a capture as charts, each of which leads to its records, and how the file departs from its format.

use afterwire_analysis::triage::{Connection, Group, HttpStats, Stats};
use afterwire_base::wording::{self, size};
use afterwire_capture::exchange;
use afterwire_core::boundary::operations::{self, Request};
use yew::prelude::*;

use crate::state::{Panel, Shell, use_shell};
use crate::task::use_task;
use crate::terms;
use crate::widgets::{
    card, count, counted, duration, outcome, percent, phase, request, table, text, tiles, tone,
};

const LISTED: u64 = 8;

#[component]
pub fn Overview() -> Html {
    let shell = use_shell();
    let capture = shell.capture.clone();
    let stats = use_task(Some(()), |(), progress| async move {
        let request = operations::Stats {
            capture_path: capture.path(),
            filter: String::new(),
            limit: LISTED,
        };
        capture
            .run(Request::Stats(request), progress)
            .await?
            .parse()
    });
    html! {
        <div class="sheet">
            {outcome(&stats.status, "Counting")}
            {match stats.value.as_deref() {
                Some(Stats::Http(stats)) => traffic(&shell, stats),
                Some(Stats::Quic { connections }) => connections.iter().map(|own| connection(&shell, own)).collect(),
                None => Html::default(),
            }}
            {deviations(&shell)}
        </div>
    }
}

struct Bar {
    label: String,
    note: String,
    length: f64,
    figure: String,
    class: Option<&'static str>,
    onclick: Callback<MouseEvent>,
}

impl Bar {
    fn new(label: &str, (length, figure): (f64, String), onclick: Callback<MouseEvent>) -> Self {
        Self {
            label: text(label),
            note: String::new(),
            length,
            figure,
            class: None,
            onclick,
        }
    }

    fn noted(self, note: &str) -> Self {
        Self {
            note: text(note),
            ..self
        }
    }
}

fn of_count(how_many: u64) -> (f64, String) {
    (how_many as f64, count(how_many))
}

fn of_time(milliseconds: f64) -> (f64, String) {
    (milliseconds, wording::duration(milliseconds))
}

fn of_size(bytes: u64) -> (f64, String) {
    (bytes as f64, size(bytes))
}

/// `total` is how many bars there would be without a limit.
fn chart(title: &'static str, total: Option<&usize>, bars: impl Iterator<Item = Bar>) -> Html {
    let bars: Vec<_> = bars.collect();
    let longest = bars.iter().map(|bar| bar.length).fold(0.0, f64::max);
    let note = total
        .filter(|&&total| total > bars.len())
        .map(|&total| format!("{} of {}", bars.len(), count(total as u64)));
    let list = html! {
        <ul class="bars">
            for Bar { label, note, length, figure, class, onclick } in &bars {
                <li><button {onclick} title={label.clone()}>
                    <i class={classes!(*class)} style={format!("width:{}", percent(*length, longest))} />
                    <span class="label">{label}</span><span class="aside">{note}</span><span>{figure}</span>
                </button></li>
            }
        </ul>
    };
    if bars.is_empty() {
        Html::default()
    } else {
        card(title, note.unwrap_or_default(), list)
    }
}

fn traffic(shell: &Shell, stats: &HttpStats) -> Html {
    let HttpStats { all, totals, .. } = stats;
    let failures = stats.failures.iter().map(|own| {
        let filter = terms::cited(&own.record_ordinals, own.count)
            .unwrap_or_else(|| format!("is:failed {}", terms::endpoint(&own.endpoint)));
        Bar {
            class: Some("bad"),
            ..Bar::new(&own.endpoint, of_count(own.count), shell.filtering(filter))
                .noted(&own.cause)
        }
    });
    let statuses = stats.statuses.iter().map(|(status, &calls)| Bar {
        class: Some(tone(status.parse().ok())),
        ..Bar::new(
            status,
            of_count(calls),
            shell.filtering(terms::term("status", status)),
        )
    });
    let slowest = stats.slowest.iter().map(|own| {
        let mostly = own
            .phase
            .as_ref()
            .map(|phase| format!("mostly {phase}"))
            .unwrap_or_default();
        Bar::new(
            &request(&own.call),
            of_time(own.call.time_ms.unwrap_or(0.0)),
            shell.opening(own.call.ordinal),
        )
        .noted(&mostly)
    });
    let largest = stats.largest.iter().map(|own| {
        Bar::new(
            &request(own),
            of_size(own.bytes.unwrap_or(0)),
            shell.opening(own.ordinal),
        )
    });
    let grouped =
        |own: &Group, measure, filter| Bar::new(&own.name, measure, shell.filtering(filter));
    let calls = |own: &Group| counted(own.calls, "call");
    let endpoints = stats.endpoints.iter().map(|own| {
        grouped(own, of_time(own.total_ms), terms::endpoint(&own.name)).noted(&calls(own))
    });
    let hosts = stats.hosts.iter().map(|own| {
        grouped(own, of_count(own.calls), terms::host(&own.name)).noted(&size(own.bytes))
    });
    let types = stats.media_types.iter().map(|own| {
        let filter = terms::media_type(&own.name);
        grouped(own, of_count(own.calls), filter).noted(&size(own.bytes))
    });
    let repeated = stats.repeated.iter().map(|own| {
        let filter = terms::cited(&own.record_ordinals, own.count)
            .unwrap_or_else(|| terms::request(&own.request));
        Bar::new(&own.request, of_count(own.count), shell.filtering(filter))
    });
    let redirects = stats.redirects.iter().filter_map(|own| {
        let ordinals: Vec<_> = own.calls.iter().map(|call| call.ordinal).collect();
        let label = format!(
            "{} → {}",
            request(own.calls.first()?),
            request(own.calls.last()?)
        );
        Some(Bar::new(
            &label,
            (own.redirects as f64, counted(own.redirects, "hop")),
            shell.filtering(terms::ordinals(&ordinals)),
        ))
    });
    html! {
        <>
            {tiles([
                ("Requests", count(all.calls), false),
                ("Failed", count(all.failed), all.failed > 0),
                ("Received", size(all.bytes), false),
                ("Span", duration(stats.span_ms), false),
                ("Median", duration(all.time_ms.map(|own| own.p50)), false),
                ("95th percentile", duration(all.time_ms.map(|own| own.p95)), false),
            ])}
            {spent(stats)}
            <div class="cards">
                {chart("Failures", totals.get("failures"), failures)}
                {chart("Statuses", None, statuses)}
                {chart("Slowest", None, slowest)}
                {chart("Endpoints, by time in all", totals.get("endpoints"), endpoints)}
                {chart("Largest", None, largest)}
                {chart("Media types", totals.get("media_types"), types)}
                {chart("Hosts", totals.get("hosts"), hosts)}
                {chart("Repeated", totals.get("repeated"), repeated)}
                {chart("Redirects", totals.get("redirects"), redirects)}
            </div>
        </>
    }
}

fn spent(stats: &HttpStats) -> Html {
    let phases = exchange::PHASES
        .into_iter()
        .filter_map(|name| Some((name, *stats.phases_ms.get(name)?)));
    let phases: Vec<_> = phases.filter(|&(_, own)| own > 0.0).collect();
    let content = html! {
        <>
            <div class="phases whole">
                for &(name, own) in &phases { <i class={classes!(phase(name))} style={format!("flex-grow:{}", own * 1e3)} /> }
            </div>
            <p class="legend">
                for &(name, own) in &phases { <span><i class={name} />{name}<b>{wording::duration(own)}</b></span> }
            </p>
        </>
    };
    if phases.is_empty() {
        Html::default()
    } else {
        card("Where the time went", "all requests together", content)
    }
}

fn connection(shell: &Shell, own: &Connection) -> Html {
    let streams = own.streams.iter().map(|stream| {
        let label = format!(
            "Stream {}, {}",
            stream.stream_id.0,
            wording::name(&stream.direction)
        );
        let repeated = (stream.repeated_bytes.0 > 0)
            .then(|| format!("{} repeated", size(stream.repeated_bytes.0 as u64)));
        let stream_name = (
            own.trace_index as usize,
            stream.stream_id.0,
            stream.direction,
        );
        let onclick = shell
            .on(move |state| (state.panel, state.stream) = (Panel::Connection, Some(stream_name)));
        Bar::new(&label, of_size(stream.unique_bytes.0 as u64), onclick)
            .noted(&repeated.unwrap_or_default())
    });
    html! {
        <>
            <h2>{text(&format!("Trace {} · {}", own.trace_index, own.vantage_point.as_deref().unwrap_or("unknown side")))}</h2>
            {tiles([
                ("Packets sent", count(own.packets_sent), false),
                ("Received", count(own.packets_received), false),
                ("Declared lost", count(own.packets_lost as u64), own.packets_lost > 0),
                ("Repeated", size(own.repeated_bytes.0 as u64), false),
                ("Median round trip", duration(own.rtt_ms.map(|own| own.p50)), false),
                ("95th percentile", duration(own.rtt_ms.map(|own| own.p95)), false),
            ])}
            {chart("Streams", Some(&own.stream_count), streams)}
        </>
    }
}

fn deviations(shell: &Shell) -> Html {
    let deviations = &shell.capture.contents.deviations;
    let rows = deviations.iter().map(|own| {
        html! {
            <tr>
                <td class="mono">{text(&own.rule)}</td>
                <td>{count(own.count)}</td>
                <td class="rest mono dim">{own.pointers.first().map(|own| text(own))}</td>
            </tr>
        }
    });
    match deviations.is_empty() {
        true => card(
            "Deviations",
            "none: the file keeps to its format",
            Html::default(),
        ),
        false => card(
            "Deviations",
            "how the file departs from its format",
            table(&["Rule", "Times", "First at"], rows),
        ),
    }
}
