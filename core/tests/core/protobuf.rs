//! Protobuf facts without a schema: admission, framing, fields, and coverage.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{
    Memory, assert_contains, assert_hidden, base64, column, error_path, flow_with_body,
    flow_with_response, grpc_frame, gzip, har, header, inspect, inspect_first_record,
    inspect_strictly, items, saz, sha256, sidecar,
};

/// Field 1 is 150, field 2 is "hi", and field 1 comes again as 1.
pub const MESSAGE: &[u8] = b"\x08\x96\x01\x12\x02hi\x08\x01";

/// One member of each of a record's protobuf `bodies`, `frames` or `fields`. Empty if it has none.
fn fact_column(record: &Value, collection: &str, name: &str) -> Value {
    let facts = &record["protobuf"][collection];
    if facts.is_array() {
        column(facts, name)
    } else {
        json!([])
    }
}

/// The numbers of the fields that an inspection with these arguments finds in record 0.
fn field_numbers(capture: impl AsRef<[u8]>, arguments: Value) -> Value {
    let result = inspect_first_record(capture, arguments);
    fact_column(&result["records"][0], "fields", "number")
}

/// The inspected record, with its protobuf facts, of a response of that type and body.
fn record_with_body(content_type: &str, body: &[u8]) -> Value {
    let mut result = inspect_first_record(flow_with_body(content_type, body), json!({}));
    result["records"][0].take()
}

#[test]
fn selected_records_of_every_http_format_get_facts_and_others_do_not() {
    let content = json!({
        "size": 1,
        "mimeType": "application/x-protobuf",
        "text": base64(MESSAGE),
        "encoding": "base64",
    });
    let session = [
        b"HTTP/1.1 200 OK\r\nContent-Type: application/protobuf\r\n\r\n",
        MESSAGE,
    ]
    .concat();
    for capture in [
        har(json!({"/response/content": content})).into(),
        saz(&[("raw/1_s.txt", &session)]),
        flow_with_response(&[("content-type", "Application/Protobuf")], MESSAGE),
    ] {
        let result = inspect_first_record(&capture, json!({}));
        assert_eq!(
            fact_column(&result["records"][0], "fields", "number"),
            json!([1, 2, 1])
        );
        let coverage = json!({
            "status": "complete",
            "selected_records": 1,
            "inspected_records": 1,
            "bodies": 1,
            "frames": 1,
            "fields": 3,
        });
        assert_eq!(result["protobuf_coverage"], coverage);
        let unselected = inspect_strictly(&capture).unwrap();
        assert_eq!(unselected["records"][0].get("protobuf"), None);
        assert_eq!(unselected.get("protobuf_coverage"), None);
        assert_eq!(
            unselected["records"][0]["binary_fields"],
            result["records"][0]["binary_fields"]
        );
    }
}

#[test]
fn a_field_has_its_offsets_its_exact_unsigned_value_and_candidates() {
    let fields: [&[u8]; 4] = [
        b"\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", // The largest varint.
        b"\x15\xff\xff\xff\xff",                         // The largest fixed32.
        b"\x1a\x04\x08\x01\x10\x02",                     // Bytes that can be read in four ways.
        b"\x22\x01\xff",                                 // Bytes that can be read in none.
    ];
    let record = record_with_body("application/protobuf", &fields.concat());
    assert_eq!(
        fact_column(&record, "fields", "field_id"),
        json!(["f0", "f11", "f16", "f22"])
    );
    assert_eq!(
        fact_column(&record, "fields", "value"),
        json!(["18446744073709551615", "4294967295", null, null])
    );
    assert_eq!(
        fact_column(&record, "fields", "candidates"),
        json!([
            null,
            null,
            ["utf8", "message", "packed-varint", "packed-fixed32"],
            []
        ])
    );
    let nested = &record["protobuf"]["fields"][2];
    assert_eq!(nested["value_offset"], 18);
    assert_eq!(nested["value_bytes"], 4);
    assert_eq!(nested["bytes"], 6);
}

#[test]
fn the_fields_of_a_group_name_it_as_their_parent() {
    let record = record_with_body("application/protobuf", b"\x0b\x10\x07\x0c\x18\x01");
    assert_eq!(
        fact_column(&record, "fields", "parent_field_id"),
        json!([null, "f0", null])
    );
}

