//! Real clients, held against the servers' logs and against tshark.

use serde_json::json;

use super::{assert_unread, unread_kinds};
use crate::recorded::{
    Recording, assert_nothing_leaks, cases_with, differences, expected, served, text,
};
use crate::support::{Memory, assert_contains, column, items, list};

/// The cases in which all can be read, and nothing fails.
fn sound_cases() -> Vec<String> {
    let mut cases = cases_with(".pcap");
    cases.retain(|case| case != "failures" && case != "tls12-cbc");
    cases
}

#[test]
fn requests_statuses_and_bodies_equal_the_servers_log() {
    let mut faults = Vec::new();
    for case in sound_cases() {
        let recording = Recording::of_packets(&case);
        faults.extend(differences(&case, &recording.calls(), &served(&case)));
        let inspected = recording.inspect();
        for record in items(&inspected["records"])
            .iter()
            .map(|record| &record["reported"])
        {
            if !record["unread"].is_null() || !record["error"].is_null() {
                faults.push(format!(
                    "{case}: {} {} {}",
                    record["unread"], record["error"], record["frames"]
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_request_that_tshark_reads_is_read() {
    let mut compared = 0;
    // tshark also lists early data that the server refused.
    for case in sound_cases()
        .iter()
        .filter(|case| *case != "tls13-early-rejected")
    {
        let mut lines = Recording::of_packets(case).lines();
        for request in items(&expected(case)["tshark"]["requests"]) {
            let (method, path) = (text(&request["method"]), text(&request["path"]));
            let is_same =
                |line: &String| line.starts_with(method) && line.contains(&format!("{path} "));
            let index = lines.iter().position(is_same);
            lines.remove(index.unwrap_or_else(|| panic!("{case} lacks {request}")));
            compared += 1;
        }
    }
    assert!(compared > 100);
}

#[test]
fn no_output_has_a_credential_or_a_secret_of_tls() {
    for case in cases_with(".pcap") {
        assert_nothing_leaks(&case, &Recording::of_packets(&case));
    }
}

#[test]
fn trailers_are_read_in_each_protocol_that_sent_some() {
    for case in ["curl-h1", "grpc"] {
        let recording = Recording::of_packets(case);
        let logged = expected(case);
        let with_trailers: Vec<_> = items(&logged["served"])
            .iter()
            .filter(|call| call["trailers"].is_object())
            .collect();
        assert!(!with_trailers.is_empty());
        let shown: Vec<_> = (0..recording.rows().len() as u64)
            .map(|ordinal| recording.show(ordinal))
            .collect();
        for call in with_trailers {
            let is_same = |shown: &&serde_json::Value| {
                let trailers = shown["response"]["trailers"]
                    .as_array()
                    .into_iter()
                    .flatten();
                let trailers = trailers
                    .map(|field| (text(&field["name"]).to_lowercase(), field["value"].clone()));
                shown["url"] == call["url"]
                    && json!(serde_json::Map::from_iter(trailers)) == call["trailers"]
            };
            assert!(
                shown.iter().any(|shown| is_same(&shown)),
                "{case} lacks {call}"
            );
        }
    }
}

#[test]
fn a_record_has_its_connection_its_frames_and_its_phases() {
    let shown = Recording::of_packets("tls13-aes128").show(0);
    let connection = &shown["connection"];
    assert_eq!(connection["server_name"], "shop.test");
    assert_eq!(connection["tls"]["version"], "TLS 1.3");
    assert_eq!(connection["tls"]["cipher"], "AES-128-GCM");
    assert!(
        connection["frames"]["request"][1].as_u64() < connection["frames"]["response"][0].as_u64()
    );

    let phases = items(&shown["phases"]);
    let names: Vec<_> = phases.iter().map(|phase| text(&phase[0])).collect();
    assert_eq!(
        names,
        ["blocked", "connect", "ssl", "send", "wait", "receive"]
    );
    let apart_from_ssl = phases.iter().filter(|phase| phase[0] != "ssl");
    let sum: f64 = apart_from_ssl.map(|phase| phase[1].as_f64().unwrap()).sum();
    assert!((sum - shown["time_ms"].as_f64().unwrap()).abs() < 0.001);
}

#[test]
fn a_connection_that_fails_is_a_record_and_a_finding() {
    let recording = Recording::of_packets("failures");
    let errors: Vec<_> = (0..recording.rows().len() as u64)
        .map(|ordinal| recording.show(ordinal)["error"].clone())
        .collect();
    let expected_errors = json!([
        "connection refused",
        "connection reset by the server",
        "connection closed by the server",
        "TLS alert from the client: unknown_ca",
        null,
        null
    ]);
    assert_eq!(json!(errors), expected_errors);
    assert_eq!(unread_kinds(&recording), [(4, "not-http".to_owned())]);

    let findings = json!(recording.findings().join("\n"));
    for part in [
        "nothing listens",
        "was reset",
        "without a whole answer",
        "does not trust the issuer",
        "it is not HTTP",
    ] {
        assert_contains(&findings, part);
    }
}

#[test]
fn without_a_key_a_connection_is_a_record_with_its_name_and_its_bytes() {
    for (case, protocol) in [
        ("tls12-aes128", "TLS"),
        ("tls13-aes128", "TLS"),
        ("h3-chacha", "QUIC"),
    ] {
        let recording = Recording {
            key_log: None,
            ..Recording::of_packets(case)
        };
        assert_unread(&recording, "no-key");
        let shown = recording.show(0);
        assert_eq!(shown["method"], protocol);
        assert_eq!(shown["connection"]["server_name"], "shop.test");
        assert!(shown["connection"]["server_bytes"].as_u64() > Some(500));
        assert_contains(&recording.inspect()["warnings"][0], "--keylog");
        // Nothing failed, and the file is sound.
        assert_eq!(recording.call("stats", json!({}))["failed"], 0);
        let findings = recording.findings();
        assert_eq!(findings.len(), 1, "{findings:?}");
        assert!(findings[0].starts_with("capture-incomplete") && findings[0].contains("no key"));
    }
}

#[test]
fn a_suite_without_a_tag_is_named() {
    let recording = Recording::of_packets("tls12-cbc");
    assert_unread(&recording, "unsupported-cipher");
    assert_contains(&recording.show(0)["limitations"][0], "0xc0");
}

#[test]
fn evidence_of_a_capture_has_its_calls_and_needs_no_key() {
    let recording = Recording::of_packets("chromium-h2");
    let evidence = recording.call("inspect", json!({})).to_string();
    assert_eq!(list(&evidence), recording.rows());
    let socket = recording.show_url("/live");
    let restored = Memory::with_input(&evidence)
        .call("show", json!({"ordinal": socket["ordinal"]}))
        .unwrap();
    assert_eq!(
        column(&restored["messages"], "body"),
        column(&socket["messages"], "body")
    );
    assert_eq!(restored["connection"], socket["connection"]);
}
