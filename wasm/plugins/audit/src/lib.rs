//! An analyzer that finds what makes a site slow or exposed, as far as its traffic shows.
//!
//! Exchanges go in. Findings come out: first the missing headers, and then the reads that could
//! have been fewer. A finding never quotes a header, a body or a whole query.

mod calls;
mod headers;
mod shared;

use afterwire_plugin::{Analyzer, Exchange, Finding};

use crate::calls::CallAudit;
use crate::headers::HeaderAudit;

/// The most that the contract lets an analyzer give.
const MAX_FINDINGS: usize = 10_000;

#[derive(Default)]
struct Audit {
    headers: HeaderAudit,
    calls: CallAudit,
}

afterwire_plugin::analyzer!(Audit);

impl Analyzer for Audit {
    fn observe(&mut self, ordinal: u64, exchange: &Exchange) {
        self.calls.observe(ordinal, exchange);
        self.headers.observe(ordinal, exchange);
    }

    fn finish(self) -> Vec<Finding> {
        let findings = self.headers.findings().chain(self.calls.findings());
        findings.take(MAX_FINDINGS).collect()
    }
}

#[cfg(test)]
mod tests {
    use afterwire_plugin::{Header, Message};

    use super::*;

    const JSON: (&str, &str) = ("Content-Type", "application/json");

    fn message(headers: &[(&str, &str)], body_bytes: usize) -> Message {
        let to_header = |&(name, value): &(&str, &str)| Header {
            name: name.into(),
            value: value.into(),
        };
        Message {
            version: None,
            headers: headers.iter().map(to_header).collect(),
            body: Some(vec![b'a'; body_bytes]),
        }
    }

    /// A call that accepts gzip, and is answered with 200, these headers and a body of this size.
    fn call(method: &str, path: &str, headers: &[(&str, &str)], body_bytes: usize) -> Exchange {
        Exchange {
            started: None,
            time_ms: None,
            method: method.into(),
            url: format!("https://a.example{path}"),
            request: message(&[("Accept-Encoding", "gzip")], 0),
            status: Some(200),
            response: Some(message(headers, body_bytes)),
        }
    }

    /// Each finding as its rule and its ordinals.
    fn audit(calls: impl IntoIterator<Item = Exchange>) -> Vec<String> {
        let mut audit = Audit::default();
        for (ordinal, call) in (0..).zip(calls) {
            audit.observe(ordinal, &call);
        }
        let describe =
            |finding: &Finding| format!("{} {:?}", finding.rule, finding.record_ordinals);
        audit.finish().iter().map(describe).collect()
    }

    #[test]
    fn a_missing_header_is_found_only_where_it_matters() {
        let javascript = ("Content-Type", "text/javascript");
        let bare_script = call("GET", "/a.js", &[javascript], 5000);
        let bare_page = call("GET", "/", &[("content-type", "text/html")], 10);
        let expected = [
            "missing-compression [0]",
            "missing-cache-headers [0]",
            "missing-hsts [1]",
            "missing-csp [1]",
            "missing-nosniff [1]",
        ];
        assert_eq!(audit([bare_script, bare_page]), expected);

        let good_headers = [javascript, ("Content-Encoding", "br"), ("ETag", "1")];
        assert!(audit([call("GET", "/a.js", &good_headers, 5000)]).is_empty());
    }

    #[test]
    fn a_read_is_repeated_only_without_a_write_between() {
        let read = || call("GET", "/me", &[], 0);
        assert_eq!(audit([read(), read(), read()]), ["repeated-call [0, 1, 2]"]);
        assert!(audit([read(), read(), call("PUT", "/me", &[], 0), read()]).is_empty());
    }

    #[test]
    fn many_items_read_one_by_one_are_an_n_plus_one() {
        let item = |id: u8| call("GET", &format!("/books/{id}/cover?size=s"), &[JSON], 0);
        assert_eq!(audit((1..=5).map(item)), ["n-plus-one [0, 1, 2, 3, 4]"]);
        assert!(audit((1..=4).map(item)).is_empty());
    }

    #[test]
    fn an_id_in_the_query_counts_across_another_hosts_writes_and_a_page_number_does_not() {
        let read = |path: String| call("GET", &path, &[JSON], 0);
        let beacon = Exchange {
            url: "https://b.example/".to_owned(),
            ..call("POST", "/", &[], 0)
        };
        let items = (1..=5).flat_map(|id| [read(format!("/book?id={id}")), beacon.clone()]);
        assert_eq!(audit(items), ["n-plus-one [0, 2, 4, 6, 8]"]);

        let pages = (1..=9).map(|page| read(format!("/users/7/orders?page={page}")));
        assert!(audit(pages).is_empty());
    }
}
