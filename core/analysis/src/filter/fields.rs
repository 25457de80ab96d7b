//! The values that keys compare: each function reads one from a record.
//!
//! A function gives `None` if the record has no such value, and the term then does not match.
//! Members that start with `_` are Chrome's additions to a HAR entry.

use afterwire_base::prelude::*;
use afterwire_capture::exchange::Exchange;
use afterwire_capture::initiator::Initiator;
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::{Call, Row};

/// Reads a text from a record's row, the one-line summary that a listing shows.
pub(super) type RowText = for<'a> fn(&'a Row<'_>) -> Option<Cow<'a, str>>;

/// Reads a text that the row lacks. A caller that has only rows must load the record for it.
pub(super) type RecordText = for<'a> fn(&Call<'_>, Option<&Record<'a>>) -> Option<Cow<'a, str>>;

/// Reads a number from a record's row.
pub(super) type RowNumber = fn(&Row<'_>) -> Option<f64>;

/// The URL of a call, or the name of a qlog event.
pub(super) fn url<'a>(row: &'a Row<'_>) -> Option<Cow<'a, str>> {
    match row {
        Row::Call(call) => call.url.as_deref().map(Cow::Borrowed),
        Row::Event(event) => event.name.as_deref().map(Cow::Borrowed),
    }
}

pub(super) fn method<'a>(row: &'a Row<'_>) -> Option<Cow<'a, str>> {
    row.call()?.method.as_deref().map(Cow::Borrowed)
}

pub(super) fn scheme<'a>(row: &'a Row<'_>) -> Option<Cow<'a, str>> {
    let url = row.call()?.url.as_deref()?;
    let (scheme, _) = url.split_once(':')?;
    Some(scheme.into())
}

pub(super) fn path<'a>(row: &'a Row<'_>) -> Option<Cow<'a, str>> {
    let url = row.call()?.url_parts()?;
    Some(url.path.into())
}

/// The media type of the response.
pub(super) fn media_type<'a>(row: &'a Row<'_>) -> Option<Cow<'a, str>> {
    row.call()?.mime_type.as_deref().map(Cow::Borrowed)
}

/// The browser's own word, such as `script`, or else a guess from the media type.
pub(super) fn resource_type<'a>(
    call: &Call<'_>,
    record: Option<&Record<'a>>,
) -> Option<Cow<'a, str>> {
    let recorded = record.and_then(|record| record.reported.get("_resourceType").text());
    Some(recorded.unwrap_or_else(|| call.resource_type().into()))
}

/// The browser's word for what started the request, such as `parser`.
pub(super) fn initiator_kind<'a>(
    _: &Call<'_>,
    record: Option<&Record<'a>>,
) -> Option<Cow<'a, str>> {
    Initiator::from_record(record?)?.kind
}

pub(super) fn priority<'a>(_: &Call<'_>, record: Option<&Record<'a>>) -> Option<Cow<'a, str>> {
    record?.reported.get("_priority").text()
}

/// The HTTP version of the response.
pub(super) fn protocol<'a>(_: &Call<'_>, record: Option<&Record<'a>>) -> Option<Cow<'a, str>> {
    Exchange::of(record?)?.response?.version
}

pub(super) fn remote_ip<'a>(_: &Call<'_>, record: Option<&Record<'a>>) -> Option<Cow<'a, str>> {
    Exchange::of(record?)?.server
}

/// Always `no`: no capture says that a browser's developer tools overrode a response.
pub(super) fn has_overrides<'a>(_: &Call<'_>, _: Option<&Record<'a>>) -> Option<Cow<'a, str>> {
    Some("no".into())
}

/// The response status. A call without one has 0, as in a HAR.
pub(super) fn status(row: &Row<'_>) -> Option<f64> {
    let status = row.call()?.status.unwrap_or(0);
    Some(status as f64)
}

/// The length of the response body in bytes.
pub(super) fn size(row: &Row<'_>) -> Option<f64> {
    let bytes = row.call()?.size()?;
    Some(bytes as f64)
}

/// How many milliseconds a call took, or when a qlog event happened by its trace's clock.
pub(super) fn time(row: &Row<'_>) -> Option<f64> {
    match row {
        Row::Call(call) => call.time_ms,
        Row::Event(event) => event.time,
    }
}

/// When a call began, in milliseconds since 1970.
pub(super) fn started(row: &Row<'_>) -> Option<f64> {
    row.call()?.started_ms()
}
