//! A chart of horizontal bars, each of which is a button.

use afterwire_base::wording;
use yew::prelude::*;

use crate::display::{css_percent, short_text, with_commas};
use crate::widgets::card;

/// What a bar measures.
pub(super) struct Amount {
    /// Decides the bar's length, beside the others in its chart.
    pub value: f64,
    /// The value with its unit, as in `241 ms`.
    pub text: String,
}

impl Amount {
    pub(super) fn count(count: u64) -> Self {
        Self {
            value: count as f64,
            text: with_commas(count),
        }
    }

    pub(super) fn milliseconds(milliseconds: f64) -> Self {
        Self {
            value: milliseconds,
            text: wording::duration(milliseconds),
        }
    }

    pub(super) fn bytes(bytes: u64) -> Self {
        Self {
            value: bytes as f64,
            text: wording::size(bytes),
        }
    }
}

/// One line of a chart.
pub(super) struct Bar {
    label: String,
    note: String,
    amount: Amount,
    colour_class: Option<&'static str>,
    onclick: Callback<MouseEvent>,
}

impl Bar {
    /// The label may be captured text.
    pub(super) fn new(label: &str, amount: Amount, onclick: Callback<MouseEvent>) -> Self {
        Self {
            label: short_text(label),
            note: String::new(),
            amount,
            colour_class: None,
            onclick,
        }
    }

    /// Adds a remark after the label.
    pub(super) fn with_note(mut self, note: &str) -> Self {
        self.note = short_text(note);
        self
    }

    /// Colours the bar by a class of the style sheet, such as `bad`.
    pub(super) fn with_colour(mut self, class: &'static str) -> Self {
        self.colour_class = Some(class);
        self
    }
}

/// A card of bars, or nothing if there are none.
///
/// `total` is how many there would be without a limit. If that is more, the card says `8 of 31`.
pub(super) fn bar_chart(
    title: &'static str,
    total: Option<usize>,
    bars: impl Iterator<Item = Bar>,
) -> Html {
    let bars: Vec<Bar> = bars.collect();
    draw_chart(title, total, &bars)
}

/// Not generic, so that the wasm has this markup only once.
fn draw_chart(title: &'static str, total: Option<usize>, bars: &[Bar]) -> Html {
    if bars.is_empty() {
        return Html::default();
    }
    let note = match total {
        Some(total) if total > bars.len() => {
            format!("{} of {}", bars.len(), with_commas(total as u64))
        }
        _ => String::new(),
    };
    let largest = bars.iter().map(|bar| bar.amount.value).fold(0.0, f64::max);
    let list = html! {
        <ul class="bars">
            for bar in bars {
                <li>
                    <button onclick={&bar.onclick} title={bar.label.clone()}>
                        <i
                            class={classes!(bar.colour_class)}
                            style={format!("width:{}", css_percent(bar.amount.value, largest))}
                        />
                        <span class="label">{&bar.label}</span>
                        <span class="aside">{&bar.note}</span>
                        <span>{&bar.amount.text}</span>
                    </button>
                </li>
            }
        </ul>
    };
    card(title, note, list)
}
