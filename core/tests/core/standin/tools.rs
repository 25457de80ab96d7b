//! The endpoints as tools.

use afterwire_core::standin::Message;
use serde_json::Value;

use super::{App, OWN, parsed, served};
use crate::state::notation::{assert_has, value};
use crate::support::column;

const BOOKS: &str = "GET /books -> {data:[{id:1,title:'A'}]}
    GET /books?title=A -> {data:[{id:1,title:'A'}]}
    GET /books/1 -> {data:{id:1,title:'A'}}
    POST /books {data:{title:'B'}} -> 201 {data:{id:2,title:'B'}}
    GET /books/2 -> {data:{id:2,title:'B'}}
    POST /imports {} -> {}";

fn call(app: &mut App, name: &str, arguments: &str) -> Value {
    parsed(&app.handle(Message::Tool {
        name: name.to_owned(),
        arguments: value(arguments).to_string(),
        origin: OWN.to_owned(),
    }))
}

#[test]
fn there_is_a_tool_for_each_read_and_each_served_write() {
    let tools = served(BOOKS).tools();
    assert_eq!(
        column(&tools, "name"),
        value("['get_books','post_books','get_books_by_book_id']")
    );
    assert_has(
        &tools[1]["inputSchema"],
        "{required:['body'], properties:{body:{properties:{data:{required:['title'], properties:{title:{type:['string']}}}}}}}",
    );
}

#[test]
fn arguments_are_path_parameters_query_names_and_the_body() {
    let mut app = served(BOOKS);
    assert_has(
        &call(&mut app, "post_books", "{body:{data:{title:'a&b'}}}"),
        "{status:201, content_type:'application/json', source:'state'}",
    );
    assert_has(
        &call(&mut app, "get_books", "{title:'a&b'}"),
        "{body:{data:[{id:2}]}}",
    );
    assert_has(
        &call(&mut app, "get_books_by_book_id", "{book_id:2}"),
        "{body:{data:{title:'a&b'}}}",
    );
    assert_has(
        &call(&mut app, "get_books_by_book_id", "{book_id:'../books?'}"),
        "{status:501, source:'refused'}",
    );
    for (name, arguments) in [
        ("get_books_by_book_id", "{}"),
        ("get_books", "{other:1}"),
        ("post_imports", "{}"),
    ] {
        assert_has(
            &call(&mut app, name, arguments),
            "{error:{reason:'invalid-arguments'}}",
        );
    }
}

#[test]
fn past_the_discovery_budget_only_recordings_are_served() {
    let names: String = (0..4000)
        .map(|own| format!("{}{own}=1&", "n".repeat(250)))
        .collect();
    let mut app = served(&format!("{BOOKS}\nGET /books?{names} -> {{data:[]}}"));
    let description = parsed(&app.handle(Message::Describe));
    assert!(
        description["coverage"].is_null()
            && description["warnings"][0]
                .as_str()
                .unwrap()
                .contains("1048576 bytes")
    );
    app.check_replay("GET /books/1 -> {data:{id:1,title:'A'}}");
}
