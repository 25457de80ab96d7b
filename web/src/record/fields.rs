//! The Headers tab: a record's general facts, query, headers and trailers.
//!
//! Each is a section of names and values, and an empty section is left out. Of a credential there
//! is only a badge, after its scheme or the names of its cookies.

use afterwire_base::tree::Credential;
use afterwire_base::wording;
use afterwire_capture::redaction::facts::Carrier;
use afterwire_capture::scanning::Location;
use afterwire_core::boundary::views::{Call, Shown, ShownConnection, ShownField};
use yew::prelude::*;

use super::trace::Tracer;
use crate::display::{long_text, short_text};
use crate::widgets::redacted_badge;

const MAX_PAIRS_PER_SECTION: usize = 1000;

/// All the sections of a call, the response's before the request's.
pub(super) fn headers_page(shown: &Shown<'_>, tracer: &Tracer) -> Html {
    let Some(call) = shown.row.call() else {
        return Html::default();
    };
    let url = call.url.as_deref().unwrap_or_default();
    html! {
        <>
            {general_section(shown, call)}
            {query_section(url, tracer)}
            for (side, message) in [("Response", &shown.response), ("Request", &shown.request)] {
                if let Some(message) = message {
                    {fields_section(format!("{side} headers"), &message.headers, tracer)}
                    {fields_section(format!("{side} trailers"), &message.trailers, tracer)}
                }
            }
            {authorization_section(shown)}
            {source_section(shown)}
        </>
    }
}

fn general_section(shown: &Shown<'_>, call: &Call<'_>) -> Html {
    let reason_phrase = shown.reason.as_deref().unwrap_or_default();
    let status = call.status.map(|code| format!("{code} {reason_phrase}"));
    let mut response_then_request = shown.response.iter().chain(&shown.request);
    let protocol = response_then_request.find_map(|message| message.http_version.as_deref());
    let duration = call.time_ms.map(wording::duration);
    let transferred = shown.transferred_bytes.map(|bytes| {
        let bound = if shown.transferred_partly {
            "at least "
        } else {
            ""
        };
        format!("{bound}{}", wording::size(bytes))
    });
    let facts = [
        ("URL", call.url.as_deref()),
        ("Operation", call.operation.as_deref()),
        ("Status", status.as_deref()),
        ("Protocol", protocol),
        ("Server", shown.server.as_deref()),
        ("Started", call.started.as_deref()),
        ("Duration", duration.as_deref()),
        ("Transferred", transferred.as_deref()),
    ];

    let known = facts
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)));
    let connection = shown
        .connection
        .as_ref()
        .map(ShownConnection::facts)
        .unwrap_or_default();
    let known = known.chain(connection.iter().map(|(name, text)| (*name, text.as_str())));
    pairs_section("General", known.filter(|(_, value)| !value.is_empty()))
}

/// What is known of each authorization header, such as when its token expires.
fn authorization_section(shown: &Shown<'_>) -> Html {
    let mut pairs = Vec::new();
    for facts in &shown.credentials {
        if matches!(
            facts.carrier,
            Carrier::Authorization | Carrier::ProxyAuthorization
        ) {
            pairs.push(pair(
                &facts.label(),
                short_text(&facts.details().join(", ")).into(),
            ));
        }
    }
    section("Credentials".into(), pairs)
}

/// A section of names and plain values.
pub(crate) fn pairs_section<'p>(
    title: &str,
    pairs: impl Iterator<Item = (&'p str, &'p str)>,
) -> Html {
    let pairs = pairs.map(|(name, value)| pair(name, long_text(value).into()));
    section(title.to_owned(), pairs.collect())
}

/// The parameters of a URL's query, decoded.
fn query_section(url: &str, tracer: &Tracer) -> Html {
    let without_fragment = url.split('#').next().unwrap_or_default();
    let (_path, query) = without_fragment.split_once('?').unwrap_or_default();
    let pairs = form_urlencoded::parse(query.as_bytes())
        .take(MAX_PAIRS_PER_SECTION + 1)
        .map(|(name, value)| pair(&name, traceable_value(&value, tracer)))
        .collect();
    section("Query".into(), pairs)
}

fn fields_section(title: String, fields: &[ShownField<'_>], tracer: &Tracer) -> Html {
    let mut pairs = Vec::new();
    for field in fields.iter().take(MAX_PAIRS_PER_SECTION + 1) {
        let name = field.name.as_deref().unwrap_or("(redacted)");
        let value = if field.redacted {
            redacted_value(field)
        } else {
            traceable_value(field.value.as_deref().unwrap_or_default(), tracer)
        };
        pairs.push(pair(name, value));
    }
    section(title, pairs)
}

/// Where the record is in its file, and what it does not establish.
pub(super) fn source_section(shown: &Shown<'_>) -> Html {
    let location = match &shown.location {
        Location::JsonPointer { pointer } => pointer.clone(),
        Location::ByteRange { offset, bytes } => format!("{bytes} bytes from byte {offset}"),
        Location::ArchiveMembers { members } => members.join(", "),
        Location::Unknown { reason } => reason.clone(),
    };
    let mut pairs = vec![pair("In the file", short_text(&location).into())];
    for limitation in &shown.limitations {
        pairs.push(pair("Note", short_text(limitation).into()));
    }
    section("Source".into(), pairs)
}

/// A list that folds under its title, or nothing if it has no pairs.
pub(super) fn section(title: String, mut pairs: Vec<Html>) -> Html {
    let is_cut = pairs.len() > MAX_PAIRS_PER_SECTION;
    pairs.truncate(MAX_PAIRS_PER_SECTION);
    html! {
        if !pairs.is_empty() {
            <details open=true>
                <summary>{title}</summary>
                <dl class="pairs">{pairs}</dl>
                if is_cut { <p class="note dim">{format!("Only the first {MAX_PAIRS_PER_SECTION} are listed.")}</p> }
            </details>
        }
    }
}

pub(super) fn pair(name: &str, value: Html) -> Html {
    html! { <div><dt>{short_text(name)}</dt><dd>{value}</dd></div> }
}

fn traceable_value(value: &str, tracer: &Tracer) -> Html {
    html! { <>{long_text(value)}{tracer.button(value)}</> }
}

/// What is left of a field from which something was taken out.
fn redacted_value(field: &ShownField<'_>) -> Html {
    match (&field.credential, &field.value) {
        // As in `Bearer [redacted]`.
        (Some(Credential::Scheme(scheme)), _) => {
            html! { <>{short_text(scheme)}{" "}{redacted_badge("redacted")}</> }
        }
        (Some(Credential::CookieNames(names)), _) => {
            names.split("; ").map(redacted_cookie).collect()
        }
        // A URL that had a user and a password.
        (None, Some(url)) => {
            html! { <>{short_text(url)}{" "}{redacted_badge("userinfo redacted")}</> }
        }
        (None, None) => redacted_badge("redacted"),
    }
}

fn redacted_cookie(name: &str) -> Html {
    html! { <span class="cookie">{short_text(name)}{"="}{redacted_badge("redacted")}</span> }
}
