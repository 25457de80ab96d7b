//! The terms of a filter that would match something in a capture.

use alloc::collections::BTreeMap;
use core::cmp::Reverse;

use afterwire_base::prelude::*;
use afterwire_capture::exchange::Exchange;
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::Row;

use super::Line;

const VALUES_OF_A_KEY: usize = 500;
/// Names of headers repeat so much that the first records have nearly all.
const RECORDS_WITH_HEADERS: usize = 2000;

/// For each key, how often each value was seen.
#[derive(Default)]
pub(super) struct Suggestions {
    counts: BTreeMap<&'static str, BTreeMap<String, u64>>,
    records: usize,
}

impl Suggestions {
    pub fn add(&mut self, record: &Record<'_>, line: &Line) {
        let call = match &line.row {
            Row::Event(event) => return self.count("name", event.name.as_deref()),
            Row::Call(call) => call,
        };
        self.count("method", call.method.as_deref());
        self.count(
            "status",
            Some(
                call.status
                    .map_or("none".to_owned(), |own| own.to_string())
                    .as_str(),
            ),
        );
        self.count("domain", call.line().map(|line| line.host()));
        self.count(
            "mime",
            call.mime_type
                .as_deref()
                .and_then(|own| own.split(';').next()),
        );
        self.records += 1;
        let Some(exchange) = (self.records <= RECORDS_WITH_HEADERS)
            .then(|| Exchange::of(record))
            .flatten()
        else {
            return;
        };
        for (key, message) in [
            ("has-request-header", exchange.request),
            ("has-response-header", exchange.response),
        ] {
            for field in message.iter().flat_map(|message| message.headers.iter()) {
                self.count(
                    key,
                    field.name.map(|name| name.to_ascii_lowercase()).as_deref(),
                );
            }
        }
    }

    fn count(&mut self, key: &'static str, value: Option<&str>) {
        let (Some(value), values) = (value, self.counts.entry(key).or_default()) else {
            return;
        };
        if let Some(count) = values.get_mut(value) {
            *count += 1;
        } else if values.len() < VALUES_OF_A_KEY && is_plain(value) {
            values.insert(value.to_owned(), 1);
        }
    }

    pub fn terms(&self) -> Vec<String> {
        let mut terms: Vec<_> = self
            .counts
            .iter()
            .flat_map(|(key, values)| {
                values
                    .iter()
                    .map(move |(value, &count)| (Reverse(count), key, value))
            })
            .collect();
        terms.sort_unstable();
        terms
            .into_iter()
            .map(|(_, key, value)| format!("{key}:{value}"))
            .collect()
    }
}

/// Whether it can follow a key as it is.
fn is_plain(value: &str) -> bool {
    (1..100).contains(&value.len())
        && !value.starts_with('/')
        && value
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.+/:".contains(&byte))
}
