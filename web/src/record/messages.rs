//! The Messages tab: those of a WebSocket or of a TCP or UDP flow, or server-sent events, one line each.

use afterwire_base::wording;
use afterwire_core::boundary::views::ShownDatagram;
use yew::prelude::*;

use super::body::{Layout, body_content};
use super::load::LoadedRecord;
use super::trace::Tracer;
use crate::display::short_text;
use crate::task::Shared;
use crate::widgets::use_paging;

/// How many messages are listed at first, and added by each "Show more".
const MESSAGES_PER_PAGE: usize = 200;

/// How much of a message's text its line has.
const PREVIEW_BYTES: usize = 200;

#[derive(PartialEq, Properties)]
pub(super) struct MessagesProps {
    pub record: Shared<LoadedRecord>,
    pub tracer: Tracer,
}

/// The list of messages, of which one at a time can be expanded.
#[component]
pub(super) fn Messages(props: &MessagesProps) -> Html {
    let expanded = use_state(|| None);
    let (limit, more_button) = use_paging(MESSAGES_PER_PAGE);
    let messages = &props.record.shown.messages;
    let items: Html = messages
        .iter()
        .take(limit)
        .enumerate()
        .map(|(index, message)| message_item(index, message, &expanded, &props.tracer))
        .collect();
    html! {
        <>
            for limitation in &props.record.shown.limitations {
                <p class="note dim">{short_text(limitation)}</p>
            }
            <ol class="messages">{items}</ol>
            if messages.len() > limit { {more_button} }
        </>
    }
}

/// A message's line, and under it the payload if `expanded` holds its index.
fn message_item(
    index: usize,
    message: &ShownDatagram<'_>,
    expanded: &UseStateHandle<Option<usize>>,
    tracer: &Tracer,
) -> Html {
    let is_expanded = **expanded == Some(index);
    let expanded_after_click = if is_expanded { None } else { Some(index) };
    let set_expanded = expanded.setter();
    let onclick = move |_| set_expanded.set(expanded_after_click);

    let is_sent = message.direction == "sent";
    let direction = if is_sent { "↑ sent" } else { "↓ received" };
    let colour = if is_sent { "good" } else { "accent" };
    let size = message
        .payload
        .decoded_bytes
        .map(|bytes| wording::size(bytes as u64));
    let time = message.time.as_deref().map(time_of_day);
    html! {
        <li>
            <button aria-expanded={is_expanded.to_string()} {onclick}>
                <span class={colour}>{direction}</span>
                <span class="mono">
                    if let Some(label) = label(message) { <b>{label}{" "}</b> }
                    {preview(message)}
                </span>
                <span class="dim">{size}</span>
                <span class="dim">{time}</span>
            </button>
            if is_expanded { {body_content(&message.payload, Layout::Decoded, tracer)} }
        </li>
    }
}

/// What sets a message apart: what a proxy did to it, or an event's type and id, as in `docked #7`.
fn label(message: &ShownDatagram<'_>) -> Option<String> {
    let Some(event) = &message.event else {
        return message.interference().map(str::to_owned);
    };
    Some(match &message.event_id {
        Some(id) => short_text(&format!("{event} #{id}")),
        None => short_text(event),
    })
}

/// The start of a message's text or, if it has none, its kind, such as `binary`.
fn preview(message: &ShownDatagram<'_>) -> String {
    match message.payload.text.as_deref() {
        None | Some("") => wording::name(&message.kind),
        Some(text) => short_text(&text[..text.floor_char_boundary(PREVIEW_BYTES)]),
    }
}

/// `09:00:00Z` for `2026-01-05T09:00:00Z`. A time without a date stays whole.
fn time_of_day(timestamp: &str) -> String {
    match timestamp.split_once('T') {
        Some((_date, time)) => short_text(time),
        None => short_text(timestamp),
    }
}
