//! A record's names and values: what it was, its query, its headers and its cookies.

use afterwire_base::tree::Credential;
use afterwire_base::wording;
use afterwire_capture::scanning::Location;
use afterwire_core::boundary::views::{Shown, ShownField};
use yew::prelude::*;

use super::tracer;
use crate::widgets::{long_text, redacted, text};

const LISTED: usize = 1000;

pub fn all(shown: &Shown<'_>, trace: &Callback<String>) -> Html {
    let Some(call) = shown.row.call() else {
        return Html::default();
    };
    let status = call
        .status
        .map(|own| format!("{own} {}", shown.reason.as_deref().unwrap_or_default()));
    let general = [
        ("URL", call.url.as_deref()),
        ("Status", status.as_deref()),
        (
            "Protocol",
            shown
                .response
                .iter()
                .chain(&shown.request)
                .find_map(|own| own.http_version.as_deref()),
        ),
        ("Server", shown.server.as_deref()),
        ("Started", call.started.as_deref()),
        ("Duration", call.time_ms.map(wording::duration).as_deref()),
    ]
    .into_iter()
    .filter_map(|(name, value)| {
        Some(pair(
            name,
            long_text(value.filter(|own| !own.is_empty())?).into(),
        ))
    })
    .collect();
    let url = call
        .url
        .as_deref()
        .and_then(|url| url.split('#').next())
        .unwrap_or_default();
    let query = form_urlencoded::parse(url.split_once('?').unwrap_or_default().1.as_bytes());
    let query = query
        .take(LISTED)
        .map(|(name, value)| pair(&name, traceable(&value, trace)))
        .collect();
    let fields = |title: String, fields: &[ShownField<'_>]| {
        section(
            title,
            fields
                .iter()
                .take(LISTED)
                .map(|own| field(own, trace))
                .collect(),
        )
    };
    html! {
        <>
            if let Some(error) = &shown.error { <p class="notice bad">{text(error)}</p> }
            {section("General".into(), general)}
            {section("Query".into(), query)}
            for (side, message) in [("Response", &shown.response), ("Request", &shown.request)] {
                if let Some(message) = message {
                    {fields(format!("{side} headers"), &message.headers)}
                    {fields(format!("{side} trailers"), &message.trailers)}
                    {fields(format!("{side} cookies"), &message.cookies)}
                }
            }
            {source(shown)}
        </>
    }
}

/// Where the record is in its file, and what it does not establish.
pub fn source(shown: &Shown<'_>) -> Html {
    let place = match &shown.location {
        Location::JsonPointer { pointer } => pointer.clone(),
        Location::ByteRange { offset, bytes } => format!("{bytes} bytes from byte {offset}"),
        Location::ArchiveMembers { members } => members.join(", "),
        Location::Unknown { reason } => reason.clone(),
    };
    let notes = shown
        .limitations
        .iter()
        .map(|own| pair("Note", text(own).into()));
    section(
        "Source".into(),
        [pair("In the file", text(&place).into())]
            .into_iter()
            .chain(notes)
            .collect(),
    )
}

fn section(title: String, pairs: Vec<Html>) -> Html {
    html! { if !pairs.is_empty() { <details open=true><summary>{title}</summary><dl class="pairs">{pairs}</dl></details> } }
}

fn pair(name: &str, value: Html) -> Html {
    html! { <div><dt>{text(name)}</dt><dd>{value}</dd></div> }
}

fn traceable(value: &str, trace: &Callback<String>) -> Html {
    html! { <>{long_text(value)}{tracer(value, trace)}</> }
}

fn field(field: &ShownField<'_>, trace: &Callback<String>) -> Html {
    let value = match (&field.credential, &field.value) {
        (_, value) if !field.redacted => traceable(value.as_deref().unwrap_or_default(), trace),
        (Some(Credential::Scheme(scheme)), _) => html! { <>{text(scheme)}{" "}{redacted("redacted")}</> },
        (Some(Credential::CookieNames(names)), _) => names
            .split("; ")
            .map(|name| html! { <span class="cookie">{text(name)}{"="}{redacted("redacted")}</span> })
            .collect(),
        (None, Some(value)) => html! { <>{text(value)}{" "}{redacted("userinfo redacted")}</> },
        (None, None) => redacted("redacted"),
    };
    pair(field.name.as_deref().unwrap_or("(redacted)"), value)
}
