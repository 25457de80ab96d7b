//! The effects of writes, and the rules for what an update changes.

use serde_json::Value;

use super::notation::{State, assert_has, state, value};
use crate::standin::served_by;

/// Book 1 with these fields, then each write, which answers with its fields and is read back.
fn calls(held: &str, writes: &[(&str, &str)]) -> String {
    let writes = writes.iter().map(|(write, fields)| {
        format!("{write} -> {{id:1,{fields}}}\nGET /books/1 -> {{id:1,{fields}}}\n")
    });
    format!(
        "GET /books/1 -> {{id:1,{held}}}\n{}",
        writes.collect::<String>()
    )
}

fn only(state: &State) -> &Value {
    &state.0["writes"][0]
}

#[track_caller]
fn rules(held: &str, writes: &[(&str, &str)]) -> Value {
    let state = state(&calls(held, writes));
    assert_eq!(only(&state)["served"], true, "{}", only(&state));
    state.rules(only(&state)["tool"].as_str().unwrap())
}

fn reason(held: &str, writes: &[(&str, &str)]) -> Value {
    only(&state(&calls(held, writes)))["reason"].clone()
}

#[test]
fn the_effect_goes_by_the_method_and_the_path() {
    for (write, effect) in [
        ("POST /books {a:1}", "create"),
        ("PUT /books/1 {a:1}", "update"),
        ("PATCH /books/1 {a:1}", "update"),
        ("POST /books/1 {a:1}", "update"),
        ("POST /books/1/lend {a:1}", "update"),
        ("PATCH /books {id:1,a:1}", "update"),
        ("DELETE /books/1", "delete"),
        ("DELETE /books {ids:[1]}", "delete"),
        ("PUT /settings {a:1}", "document"),
        ("DELETE /books", "none"),
        ("POST /books/1/loans/now {a:1}", "none"),
    ] {
        let state = state(&format!(
            "GET /books -> [{{id:1,a:0}}]\nGET /settings -> {{a:0}}\n{write} -> {{}}"
        ));
        assert_eq!(only(&state)["effect"], effect, "{write}");
        assert_eq!(
            only(&state)["reason"] == "no-state-target",
            effect == "none"
        );
    }
}

#[test]
fn a_patch_echoes_any_of_its_members_and_a_put_requires_the_first_ones() {
    let writes = |method: &str| {
        state(&calls(
            "a:0,b:0",
            &[
                (&format!("{method} /books/1 {{a:1}}"), "a:1,b:0"),
                (&format!("{method} /books/1 {{a:1,b:2}}"), "a:1,b:2"),
            ],
        ))
    };
    assert_has(
        only(&writes("PATCH")),
        "{served:true, body:{members:['a','b'],required:[]}, fields:[{rule:'echo'},{rule:'echo'}]}",
    );
    assert_has(only(&writes("PUT")), "{served:true, body:{required:['a']}}");
}

#[test]
fn a_whole_object_save_may_send_back_its_clock_and_its_slug_in_either_order() {
    let held = "title:'A b',slug:'a-b',at:'2020-01-01T00:00:00Z'";
    let same = (
        "PUT /books/1 {title:'A b',slug:'a-b',at:'2020-01-01T00:00:00Z'}",
        "title:'A b',slug:'a-b',at:'@1Z'",
    );
    let renamed = (
        "PUT /books/1 {title:'C d',slug:'a-b',at:'@1Z'}",
        "title:'C d',slug:'c-d',at:'@3Z'",
    );
    let expected = "{title:{rule:'echo'}, slug:{rule:'slug',member:'title'}, at:{rule:'clock'}}";
    assert_has(&rules(held, &[same, renamed]), expected);

    let first = (
        "PUT /books/1 {title:'C d',slug:'a-b',at:'2020-01-01T00:00:00Z'}",
        "title:'C d',slug:'c-d',at:'@3Z'",
    );
    let in_its_second = (
        "PUT /books/1 {title:'C d',slug:'c-d',at:'@3Z'}",
        "title:'C d',slug:'c-d',at:'@3Z'",
    );
    assert_has(&rules(held, &[first, in_its_second]), expected);
}

