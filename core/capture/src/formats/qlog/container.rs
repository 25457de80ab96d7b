//! Looks things up in a qlog's container: the document without its events or, in a sequence, the
//! first record. Nothing is validated here.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

/// Each array event is handed out with a copy of its trace's field names, so their number and their
/// length are bounded. Real traces have four or five short ones.
const MAX_EVENT_FIELDS: usize = 16;
const MAX_FIELD_NAME_BYTES: usize = 64;

/// How a qlog's events are laid out in its file.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Serialization {
    /// One JSON document, with an array of events in each trace.
    Document,
    /// JSON-SEQ or NDJSON: a header, and then each event as a JSON text of its own.
    Sequence,
}

/// The traces of a container: the items of a document's `traces`, or a sequence's one `trace`.
pub(crate) fn traces(container: Value<'_>) -> Vec<Value<'_>> {
    match container.member("traces") {
        Some(traces) => traces.items().to_vec(),
        None => vec![container.get("trace")],
    }
}

/// The names for the items of a trace's array events, as in
/// `["relative_time", "category", "event", "data"]`.
///
/// A name that is too long or is no text becomes empty, so that the others keep their places.
pub(super) fn event_field_names(trace: Value<'_>) -> Vec<String> {
    let fields = trace.get("event_fields").items();
    fields
        .iter()
        .take(MAX_EVENT_FIELDS)
        .map(|field| match field.text() {
            Some(name) if name.len() <= MAX_FIELD_NAME_BYTES => name.into_owned(),
            _ => String::new(),
        })
        .collect()
}
