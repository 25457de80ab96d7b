//! `stats`: failures, times, sizes, redirects and repeats.

use serde_json::{Value, json};

use crate::notation::call_with_changes;
use crate::support::{
    Memory, base64, column, flow_with_response, grpc_frame, har_with_entries, header,
};

/// What the `stats` operation says of these calls.
fn stats(calls: &[Value], arguments: Value) -> Value {
    let world = Memory::with_input(har_with_entries(calls));
    world.call("stats", arguments).unwrap()
}

#[test]
fn failures_are_grouped_by_endpoint_and_cause() {
    let calls = [
        call_with_changes("GET /users/1 404", json!({})),
        call_with_changes("GET /users/22 500", json!({})),
        call_with_changes("GET /users/3?x=1 500", json!({})),
        call_with_changes("GET /users/4 200", json!({})),
        call_with_changes(
            "GET /feed 0",
            json!({"/response/_error": "net::ERR_TIMED_OUT"}),
        ),
    ];
    assert_eq!(
        stats(&calls, json!({}))["failures"],
        json!([
            {
                "endpoint": "GET shop.example/users/{id}",
                "cause": "500",
                "count": 2,
                "record_ordinals": [1, 2],
            },
            {
                "endpoint": "GET shop.example/users/{id}",
                "cause": "404",
                "count": 1,
                "record_ordinals": [0],
            },
            {
                "endpoint": "GET shop.example/feed",
                "cause": "net::ERR_TIMED_OUT",
                "count": 1,
                "record_ordinals": [4],
            },
        ])
    );
    let filtered = stats(&calls, json!({"filter": "users", "limit": 1}));
    assert_eq!(filtered["calls"], 4);
    assert_eq!(filtered["failed"], 3);
    assert_eq!(filtered["totals"]["failures"], 2);
    assert_eq!(column(&filtered["failures"], "count"), json!([2]));
}

#[test]
fn the_slowest_calls_name_the_phase_that_cost_the_time() {
    let mut calls: Vec<_> = (1..=98)
        .map(|time| call_with_changes("GET /a 200", json!({"/time": time})))
        .collect();
    calls.push(call_with_changes(
        "GET /tls 200",
        json!({"/time": 500, "/timings": {"connect": 450, "ssl": 400, "wait": 50}}),
    ));
    calls.push(call_with_changes(
        "GET /slow 200",
        json!({"/time": 900, "/timings": {"blocked": 100, "dns": -1, "wait": 800}}),
    ));
    let stats = stats(&calls, json!({"limit": 2}));
    assert_eq!(column(&stats["slowest"], "ordinal"), json!([99, 98]));
    assert_eq!(column(&stats["slowest"], "phase"), json!(["wait", "ssl"]));
    assert_eq!(
        stats["time_ms"],
        json!({"min": 1.0, "p50": 50.0, "p90": 90.0, "p95": 95.0, "p99": 500.0, "max": 900.0})
    );
}

#[test]
fn sizes_hosts_redirect_chains_and_repeats_are_counted() {
    let redirect_to = |location: &str| json!({"/response/headers": [header("Location", location)]});
    let post = |text: &str| {
        call_with_changes(
            "POST /search 200",
            json!({"/request/postData": {"mimeType": "", "text": text}}),
        )
    };
    let calls = [
        call_with_changes("GET /old/a 301", redirect_to("../login#top")),
        call_with_changes(
            "GET https://cdn.example/big 200",
            json!({"/response/content": {"size": 9000, "mimeType": ""}}),
        ),
        call_with_changes("GET /login 302", redirect_to("https://id.example/")),
        call_with_changes("GET https://id.example/ 200", json!({})),
        post("a"),
        post("b"),
        post("a"),
    ];
    let stats = stats(&calls, json!({}));
    assert_eq!(stats["largest"][0]["ordinal"], 1);
    assert_eq!(stats["largest"][0]["bytes"], 9000);
    assert_eq!(column(&stats["hosts"], "calls"), json!([5, 1, 1]));
    assert_eq!(column(&stats["redirects"], "redirects"), json!([2]));
    assert_eq!(
        column(&stats["redirects"][0]["calls"], "ordinal"),
        json!([0, 2, 3])
    );
    assert_eq!(
        column(&stats["repeated"], "record_ordinals"),
        json!([[4, 6]])
    );
}

