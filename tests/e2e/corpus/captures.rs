//! Real producers' files, against expectations that were worked out without Afterwire.

use std::path::Path;

use serde_json::Value;

use super::{in_format, indexed, items, recorded, root};
use crate::support::*;

/// What the commands give for a capture.
struct Outputs {
    rows: Vec<Value>,
    result: Value,
    /// All of it, and what each string of it is in base64.
    text: String,
}

impl Outputs {
    fn of(capture: &Path, expected: &Value) -> Self {
        let rows = afterwire("list", capture, "").rows();
        let mut evidence = afterwire("inspect", capture, "--lenient").json();
        let shown = (0..rows.len().min(70))
            .map(|ordinal| afterwire("show", capture, &ordinal.to_string()).json());
        let mut text = serde_json::json!([
            rows,
            evidence,
            afterwire("inspect", capture, "--lenient --decompress").json(),
            shown.collect::<Vec<_>>()
        ])
        .to_string();
        let mut layer = text.clone();
        for _ in 0..2 {
            // grpc-web-text is base64 in pieces that are each padded, and a sidecar of it is base64 again.
            let pieces = layer
                .split(['"', '='])
                .filter_map(|piece| base64_simd::STANDARD_NO_PAD.decode_to_vec(piece).ok());
            layer = pieces
                .map(|bytes| String::from_utf8_lossy(&bytes).into_owned() + "\"")
                .collect();
            text.push_str(&layer);
        }
        let result = evidence["normalized_result"].take();
        assert_eq!(
            [&result["total_records"], &rows.len().into()],
            [&expected["records"]; 2],
            "{capture:?}"
        );
        assert_eq!(result["format"], expected["format"]);
        assert!(expected["sha256"].is_null() || result["artifact"]["sha256"] == expected["sha256"]);
        Self { rows, result, text }
    }

    #[track_caller]
    fn assert_has(&self, strings: &Value, is_wanted: bool) {
        for string in items(strings) {
            assert_eq!(
                self.text.contains(string.as_str().unwrap()),
                is_wanted,
                "{string} in {}",
                self.result["artifact"]
            );
        }
    }
}

#[test]
#[ignore = "needs the corpus of real captures"]
fn recorded_captures_give_their_calls_and_bodies_and_no_credential() {
    for (capture, expected) in recorded() {
        let outputs = Outputs::of(&capture, &expected);
        for call in items(&expected["http"]) {
            let ordinal = call["ordinal"].as_u64().unwrap() as usize;
            let (row, record) = (&outputs.rows[ordinal], &outputs.result["records"][ordinal]);
            assert_eq!(
                [&row["method"], &row["url"]],
                [&call["method"], &call["url"]],
                "{capture:?} {ordinal}"
            );
            assert_eq!(
                row["status"].as_i64(),
                call["status"].as_i64().filter(|&status| status > 0)
            );
            let is_body = |field: &&Value| {
                field["pointer"]
                    .as_str()
                    .unwrap()
                    .starts_with("/response/content")
                    && field["representation"] != "utf-16le"
            };
            let digest = items(&record["binary_fields"])
                .iter()
                .find(is_body)
                .map_or(&Value::Null, |field| &field["sha256"]);
            let expected = if call["body_holds_credential"] == true {
                &Value::Null
            } else {
                &call["response_body_sha256"]
            };
            assert_eq!(digest, expected, "{capture:?} {ordinal}");
        }
        outputs.assert_has(&expected["credentials"], false);
        outputs.assert_has(
            &expected["credentials_elsewhere"]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(secret, _)| secret.as_str())
                .collect(),
            false,
        );
        outputs.assert_has(&expected["ordinary_secrets"], true);
        for flow in items(&expected["other_flows"]) {
            let row = &outputs.rows[flow["ordinal"].as_u64().unwrap() as usize];
            assert_eq!(row["method"], flow["type"].as_str().unwrap().to_uppercase());
        }
    }
}

#[test]
#[ignore = "needs the corpus of real captures"]
fn reported_captures_open_and_keep_their_credentials() {
    for (capture, expected) in indexed("reported") {
        let outputs = Outputs::of(&capture, &expected);
        outputs.assert_has(&expected["must_contain"], true);
        // That file's tokens are in bodies, where they are secrets and no transport credentials.
        outputs.assert_has(
            &expected["must_not_contain"],
            capture.ends_with("chrome-oauth-tokens-in-bodies.har"),
        );
    }
}

