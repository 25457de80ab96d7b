//! Turns records and HTTP into the requests and responses that the model takes, and back.

use afterwire_api::body;
use afterwire_api::conventions::{Content, Request, Response};
use afterwire_api::value::Name;
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_capture::exchange::{Account, Exchange, Message, UrlParts};
use afterwire_capture::redaction::{REQUEST_URL_POINTER, Record};
use afterwire_model::Recorded;
use jiff::SignedDuration;

use super::endpoints::Endpoint;
use crate::standin::browser::cache_busters::CacheBusters;
use crate::standin::message::{Answer, Incoming, Provenance, TELLING_HEADERS};
use crate::standin::request_line::encoded;

/// A body that is not JSON is learned from only if it is as short as the text of an error.
const SHORT_TEXT_BYTES: usize = 4096;

/// Whether a record is a bare 404 from `origin`. Nothing shows that it is of the API, but it may be for a missing entity.
pub fn is_bare_miss(record: &Record<'_>, origin: &str) -> bool {
    Exchange::of(record).is_some_and(|exchange| {
        let path = exchange
            .url
            .as_deref()
            .and_then(|url| url.strip_prefix(origin));
        let is_empty = |response| body::is_bodiless(response, 404);
        exchange.status == Some(404)
            && path.is_some_and(|path| path.starts_with('/'))
            && exchange.response.as_ref().is_some_and(is_empty)
    })
}

/// A record as the model takes it. `None` if it does not say where it was sent.
///
/// With `cache_busters`, it is as a client without a cache would have had it: they are left out, and a 304 is the 200 whose
/// body it has, or else `None`.
pub fn recorded(
    ordinal: u64,
    record: &Record<'_>,
    endpoint: Option<&Endpoint>,
    cache_busters: Option<&CacheBusters>,
) -> Option<Recorded> {
    let mut exchange =
        Exchange::of(record).filter(|_| !record.has_marker_at(REQUEST_URL_POINTER))?;
    if let Some(cache_busters) = cache_busters {
        exchange.url = Some(cache_busters.strip(exchange.url.as_deref()?).into());
        if exchange.status == Some(304) {
            exchange
                .response
                .as_ref()?
                .body
                .bytes()
                .filter(|bytes| !bytes.is_empty())?;
            exchange.status = Some(200);
        }
    }
    let request = recorded_request(&exchange)?;
    let status = exchange.status.unwrap_or(0);
    let response = exchange
        .response
        .as_ref()
        .map(|answered| response(answered, status))
        .unwrap_or_default();
    // A server has done its work once it answers, and a page goes on without waiting for the rest.
    // A proxy counts in its own connecting, which began before the request did.
    let aside = exchange
        .phases()
        .filter(|(phase, _)| ["receive", "connect"].contains(phase))
        .map(|(_, milliseconds)| milliseconds.max(0.0));
    let waited = (exchange.time_ms.unwrap_or(0.0) - aside.sum::<f64>()).max(0.0);
    Some(Recorded {
        ordinal,
        started: exchange
            .started
            .as_ref()
            .and_then(|started| started.parse().ok()),
        waited: SignedDuration::from_micros((waited * 1e3) as i64),
        tool: endpoint.map(|endpoint| endpoint.name.clone()),
        parameters: endpoint
            .map(|endpoint| endpoint.parameters.clone())
            .unwrap_or_default(),
        request,
        response,
    })
}

pub fn recorded_request(exchange: &Exchange<'_>) -> Option<Request> {
    let UrlParts { path, query, .. } = UrlParts::parse(exchange.url.as_deref()?)?;
    let mut request = Request::new(exchange.method.as_deref()?, &format!("{path}?{query}"));
    if let Some(sent) = &exchange.request {
        let headers = telling_request_headers(sent).into_iter();
        request.headers = headers
            .map(|(name, value)| (name.into(), value.into()))
            .collect();
        request.body = sent_content(sent);
    }
    Some(request)
}

pub fn telling_request_headers(request: &Message<'_>) -> Vec<(String, String)> {
    let headers = request
        .headers
        .iter()
        .filter_map(|field| Some((field.name?.to_ascii_lowercase(), field.value?.into_owned())));
    headers
        .filter(|(name, _)| TELLING_HEADERS.contains(&name.as_str()))
        .collect()
}

