//! HAR validation, producer profiles, selection and content.

use serde_json::{Value, json};

use crate::support::*;

/// What strict validation says of one changed entry from `creator`: its deviations, or the refused place.
fn verdict(creator: &str, pointer: &str, value: &Value) -> Result<Vec<String>, String> {
    let result = strict(log(creator, &[entry(json!({pointer: value}))]).to_string());
    let rules = |result: Value| {
        result["deviations"]
            .as_array()
            .unwrap()
            .iter()
            .map(|d| d["rule"].as_str().unwrap().to_owned())
            .collect()
    };
    result
        .map(rules)
        .map_err(|error| place(&error).replace("/log/entries/0", ""))
}

#[test]
fn the_corrections_refuse_what_the_published_schema_lets_through() {
    for (pointer, value) in [
        ("/timings", json!([])),
        ("/cache", json!("none")),
        ("/cache", json!(null)),
        ("/time", json!(-1)),
        ("/timings/send", json!(-1)),
        ("/timings/wait", json!(-0.001)),
        ("/timings/receive", json!(ABSENT)),
        ("/timings/dns", json!(-0.5)),
        ("/timings/ssl", json!(-2)),
    ] {
        assert_eq!(verdict("test", pointer, &value), Err(pointer.to_owned()));
    }
    for (pointer, value) in [
        ("/timings/blocked", json!(-1)),
        ("/timings/connect", json!(0)),
        ("/cache/beforeRequest", json!(null)),
    ] {
        assert_eq!(verdict("test", pointer, &value), Ok(vec![]));
    }
}

#[test]
fn page_timings_are_minus_one_or_not_negative() {
    let with_load = |load: Value| {
        let page = json!({"id": "p", "title": "t", "startedDateTime": "2026-01-05T09:00:00Z", "pageTimings": {"onLoad": load}});
        strict(changed(log("test", &[]), json!({"/log/pages": [page]})).to_string())
    };
    assert_eq!(with_load(json!(-1)).unwrap()["total_records"], 0);
    assert_eq!(
        place(&with_load(json!(-0.5)).unwrap_err()),
        "/log/pages/0/pageTimings/onLoad"
    );
}

#[test]
fn integers_are_judged_by_their_spelling() {
    for whole in ["2.0", "2e1", "9007199254740993", "1e400"] {
        assert!(
            strict(har_with_raw("/response/bodySize", whole)).is_ok(),
            "{whole}"
        );
    }
    for fraction in ["2.5", "9007199254740993.5", "1.00000000000000000001"] {
        assert_eq!(
            place(&strict(har_with_raw("/response/bodySize", fraction)).unwrap_err()),
            "/log/entries/0/response/bodySize"
        );
    }
}

#[test]
fn a_profile_excuses_its_own_producer_and_no_other() {
    let null_text = json!({"mimeType": "", "text": null});
    for (creator, pointer, value, rule) in [
        (
            "WebInspector",
            "/serverIPAddress",
            json!(""),
            "entry.serverIPAddress:empty",
        ),
        (
            "WebInspector",
            "/timings/blocked",
            json!(-0.2),
            "timings.blocked:negative",
        ),
        (
            "WebInspector",
            "/request/url",
            json!("https://a.example/?f[]=1"),
            "request.url:unescaped",
        ),
        (
            "Playwright",
            "/serverIPAddress",
            json!("[::1]"),
            "entry.serverIPAddress:bracketed-ipv6",
        ),
        ("Playwright", "/time", json!(-1), "entry.time:minus-one"),
        (
            "Proxyman",
            "/timings/send",
            json!(-1),
            "timings.send:minus-one",
        ),
        (
            "Firefox",
            "/request/headersSize",
            json!(null),
            "request.headersSize:null",
        ),
        (
            "Charles Proxy",
            "/response/redirectURL",
            json!(null),
            "response.redirectURL:null",
        ),
        (
            "Fiddler",
            "/serverIPAddress",
            json!("fe80::1%7"),
            "entry.serverIPAddress:zoned-ipv6",
        ),
        (
            "mitmproxy",
            "/request/postData",
            null_text,
            "postData.text:null",
        ),
    ] {
        assert_eq!(verdict(creator, pointer, &value), Ok(vec![rule.to_owned()]));
        assert!(
            verdict("test", pointer, &value)
                .unwrap_err()
                .starts_with(pointer)
        );
    }
}

#[test]
fn a_profile_excuses_only_the_value_that_its_producer_writes() {
    for address in [
        "[127.0.0.1]",
        "[::1]:443",
        "[fe80::1%7]",
        "[nonsense]",
        "::1%7",
    ] {
        assert_eq!(
            verdict("Playwright", "/serverIPAddress", &json!(address)),
            Err("/serverIPAddress".to_owned())
        );
    }
    assert_eq!(
        verdict("Playwright", "/timings/wait", &json!(-2)),
        Err("/timings/wait".to_owned())
    );
    assert_eq!(
        verdict("Proxyman", "/response", &json!(ABSENT)),
        Err("/response".to_owned())
    );
}

