//! What a search says of the bodies that it could not see all of.

use afterwire_core::Request;
use afterwire_core::session::Session;
use serde_json::{Value, json};

use crate::support::{
    Memory, PATH, assert_contains, entry, flow_with_response, har_with_entries, view,
};

const CAVEAT: &str = "Not searched in full, since a body is cut, unknown or unreadable";

/// A whole body, a cut one that starts with `heron`, and a `POST` whose answer was not recorded.
fn entries() -> Vec<Value> {
    let cut = json!({"mimeType": "text/plain", "text": "heron", "size": 900});
    let lost = json!({"mimeType": "text/plain", "size": 900});
    vec![
        entry(json!({})),
        entry(json!({"/response/content": cut})),
        entry(json!({"/request/method": "POST", "/response/content": lost})),
    ]
}

fn warnings(world: &Memory, operation: &str, arguments: &Value) -> Vec<String> {
    let request_text = json!({operation: arguments}).to_string();
    let request: Request = serde_json::from_str(&request_text).unwrap();
    afterwire_core::run(world, &request).unwrap().warnings
}

fn list_warnings(world: &Memory, filter: &str) -> Vec<String> {
    warnings(
        world,
        "list",
        &json!({"capture_path": PATH, "filter": filter}),
    )
}

#[test]
fn a_filter_names_just_the_calls_whose_missing_bytes_could_change_its_answer() {
    let world = Memory::with_input(har_with_entries(&entries()));
    for (filter, undecided) in [
        ("body:egret", Some("2 calls (records 1, 2)")),
        ("-body:egret", Some("2 calls (records 1, 2)")),
        ("body:heron", Some("1 call (records 2)")),
        ("body:egret method:POST", Some("1 call (records 2)")),
        ("body:egret or method:POST", Some("1 call (records 1)")),
        ("body:heron or method:POST", None),
        ("request-body:egret", None),
        ("status:200", None),
    ] {
        let expected = Vec::from_iter(undecided.map(|calls| format!("{CAVEAT}: {calls}.")));
        assert_eq!(list_warnings(&world, filter), expected, "{filter}");
    }
}

#[test]
fn every_command_and_view_with_a_filter_says_so_and_so_does_the_viewer() {
    let capture = har_with_entries(&entries());
    let world = Memory::with_input(&capture);
    let filter = "body:egret";
    let expected = format!("{CAVEAT}: 2 calls (records 1, 2).");

    for operation in ["stats", "export", "sanitize"] {
        let arguments = json!({"capture_path": PATH, "filter": filter});
        assert_eq!(warnings(&world, operation, &arguments), [&*expected]);
    }
    let arguments = json!({"capture_paths": [PATH, PATH], "filter": filter});
    let of_each_run = ["First", "Second"].map(|run| format!("{run} run: {expected}"));
    assert_eq!(warnings(&world, "diff", &arguments), of_each_run);

    let other = json!({"kind": "evidence-file", "path": PATH});
    for arguments in [
        json!({"kind": "list", "filter": filter}),
        json!({"kind": "stats", "filter": filter}),
        json!({"kind": "diff", "filter": filter, "other": other}),
    ] {
        let limitations = view(&capture, arguments).unwrap()["limitations"].to_string();
        assert_contains(&limitations.into(), &expected);
    }

    let mut session = Session::open(&world, PATH).unwrap();
    let query = serde_json::from_value(json!({"select": {"filter": filter}})).unwrap();
    session.ask(&query).unwrap();
    assert_eq!(world.output()["done"]["warning"], expected);
}

#[test]
fn the_second_reader_of_a_large_har_reports_its_calls_too() {
    let large = entry(json!({"/response/content/text": "x".repeat(120_000)}));
    let all_entries = [entries(), vec![large; 40], entries()].concat();
    let world = Memory::with_input(har_with_entries(&all_entries));
    let expected = format!("{CAVEAT}: 2 calls (records 2, 45).");
    assert_eq!(list_warnings(&world, "body:heron"), [expected]);
    assert!(world.has_collected.get());
}

#[test]
fn a_whole_body_that_cannot_be_decoded_counts_for_filters_and_traces() {
    let capture = flow_with_response(&[("Content-Encoding", "x-gz9")], b"\x91\x02\x03");
    let world = Memory::with_input(&capture);
    assert_eq!(
        list_warnings(&world, "body:egret"),
        [format!("{CAVEAT}: 1 call (records 0).")]
    );

    let expected = json!({"count": 1, "record_ordinals": [0]});
    let trail = world.call("trace", json!({"value": "egret"})).unwrap();
    assert_eq!(trail["unsearched"], expected);
    let page = view(&capture, json!({"kind": "trace", "value": "egret"})).unwrap();
    assert_eq!(page["normalized_result"]["unsearched"], expected);
}
