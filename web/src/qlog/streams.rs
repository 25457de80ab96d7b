//! The streams of one trace: a list of them, and a plot of the chosen one's frames.
//!
//! A [`Mark`] is one frame: when it was logged, and which offsets of the stream it carried.

use afterwire_base::wording;
use afterwire_core::boundary::session::{Mark, Query, StreamChart, TraceChart};
use yew::prelude::*;

use super::plot::{Plot, PlotClick, Series, bytes_label};
use crate::display::with_commas;
use crate::dom::selected_index;
use crate::store::{Store, StreamKey, use_store};
use crate::task::{Shared, use_task};
use crate::widgets::card;

#[derive(PartialEq, Properties)]
pub(super) struct StreamsProps {
    pub traces: Shared<Vec<TraceChart>>,
    /// Which of those to show.
    pub trace_index: usize,
    /// The stream to start with, if it is of this trace.
    pub initial_stream: Option<StreamKey>,
}

/// The card of streams. It is empty until the frames of one have come.
#[component]
pub(super) fn Streams(props: &StreamsProps) -> Html {
    let store = use_store();
    let trace_index = props.trace_index;
    let trace = &props.traces[trace_index];
    let chosen_stream = use_state(|| initial_stream_index(props));

    let capture = store.capture.clone();
    let reading = use_task(*chosen_stream, move |index, _| async move {
        let query = Query::Stream {
            trace: trace_index,
            index,
        };
        capture.query::<Vec<Mark>>(query).await
    });
    let Some(frames) = reading.value else {
        return Html::default();
    };

    let list = html! {
        <StreamList
            traces={props.traces.clone()}
            {trace_index}
            initial_index={initial_stream_index(props)}
            set_chosen={chosen_stream.setter()}
        />
    };
    let content = html! { <div class="streams">{list}{frames_plot(store, trace, frames)}</div> };
    let stream_count = with_commas(trace.stream_count as u64);
    let note = format!("{stream_count}; a click on a frame opens its event");
    card("Streams", note, content)
}

/// The index of the stream that was asked for, or else of the first in the list.
fn initial_stream_index(props: &StreamsProps) -> Option<usize> {
    let streams = &props.traces[props.trace_index].streams;
    for stream in streams {
        let key = StreamKey {
            trace_index: props.trace_index,
            stream_id: stream.totals.stream_id.0,
            direction: stream.totals.direction,
        };
        if props.initial_stream == Some(key) {
            return Some(stream.index);
        }
    }
    streams.first().map(|stream| stream.index)
}

#[derive(PartialEq, Properties)]
struct StreamListProps {
    traces: Shared<Vec<TraceChart>>,
    trace_index: usize,
    initial_index: Option<usize>,
    set_chosen: UseStateSetter<Option<usize>>,
}

/// Every stream of the trace. The browser keeps the choice, so a long list is drawn only once.
///
/// It is a `select`, in which the arrow keys move and typing an id goes to its stream.
#[component]
fn StreamList(props: &StreamListProps) -> Html {
    let traces = props.traces.clone();
    let trace_index = props.trace_index;
    let set_chosen = props.set_chosen.clone();
    let onchange = move |event: Event| {
        let stream = traces[trace_index].streams.get(selected_index(&event));
        set_chosen.set(stream.map(|stream| stream.index));
    };
    html! {
        <select size="12" aria-label="Stream" {onchange}>
            for stream in &props.traces[trace_index].streams {
                <option selected={Some(stream.index) == props.initial_index}>{stream_label(stream)}</option>
            }
        </select>
    }
}

/// As in `4 sent · 12.0 kB · 1.2 kB again`.
fn stream_label(stream: &StreamChart) -> String {
    let totals = &stream.totals;
    let direction = wording::name(&totals.direction);
    let size = wording::size(totals.unique_bytes.0 as u64);
    let label = format!("{} {direction} · {size}", totals.stream_id.0);
    match totals.repeated_bytes.0 {
        0 => label,
        bytes => format!("{label} · {} again", wording::size(bytes as u64)),
    }
}

/// Plots the offsets of each frame at its time. A click opens the event of the nearest frame.
fn frames_plot(store: Store, trace: &TraceChart, frames: Shared<Vec<Mark>>) -> Html {
    let mut first_frames = Series::strokes("frame", "first");
    let mut repeated_frames = Series::strokes("repeat", "repeat");
    for frame in frames.iter() {
        if frame.is_repeat {
            repeated_frames.add_stroke(frame);
        } else {
            first_frames.add_stroke(frame);
        }
    }

    let open_nearest = Callback::from(move |click: PlotClick| {
        let nearest = frames
            .iter()
            .min_by(|a, b| distance(a, &click).total_cmp(&distance(b, &click)));
        if let Some(frame) = nearest {
            store.open_record(frame.ordinal);
        }
    });
    let plot = Plot {
        title: "The stream's offsets over time",
        trace,
        series: &[first_frames, repeated_frames],
        value_label: bytes_label,
        on_click: Some(open_nearest),
    };
    plot.draw()
}

/// How far a click is from a frame's stroke, with the length of each axis counted as 1.
fn distance(frame: &Mark, click: &PlotClick) -> f64 {
    let [start_offset, end_offset] = frame.range;
    let below = start_offset as f64 - click.value;
    let above = click.value - end_offset as f64;
    let vertical = below.max(above).max(0.0) / click.axes.max_value;
    let horizontal = (frame.time_ms - click.time_ms) / click.axes.max_time_ms;
    horizontal.hypot(vertical)
}
