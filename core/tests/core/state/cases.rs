//! The standard rules at their edges, on the captures in `fixtures/cases/rules`.

use serde_json::Value;

use super::notation::{State, assert_has, state};
use crate::support::{items, read_fixture};

fn state_of_case(name: &str) -> State {
    State::of(
        &read_fixture(&format!("cases/rules/{name}.har")),
        "standard",
    )
}

/// The name and the role of each parameter of the first read plan.
fn roles(state: &State) -> Vec<(&str, &str)> {
    let parameters = items(&state.0["views"][0]["query"]["parameters"]);
    let texts = parameters
        .iter()
        .map(|parameter| [&parameter["name"], &parameter["role"]].map(Value::as_str));
    texts
        .map(|[name, role]| (name.unwrap(), role.unwrap()))
        .collect()
}

#[test]
fn a_sequence_is_one_past_the_largest_of_its_collection_or_of_its_type() {
    for scope in ["collection", "type"] {
        let state = state_of_case(&format!("sequence-in-{scope}"));
        let create = &state.0["writes"][0];
        let num = items(&create["fields"])
            .iter()
            .find(|rule| rule["field"] == "num");
        assert_has(
            num.unwrap(),
            &format!("{{rule:'sequence', scope:'{scope}'}}"),
        );
        assert_eq!(create["served"], true);
    }
}

#[test]
fn a_delete_requires_each_member_that_its_first_call_sent() {
    let state = state_of_case("delete-with-body");
    assert_has(
        &state.0["writes"][0],
        "{served:true, body:{required:['confirm']}}",
    );
}

#[test]
fn a_search_that_is_answered_with_201_is_no_write() {
    let state = state_of_case("search-answered-201");
    assert_has(
        &state.0,
        "{writes:[], entities:[{id:'1'},{id:'2'},{id:'3'}]}",
    );
}

#[test]
fn an_item_straight_under_the_base_does_not_join_the_roots_beside_it() {
    let state = state_of_case("root-beside-item");
    assert_has(
        state.read("get_books"),
        "{shape:'list', checked_record_ordinals:[3]}",
    );
}

#[test]
fn a_line_of_seven_parameters_is_explained_as_one_of_four_is() {
    let four = state_of_case("four-parameters");
    let seven = state_of_case("seven-parameters");
    assert_eq!(roles(&four), roles(&seven)[..4]);
    assert_eq!(roles(&seven).len(), 7);
}

#[test]
fn a_line_of_twelve_parameters_is_explained_where_each_filter_leaves_something_out() {
    let names = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"];
    let book = |id: usize| {
        let fields = names
            .iter()
            .enumerate()
            .map(|(index, name)| format!("{name}:'{}'", if index == id { "no" } else { "yes" }));
        format!("{{id:{id},{}}}", Vec::from_iter(fields).join(","))
    };
    let books = Vec::from_iter((0..14).map(book));
    let filters = names.map(|name| format!("{name}=yes")).join("&");
    // Pages count from 0 here, which is the second guess for the first parameter.
    let state = state(&format!(
        "GET /books -> [{}]
         GET /books?page=1&size=2&{filters} -> [{}]",
        books.join(","),
        books[12..].join(",")
    ));
    let roles = roles(&state);
    assert_eq!(
        roles[..3],
        [("page", "page"), ("size", "limit"), ("a", "filter")]
    );
    assert_eq!(roles.len(), 12);
}

#[test]
fn the_write_clock_is_the_end_of_the_last_record_that_has_a_time() {
    let state = state_of_case("record-without-time");
    assert_has(
        &state.0,
        "{timeline:'record-order', write_clock:'2026-03-01T12:00:16Z'}",
    );
}
