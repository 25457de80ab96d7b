//! Which calls write, and which reads give the initial state.

use serde_json::json;

use super::notation::{State, assert_has, capture, entries, state, value};
use crate::support::{ABSENT, changed, har_document, inspect, view};

#[test]
fn calls_are_in_the_order_of_their_start_or_else_of_their_records() {
    let mut calls = entries(
        "GET /books -> [{id:1}]
         DELETE /books/1 -> 204
         GET /books -> []",
    );
    calls.reverse();
    let timed = State::of(&har_document("test", &calls).to_string(), "standard");
    assert_has(
        &timed.0,
        "{timeline:'start-time', entities:[{id:'1', record_ordinals:[2]}], write_clock:'2026-01-05T09:00:21Z'}",
    );

    calls[1] = changed(calls[1].clone(), json!({"/startedDateTime": ABSENT}));
    assert_has(
        &State::of(&har_document("test", &calls).to_string(), "standard").0,
        "{timeline:'record-order', entities:[]}",
    );
}

#[test]
fn a_write_ends_the_initial_reads_unless_it_failed_or_only_asks() {
    let ends =
        |call: &str| state(&format!("{call}\nGET /books -> [{{id:1}}]")).entities() == json!([]);
    for call in [
        "POST /books {a:1} -> 201 {}",
        "PUT /books/1 {a:1} -> 303 {}",
        "PATCH /books/1 {a:1} -> 0",
        "DELETE /books/2 -> 204",
    ] {
        assert!(ends(call), "{call}");
    }
    assert!(!ends("POST /books {a:1} -> 400 {}"));
    for word in ["search", "query", "list", "find", "fuzzy", "count", "stats"] {
        assert!(
            !ends(&format!("POST /books/{word} {{a:1}} -> {{}}")),
            "{word}"
        );
    }
}

#[test]
fn a_root_is_the_base_any_versions_and_one_more_segment() {
    let state = state(
        "POST /api/v1/books {a:1} -> 201 {}
         GET /api/v1/books -> [{id:1}]
         GET /api/v1/shelves -> [{id:2}]
         GET /api/v2/books -> [{id:3}]",
    );
    assert_eq!(state.entities(), value("[{id:2},{id:3}]"));
}

#[test]
fn a_read_that_overlaps_the_first_write_is_left_out() {
    let state = state(
        "GET /books/1 -> {id:1}
         ~GET /books/2 -> {id:2}
         DELETE /books/3 -> 204",
    );
    assert_eq!(state.entities(), value("[{id:1}]"));
}

#[test]
fn under_the_extended_rules_a_call_is_over_once_its_answer_begins() {
    let mut calls = entries("GET /books -> [{id:1}]\n~DELETE /books/1 -> 204\nGET /books -> []");
    calls[1]["timings"]["receive"] = 14_000.into();
    let capture = har_document("test", &calls).to_string();
    let checks =
        |rules| State::of(&capture, rules).0["writes"][0]["checked_record_ordinals"].clone();
    assert_eq!(
        [checks("standard"), checks("extended")],
        [value("[]"), value("[2]")]
    );
}

#[test]
fn a_change_across_a_write_under_another_root_ends_the_reads_of_the_type() {
    for (first, later) in [
        ("GET /books -> [{id:1,n:1}]", "GET /books -> [{id:1,n:2}]"),
        ("GET /books -> [{id:1,n:1}]", "GET /books/1 -> {id:1,n:2}"),
        ("GET /books -> [{id:1,n:1}]", "GET /books -> []"),
        (
            "GET /books -> [{id:1,n:1}]",
            "GET /books -> [{id:1,n:1,more:true}]",
        ),
    ] {
        let state = state(&format!(
            "{first}\nPOST /loans {{book:1}} -> 201 {{}}\n{later}"
        ));
        assert_has(
            &state.0,
            "{entities:[{fields:{id:1,n:1,more:null}, record_ordinals:[0]}], types:[{volatile_fields:[]}]}",
        );
    }
}

#[test]
fn other_query_strings_are_other_lines() {
    let state = state(
        "GET /books?shelf=a -> [{id:1}]
         POST /loans {book:1} -> 201 {}
         GET /books?shelf=b -> [{id:2}]",
    );
    assert_eq!(state.entities(), value("[{id:1},{id:2}]"));
}

#[test]
fn both_views_are_inferred_and_refuse_what_the_manifest_refuses() {
    let capture = capture("GET /books -> [{id:1}]");
    let declared = inspect(&capture, json!({"sensitive_values": ["hunter2"]}))
        .unwrap()
        .to_string();
    for kind in ["environment-state", "environment-coverage"] {
        assert_eq!(
            view(&capture, json!({"kind": kind})).unwrap()["confidence"],
            "inferred"
        );
        assert_eq!(
            view(&declared, json!({"kind": kind})),
            view(&declared, json!({"kind": "environment-manifest"}))
        );
        let twice = json!({"kind": kind, "template_rules": ["opaque-token", "opaque-token"]});
        assert_eq!(
            view(&capture, twice).unwrap_err()["code"],
            "invalid_request"
        );
    }
    assert!(
        State::of(&capture, "standard").0["unknowns"][0]
            .as_str()
            .unwrap()
            .contains("authorization")
    );
}

#[test]
fn tools_have_the_names_of_the_manifest_with_the_same_template_rules() {
    let capture = capture("GET /books/a1b2c3d4e5f6 -> {id:'a1b2c3d4e5f6'}");
    let [manifest, state] = ["environment-manifest", "environment-state"].map(|kind| {
        view(
            &capture,
            json!({"kind": kind, "template_rules": ["opaque-token"]}),
        )
        .unwrap()["normalized_result"]
            .take()
    });
    assert_eq!(state["views"][0]["tool"], manifest["tools"][0]["name"]);
    assert_eq!(state["views"][0]["shape"], "item");
}

#[test]
fn past_the_budget_there_is_no_partial_state() {
    let calls = (0..24).map(|page| {
        let items = (0..20_000)
            .map(|own| format!("[{}]", page * 20_000 + own))
            .collect::<Vec<_>>()
            .join(",");
        let objects = (0..18_000)
            .map(|own| format!("{{\"a\":{}}}", page * 20_000 + own))
            .collect::<Vec<_>>()
            .join(",");
        format!("GET /a{page} -> [{items}]\nGET /b{page} -> [{objects}]\n")
    });
    let error = view(
        capture(&calls.collect::<String>()),
        json!({"kind": "environment-state"}),
    )
    .unwrap_err();
    assert_eq!(error["code"], "resource_constraint");
}
