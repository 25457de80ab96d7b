//! The Connection panel: a qlog's streams, congestion window and round trips over time.
//!
//! The core has already thinned each series to what a plot can draw.

mod cursor;
mod plot;
mod streams;

use afterwire_base::wording;
use afterwire_core::boundary::session::{Query, TraceChart};
use yew::prelude::*;

use self::plot::{Plot, Series, bytes_label};
use self::streams::Streams;
use crate::display::short_text;
use crate::store::{StreamKey, use_store};
use crate::task::use_task;
use crate::widgets::{card, menu, progress_or_error};

#[derive(PartialEq, Properties)]
pub(crate) struct ConnectionProps {
    /// The stream to start with. Without one, it is the largest of the first trace.
    pub initial_stream: Option<StreamKey>,
}

/// Plots one trace, with a menu of the others if the file has several.
#[component]
pub(crate) fn Connection(props: &ConnectionProps) -> Html {
    let capture = use_store().capture;
    let initial_stream = props.initial_stream;
    let chosen_trace = use_state(|| initial_stream.map_or(0, |stream| stream.trace_index));
    let reading = use_task(Some(()), |(), _| async move {
        capture.query::<Vec<TraceChart>>(Query::Traces).await
    });

    let trace_index = *chosen_trace;
    let plots = reading.value.and_then(|traces| {
        let trace = traces.get(trace_index)?;
        Some(html! {
            <>
                if traces.len() > 1 { {trace_select(&traces, &chosen_trace)} }
                <div>
                    // The key has another trace start over with a stream of its own.
                    <Streams
                        key={trace_index}
                        traces={traces.clone()}
                        {trace_index}
                        {initial_stream}
                    />
                </div>
                <div class="cards">
                    {congestion_card(trace)}
                    {round_trip_card(trace)}
                </div>
            </>
        })
    });
    html! {
        <div class="sheet">{progress_or_error(&reading.status, "Reading the events")}{plots}</div>
    }
}

/// A menu of the traces, each as in `0 client`.
fn trace_select(traces: &[TraceChart], chosen_trace: &UseStateHandle<usize>) -> Html {
    let set_chosen_trace = chosen_trace.setter();
    let on_choose = Callback::from(move |index| set_chosen_trace.set(index));
    let options = traces.iter().enumerate().map(|(index, trace)| {
        let side = trace.vantage_point.as_deref().unwrap_or_default();
        short_text(&format!("{index} {side}"))
    });
    menu("Trace", options.collect(), **chosen_trace, &on_choose)
}

fn congestion_card(trace: &TraceChart) -> Html {
    let plot = Plot {
        title: "Congestion window over time",
        trace,
        series: &[
            Series::steps("congestion window", "first", &trace.congestion_window),
            Series::steps("in flight", "second", &trace.bytes_in_flight),
        ],
        value_label: bytes_label,
        on_click: None,
    };
    card("Congestion window", "", plot.draw())
}

fn round_trip_card(trace: &TraceChart) -> Html {
    let plot = Plot {
        title: "Round-trip time over time",
        trace,
        series: &[
            Series::steps("smoothed", "first", &trace.smoothed_rtt_ms),
            Series::steps("latest", "second", &trace.latest_rtt_ms),
        ],
        value_label: wording::duration,
        on_click: None,
    };
    card("Round-trip time", "", plot.draw())
}