#[test]
fn an_earlier_save_must_reproduce_a_slug_that_is_learned_later() {
    let writes = [
        (
            "PUT /books/1 {title:'A',slug:'own'}",
            "title:'A',slug:'own'",
        ),
        ("PUT /books/1 {title:'B',slug:'x'}", "title:'B',slug:'b'"),
    ];
    assert_has(
        only(&state(&calls("title:'',slug:''", &writes))),
        "{fields:[{rule:'echo'},{rule:'echo'}], reason:'contradicted'}",
    );
}

#[test]
fn a_member_that_is_stored_otherwise_is_fixed() {
    let calls = calls(
        "color:'red'",
        &[("PATCH /books/1 {color:'#00f'}", "color:'blue'")],
    );
    assert_has(
        only(&state(&calls)),
        "{served:true, body:{fixed:{color:'#00f'}}, fields:[{rule:'constant',value:'blue'}]}",
    );
    assert_eq!(
        served_by(&calls, "standard").refusal("PATCH /books/1 {color:'#0f0'}"),
        "unknown-body"
    );
}

#[test]
fn each_field_that_changes_unsent_has_a_rule() {
    let rules = rules(
        "title:'A',at:null,meta:{v:1,at:null},rev:4,slug:'a',etag:'x1',updatedBy:null,state:'draft',label:'A (1)'",
        &[(
            "PATCH /books/1 {title:'B c',publish:true}",
            "title:'B c',at:'@1Z',meta:{v:1,at:'@1Z'},rev:5,slug:'b-c',etag:'9f8e7d6c5b4a',updatedBy:{id:3},state:'live',label:'B c (1)'",
        )],
    );
    let expected = "{at:{rule:'clock'}, meta:{rule:'nested-clock'}, rev:{rule:'increment'}, slug:{rule:'slug'}, etag:{rule:'unique'},
        updatedBy:{rule:'stamp'}, state:{rule:'derived',member:'publish'}, label:{rule:'composed'}}";
    assert_has(&rules, expected);
}

#[test]
fn a_reference_follows_its_member_and_stays_when_that_names_the_same_entity() {
    let writes = [
        ("PATCH /books/1 {shelfId:8}", "shelf:{id:8,name:'Low'}"),
        ("PATCH /books/1 {shelfId:8}", "shelf:{id:8,name:'Low'}"),
    ];
    let calls = format!(
        "GET /shelves -> [{{id:7,name:'Top'}},{{id:8,name:'Low'}}]\n{}",
        calls("shelf:{id:7,name:'Old'}", &writes)
    );
    let mut app = served_by(&calls, "standard");
    app.check("PATCH /books/1 {shelfId:7} -> {id:1,shelf:{id:7,name:'Old'}}");
    app.check("PATCH /books/1 {shelfId:8} -> {id:1,shelf:{id:8,name:'Low'}}");
}

#[test]
fn any_other_change_is_unexplained_and_a_rule_must_hold_for_every_call() {
    assert_eq!(
        reason("a:0,words:3", &[("PATCH /books/1 {a:1}", "a:1,words:9")]),
        "unexplained-change"
    );
    assert_eq!(
        reason(
            "a:0,rev:1",
            &[
                ("PATCH /books/1 {a:1}", "a:1,rev:2"),
                ("PATCH /books/1 {a:2}", "a:2,rev:2")
            ]
        ),
        "unexplained-change"
    );
    assert_eq!(
        reason(
            "a:0,by:'x'",
            &[
                ("PATCH /books/1 {a:1}", "a:1,by:'y'"),
                ("PATCH /books/1 {a:2}", "a:2,by:'z'")
            ]
        ),
        "unexplained-change"
    );
}

