//! Reads that could have been fewer. A write may be a reason to read again, so a host's counts start anew after one.

use std::collections::BTreeMap;

use afterwire_plugin::{Exchange, Finding, Severity};

use crate::{finding, headers, host};

const REPEATS: usize = 3;
const ITEMS: usize = 5;
const DATA: &[&str] = &["json", "/xml", "atom+xml", "protobuf", "msgpack", "cbor"];

/// The records of each URL, and whether it gives data.
type Reads = BTreeMap<String, (Vec<u64>, bool)>;

#[derive(Default)]
pub struct Calls {
    hosts: BTreeMap<String, Reads>,
    findings: Vec<Finding>,
}

impl Calls {
    pub fn add(&mut self, ordinal: u64, exchange: &Exchange) {
        let reads = self.hosts.entry(host(exchange).to_owned()).or_default();
        match exchange.method.as_str() {
            "GET" if exchange.status == Some(200) => {
                let is_data = exchange
                    .response
                    .as_ref()
                    .is_some_and(|own| headers::is_any(own, DATA));
                reads
                    .entry(exchange.url.clone())
                    .or_insert((Vec::new(), is_data))
                    .0
                    .push(ordinal);
            }
            "POST" | "PUT" | "PATCH" | "DELETE" => {
                self.findings.extend(count(std::mem::take(reads)))
            }
            _ => {}
        }
    }

    pub fn findings(self) -> impl Iterator<Item = Finding> {
        self.findings
            .into_iter()
            .chain(self.hosts.into_values().flat_map(count))
    }
}

fn count(reads: Reads) -> Vec<Finding> {
    let (mut routes, mut findings) = (BTreeMap::<String, BTreeMap<String, u64>>::new(), Vec::new());
    for (url, (ordinals, is_data)) in reads {
        // A query may hold a token, and so is not repeated.
        let (path, query) = url.split_once('?').unwrap_or((&url, ""));
        if let Some((route, item)) = route(path, query).filter(|_| is_data) {
            routes
                .entry(route)
                .or_default()
                .entry(item)
                .or_insert(ordinals[0]);
        }
        if ordinals.len() >= REPEATS {
            let message = format!(
                "The same read is made {} times with no write between: {path}",
                ordinals.len()
            );
            findings.push(finding("repeated-call", Severity::Info, message, ordinals));
        }
    }
    for (route, items) in routes.into_iter().filter(|(_, own)| own.len() >= ITEMS) {
        let mut ordinals = Vec::from_iter(items.into_values());
        ordinals.sort_unstable();
        let message = format!("{} items are read one by one: {route}", ordinals.len());
        findings.push(finding("n-plus-one", Severity::Warning, message, ordinals));
    }
    findings
}

/// The URL with `{id}` for each id in it, and those ids, if it has any. In a query, the name must say so too.
fn route(path: &str, query: &str) -> Option<(String, String)> {
    let is_id = |own: &str| {
        own.parse::<u64>().is_ok()
            || (own.len() >= 16
                && own
                    .bytes()
                    .all(|byte| byte.is_ascii_hexdigit() || byte == b'-'))
    };
    let mut route = Vec::from_iter(
        path.split('/')
            .map(|own| if is_id(own) { "{id}" } else { own }),
    )
    .join("/");
    let (mut ids, mut separator) = (
        Vec::from_iter(path.split('/').filter(|own| is_id(own))),
        '?',
    );
    for (name, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
        if (name == "id" || name.ends_with("_id") || name.ends_with("Id")) && is_id(value) {
            route += &format!("{}{name}={{id}}", std::mem::replace(&mut separator, '&'));
            ids.push(value);
        }
    }
    (!ids.is_empty()).then(|| (route, ids.join("/")))
}
