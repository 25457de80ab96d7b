//! Captures with more in them than a stand-in can learn.

use afterwire_api::conventions::{Request, Response};
use afterwire_api::value::Json;
use afterwire_base::limits;
use afterwire_core::serving::Message;
use afterwire_model::{Recorded, Recorder};
use serde_json::json;

use super::{parsed, served};
use crate::support::assert_contains;

/// Lines `METHOD_AND_PATH?page=N … -> […]`, whose answers together are past the state's budget.
fn heavy_calls(method_and_path: &str, body: &str) -> String {
    let mut lines = String::new();
    for page in 0..48 {
        let items = Vec::from_iter((0..20_000).map(|index| [page * 20_000 + index]));
        lines.push_str(&format!(
            "{method_and_path}?page={page} {body}-> {}\n",
            json!(items)
        ));
    }
    lines
}

#[test]
fn the_heaviest_endpoint_is_only_replayed_and_the_others_keep_their_state() {
    let heavy = heavy_calls("GET /points", "");
    let mut app = served(&format!(
        "{heavy}GET /books -> [{{id:1}},{{id:2}}]\nGET /books/1 -> {{id:1}}"
    ));
    app.check("GET /books/2 -> {id:2}");
    app.check_replay(heavy.lines().last().unwrap());
    let refused = parsed(&app.send("GET /points?page=99"));
    assert_contains(&refused["error"]["message"], "too large");

    let description = parsed(&app.handle(Message::Describe));
    assert_eq!(
        description["coverage"]["reads"],
        json!({"state": 2, "recorded": 1, "recorded_reasons": {"too-large": 1}})
    );
    assert_contains(&description["warnings"][0], "bytes: GET /points. ");
}

#[test]
fn a_graphql_query_without_state_is_still_no_write() {
    let heavy = heavy_calls("POST /graphql", "{query:'query Points { points }'} ");
    let mut app = served(&heavy);
    let last = heavy.lines().last().unwrap();
    app.check_replay(last);
    app.check_replay(last);
}

#[test]
fn a_recorded_body_matches_in_any_order_of_members_but_not_of_items() {
    let mut app = served("POST /search {a:1,b:[2,3]} -> {hits:1}");
    app.check("POST /search {b:[2.0,3],a:1} -> {hits:1}");
    for body in ["{a:1,b:[3,2]}", "{a:'1',b:[2,3]}", "{b:1,a:[2,3]}", "{a:1}"] {
        assert_eq!(app.refusal(&format!("POST /search {body}")), "unknown-body");
    }
}

/// Learning from so many is left to the benchmark.
#[test]
fn a_hundred_thousand_small_calls_are_within_the_budget_of_a_model() {
    let mut recorder = Recorder::new(limits::MODEL_BYTES);
    for ordinal in 0..100_000 {
        let id = ordinal % 2000;
        let book = Json::parse(&format!(r#"{{"id": {id}, "title": "Book {id}"}}"#)).unwrap();
        let exchange = Recorded {
            ordinal,
            started: None,
            waited: Default::default(),
            tool: Some("get_book".into()),
            parameters: Default::default(),
            request: Request::new("GET", &format!("/books/{id}")),
            response: Response::json(200, book),
        };
        assert!(recorder.add(exchange).is_ok(), "call {ordinal} is refused");
    }
}