#[test]
fn a_malformed_message_keeps_its_prefix_and_says_where_it_breaks() {
    for (tail, offset) in [
        (&b"\x08"[..], 10),
        (b"\x12\x05ab", 11),
        (b"\x00", 9),
        (b"\x0e", 9),
        (b"\x0c", 9),
        (
            &[
                0x08, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 2,
            ],
            10,
        ),
        (&[0x0b; 9999], 73),
    ] {
        let capture = flow_with_body("application/protobuf", &[MESSAGE, tail].concat());
        let result = inspect_first_record(capture, json!({}));
        let body = &result["records"][0]["protobuf"]["bodies"][0];
        assert_eq!(body["status"], "partial");
        assert_eq!(body["field_count"], 3);
        assert_eq!(body["error_offset"], json!(offset));
        assert_eq!(result["protobuf_coverage"]["status"], "partial");
    }
}

#[test]
fn reserved_parameters_and_syntax_decide_admission_but_not_a_chosen_framing() {
    let flow_with_types = |content_types: &[&str]| {
        let headers: Vec<_> = content_types
            .iter()
            .map(|&value| ("Content-Type", value))
            .collect();
        flow_with_response(&headers, MESSAGE)
    };
    for types in [
        &["application/protobuf; encoding=binary"][..],
        &["application/protobuf;ENCODING=\"Binary\"; proto=\"a;charset=b\";"],
        &[
            "application/protobuf",
            "application/protobuf; encoding=binary",
        ],
    ] {
        assert_eq!(
            field_numbers(flow_with_types(types), json!({})),
            json!([1, 2, 1]),
            "{types:?}"
        );
    }
    for types in [
        &["application/protobuf; charset=utf-8"][..],
        &["application/protobuf; version=1"],
        &["application/protobuf; encoding=json"],
        &["application/protobuf; encoding=binary; encoding=json"],
        &["application/protobuf; a=\"open"],
        &["application/protobuf", "application/grpc"],
        &["text/plain", "application/protobuf"],
    ] {
        let result = inspect_first_record(flow_with_types(types), json!({}));
        let record = &result["records"][0];
        assert_eq!(record.get("protobuf"), None, "{types:?}");
        assert_eq!(
            result["protobuf_coverage"]["status"], "partial",
            "{types:?}"
        );
        assert_eq!(
            sidecar(record, "binary_fields", "/response/content")["sha256"],
            sha256(MESSAGE)
        );

        let raw_framing =
            json!({"protobuf": {"framing": "raw", "body_pointers": ["/response/content"]}});
        let raw_record = &inspect_first_record(flow_with_types(types), raw_framing)["records"][0];
        assert_eq!(
            fact_column(raw_record, "fields", "number"),
            json!([1, 2, 1])
        );
        assert_contains(&record["limitations"][0], "media type");
        assert_contains(&raw_record["limitations"][0], "media type");
    }
}

#[test]
fn excluded_metadata_is_unknown_and_not_absent() {
    let content = json!({
        "size": 1,
        "mimeType": "application/protobuf; a=SECRET",
        "text": base64(MESSAGE),
        "encoding": "base64",
    });
    let with_parameter = har(json!({
        "/response/content": content,
        "/response/headers": [header("Content-Type", "application/protobuf")],
    }));
    let with_coding = flow_with_response(
        &[
            ("Content-Type", "application/protobuf"),
            ("Content-Encoding", "identity"),
        ],
        MESSAGE,
    );
    for (capture, value) in [
        (with_parameter.as_bytes(), "SECRET"),
        (with_parameter.as_bytes(), "mimeType"),
        (&with_coding, "identity"),
        (&with_coding, "Content-Encoding"),
        (&with_coding, "Content-Type"),
    ] {
        let result = inspect_first_record(capture, json!({"sensitive_values": [value]}));
        assert_eq!(result["protobuf_coverage"]["status"], "partial", "{value}");
        assert_eq!(result["protobuf_coverage"]["fields"], 0, "{value}");
    }
    assert_eq!(
        field_numbers(
            &with_parameter,
            json!({"sensitive_values": ["SECRET"], "protobuf": {"framing": "raw"}})
        ),
        json!([1, 2, 1])
    );
}

#[test]
fn body_pointers_select_bodies_and_nothing_else() {
    let capture = flow_with_body("application/protobuf", MESSAGE);
    for pointers in [json!([]), json!(["/request/path"])] {
        assert_eq!(
            field_numbers(
                &capture,
                json!({"protobuf": {"framing": "raw", "body_pointers": pointers}})
            ),
            json!([])
        );
    }
    let error = inspect(&capture, json!({"protobuf": {"framing": "raw"}})).unwrap_err();
    assert_eq!(error_path(&error), "protobuf");
}

