//! Fiddler archives.

use serde_json::{Value, json};

use crate::support::{
    assert_contains, assert_hidden, base64, error_path, header, inspect, inspect_leniently,
    inspect_strictly, list, patched, saz, sha256, show, sidecar, zip_archive,
};

const REQUEST: &[u8] = b"GET https://shop.example/items HTTP/1.1\r\nHost: shop.example\r\n\r\n";
const RESPONSE: &[u8] = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n\r\nfine";

/// The first record that a strict inspection makes of an archive of these members.
fn first_record(members: &[(&str, &[u8])]) -> Value {
    let mut result = inspect_strictly(saz(members)).unwrap();
    result["records"][0].take()
}

/// A session's `_m.xml` member, with these elements in it.
fn metadata(elements: &str) -> Vec<u8> {
    let prolog = "\u{feff}<?xml version=\"1.0\"?>\r\n";
    format!("{prolog}<Session SID=\"1\" BitFlags=\"1\">\r\n{elements}</Session>").into()
}

/// The offset of the first entry in a ZIP archive's central directory.
fn first_directory_entry(archive: &[u8]) -> usize {
    memchr::memmem::find(archive, b"PK\x01\x02").unwrap()
}

#[test]
fn sessions_pair_by_stem_and_follow_the_directory() {
    let members: &[(&str, &[u8])] = &[
        ("raw/", b""),
        ("raw/10_s.txt", RESPONSE),
        ("raw/2_c.txt", REQUEST),
        ("_index.htm", b"INDEX"),
        ("raw/10_c.txt", REQUEST),
    ];
    let result = inspect_strictly(zip_archive(members, zip::CompressionMethod::Deflated)).unwrap();
    assert_eq!(
        result["records"][0]["location"],
        json!({"kind": "archive-members", "members": ["raw/10_s.txt", "raw/10_c.txt"]})
    );
    assert_eq!(result["records"][0]["reported"]["id"], "10");
    assert_eq!(result["records"][1]["reported"]["id"], "2");
    assert_eq!(
        result["container"]["reported"]["other_members"],
        json!(["_index.htm"])
    );
    assert_hidden(&result, "INDEX");
}

#[test]
fn an_archive_that_was_packed_again_by_hand_reads_the_same() {
    let repacked = saz(&[
        ("dump/raw\\1_c.txt", REQUEST),
        ("__MACOSX/dump/raw/._1_c.txt", b"\0"),
        ("dump/raw\\1_s.txt", RESPONSE),
    ]);
    assert_eq!(
        list(repacked),
        list(saz(&[("raw/1_c.txt", REQUEST), ("raw/1_s.txt", RESPONSE)]))
    );
}

#[test]
fn headers_keep_their_order_and_repeats_and_bodies_stay_as_stored() {
    let response =
        b"HTTP/1.1 200\r\nB: 1\r\nA: \xe9\r\nb: 2\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n";
    let record = first_record(&[
        ("raw/1_s.txt", response),
        ("raw/1_w.txt", b"\xff"),
        ("raw/1_g.txt", b""),
    ]);
    let headers = json!([
        header("B", "1"),
        header("A", Value::Null),
        header("b", "2"),
        header("Transfer-Encoding", "chunked")
    ]);
    assert_eq!(record["reported"]["response"]["headers"], headers);
    for (pointer, bytes) in [
        ("/response/headers/1/value", &b"\xe9"[..]),
        ("/response/body", b"2\r\nhi\r\n0\r\n\r\n"),
        ("/websocket", b"\xff"),
        ("/grpc", b""),
    ] {
        assert_eq!(
            sidecar(&record, "binary_fields", pointer)["content_base64"],
            base64(bytes)
        );
    }
}

#[test]
fn a_missing_or_empty_member_is_null_and_an_empty_body_is_not() {
    let record = first_record(&[("raw/1_c.txt", REQUEST), ("raw/1_s.txt", b"")]);
    assert_eq!(record["reported"]["request"]["body"], "");
    for name in ["response", "metadata", "websocket"] {
        assert_eq!(record["reported"].get(name), Some(&Value::Null), "{name}");
    }
    assert_contains(&record["limitations"][0], "response member is empty");
}

#[test]
fn metadata_is_a_tree_that_gives_times_and_the_scheme() {
    let xml = metadata(
        r#"<SessionTimers ClientBeginRequest="2026-01-05T09:00:00.1000000+01:00" ServerDoneResponse="2026-01-05T09:00:00.35+01:00"
           ClientDoneResponse="0001-01-01T00:00:00" /><Note>a &amp; &#98;<![CDATA[<c>]]></Note>"#,
    );
    let members: &[(&str, &[u8])] = &[
        ("raw/1_c.txt", b"GET /a b HTTP/1.1\nHost: shop.example\n\n"),
        ("raw/1_m.xml", &xml),
    ];
    assert_eq!(
        first_record(members)["reported"]["metadata"]["children"][1],
        json!({"name": "Note", "attributes": {}, "children": ["a & b<c>"]})
    );
    let row = &list(saz(members))[0];
    assert_eq!(row["url"], "https://shop.example/a b");
    assert_eq!(row["time_ms"], json!(250.0));
}

