//! What a stand-in says of itself under the extended rules: its coverage, and the views.

use afterwire_core::serving::{Coverage, Message};
use serde_json::{Value, json};

use super::{parsed, served};
use crate::state::notation::{assert_has, capture};
use crate::support::view;

const CASUAL_VISIT: &str =
    "GET /books?page=1 -> {total:5,data:[{id:1,title:'A',score:17},{id:2,title:'B',score:4}]}
    GET /books/1 -> {id:1,title:'A',score:17}
    GET /settings -> {theme:'dark'}
    POST /books {title:'C'} -> 201 {id:6,title:'C',score:52}
    POST /books {title:'D'} -> 201 {id:7,title:'D',score:9}
    GET /books/7 -> {id:7,title:'D',score:9}
    POST /imports {} -> 202";

fn result(kind: &str) -> Value {
    let evidence = view(
        capture(CASUAL_VISIT),
        json!({"kind": kind, "rules": "extended"}),
    );
    evidence.unwrap()["normalized_result"].take()
}

#[test]
fn each_operation_has_what_is_proved_what_is_estimated_and_one_thing_to_record() {
    let coverage: Coverage = serde_json::from_value(result("environment-coverage")).unwrap();
    let described = parsed(&served(CASUAL_VISIT).handle(Message::Describe));
    assert_eq!(json!(coverage), described["coverage"]);

    let operation = |label: &str| {
        let mut operations = coverage.operations.iter();
        operations
            .find(|operation| operation.operation == label)
            .unwrap()
    };
    let create = operation("POST /books");
    assert!(create.proved[0].contains("`title`"), "{create:?}");
    assert_eq!(create.estimated[0], "the field `score`");
    assert_eq!(operation("GET /settings").to_record, None);

    // The list and its items need the same, which is said once.
    let (to_record, operations) = &coverage.advice()[0];
    assert_eq!(
        *to_record,
        "Read the list of `books` with no filter, to its last page."
    );
    assert_eq!(
        operations,
        &[operation("GET /books"), operation("GET /books/{book}")]
    );
    assert_has(
        &json!(coverage),
        "{reads:{state:3,recorded:0}, writes:{served:['post_books'], withheld:[{tool:'post_imports',reason:'no-state-target',exemplar_ordinal:6}]}}",
    );
}

#[test]
fn the_state_view_has_the_members_that_it_has_under_the_standard_rules() {
    assert_has(
        &result("environment-state"),
        "{timeline:'start-time', write_clock:'2026-01-05T09:01:01Z',
          types:[{type:'books',collection_template:'/books',id_field:'id',id_basis:'path-parameter',volatile_fields:[]}],
          entities:[{type:'books',collection:'/books',id:'1',fields:{title:'A'},record_ordinals:[0,1],view_fields:{}},{id:'2'}],
          documents:[{path:'/settings',value:{theme:'dark'},record_ordinals:[2]}],
          views:[{tool:'get_books',shape:'list',pointer:'/data',membership:'recorded',counters:['/total']},
                 {tool:'get_books_by_book_id',shape:'item',envelope_ordinal:1,checked_record_ordinals:[1,5]},
                 {tool:'get_settings',shape:'document',path:'/settings'}],
          writes:[{tool:'post_books',effect:'create',type:'books',served:true,checked_record_ordinals:[5],body:{members:['title']}},
                  {tool:'post_imports',effect:'none',served:false}]}",
    );
}
