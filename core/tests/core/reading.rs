//! What particular producers write, and the figures and errors that follow from reading it.

use afterwire_core::json;
use afterwire_core::tree::Arena;
use serde_json::{Value, json};

use crate::support::{
    Memory, PATH, assert_contains, column, entry, export, har, har_document, har_with_entries,
    har_with_raw, header, inspect, inspect_leniently, inspect_strictly, items, list,
    parse_json_lines, qlog, show, sidecar, view,
};

macro_rules! case {
    ($name:literal) => {
        include_bytes!(concat!("../../../fixtures/cases/reading/", $name))
    };
}

fn stats(capture: impl AsRef<[u8]>) -> Value {
    Memory::with_input(capture)
        .call("stats", json!({}))
        .unwrap()
}

fn matching_ordinals(capture: impl AsRef<[u8]>, filter: &str) -> Value {
    let arguments = json!({"capture_path": PATH, "filter": filter});
    let rows = Memory::with_input(capture).run("list", &arguments).unwrap();
    column(&parse_json_lines(rows).into(), "ordinal")
}

fn har_with_expiry(creator: &str, expires: &str) -> String {
    let cookies = json!([{"name": "a", "value": "b", "expires": expires}]);
    har_document(creator, &[entry(json!({"/response/cookies": cookies}))]).to_string()
}

#[test]
fn one_event_of_mvfst_declares_several_packets_lost() {
    let capture = case!("mvfst.qlog");
    let evidence = inspect(capture, json!({"validation": "lenient"})).unwrap();
    for stats in [stats(capture), stats(evidence.to_string())] {
        assert_eq!(stats["connections"][0]["packets_lost"], 7);
        assert_eq!(stats["connections"][0]["loss_ordinals"], json!([3]));
    }

    let older_spelling = qlog(&[
        json!({"time": 1, "name": "loss:packets_lost", "data": {"lost_packets": 3}}),
        json!({"time": 2, "name": "recovery:packet_lost", "data": {}}),
    ]);
    assert_eq!(stats(older_spelling)["connections"][0]["packets_lost"], 4);
}

#[test]
fn the_reset_token_of_mvfst_and_the_hex_headers_of_a_draft_are_excluded() {
    let pointers = |capture: &[u8]| {
        let records = inspect_leniently(capture)["records"].take();
        let redactions = items(&records)
            .iter()
            .flat_map(|record| items(&record["redactions"]));
        Value::from_iter(redactions.map(|redaction| redaction["pointer"].clone()))
    };
    assert_eq!(
        pointers(case!("mvfst.qlog")),
        json!(["/data/frames/0/token"])
    );
    assert_eq!(
        pointers(case!("draft-header-bytes.sqlog")),
        json!([
            "/data/frame/headers/0/value_bytes",
            "/data/frame/headers/1/value_bytes"
        ])
    );
}

#[test]
fn a_grpc_web_body_under_an_unknown_coding_is_not_published() {
    let capture = case!("grpc-web-unknown-coding.saz");
    let record = &inspect_strictly(capture).unwrap()["records"][0];
    let body = sidecar(record, "binary_fields", "/response/body");
    assert_eq!(body["state"], "redacted");
    assert_eq!(body["content_base64"], Value::Null);
    assert_contains(
        &show(capture, 0)["response"]["body"]["missing"],
        "could not be checked",
    );
}

#[test]
fn an_empty_mime_type_is_not_among_the_content_types() {
    let capture = include_str!("../../../fixtures/cases/rules/empty-mime-type.har");
    let surface = view(capture, json!({"kind": "api-surface"})).unwrap();
    assert_eq!(
        surface["normalized_result"]["groups"][0]["content_types"],
        json!([])
    );
}

#[test]
fn the_payload_length_of_quiche_is_a_frames_length() {
    let stats = stats(case!("quiche-payload-length.sqlog"));
    let stream = &stats["connections"][0]["streams"][0];
    assert_eq!(stream["unique_bytes"], "150");
    assert_eq!(stream["repeated_bytes"], "100");
}

#[test]
fn only_safari_may_leave_a_cookies_expiry_empty() {
    let result = inspect_strictly(case!("safari-session-cookie.har")).unwrap();
    assert_eq!(
        column(&result["deviations"], "rule"),
        json!(["cookie.expires:empty"])
    );
    assert!(inspect_strictly(har_with_expiry("WebInspector", "")).is_err());
    assert!(inspect_strictly(har_with_expiry("WebKit Web Inspector", "soon")).is_err());
}

#[test]
fn a_browsers_cookie_may_expire_after_the_year_9999_and_is_exported_as_lasting() {
    let far = "+033715-02-28T12:00:00.000Z";
    for creator in [
        "WebInspector",
        "Playwright",
        "Firefox",
        "WebKit Web Inspector",
    ] {
        let result = inspect_strictly(har_with_expiry(creator, far)).unwrap();
        assert_eq!(
            result["deviations"][0]["rule"],
            "cookie.expires:expanded-year"
        );
    }
    let no_such_day = "+033715-02-29T12:00:00.000Z";
    assert!(inspect_strictly(har_with_expiry("WebInspector", no_such_day)).is_err());

    let copy = export(har_with_expiry("WebInspector", far), json!({}));
    let cookie = &copy.log["entries"][0]["response"]["cookies"][0];
    assert_eq!(cookie["expires"], "9999-12-31T23:59:59Z");
}