#[test]
fn a_producer_that_names_itself_after_its_entries_gets_its_profile() {
    let entry = entry(json!({"/serverIPAddress": "[::1]"}));
    let capture = format!(
        r#"{{"log":{{"entries":[{entry}],"version":"1.2","creator":{{"name":"Playwright","version":"1"}}}}}}"#
    );
    let result = strict(capture).unwrap();
    assert_eq!(result["decoder"]["producer_profile"], "playwright");
    assert_eq!(result["records"][0]["reported"]["serverIPAddress"], "[::1]");
    assert!(
        result["decoder"]["rules"]
            .as_array()
            .unwrap()
            .contains(&json!("har-schema-corrections@1"))
    );
}

#[test]
fn only_version_1_2_is_strictly_valid() {
    let capture = changed(log("test", &[]), json!({"/log/version": "1.3"})).to_string();
    let error = strict(&capture).unwrap_err();
    assert_eq!(place(&error), "/log/version");
    assert!(
        error["remediation"]["action"]
            .as_str()
            .unwrap()
            .contains("lenient")
    );
    assert_eq!(
        lenient(capture)["container"]["reported"]["log"]["version"],
        "1.3"
    );
}

#[test]
fn lenient_validation_counts_deviations_and_repairs_nothing() {
    let mut entries = vec![entry(json!({"/timings/send": -7})); 7];
    entries.push(json!(null));
    let result = lenient(log("test", &entries).to_string());
    let pointers: Vec<_> = (0..5)
        .map(|index| format!("/log/entries/{index}/timings/send"))
        .collect();
    assert_eq!(
        result["deviations"][0],
        json!({"rule": "timings.send:negative", "count": 7, "pointers": pointers})
    );
    assert_eq!(result["deviations"][1]["rule"], "entry:null");
    assert_eq!(result["records"][6]["reported"]["timings"]["send"], -7);
}

#[test]
fn a_byte_order_mark_changes_no_record() {
    let capture = har(json!({}));
    let marked = strict(format!("\u{feff}{capture}")).unwrap();
    assert_eq!(marked["records"], strict(capture).unwrap()["records"]);
    assert_eq!(marked["deviations"][0]["rule"], "file:byte-order-mark");
}

