//! Answers that the recordings do not wholly bear out, and what a stand-in learns from.

use afterwire_core::serving::{Estimates, Message, Opening, Provenance};
use afterwire_core::standin as released;
use afterwire_core::views::ViewSource;
use serde_json::json;

use super::{App, opening, parsed, served};
use crate::scenario::evidence_of_visit;
use crate::state::notation::{assert_has, capture, entries};
use crate::support::{Memory, PATH, assert_contains, view};

/// No rule explains a book's `score`.
const BOOKS: &str = "GET /books -> [{id:1,title:'A',score:17},{id:2,title:'B',score:4}]
    GET /books/1 -> {id:1,title:'A',score:17}
    GET /tags -> [{id:1,name:'new'},{id:2,name:'old'}]
    POST /books {title:'C'} -> 201 {id:3,title:'C',score:52}
    POST /books {title:'D'} -> 201 {id:4,title:'D',score:9}
    GET /books -> [{id:1,title:'A',score:17},{id:2,title:'B',score:4},{id:3,title:'C',score:52},{id:4,title:'D',score:9}]";

const CREATE: &str = "POST /books {title:'E'}";
const FIRST_LIST: &str = "GET /books -> [{id:1,title:'A',score:17},{id:2,title:'B',score:4}]";

fn served_with(estimates: Estimates) -> App {
    App::open_with(Memory::with_input(capture(BOOKS)), opening(estimates)).unwrap()
}

#[test]
fn an_estimated_write_takes_effect_and_each_answer_names_its_guesses() {
    let mut app = served(BOOKS);
    for (call, pointer) in [
        (CREATE, "/score"),
        ("GET /books/3", "/score"),
        ("GET /books", "/2/score"),
    ] {
        let answer = app.send(call);
        assert_eq!(answer.source, Some(Provenance::Estimate), "{call}");
        assert_eq!(answer.estimated(), Some(vec![pointer.to_owned()]), "{call}");
    }
    assert_has(&parsed(&app.send("GET /books/3")), "{id:3,title:'E'}");
    app.check("GET /books/1 -> {id:1,title:'A',score:17}");
}

#[test]
fn a_guess_is_still_one_after_the_state_was_saved_and_loaded() {
    let mut app = served(BOOKS);
    app.send(CREATE);
    let (before, document) = (app.send("GET /books"), app.handle(Message::Export).body);
    app.handle(Message::Load(document));
    assert_eq!(app.send("GET /books"), before);
}

#[test]
fn a_route_that_was_never_recorded_is_refused() {
    assert_eq!(served(BOOKS).send("GET /shelves").status, 501);
}

#[test]
fn what_a_refused_write_could_have_changed_is_in_doubt_until_a_reset() {
    let mut app = served_with(Estimates::Refused);
    assert_eq!(app.send(CREATE).status, 501);
    assert_has(&parsed(&app.send("GET /books")), "{error:{reason:'stale'}}");
    app.check("GET /tags -> [{id:1,name:'new'},{id:2,name:'old'}]");
    app.handle(Message::Reset);
    app.check(FIRST_LIST);
}

#[test]
fn the_bundle_of_a_manifest_that_says_nothing_of_estimates_gives_none() {
    let manifest = view(
        capture(BOOKS),
        json!({"kind": "environment-manifest", "rules": "extended"}),
    );
    assert_eq!(manifest.unwrap()["normalized_result"]["estimates"], true);

    let release = |name: &str| {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/released/0.1.0");
        std::fs::read(format!("{folder}/{name}")).unwrap()
    };
    let world = || {
        Memory::with_input(release("visit.json")).with_file("/manifest", release("manifest.json"))
    };
    for (manifest, source) in [
        (Some("/manifest"), Provenance::Refused),
        (None, Provenance::Estimate),
    ] {
        let mut app = App::open(world(), manifest, false).unwrap();
        assert_eq!(app.send("GET /api/tasks?colour=red").source, Some(source));
    }
}

#[test]
fn the_released_stand_in_refuses_an_estimate_and_takes_that_to_change_nothing() {
    let world = Memory::with_input(capture(BOOKS));
    let opening = released::Opening {
        source: ViewSource::file(PATH.to_owned()),
        manifest_path: None,
        origin: None,
        replay_only: false,
    };
    let mut stand_in = released::StandIn::open(&world, &opening).unwrap();
    for (method, body, source) in [
        ("POST", r#"{"title":"E"}"#, released::Provenance::Refused),
        ("GET", "", released::Provenance::State),
    ] {
        let incoming = released::Incoming {
            method: method.to_owned(),
            target: "/books".to_owned(),
            body: body.into(),
            ..released::Incoming::default()
        };
        let answer = stand_in.handle(&world, released::Message::Http(incoming));
        assert_eq!(answer.unwrap().source, Some(source));
    }
    let description = stand_in
        .handle(&world, released::Message::Describe)
        .unwrap();
    let description: released::Description = serde_json::from_slice(&description.body).unwrap();
    assert_eq!(description.coverage.unwrap().writes.served, ["post_books"]);
}

#[test]
fn later_visits_teach_more_and_the_state_starts_as_the_first_found_it() {
    let first = "GET /books -> [{id:1,title:'A'}]
        POST /books {title:'B'} -> 201 {id:2,title:'B'}";
    let second = "GET /books -> [{id:1,title:'A'},{id:2,title:'B'}]
        GET /books/2 -> {id:2,title:'B'}
        DELETE /books/1 -> 204
        GET /books/1 -> 404 {}";
    let world = Memory::with_input(capture(first)).with_file("/second", capture(second));
    let opening = Opening {
        later_visits: vec![ViewSource::file("/second".to_owned())],
        ..opening(Estimates::Given)
    };
    App::open_with(world, opening).unwrap().check(
        "GET /books -> [{id:1,title:'A'}]
         POST /books {title:'C'} -> 201 {id:2,title:'C'}
         DELETE /books/2 -> 204
         GET /books/2 -> 404 {}",
    );
}

#[test]
fn a_write_whose_url_is_redacted_ends_the_state_of_every_type() {
    let evidence = evidence_of_visit(&entries(
        "GET /books -> [{id:1},{id:2}]
         POST /pins/73914 {} -> 201 {}
         GET /books -> [{id:1},{id:2},{id:3}]
         GET /tags -> [{id:1},{id:2}]",
    ));
    let mut app = App::open(Memory::with_input(evidence.to_string()), None, false).unwrap();
    app.check("GET /books -> [{id:1},{id:2}]");
    assert_eq!(app.refusal("GET /tags"), "stale");
    let description = parsed(&app.handle(Message::Describe));
    assert_contains(
        &description["warnings"][0],
        "end the state of every type: 1.",
    );
}

#[test]
fn a_comparison_tells_an_estimate_that_is_close_from_one_that_is_off() {
    let probe = "GET /books/1 -> {id:1,title:'A',score:17}
        GET /books/1?colour=red -> {id:1,title:'A',score:17}
        POST /books {title:'E'} -> 201 {id:3,title:'E',score:1000}
        GET /books -> [{id:1,title:'A',score:17},{id:2,title:'B',score:4},{id:3,title:'E',score:1000}]";
    let world = Memory::with_input(capture(BOOKS)).with_file("/probe", capture(probe));
    let mut app = App::open(world, None, false).unwrap();
    assert_has(
        &parsed(&app.handle(Message::Compare("/probe".to_owned()))),
        "{right:2, sure:1, close:1, off:1, wrong:0, refused:0, misses:[{ordinal:2,verdict:'off'},{ordinal:3,verdict:'close'}]}",
    );
}
