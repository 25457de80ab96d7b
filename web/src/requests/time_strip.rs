//! A histogram of the records over time, on which a drag or two sliders pick a time window.
//!
//! A position on it is a share of the capture's whole span: 0 is its start and 1 its end.

use afterwire_base::wording::duration;
use afterwire_core::boundary::session::{Bin, Selected};
use web_sys::Element;
use yew::prelude::*;

use super::pages::mark_lines;
use crate::display::css_percent;
use crate::dom::input_value;
use crate::store::{Store, use_store};
use crate::task::Shared;
use crate::widgets::icon;

/// A drag over a smaller share is a click, which clears the window.
const MIN_WINDOW_SHARE: f64 = 0.003;

/// How many times are written under the strip, after the 0.
const TICKS: i32 = 4;

/// With more pages their marks would hide the histogram, and so are left to the waterfall.
const MAX_MARKED_PAGES: usize = 40;

/// Two positions on the strip. Those of a drag are where it began and where the pointer is now.
type Stretch = [f64; 2];

#[derive(PartialEq, Properties)]
pub(super) struct TimeStripProps {
    pub selected: Shared<Selected>,
    /// The start and the end of the window, if one is chosen.
    pub window_ms: Option<[f64; 2]>,
}

/// The strip, or nothing for a capture that spans no time.
#[component]
pub(super) fn TimeStrip(props: &TimeStripProps) -> Html {
    let store = use_store();
    let strip = use_node_ref();
    let drag = use_state(|| None::<Stretch>);
    let span_ms = store.capture.contents.span_ms;
    if span_ms <= 0.0 {
        return Html::default();
    }

    let pages = &store.capture.contents.pages;
    let marked_pages = pages.iter().filter(|_| pages.len() <= MAX_MARKED_PAGES);
    let marks: Html = marked_pages
        .map(|page| mark_lines(page, [0.0, span_ms]))
        .collect();

    let on_choose = Callback::from(move |stretch| set_window(&store, stretch));
    let onpointerdown = drag_handler(&strip, &drag, start_drag);
    let onpointermove = drag_handler(&strip, &drag, continue_drag);
    let onpointerup = {
        let drag = drag.clone();
        let on_choose = on_choose.clone();
        move |_| {
            if drag.is_some() {
                on_choose.emit(*drag);
            }
            drag.set(None);
        }
    };

    let highlight = match (*drag, props.window_ms) {
        (Some(drag), _) => Some(in_order(drag)),
        (None, Some([start_ms, end_ms])) => Some([start_ms / span_ms, end_ms / span_ms]),
        (None, None) => None,
    };
    let [start, end] = highlight.unwrap_or([0.0, 1.0]);
    let bins = &props.selected.density;
    let largest_count = bins.iter().map(|bin| bin.count).max().unwrap_or(0);
    html! {
        <div class="brush">
            <div
                class="strip"
                ref={strip}
                title="Drag to pick a stretch of time"
                {onpointerdown}
                {onpointermove}
                {onpointerup}
            >
                for bin in bins { {bin_column(bin, largest_count)} }
                {marks}
                if let Some(stretch) = highlight { {window_overlay(stretch)} }
            </div>
            <div class="ticks" aria-hidden="true">
                <span>{"0"}</span>
                for tick in 1..=TICKS {
                    <span>{duration(span_ms * f64::from(tick) / f64::from(TICKS))}</span>
                }
            </div>
            {slider("Start of the time window", start, end, span_ms, &on_choose)}
            {slider("End of the time window", end, start, span_ms, &on_choose)}
            if let Some([start_ms, end_ms]) = props.window_ms {
                <button
                    class="chip"
                    title="Show all of the time"
                    onclick={on_choose.reform(|_| None)}
                >
                    {format!("{} to {}", duration(start_ms), duration(end_ms))}{icon(icon::CLOSE)}
                </button>
            }
        </div>
    }
}

/// Makes a stretch the table's time window. No stretch, a tiny one or the whole span clears it.
fn set_window(store: &Store, stretch: Option<Stretch>) {
    let span_ms = store.capture.contents.span_ms;
    let window_ms = match stretch.map(in_order) {
        Some([start, end]) if (MIN_WINDOW_SHARE..1.0).contains(&(end - start)) => {
            Some([start * span_ms, end * span_ms])
        }
        _ => None,
    };
    store.update(move |state| state.selection.window_ms = window_ms);
}

/// A pointer handler for the strip.
///
/// `next_drag` takes the drag so far and the pointer's position, and gives the drag as it is now.
fn drag_handler(
    strip: &NodeRef,
    drag: &UseStateHandle<Option<Stretch>>,
    next_drag: fn(Option<Stretch>, f64) -> Option<Stretch>,
) -> Callback<PointerEvent> {
    let strip = strip.clone();
    let drag = drag.clone();
    Callback::from(move |event: PointerEvent| {
        let Some(strip) = strip.cast::<Element>() else {
            return;
        };
        let bounds = strip.get_bounding_client_rect();
        let from_left = f64::from(event.client_x()) - bounds.left();
        let position = (from_left / bounds.width()).clamp(0.0, 1.0);
        if let Some(stretch) = next_drag(*drag, position) {
            // So that the drag goes on when the pointer leaves the strip.
            let _ = strip.set_pointer_capture(event.pointer_id());
            drag.set(Some(stretch));
        }
    })
}

fn start_drag(_previous: Option<Stretch>, position: f64) -> Option<Stretch> {
    Some([position, position])
}

fn continue_drag(drag: Option<Stretch>, position: f64) -> Option<Stretch> {
    let [anchor, _] = drag?;
    Some([anchor, position])
}

fn in_order([a, b]: Stretch) -> Stretch {
    [a.min(b), a.max(b)]
}

/// One column of the histogram, with the share that failed marked inside it.
fn bin_column(bin: &Bin, largest_count: usize) -> Html {
    let count = bin.count as f64;
    // By the square root, so that a lone call still shows beside a burst.
    let height = css_percent(count.sqrt(), (largest_count as f64).sqrt());
    html! {
        <i style={format!("height:{height}")}>
            if bin.failed > 0 {
                <b style={format!("height:{}", css_percent(bin.failed as f64, count))} />
            }
        </i>
    }
}

fn window_overlay([start, end]: Stretch) -> Html {
    let left = css_percent(start, 1.0);
    let width = css_percent(end - start, 1.0);
    html! { <span class="window" style={format!("left:{left};width:{width}")} /> }
}

/// An invisible slider from 0 to 100, by which the keyboard moves one end of the window.
fn slider(
    label: &'static str,
    moving_end: f64,
    fixed_end: f64,
    span_ms: f64,
    on_choose: &Callback<Option<Stretch>>,
) -> Html {
    let oninput = on_choose.reform(move |event: InputEvent| {
        let percent: f64 = input_value(&event).parse().ok()?;
        Some([percent / 100.0, fixed_end])
    });
    html! {
        <input
            class="unseen"
            type="range"
            aria-label={label}
            aria-valuetext={duration(moving_end * span_ms)}
            value={(moving_end * 100.0).round().to_string()}
            {oninput}
        />
    }
}