#[test]
fn a_file_cut_anywhere_gives_its_end_or_its_complete_entries() {
    let one = entry(json!({"/comment": "é\n"})).to_string();
    let head = r#"{"log":{"version":"1.2","entries":["#;
    let capture =
        format!(r#"{head}{one},{one}],"creator":{{"name":"a","version":"1"}},"_n":12}}}}"#);
    for end in head.len()..capture.len() {
        let cut = &capture.as_bytes()[..end];
        assert_eq!(strict(cut).unwrap_err()["details"]["byte_offset"], end);
        let result = lenient(cut);
        assert_eq!(
            result["total_records"],
            ((end - head.len() + 1) / (one.len() + 1)).min(2),
            "cut at {end}"
        );
        assert!(
            result["warnings"][0]
                .as_str()
                .unwrap()
                .contains(&format!("ends at byte {end}"))
        );
    }
}

#[test]
fn a_listing_has_the_entries_before_a_fault_unless_it_is_sorted() {
    let entries = [
        entry(json!({})),
        entry(json!({})),
        entry(json!({"/comment": "fault"})),
    ];
    let capture = patched(log("a", &entries).to_string().into(), b"fault", b"faul\xff");
    for (reverse, lines) in [(false, 2), (true, 0)] {
        let world = Memory::with(&capture);
        assert_eq!(
            world.call("list", json!({"reverse": reverse})).unwrap_err()["code"],
            "invalid_request"
        );
        let written = world.written(afterwire_core::world::Destination::Output);
        assert_eq!(String::from_utf8(written).unwrap().lines().count(), lines);
    }
}

#[test]
fn what_is_no_har_is_refused_even_leniently() {
    for capture in [
        "",
        "[]",
        "{}",
        "plain text",
        r#"{"log":{}}"#,
        r#"{"log":{"entries":null}}"#,
        r#"{"log":{"ver"#,
    ] {
        assert_eq!(
            inspect(capture, json!({"validation": "lenient"})).unwrap_err()["code"],
            "invalid_request",
            "{capture}"
        );
    }
}

#[test]
fn selection_keeps_the_callers_order_and_the_producers_ordinals() {
    let capture = log("test", &vec![entry(json!({})); 3]).to_string();
    let result =
        &inspect(&capture, json!({"record_ordinals": [2, 0]})).unwrap()["normalized_result"];
    assert_eq!(result["total_records"], 3);
    assert_eq!(
        result["records"][0]["location"],
        json!({"kind": "json-pointer", "pointer": "/log/entries/2"})
    );
    assert_eq!(
        [
            &result["records"][0]["ordinal"],
            &result["records"][1]["ordinal"]
        ],
        [2, 0]
    );
    for ordinals in [json!([1, 1]), json!([3])] {
        assert_eq!(
            place(&inspect(&capture, json!({"record_ordinals": ordinals})).unwrap_err()),
            "record_ordinals"
        );
    }
}

#[test]
fn selection_hides_no_malformed_entry() {
    let capture = log("test", &[entry(json!({})), entry(json!({"/time": "soon"}))]).to_string();
    assert_eq!(
        place(&inspect(capture, json!({"record_ordinals": [0]})).unwrap_err()),
        "/log/entries/1/time"
    );
}

#[test]
fn the_container_is_reported_without_its_entries() {
    let capture = changed(log("test", &[entry(json!({}))]), json!({"/_sequence": 7})).to_string();
    let container = &strict(capture).unwrap()["container"];
    assert_eq!(container["records_pointer"], "/log/entries");
    assert_eq!(
        container["reported"]["log"].get("entries"),
        Some(&Value::Null)
    );
    assert_eq!(
        sidecar(container, "numeric_literals", "/_sequence")["literal"],
        "7"
    );
}

#[test]
fn only_base64_content_establishes_bytes_whatever_size_is_declared() {
    let with = |text: Value, encoding: &str| {
        har(json!({"/response/content/text": text, "/response/content/encoding": encoding}))
    };
    let expected = json!([{
        "pointer": "/response/content/text", "representation": "har-base64-content", "state": "retained",
        "content_base64": "/wAH", "bytes": 3, "sha256": sha256(b"\xff\0\x07"),
    }]);
    assert_eq!(
        strict(with(json!("/wAH"), "base64")).unwrap()["records"][0]["binary_fields"],
        expected
    );
    for capture in [
        with(json!("/wAH"), ABSENT),
        with(json!("/wAH"), "rot13"),
        with(json!(ABSENT), "base64"),
    ] {
        assert_eq!(
            strict(capture).unwrap()["records"][0]["binary_fields"],
            json!([])
        );
    }
}

#[test]
fn base64_must_be_canonical() {
    for text in ["QQ", "QR==", "QUJ=", "QQ==\n", "QQ==QQ==", "-_-_", "<xml/>"] {
        let capture =
            har(json!({"/response/content/text": text, "/response/content/encoding": "base64"}));
        assert_eq!(
            place(&strict(&capture).unwrap_err()),
            "/log/entries/0/response/content/text",
            "{text}"
        );
        let record = &lenient(&capture)["records"][0];
        assert_eq!(
            (
                &record["reported"]["response"]["content"]["text"],
                &record["binary_fields"]
            ),
            (&json!(text), &json!([]))
        );
    }
}

#[test]
fn a_second_reader_takes_the_later_half_unless_it_began_at_no_entry() {
    let plain = entry(
        json!({"/response/content/text": "x".repeat(50_000), "/request/url": format!("http://a/{}", "y".repeat(70_000))}),
    );
    let decoy = entry(json!({"/_others": vec![&plain; 12]}));
    for (middle, filter, is_shared) in [
        (&plain, "", true),
        (&plain, "ordinal:>30", false),
        (&decoy, "", false),
    ] {
        let capture = log(
            "test",
            &[
                vec![plain.clone(); 20],
                vec![middle.clone()],
                vec![plain.clone(); 20],
            ]
            .concat(),
        )
        .to_string();
        let listed = |limit: Option<u64>| {
            let world = Memory::with(&capture);
            let lines = world
                .run(
                    "list",
                    &json!({"capture_path": PATH, "filter": filter, "limit": limit}),
                )
                .unwrap();
            (lines, world.has_collected.get())
        };
        let [(alone, _), (lines, has_collected)] = [Some(99), None].map(listed);
        assert!(lines == alone && has_collected == is_shared, "{filter}");
    }
}

#[test]
fn a_status_and_a_time_in_quotes_are_listed_as_numbers() {
    let row =
        |status, time| list(har(json!({"/response/status": status, "/time": time}))).remove(0);
    let (read, unknown) = (row("404", "1.5"), row("4 4", "n/a"));
    assert_eq!(
        json!([
            read["status"],
            read["time_ms"],
            unknown["status"],
            unknown["time_ms"]
        ]),
        json!([404, 1.5, null, null])
    );
}
