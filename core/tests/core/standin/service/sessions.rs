//! What each session has of its own, and the limits on their number and idle time.

use super::*;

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