#[test]
fn credentials_are_excluded_in_messages_and_flags() {
    let flag = |name: &str, value: &str| {
        metadata(&format!(
            r#"<SessionFlags><SessionFlag N="{name}" V="{value}" /></SessionFlags>"#
        ))
    };
    for (name, content) in [
        (
            "raw/1_c.txt",
            b"GET https://u:SECRET@a.example/ HTTP/1.1\r\n\r\n".to_vec(),
        ),
        (
            "raw/1_c.txt",
            b"CONNECT u:SECRET@a.example:443 HTTP/1.1\r\n\r\n".to_vec(),
        ),
        (
            "raw/1_c.txt",
            b"GET / HTTP/1.1\r\nCookie: a=1;\r\n\tb=SECRET\xff\r\n\r\n".to_vec(),
        ),
        (
            "raw/1_c.txt",
            b"Authorization: Bearer SECRET\r\n\r\n".to_vec(),
        ),
        (
            "raw/1_s.txt",
            b"HTTP/1.1 200 OK\r\nSet-Cookie SECRET\r\n\r\n".to_vec(),
        ),
        (
            "raw/1_s.txt",
            b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nSet-Cookie: a=SECRET\r\n\r\n"
                .to_vec(),
        ),
        (
            "raw/1_c.txt",
            b"GET / HTTP/1.1\r\nA: b\rCookie: a=SECRET\r\n\r\n".to_vec(),
        ),
        (
            "raw/1_c.txt",
            b"GET / HTTP/1.1\r\r\nA: b\r\r\nCookie: a=SECRET\r\r\n\r\r\n".to_vec(),
        ),
        (
            "raw/1_c.txt",
            b"GET / HTTP/1.1\r\nA: b\r\n\rCookie: a=SECRET\r\n\r\n".to_vec(),
        ),
        (
            "raw/1_m.xml",
            flag("x-overrideGateway", "u:SECRET@a.example:8080"),
        ),
        ("raw/1_m.xml", flag("x-AutoAuth", "u:SECRET")),
        ("raw/1_m.xml", flag("https-client-sessionid", "SECRET")),
        (
            "raw/1_m.xml",
            flag("x-original-url", "https://u:SECRET@a.example/"),
        ),
    ] {
        let capture = saz(&[(name, &content)]);
        let outputs = json!([
            inspect_leniently(&capture),
            inspect_strictly(&capture).err(),
            list(&capture),
            show(&capture, 0)
        ]);
        assert_hidden(&outputs, "SECRET");
    }
    let record = first_record(&[("raw/1_m.xml", &flag("x-originalsessionid", "KEPT"))]);
    assert!(record.to_string().contains("KEPT"));
}

#[test]
fn unsound_xml_is_refused_or_left_out_and_no_entity_is_expanded() {
    let too_deep = format!("{}{}", "<a>".repeat(65), "</a>".repeat(65));
    for xml in [
        r#"<!DOCTYPE a [<!ENTITY e SYSTEM "notes.txt">]><a>&e;</a>"#,
        "<a>&e;</a>",
        "<a><b></a>",
        "<a>",
        "<a/><a/>",
        r#"<a b="1" b="2"/>"#,
        &too_deep,
    ] {
        let capture = saz(&[("raw/1_c.txt", REQUEST), ("raw/1_m.xml", xml.as_bytes())]);
        let error = inspect_strictly(&capture).unwrap_err();
        assert_eq!(error_path(&error), "raw/1_m.xml", "{xml}");
        let record = &inspect_leniently(&capture)["records"][0];
        assert_eq!(record["reported"]["metadata"], Value::Null);
        assert_eq!(record["reported"]["request"]["method"], "GET");
    }
}

#[test]
fn a_corrupt_or_duplicate_member_is_named_or_costs_its_session() {
    let sound = saz(&[
        ("raw/1_c.txt", REQUEST),
        ("raw/1_s.txt", RESPONSE),
        ("raw/2_c.txt", REQUEST),
        ("raw/9_s.txt", b"HTTP/1.1 204\r\n\r\n"),
    ]);
    for (capture, reason, records_left) in [
        (patched(sound.clone(), b"fine", b"fire"), "corrupt", 2),
        (patched(sound, b"raw/9", b"raw/1"), "duplicate", 1),
    ] {
        let error = inspect_strictly(&capture).unwrap_err();
        assert_eq!(error_path(&error), "raw/1_s.txt");
        assert_contains(&error["message"], reason);
        let result = inspect_leniently(&capture);
        assert_eq!(result["total_records"], json!(records_left));
        assert_eq!(result["records"][0]["reported"]["id"], "2");
        assert_contains(&result["warnings"][0], "raw/1_s.txt");
    }
}

