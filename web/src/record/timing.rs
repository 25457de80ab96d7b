//! The phases of one exchange, one after another.

use afterwire_base::wording::duration;
use afterwire_core::boundary::views::Shown;
use yew::prelude::*;

use crate::widgets::{percent, phase, text};

pub fn phases(shown: &Shown<'_>) -> Html {
    let (mut bars, mut end) = (Vec::new(), 0.0);
    for (name, length) in &shown.phases {
        // The handshake is the last part of connecting.
        let is_inside = name == "ssl"
            && bars
                .last()
                .is_some_and(|&(last, _, own)| last == "connect" && own >= *length);
        end += if is_inside { 0.0 } else { *length };
        bars.push((&**name, end - length, *length));
    }
    let total = shown
        .row
        .call()
        .and_then(|call| call.time_ms)
        .unwrap_or(end);
    html! {
        <dl class="timing">
            for (name, start, length) in bars {
                <div>
                    <dt>{text(name)}</dt>
                    <dd class="track">
                        <i class={classes!(phase(name))} style={format!("left:{};width:{}", percent(start, end), percent(length, end))} />
                    </dd>
                    <dd>{duration(length)}</dd>
                </div>
            }
            <div class="total"><dt>{"in all"}</dt><dd /><dd>{duration(total)}</dd></div>
        </dl>
    }
}
