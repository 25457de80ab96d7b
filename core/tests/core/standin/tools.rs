//! The endpoints as tools.

use afterwire_core::serving::Message;
use serde_json::Value;

use super::{App, OWN, parsed, served, served_by};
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
fn there_is_a_tool_for_each_endpoint() {
    let tools = served(BOOKS).tools();
    assert_eq!(
        column(&tools, "name"),
        value("['get_books','post_books','get_books_by_book_id','post_imports']")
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
        "{status:404, source:'estimate', estimated:['']}",
    );
    for (name, arguments) in [
        ("get_books_by_book_id", "{}"),
        ("get_books", "{other:1}"),
        ("post_exports", "{}"),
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

/// Fails for what model providers refuse in a schema.
#[track_caller]
fn assert_portable(schema: &Value) {
    let name_pattern = regex::Regex::new("^[a-zA-Z0-9_.-]{1,64}$").unwrap();
    assert!(schema.get("$schema").is_none(), "{schema}");
    if schema["type"].to_string().contains("array") {
        assert!(schema["items"].is_object(), "{schema}");
        assert_portable(&schema["items"]);
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        assert!(name_pattern.is_match(name), "{name}");
        assert_portable(property);
    }
}

#[test]
fn odd_names_are_listed_as_providers_take_them_and_are_taken_in_both_spellings() {
    let calls = "GET /kites -> [{id:1,tags:[]},{id:2,tags:[]}]
        GET /kites?page%5Bsize%5D=1 -> [{id:1,tags:[]}]
        GET /kites?$top=1 -> [{id:1,tags:[]}]
        GET /kites?top=2 -> [{id:1,tags:[]},{id:2,tags:[]}]
        POST /kites/search [{field:'id'}] -> []
        POST /kites {tags:['a'],'@type':'k'} -> 201 {id:3,tags:['a'],'@type':'k'}
        GET /kites/3 -> {id:3,tags:['a'],'@type':'k'}";
    for rules in ["standard", "extended"] {
        let mut app = served_by(calls, rules);
        for tool in app.tools().as_array().unwrap() {
            assert_portable(&tool["inputSchema"]);
        }
        for arguments in [
            "{page_size:1}",
            "{'page[size]':1}",
            "{top_2:1}",
            "{'$top':1}",
        ] {
            let result = call(&mut app, "get_kites", arguments);
            assert_eq!(
                result["body"],
                value("[{id:1,tags:[]}]"),
                "{rules}: {arguments}"
            );
        }
    }
}

#[test]
fn a_graphql_tool_takes_its_variables_or_a_whole_body() {
    let query =
        r#""operationName":"Book","query":"query Book($id: ID) { book(id: $id) { id title } }""#;
    let mut app = served(&format!(
        "POST /graphql {{{query},variables:{{id:'1'}}}} -> {{data:{{book:{{id:'1',title:'A'}}}}}}
         POST /graphql {{{query},variables:{{id:'2'}}}} -> {{data:{{book:{{id:'2',title:'B'}}}}}}"
    ));
    assert_has(
        &app.tools(),
        "[{name:'post_graphql_book', isReadOnly:true, inputSchema:{properties:{variables:{properties:{id:{type:['string']}}}}}}]",
    );
    for arguments in [
        "{variables:{id:'2'}}".to_owned(),
        format!("{{body:{{{query},variables:{{id:'2'}}}}}}"),
    ] {
        assert_has(
            &call(&mut app, "post_graphql_book", &arguments),
            "{body:{data:{book:{title:'B'}}}}",
        );
    }
}

#[test]
fn each_rpc_method_is_a_tool_and_the_one_tool_of_the_first_release_still_works() {
    let mut app = served(
        "POST /rpc {jsonrpc:'2.0',id:1,method:'book.list',params:{}} -> {jsonrpc:'2.0',id:1,result:[{id:1,title:'A'},{id:2,title:'B'}]}
         POST /rpc {jsonrpc:'2.0',id:2,method:'book.get',params:{id:1}} -> {jsonrpc:'2.0',id:2,result:{id:1,title:'A'}}",
    );
    assert_eq!(
        column(&app.tools(), "name"),
        value("['post_rpc_book_get','post_rpc_book_list']")
    );
    for (name, arguments) in [
        ("post_rpc_book_get", "{params:{id:2}}"),
        (
            "post_rpc",
            "{body:{jsonrpc:'2.0',id:7,method:'book.get',params:{id:2}}}",
        ),
    ] {
        assert_has(
            &call(&mut app, name, arguments),
            "{body:{result:{title:'B'}}}",
        );
    }
}

#[test]
fn an_odata_key_is_an_argument_and_the_tools_of_the_first_release_still_work() {
    let mut app = served(
        "GET /odata/Books?$top=9 -> {value:[{ID:1,title:'A'},{ID:2,title:'B'},{ID:3,title:'C'}]}
         GET /odata/Books(1) -> {ID:1,title:'A'}
         GET /odata/Books(2) -> {ID:2,title:'B'}
         GET /odata/Books(3) -> {ID:3,title:'C'}",
    );
    for (name, arguments) in [
        ("get_odata_books_by_id", "{ID:3}"),
        ("get_odata_books_3", "{}"),
    ] {
        assert_has(&call(&mut app, name, arguments), "{body:{title:'C'}}");
    }
}
