//! The keyboard's way into a plot: a cursor that steps from point to point, and says what is there.

use afterwire_base::wording;
use yew::prelude::*;

use crate::display::css_percent;
use crate::dom::input_value;
use crate::store::use_store;

/// A place where the cursor can rest.
#[derive(PartialEq)]
pub(super) struct Stop {
    pub time_ms: f64,
    /// What is there, as in `congestion window 14.7 kB`.
    pub words: String,
    /// The event that Enter opens.
    pub ordinal: Option<u64>,
}

#[derive(PartialEq, Properties)]
pub(super) struct CursorProps {
    /// That of the plot.
    pub title: &'static str,
    /// In the order of their times.
    pub stops: Vec<Stop>,
    /// The time at the plot's right edge.
    pub max_time_ms: f64,
}

/// An invisible slider. While it has the focus, a line and a caption show where it is.
#[component]
pub(super) fn Cursor(props: &CursorProps) -> Html {
    let store = use_store();
    let position = use_state(|| 0);
    let last_index = props.stops.len().saturating_sub(1);
    let index = last_index.min(*position);
    let Some(stop) = props.stops.get(index) else {
        return Html::default();
    };

    let oninput = move |event: InputEvent| position.set(input_value(&event).parse().unwrap_or(0));
    let ordinal = stop.ordinal;
    let onkeydown = move |event: KeyboardEvent| {
        if let Some(ordinal) = ordinal.filter(|_| event.key() == "Enter") {
            store.open_record(ordinal);
        }
    };
    let caption = format!("{}: {}", wording::duration(stop.time_ms), stop.words);
    let left = css_percent(stop.time_ms, props.max_time_ms);
    html! {
        <div class="cursor">
            <input
                class="unseen"
                type="range"
                max={last_index.to_string()}
                value={index.to_string()}
                aria-label={props.title}
                aria-valuetext={caption.clone()}
                {oninput}
                {onkeydown}
            />
            <i style={format!("left:{left}")} />
            <span aria-hidden="true">{caption}</span>
        </div>
    }
}
