//! The state as a document, resets, and checkpoints.

use afterwire_core::serving::Message;
use serde_json::{Value, json};

use super::{App, parsed, served};
use crate::state::notation::{assert_has, value};
use crate::support::changed;

const NOTES: &str = "GET /settings -> {theme:'dark'}
    GET /notes/count?all=1 -> {n:'few'}
    GET /notes/count?all=0 -> {n:'few'}
    GET /notes -> [{id:1,key:'a1b2c3d4e5f6',text:'a',at:'2020-01-01T00:00:00Z'}]
    GET /notes/9 -> 404 {}
    POST /notes {text:'b'} -> 201 {id:2,key:'f6e5d4c3b2a1',text:'b',at:'@5Z'}
    GET /notes/2 -> {id:2,key:'f6e5d4c3b2a1',text:'b',at:'@5Z'}
    DELETE /notes/2 -> 204
    GET /notes/2 -> 404 {}";

fn state(app: &mut App) -> Value {
    parsed(&app.handle(Message::Export))
}

#[test]
fn a_reset_gives_the_same_answers_again() {
    let mut app = served(NOTES);
    let mut visit = || {
        let answers = [
            "POST /notes {text:'x'}",
            "DELETE /notes/2",
            "POST /notes {text:'y'}",
            "GET /notes",
        ]
        .map(|call| parsed(&app.send(call)));
        app.handle(Message::Reset);
        answers
    };
    let first = visit();
    assert_eq!(first, visit());
    assert_has(&first[2], "{id:3, at:'2026-01-05T09:01:23Z'}");
    assert_ne!(first[0]["key"], first[2]["key"]);
}

#[test]
fn what_is_exported_loads_back_unchanged() {
    let mut app = served(NOTES);
    app.send("POST /notes {text:'x'}");
    let (document, list) = (
        app.handle(Message::Export).body,
        app.send("GET /notes").body,
    );
    assert_has(
        &state(&mut app),
        "{rea_state:{version:1, entities:[{type:'notes',collection:'/notes',id:'1'},{id:'2'}], documents:[{path:'/settings'}]}}",
    );

    let mut other = served(NOTES);
    assert_eq!(
        other
            .handle(Message::Load([b"\xef\xbb\xbf", &document[..]].concat()))
            .status,
        200
    );
    assert_eq!(
        (
            other.handle(Message::Export).body,
            other.send("GET /notes").body
        ),
        (document, list)
    );
    assert_ne!(
        parsed(&other.send("POST /notes {text:'y'}"))["key"],
        parsed(&app.send("GET /notes/2"))["key"]
    );
}

#[test]
fn a_loaded_state_is_all_that_there_is_and_makes_replays_stale() {
    let mut app = served(NOTES);
    let document = value(
        "{rea_state:{version:1, entities:[{type:'notes',collection:'/notes',id:7,fields:{id:7,text:'z'}}]}}",
    );
    app.handle(Message::Load(document.to_string().into()));
    app.check("GET /notes -> [{id:7,text:'z'}]\nGET /notes/1 -> 404 {}");
    assert_eq!(app.refusal("GET /notes/count?all=1"), "stale");
}

#[test]
fn a_faulty_document_is_refused_with_its_pointer_and_changes_nothing() {
    let mut app = served(NOTES);
    let (good, first) = (state(&mut app), "/rea_state/entities/0");
    let entity = &good["rea_state"]["entities"][0];
    for (at, value, pointer) in [
        ("/rea_state/version".to_owned(), json!(2), None),
        ("/rea_state/entities".to_owned(), json!({}), None),
        ("/rea_state/extra".to_owned(), json!(1), Some("/rea_state")),
        (
            "/rea_state/entities".to_owned(),
            json!([entity, entity]),
            Some("/rea_state/entities/1/id"),
        ),
        (format!("{first}/type"), json!("books"), None),
        (format!("{first}/collection"), json!("/notes/1/x"), None),
        (format!("{first}/id"), json!("2"), None),
        (format!("{first}/fields"), json!([]), None),
        (
            "/rea_state/documents/0/path".to_owned(),
            json!("/other"),
            None,
        ),
    ] {
        let answer = app.handle(Message::Load(
            changed(good.clone(), json!({&at: value}))
                .to_string()
                .into(),
        ));
        assert_eq!(
            (answer.status, &parsed(&answer)["error"]["pointer"]),
            (400, &json!(pointer.unwrap_or(&at)))
        );
    }
    assert_eq!(
        [b"{".to_vec(), vec![b'['; 1000], vec![b' '; (32 << 20) + 1]]
            .map(|bytes| app.handle(Message::Load(bytes)).status),
        [400, 400, 413]
    );
    assert_eq!(state(&mut app), good);
}