#[test]
#[ignore = "needs the corpus of real captures"]
fn public_captures_open_and_deviate_exactly_where_the_plain_check_refuses_them() {
    for (capture, expected) in indexed("public") {
        let outputs = Outputs::of(&capture, &expected);
        if let Some(is_valid) = expected["spec_valid"].as_bool() {
            assert_eq!(
                items(&outputs.result["deviations"]).is_empty(),
                is_valid,
                "{capture:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs the corpus of real captures"]
fn stock_har_exports_pass_strict_validation() {
    for (capture, expected) in in_format("har", recorded().into_iter().chain(indexed("public"))) {
        let summary = afterwire("inspect", &capture, "--detail summary").json();
        assert_eq!(
            summary["normalized_result"]["total_records"],
            expected["records"]
        );
    }
}

#[test]
#[ignore = "needs the corpus of real captures"]
fn recorded_qlogs_give_their_stream_totals_and_losses() {
    for (capture, expected) in in_format("qlog", recorded()) {
        let page = |facet: &str, trace: Option<&Value>| {
            let view = serde_json::json!({"kind": "qlog", "facet": facet, "trace_index": trace});
            items(&afterwire("view", &capture, &view.to_string()).json()["normalized_result"]["items"])
                .to_vec()
        };
        let of_each_trace = |facet| {
            page("traces", None)
                .iter()
                .flat_map(|trace| page(facet, Some(&trace["trace_index"])))
                .collect::<Vec<_>>()
        };
        let totals = |streams: &[Value]| {
            let names = [
                "trace_index",
                "stream_id",
                "direction",
                "unique_bytes",
                "frame_length_sum",
                "repeated_bytes",
            ];
            streams
                .iter()
                .map(|stream| names.map(|name| stream[name].to_string()))
                .collect::<std::collections::BTreeSet<_>>()
        };
        assert_eq!(
            totals(&of_each_trace("streams")),
            totals(items(&expected["streams"])),
            "{capture:?}"
        );
        assert_eq!(
            of_each_trace("loss-declarations").len(),
            expected["loss_declarations"]
        );
    }
}

#[test]
#[ignore = "needs the corpus of real captures"]
fn a_flow_file_and_its_har_export_list_the_same_calls() {
    let corpus = root();
    let recorded = in_format("mitmproxy", recorded()).into_iter();
    let twins = recorded
        .map(|(flows, _)| (flows.with_extension("har"), flows))
        .chain(
            [
                ("mitmproxy-error.har", "v18-error.mitm"),
                ("mitmproxy-websocket.har", "v20-websocket.mitm"),
            ]
            .map(|(har, flows)| {
                (
                    corpus.join("public/har").join(har),
                    corpus.join("public/mitmproxy").join(flows),
                )
            }),
        );
    for (har, flows) in twins {
        let calls = |capture| {
            let rows = afterwire("list", capture, "").rows().into_iter();
            rows.filter(|row| row["url"].as_str().unwrap().starts_with("http"))
                .map(|row| format!("{} {}", row["method"], row["url"]))
                .collect::<Vec<_>>()
        };
        assert_eq!(calls(&flows), calls(&har));
    }
}

#[test]
#[ignore = "needs the corpus of real captures"]
#[cfg(target_os = "linux")]
fn mitmdump_and_the_built_in_reader_agree_on_real_flows() {
    let captures = recorded()
        .into_iter()
        .chain(indexed("public"))
        .chain(indexed("reported"));
    for (capture, _) in in_format("mitmproxy", captures) {
        crate::mitmdump::assert_readers_agree(&capture);
    }
}

/// With every number as a float, since protobuf JSON writers differ on `64` and `64.0`.
fn normalized(value: &Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items.iter().map(normalized).collect(),
        Value::Object(members) => members
            .iter()
            .map(|(name, value)| (name, normalized(value)))
            .collect(),
        other => other.clone(),
    }
}

#[test]
#[ignore = "needs the corpus of real captures"]
fn recorded_protobuf_bodies_give_their_fields_and_messages() {
    let with_protobuf = recorded()
        .into_iter()
        .filter(|(_, expected)| !items(&expected["protobuf"]).is_empty());
    for (capture, expected) in at_least_one("protobuf body in the corpus", with_protobuf) {
        for body in items(&expected["protobuf"]) {
            let (ordinal, side) = (&body["ordinal"], body["side"].as_str().unwrap());
            let framing = if body["content_type"].as_str().unwrap().contains("charset") {
                "--protobuf-framing raw"
            } else {
                ""
            };
            let mut show = afterwire(
                "show",
                &capture,
                &format!("{ordinal} {framing} --protobuf-schema"),
            );
            let shown = show
                .arg(capture.with_file_name(body["descriptor_set"].as_str().unwrap()))
                .json();
            assert_eq!(
                normalized(&shown[side]["messages"]),
                normalized(&body["messages"]),
                "{capture:?} {ordinal} {side}"
            );

            let decompress = if body["compressed"] == true {
                "--decompress"
            } else {
                ""
            };
            let evidence = afterwire(
                "inspect",
                &capture,
                &format!("--record {ordinal} {framing} {decompress}"),
            )
            .json();
            let facts = &evidence["normalized_result"]["records"][0]["protobuf"];
            let of_side = |collection: &str| {
                items(&facts[collection])
                    .iter()
                    .filter(|fact| fact["body_pointer"].as_str().unwrap()[1..].starts_with(side))
            };
            let numbers = |frame: &Value| {
                of_side("fields")
                    .filter(|field| field["frame_index"] == frame["frame_index"])
                    .map(|field| field["number"].clone())
                    .collect::<Value>()
            };
            let found: Value = of_side("frames")
                .filter(|frame| frame["kind"] == "message")
                .map(numbers)
                .collect();
            let call = &expected["http"][ordinal.as_u64().unwrap() as usize];
            let is_withheld = side == "response" && call["body_holds_credential"] == true;
            assert_eq!(
                items(&found),
                if is_withheld {
                    &[]
                } else {
                    items(&body["top_level_field_numbers"])
                },
                "{capture:?} {ordinal} {side}"
            );
        }
    }
}
