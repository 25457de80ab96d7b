//! Reading a HAR: damaged files, the selection of records, and content.

use afterwire_core::world::Destination;
use serde_json::{Value, json};

use crate::support::{
    ABSENT, Memory, PATH, assert_contains, changed, entry, error_path, har, har_document,
    har_with_entries, inspect, inspect_leniently, inspect_strictly, list, patched, sha256, sidecar,
};

#[test]
fn a_byte_order_mark_changes_no_record() {
    let capture = har(json!({}));
    let marked = inspect_strictly(format!("\u{feff}{capture}")).unwrap();
    assert_eq!(
        marked["records"],
        inspect_strictly(capture).unwrap()["records"]
    );
    assert_eq!(marked["deviations"][0]["rule"], "file:byte-order-mark");
}

#[test]
fn a_file_cut_anywhere_gives_its_end_or_its_complete_entries() {
    let entry = entry(json!({"/comment": "é\n"})).to_string();
    let head = r#"{"log":{"version":"1.2","entries":["#;
    let capture =
        format!(r#"{head}{entry},{entry}],"creator":{{"name":"a","version":"1"}},"_n":12}}}}"#);
    for end in head.len()..capture.len() {
        let cut = &capture.as_bytes()[..end];
        assert_eq!(
            inspect_strictly(cut).unwrap_err()["details"]["byte_offset"],
            end
        );
        let result = inspect_leniently(cut);
        // Each entry takes its own length and a comma, but is complete without the comma.
        let complete_entries = ((end - head.len() + 1) / (entry.len() + 1)).min(2);
        assert_eq!(result["total_records"], complete_entries, "cut at {end}");
        assert_contains(&result["warnings"][0], &format!("ends at byte {end}"));
    }
}

#[test]
fn a_listing_has_the_entries_before_a_fault_unless_it_is_sorted() {
    let entries = [
        entry(json!({})),
        entry(json!({})),
        entry(json!({"/comment": "fault"})),
    ];
    let capture = patched(
        har_document("a", &entries).to_string().into(),
        b"fault",
        b"faul\xff",
    );
    for (reverse, line_count) in [(false, 2), (true, 0)] {
        let world = Memory::with_input(&capture);
        let error = world.call("list", json!({"reverse": reverse})).unwrap_err();
        assert_eq!(error["code"], "invalid_request");
        let output = String::from_utf8(world.written(Destination::Output)).unwrap();
        assert_eq!(output.lines().count(), line_count);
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
        let error = inspect(capture, json!({"validation": "lenient"})).unwrap_err();
        assert_eq!(error["code"], "invalid_request", "{capture}");
    }
}

#[test]
fn selection_keeps_the_callers_order_and_the_producers_ordinals() {
    let capture = har_with_entries(&vec![entry(json!({})); 3]);
    let evidence = inspect(&capture, json!({"record_ordinals": [2, 0]})).unwrap();
    let result = &evidence["normalized_result"];
    assert_eq!(result["total_records"], 3);
    assert_eq!(
        result["records"][0]["location"],
        json!({"kind": "json-pointer", "pointer": "/log/entries/2"})
    );
    assert_eq!(result["records"][0]["ordinal"], 2);
    assert_eq!(result["records"][1]["ordinal"], 0);
    for ordinals in [json!([1, 1]), json!([3])] {
        let error = inspect(&capture, json!({"record_ordinals": ordinals})).unwrap_err();
        assert_eq!(error_path(&error), "record_ordinals");
    }
}

#[test]
fn selection_hides_no_malformed_entry() {
    let capture = har_with_entries(&[entry(json!({})), entry(json!({"/time": "soon"}))]);
    let error = inspect(capture, json!({"record_ordinals": [0]})).unwrap_err();
    assert_eq!(error_path(&error), "/log/entries/1/time");
}

#[test]
fn the_container_is_reported_without_its_entries() {
    let capture = changed(
        har_document("test", &[entry(json!({}))]),
        json!({"/_sequence": 7}),
    )
    .to_string();
    let container = &inspect_strictly(capture).unwrap()["container"];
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
    let har_with_content = |text: Value, encoding: &str| {
        har(json!({"/response/content/text": text, "/response/content/encoding": encoding}))
    };
    let expected = json!([
        {
            "pointer": "/response/content/text",
            "representation": "har-base64-content",
            "state": "retained",
            "content_base64": "/wAH",
            "bytes": 3,
            "sha256": sha256(b"\xff\0\x07"),
        },
    ]);
    assert_eq!(
        inspect_strictly(har_with_content(json!("/wAH"), "base64")).unwrap()["records"][0]["binary_fields"],
        expected
    );
    for capture in [
        har_with_content(json!("/wAH"), ABSENT),
        har_with_content(json!("/wAH"), "rot13"),
        har_with_content(json!(ABSENT), "base64"),
    ] {
        assert_eq!(
            inspect_strictly(capture).unwrap()["records"][0]["binary_fields"],
            json!([])
        );
    }
}

#[test]
fn base64_must_be_canonical() {
    for text in ["QQ", "QR==", "QUJ=", "QQ==\n", "QQ==QQ==", "-_-_", "<xml/>"] {
        let capture =
            har(json!({"/response/content/text": text, "/response/content/encoding": "base64"}));
        let error = inspect_strictly(&capture).unwrap_err();
        assert_eq!(
            error_path(&error),
            "/log/entries/0/response/content/text",
            "{text}"
        );
        let record = &inspect_leniently(&capture)["records"][0];
        assert_eq!(
            record["reported"]["response"]["content"]["text"],
            json!(text)
        );
        assert_eq!(record["binary_fields"], json!([]));
    }
}

#[test]
fn a_second_reader_takes_the_later_half_unless_it_began_at_no_entry() {
    let plain = entry(json!({
        "/response/content/text": "x".repeat(50_000),
        "/request/url": format!("http://a/{}", "y".repeat(70_000)),
    }));
    // The second reader guesses where an entry begins, and the copies in here mislead it.
    let decoy = entry(json!({"/_others": vec![&plain; 12]}));
    for (middle, filter, uses_second_reader) in [
        (&plain, "", true),
        (&plain, "ordinal:>30", false),
        (&decoy, "", false),
    ] {
        let mut entries = vec![plain.clone(); 40];
        entries.insert(20, middle.clone());
        let capture = har_with_entries(&entries);
        let arguments =
            |limit: Option<u64>| json!({"capture_path": PATH, "filter": filter, "limit": limit});

        // A list with a limit has only one reader.
        let expected = Memory::with_input(&capture)
            .run("list", &arguments(Some(99)))
            .unwrap();
        let world = Memory::with_input(&capture);
        let output = world.run("list", &arguments(None)).unwrap();
        // Not `assert_eq`, which would print megabytes.
        assert!(output == expected, "{filter}");
        assert_eq!(world.has_collected.get(), uses_second_reader, "{filter}");
    }
}

#[test]
fn a_status_and_a_time_in_quotes_are_listed_as_numbers() {
    let row =
        |status, time| list(har(json!({"/response/status": status, "/time": time}))).remove(0);
    let numeric = row("404", "1.5");
    assert_eq!(numeric["status"], json!(404));
    assert_eq!(numeric["time_ms"], json!(1.5));

    let unreadable = row("4 4", "n/a");
    assert_eq!(unreadable["status"], Value::Null);
    assert_eq!(unreadable["time_ms"], Value::Null);
}
