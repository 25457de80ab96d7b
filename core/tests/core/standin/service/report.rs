//! The report of what was refused or estimated.

use super::*;

#[test]
fn the_report_has_each_refused_and_estimated_operation_once_over_all_sessions() {
    let mut client = client(BOOKS);
    client.at("a").send("GET /books?colour=SECRET");
    client.send("GET /orders/17");
    client.send("GET /books/1");
    client.run(Command::Reset);
    client.at("b").send("GET /books?colour=red");
    client.send("GET /orders/18");
    client.add_override("{match:'/mocked', status:200}");
    client.send("GET /mocked");
    client.run(Command::EndSession);

    let report = client.json(Command::Report);
    assert_eq!(
        column(&report["operations"], "operation"),
        json!(["GET /orders/{id}", "GET /books"])
    );
    assert_has(
        &report["operations"],
        "[{refused:2, estimated:0, sessions:['a','b'], causes:[{reason:'unknown-route', example:'/orders/17'}]},
          {refused:0, estimated:2, causes:[{reason:'unknown-query', example:'/books?colour'}]}]",
    );
    for operation in report["operations"].as_array().unwrap() {
        assert!(
            operation["to_record"]
                .as_str()
                .unwrap()
                .starts_with("Record ")
        );
    }
    assert!(!report.to_string().contains("SECRET"));
}

#[test]
fn the_report_tells_operations_at_one_path_apart() {
    let mut client = client(GRAPHQL);
    for name in ["Carts", "Users", "Carts"] {
        client.send(&format!(
            "POST /graphql {{query:'query {name} {{ all{name} {{ id }} }}'}}"
        ));
    }
    let operations = client.json(Command::Report)["operations"].take();
    assert_eq!(
        column(&operations, "operation"),
        json!(["POST /graphql Carts", "POST /graphql Users"])
    );
    assert_eq!(column(&operations, "refused"), json!([2, 1]));
}

#[test]
fn the_report_has_no_token_from_a_path_or_a_bare_query() {
    let mut client = client(BOOKS);
    let token = "k3x9q2mz77abk3x9q2mz77ab";
    client.send(&format!("GET /reset/{token}"));
    client.send(&format!("GET /cart;jsessionid={token}"));
    client.send(&format!("GET /feed?{token}"));
    let report = client.json(Command::Report);
    assert_eq!(column(&report["operations"], "refused"), json!([1, 1, 1]));
    assert!(!report.to_string().contains(token), "{report}");
}

#[test]
fn the_report_has_a_websocket_whose_client_sent_what_was_never_recorded() {
    let mut entries = entries(&format!("GET /live -> 101\n{BOOKS}"));
    entries[0]["_webSocketMessages"] = value(
        "[{type:'send', time:1767603600, opcode:1, data:'ping'}, {type:'receive', time:1767603600, opcode:1, data:'pong'}]",
    );
    let app = App::open(Memory::with_input(har_with_entries(&entries)), None, false);
    let mut client = Client::new(app.unwrap(), None, Limits::DEFAULT);
    let handshake = ClientRequest {
        connection: Connection::WebSocket,
        ..http("GET /live")
    };
    let playback = client
        .run(Command::Request(handshake))
        .answer
        .stream
        .unwrap();
    for message in ["ping", "subscribe"] {
        client.run(Command::Continue(Continuation {
            position: playback.position.clone(),
            received: Some(message.into()),
        }));
    }
    assert_has(
        &client.json(Command::Report),
        "{operations:[{operation:'WebSocket /live', refused:1}]}",
    );
}
