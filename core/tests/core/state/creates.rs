//! The rules for the fields of a new entity, and how later creates widen them.

use serde_json::Value;

use super::notation::{assert_has, state, value};
use crate::standin::served_by;

const UUIDS: [&str; 2] = [
    "0b48f927-e09b-4967-b1ef-0e848f5bfee1",
    "5f47676c-3468-49dc-99ea-33eff19f91e1",
];

/// The rules of one create, at call 1, after a list of `held`.
#[track_caller]
fn rules(held: &str, sent: &str, created: &str) -> Value {
    state(&format!(
        "GET /books -> [{held}]\nPOST /books {sent} -> 201 {created}"
    ))
    .rules("post_books")
}

#[test]
fn an_identity_is_generated_in_the_shape_that_it_has() {
    for (id, shape) in [
        ("7", "sequence"),
        (&*format!("'{}'", UUIDS[0]), "uuid"),
        ("'bk_9x2Kq7'", "token"),
    ] {
        assert_has(
            &rules("{id:1,n:0}", "{n:1}", &format!("{{id:{id},n:1}}")),
            &format!("{{id:{{rule:'identity',shape:'{shape}'}}}}"),
        );
    }
    assert_has(
        &rules("{id:'a',n:0}", "{id:'b',n:1}", "{id:'b',n:1}"),
        "{id:{rule:'echo'}}",
    );
}

#[test]
fn a_member_is_echoed_sorted_copied_or_slugged_and_all_else_is_constant() {
    let rules = rules(
        "{id:1,title:'',tags:[],label:'',short:'',slug:'',state:''}",
        "{title:'War & Peace', tags:['b','B','a'], code:'xy'}",
        "{id:2, title:'War & Peace', tags:['B','a','b'], label:'War & Peace', short:'XY', slug:'war-peace', state:'new'}",
    );
    let expected = "{title:{rule:'echo',sorted:null}, tags:{rule:'echo',sorted:true}, label:{rule:'copy',member:'title'},
        short:{rule:'constant'}, slug:{rule:'slug',member:'title'}, state:{rule:'constant',value:'new'}}";
    assert_has(&rules, expected);
}

#[test]
fn a_value_of_the_path_is_stored() {
    let state = state(
        "GET /shelves/7/books -> [{id:1,shelf:7}]\nPOST /shelves/7/books {} -> 201 {id:2,shelf:7}",
    );
    assert_has(
        &state.0["writes"][0]["fields"][1],
        "{field:'shelf',rule:'path',segment:1}",
    );
}

#[test]
fn a_clock_is_within_ten_minutes_and_keeps_its_format() {
    let rules = rules(
        "{id:1,a:0,b:0,c:0,d:0}",
        "{}",
        "{id:2, a:'@1.120Z', b:'2026-01-05 10:05:00+01:00', c:'2026-01-05T09:10:11Z', d:{v:1,at:{made:'@1Z'}}}",
    );
    let expected = "{a:{rule:'clock',format:{fraction:3,zone:'Z',trimmed:false}}, b:{format:{separator:' ',zone:'+01:00'}},
        c:{rule:'constant'}, d:{rule:'nested-clock'}}";
    assert_has(&rules, expected);
}

#[test]
fn a_clock_is_trimmed_where_its_widths_differ_and_none_ends_in_zero() {
    let formats = |held: &str| {
        rules(
            &format!("{{id:1,a:'2025-01-01T00:00:00.{held}Z',b:null,c:null}}"),
            "{}",
            "{id:2,a:'@1.1234Z',b:'@1.123Z',c:'@1.120Z'}",
        )
    };
    assert_has(
        &formats("123456"),
        "{a:{format:{trimmed:true,fraction:6}}, b:{format:{trimmed:true,fraction:6}}, c:{format:{trimmed:false}}}",
    );
    assert_has(
        &formats("123450"),
        "{a:{format:{trimmed:false}}, b:{format:{trimmed:false}}}",
    );
}

#[test]
fn a_sequence_is_one_past_the_largest_of_the_collection_or_of_the_type() {
    let state = state(
        "GET /shelves/1/books -> [{id:1,rank:1,serial:10,gap:1}]
         GET /shelves/2/books -> [{id:2,rank:1,serial:20,gap:2},{id:3,rank:2,serial:30,gap:3}]
         POST /shelves/1/books {} -> 201 {id:4,rank:2,serial:31,gap:9}",
    );
    let rules = state.rules(state.0["writes"][0]["tool"].as_str().unwrap());
    assert_has(
        &rules,
        "{rank:{rule:'sequence',scope:'collection'}, serial:{rule:'sequence',scope:'type'}, gap:{rule:'constant'}}",
    );
}

