//! The overview of HTTP traffic.
//!
//! A bar for one call opens its record. A bar for several goes to the table, with exactly those.

use afterwire_analysis::triage::{Chain, Failures, Group, HttpStats, Repeat, Slow};
use afterwire_base::wording;
use afterwire_capture::exchange::PHASES;
use afterwire_core::boundary::session::{Scope, Selection};
use afterwire_core::boundary::views::Call;
use yew::prelude::*;

use super::bars::{Amount, Bar, bar_chart};
use crate::display::{FLEX_GROW_PER_MS, counted, method_and_path, optional_duration, with_commas};
use crate::store::{Panel, Store, Subset};
use crate::widgets::{Tile, card, phase_class, status_class, tiles};

/// The headline figures, where the time went, and a chart for each list of `stats`.
pub(super) fn overview(store: &Store, scope: &Scope, stats: &HttpStats) -> Html {
    let total = |list_name: &str| stats.totals.get(list_name).copied();
    let failures = stats.failures.iter().map(|group| failure_bar(store, group));
    let statuses = stats
        .statuses
        .iter()
        .map(|(status, &calls)| status_bar(store, scope, status, calls));
    let slowest = stats.slowest.iter().map(|slow| slow_call_bar(store, slow));
    let endpoints = stats
        .endpoints
        .iter()
        .map(|group| endpoint_bar(store, group));
    let largest = stats.largest.iter().map(|call| large_call_bar(store, call));
    let media_types = stats
        .media_types
        .iter()
        .map(|group| call_count_bar(store, group));
    let hosts = stats.hosts.iter().map(|group| call_count_bar(store, group));
    let failing_hosts = stats
        .failing_hosts
        .iter()
        .map(|group| failing_host_bar(store, group));
    let repeated = stats
        .repeated
        .iter()
        .map(|repeat| repeat_bar(store, repeat));
    let redirects = stats
        .redirects
        .iter()
        .filter_map(|chain| redirect_bar(store, chain));
    html! {
        <>
            {headline_figures(store, scope, stats)}
            {phases_card(stats)}
            <div class="cards">
                {bar_chart("Failures", total("failures"), failures)}
                {bar_chart("Failing hosts", total("failing_hosts"), failing_hosts)}
                {bar_chart("Statuses", None, statuses)}
                {bar_chart("Slowest", None, slowest)}
                {bar_chart("Endpoints, by time in all", total("endpoints"), endpoints)}
                {bar_chart("Largest", None, largest)}
                {bar_chart("Media types", total("media_types"), media_types)}
                {bar_chart("Hosts", total("hosts"), hosts)}
                {bar_chart("Repeated", total("repeated"), repeated)}
                {bar_chart("Redirects", total("redirects"), redirects)}
            </div>
        </>
    }
}

fn headline_figures(store: &Store, scope: &Scope, stats: &HttpStats) -> Html {
    let all = &stats.all;
    let median_ms = all.time_ms.map(|percentiles| percentiles.p50);
    let p95_ms = all.time_ms.map(|percentiles| percentiles.p95);
    tiles([
        Tile::new("Requests", with_commas(all.calls)).on_click(filter_on_click(
            store,
            scope,
            String::new(),
        )),
        Tile::new("Failed", with_commas(all.failed))
            .bad_if(all.failed > 0)
            .on_click(filter_on_click(store, scope, "is:failed".to_owned())),
        Tile::new(
            "Transferred",
            all.volume.transferred_text().unwrap_or_default(),
        ),
        Tile::new("Decoded", all.volume.decoded_text().unwrap_or_default()),
        Tile::new("Span", optional_duration(stats.span_ms)),
        Tile::new("Median", optional_duration(median_ms)),
        Tile::new("95th percentile", optional_duration(p95_ms)),
    ])
}

/// One bar, divided by the time that all calls together spent in each phase.
fn phases_card(stats: &HttpStats) -> Html {
    let mut phases = Vec::new();
    for name in PHASES {
        if let Some(&milliseconds) = stats.phases_ms.get(name)
            && milliseconds > 0.0
        {
            phases.push((name, milliseconds));
        }
    }
    if phases.is_empty() {
        return Html::default();
    }
    let content = html! {
        <>
            <div class="phases whole">
                for &(name, milliseconds) in &phases {
                    <i
                        class={classes!(phase_class(name))}
                        style={format!("flex-grow:{}", milliseconds * f64::from(FLEX_GROW_PER_MS))}
                    />
                }
            </div>
            <p class="legend">
                for &(name, milliseconds) in &phases {
                    <span><i class={name} />{name}<b>{wording::duration(milliseconds)}</b></span>
                }
            </p>
        </>
    };
    card("Where the time went", "all requests together", content)
}

