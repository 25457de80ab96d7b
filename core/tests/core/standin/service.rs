//! Sessions, overrides, the journal and the report.

use afterwire_base::world::World;
use afterwire_core::serving::{Answer, Connection, Continuation, Message, Provenance};

use afterwire_standin::service::{
    Backend, ClientRequest, Command, Limits, Reply, Service, Settings,
};
use serde_json::{Value, json};

use super::{App, OWN, parsed, served, served_by};
use crate::state::notation::{ORIGIN, assert_has, body, entries, request, value};
use crate::support::{Memory, column, har_with_entries};

const BOOKS: &str = "GET /books -> [{id:1,title:'A'}]
    GET /books/1 -> {id:1,title:'A'}
    GET /books/9 -> 404 {}
    POST /books {title:'B'} -> 201 {id:2,title:'B'}
    GET /books/2 -> {id:2,title:'B'}
    POST /books {title:'C'} -> 201 {id:3,title:'C'}
    GET /books/3 -> {id:3,title:'C'}
    GET /books -> [{id:1,title:'A'},{id:2,title:'B'},{id:3,title:'C'}]";

const GRAPHQL: &str = "POST /graphql {query:'query Shelf { books { id title } }'} -> {data:{books:[{id:1,title:'A'}]}}";

impl Backend for App {
    fn world(&self) -> &dyn World {
        (&self.world as &dyn afterwire_core::world::World).as_inner()
    }

    fn handle(&mut self, message: Message) -> afterwire_core::Result<Answer> {
        Ok(Self::handle(self, message))
    }
}

/// A service, and a client that is in one session at a time.
struct Client {
    app: App,
    service: Service,
    session: Option<&'static str>,
    now_ms: u64,
}

fn client(calls: &str) -> Client {
    Client::new(served(calls), None, Limits::DEFAULT)
}

fn http(call: &str) -> ClientRequest {
    let (method, target, sent) = request(call);
    let (text, content_type) = body(sent);
    ClientRequest {
        method: method.to_owned(),
        target: target.to_owned(),
        origin: OWN.to_owned(),
        keeps_urls: false,
        headers: vec![("content-type".to_owned(), content_type.to_owned())],
        body: text.into(),
        ..ClientRequest::default()
    }
}

impl Client {
    fn new(mut app: App, overrides: Option<&str>, limits: Limits) -> Self {
        let description = serde_json::from_slice(&app.handle(Message::Describe).body).unwrap();
        let overrides = overrides.map(|text| body(text).0);
        let settings = Settings::new(overrides.as_deref(), limits).unwrap();
        Self {
            app,
            service: Service::new(&description, settings),
            session: None,
            now_ms: 0,
        }
    }

    /// Goes over to that session.
    fn at(&mut self, session: &'static str) -> &mut Self {
        self.session = Some(session);
        self
    }

    fn run(&mut self, command: Command) -> Reply {
        let Self {
            session, now_ms, ..
        } = *self;
        let reply = self.service.handle(&mut self.app, session, now_ms, command);
        reply.unwrap()
    }

    fn json(&mut self, command: Command) -> Value {
        parsed(&self.run(command).answer)
    }

    fn send(&mut self, call: &str) -> Reply {
        self.run(Command::Request(http(call)))
    }

    fn status(&mut self, call: &str) -> u16 {
        self.send(call).answer.status
    }

    fn titles(&mut self) -> Value {
        column(&parsed(&self.send("GET /books").answer), "title")
    }

    fn try_override(&mut self, overrides: &str) -> Answer {
        self.run(Command::AddOverrides(body(overrides).0.into()))
            .answer
    }

    #[track_caller]
    fn add_override(&mut self, overrides: &str) {
        let answer = self.try_override(overrides);
        assert_eq!(answer.status, 200, "{}", parsed(&answer));
    }

    fn journal(&mut self, filter: &str) -> Value {
        self.json(Command::Journal(filter.to_owned()))
    }

    fn targets(&mut self, filter: &str) -> Value {
        column(&self.journal(filter)["requests"], "target")
    }

    fn call_tool(&mut self, name: &str, arguments: &str) -> Value {
        self.json(Command::Tool {
            name: name.to_owned(),
            arguments: value(arguments).to_string(),
            origin: OWN.to_owned(),
        })
    }
}