#[test]
fn the_state_cannot_grow_past_what_would_load() {
    let (mut app, create) = (
        served(NOTES),
        format!("POST /notes {{\"text\":\"{}\"}}", "x".repeat(250_000)),
    );
    let taken = std::iter::repeat_with(|| app.send(&create).status)
        .take_while(|&status| status == 201)
        .count();
    assert_eq!(taken, 134);
    assert_has(&parsed(&app.send(&create)), "{error:{reason:'state-full'}}");
}

#[test]
fn a_checkpoint_brings_a_new_stand_in_to_the_same_place() {
    let (mut app, mut other) = (served(NOTES), served(NOTES));
    app.send("POST /notes {text:'x'}");
    app.send("DELETE /notes/2");
    other.handle(Message::Restore(app.handle(Message::Checkpoint).body));
    for call in [
        "GET /notes/2",
        "GET /notes/count?all=1",
        "POST /notes {text:'y'}",
    ] {
        assert_eq!(other.send(call), app.send(call));
    }
}

const SHELVES: &str = "GET /authors -> [{id:1,name:'Ann'},{id:2,name:'Bo'}]
    GET /books -> [{id:2,title:'B',author:{id:2,name:'Bo'},genre:{id:5,name:'sf'}},{id:1,title:'A',author:{id:1,name:'Ann'},genre:{id:5,name:'sf'}}]
    GET /books/1/reviews -> [{id:1,text:'good'}]
    GET /books/2/reviews -> [{id:2,text:'long'}]";

#[test]
fn fields_show_other_entities_as_answers_do_and_the_collection_says_where_they_are() {
    let mut app = served(SHELVES);
    let document = state(&mut app);
    let expected = value(
        "[{type:'authors',collection:'/authors',id:'1',fields:{id:1,name:'Ann'}},
          {type:'authors',collection:'/authors',id:'2',fields:{id:2,name:'Bo'}},
          {type:'books',collection:'/books',id:'1',fields:{id:1,title:'A',author:{id:1,name:'Ann'},genre:{id:5,name:'sf'}}},
          {type:'books',collection:'/books',id:'2',fields:{id:2,title:'B',author:{id:2,name:'Bo'},genre:{id:5,name:'sf'}}},
          {type:'reviews',collection:'/books/1/reviews',id:'1',fields:{id:1,text:'good'}},
          {type:'reviews',collection:'/books/2/reviews',id:'2',fields:{id:2,text:'long'}}]",
    );
    assert_eq!(document["rea_state"]["entities"], expected);

    let edited = changed(
        document,
        json!({
            "/rea_state/entities/0/fields/name": "Anna",
            "/rea_state/entities/3/fields/genre": {"id": 6, "name": "poems"},
            "/rea_state/entities/5/collection": "/books/1/reviews",
        }),
    );
    assert_eq!(
        app.handle(Message::Load(edited.to_string().into())).status,
        200
    );
    app.check(
        "GET /books -> [{id:2,title:'B',author:{id:2,name:'Bo'},genre:{id:6,name:'poems'}},{id:1,title:'A',author:{id:1,name:'Anna'},genre:{id:5,name:'sf'}}]
         GET /books/2/reviews -> []",
    );
    let moved = "GET /books/1/reviews -> [{id:1,text:'good'},{id:2,text:'long'}]";
    assert_eq!(app.is_right(moved), Some(true));
}

#[test]
fn a_document_of_the_first_release_has_its_lists_in_their_order_and_a_type_for_each_path() {
    let mut app = served(
        "GET /posts -> [{id:1},{id:2}]
         GET /comments -> [{id:2,post:1,text:'b'},{id:1,post:2,text:'a'}]
         GET /posts/1/comments -> [{id:2,post:1,text:'b'}]
         GET /posts/2/comments -> [{id:1,post:2,text:'a'}]",
    );
    let document = value(
        "{rea_state:{version:1, documents:[], entities:[
          {type:'posts',collection:'/posts',id:'1',fields:{id:1}},
          {type:'posts',collection:'/posts',id:'2',fields:{id:2}},
          {type:'comments',collection:'/comments',id:'3',fields:{id:3,post:1,text:'c'}},
          {type:'comments',collection:'/comments',id:'2',fields:{id:2,post:1,text:'b'}},
          {type:'comments',collection:'/comments',id:'1',fields:{id:1,post:2,text:'a'}},
          {type:'comments_2',collection:'/posts/1/comments',id:'3',fields:{id:3,post:1,text:'c'}},
          {type:'comments_2',collection:'/posts/1/comments',id:'2',fields:{id:2,post:1,text:'b'}}]}}",
    );
    assert_eq!(
        app.handle(Message::Load(document.to_string().into()))
            .status,
        200
    );
    app.check(
        "GET /comments -> [{id:3,post:1,text:'c'},{id:2,post:1,text:'b'},{id:1,post:2,text:'a'}]",
    );
}