fn failure_bar(store: &Store, failures: &Failures) -> Bar {
    let name = format!("{}: {}", failures.endpoint, failures.cause);
    let onclick = store.list_on_click(Subset::new(&name, &failures.record_ordinals));
    Bar::new(&failures.endpoint, Amount::count(failures.count), onclick)
        .with_note(&failures.cause)
        .with_colour("bad")
}

/// `status` is a code, or `none` for the calls that had no answer.
fn status_bar(store: &Store, scope: &Scope, status: &str, calls: u64) -> Bar {
    let onclick = filter_on_click(store, scope, format!("status:{status}"));
    let colour = status_class(status.parse().ok());
    Bar::new(status, Amount::count(calls), onclick).with_colour(colour)
}

/// A click handler that goes to the table, with the records of `scope` that `filter` admits.
///
/// It is for a figure that `stats` and a filter work out from the same fact of a row.
fn filter_on_click(store: &Store, scope: &Scope, filter: String) -> Callback<MouseEvent> {
    let selection = Selection {
        records: scope.clone(),
        filter,
        ..Selection::default()
    };
    store.go_on_click(move |state| {
        state.selection = selection;
        "Those of the overview".clone_into(&mut state.records_name);
        state.show_panel(Panel::Requests);
    })
}

fn slow_call_bar(store: &Store, slow: &Slow) -> Bar {
    let call = &slow.call;
    let time = Amount::milliseconds(call.time_ms.unwrap_or(0.0));
    let note = match &slow.phase {
        Some(longest_phase) => format!("mostly {longest_phase}"),
        None => String::new(),
    };
    let onclick = store.open_on_click(call.ordinal);
    Bar::new(&method_and_path(call), time, onclick).with_note(&note)
}

fn large_call_bar(store: &Store, call: &Call<'_>) -> Bar {
    let size = Amount::bytes(call.bytes.unwrap_or(0));
    let onclick = store.open_on_click(call.ordinal);
    Bar::new(&method_and_path(call), size, onclick)
}

/// A bar that leads to the calls of a group, and is red for the share of them that failed.
fn group_bar(store: &Store, group: &Group, amount: Amount) -> Bar {
    // `stats` has a dash for a host or a media type that it does not know.
    let name = if group.name == "-" {
        "unknown"
    } else {
        &group.name
    };
    let onclick = store.list_on_click(Subset::new(name, &group.record_ordinals));
    Bar::new(name, amount, onclick).with_failed_share(group.failed_share())
}

fn endpoint_bar(store: &Store, endpoint: &Group) -> Bar {
    let time = Amount::milliseconds(endpoint.total_ms);
    group_bar(store, endpoint, time).with_note(&counted(endpoint.calls, "call"))
}

/// How many calls a group has, with the bytes that they transferred as the note.
fn call_count_bar(store: &Store, group: &Group) -> Bar {
    let size = group.volume.transferred_text();
    let note = size.map(|size| size + " transferred").unwrap_or_default();
    group_bar(store, group, Amount::count(group.calls)).with_note(&note)
}

fn failing_host_bar(store: &Store, host: &Group) -> Bar {
    let note = if host.failed == host.calls {
        "every call failed".to_owned()
    } else {
        format!("{} failed", with_commas(host.failed))
    };
    group_bar(store, host, Amount::count(host.calls)).with_note(&note)
}

fn repeat_bar(store: &Store, repeat: &Repeat) -> Bar {
    let onclick = store.list_on_click(Subset::new(&repeat.request, &repeat.record_ordinals));
    Bar::new(&repeat.request, Amount::count(repeat.count), onclick)
}

/// A chain of redirects, as in `GET /old → GET /new`. A chain without calls has no bar.
fn redirect_bar(store: &Store, chain: &Chain) -> Option<Bar> {
    let first = method_and_path(chain.calls.first()?);
    let last = method_and_path(chain.calls.last()?);
    let label = format!("{first} → {last}");
    let hops = Amount {
        value: chain.redirects as f64,
        text: counted(chain.redirects, "hop"),
    };
    let ordinals: Vec<_> = chain.calls.iter().map(|call| call.ordinal).collect();
    let onclick = store.list_on_click(Subset::new(&label, &ordinals));
    Some(Bar::new(&label, hops, onclick).with_note(&counted(ordinals.len() as u64, "call")))
}
