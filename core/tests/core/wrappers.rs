//! Detection, and what a capture may be wrapped in.

use serde_json::{Value, json};

use crate::qlog::qlog;
use crate::support::*;

fn one_of_each() -> [(&'static str, Vec<u8>); 4] {
    [
        ("har", har(json!({})).into()),
        ("saz", saz(&[("raw/1_c.txt", b"GET / HTTP/1.1\r\n\r\n")])),
        ("mitmproxy", flow(json!({}))),
        (
            "qlog",
            qlog(&[json!({"name": "a:b", "time": 1, "data": {}})]).into(),
        ),
    ]
}

#[test]
fn a_format_is_known_by_its_structure_and_a_wrong_name_says_the_likely_one() {
    for (format, capture) in one_of_each() {
        assert_eq!(strict(&capture).unwrap()["format"], format);
        let error = inspect(
            &capture,
            json!({"format": if format == "har" { "qlog" } else { "har" }}),
        )
        .unwrap_err();
        assert!(
            error["message"]
                .as_str()
                .unwrap()
                .ends_with(&format!("looks like {format}"))
        );
    }
}

#[test]
fn evidence_of_any_format_reads_like_its_capture() {
    for (_, capture) in one_of_each() {
        let evidence = inspect(&capture, json!({})).unwrap().to_string();
        assert_eq!(
            (list(&evidence), show(&evidence, 0)),
            (list(&capture), show(&capture, 0))
        );
    }
}

#[test]
fn gzip_changes_no_record_and_the_artifact_is_the_file_as_stored() {
    for (_, capture) in one_of_each() {
        let (first, second) = capture.split_at(capture.len() / 2);
        let packed = [gzip(first), gzip(second)].concat();
        let result = strict(&packed).unwrap();
        assert_eq!(result["records"], strict(&capture).unwrap()["records"]);
        assert_eq!(result["artifact"]["sha256"], sha256(&packed));
    }
}

#[test]
fn a_cut_gzip_gives_its_end_or_the_records_before_it() {
    let entries: Vec<_> = (0..200)
        .map(|index| entry(json!({"/comment": sha256([index])})))
        .collect();
    let whole = gzip(log("test", &entries).to_string());
    let cut = &whole[..whole.len() / 2];
    assert_eq!(
        strict(cut).unwrap_err()["details"]["byte_offset"],
        cut.len()
    );
    assert!((50..150).contains(&list(cut).len()));
}

#[test]
fn inflation_stops_at_the_limit() {
    let bomb = [gzip(r#"{"log":"#), gzip(" \n".repeat(1 << 19)).repeat(40)].concat();
    assert_eq!(
        strict(bomb).unwrap_err()["details"]["limit_bytes"],
        32 << 20
    );
    let zeros = gzip(vec![0; 1 << 20]).repeat(9000);
    assert_eq!(
        inspect(zeros, json!({"detail": "summary"})).unwrap_err()["message"],
        "the file is no known capture"
    );
}

#[test]
fn utf16_as_powershell_saves_it_changes_no_record() {
    let capture = har(json!({"/comment": "é😀"}));
    assert_eq!(
        strict(utf16(&capture)).unwrap()["records"],
        strict(capture).unwrap()["records"]
    );
}

#[test]
fn a_zipped_har_has_its_bodies_in_side_members() {
    let changes = json!({
        "/request/postData": {"mimeType": "", "text": "", "_file": "absent.dat"},
        "/response/content": {"size": 1, "mimeType": "image/png", "_file": "a.png"},
    });
    let capture = saz(&[
        ("a.png", b"\x89SECRET"),
        ("har.har", har(changes).as_bytes()),
    ]);
    let evidence = inspect(&capture, json!({})).unwrap();
    let field = sidecar(
        &evidence["normalized_result"]["records"][0],
        "binary_fields",
        "/response/content/_file",
    );
    assert_eq!(
        [&field["representation"], &field["sha256"]],
        ["archive-member", &sha256(b"\x89SECRET")]
    );
    assert_eq!(list(evidence.to_string())[0]["bytes"], 7);
    assert_eq!(show(&capture, 0)["request"]["body"]["state"], "unknown");
    assert_hidden(
        &inspect(&capture, json!({"sensitive_values": ["SECRET"]})).unwrap(),
        "SECRET",
    );
}

#[test]
fn what_is_no_capture_says_what_it_is() {
    let message = |capture: &[u8]| {
        strict(capture).map_or_else(
            |error: Value| error["message"].to_string(),
            |_| String::new(),
        )
    };
    assert!(message(&saz(&[("notes.txt", b"")])).contains("ZIP archive with neither"));
    assert!(message(&saz(&[("a.har", b""), ("b.har", b"")])).contains("several HARs"));
    assert!(message(b"12:30 meeting notes").contains("no known capture"));
    assert!(message(b"\xd4\xc3\xb2\xa1\x02\0\x04\0").contains("pcap"));
}
