//! Declared values in the places that are easy to forget: our own sentences, a gate that reveals
//! credentials, and our own types.

use afterwire_analysis::secrets::Markers;
use afterwire_base::json;
use afterwire_core::World;
use afterwire_core::capture::Capture;
use afterwire_core::formats::{Validation, identify};
use afterwire_core::redaction::{Declared, Gate, Policy};
use serde::{Deserialize, Serialize};

use serde_json::json;

use crate::support::{
    Memory, PATH, flow_with_body, flow_with_response, grpc_frame, gzip, har, inspect, qlog, saz,
};

#[test]
fn no_sentence_of_ours_is_left_if_a_space_is_declared() {
    let whole = gzip(har(json!({"/response/content": {}})));
    let captures = [
        whole[..whole.len() - 4].to_vec(),
        saz(&[("raw/1_c.txt", b"?"), ("raw/1_s.txt", b"")]),
        flow_with_body("application/x-protobuf", b"\xff"),
        qlog(&[json!({"name": "a:b", "time": 1, "data": {}})]).into(),
    ];
    for capture in captures {
        for detail in ["complete", "summary"] {
            let arguments = json!({
                "sensitive_values": [" "], "validation": "lenient", "detail": detail,
                "record_ordinals": [0], "decompress": true,
            });
            let evidence = inspect(&capture, arguments).unwrap().to_string();
            assert!(!evidence.contains(' '), "{evidence}");
        }
    }
}

/// The first record as JSON text, behind a gate that reveals credentials.
fn revealed_record(capture: &[u8], declared: &str) -> String {
    let world = Memory::with_input(capture);
    let declared = [declared.to_owned()];
    let gate = Gate::new(&world, Policy::Reveal, Declared(&declared));
    let content = identify(&world, world.open(PATH).unwrap(), None, &|_| Ok(())).unwrap();
    let mut capture = Capture::open(&world, content, Validation::Lenient, gate, None).unwrap();
    let mut text = String::new();
    let result = capture.read(0, &mut |record| {
        let is_body_excluded = record.reported.get("response").get("content").is_redacted();
        text = format!(
            "excluded: {is_body_excluded} {}",
            json::to_string(record.reported)
        );
        Ok(())
    });
    result.unwrap();
    text
}

#[test]
fn a_gate_that_reveals_credentials_still_finds_a_declared_value_in_a_compressed_body() {
    let headers = [
        ("Content-Type", "application/grpc-web"),
        ("Content-Encoding", "gzip"),
        ("Set-Cookie", "id=shown"),
    ];
    let frames = [
        grpc_frame(0, b"heron"),
        grpc_frame(0x80, b"cookie: a=b\r\n"),
    ]
    .concat();
    let capture = flow_with_response(&headers, &gzip(frames));
    for (declared, is_excluded) in [("heron", true), ("egret", false)] {
        let record = revealed_record(&capture, declared);
        assert!(record.starts_with(&format!("excluded: {is_excluded}")));
        assert!(record.contains("id=shown"));
    }
}

#[test]
fn a_secret_that_is_the_name_of_a_variant_is_marked_everywhere_else() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Role {
        Admin,
    }
    let markers = Markers::new(&["Admin".to_owned()]);
    let marked = markers.mark_strings(&(Role::Admin, "typed Admin".to_owned()));
    assert_eq!(
        marked.unwrap(),
        (Role::Admin, "typed REDACTED-1".to_owned())
    );
}
