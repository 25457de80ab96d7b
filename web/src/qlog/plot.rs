//! Figures over a trace's time, with its losses marked.

use afterwire_base::wording::duration;
use afterwire_core::boundary::session::{Mark, Sample, TraceChart};
use web_sys::Element;
use yew::prelude::*;

use crate::widgets::percent;

pub struct Series {
    name: &'static str,
    class: &'static str,
    /// Each with the command of an SVG path that leads to it.
    points: Vec<(char, Sample)>,
    /// Whether its last figure holds to the end.
    holds: bool,
}

impl Series {
    /// A figure that holds until its next sample.
    pub fn steps(name: &'static str, class: &'static str, samples: &[Sample]) -> Self {
        let mut samples = samples.to_vec();
        samples.dedup_by_key(|&mut [_, figure]| figure);
        let steps = samples
            .windows(2)
            .flat_map(|pair| [('L', [pair[1][0], pair[0][1]]), ('L', pair[1])]);
        Self {
            name,
            class,
            holds: true,
            points: samples
                .iter()
                .take(1)
                .flat_map(|&first| [('M', first), ('L', first)])
                .chain(steps)
                .collect(),
        }
    }

    /// An upright stroke for each frame.
    pub fn ranges<'m>(
        name: &'static str,
        class: &'static str,
        marks: impl Iterator<Item = &'m Mark>,
    ) -> Self {
        let stroke = |own: &Mark| {
            [
                ('M', [own.time_ms, own.range[0] as f64]),
                ('L', [own.time_ms, own.range[1] as f64]),
            ]
        };
        Self {
            name,
            class,
            holds: false,
            points: marks.flat_map(stroke).collect(),
        }
    }
}

pub struct Plot<'p> {
    pub trace: &'p TraceChart,
    pub series: &'p [Series],
    /// Words a figure.
    pub label: fn(f64) -> String,
}

/// A click on a plot.
pub struct Pick {
    pub at: Sample,
    /// The far ends of the axes.
    pub extent: Sample,
}

/// The side of the square that paths are drawn in, before it is stretched.
const SIDE: f64 = 1000.0;

impl Plot<'_> {
    pub fn draw(self, title: &'static str, pick: Option<Callback<Pick>>) -> Html {
        let points = self.series.iter().flat_map(|series| &series.points);
        let Some(most) = points
            .clone()
            .map(|(_, [_, figure])| *figure)
            .reduce(f64::max)
        else {
            return html! { <p class="empty">{"The trace does not log this."}</p> };
        };
        // A connection may idle long after the last change.
        let last = points
            .map(|(_, [time, _])| *time)
            .chain(self.trace.losses.iter().map(|&(time, _)| time))
            .fold(1.0, f64::max);
        let (span, step) = (
            (last / round_step(last)).ceil() * round_step(last),
            round_step(most),
        );
        let top = (most / step).ceil().max(1.0) * step;
        let ticks = |end: f64, step: f64| {
            (0..)
                .map(move |count| f64::from(count) * step)
                .take_while(move |&own| own <= end * 1.001)
        };
        let place = |&(command, [time, figure]): &(char, Sample)| {
            format!(
                "{command}{:.1} {:.1}",
                time / span * SIDE,
                SIDE - figure / top * SIDE
            )
        };
        let rest = |series: &Series| {
            if series.holds && !series.points.is_empty() {
                format!("H{SIDE}")
            } else {
                String::new()
            }
        };
        let losses: String = self
            .trace
            .losses
            .iter()
            .map(|(time, _)| format!("M{:.1} 0V{SIDE}", time / span * SIDE))
            .collect();
        let onclick = pick.map(|pick| {
            pick.reform(move |event: MouseEvent| {
                let bounds = event
                    .target_unchecked_into::<Element>()
                    .get_bounding_client_rect();
                let time = (f64::from(event.client_x()) - bounds.left()) / bounds.width() * span;
                let figure =
                    (bounds.bottom() - f64::from(event.client_y())) / bounds.height() * top;
                Pick {
                    at: [time, figure],
                    extent: [span, top],
                }
            })
        });
        html! {
            <figure class="plot">
                <div class={classes!("area", onclick.as_ref().map(|_| "pickable"))} role="img" aria-label={title} {onclick}>
                    for figure in ticks(top, step) {
                        <span class="level" style={format!("bottom:{}", percent(figure, top))}><span>{(self.label)(figure)}</span></span>
                    }
                    for time in ticks(span, round_step(span)) {
                        <span class="moment" style={format!("left:{}", percent(time, span))}>{duration(time)}</span>
                    }
                    <svg viewBox={format!("0 0 {SIDE} {SIDE}")} preserveAspectRatio="none">
                        <path class="loss" d={losses.clone()} />
                        for series in self.series { <path class={series.class} d={series.points.iter().map(place).collect::<String>() + &rest(series)} /> }
                    </svg>
                </div>
                <figcaption class="legend">
                    for series in self.series.iter().filter(|own| !own.points.is_empty()) { <span><i class={series.class} />{series.name}</span> }
                    if !losses.is_empty() { <span><i class="loss" />{"packet declared lost"}</span> }
                </figcaption>
            </figure>
        }
    }
}

/// 1, 2 or 5 times a power of ten, such that two to five steps reach `end`.
fn round_step(end: f64) -> f64 {
    let least = end.max(1.0) / 5.0;
    let power = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0]
        .into_iter()
        .map(|own| own * power)
        .find(|&own| own >= least)
        .unwrap_or(10.0 * power)
}