#[test]
fn each_session_has_its_own_state_journal_and_overrides_under_both_rule_sets() {
    for rules in ["standard", "extended"] {
        let mut client = Client::new(served_by(BOOKS, rules), None, Limits::DEFAULT);
        let in_a = client.at("a").send("POST /books {title:'of a'}").answer;
        let in_b = client.at("b").send("POST /books {title:'of b'}").answer;
        assert_eq!(parsed(&in_a)["id"], parsed(&in_b)["id"]);
        client.add_override("{match:'/books/1', status:500}");

        assert_eq!(client.at("a").titles(), json!(["A", "of a"]));
        assert_eq!(client.status("GET /books/1"), 200);
        client.run(Command::Reset);
        assert_eq!(client.titles(), json!(["A"]));
        assert_eq!(client.targets(""), json!(["/books"]));

        assert_eq!(client.at("b").titles(), json!(["A", "of b"]));
        assert_eq!(client.status("GET /books/1"), 500);
        assert_eq!(client.targets(""), json!(["/books", "/books", "/books/1"]));
        let state_of_b = client.run(Command::ExportState).answer.body;
        client.at("c").run(Command::LoadState(state_of_b));
        assert_eq!(client.titles(), json!(["A", "of b"]));

        client.session = None;
        assert_eq!(client.titles(), json!(["A"]));
    }
}

#[test]
fn a_write_makes_recordings_stale_only_in_its_own_session() {
    let mut client = client(&format!("GET /books/summary.txt -> one book\n{BOOKS}"));
    client.at("a").send("POST /books {title:'new'}");
    let source = |client: &mut Client| client.send("GET /books/summary.txt").answer.source;
    assert_eq!(source(client.at("a")), Some(Provenance::Estimate));
    assert_eq!(source(client.at("b")), Some(Provenance::Replay));
}

#[test]
fn a_persisted_query_is_known_only_to_the_session_that_sent_it() {
    let mut client = client(GRAPHQL);
    let hash = "extensions:{persistedQuery:{version:1, sha256Hash:'abc'}}";
    let with_text = format!("POST /graphql {{query:'{{ books {{ id }} }}', {hash}}}");
    let by_hash =
        |client: &mut Client| parsed(&client.send(&format!("POST /graphql {{{hash}}}")).answer);
    let unknown = "{errors:[{message:'PersistedQueryNotFound'}]}";

    client.at("a").send(&with_text);
    assert_has(&by_hash(client.at("b")), unknown);
    assert_has(&by_hash(client.at("a")), "{data:{books:[{id:1}]}}");
    client.run(Command::Reset);
    assert_has(&by_hash(&mut client), unknown);
}

#[test]
fn a_session_that_expired_is_refused_until_it_is_reset() {
    let limits = Limits {
        sessions: 9,
        idle_seconds: 10,
    };
    let mut client = Client::new(served(BOOKS), None, limits);
    client.send("POST /books {title:'default'}");
    client.at("idle").send("POST /books {title:'idle'}");
    client.at("busy").send("POST /books {title:'busy'}");
    client.now_ms = 10_000;
    client.titles();
    client.now_ms = 20_000;
    assert_eq!(client.titles(), json!(["A", "busy"]));

    client.at("idle");
    for command in [
        Command::Request(http("GET /books")),
        Command::Journal(String::new()),
        Command::ExportState,
    ] {
        let answer = client.run(command).answer;
        assert_eq!(answer.status, 410);
        assert_has(&parsed(&answer), "{error:{reason:'session-expired'}}");
    }
    client.run(Command::Reset);
    assert_eq!(client.titles(), json!(["A"]));
    client.session = None;
    assert_eq!(client.titles(), json!(["A", "default"]));
}

#[test]
fn one_session_too_many_is_refused_until_another_ends_or_expires() {
    let limits = Limits {
        sessions: 2,
        idle_seconds: 10,
    };
    let mut client = Client::new(served(BOOKS), None, limits);
    client.at("a").send("POST /books {title:'of a'}");
    client.at("b").titles();
    let refused = client.at("c").send("GET /books").answer;
    assert_has(&parsed(&refused), "{error:{reason:'too-many-sessions'}}");
    assert_eq!(client.run(Command::Reset).answer.status, 503);
    assert_eq!(client.at("a").titles(), json!(["A", "of a"]));

    client.run(Command::EndSession);
    assert_eq!(client.at("c").status("GET /books"), 200);
    client.now_ms = 11_000;
    assert_eq!(client.at("a").titles(), json!(["A"]));
    assert_eq!(client.at("").status("GET /books"), 400);
}

