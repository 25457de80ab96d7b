//! Finds reads that could have been fewer: one URL read again and again, and a list read an item
//! at a time (N+1).
//!
//! A read is a `GET` with status 200. A write may be a reason to read again, so a host's counts
//! start anew after each write to it.

use std::collections::BTreeMap;
use std::mem;

use afterwire_plugin::{Exchange, Finding, Severity};

use crate::shared::{content_type_has_any, host, new_finding};

/// This many reads of one URL are a `repeated-call`.
const MIN_REPEATS: usize = 3;

/// Reads of this many different items of one route are an `n-plus-one`.
const MIN_ITEMS: usize = 5;

/// A shorter run of hex digits and hyphens may be a word.
const MIN_HEX_ID_LENGTH: usize = 16;

/// The content types of an API. Images and the like are rightly fetched one by one.
const DATA_TYPES: &[&str] = &["json", "/xml", "atom+xml", "protobuf", "msgpack", "cbor"];

/// The reads of one URL.
struct UrlReads {
    /// Never empty.
    ordinals: Vec<u64>,
    /// Whether the first was answered with one of the [`DATA_TYPES`].
    is_data: bool,
}

/// The reads from one host since its last write.
type ReadsByUrl = BTreeMap<String, UrlReads>;

/// Collects reads, and judges those of a host at each write to it and at the end.
#[derive(Default)]
pub(crate) struct CallAudit {
    reads_by_host: BTreeMap<String, ReadsByUrl>,
    /// Of the reads that a write has already followed.
    earlier_findings: Vec<Finding>,
}

impl CallAudit {
    /// Takes the next exchange.
    pub(crate) fn observe(&mut self, ordinal: u64, exchange: &Exchange) {
        let host = host(exchange).to_owned();
        let host_reads = self.reads_by_host.entry(host).or_default();
        match exchange.method.as_str() {
            "GET" if exchange.status == Some(200) => {
                let response = exchange.response.as_ref();
                let no_reads_yet = UrlReads {
                    ordinals: Vec::new(),
                    is_data: response
                        .is_some_and(|response| content_type_has_any(response, DATA_TYPES)),
                };
                let url_reads = host_reads
                    .entry(exchange.url.clone())
                    .or_insert(no_reads_yet);
                url_reads.ordinals.push(ordinal);
            }
            "POST" | "PUT" | "PATCH" | "DELETE" => {
                let reads_before_write = mem::take(host_reads);
                self.earlier_findings.extend(judge(reads_before_write));
            }
            _ => {}
        }
    }

    /// All the findings, those of the reads after each host's last write at the end.
    pub(crate) fn findings(self) -> impl Iterator<Item = Finding> {
        let last_findings = self.reads_by_host.into_values().flat_map(judge);
        self.earlier_findings.into_iter().chain(last_findings)
    }
}

/// The repeated calls among some reads, and then the N+1s.
fn judge(reads_by_url: ReadsByUrl) -> Vec<Finding> {
    let mut findings = Vec::new();
    // For each route, the ordinal of one read of each item.
    let mut items_by_route: BTreeMap<String, BTreeMap<String, u64>> = BTreeMap::new();

    for (url, reads) in reads_by_url {
        let (base_url, query) = url.split_once('?').unwrap_or((&url, ""));
        if reads.is_data
            && let Some(item) = ItemUrl::parse(base_url, query)
        {
            let items = items_by_route.entry(item.route).or_default();
            items.entry(item.ids).or_insert(reads.ordinals[0]);
        }
        if reads.ordinals.len() >= MIN_REPEATS {
            // The query may hold a token, and so is left out.
            findings.push(repeated_call(base_url, reads.ordinals));
        }
    }

    for (route, items) in items_by_route {
        if items.len() >= MIN_ITEMS {
            findings.push(n_plus_one(&route, items.into_values().collect()));
        }
    }
    findings
}

fn repeated_call(base_url: &str, ordinals: Vec<u64>) -> Finding {
    let count = ordinals.len();
    let message = format!("The same read is made {count} times with no write between: {base_url}");
    new_finding("repeated-call", Severity::Info, message, ordinals)
}

fn n_plus_one(route: &str, mut ordinals: Vec<u64>) -> Finding {
    ordinals.sort_unstable();
    let message = format!("{} items are read one by one: {route}", ordinals.len());
    new_finding("n-plus-one", Severity::Warning, message, ordinals)
}

/// The URL of one item, taken apart.
///
/// `…/books/7?size=s&shop_id=2` has the route `…/books/{id}?shop_id={id}` and the ids `7/2`.
struct ItemUrl {
    route: String,
    ids: String,
}

impl ItemUrl {
    /// `None` for a URL without an id. In the query, only a parameter named like an id has one.
    fn parse(base_url: &str, query: &str) -> Option<Self> {
        let mut ids = Vec::new();
        let mut route_segments = Vec::new();
        for segment in base_url.split('/') {
            if is_id(segment) {
                ids.push(segment);
                route_segments.push("{id}");
            } else {
                route_segments.push(segment);
            }
        }

        let mut route = route_segments.join("/");
        let mut separator = '?';
        for parameter in query.split('&') {
            if let Some((name, value)) = parameter.split_once('=')
                && is_id_name(name)
                && is_id(value)
            {
                ids.push(value);
                route += &format!("{separator}{name}={{id}}");
                separator = '&';
            }
        }

        if ids.is_empty() {
            return None;
        }
        Some(Self {
            route,
            ids: ids.join("/"),
        })
    }
}

/// Whether a text is a number, or long and in hex as a UUID is.
fn is_id(text: &str) -> bool {
    let is_hex_or_hyphen = |byte: u8| byte.is_ascii_hexdigit() || byte == b'-';
    let is_number = text.parse::<u64>().is_ok();
    is_number || (text.len() >= MIN_HEX_ID_LENGTH && text.bytes().all(is_hex_or_hyphen))
}

fn is_id_name(name: &str) -> bool {
    name == "id" || name.ends_with("_id") || name.ends_with("Id")
}
