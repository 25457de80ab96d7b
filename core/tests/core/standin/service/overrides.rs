//! Which requests an override matches, and what it does to them.

use super::*;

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
fn overrides_may_begin_with_a_byte_order_mark() {
    let mut client = client(BOOKS);
    let saved = "\u{feff}[{\"match\": \"route:/books/*\", \"status\": 500}]";
    client.run(Command::AddOverrides(saved.into()));
    assert_eq!(client.status("GET /books/1"), 500);
}
