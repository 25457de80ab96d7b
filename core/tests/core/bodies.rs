//! How each kind of body is laid out.

use afterwire_core::bodies::{BodyDecoder, Fit, Payload, Rendering, read};
use afterwire_core::layers::{MediaType, Problem};
use serde_json::{Value, json};

use crate::support::{flow_with_body, har, header, inspect_first_record, show};

/// Checks that a response body is laid out by that decoder, with no problem, as those lines.
#[track_caller]
fn check(content_type: &str, body: impl AsRef<[u8]>, decoder: &str, expected_lines: &[&str]) {
    let record = show(flow_with_body(content_type, body.as_ref()), 0);
    let shown = &record["response"]["body"];
    assert_eq!(shown["decoder"], decoder);
    assert_eq!(shown["problem"], Value::Null);
    let rendering = shown["rendering"]["content"].as_str().unwrap();
    let lines: Vec<_> = rendering.lines().collect();
    assert_eq!(lines, expected_lines);
}

#[test]
fn json_is_indented_with_every_token_as_it_was() {
    let lines = [
        "{",
        r#"  "a": 1.50,"#,
        r#"  "a": ["#,
        "    18446744073709551616,",
        r#"    "\\\"{,""#,
        "  ],",
        r#"  "": {}"#,
        "}",
    ];
    check(
        "text/plain",
        r#" {"a":1.50,"a" : [18446744073709551616,"\\\"{,"],"":{ }}"#,
        "json",
        &lines,
    );
}

#[test]
fn a_body_that_is_not_what_it_declares_is_text_with_the_offset() {
    let capture = flow_with_body("application/problem+json", b"{\n\"a\": oops}");
    let shown = &show(capture, 0)["response"]["body"];
    assert_eq!(shown["decoder"], "text");
    assert_eq!(
        shown["problem"],
        json!({"reason": "invalid JSON", "offset": 7})
    );
}

#[test]
fn json_lines_are_documents_of_their_own() {
    for content_type in ["application/x-ndjson", "application/json"] {
        check(
            content_type,
            "{\"a\":1}\n{}\n\n",
            "ndjson",
            &["{", "  \"a\": 1", "}", "{}"],
        );
    }
}

#[test]
fn events_have_a_heading_and_their_data_joined() {
    check(
        "text/event-stream",
        "event: tick\r\nid: 1\r\ndata: [1,\r\ndata: 2]\r\n\r\ndata:plain\r\n\r\n",
        "event-stream",
        &["event: tick · id: 1", "[", "  1,", "  2", "]", "", "plain"],
    );
}

#[test]
fn a_graphql_query_gets_its_line_breaks_back_and_a_search_does_not_pass_for_one() {
    let request = json!({"query": "query A {\n  a\n}", "variables": {"n": 1}}).to_string();
    check(
        "application/json",
        request,
        "graphql",
        &[
            "query A {",
            "  a",
            "}",
            "",
            "# variables",
            "{",
            "  \"n\": 1",
            "}",
        ],
    );
    check(
        "application/json",
        r#"{"query":"books"}"#,
        "json",
        &["{", "  \"query\": \"books\"", "}"],
    );
}

#[test]
fn a_jwt_shows_its_header_and_claims() {
    check(
        "text/plain",
        "eyJhIjoxfQ.e30.c2ln",
        "jwt",
        &[
            "{",
            "  \"header\": {",
            "    \"a\": 1",
            "  },",
            "  \"claims\": {},",
            "  \"signature\": \"not verified\"",
            "}",
        ],
    );
}

#[test]
fn a_form_has_a_line_for_each_field_also_where_a_har_has_only_those() {
    check(
        "application/x-www-form-urlencoded",
        "a=two+words&b=%C3%A9&a=",
        "form",
        &["a = two words", "b = é", "a = "],
    );
    check(
        "application/x-www-form-urlencoded; charset=latin1",
        "a=%E9",
        "form",
        &["a = é"],
    );
    let capture = har(json!({
        "/request/postData": {"mimeType": "multipart/form-data", "params": [header("a", "1")]},
    }));
    let body = &show(capture, 0)["request"]["body"];
    assert_eq!(body["state"], "unknown");
    assert_eq!(body["rendering"]["content"], "a = 1");
}

/// The start of a GIF of 3 × 2 pixels.
const GIF: &[u8] = b"GIF89a\x03\0\x02\0\x80\0\0\0\0\0";