#[test]
fn a_unique_value_is_one_that_no_entity_holds() {
    let [a, b] = UUIDS;
    let rules = rules(
        &format!("{{id:1,uid:'{a}',owner:'{a}',key:'x',at:1000000000001,n:5}}"),
        "{}",
        &format!(
            "{{id:2,uid:'{b}',owner:'{a}',key:'q8Zr41xWp0',at:1000000000777,n:1000000000777}}"
        ),
    );
    let expected = "{uid:{rule:'unique',shape:'uuid'}, owner:{rule:'constant'}, key:{shape:'token'}, at:{shape:'integer',digits:13}, n:{rule:'constant'}}";
    assert_has(&rules, expected);
}

#[test]
fn a_template_is_text_around_a_generated_value() {
    let rules = rules("{id:1,url:'/books/1'}", "{}", "{id:2,url:'/v2/books/2'}");
    assert_has(
        &rules,
        "{url:{rule:'template',parts:[{text:'/v2/books/'},{field:'id'}]}}",
    );
}

#[test]
fn a_composed_string_needs_a_witness_and_no_entity_that_spells_it_otherwise() {
    let rule = |held: &str| {
        rules(
            held,
            "{title:'Big Sur'}",
            "{id:9,title:'Big Sur',at:'@1Z',path:'/2026/01/05/big-sur.html'}",
        )["path"]
            .take()
    };
    let witness = "{id:1,title:'On Ice',at:'2024-02-03T04:05:06Z',path:'/2024/02/03/on-ice.html'}";
    assert_has(
        &rule(witness),
        "{rule:'composed',parts:[{text:'/'},{calendar:['at','%Y/%m/%d']},{text:'/'},{slug:'title'},{text:'.html'}]}",
    );
    assert_eq!(
        rule(&format!("{witness},{{id:2,title:'B',at:'@0Z',path:'/b'}}"))["rule"],
        "constant"
    );
    assert_eq!(rule("")["rule"], "constant");
}

#[test]
fn a_text_that_two_members_could_have_made_is_not_composed() {
    let rules = rules(
        "{id:1,a:'x',b:'x',both:'<x>'}",
        "{a:'y',b:'y'}",
        "{id:5,a:'y',b:'y',both:'<y>'}",
    );
    assert_eq!(rules["both"]["rule"], "constant");
}

#[test]
fn an_item_read_lends_what_the_answer_lacks_and_then_confirms_nothing() {
    let calls = "GET /books -> [{id:1,at:'@0.000001Z',n:0}]
        GET /books/1 -> {id:1,at:'@0.000001Z',n:0}
        POST /books {} -> 201 {id:2,at:'@2.123456789Z'}
        GET /books/2 -> {id:2,at:'@2.123457Z',n:5}";
    assert_has(
        state(calls).write("post_books"),
        "{observation:{read:3}, reason:'unconfirmed', fields:[{field:'id'},{format:{fraction:6}},{field:'n'}]}",
    );

    let listed = format!(
        "{calls}\nGET /books -> [{{id:1,at:'@0.000001Z',n:0}},{{id:2,at:'@2.123457Z',n:5}}]"
    );
    let mut app = served_by(&listed, "standard");
    app.check("POST /books {} -> 201 {id:2,at:'2026-01-05T09:00:41.000000000Z'}");
    app.check("GET /books/2 -> {id:2,at:'2026-01-05T09:00:41.000000Z',n:5}");
}

#[test]
fn an_item_read_that_disagrees_and_any_list_still_check_the_create() {
    let calls = |read: &str| {
        state(&format!(
            "GET /books -> []\nGET /books/1 -> 404\nPOST /books {{a:1}} -> 201 {{id:2,a:1}}\n{read}"
        ))
    };
    assert_has(
        calls("GET /books -> [{id:2,a:1,n:5}]").write("post_books"),
        "{served:true, observation:{read:3}, checked_record_ordinals:[3]}",
    );

    let disagreeing = state(
        "GET /books/1 -> {id:1,a:0}\nPOST /books {a:1} -> 201 {id:2,a:1}\nGET /books/2 -> {id:2,a:9}",
    );
    assert_has(
        disagreeing.write("post_books"),
        "{reason:'contradicted', contradicted_by:2}",
    );
}

const SHELVED: &str = "GET /shelves -> [{id:7,name:'Top',size:3},{id:8,name:'Low',size:4}]
    GET /books -> []
    POST /books {title:'A',shelfId:7} -> 201 {id:1,title:'A',shelf:{id:7,name:'Top'}}
    POST /books {title:'B'} -> 201 {id:2,title:'B'}";

