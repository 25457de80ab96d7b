//! A chart of horizontal bars, each of which is a button.

use afterwire_base::wording;
use yew::prelude::*;

use crate::display::{css_percent, short_text, with_commas};
use crate::widgets::{card, use_paging};

/// How many bars a chart has at first, and gains with each "Show more".
const BARS_PER_PAGE: usize = 8;

/// What a bar measures.
#[derive(PartialEq)]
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
#[derive(PartialEq)]
pub(super) struct Bar {
    label: String,
    note: String,
    amount: Amount,
    colour_class: Option<&'static str>,
    /// How much of it is red, from 0 to 1.
    failed_share: f64,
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
            failed_share: 0.0,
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

    /// Makes that share of the bar red.
    pub(super) fn with_failed_share(mut self, share: f64) -> Self {
        self.failed_share = share;
        self
    }

    /// `largest` is the amount that fills the chart's width.
    fn draw(&self, largest: f64) -> Html {
        let width =
            |share: f64| format!("width:{}", css_percent(self.amount.value * share, largest));
        html! {
            <button onclick={&self.onclick} title={self.label.clone()}>
                <span class="lengths">
                    if self.failed_share > 0.0 { <i class="failed" style={width(self.failed_share)} /> }
                    if self.failed_share < 1.0 {
                        <i class={classes!(self.colour_class)} style={width(1.0 - self.failed_share)} />
                    }
                </span>
                <span class="label">{&self.label}</span>
                <span class="aside">{&self.note}</span>
                <span>{&self.amount.text}</span>
            </button>
        }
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
    if bars.is_empty() {
        return Html::default();
    }
    html! { <BarChart {title} {total} {bars} /> }
}

#[derive(PartialEq, Properties)]
struct BarChartProps {
    title: &'static str,
    total: Option<usize>,
    bars: Vec<Bar>,
}

#[component]
fn BarChart(props: &BarChartProps) -> Html {
    let (limit, more_button) = use_paging(BARS_PER_PAGE);
    let bars = &props.bars[..limit.min(props.bars.len())];
    let note = match props.total {
        Some(total) if total > bars.len() => {
            format!("{} of {}", bars.len(), with_commas(total as u64))
        }
        _ => String::new(),
    };
    let amounts = props.bars.iter().map(|bar| bar.amount.value);
    let largest = amounts.fold(0.0, f64::max);
    let list = html! {
        <>
            <ul class="bars">for bar in bars { <li>{bar.draw(largest)}</li> }</ul>
            if bars.len() < props.bars.len() { {more_button} }
        </>
    };
    card(props.title, note, list)
}
