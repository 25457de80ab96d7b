//! mitmproxy flow files.

use serde_json::{Value, json};

use crate::support::{
    assert_contains, assert_hidden, flow, inspect, inspect_leniently, inspect_strictly, list,
    sha256, show, sidecar, tnetstring,
};

/// The record that a strict inspection makes of a flow with these changes.
fn record_of_flow(changes: Value) -> Value {
    let mut result = inspect_strictly(flow(changes)).unwrap();
    result["records"][0].take()
}

#[test]
fn a_flow_lists_like_any_call_and_knows_its_bytes_in_the_file() {
    let one_flow = flow(json!({}));
    let expected = json!({
        "ordinal": 1,
        "method": "GET",
        "url": "https://shop.example/items",
        "status": 200,
        "mime_type": "application/json",
        "bytes": 2,
        "started": "2026-01-05T09:00:00Z",
        "time_ms": 1000.0,
    });
    assert_eq!(list(one_flow.repeat(2))[1], expected);
    let result = inspect_strictly(one_flow.repeat(2)).unwrap();
    assert_eq!(
        result["records"][1]["location"],
        json!({"kind": "byte-range", "offset": one_flow.len(), "bytes": one_flow.len()})
    );
    assert_eq!(
        show(&one_flow, 0)["phases"],
        json!([["send", 250.0], ["wait", 250.0], ["receive", 500.0]])
    );
}

#[test]
fn the_url_is_the_one_that_mitmproxy_shows() {
    for (changes, url) in [
        (
            json!({"/request/port": 8443}),
            "https://shop.example:8443/items",
        ),
        (
            json!({"/request/host": "::1", "/request/scheme": "b:http"}),
            "http://[::1]:443/items",
        ),
        (
            json!({
                "/request/host": "192.0.2.10",
                "/request/headers": [["b:host", "b:a.example:443"]],
            }),
            "https://a.example/items",
        ),
        (
            json!({"/request/http_version": "b:HTTP/2.0", "/request/authority": "b:a.example"}),
            "https://a.example/items",
        ),
        (
            json!({"/request/method": "b:CONNECT", "/request/path": "b:"}),
            "https://shop.example:443/",
        ),
        (
            json!({"/request/path": "b://a@b/c"}),
            "https://shop.example//a@b/c",
        ),
    ] {
        assert_eq!(list(flow(changes))[0]["url"], url);
    }
}

#[test]
fn bytes_have_a_text_view_and_a_sidecar_and_missing_is_not_empty() {
    let record = record_of_flow(
        json!({"/request/content": null, "/response/content": "x:ff00", "/response/reason": "b:"}),
    );
    assert_eq!(record["reported"]["request"]["path"], "/items");
    assert_eq!(
        sidecar(&record, "binary_fields", "/request/path")["representation"],
        "producer-bytes"
    );
    assert_eq!(
        sidecar(&record, "binary_fields", "/request/host"),
        Value::Null
    );
    assert_eq!(record["reported"]["response"]["content"], Value::Null);
    assert_eq!(
        sidecar(&record, "binary_fields", "/response/content")["sha256"],
        sha256(b"\xff\0")
    );
    assert_eq!(
        sidecar(&record, "binary_fields", "/request/content"),
        Value::Null
    );
    assert_eq!(
        sidecar(&record, "binary_fields", "/response/reason")["bytes"],
        0
    );
}

#[test]
fn unsafe_integers_and_non_finite_floats_are_null_with_their_literal() {
    let record = record_of_flow(json!({
        "/metadata": {
            "n": ["raw:20:18446744073709551616#", "raw:4:-inf^", "raw:3:nan^", 1e300],
        },
    }));
    assert_eq!(
        record["reported"]["metadata"]["n"],
        json!([null, null, null, 1e300])
    );
    let literals = [
        ("integer", "18446744073709551616"),
        ("float", "-inf"),
        ("float", "nan"),
    ];
    for (index, (kind, literal)) in literals.into_iter().enumerate() {
        let number = sidecar(&record, "numeric_literals", &format!("/metadata/n/{index}"));
        assert_eq!(number["producer_type"], kind);
        assert_eq!(number["literal"], literal);
    }
}

#[test]
fn of_duplicate_keys_the_last_counts() {
    let record = record_of_flow(json!({"/metadata": "raw:16:1:k;1:a;1:k;1:b;}"}));
    assert_eq!(record["reported"]["metadata"], json!({"k": "b"}));
}

#[test]
fn credentials_are_excluded_in_trailers_backups_and_proxy_metadata() {
    let cookie = json!([["b:Set-Cookie", "b:a=SECRET"]]);
    for changes in [
        json!({"/request/headers": [["b:authorization", "b:Bearer SECRET"]]}),
        json!({"/response/trailers": cookie}),
        json!({"/response/headers": [["b:Location", "b:https://u:SECRET@a.example/"]]}),
        json!({"/request/authority": "b:u:SECRET@a.example"}),
        json!({"/metadata": {"proxyauth": ["user", "SECRET"]}}),
        json!({"/version": 99, "/backup": {"backup": {"response": {"headers": cookie}}}}),
    ] {
        let capture = flow(changes);
        let outputs = json!([
            inspect_strictly(&capture).unwrap(),
            list(&capture),
            show(&capture, 0)
        ]);
        assert_hidden(&outputs, "SECRET");
    }
    let record = record_of_flow(json!({"/response/headers": cookie}));
    assert_eq!(
        sidecar(&record, "binary_fields", "/response/headers/0/1")["state"],
        "redacted"
    );
}

