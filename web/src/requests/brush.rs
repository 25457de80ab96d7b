//! The records over time, of which a drag or two sliders pick a stretch.

use afterwire_base::wording::duration;
use afterwire_core::boundary::session::Selected;
use web_sys::Element;
use yew::prelude::*;

use crate::state::use_shell;
use crate::task::Shared;
use crate::widgets::{icon, percent, value};

/// A shorter drag is a click, which clears the window.
const LEAST_SHARE: f64 = 0.003;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub selected: Shared<Selected>,
    pub window: Option<[f64; 2]>,
}

#[component]
pub fn Brush(Props { selected, window }: &Props) -> Html {
    let (shell, strip, drag) = (use_shell(), use_node_ref(), use_state(|| None::<[f64; 2]>));
    let span = shell.capture.contents.span_ms;
    if span <= 0.0 {
        return Html::default();
    }
    let choose = {
        let shell = shell.clone();
        Callback::from(move |shares: Option<[f64; 2]>| {
            let shares = shares
                .map(ordered)
                .filter(|&[from, to]| to - from >= LEAST_SHARE && to - from < 1.0);
            shell.change(move |state| {
                state.selection.window_ms = shares.map(|own| own.map(|share| share * span))
            });
        })
    };
    let pointer = |act: fn(Option<[f64; 2]>, f64) -> Option<[f64; 2]>| {
        let (strip, drag) = (strip.clone(), drag.clone());
        move |event: PointerEvent| {
            let Some(strip) = strip.cast::<Element>() else {
                return;
            };
            let bounds = strip.get_bounding_client_rect();
            let share =
                ((f64::from(event.client_x()) - bounds.left()) / bounds.width()).clamp(0.0, 1.0);
            if let Some(next) = act(*drag, share) {
                drop(strip.set_pointer_capture(event.pointer_id()));
                drag.set(Some(next));
            }
        }
    };
    let onpointerup = {
        let (drag, choose) = (drag.clone(), choose.clone());
        move |_| {
            drag.iter().for_each(|&shares| choose.emit(Some(shares)));
            drag.set(None);
        }
    };

    let shares = drag
        .map(ordered)
        .or(window.map(|own| own.map(|time| time / span)));
    let [from, to] = shares.unwrap_or([0.0, 1.0]);
    let slider = |label: &'static str, own: f64, other: f64| {
        let oninput = choose.reform(move |event| {
            value(&event)
                .parse()
                .ok()
                .map(|own: f64| [own / 100.0, other])
        });
        html! {
            <input class="unseen" type="range" aria-label={label} aria-valuetext={duration(own * span)}
                value={(own * 100.0).round().to_string()} {oninput} />
        }
    };
    let most = selected
        .density
        .iter()
        .map(|bin| bin.count)
        .max()
        .unwrap_or(0) as f64;
    html! {
        <div class="brush">
            <div class="strip" ref={strip.clone()} {onpointerup} title="Drag to pick a stretch of time"
                onpointerdown={pointer(|_, share| Some([share, share]))}
                onpointermove={pointer(|drag, share| drag.map(|[start, _]| [start, share]))}>
                for bin in &selected.density {
                    // By the root, so that a lone call shows beside a burst.
                    <i style={format!("height:{}", percent((bin.count as f64).sqrt(), most.sqrt()))}>
                        if bin.failed > 0 { <b style={format!("height:{}", percent(bin.failed as f64, bin.count as f64))} /> }
                    </i>
                }
                if shares.is_some() {
                    <span class="window" style={format!("left:{};width:{}", percent(from, 1.0), percent(to - from, 1.0))} />
                }
            </div>
            <div class="ticks" aria-hidden="true">
                <span>{"0"}</span>
                for step in 1..=4 { <span>{duration(span * f64::from(step) / 4.0)}</span> }
            </div>
            {slider("Start of the time window", from, to)}
            {slider("End of the time window", to, from)}
            if let Some([from, to]) = *window {
                <button class="chip" title="Show all of the time" onclick={choose.reform(|_| None)}>
                    {format!("{} to {}", duration(from), duration(to))}{icon(icon::CLOSE)}
                </button>
            }
        </div>
    }
}

fn ordered([a, b]: [f64; 2]) -> [f64; 2] {
    [a.min(b), a.max(b)]
}