#[test]
fn an_overridden_write_does_not_take_effect_and_times_counts_down() {
    let mut client = client(BOOKS);
    client.add_override("{match:'method:POST route:/books', status:503, body:{z:1, a:2}, headers:{'Retry-After':1}, times:2}");
    for _ in 0..2 {
        let answer = client.send("POST /books {title:'lost'}").answer;
        assert_eq!(
            (answer.status, answer.source),
            (503, Some(Provenance::Override))
        );
        assert_eq!(answer.body, br#"{"z":1, "a":2}"#);
        assert_eq!(answer.header("content-type"), Some("application/json"));
        assert_eq!(answer.header("retry-after"), Some("1"));
    }
    assert_eq!(client.status("POST /books {title:'kept'}"), 201);
    assert_eq!(client.titles(), json!(["A", "kept"]));
    assert_has(
        &client.json(Command::ListOverrides),
        "{overrides:[{id:1, status:503, times:2, used:2}]}",
    );
}

#[test]
fn a_delay_or_headers_alone_give_the_real_answer_and_an_abort_gives_none() {
    let mut client = client(BOOKS);
    client.add_override(
        "[{match:'body:slow', delay_ms:300}, {match:'body:cut', abort:true, delay_ms:5},
          {match:'path:/books/1', headers:{'set-cookie':['a=1','b=2']}}, {match:'/text', body:'plain'}]",
    );
    let slow = client.send("POST /books {title:'slow'}");
    assert_eq!((slow.delay_ms, slow.answer.status), (300, 201));
    assert_eq!(slow.answer.source, Some(Provenance::State));
    let cut = client.send("POST /books {title:'cut'}");
    assert_eq!((cut.is_aborted, cut.delay_ms), (true, 5));
    assert_eq!(client.titles(), json!(["A", "slow"]));

    let marked = client.send("GET /books/1").answer;
    assert_has(&parsed(&marked), "{title:'A'}");
    assert_eq!(
        marked
            .headers
            .iter()
            .filter(|(name, _)| name == "set-cookie")
            .count(),
        2
    );
    assert_eq!(marked.source, Some(Provenance::Override));
    let text = client.send("GET /text").answer;
    assert_eq!((text.status, &text.body[..]), (200, &b"plain"[..]));
    assert_has(
        &client.journal("status:none"),
        "{requests:[{status:0, source:'override'}]}",
    );
}

#[test]
fn the_newest_override_wins_and_a_list_is_tried_in_its_order() {
    let mut client = client(BOOKS);
    client.add_override("{match:'/books', status:400}");
    client.add_override(
        "[{match:'/books', status:500, times:1}, {match:'/books', status:503, times:1}]",
    );
    client.add_override("{match:'/books/1'}");
    assert_eq!(client.status("GET /books/1"), 200);
    assert_eq!(
        [(); 3].map(|()| client.status("GET /books")),
        [500, 503, 400]
    );

    assert_eq!(
        client.json(Command::RemoveOverrides(Some("1".to_owned())))["removed"],
        1
    );
    assert_eq!(client.status("GET /books"), 200);
    assert_has(
        &client.json(Command::RemoveOverrides(Some("1".to_owned()))),
        "{error:{member:'id'}}",
    );
    assert_eq!(client.json(Command::RemoveOverrides(None))["removed"], 3);
}

#[test]
fn each_session_and_each_reset_begins_with_the_initial_overrides() {
    let initial = Some("[{match:'/books', status:500, times:1}]");
    let mut client = Client::new(served(BOOKS), initial, Limits::DEFAULT);
    let statuses = |client: &mut Client| [(); 2].map(|()| client.status("GET /books"));
    assert_eq!(statuses(client.at("a")), [500, 200]);
    assert_eq!(statuses(client.at("b")), [500, 200]);
    client.add_override("{match:'', status:418}");
    client.run(Command::Reset);
    assert_eq!(statuses(&mut client), [500, 200]);
}