#[test]
fn an_archive_cut_anywhere_gives_its_end_or_what_came_before() {
    let whole = saz(&[
        ("raw/1_c.txt", REQUEST),
        ("raw/1_s.txt", RESPONSE),
        ("raw/2_c.txt", REQUEST),
    ]);
    let second_session = memchr::memmem::find(&whole, b"raw/2").unwrap();
    for end in second_session..whole.len() - 2 {
        let error = inspect_strictly(&whole[..end]).unwrap_err();
        assert_eq!(error["details"]["byte_offset"], end);
        assert_eq!(list(&whole[..end])[0]["status"], 200);
    }
}

#[test]
fn an_encrypted_archive_says_so() {
    let mut capture = saz(&[("raw/1_c.txt", REQUEST)]);
    // The lowest bit of an entry's flags says that it is encrypted.
    let flags_offset = first_directory_entry(&capture) + 8;
    capture[flags_offset] |= 1;
    let error = inspect(capture, json!({"validation": "lenient"})).unwrap_err();
    assert_contains(&error["message"], "encrypted");
}

#[test]
fn a_declared_size_is_checked_against_the_limit_and_against_the_content() {
    let error_with_size = |size: u32| {
        let mut capture = zip_archive(
            &[("raw/1_c.txt", REQUEST)],
            zip::CompressionMethod::Deflated,
        );
        let size_offset = first_directory_entry(&capture) + 24;
        capture[size_offset..size_offset + 4].copy_from_slice(&size.to_le_bytes());
        inspect_strictly(capture).unwrap_err()
    };
    assert_eq!(error_with_size(1 << 30)["details"]["limit_bytes"], 32 << 20);
    assert_eq!(error_path(&error_with_size(5)), "raw/1_c.txt");
    assert_eq!(error_path(&error_with_size(500)), "raw/1_c.txt");
}

#[test]
fn a_member_name_that_holds_a_declared_value_hides_the_location() {
    let capture = saz(&[("raw/SECRET_c.txt", REQUEST)]);
    let evidence = inspect(capture, json!({"sensitive_values": ["SECRET"]})).unwrap();
    assert_eq!(
        evidence["normalized_result"]["records"][0]["location"]["kind"],
        "unknown"
    );
    assert_hidden(&evidence, "SECRET");
}

/// Up to five awkward characters between two `x`.
fn random_word(random: &mut fastrand::Rng) -> String {
    let middle: String = (0..random.usize(..6))
        .map(|_| random.choice(['a', ' ', '-', 'é', '\t', '/']).unwrap())
        .collect();
    format!("x{middle}x")
}

#[test]
fn any_message_that_is_written_is_read_back_and_no_damage_panics() {
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..500 {
        let mut headers = Vec::new();
        for _ in 0..random.usize(..5) {
            let name = random_word(&mut random);
            let value = format!("{}:{}", random_word(&mut random), random_word(&mut random));
            headers.push((name, value));
        }
        let body: Vec<_> = (0..random.usize(..12))
            .map(|_| random.choice(*b"\r\n\xff:a").unwrap())
            .collect();
        let line_end = if random.bool() { "\r\n" } else { "\n" };
        let header_lines: String = headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}{line_end}"))
            .collect();
        let head = format!("PUT /a HTTP/1.1{line_end}{header_lines}{line_end}");
        let mut message = [head.as_bytes(), &body].concat();

        let record = first_record(&[("raw/1_c.txt", &message)]);
        let expected_headers: Value = headers
            .iter()
            .map(|(name, value)| header(name, value.as_str()))
            .collect();
        assert_eq!(record["reported"]["request"]["headers"], expected_headers);
        let body_field = sidecar(&record, "binary_fields", "/request/body");
        assert_eq!(body_field["sha256"], sha256(&body));

        let damaged_offset = random.usize(..message.len());
        message[damaged_offset] = random.choice(*b"\r\n :\xff").unwrap();
        let damaged = saz(&[("raw/1_c.txt", &message), ("raw/1_s.txt", &message)]);
        assert_eq!(inspect_leniently(damaged)["total_records"], 1);
    }
}

#[test]
fn the_final_response_counts_and_interim_ones_are_kept() {
    let responses = [b"HTTP/1.1 100 Continue\r\n\r\n", RESPONSE].concat();
    let record = first_record(&[("raw/1_s.txt", &responses)]);
    let response = &record["reported"]["response"];
    assert_eq!(response["status"], 200);
    assert_eq!(response["body"], "fine");
    assert_eq!(response["interim"][0]["status"], 100);
}
