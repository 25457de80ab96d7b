//! What strict and lenient validation accept in a HAR, and what each producer is excused.

use serde_json::{Value, json};

use crate::support::{
    ABSENT, assert_contains, changed, column, entry, error_path, har_document, har_with_entries,
    har_with_raw, inspect_leniently, inspect_strictly, items,
};

/// Validates strictly a HAR from `creator` whose one entry has `value` at `pointer`.
///
/// Gives the rules of the deviations that are excused, or the pointer into the entry that is refused.
fn verdict(creator: &str, pointer: &str, value: &Value) -> Result<Vec<String>, String> {
    let capture = har_document(creator, &[entry(json!({pointer: value}))]).to_string();
    match inspect_strictly(capture) {
        Ok(result) => {
            let rules = column(&result["deviations"], "rule");
            Ok(serde_json::from_value(rules).unwrap())
        }
        Err(error) => Err(error_path(&error).replace("/log/entries/0", "")),
    }
}

#[test]
fn strict_validation_refuses_timings_and_caches_that_the_published_schema_allows() {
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
    let inspect_with_on_load = |load: Value| {
        let page = json!({
            "id": "p",
            "title": "t",
            "startedDateTime": "2026-01-05T09:00:00Z",
            "pageTimings": {"onLoad": load},
        });
        inspect_strictly(
            changed(har_document("test", &[]), json!({"/log/pages": [page]})).to_string(),
        )
    };
    assert_eq!(inspect_with_on_load(json!(-1)).unwrap()["total_records"], 0);
    let error = inspect_with_on_load(json!(-0.5)).unwrap_err();
    assert_eq!(error_path(&error), "/log/pages/0/pageTimings/onLoad");
}

#[test]
fn integers_are_judged_by_their_spelling() {
    for whole in ["2.0", "2e1", "9007199254740993", "1e400"] {
        assert!(
            inspect_strictly(har_with_raw("/response/bodySize", whole)).is_ok(),
            "{whole}"
        );
    }
    for fraction in ["2.5", "9007199254740993.5", "1.00000000000000000001"] {
        let error = inspect_strictly(har_with_raw("/response/bodySize", fraction)).unwrap_err();
        assert_eq!(error_path(&error), "/log/entries/0/response/bodySize");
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
        let refused_pointer = verdict("test", pointer, &value).unwrap_err();
        assert!(refused_pointer.starts_with(pointer));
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
    let result = inspect_strictly(capture).unwrap();
    assert_eq!(result["decoder"]["producer_profile"], "playwright");
    assert_eq!(result["records"][0]["reported"]["serverIPAddress"], "[::1]");
    let rules = items(&result["decoder"]["rules"]);
    assert!(rules.contains(&json!("har-schema-corrections@1")));
}

#[test]
fn only_version_1_2_is_strictly_valid() {
    let capture = changed(har_document("test", &[]), json!({"/log/version": "1.3"})).to_string();
    let error = inspect_strictly(&capture).unwrap_err();
    assert_eq!(error_path(&error), "/log/version");
    assert_contains(&error["remediation"]["action"], "lenient");
    assert_eq!(
        inspect_leniently(capture)["container"]["reported"]["log"]["version"],
        "1.3"
    );
}

#[test]
fn lenient_validation_counts_deviations_and_repairs_nothing() {
    let mut entries = vec![entry(json!({"/timings/send": -7})); 7];
    entries.push(json!(null));
    let result = inspect_leniently(har_with_entries(&entries));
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
