//! Recorded gRPC and protobuf bodies, against what Google's library reads in them.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::samples::{Sample, recorded_samples};
use crate::support::{Run, afterwire, array_items};

/// A protobuf body in a capture of the corpus.
struct Body<'a> {
    capture: &'a Path,
    /// The record that has it.
    ordinal: usize,
    /// `request` or `response`.
    side: &'a str,
    /// Its row in the capture's expectations.
    expected: &'a Value,
}

impl Body<'_> {
    /// `afterwire COMMAND` on the body's capture, with the flag that is needed to read it as protobuf, if any.
    fn afterwire(&self, command: &str, arguments: &str) -> Command {
        let mut command = afterwire(command, self.capture, arguments);
        // A media type with a charset is not taken for protobuf unless the framing is named.
        let content_type = self.expected["content_type"].as_str().unwrap();
        if content_type.contains("charset") {
            command.args(["--protobuf-framing", "raw"]);
        }
        command
    }

    /// The messages that `show` reads in it with its schema.
    fn shown_messages(&self) -> Value {
        let schema_name = self.expected["descriptor_set"].as_str().unwrap();
        let mut shown = self
            .afterwire("show", &self.ordinal.to_string())
            .arg("--protobuf-schema")
            .arg(self.capture.with_file_name(schema_name))
            .expect_json();
        shown[self.side]["messages"].take()
    }

    /// For each of its messages, the field numbers that `inspect` finds without a schema.
    fn inspected_field_numbers(&self) -> Vec<Value> {
        let mut inspect = self.afterwire("inspect", &format!("--record {}", self.ordinal));
        if self.expected["compressed"] == true {
            inspect.arg("--decompress");
        }
        let evidence = inspect.expect_json();
        let facts = &evidence["normalized_result"]["records"][0]["protobuf"];
        let fields = self.facts_about_it(&facts["fields"]);

        let mut numbers_by_message = Vec::new();
        for frame in self.facts_about_it(&facts["frames"]) {
            if frame["kind"] != "message" {
                continue;
            }
            let fields_in_frame = fields
                .iter()
                .filter(|field| field["frame_index"] == frame["frame_index"]);
            let numbers = fields_in_frame.map(|field| field["number"].clone());
            numbers_by_message.push(numbers.collect());
        }
        numbers_by_message
    }

    /// Those of a record's `facts` that are about this body, and not about the one on the other side.
    fn facts_about_it<'facts>(&self, facts: &'facts Value) -> Vec<&'facts Value> {
        let side_pointer = format!("/{}", self.side);
        let mut facts = Vec::from_iter(array_items(facts));
        facts.retain(|fact| {
            fact["body_pointer"]
                .as_str()
                .unwrap()
                .starts_with(&side_pointer)
        });
        facts
    }
}

/// `value` with every number as a float, since writers of protobuf JSON differ on `64` and `64.0`.
fn with_float_numbers(value: &Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items.iter().map(with_float_numbers).collect(),
        Value::Object(members) => members
            .iter()
            .map(|(name, member)| (name, with_float_numbers(member)))
            .collect(),
        Value::Null | Value::Bool(_) | Value::String(_) => value.clone(),
    }
}

/// Asserts that the body of `sample` which the row `expected` describes has those messages and those field numbers.
fn assert_body_is_read(sample: &Sample, expected: &Value) {
    let body = Body {
        capture: &sample.path,
        ordinal: expected["ordinal"].as_u64().unwrap() as usize,
        side: expected["side"].as_str().unwrap(),
        expected,
    };
    let place = format!("{:?} {} {}", body.capture, body.ordinal, body.side);
    assert_eq!(
        with_float_numbers(&body.shown_messages()),
        with_float_numbers(&expected["messages"]),
        "{place}"
    );

    // Evidence withholds a body whose trailer has a credential, and so has no facts about it.
    let call = &sample.expected["http"][body.ordinal];
    let is_withheld = body.side == "response" && call["body_holds_credential"] == true;
    let expected_numbers = if is_withheld {
        &[]
    } else {
        array_items(&expected["top_level_field_numbers"])
    };
    assert_eq!(body.inspected_field_numbers(), expected_numbers, "{place}");
}

#[test]
#[ignore = "needs the corpus of real captures"]
fn recorded_protobuf_bodies_give_their_fields_and_messages() {
    let mut body_count = 0;
    for sample in recorded_samples() {
        for expected in array_items(&sample.expected["protobuf"]) {
            assert_body_is_read(&sample, expected);
            body_count += 1;
        }
    }
    assert!(body_count > 0, "found no protobuf body in the corpus");
}
