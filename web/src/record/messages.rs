//! The messages of a WebSocket, or of a TCP or UDP flow.

use afterwire_base::wording;
use afterwire_core::boundary::views::ShownDatagram;
use yew::prelude::*;

use super::{Read, body};
use crate::task::Shared;
use crate::widgets::text;

const AT_A_TIME: usize = 200;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub read: Shared<Read>,
    pub trace: Callback<String>,
}

#[component]
pub fn Messages(Props { read, trace }: &Props) -> Html {
    let (open, limit) = (use_state(|| None), use_state(|| AT_A_TIME));
    let messages = &read.shown.messages;
    let item = |(at, message): (usize, &ShownDatagram<'_>)| {
        let (is_open, open, is_sent) = (
            *open == Some(at),
            open.setter(),
            message.direction == "sent",
        );
        let start = message
            .payload
            .text
            .as_deref()
            .filter(|own| !own.is_empty());
        let start = start.map_or(wording::name(&message.kind), |own| {
            text(&own[..own.floor_char_boundary(200)])
        });
        let clock = message
            .time
            .as_deref()
            .map(|time| text(time.split_once('T').map_or(time, |(_, clock)| clock)));
        html! {
            <li>
                <button aria-expanded={is_open.to_string()} onclick={move |_| open.set((!is_open).then_some(at))}>
                    <span class={if is_sent { "good" } else { "accent" }}>{if is_sent { "↑ sent" } else { "↓ received" }}</span>
                    <span class="mono">{start}</span>
                    <span class="dim">{message.payload.decoded_bytes.map(|bytes| wording::size(bytes as u64))}</span>
                    <span class="dim">{clock}</span>
                </button>
                if is_open { {body::content(&message.payload, false, trace)} }
            </li>
        }
    };
    html! {
        <>
            <ol class="messages">{messages.iter().take(*limit).enumerate().map(item).collect::<Html>()}</ol>
            if messages.len() > *limit {
                <button class="button more" onclick={move |_| limit.set(*limit + AT_A_TIME)}>{"Show more"}</button>
            }
        </>
    }
}