#[test]
fn an_action_is_served_once_a_call_found_it_already_set() {
    let lend = ("POST /books/1/lend", "lent:true");
    assert_eq!(reason("lent:false", &[lend]), "unconfirmed");
    assert_eq!(
        rules("lent:false", &[lend, lend]),
        value("{lent:{field:'lent',rule:'set',value:true}}")
    );
    assert_eq!(
        reason("lent:false", &[lend, ("POST /books/1/lend", "lent:false")]),
        "unexplained-change"
    );
}

#[test]
fn a_write_is_served_only_with_the_query_of_its_first_call() {
    let mut app = served_by(
        &calls("a:0", &[("PATCH /books/1?force=1 {a:1}", "a:1")]),
        "standard",
    );
    app.check("PATCH /books/1 {a:2} -> {id:1,a:2}");
    assert_eq!(app.refusal("PATCH /books/1?force=0 {a:3}"), "unknown-query");
    assert_has(
        &app.tools()[1],
        "{inputSchema:{required:['id','force','body']}}",
    );
}

#[test]
fn a_write_at_the_collection_changes_each_entity_that_it_names() {
    let mut app = served_by(
        "GET /books -> [{id:1,a:0},{id:2,a:0},{id:3,a:0}]
         PATCH /books [{id:1,a:1}] -> [{id:1,a:1}]
         GET /books -> [{id:1,a:1},{id:2,a:0},{id:3,a:0}]
         DELETE /books {ids:[2,3]} -> {deleted:2}
         GET /books -> [{id:1,a:1}]",
        "standard",
    );
    app.check("PATCH /books [{id:2,a:5},{id:3,a:6}] -> [{id:2,a:5},{id:3,a:6}]");
    app.refusal("DELETE /books {ids:[1,9]}");
    app.check("DELETE /books {ids:[2]} -> {deleted:1}");
    app.check("GET /books -> [{id:1,a:0},{id:3,a:6}]");
}

#[test]
fn a_document_is_written_like_an_entity() {
    let mut app = served_by(
        "GET /settings -> {theme:'dark',rev:1}
         PUT /settings {theme:'light'} -> 204
         GET /settings -> {theme:'light',rev:2}",
        "standard",
    );
    app.check("PUT /settings {theme:'blue'} -> 204");
    app.check("GET /settings -> {theme:'blue',rev:2}");
}

#[test]
fn a_member_that_is_stored_nowhere_keeps_its_first_value() {
    let writes = [
        ("PATCH /books/1 {a:1,note:'x'}", "a:1"),
        ("PATCH /books/1 {a:2,note:'y'}", "a:2"),
    ];
    assert_has(
        only(&state(&calls("a:0", &writes))),
        "{body:{fixed:{note:'x'}}}",
    );
}

#[test]
fn only_a_field_that_names_a_person_is_a_stamp() {
    for field in ["user_count", "sort_by"] {
        assert_eq!(
            reason(
                &format!("a:0,{field}:5"),
                &[("PATCH /books/1 {a:1}", &format!("a:1,{field}:9"))]
            ),
            "unexplained-change"
        );
    }
}

#[test]
fn a_rule_must_hold_however_late_the_call() {
    let revisions = (2..60).chain([90]).map(|rev| {
        (
            format!("PATCH /books/1 {{a:{}}}", -rev),
            format!("a:{},rev:{rev}", -rev),
        )
    });
    let writes: Vec<_> = revisions.collect();
    assert_eq!(
        reason(
            "a:0,rev:1",
            &Vec::from_iter(writes.iter().map(|(write, fields)| (&**write, &**fields)))
        ),
        "unexplained-change"
    );
}

#[test]
fn what_a_list_always_shows_otherwise_is_no_change() {
    let state = state(
        "GET /books -> [{id:1,a:0,text:'sh'}]
         GET /books/1 -> {id:1,a:0,text:'long'}
         PATCH /books/1 {a:1} -> 204
         GET /books -> [{id:1,a:1,text:'sh'}]",
    );
    assert_eq!(only(&state)["served"], true);
}