#[test]
fn a_qlog_has_streams_repeats_loss_and_round_trip_time() {
    let event = |name: &str, data: Value| json!({"name": name, "time": 1, "data": data});
    let packet_sent = |offset| {
        event(
            "transport:packet_sent",
            json!({
                "frames": [
                    {
                        "frame_type": "stream",
                        "stream_id": 0,
                        "offset": offset,
                        "length": 10,
                        "fin": false,
                    },
                ],
            }),
        )
    };
    let rtt = |latest| event("recovery:metrics_updated", json!({"latest_rtt": latest}));
    let events = [
        packet_sent(0),
        rtt(30),
        event("recovery:packet_lost", json!({})),
        packet_sent(4),
        rtt(10),
    ];
    let qlog = json!({
        "qlog_format": "JSON",
        "qlog_version": "0.3",
        "traces": [{"events": []}, {"events": events}],
    });
    let stats = Memory::with_input(qlog.to_string())
        .call("stats", json!({}))
        .unwrap();
    let second = &stats["connections"][1];
    assert_eq!(column(&stats["connections"], "packets_sent"), json!([0, 2]));
    assert_eq!(second["loss_ordinals"], json!([2]));
    assert_eq!(second["repeated_bytes"], "6");
    assert_eq!(second["rtt_ms"]["min"], 10.0);
    assert_eq!(second["rtt_ms"]["max"], 30.0);
}

#[test]
fn a_grpc_call_fails_by_its_own_status_wherever_that_is() {
    let web = ("content-type", "application/grpc-web");
    let trailers = |text: &str| grpc_frame(0x80, text.as_bytes());
    let flows = [
        flow_with_response(&[web], &trailers("grpc-status: 0\r\n")),
        flow_with_response(&[web, ("grpc-status", "16")], b""),
        flow_with_response(
            &[("content-type", "application/grpc-web-text")],
            base64(trailers("grpc-status: 13\r\n")).as_bytes(),
        ),
        flow_with_response(&[web], &trailers("set-cookie: a=b\r\ngrpc-status: 7\r\n")),
    ];
    let stats = Memory::with_input(flows.concat())
        .call("stats", json!({"limit": 9}))
        .unwrap();
    assert_eq!(
        column(&stats["failures"], "cause"),
        json!(["gRPC status 16", "gRPC status 13", "gRPC status 7"])
    );
}

#[test]
fn a_small_host_on_which_calls_fail_is_listed_whatever_the_limit() {
    let mut calls = Vec::new();
    let hosts = [
        ("busy", 9, 1),
        ("flaky", 4, 2),
        ("down", 1, 1),
        ("gone", 2, 2),
    ];
    for (host, count, failed) in hosts {
        for index in 0..count {
            let status = if index < failed { 500 } else { 200 };
            let url = format!("https://{host}.test/");
            calls.push(crate::support::entry(
                json!({"/request/url": url, "/response/status": status}),
            ));
        }
    }
    let figures = stats(&calls, json!({"limit": 2}));
    assert_eq!(
        column(&figures["hosts"], "name"),
        json!(["busy.test", "flaky.test"])
    );
    assert_eq!(
        column(&figures["failing_hosts"], "name"),
        json!(["gone.test", "down.test"])
    );
    assert_eq!(figures["totals"]["failing_hosts"], 3);
}

#[test]
fn a_long_time_is_given_in_its_own_units() {
    const MINUTE: f64 = 60e3;
    const DAY: f64 = 1440.0 * MINUTE;
    for (milliseconds, words) in [
        (119e3, "119.00 s"),
        (5.0 * MINUTE + 12e3, "5 min 12 s"),
        (6.0 * MINUTE - 1.0, "6 min"),
        (192.0 * MINUTE, "3 h 12 min"),
        (428.2 * DAY, "428 d 5 h"),
        (1000.0 * DAY, "2.7 years"),
        (1e300, "3.2e289 years"),
    ] {
        assert_eq!(afterwire_core::wording::duration(milliseconds), words);
    }
}