#[test]
fn the_oldest_state_is_read_as_it_is() {
    let capture = tnetstring(&json!({
        "b:version": [0, 10, 1],
        "b:request": {
            "b:method": "b:GET",
            "b:scheme": "b:http",
            "b:host": "b:a.example",
            "b:port": 80,
            "b:path": "b:/",
            "b:headers": [["b:Cookie", "b:a=SECRET"]],
        },
        "b:response": {
            "b:code": 404,
            "b:msg": "b:Gone",
            "b:httpversion": [1, 0],
            "b:content": "b:no",
        },
    }));
    let shown = show(&capture, 0);
    assert_eq!(shown["url"], "http://a.example/");
    assert_eq!(shown["reason"], "Gone");
    assert_eq!(shown["response"]["http_version"], "HTTP/1.0");
    let result = inspect_strictly(&capture).unwrap();
    assert_eq!(result["records"][0]["reported"]["response"]["code"], 404);
    assert_hidden(&result, "SECRET");
}

#[test]
fn a_flow_that_is_not_http_has_its_type_for_a_method() {
    for kind in ["tcp", "udp", "dns"] {
        let capture = flow(json!({
            "/type": kind,
            "/request": {"questions": [{"name": "a.example"}]},
            "/response": null,
        }));
        let row = &list(&capture)[0];
        assert_eq!(row["method"], kind.to_uppercase());
        assert_eq!(row["url"], format!("{kind}://shop.example:443"));
        assert_eq!(
            show(&capture, 0)["reported"]["request"]["questions"][0]["name"],
            "a.example"
        );
    }
}

#[test]
fn a_declared_value_that_only_an_assembled_url_or_date_spells_is_excluded() {
    let evidence = inspect(
        flow(json!({})),
        json!({"sensitive_values": ["example/items"]}),
    )
    .unwrap();
    assert_eq!(list(evidence.to_string())[0]["url"], Value::Null);
    let evidence = inspect(flow(json!({})), json!({"sensitive_values": ["2026-01-05"]})).unwrap();
    assert_eq!(list(evidence.to_string())[0]["started"], Value::Null);
}

#[test]
fn a_malformed_flow_is_refused_at_its_byte_or_dropped_with_a_warning() {
    let too_deep = (0..64).fold(json!([]), |inner, _| json!([inner]));
    let sound = flow(json!({}));
    for value in [
        json!("raw:1:x#"),
        json!("raw:3:yes!"),
        json!("raw:1:a?"),
        json!("raw:99999:a,"),
        json!("raw:4:1:a;}"),
        too_deep,
    ] {
        let capture = [sound.clone(), flow(json!({"/id": value})), sound.clone()].concat();
        let error = inspect_strictly(&capture).unwrap_err();
        let offset = error["details"]["byte_offset"].as_u64().unwrap() as usize;
        let malformed_range = sound.len()..capture.len() - sound.len();
        assert!(malformed_range.contains(&offset));
        let result = inspect_leniently(&capture);
        assert_eq!(result["total_records"], 2);
        assert_eq!(result["deviations"][0]["rule"], "flow:malformed");
        assert_contains(&result["warnings"][0], &format!("byte {offset}"));
    }
}

#[test]
fn a_length_past_the_end_is_a_cut_file() {
    for tail in ["12", "999999999999:1:a;", "9:1:a;"] {
        let capture = [flow(json!({})), tail.into()].concat();
        let error = inspect_strictly(&capture).unwrap_err();
        assert_eq!(error["details"]["byte_offset"], capture.len());
        assert_eq!(inspect_leniently(&capture)["total_records"], 1);
    }
}

#[test]
fn an_empty_file_that_is_named_as_flows_has_none() {
    let evidence = inspect("", json!({"format": "mitmproxy"})).unwrap();
    assert_eq!(evidence["normalized_result"]["total_records"], 0);
}

/// A short text, mostly of characters that have a meaning in a tnetstring.
fn random_text(random: &mut fastrand::Rng) -> String {
    (0..random.usize(..6))
        .map(|_| random.choice(['1', ':', ',', '}', 'é', '\0']).unwrap())
        .collect()
}

/// JSON of at most `depth` levels of nesting.
fn random_json(random: &mut fastrand::Rng, depth: usize) -> Value {
    let kind_count = if depth == 0 { 5 } else { 7 };
    match random.u8(..kind_count) {
        0 => Value::Null,
        1 => random.bool().into(),
        2 => random.i32(..).into(),
        3 => (random.f64() + 0.5e-3).into(),
        4 => random_text(random).into(),
        5 => (0..random.usize(..4))
            .map(|_| random_json(random, depth - 1))
            .collect(),
        _ => (0..random.usize(..4))
            .map(|_| (random_text(random), random_json(random, depth - 1)))
            .collect(),
    }
}

#[test]
fn what_is_encoded_is_read_back_and_no_damage_panics() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..1000 {
        let state = json!({"value": random_json(&mut random, 4)});
        let mut capture = tnetstring(&state);
        assert_eq!(
            inspect_strictly(&capture).unwrap()["records"][0]["reported"],
            state
        );

        let damaged_offset = random.usize(..capture.len());
        capture[damaged_offset] = random.choice(*b"019:,;#^!~]}\xff").unwrap();
        if let Err(error) = inspect_strictly(&capture) {
            assert_eq!(error["code"], "invalid_request");
        }
    }
}