#[test]
fn only_grpc_web_has_a_trailer_frame_and_it_comes_last() {
    let body = [
        grpc_frame(0, MESSAGE),
        grpc_frame(0, b""),
        grpc_frame(0x80, b"grpc-status: 0\r\n"),
    ]
    .concat();
    let web = record_with_body("application/grpc-web+proto", &body);
    assert_eq!(fact_column(&web, "frames", "offset"), json!([0, 14, 19]));
    assert_eq!(fact_column(&web, "fields", "offset"), json!([5, 8, 12]));
    assert_eq!(
        web["protobuf"]["frames"][2]["trailers"],
        json!([header("grpc-status", "0")])
    );

    let plain_grpc = record_with_body("application/grpc", &body);
    assert_eq!(
        fact_column(&plain_grpc, "bodies", "error_offset"),
        json!([19])
    );

    let frame_after_trailers = [&body[..], &grpc_frame(0, b"")].concat();
    let overlong = record_with_body("application/grpc-web", &frame_after_trailers);
    assert_eq!(
        fact_column(&overlong, "bodies", "error_offset"),
        json!([body.len()])
    );

    let cut = record_with_body("application/grpc", b"\0\xff\xff\xff\xff");
    assert_eq!(fact_column(&cut, "bodies", "status"), json!(["partial"]));
}

#[test]
fn a_trailer_that_is_not_utf8_is_left_out_and_the_others_stay() {
    let body = grpc_frame(0x80, b"a: \xff\r\nb: \xc3\xa9\r\n");
    let record = record_with_body("application/grpc-web", &body);
    let frame = &record["protobuf"]["frames"][0];
    assert_eq!(frame["status"], "partial");
    assert_eq!(frame["trailers"], json!([header("b", "é")]));
}

#[test]
fn grpc_web_text_is_padded_in_pieces_and_its_offsets_count_decoded_bytes() {
    let frame = grpc_frame(0, MESSAGE);
    let body = [base64(&frame[..4]), base64(&frame[4..]), base64(&frame)].concat();
    let record = record_with_body("application/grpc-web-text", body.as_bytes());
    assert_eq!(fact_column(&record, "frames", "offset"), json!([0, 14]));
    assert_eq!(
        fact_column(&record, "bodies", "offset_basis"),
        json!(["base64-decoded-body-bytes"])
    );
}

#[test]
fn what_is_compressed_stays_unknown_unless_it_is_asked_for() {
    let framed = flow_with_response(
        &[
            ("Content-Type", "application/grpc"),
            ("grpc-encoding", "gzip"),
        ],
        &grpc_frame(1, &gzip(MESSAGE)).repeat(2),
    );
    let record = &inspect_first_record(&framed, json!({}))["records"][0];
    assert_eq!(
        fact_column(record, "frames", "status"),
        json!(["unknown", "unknown"])
    );
    let decompressed = &inspect_first_record(&framed, json!({"decompress": true}))["records"][0];
    let field_ids = fact_column(decompressed, "fields", "field_id");
    let distinct_ids: BTreeSet<_> = items(&field_ids).iter().map(Value::to_string).collect();
    assert_eq!(distinct_ids.len(), 6);

    let with_coding = flow_with_response(
        &[
            ("Content-Type", "application/protobuf"),
            ("Content-Encoding", "gzip"),
        ],
        &gzip(MESSAGE),
    );
    let record = &inspect_first_record(&with_coding, json!({}))["records"][0];
    assert_eq!(fact_column(record, "bodies", "status"), json!(["unknown"]));
    assert_eq!(
        field_numbers(&with_coding, json!({"decompress": true})),
        json!([1, 2, 1])
    );
}

#[test]
fn a_declared_value_is_in_no_decoded_number() {
    // Field 1 is the varint 918273.
    let capture = flow_with_body("application/protobuf", b"\x08\x81\x86\x38");
    let result = inspect_first_record(capture, json!({"sensitive_values": ["918273"]}));
    assert_eq!(result["protobuf_coverage"]["fields"], 1);
    assert_hidden(&result, "918273");
}

#[test]
fn too_many_facts_fail_the_inspection_but_leave_evidence_without_them() {
    let world = Memory::with_input(flow_with_body(
        "application/protobuf",
        &b"\x08\x01".repeat(300_000),
    ));
    let error = world
        .call("inspect", json!({"record_ordinals": [0]}))
        .unwrap_err();
    let partial = world.output();
    assert_eq!(error["code"], "resource_constraint");
    assert_eq!(json!(world.sealed), partial["evidence_id"]);
    let result = &partial["normalized_result"];
    assert_eq!(result["protobuf_coverage"]["inspected_records"], 0);
    assert_eq!(result["records"][0].get("protobuf"), None);
}
