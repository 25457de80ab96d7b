//! Draws series of values over a trace's time, with a vertical line at each lost packet.
//!
//! The lines are SVG paths in a square, which the style sheet stretches. The labels are HTML, so
//! that they keep their shape.

use afterwire_base::wording;
use afterwire_core::boundary::session::{Mark, Sample, TraceChart};
use web_sys::Element;
use yew::prelude::*;

use super::cursor::{Cursor, Stop};
use crate::display::css_percent;

/// The side of the square that paths are drawn in.
const SVG_SIDE: f64 = 1000.0;

/// The commands of an SVG path.
const MOVE_TO: char = 'M';
const LINE_TO: char = 'L';

/// The most steps that an axis is divided into.
const MAX_STEPS: f64 = 5.0;

/// Keeps the last tick of an axis when rounding puts it just past the end.
const TICK_TOLERANCE: f64 = 1.001;

/// What a vertical line stands for.
const LOSS: &str = "packet declared lost";

/// One line of a plot.
pub(super) struct Series {
    /// What the legend calls it.
    name: &'static str,
    colour_class: &'static str,
    points: Vec<Point>,
    /// Whether the line goes on at its last value to the right edge.
    extends_to_end: bool,
}

struct Point {
    /// How the path gets here: [`MOVE_TO`] or [`LINE_TO`].
    command: char,
    time_ms: f64,
    value: f64,
    /// Whether it is a value that was logged, and not only a corner of the line.
    is_logged: bool,
    /// The event that logged it, if that is known.
    ordinal: Option<u64>,
}

impl Series {
    /// A staircase: each value holds until the next sample, and the last to the end.
    pub(super) fn steps(
        name: &'static str,
        colour_class: &'static str,
        samples: &[Sample],
    ) -> Self {
        let mut series = Self {
            name,
            colour_class,
            points: Vec::new(),
            extends_to_end: true,
        };
        let mut previous_value = None;
        for &[time_ms, value] in samples {
            match previous_value {
                None => series.push(MOVE_TO, time_ms, value),
                Some(previous) if previous == value => continue,
                Some(previous) => series.push(LINE_TO, time_ms, previous),
            }
            series.line_to_logged(time_ms, value, None);
            previous_value = Some(value);
        }
        series
    }

    /// An empty series, to be filled by [`Self::add_stroke`].
    pub(super) fn strokes(name: &'static str, colour_class: &'static str) -> Self {
        Self {
            name,
            colour_class,
            points: Vec::new(),
            extends_to_end: false,
        }
    }

    /// Adds a vertical stroke at a frame's time, over the offsets that it carried.
    pub(super) fn add_stroke(&mut self, frame: &Mark) {
        let [start_offset, end_offset] = frame.range;
        self.push(MOVE_TO, frame.time_ms, start_offset as f64);
        self.line_to_logged(frame.time_ms, end_offset as f64, Some(frame.ordinal));
    }

    fn push(&mut self, command: char, time_ms: f64, value: f64) {
        self.points.push(Point {
            command,
            time_ms,
            value,
            is_logged: false,
            ordinal: None,
        });
    }

    fn line_to_logged(&mut self, time_ms: f64, value: f64, ordinal: Option<u64>) {
        self.points.push(Point {
            command: LINE_TO,
            time_ms,
            value,
            is_logged: true,
            ordinal,
        });
    }

    /// The `d` of its SVG path, as in `M0.0 900.0L250.0 900.0`.
    fn svg_path(&self, axes: Axes) -> String {
        let mut path = String::new();
        for point in &self.points {
            let x = axes.x(point.time_ms);
            let y = axes.y(point.value);
            path += &format!("{}{x:.1} {y:.1}", point.command);
        }
        if self.extends_to_end && !self.points.is_empty() {
            path += &format!("H{SVG_SIDE}");
        }
        path
    }
}

/// The extent of a plot. Both axes start at 0.
#[derive(Clone, Copy)]
pub(super) struct Axes {
    pub max_time_ms: f64,
    pub max_value: f64,
    /// The distance between two labels of the vertical axis.
    value_step: f64,
}

impl Axes {
    /// Axes that end on round figures and hold every point and loss. `None` without any point.
    fn fit(series: &[Series], trace: &TraceChart) -> Option<Self> {
        let points = series.iter().flat_map(|series| &series.points);
        let highest = points.clone().map(|point| point.value).reduce(f64::max)?;

        // Not the end of the trace: a connection may idle long after the last change.
        let mut latest_ms: f64 = 1.0;
        for point in points {
            latest_ms = latest_ms.max(point.time_ms);
        }
        for &(loss_ms, _ordinal) in &trace.losses {
            latest_ms = latest_ms.max(loss_ms);
        }

        let time_step = round_step(latest_ms);
        let value_step = round_step(highest);
        Some(Self {
            max_time_ms: (latest_ms / time_step).ceil() * time_step,
            max_value: (highest / value_step).ceil().max(1.0) * value_step,
            value_step,
        })
    }

    fn x(self, time_ms: f64) -> f64 {
        time_ms / self.max_time_ms * SVG_SIDE
    }

    /// SVG counts from the top.
    fn y(self, value: f64) -> f64 {
        SVG_SIDE - value / self.max_value * SVG_SIDE
    }
}

