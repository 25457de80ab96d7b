//! Collects the filter terms that would match something in a capture, such as `status:404`.
//!
//! Records go in one at a time, and the terms come out by frequency. Of a header only the name is
//! ever suggested.

use alloc::collections::BTreeMap;
use core::cmp::Reverse;

use afterwire_base::prelude::*;
use afterwire_capture::exchange::Exchange;
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::{Call, Row};

use super::table::Line;

/// The most values that are suggested for one key. The first to be seen are kept.
const MAX_VALUES_PER_KEY: usize = 500;
/// The longest value that is suggested.
const MAX_VALUE_BYTES: usize = 99;
/// Of how many calls the headers are read. Their names repeat so much that these have nearly all.
const MAX_CALLS_WITH_HEADERS: usize = 2000;

/// The terms that were seen so far.
#[derive(Default)]
pub(super) struct Suggestions {
    /// For each key of a filter, how often each value was seen.
    counts: BTreeMap<&'static str, BTreeMap<String, u64>>,
    calls_seen: usize,
}

impl Suggestions {
    /// Counts the terms that match a record, whose line in the table is `line`.
    pub fn add(&mut self, record: &Record<'_>, line: &Line) {
        match &line.row {
            Row::Event(event) => self.count("name", event.name.as_deref()),
            Row::Call(call) => {
                self.count_call(call);
                self.calls_seen += 1;
                if self.calls_seen <= MAX_CALLS_WITH_HEADERS {
                    self.count_header_names(record);
                }
            }
        }
    }

    fn count_call(&mut self, call: &Call<'_>) {
        self.count("method", call.method.as_deref());

        self.count("operation", call.operation.as_deref());
        self.count("page", call.page.as_deref());

        let status = match call.status {
            Some(status) => status.to_string(),
            None => "none".to_owned(),
        };
        self.count("status", Some(&status));

        self.count(
            "domain",
            call.url_parts().map(|request_line| request_line.host()),
        );

        // `text/html; charset=utf-8` counts as `text/html`.
        let mime_type = call.mime_type.as_deref();
        let essence = mime_type.and_then(|mime_type| mime_type.split(';').next());
        self.count("mime", essence);
    }

    fn count_header_names(&mut self, record: &Record<'_>) {
        let Some(exchange) = Exchange::of(record) else {
            return;
        };
        for (key, message) in [
            ("has-request-header", exchange.request),
            ("has-response-header", exchange.response),
        ] {
            let Some(message) = message else { continue };
            for header in message.headers.iter() {
                let name = header.name.map(|name| name.to_ascii_lowercase());
                self.count(key, name.as_deref());
            }
        }
    }

    /// Counts the term `key:value` once more, if the value is known and fit to be suggested.
    fn count(&mut self, key: &'static str, value: Option<&str>) {
        let Some(value) = value else { return };
        let counts = self.counts.entry(key).or_default();
        if let Some(count) = counts.get_mut(value) {
            *count += 1;
        } else if counts.len() < MAX_VALUES_PER_KEY && is_plain(value) {
            counts.insert(value.to_owned(), 1);
        }
    }

    /// Each term as `key:value`: the most frequent first, and equally frequent ones by name.
    pub fn terms(&self) -> Vec<String> {
        let mut ranked = Vec::new();
        for (key, counts) in &self.counts {
            for (value, &count) in counts {
                ranked.push((Reverse(count), key, value));
            }
        }
        ranked.sort_unstable();
        ranked
            .into_iter()
            .map(|(_, key, value)| format!("{key}:{value}"))
            .collect()
    }
}

/// Whether the value is short and can follow `key:` without quotes.
fn is_plain(value: &str) -> bool {
    let is_plain_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.+/:".contains(&byte);
    // A filter could take a leading slash for the start of a regular expression.
    (1..=MAX_VALUE_BYTES).contains(&value.len())
        && !value.starts_with('/')
        && value.bytes().all(is_plain_byte)
}
