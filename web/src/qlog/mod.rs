//! A QUIC connection over time: its streams, its congestion window and its round trips.

mod plot;

use afterwire_base::wording::{self, size};
use afterwire_capture::quic::Direction;
use afterwire_core::boundary::session::{Mark, Query, StreamChart, TraceChart};
use plot::{Pick, Plot, Series};
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use crate::state::use_shell;
use crate::task::{Shared, use_task};
use crate::widgets::{card, count, outcome, text};

#[derive(PartialEq, Properties)]
pub struct Props {
    /// The stream to start with.
    pub asked: Option<(usize, u64, Direction)>,
}

#[component]
pub fn Connection(&Props { asked }: &Props) -> Html {
    let (capture, chosen) = (
        use_shell().capture,
        use_state(|| asked.map_or(0, |(trace, ..)| trace)),
    );
    let reading = use_task(Some(()), |(), _| async move {
        capture.ask::<Vec<TraceChart>>(Query::Traces).await
    });
    let charts = reading.value.and_then(|traces| {
        let (index, trace) = (*chosen, traces.get(*chosen)?);
        let onchange = move |event: Event| chosen.set(event.target_unchecked_into::<HtmlSelectElement>().selected_index() as usize);
        let window = [Series::steps("congestion window", "first", &trace.congestion_window), Series::steps("in flight", "second", &trace.bytes_in_flight)];
        let rtt = [Series::steps("smoothed", "first", &trace.smoothed_rtt_ms), Series::steps("latest", "second", &trace.latest_rtt_ms)];
        Some(html! {
            <>
                if traces.len() > 1 {
                    <label class="row">{"Trace"}
                        <select {onchange}>
                            for (at, own) in traces.iter().enumerate() {
                                <option selected={at == index}>{text(&format!("{at} {}", own.vantage_point.as_deref().unwrap_or_default()))}</option>
                            }
                        </select>
                    </label>
                }
                <div><Streams key={index} traces={traces.clone()} {index} {asked} /></div>
                <div class="cards">
                    {card("Congestion window", "", Plot { trace, series: &window, label: bytes }.draw("Congestion window over time", None))}
                    {card("Round-trip time", "", Plot { trace, series: &rtt, label: wording::duration }.draw("Round-trip time over time", None))}
                </div>
            </>
        })
    });
    html! { <div class="sheet">{outcome(&reading.status, "Reading the events")}{charts}</div> }
}

fn bytes(figure: f64) -> String {
    size(figure as u64)
}

#[derive(PartialEq, Properties)]
struct StreamsProps {
    traces: Shared<Vec<TraceChart>>,
    index: usize,
    asked: Option<(usize, u64, Direction)>,
}

#[component]
fn Streams(
    StreamsProps {
        traces,
        index,
        asked,
    }: &StreamsProps,
) -> Html {
    let (shell, trace, trace_index) = (use_shell(), &traces[*index], *index);
    let is_asked = |own: &&StreamChart| {
        *asked == Some((trace_index, own.totals.stream_id.0, own.totals.direction))
    };
    let chosen = use_state(|| {
        trace
            .streams
            .iter()
            .find(is_asked)
            .or(trace.streams.first())
            .map(|stream| stream.index)
    });
    let capture = shell.capture.clone();
    let reading = use_task(*chosen, move |index, _| async move {
        capture
            .ask::<Vec<Mark>>(Query::Stream {
                trace: trace_index,
                index,
            })
            .await
    });
    let Some(marks) = reading.value else {
        return Html::default();
    };

    let item = |&StreamChart { index, ref totals }| {
        let (is_chosen, chosen) = (*chosen == Some(index), chosen.setter());
        html! {
            <li><button aria-pressed={is_chosen.to_string()} onclick={move |_| chosen.set(Some(index))}>
                <span class="grow">{format!("{} {}", totals.stream_id.0, wording::name(&totals.direction))}</span>
                if totals.repeated_bytes.0 > 0 { <span class="warn">{format!("{} again", size(totals.repeated_bytes.0 as u64))}</span> }
                <span>{size(totals.unique_bytes.0 as u64)}</span>
            </button></li>
        }
    };
    let series =
        [("frame", "first", false), ("repeat", "repeat", true)].map(|(name, class, is_repeat)| {
            Series::ranges(
                name,
                class,
                marks.iter().filter(|mark| mark.is_repeat == is_repeat),
            )
        });
    let open_nearest = Callback::from(
        move |Pick {
                  at: [time, offset],
                  extent: [span, top],
              }| {
            let distance = |mark: &&Mark| {
                let outside = (mark.range[0] as f64 - offset)
                    .max(offset - mark.range[1] as f64)
                    .max(0.0);
                ((mark.time_ms - time) / span).hypot(outside / top)
            };
            let nearest = marks
                .iter()
                .min_by(|a, b| distance(a).total_cmp(&distance(b)));
            let ordinal = nearest.map(|mark| mark.ordinal);
            shell.change(move |state| state.record = ordinal);
        },
    );
    let plot = Plot {
        trace,
        series: &series,
        label: bytes,
    }
    .draw("The stream's offsets over time", Some(open_nearest));
    let content = html! { <div class="streams"><ul>{trace.streams.iter().map(item).collect::<Html>()}</ul>{plot}</div> };
    card(
        "Streams",
        format!(
            "{}; a click on a frame opens its event",
            count(trace.stream_count as u64)
        ),
        content,
    )
}
