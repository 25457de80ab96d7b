//! The state as a document, resets, and checkpoints.

use afterwire_core::standin::Message;
use serde_json::{Value, json};

use super::{App, parsed, served};
use crate::state::notation::{assert_has, value};
use crate::support::changed;

const NOTES: &str = "GET /settings -> {theme:'dark'}
    GET /notes/count?all=1 -> {n:1}
    GET /notes/count?all=0 -> {n:1}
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
    assert_eq!((taken, app.refusal(&create)), (134, json!("state-full")));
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
