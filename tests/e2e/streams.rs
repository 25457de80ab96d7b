//! WebSockets and event streams on the stand-in's port.

use std::io::{BufRead, Write};
use std::net::TcpStream;

use serde_json::{Value, json};
use tungstenite::{ClientRequestBuilder, Message};

use crate::server::Server;
use crate::support::{TempFolder, afterwire, fixture, read_json};

/// When the export of `polling.har` was started.
const WRITE_TIME: f64 = 1_770_112_803.0;

const NEW_EXPORT: &str = r#"{"kind": "pdf"}"#;

/// Serves `polling.har`, with a socket and an event stream that were opened first and tell of its export.
fn serve() -> (Server, TempFolder) {
    let mut har = read_json(&fixture("cases/replay/polling.har"));
    let entries = har["log"]["entries"].as_array_mut().unwrap();
    let message = |side, seconds: f64, data| -> Value {
        json!({"type": side, "time": WRITE_TIME + seconds, "opcode": 1, "data": data})
    };
    let event = |seconds: f64, data| json!({"time": WRITE_TIME + seconds, "eventName": "message", "eventId": "", "data": data});

    let mut socket = entries[0].clone();
    socket["request"]["url"] = "wss://ferry.example/socket".into();
    socket["response"]["status"] = 101.into();
    socket["response"]["headers"] = json!([{"name": "Sec-WebSocket-Protocol", "value": "ferry"}]);
    socket["_webSocketMessages"] = json!([
        message("receive", -2.9, "hello"),
        message("send", -2.8, "ping"),
        message("receive", -2.7, "pong"),
        message("receive", 0.1, "exporting"),
    ]);
    let mut events = entries[0].clone();
    events["request"]["url"] = "https://ferry.example/events".into();
    events["response"]["headers"] = json!([{"name": "Content-Type", "value": "text/event-stream"}]);
    events["response"]["content"] = json!({"size": 0, "mimeType": "text/event-stream"});
    events["_eventSourceMessages"] = json!([event(-2.9, "hello"), event(0.1, "exporting")]);
    entries.splice(..0, [socket, events]);

    let folder = TempFolder::new();
    folder.write("visit.har", har.to_string());
    let server = Server::start(&mut afterwire("serve", folder.path("visit.har"), ""));
    (server, folder)
}

#[test]
fn a_socket_gets_replies_and_hears_of_the_writes_of_its_own_session() {
    let (server, _folder) = serve();
    let url = format!("ws://{}/socket", server.address).parse().unwrap();
    let request = ClientRequestBuilder::new(url)
        .with_sub_protocol("other")
        .with_sub_protocol("ferry");
    let connection = TcpStream::connect(&server.address).unwrap();
    let (mut socket, handshake) = tungstenite::client(request, connection).unwrap();
    assert_eq!(handshake.headers()["sec-websocket-protocol"], "ferry");
    assert_eq!(handshake.headers()["x-afterwire-source"], "estimate");
    assert_eq!(socket.read().unwrap(), Message::text("hello"));

    server.send(
        "POST /api/exports",
        &["x-afterwire-session: other"],
        NEW_EXPORT,
    );
    socket.send(Message::text("unheard of")).unwrap();
    socket.send(Message::text("ping")).unwrap();
    assert_eq!(socket.read().unwrap(), Message::text("pong"));

    server.send("POST /api/exports", &[], NEW_EXPORT);
    assert_eq!(socket.read().unwrap(), Message::text("exporting"));
    socket.close(None).unwrap();
    assert!(socket.read().unwrap().is_close());
}

#[test]
fn a_socket_that_was_not_recorded_is_refused() {
    let (server, _folder) = serve();
    let connection = TcpStream::connect(&server.address).unwrap();
    let failure =
        tungstenite::client(format!("ws://{}/other", server.address), connection).unwrap_err();
    assert!(failure.to_string().contains("501"), "{failure}");
}

#[test]
fn an_event_source_stays_open_and_any_other_client_gets_the_whole_stream() {
    let (server, _folder) = serve();
    let mut stream = server.connect().stream;
    let head = format!(
        "Host: {}\r\nAccept: text/event-stream\r\nCache-Control: no-cache",
        server.address
    );
    write!(stream.get_mut(), "GET /events HTTP/1.1\r\n{head}\r\n\r\n").unwrap();
    let mut events = stream
        .lines()
        .map(Result::unwrap)
        .filter(|line| line.starts_with("data: "));
    assert_eq!(events.next().unwrap(), "data: hello");

    let whole = server.send("GET /events", &[], "");
    assert_eq!(whole.body, b"data: hello\n\ndata: exporting\n\n");

    server.send("POST /api/exports", &[], NEW_EXPORT);
    assert_eq!(events.next().unwrap(), "data: exporting");
}
