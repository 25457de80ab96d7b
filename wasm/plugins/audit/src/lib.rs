//! What makes a site slow or exposed, as far as its traffic shows.

mod calls;
mod headers;

use std::collections::BTreeMap;

use afterwire_plugin::{Analyzer, Exchange, Finding, Severity};

#[derive(Default)]
struct Audit {
    /// The records of each fault, by host.
    faults: BTreeMap<(usize, String), Vec<u64>>,
    calls: calls::Calls,
}

afterwire_plugin::analyzer!(Audit);

impl Analyzer for Audit {
    fn observe(&mut self, ordinal: u64, exchange: &Exchange) {
        self.calls.add(ordinal, exchange);
        let Some(response) = exchange
            .response
            .as_ref()
            .filter(|_| exchange.status == Some(200))
        else {
            return;
        };
        for (at, _) in headers::CHECKS
            .iter()
            .enumerate()
            .filter(|(_, check)| (check.fails)(exchange, response))
        {
            self.faults
                .entry((at, host(exchange).to_owned()))
                .or_default()
                .push(ordinal);
        }
    }

    fn finish(self) -> Vec<Finding> {
        let faults = self.faults.into_iter().map(|((at, host), ordinals)| {
            let check = &headers::CHECKS[at];
            finding(
                check.rule,
                check.severity,
                format!("{host} {}", check.message),
                ordinals,
            )
        });
        faults.chain(self.calls.findings()).take(10_000).collect()
    }
}

fn host(exchange: &Exchange) -> &str {
    exchange.url.split(['/', '?']).nth(2).unwrap_or_default()
}

fn finding(
    rule: &str,
    severity: Severity,
    mut message: String,
    record_ordinals: Vec<u64>,
) -> Finding {
    message.truncate(message.floor_char_boundary(1024));
    Finding {
        rule: rule.to_owned(),
        severity,
        message,
        record_ordinals,
    }
}

#[cfg(test)]
mod tests {
    use afterwire_plugin::{Header, Message};

    use super::*;

    fn call(method: &str, path: &str, headers: &[(&str, &str)], bytes: usize) -> Exchange {
        let message = |headers: &[(&str, &str)], bytes| Message {
            version: None,
            headers: headers
                .iter()
                .map(|&(name, value)| Header {
                    name: name.into(),
                    value: value.into(),
                })
                .collect(),
            body: Some(vec![b'a'; bytes]),
        };
        let (request, response) = (
            message(&[("Accept-Encoding", "gzip")], 0),
            Some(message(headers, bytes)),
        );
        Exchange {
            started: None,
            time_ms: None,
            method: method.into(),
            url: format!("https://a.example{path}"),
            request,
            status: Some(200),
            response,
        }
    }

    fn found(calls: impl IntoIterator<Item = Exchange>) -> Vec<String> {
        let mut audit = Audit::default();
        (0..)
            .zip(calls)
            .for_each(|(ordinal, call)| audit.observe(ordinal, &call));
        audit
            .finish()
            .iter()
            .map(|own| format!("{} {:?}", own.rule, own.record_ordinals))
            .collect()
    }

    #[test]
    fn a_missing_header_is_found_only_where_it_matters() {
        let script = ("Content-Type", "text/javascript");
        let faults = found([
            call("GET", "/a.js", &[script], 5000),
            call("GET", "/", &[("content-type", "text/html")], 10),
        ]);
        let expected = [
            "missing-compression [0]",
            "missing-cache-headers [0]",
            "missing-hsts [1]",
            "missing-csp [1]",
            "missing-nosniff [1]",
        ];
        assert_eq!(faults, expected);
        assert!(
            found([call(
                "GET",
                "/a.js",
                &[script, ("Content-Encoding", "br"), ("ETag", "1")],
                5000
            )])
            .is_empty()
        );
    }

    #[test]
    fn a_read_is_repeated_only_without_a_write_between() {
        let read = || call("GET", "/me", &[], 0);
        assert_eq!(found([read(), read(), read()]), ["repeated-call [0, 1, 2]"]);
        assert!(found([read(), read(), call("PUT", "/me", &[], 0), read()]).is_empty());
    }

    #[test]
    fn many_items_read_one_by_one_are_an_n_plus_one() {
        let item = |id: u8| {
            call(
                "GET",
                &format!("/books/{id}/cover?size=s"),
                &[("Content-Type", "application/json")],
                0,
            )
        };
        assert_eq!(found((1..=5).map(item)), ["n-plus-one [0, 1, 2, 3, 4]"]);
        assert!(found((1..=4).map(item)).is_empty());
    }

    #[test]
    fn an_id_in_the_query_counts_across_another_hosts_writes_and_a_page_number_does_not() {
        let read = |path: String| call("GET", &path, &[("Content-Type", "application/json")], 0);
        let beacon = Exchange {
            url: "https://b.example/".to_owned(),
            ..call("POST", "/", &[], 0)
        };
        let calls = (1..=5).flat_map(|id| [read(format!("/book?id={id}")), beacon.clone()]);
        assert_eq!(found(calls), ["n-plus-one [0, 2, 4, 6, 8]"]);
        assert!(found((1..=9).map(|page| read(format!("/users/7/orders?page={page}")))).is_empty());
    }
}