fn sent_content(request: &Message<'_>) -> Content {
    let fields = request.body.parameters();
    let form = Vec::from_iter(
        fields
            .iter()
            .map(|field| encoded(&field.name.clone().unwrap_or_default(), &field.spelled())),
    );
    match (
        request.body.account(),
        request.body.bytes().filter(|bytes| !bytes.is_empty()),
    ) {
        (_, Some(bytes)) => content(&request.body.mime_type().unwrap_or_default(), &bytes),
        _ if !form.is_empty() => {
            Content::parse("application/x-www-form-urlencoded", &form.join("&"))
        }
        (Account::Absent | Account::Whole, None) => Content::Empty,
        (Account::Cut(_) | Account::Unknown(_), None) => Content::Unusable,
    }
}

fn content(media_type: &str, bytes: &[u8]) -> Content {
    let text = str::from_utf8(bytes)
        .ok()
        .filter(|text| text.len() <= limits::MODEL_BODY_BYTES);
    text.map_or(Content::Unusable, |text| Content::parse(media_type, text))
}

fn response(answered: &Message<'_>, status: u64) -> Response {
    let media_type = answered.body.mime_type().unwrap_or_default();
    let is_page = ["html", "javascript", "css", "xml", "event-stream"]
        .iter()
        .any(|kind| media_type.contains(kind))
        && status < 400;
    let body = match body::text(answered.body)
        .filter(|_| !is_page)
        .map(|text| content("", text.as_bytes()))
    {
        _ if body::is_bodiless(answered, status) => Content::Empty,
        Some(Content::Text(text)) if text.len() > SHORT_TEXT_BYTES => Content::Unusable,
        body => body.unwrap_or(Content::Unusable),
    };
    let mut headers: Vec<(Name, Name)> = Vec::new();
    if body != Content::Empty && media_type.contains('/') {
        headers.push(("content-type".into(), media_type.into()));
    }
    for (name, value) in answered
        .headers
        .iter()
        .filter_map(|field| Some((field.name?.to_ascii_lowercase(), field.value?)))
        .filter(|(name, _)| is_telling(name))
    {
        match headers.iter_mut().find(|(known, _)| **known == *name) {
            Some((_, first)) => *first = format!("{first}, {value}").into(),
            None => headers.push((name.into(), value.into())),
        }
    }
    Response {
        status: status as u16,
        headers,
        body,
    }
}

/// Whether a response header may tell of paging or of a new entity, or is one that clients of a protocol check.
fn is_telling(name: &str) -> bool {
    const WHOLE: &[&str] = &[
        "link",
        "location",
        "content-location",
        "content-range",
        "odata-version",
    ];
    const WORDS: &[&str] = &[
        "total",
        "totalpages",
        "count",
        "page",
        "pages",
        "pagination",
        "offset",
        "cursor",
    ];
    WHOLE.contains(&name)
        || (name.split('-').any(|word| WORDS.contains(&word))
            && !name.contains("limit-")
            && !name.contains("ratelimit"))
}

pub fn request(incoming: &Incoming) -> Request {
    let headers = incoming
        .headers
        .iter()
        .filter(|(name, _)| TELLING_HEADERS.contains(&name.as_str()));
    Request {
        headers: headers
            .map(|(name, value)| (name.as_str().into(), value.as_str().into()))
            .collect(),
        body: content(
            incoming.content_type.as_deref().unwrap_or_default(),
            &incoming.body,
        ),
        ..Request::new(&incoming.method, &incoming.target)
    }
}

pub fn answer(
    Response {
        status,
        headers,
        body,
    }: Response,
) -> Answer {
    Answer {
        status,
        headers: headers
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_string()))
            .collect(),
        body: match body {
            Content::Json(value) => value.serialize().into(),
            Content::Text(text) => text.as_bytes().into(),
            Content::Empty | Content::Unusable => Vec::new(),
        },
        source: Some(Provenance::State),
        ..Answer::default()
    }
}
