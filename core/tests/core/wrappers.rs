//! Detection, and what a capture may be wrapped in.

use afterwire_core::formats::identify;
use afterwire_core::world::World;
use serde_json::json;

use crate::support::{
    Memory, PATH, assert_hidden, entry, flow, gzip, har, har_with_entries, inspect,
    inspect_strictly, list, qlog, saz, sha256, show, sidecar, utf16_with_bom,
};

/// The name of each format, and a capture of one record in it.
fn capture_of_each_format() -> [(&'static str, Vec<u8>); 4] {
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
    for (format, capture) in capture_of_each_format() {
        assert_eq!(inspect_strictly(&capture).unwrap()["format"], format);
        let wrong_format = if format == "har" { "qlog" } else { "har" };
        let error = inspect(&capture, json!({"format": wrong_format})).unwrap_err();
        let message = error["message"].as_str().unwrap();
        assert!(message.ends_with(&format!("looks like {format}")));
    }
}

#[test]
fn evidence_of_any_format_reads_like_its_capture() {
    for (_, capture) in capture_of_each_format() {
        let evidence = inspect(&capture, json!({})).unwrap().to_string();
        assert_eq!(list(&evidence), list(&capture));
        assert_eq!(show(&evidence, 0), show(&capture, 0));
    }
}

#[test]
fn gzip_changes_no_record_and_the_artifact_is_the_file_as_stored() {
    for (_, capture) in capture_of_each_format() {
        let (first, second) = capture.split_at(capture.len() / 2);
        let packed = [gzip(first), gzip(second)].concat();
        let result = inspect_strictly(&packed).unwrap();
        assert_eq!(
            result["records"],
            inspect_strictly(&capture).unwrap()["records"]
        );
        assert_eq!(result["artifact"]["sha256"], sha256(&packed));
    }
}

#[test]
fn a_cut_gzip_gives_its_end_or_the_records_before_it() {
    let entries: Vec<_> = (0..200)
        .map(|index| entry(json!({"/comment": sha256([index])})))
        .collect();
    let whole = gzip(har_with_entries(&entries));
    let cut = &whole[..whole.len() / 2];
    assert_eq!(
        inspect_strictly(cut).unwrap_err()["details"]["byte_offset"],
        cut.len()
    );
    assert!((50..150).contains(&list(cut).len()));
}

#[test]
fn inflation_stops_at_the_limit() {
    let bomb = [gzip(r#"{"log":"#), gzip(" \n".repeat(1 << 19)).repeat(40)].concat();
    assert_eq!(
        inspect_strictly(bomb).unwrap_err()["details"]["limit_bytes"],
        32 << 20
    );
    let zeros = gzip(vec![0; 1 << 20]).repeat(9000);
    let error = inspect(zeros, json!({"detail": "summary"})).unwrap_err();
    assert_eq!(error["message"], "the file is no known capture");
}

#[test]
fn utf16_as_powershell_saves_it_changes_no_record() {
    let capture = har(json!({"/comment": "é😀"}));
    assert_eq!(
        inspect_strictly(utf16_with_bom(&capture)).unwrap()["records"],
        inspect_strictly(capture).unwrap()["records"]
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
    let record = &evidence["normalized_result"]["records"][0];
    let field = sidecar(record, "binary_fields", "/response/content/_file");
    assert_eq!(field["representation"], "archive-member");
    assert_eq!(field["sha256"], sha256(b"\x89SECRET"));
    assert_eq!(list(evidence.to_string())[0]["bytes"], 7);
    assert_eq!(show(&capture, 0)["request"]["body"]["state"], "unknown");

    let redacted = inspect(&capture, json!({"sensitive_values": ["SECRET"]})).unwrap();
    assert_hidden(&redacted, "SECRET");
}

#[test]
fn what_is_no_capture_says_what_it_is() {
    let message = |file: &[u8]| inspect_strictly(file).unwrap_err()["message"].to_string();
    assert!(message(&saz(&[("notes.txt", b"")])).contains("ZIP archive with neither"));
    assert!(message(&saz(&[("a.har", b""), ("b.har", b"")])).contains("several HARs"));
    assert!(message(b"12:30 meeting notes").contains("no known capture"));
}

#[test]
fn the_size_of_utf16_content_is_that_of_the_text_that_is_read() {
    let text = har(json!({}));
    let world = Memory::with_input(utf16_with_bom(&text));
    let file = world.open(PATH).unwrap();
    let content = identify(&world, file, None, &|_| Ok(())).unwrap();
    assert_eq!(content.bytes, text.len() as u64);
}