#[test]
fn a_reference_is_looked_up_and_is_absent_without_its_member() {
    let calls = format!(
        "{SHELVED}\nGET /books -> [{{id:1,title:'A',shelf:{{id:7,name:'Top'}}}},{{id:2,title:'B'}}]"
    );
    assert_has(
        &state(&calls).rules("post_books"),
        "{shelf:{rule:'reference',member:'shelfId',type:'shelves',fields:['id','name']}}",
    );
    let mut app = served_by(&calls, "standard");
    app.check("POST /books {title:'C',shelfId:8} -> 201 {id:1,title:'C',shelf:{id:8,name:'Low'}}");
    app.check("POST /books {title:'D'} -> 201 {id:2,title:'D'}");
    assert_eq!(
        app.refusal("POST /books {title:'E',shelfId:9}"),
        "unknown-body"
    );
}

#[test]
fn a_reference_that_is_not_the_entity_is_an_unexplained_change() {
    for later in [
        "{title:'C',shelfId:8} -> 201 {id:3,title:'C',shelf:{id:8,name:'Other'}}",
        "{title:'C'} -> 201 {id:3,title:'C',shelf:{id:7,name:'Top'}}",
    ] {
        assert_eq!(
            state(&format!("{SHELVED}\nPOST /books {later}")).write("post_books")["reason"],
            "unexplained-change"
        );
    }
}

#[test]
fn an_identity_that_two_collections_hold_teaches_no_reference() {
    let state = state(
        "GET /rooms/1/shelves -> [{id:7,name:'Top'}]
         GET /rooms/2/shelves -> [{id:7,name:'Top'}]
         GET /books -> []
         POST /books {shelfId:7} -> 201 {id:1,shelfId:7,shelf:{id:7,name:'Top'}}",
    );
    assert_eq!(state.rules("post_books")["shelf"]["rule"], "constant");
}

const WIDENED: &str = "GET /books -> []
    POST /books {title:'A',tags:['a','b'],year:1} -> 201 {id:1,title:'A',tags:['a','b'],year:1,note:''}
    POST /books {title:'B',tags:['d','c'],note:'n'} -> 201 {id:2,title:'B',tags:['c','d'],year:0,note:'n'}";

#[test]
fn a_later_create_that_agrees_widens_the_plan() {
    let state = state(WIDENED);
    assert_has(
        &state.write("post_books")["body"],
        "{members:['title','tags','year','note'], required:['title','tags'], defaults:{year:0,note:''}}",
    );
    assert_eq!(state.rules("post_books")["tags"]["sorted"], true);
}

#[test]
fn a_later_create_that_disagrees_leaves_the_plan_and_another_default_voids_it() {
    let plan = |later: &str| {
        state(&format!("{WIDENED}\nPOST /books {later}"))
            .write("post_books")
            .clone()
    };
    let unsorted = plan(
        "{title:'C',tags:['f','e'],isbn:1} -> 201 {id:3,title:'C',tags:['f','e'],year:0,note:'',isbn:1}",
    );
    assert_eq!(unsorted["body"], state(WIDENED).write("post_books")["body"]);
    assert_eq!(
        plan("{title:'C',tags:[]} -> 201 {id:3,title:'C',tags:[],year:5,note:''}")["reason"],
        "unexplained-change"
    );
}

#[test]
fn a_body_may_wrap_its_object_in_an_array_of_one() {
    for (sent, envelope) in [("[{a:1}]", "/0"), ("{books:[{a:1}]}", "/books/0")] {
        let state = state(&format!(
            "GET /books -> [{{id:1,a:0}}]\nPOST /books {sent} -> 201 {{books:[{{id:2,a:1}}]}}"
        ));
        assert_eq!(
            (
                &state.write("post_books")["body"]["envelope"],
                &state.rules("post_books")["a"]["rule"]
            ),
            (&envelope.into(), &"echo".into())
        );
    }
}

#[test]
fn a_new_entity_goes_where_the_recorded_order_puts_it_or_else_last() {
    let insert = |held: &str| {
        state(&format!(
            "GET /books -> [{held}]\nPOST /books {{}} -> 201 {{id:9,t:'x'}}"
        ))
        .write("post_books")["insert"]
            .clone()
    };
    assert_eq!(
        insert("{id:3,t:'b'},{id:2,t:'c'},{id:1,t:'a'}"),
        value("{position:'sorted',field:'id',descending:true}")
    );
    assert_eq!(
        insert("{id:2,t:'a'},{id:3,t:'b'},{id:1,t:'c'}"),
        value("{position:'sorted',field:'t',descending:false}")
    );
    assert_eq!(
        insert("{id:2,t:'b'},{id:3,t:'a'},{id:1,t:'c'}"),
        value("{position:'last'}")
    );
}
