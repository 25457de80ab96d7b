//! The overview of one trace of a qlog. A stream's bar goes to its plot in the Connection panel.

use afterwire_analysis::triage::{Connection, StreamTotals};
use afterwire_base::wording;
use yew::prelude::*;

use super::bars::{Amount, Bar, bar_chart};
use crate::display::{optional_duration, short_text, with_commas};
use crate::store::{Panel, Store, StreamKey};
use crate::widgets::{Tile, tiles};

/// A heading, the headline figures and a chart of the streams.
pub(super) fn overview(store: &Store, connection: &Connection) -> Html {
    let trace_index = connection.trace_index;
    let side = connection
        .vantage_point
        .as_deref()
        .unwrap_or("unknown side");
    let streams = connection
        .streams
        .iter()
        .map(|stream| stream_bar(store, trace_index as usize, stream));
    html! {
        <>
            <h2>{short_text(&format!("Trace {trace_index} · {side}"))}</h2>
            {headline_figures(connection)}
            {bar_chart("Streams", Some(connection.stream_count), streams)}
        </>
    }
}

fn headline_figures(connection: &Connection) -> Html {
    let packets_lost = connection.packets_lost as u64;
    let repeated_bytes = connection.repeated_bytes.0 as u64;
    let median_rtt_ms = connection.rtt_ms.map(|percentiles| percentiles.p50);
    let p95_rtt_ms = connection.rtt_ms.map(|percentiles| percentiles.p95);
    tiles([
        Tile::new("Packets sent", with_commas(connection.packets_sent)),
        Tile::new("Received", with_commas(connection.packets_received)),
        Tile::new("Declared lost", with_commas(packets_lost)).bad_if(packets_lost > 0),
        Tile::new("Repeated", wording::size(repeated_bytes)),
        Tile::new("Median round trip", optional_duration(median_rtt_ms)),
        Tile::new("95th percentile", optional_duration(p95_rtt_ms)),
    ])
}

fn stream_bar(store: &Store, trace_index: usize, stream: &StreamTotals) -> Bar {
    let key = StreamKey {
        trace_index,
        stream_id: stream.stream_id.0,
        direction: stream.direction,
    };
    let onclick = store.go_on_click(move |state| {
        state.panel = Panel::Connection;
        state.stream = Some(key);
    });

    let label = format!(
        "Stream {}, {}",
        key.stream_id,
        wording::name(&key.direction)
    );
    let size = Amount::bytes(stream.unique_bytes.0 as u64);
    let note = match stream.repeated_bytes.0 {
        0 => String::new(),
        bytes => format!("{} repeated", wording::size(bytes as u64)),
    };
    Bar::new(&label, size, onclick).with_note(&note)
}