#[test]
fn each_part_of_a_multipart_is_read_as_its_own_type() {
    let note_part = "--b\r\nContent-Disposition: form-data; name=\"note\"\r\n\r\nnot --b\r\n";
    let image_head = "--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a.gif\"\r\nContent-Type: image/gif\r\n\r\n";
    let body = [
        note_part.as_bytes(),
        image_head.as_bytes(),
        GIF,
        b"\r\n--b--\r\n",
    ]
    .concat();
    check(
        "multipart/form-data; boundary=b",
        body,
        "multipart",
        &[
            "-- note",
            "  not --b",
            "-- f · a.gif · image/gif",
            "  GIF image, 3 × 2 pixels",
        ],
    );
}

#[test]
fn markup_is_indented_and_nothing_in_it_is_expanded() {
    check(
        "application/soap+xml",
        "<?xml version=\"1.0\"?><a x='>'><b>&e;</b><c/><![CDATA[<d>]]></a>",
        "xml",
        &[
            "<?xml version=\"1.0\"?>",
            "<a x='>'>",
            "  <b>&e;</b>",
            "  <c/>",
            "  <![CDATA[<d>]]>",
            "</a>",
        ],
    );
    check(
        "text/html",
        "<div><br><p>1 < 2<script>a<b</script></DIV><i>x</i>",
        "html",
        &[
            "<div>",
            "  <br>",
            "  <p>",
            "    1",
            "    < 2",
            "    <script>a<b</script>",
            "</DIV>",
            "<i>x</i>",
        ],
    );
}

#[test]
fn an_image_gives_its_type_and_size_and_other_bytes_a_dump() {
    check(
        "application/octet-stream",
        GIF,
        "image",
        &["GIF image, 3 × 2 pixels"],
    );
    check(
        "application/octet-stream",
        b"\0\xffA",
        "hex",
        &[&format!("0000  {:48} ..A", "00 ff 41")],
    );
}

#[test]
fn another_decoder_wins_a_tie_and_its_failure_falls_back() {
    /// Claims every body, and fails on any that has no `a`.
    struct Shouting;

    impl BodyDecoder for Shouting {
        fn name(&self) -> &str {
            "shouting"
        }

        fn fit(&self, _: Payload<'_>) -> Fit {
            Fit::Declared
        }

        fn render(&self, payload: Payload<'_>) -> Result<Rendering, Option<Problem>> {
            match payload.text {
                Some(text) if text.contains('a') => Ok(Rendering::Text(text.to_uppercase())),
                _ => Err(Some(Problem::new("silence", 0))),
            }
        }
    }

    let media_type = &MediaType::parse("application/json");
    let decoder_of = |text: &str| {
        let payload = Payload {
            bytes: text.as_bytes(),
            text: Some(text),
            media_type,
        };
        read(payload, &[&Shouting]).decoder
    };
    assert_eq!(decoder_of("\"a\""), "shouting");
    assert_eq!(decoder_of("1"), "json");
}

#[test]
fn no_malformed_body_makes_its_record_fail() {
    let content_types = [
        "application/json",
        "text/html",
        "text/xml",
        "text/event-stream",
        "multipart/mixed; boundary=b",
        "image/png",
        "application/protobuf",
        "application/grpc-web",
        "application/grpc-web-text",
        "application/x-ndjson",
    ];
    let pieces: [&[u8]; 24] = [
        b"<",
        b">",
        b"</",
        b"<a",
        b"<!--",
        b"=\"",
        b"{",
        b"}",
        b"[",
        b"\"",
        b"\\",
        b"\r\n",
        b"\n",
        b"--b",
        b"--",
        b":",
        b"\0",
        b"\x80",
        b"\x0b",
        b"\x0a\x01",
        "é".as_bytes(),
        b"QQ",
        b"=",
        b" ",
    ];
    let mut random = fastrand::Rng::with_seed(9);
    for _ in 0..3000 {
        let mut body = Vec::new();
        for _ in 0..random.usize(1..12) {
            body.extend_from_slice(random.choice(pieces).unwrap());
        }
        let content_type = random.choice(content_types).unwrap();
        let capture = flow_with_body(content_type, &body);
        let shown = &show(&capture, 0)["response"]["body"];
        if shown["state"] == "excluded" {
            // Such bytes are neither frames nor text, so they could hide trailers.
            assert!(content_type.contains("grpc-web"), "{content_type}");
        } else {
            assert_eq!(shown["bytes"], body.len());
        }
        assert_eq!(
            inspect_first_record(&capture, json!({"decompress": true}))["total_records"],
            1
        );
    }
}
