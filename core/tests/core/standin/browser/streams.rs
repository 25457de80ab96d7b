//! Server-sent events and WebSockets.

use afterwire_core::serving::{
    Answer, Connection, Continuation, Estimates, Incoming, Message, Playback, Provenance,
};
use serde_json::{Value, json};

use super::{case, incoming, open, served_with, text};
use crate::standin::App;

const EVENTS: (&str, &str) = ("accept", "text/event-stream");

/// When the first call of the notation begins.
const START: f64 = 1_767_603_600.0;

fn connect(app: &mut App, target: &str, connection: Connection) -> Answer {
    app.handle(Message::Http(Incoming {
        connection,
        headers: vec![(EVENTS.0.to_owned(), EVENTS.1.to_owned())],
        ..incoming(&format!("GET {target}"))
    }))
}

/// Hands the position back, and gives the texts that come of it. An estimate has a `~` before it.
fn next(app: &mut App, playback: &mut Playback, received: Option<&str>) -> Vec<String> {
    let position = playback.position.clone();
    let received = received.map(Vec::from);
    *playback = app
        .handle(Message::Continue(Continuation { position, received }))
        .stream
        .unwrap();
    texts(playback)
}

fn texts(playback: &Playback) -> Vec<String> {
    let mark = |is_estimate| if is_estimate { "~" } else { "" };
    let messages = playback.messages.iter();
    messages
        .map(|message| {
            format!(
                "{}{}",
                mark(message.is_estimate),
                String::from_utf8_lossy(&message.data)
            )
        })
        .collect()
}

fn socket_messages(messages: &[(f64, &str, &str)]) -> Value {
    let message = |&(seconds, side, data): &(f64, &str, &str)| json!({"type": side, "time": START + seconds, "opcode": 1, "data": data});
    messages.iter().map(message).collect()
}

#[test]
fn events_of_both_forms_are_served_once_and_without_their_tokens() {
    let mut app = case("event-source");
    for (path, start) in [
        (
            "/api/live",
            "event: docked\nid: 1\ndata: {\"boat\":\"Puffin\"}\n\nevent: renew\n",
        ),
        (
            "/api/replayed",
            "event: docked\ndata: {\"boat\":\"Skua\"}\n\nevent: renew\n",
        ),
    ] {
        let answer = app.fetch_with(&format!("GET {path}"), &[EVENTS]);
        let events = text(&answer);
        assert_eq!(
            (answer.header("content-type"), answer.source),
            (Some("text/event-stream"), Some(Provenance::Replay))
        );
        assert!(
            events.starts_with(start) && events.ends_with("\"}\n\nretry: 2147483647\n\n"),
            "{events}"
        );
        assert!(!events.contains("madeup"), "{events}");
        assert!(!app.sure_text(&format!("GET {path}")).contains("retry"));

        let held = connect(&mut app, path, Connection::EventSource);
        assert_eq!((text(&held), held.stream.is_some()), (events, true));
    }
}

#[test]
fn an_event_that_told_of_a_write_waits_for_one() {
    let mut app = served_with(
        "GET /live -> | Content-Type: text/event-stream\nPOST /notes {text:'a'} -> 201 {id:1,text:'a'}",
        |entries| {
            let event = |seconds: f64, data| json!({"time": START + seconds, "eventName": "message", "eventId": "", "data": data});
            entries[0]["_eventSourceMessages"] = json!([event(1.0, "hello"), event(10.1, "added")]);
        },
    );
    let all = app.fetch("GET /live");
    assert_eq!(
        (&*text(&all), all.source),
        ("data: hello\n\ndata: added\n\n", Some(Provenance::Estimate))
    );

    let held = connect(&mut app, "/live", Connection::EventSource);
    assert!(!text(&held).contains("added"));
    let mut playback = held.stream.unwrap();
    assert!(next(&mut app, &mut playback, None).is_empty());
    app.fetch("POST /notes {text:'b'}");
    assert_eq!(next(&mut app, &mut playback, None), ["~data: added\n\n"]);
    assert!(next(&mut app, &mut playback, None).is_empty());
}

fn socket(estimates: Estimates) -> App {
    open(
        estimates,
        "GET wss://shop.example/live -> 101\nPOST /notes {text:'a'} -> 201 {id:1,text:'a'}",
        |entries| {
            entries[0]["_webSocketMessages"] = socket_messages(&[
                (0.1, "receive", "hello"),
                (0.2, "receive", "again"),
                (1.0, "send", r#"{"id":"a","watch":"notes"}"#),
                (1.1, "send", "ping"),
                (1.2, "receive", "pong"),
                (1.3, "receive", r#"{"id":"a","count":0}"#),
                (10.1, "receive", r#"{"id":"a","count":1}"#),
            ]);
        },
    )
}

#[test]
fn a_socket_sends_what_followed_each_message_and_each_write() {
    let mut app = socket(Estimates::Given);
    let handshake = connect(&mut app, "/live", Connection::WebSocket);
    assert_eq!(handshake.status, 101);
    let mut playback = handshake.stream.unwrap();
    assert_eq!(texts(&playback), ["hello", "again"]);
    for (sent, expected) in [
        ("ping", vec!["pong"]),
        ("ping", vec!["pong"]),
        ("unheard of", vec![]),
        (r#"{"watch":"notes","id":7}"#, vec![r#"{"id":7,"count":0}"#]),
    ] {
        assert_eq!(next(&mut app, &mut playback, Some(sent)), expected);
    }
    app.fetch("POST /notes {text:'b'}");
    assert_eq!(
        next(&mut app, &mut playback, None),
        [r#"~{"id":7,"count":1}"#]
    );

    assert_eq!(
        connect(&mut app, "https://shop.example/live", Connection::WebSocket).status,
        101
    );
    assert_eq!(
        connect(&mut app, "/other", Connection::WebSocket).status,
        501
    );
}

#[test]
fn messages_that_were_sent_in_a_row_each_get_their_own_reply() {
    let mut app = served_with(
        "GET /books -> []\nGET wss://shop.example/live -> 101",
        |entries| {
            entries[1]["_webSocketMessages"] = socket_messages(&[
                (11.0, "send", "a"),
                (11.0, "send", "b"),
                (11.1, "receive", "A"),
                (11.1, "receive", "B"),
                (12.0, "send", "c"),
                (12.0, "send", "d"),
                (12.1, "receive", "D"),
            ]);
        },
    );
    let mut playback = connect(&mut app, "/live", Connection::WebSocket)
        .stream
        .unwrap();
    let replies =
        ["b", "a", "c", "d"].map(|sent| next(&mut app, &mut playback, Some(sent)).concat());
    assert_eq!(replies, ["B", "A", "", "D"]);
}

#[test]
fn without_estimates_a_socket_says_nothing_of_a_write() {
    let mut app = socket(Estimates::Refused);
    let mut playback = connect(&mut app, "/live", Connection::WebSocket)
        .stream
        .unwrap();
    assert_eq!(texts(&playback), ["hello", "again"]);
    app.fetch("POST /notes {text:'a'}");
    assert!(next(&mut app, &mut playback, None).is_empty());
}