/// Where a plot was clicked, in the units of its axes.
pub(super) struct PlotClick {
    pub time_ms: f64,
    pub value: f64,
    pub axes: Axes,
}

impl PlotClick {
    fn from_event(event: &MouseEvent, axes: Axes) -> Self {
        let area: Element = event.target_unchecked_into();
        let bounds = area.get_bounding_client_rect();
        let from_left = f64::from(event.client_x()) - bounds.left();
        let from_bottom = bounds.bottom() - f64::from(event.client_y());
        Self {
            time_ms: from_left / bounds.width() * axes.max_time_ms,
            value: from_bottom / bounds.height() * axes.max_value,
            axes,
        }
    }
}

/// What to draw.
pub(super) struct Plot<'a> {
    /// What a screen reader calls the plot.
    pub title: &'static str,
    /// Gives the times of the lost packets.
    pub trace: &'a TraceChart,
    pub series: &'a [Series],
    /// Writes a label of the vertical axis.
    pub value_label: fn(f64) -> String,
    pub on_click: Option<Callback<PlotClick>>,
}

impl Plot<'_> {
    /// The plot and its legend, or a remark if no series has a point.
    pub(super) fn draw(self) -> Html {
        let Some(axes) = Axes::fit(self.series, self.trace) else {
            return html! { <p class="empty">{"The trace does not log this."}</p> };
        };
        let onclick = self.on_click.as_ref().map(|on_click| {
            on_click.reform(move |event: MouseEvent| PlotClick::from_event(&event, axes))
        });
        let class = classes!("area", onclick.is_some().then_some("pickable"));
        let value_ticks = ticks(axes.max_value, axes.value_step);
        let time_ticks = ticks(axes.max_time_ms, round_step(axes.max_time_ms));
        html! {
            <figure class="plot">
                <div {class} role="img" aria-label={self.title} {onclick}>
                    for value in value_ticks {
                        <span
                            class="level"
                            style={format!("bottom:{}", css_percent(value, axes.max_value))}
                        >
                            <span>{(self.value_label)(value)}</span>
                        </span>
                    }
                    for time_ms in time_ticks {
                        <span
                            class="moment"
                            style={format!("left:{}", css_percent(time_ms, axes.max_time_ms))}
                        >
                            {wording::duration(time_ms)}
                        </span>
                    }
                    {self.svg(axes)}
                </div>
                <Cursor title={self.title} stops={self.stops()} max_time_ms={axes.max_time_ms} />
                {self.legend()}
            </figure>
        }
    }

    /// Each logged value and each loss, in the order of their times.
    fn stops(&self) -> Vec<Stop> {
        let mut stops = Vec::new();
        for series in self.series {
            let logged = series.points.iter().filter(|point| point.is_logged);
            stops.extend(logged.map(|point| Stop {
                time_ms: point.time_ms,
                words: format!("{} {}", series.name, (self.value_label)(point.value)),
                ordinal: point.ordinal,
            }));
        }
        stops.extend(self.trace.losses.iter().map(|&(time_ms, ordinal)| Stop {
            time_ms,
            words: LOSS.to_owned(),
            ordinal: Some(ordinal),
        }));
        stops.sort_by(|a, b| a.time_ms.total_cmp(&b.time_ms));
        stops
    }

    fn svg(&self, axes: Axes) -> Html {
        let mut loss_lines = String::new();
        for &(loss_ms, _ordinal) in &self.trace.losses {
            loss_lines += &format!("M{:.1} 0V{SVG_SIDE}", axes.x(loss_ms));
        }
        html! {
            <svg viewBox={format!("0 0 {SVG_SIDE} {SVG_SIDE}")} preserveAspectRatio="none">
                <path class="loss" d={loss_lines} />
                for series in self.series {
                    <path class={series.colour_class} d={series.svg_path(axes)} />
                }
            </svg>
        }
    }

    fn legend(&self) -> Html {
        let drawn_series = self
            .series
            .iter()
            .filter(|series| !series.points.is_empty());
        html! {
            <figcaption class="legend">
                for series in drawn_series {
                    <span><i class={series.colour_class} />{series.name}</span>
                }
                if !self.trace.losses.is_empty() {
                    <span><i class="loss" />{LOSS}</span>
                }
            </figcaption>
        }
    }
}

/// Labels an axis that counts bytes, as in `1.8 kB`.
pub(super) fn bytes_label(bytes: f64) -> String {
    wording::size(bytes as u64)
}

/// The multiples of `step` from 0 up to and including `end`.
fn ticks(end: f64, step: f64) -> impl Iterator<Item = f64> {
    let multiples = (0..).map(move |count: i32| f64::from(count) * step);
    multiples.take_while(move |&tick| tick <= end * TICK_TOLERANCE)
}

/// The smallest of 1, 2 or 5 times a power of ten that reaches `end` within [`MAX_STEPS`] steps.
///
/// For 730 that is 200.
fn round_step(end: f64) -> f64 {
    let smallest_step = end.max(1.0) / MAX_STEPS;
    let power_of_ten = 10f64.powf(smallest_step.log10().floor());
    for factor in [1.0, 2.0, 5.0] {
        let step = factor * power_of_ten;
        if step >= smallest_step {
            return step;
        }
    }
    10.0 * power_of_ten
}