#[test]
fn the_cache_and_a_service_worker_are_shown_and_filtered_alike_for_each_producer() {
    let of_entries = |cached, intercepted| {
        har_with_entries(&[json!({}), cached, intercepted].map(entry)).into_bytes()
    };
    let captures = [
        case!("safari-session-cookie.har").to_vec(),
        of_entries(
            json!({"/_fromCache": "disk"}),
            json!({"/response/_fetchedViaServiceWorker": true}),
        ),
        of_entries(
            json!({"/response/fromDiskCache": true}),
            json!({"/response/fromServiceWorker": true}),
        ),
    ];
    for capture in &captures {
        assert_eq!(matching_ordinals(capture, "is:from-cache"), json!([1]));
        assert_eq!(
            matching_ordinals(capture, "is:service-worker-intercepted"),
            json!([2])
        );
        assert_eq!(show(capture, 0)["limitations"], json!([]));
        assert_contains(&show(capture, 1)["limitations"][0], "cache");
        assert_contains(&show(capture, 2)["limitations"][0], "service worker");
    }
}

#[test]
fn a_har_in_a_jsonp_call_is_read_leniently_and_named_when_refused() {
    let capture = case!("jsonp-wrapped.har");
    assert_eq!(list(capture)[0]["url"], "https://ferry.example/api/boats/1");
    assert_eq!(
        inspect_leniently(capture)["deviations"][0]["rule"],
        "file:jsonp"
    );
    assert_contains(&inspect_strictly(capture).unwrap_err()["message"], "JSONP");

    let other_call = format!("\u{feff}/**/ viewer.load_1 ( {} )\r\n", har(json!({})));
    assert_eq!(list(other_call).len(), 1);
}

#[test]
fn offsets_in_a_jsonp_call_are_those_of_the_file() {
    let capture = r#"load({"log": {"entries": [?]}});"#;
    let error = inspect(capture, json!({"validation": "lenient"})).unwrap_err();
    assert_eq!(error["details"]["byte_offset"], capture.find('?').unwrap());
}

#[test]
fn a_har_in_zlib_opens_as_one_in_gzip_does() {
    let capture = case!("mitmproxy.zhar");
    let mut plain = Vec::new();
    std::io::copy(
        &mut flate2::read::ZlibDecoder::new(&capture[..]),
        &mut plain,
    )
    .unwrap();
    assert_eq!(
        inspect_strictly(capture).unwrap()["records"],
        inspect_strictly(plain).unwrap()["records"]
    );
    let error = inspect_strictly(&capture[..capture.len() - 20]).unwrap_err();
    assert_contains(&error["message"], "cut short");
}

#[test]
fn a_nesting_error_names_the_limit_that_was_passed() {
    let deep = format!("{}{}", "[".repeat(200), "]".repeat(200));
    let message = |file: String| inspect_strictly(file).unwrap_err()["message"].take();
    assert_contains(&message(har_with_raw("/comment", &deep)), "than 64 levels");
    let evidence = format!(r#"{{"normalized_result": {{"records": [{deep}]}}}}"#);
    assert_contains(&message(evidence), "than 136 levels");

    let error = json::parse(&deep, &Arena::new(), 5).err().unwrap();
    assert!(error.message.contains("than 5 levels"));
}

#[test]
fn the_record_view_refuses_a_page_of_nothing() {
    let arguments = json!({"kind": "record", "ordinal": 0, "limit": 0});
    let error = view(har(json!({})), arguments).unwrap_err();
    assert_eq!(error["message"], "view.limit must be at least 1");
}

#[test]
fn a_very_long_chain_of_redirects_keeps_the_call_that_ends_it() {
    let url = |hop: u64| format!("https://shop.example/{hop}");
    let redirect = |hop| {
        entry(json!({
            "/request/url": url(hop),
            "/response/status": 302,
            "/response/headers": [header("Location", url(hop + 1))],
        }))
    };
    let mut entries: Vec<_> = (0..120).map(redirect).collect();
    entries.push(entry(json!({"/request/url": url(120)})));

    let stats = stats(har_with_entries(&entries));
    let chain = &stats["redirects"][0];
    assert_eq!(chain["redirects"], 120);
    assert_eq!(chain["calls"][99]["ordinal"], 120);
}

#[test]
fn an_invalid_evidence_file_is_named_with_the_places_in_it() {
    let evidence = inspect(har(json!({})), json!({})).unwrap().to_string();
    let files = [
        (
            evidence.replace("shop.example", "shop.exampel"),
            "/evidence_id",
        ),
        (r#"{"normalized_result": {}}"#.to_owned(), "/evidence_id"),
        (
            r#"{"normalized_result": [tru]}"#.to_owned(),
            "/normalized_result/0",
        ),
    ];
    for (file, pointer) in files {
        let errors = [
            view(&file, json!({"kind": "capture"})).unwrap_err(),
            inspect(&file, json!({})).unwrap_err(),
            Memory::with_input(&file)
                .call("stats", json!({}))
                .unwrap_err(),
        ];
        for error in errors {
            assert_eq!(error["details"]["path"], PATH);
            assert_eq!(error["details"]["content_issues"][0]["path"], pointer);
        }
    }

    for no_evidence in ["", "{}", "[1]", r#"{"a":"#] {
        let error = view(no_evidence, json!({"kind": "capture"})).unwrap_err();
        assert_eq!(error["details"]["path"], PATH);
        assert_contains(&error["details"]["content_issues"][0]["reason"], "the file");
    }
}
