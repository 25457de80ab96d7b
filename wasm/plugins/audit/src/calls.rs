//! Reads that could have been fewer. A write may be a reason to read again, so each count starts anew after one.

use std::collections::BTreeMap;

use afterwire_plugin::{Exchange, Finding, Severity};

use crate::{finding, headers};

const REPEATS: usize = 3;
const ITEMS: usize = 5;

#[derive(Default)]
pub struct Calls {
    /// The records of each URL, and whether it gives data.
    reads: BTreeMap<String, (Vec<u64>, bool)>,
    findings: Vec<Finding>,
}

impl Calls {
    pub fn add(&mut self, ordinal: u64, exchange: &Exchange) {
        match exchange.method.as_str() {
            "GET" if exchange.status == Some(200) => {
                let is_data = exchange
                    .response
                    .as_ref()
                    .is_some_and(|own| headers::is_any(own, &["json", "xml", "protobuf"]));
                self.reads.entry(exchange.url.clone()).or_insert((Vec::new(), is_data)).0.push(ordinal);
            }
            "POST" | "PUT" | "PATCH" | "DELETE" => self.count(),
            _ => {}
        }
    }

    pub fn findings(mut self) -> Vec<Finding> {
        self.count();
        self.findings
    }

    fn count(&mut self) {
        let mut routes = BTreeMap::<String, Vec<u64>>::new();
        for (url, (ordinals, is_data)) in std::mem::take(&mut self.reads) {
            // A query may hold a token, and so is not repeated.
            let path = url.split('?').next().unwrap_or_default();
            if let Some(route) = route(path).filter(|_| is_data) {
                routes.entry(route).or_default().push(ordinals[0]);
            }
            if ordinals.len() >= REPEATS {
                let message =
                    format!("The same read is made {} times with no write between: {path}", ordinals.len());
                self.findings.push(finding("repeated-call", Severity::Info, message, ordinals));
            }
        }
        for (route, mut ordinals) in routes.into_iter().filter(|(_, own)| own.len() >= ITEMS) {
            ordinals.sort_unstable();
            let message = format!("{} items are read one by one: {route}", ordinals.len());
            self.findings.push(finding("n-plus-one", Severity::Warning, message, ordinals));
        }
    }
}

/// The path with `{id}` for each number or long hexadecimal segment, if it has one.
fn route(path: &str) -> Option<String> {
    let is_id = |own: &str| {
        own.parse::<u64>().is_ok()
            || (own.len() >= 16 && own.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-'))
    };
    let route = Vec::from_iter(path.split('/').map(|own| if is_id(own) { "{id}" } else { own })).join("/");
    (route != path).then_some(route)
}
