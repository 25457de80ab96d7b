//! The shapes of read plans, and each reason for having none.

use super::notation::{assert_has, state};

const UUIDS: [&str; 2] = [
    "0b48f927-e09b-4967-b1ef-0e848f5bfee1",
    "5f47676c-3468-49dc-99ea-33eff19f91e1",
];

#[test]
fn an_item_plan_has_its_fields_and_its_envelope() {
    let state = state(
        "GET /books/1 -> {ok:true, data:{id:1, title:'A', note:'n'}}
         GET /books/2 -> {ok:true, data:{id:2, title:'B'}}",
    );
    let plan = "{shape:'item', pointer:'/data', fields:['id','title','note'], required_fields:['id','title'], envelope_ordinal:0, checked_record_ordinals:[0,1]}";
    assert_has(state.read("get_books_by_id"), plan);
}

#[test]
fn what_each_response_mints_is_no_part_of_the_envelope() {
    let [a, b] = UUIDS;
    let minting = format!(
        "GET /books/1 -> {{trace:'{a}', at:'@0Z', data:{{id:1}}}}
         GET /books/1 -> {{trace:'{b}', at:'@1Z', data:{{id:1}}}}
         GET /books/2 -> {{trace:'{a}', at:'@2Z', data:{{id:2}}}}
         GET /now -> {{at:'@3Z', zone:'UTC'}}
         GET /now -> {{at:'@4Z', zone:'UTC'}}"
    );
    assert_has(
        state(&minting).read("get_books_by_id"),
        "{shape:'item', per_response_members:['trace','at']}",
    );
    assert_has(
        state(&minting).read("get_now"),
        "{shape:'document', per_response_members:['at']}",
    );

    let steady_elsewhere =
        format!("{minting}\nGET /a -> {{trace:'{a}'}}\nGET /a -> {{trace:'{a}'}}");
    assert_has(
        state(&steady_elsewhere).read("get_books_by_id"),
        "{reason:'envelope-varies'}",
    );
}

#[test]
fn a_list_has_all_members_only_if_nothing_in_it_says_otherwise() {
    let membership = |query: &str, rest: &str| {
        state(&format!(
            "GET /books{query} -> {{data:[{{id:1}},{{id:2}}]{rest}}}"
        ))
        .read("get_books")["membership"]
            .clone()
    };
    for (query, rest) in [
        ("", ""),
        ("?limit=50&page=1", ",total:2"),
        (
            "",
            ",unread_count:0,total_amount:9,learn_more_url:'/',total_pages:1,per_page:50,has_more:false,next:null",
        ),
    ] {
        assert_eq!(membership(query, rest), "all", "{query} {rest}");
    }
    for rest in [
        ",total:3",
        ",count:'3'",
        ",pageInfo:{totalRows:3}",
        ",numberOfElements:3",
        ",has_more:true",
        ",next:'/b'",
        ",nextPageToken:'x'",
    ] {
        assert_eq!(membership("", rest), "recorded", "{rest}");
    }
    assert_eq!(membership("?shelf=a", ""), "recorded");
}

#[test]
fn a_line_that_lists_everything_is_named_and_a_counter_follows_the_list() {
    let state = state(
        "GET /books?odd=1 -> {count:1, data:[{id:1}]}\nGET /books -> {count:2, data:[{id:1},{id:2}]}",
    );
    assert_has(
        state.read("get_books"),
        "{membership:'recorded', all_record_ordinals:[1], counters:['/count']}",
    );
}

#[test]
fn a_document_is_the_latest_value_of_its_one_path() {
    let state = state("GET /settings -> {theme:'dark'}\nGET /settings -> {theme:'light'}");
    assert_has(
        &state.0,
        "{documents:[{path:'/settings', value:{theme:'light'}}], views:[{shape:'document', checked_record_ordinals:[1]}]}",
    );
}

#[test]
fn a_line_that_shows_another_form_is_projected() {
    let expanded = state(
        "GET /books -> [{id:1,author:7}]
         GET /books?limit=5 -> [{id:1,author:7}]
         GET /books?expand=author -> [{id:1,author:{id:7}}]",
    );
    let plan = "{shape:'list', checked_record_ordinals:[0,1], projected_record_ordinals:[2], projected_query_keys:[{name:'expand',value:'author'}]}";
    assert_has(expanded.read("get_books"), plan);

    let reduced = state(
        "GET /books?full=1 -> [{id:1,text:'t'}]
         GET /books?full=1&limit=5 -> [{id:1,text:'t'}]
         GET /books -> [{id:1}]",
    );
    assert_has(
        reduced.read("get_books"),
        "{projected_query_keys:[{name:'full',absent:true}]}",
    );
}

#[test]
fn a_tool_without_a_plan_says_why() {
    let rendered = format!("GET /books -> {{n:[{}0]}}", "1e15,".repeat(20_000));
    let long = format!("GET /books -> {{n:'{}'}}", "x".repeat(256 * 1024));
    for (calls, reason) in [
        ("POST /books/search {q:'a'} -> [{id:1}]", "query-body"),
        (
            "GET /a -> [{id:1}]\nPOST /books {ids:[1]} -> [{id:1}]",
            "query-body",
        ),
        ("GET /books -> 500 {}", "no-init-recording"),
        ("GET /books -> {n:9007199254740993}", "body-unusable"),
        ("GET /books -> {__proto__:1}", "body-unusable"),
        ("GET /books -> {cut:", "body-unusable"),
        (&long, "body-unusable"),
        ("GET /books/1 -> {title:'A'}", "no-identity"),
        (
            "GET /books/1/cover -> {n:1}\nGET /books/2/cover -> {n:2}",
            "path-varies",
        ),
        (
            "GET /books?a=1 -> {n:1}\nGET /books?a=2 -> {n:2}",
            "query-varies",
        ),
        (&rendered, "rendered-oversize"),
        (
            "GET /books/1 -> {v:8,data:{id:1}}\nGET /books/2 -> {v:9,data:{id:2}}",
            "envelope-varies",
        ),
        (
            "GET /books -> {n:1}\nPOST /a {} -> {}\nGET /books -> {n:2}",
            "fields-differ",
        ),
        (
            "GET /books/1 -> {id:1}\nGET /books -> [{id:1}]\nGET /books?twice -> [{id:1},{id:1}]",
            "list-differs",
        ),
    ] {
        let views = state(calls).0["views"].take();
        let is_it = |own: &serde_json::Value| own["shape"] == "recorded" && own["reason"] == reason;
        assert!(
            views.as_array().unwrap().iter().any(is_it),
            "{reason}: {views}"
        );
    }
}