#[test]
fn a_match_sees_the_recorded_host_the_operation_and_headers_but_no_credential() {
    for (filter, expected) in [
        ("operation:Shelf", 418),
        ("operation:Other", 200),
        (r#"route:"POST shop.example/graphql Shelf""#, 418),
        ("domain:localhost", 200),
        ("header:x-tenant=acme cookie-name:theme", 418),
        ("header:authorization=Bearer", 418),
        ("header:authorization=hunter2 or header:cookie=dark", 200),
    ] {
        let mut client = client(GRAPHQL);
        client.run(Command::AddOverrides(
            json!({"match": filter, "status": 418}).to_string().into(),
        ));
        let mut request = http(GRAPHQL.split_once(" ->").unwrap().0);
        let headers = [
            ("x-tenant", "acme"),
            ("authorization", "Bearer hunter2"),
            ("cookie", "theme=dark"),
        ];
        request
            .headers
            .extend(headers.map(|(name, value)| (name.to_owned(), value.to_owned())));
        assert_eq!(
            client.run(Command::Request(request)).answer.status,
            expected,
            "{filter}"
        );
    }
}

#[test]
fn a_bad_override_names_its_member_and_changes_nothing() {
    let mut client = client(BOOKS);
    for (bad, member) in [
        ("{status:500}", ".match"),
        ("{match:7}", ".match"),
        ("{match:'(a'}", ".match"),
        ("{match:'status:500'}", ".match"),
        ("{match:'a -Response-Body:b'}", ".match"),
        ("{match:'is:failed'}", ".match"),
        ("{match:'POST /books/'}", ".match"),
        ("{match:'**/books/**'}", ".match"),
        ("{match:'method:GET path:/books/*'}", ".match"),
        ("{match:'a', status:101}", ".status"),
        ("{match:'a', status:'500'}", ".status"),
        ("{match:'a', status:204, body:{}}", ".body"),
        ("{match:'a', headers:[]}", ".headers"),
        ("{match:'a', headers:{'a b':'c'}}", ".headers.a b"),
        (r"{match:'a', headers:{a:'b\r\nc'}}", ".headers.a"),
        (
            "{match:'a', headers:{'Content-Length':1}}",
            ".headers.Content-Length",
        ),
        ("{match:'a', delay_ms:-1}", ".delay_ms"),
        ("{match:'a', delay_ms:600001}", ".delay_ms"),
        ("{match:'a', abort:'yes'}", ".abort"),
        ("{match:'a', abort:true, status:500}", ".abort"),
        ("{match:'a', times:0}", ".times"),
        ("{match:'a', delay:1}", ".delay"),
        ("['a']", ""),
        ("7", ""),
    ] {
        let answer = client.try_override(&format!("[{{match:'/books', status:500}}, {bad}]"));
        assert_eq!(answer.status, 400, "{bad}");
        assert_eq!(
            parsed(&answer)["error"]["member"],
            format!("overrides[1]{member}"),
            "{bad}"
        );
    }
    let too_many = format!("[{}]", ["{match:'a'}"; 1001].join(","));
    assert_has(
        &parsed(&client.try_override(&too_many)),
        "{error:{member:'overrides'}}",
    );
    assert_eq!(
        client.json(Command::ListOverrides),
        json!({"overrides": []})
    );
}

#[test]
fn a_tool_is_overridden_and_filtered_as_the_request_that_it_stands_for() {
    let mut client = client(BOOKS);
    client
        .at("a")
        .add_override("{match:'method:POST', status:409, body:{why:'taken'}, times:1}");
    let create = "{body:{title:'by tool'}}";
    assert_has(
        &client.call_tool("post_books", create),
        "{status:409, body:{why:'taken'}, source:'override'}",
    );
    assert_has(
        &client.call_tool("post_books", create),
        "{status:201, source:'state'}",
    );
    assert_has(
        &client.call_tool("post_books", "{shelf:1}"),
        "{error:{reason:'invalid-arguments'}}",
    );
    assert_eq!(client.titles(), json!(["A", "by tool"]));
    assert_eq!(
        client.targets("route:/books method:POST"),
        json!(["post_books", "post_books"])
    );
    assert_eq!(client.at("b").titles(), json!(["A"]));
}

#[test]
fn the_journal_takes_a_filter_and_refuses_keys_that_it_cannot_answer() {
    let mut client = client(BOOKS);
    client.send("POST /books {title:'Dune'}");
    client.send("GET /books/9");
    client.send("GET /books?x=1");
    assert_eq!(
        client.journal("method:POST body:dune")["requests"],
        json!([{"method": "POST", "target": "/books", "body": r#"{"title":"Dune"}"#, "status": 201, "source": "state"}])
    );
    assert_eq!(client.targets("status:4xx"), json!(["/books/9"]));
    assert_eq!(
        client.targets("-is:failed mime:json method:GET"),
        json!(["/books?x=1"])
    );
    for filter in [
        "response-body:Dune",
        "time:>1s",
        "is:from-cache",
        "stauts:200",
        "DELETE /books/1",
    ] {
        assert_has(&client.journal(filter), "{error:{member:'filter'}}");
    }

    client.send(&format!(
        "POST /books {{title:'{}end'}}",
        "a".repeat(70_000)
    ));
    let found = client.journal("body:aend");
    assert_eq!(found["requests"], json!([]));
    assert!(
        found["warnings"][0]
            .as_str()
            .unwrap()
            .contains("65536 bytes")
    );
    assert_eq!(client.journal("")["requests"][3]["is_cut"], true);
}

#[test]
fn the_journal_knows_of_an_error_under_a_200() {
    let mut client = client(GRAPHQL);
    client.add_override("{match:'', body:{errors:[{message:'no'}]}, times:1}");
    let call = GRAPHQL.split_once(" ->").unwrap().0;
    client.send(call);
    client.send(call);
    let failed = client.journal("is:failed operation:Shelf");
    assert_eq!(column(&failed["requests"], "source"), json!(["override"]));
}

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
fn a_url_is_answered_if_it_is_recorded_or_on_loopback_and_any_other_is_refused() {
    let mut client = client(BOOKS);
    let mut status = |url: &str| {
        let request = ClientRequest::to_url("GET", url, client.service.origins()).unwrap();
        client.run(Command::Request(request)).answer.status
    };
    assert_eq!(status(&format!("{ORIGIN}:443/books/1#top")), 200);
    assert_eq!(status("http://localhost:5173/books/1"), 200);
    assert_eq!(status("https://other.example/books/1"), 403);
    let operations = client.json(Command::Report)["operations"].take();
    assert_eq!(
        column(&operations, "operation"),
        json!(["GET https://other.example/books/{id}"])
    );
}

#[test]
fn overrides_may_begin_with_a_byte_order_mark() {
    let mut client = client(BOOKS);
    let saved = "\u{feff}[{\"match\": \"route:/books/*\", \"status\": 500}]";
    client.run(Command::AddOverrides(saved.into()));
    assert_eq!(client.status("GET /books/1"), 500);
}

#[test]
fn on_the_port_a_filter_sees_the_url_that_a_request_stands_for() {
    let mut client = client(&format!(
        "{BOOKS}
         GET https://cdn.example/app.js -> script
         GET https://mirror.example/books -> mirrored"
    ));
    client.add_override(
        "[{match:'domain:cdn.example', status:502}, {match:'domain:mirror.example route:/books', status:503}]",
    );
    let mirrored = "/_origin/https/mirror.example/books";
    assert_eq!(client.status("GET /app.js"), 502);
    assert_eq!(client.status(&format!("GET {mirrored}")), 503);
    assert_eq!(client.status("GET /books"), 200);
    assert_eq!(client.targets("domain:mirror.example"), json!([mirrored]));
    assert_eq!(client.targets("domain:shop.example"), json!(["/books"]));
}

#[test]
fn the_journal_shows_no_recorded_credential_though_a_filter_finds_it() {
    let login = "POST /login?api_key=k3x9q2mz77ab {user:'ann',password:'correct-horse'}";
    let mut client = client(&format!("{login} -> {{token:'gull5521madeupaccess'}}"));
    assert_eq!(client.status(login), 200);
    let journal = client.journal("body:correct-horse").to_string();
    assert!(journal.contains("ann"), "{journal}");
    assert!(
        !journal.contains("horse") && !journal.contains("k3x9q2"),
        "{journal}"
    );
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
