//! What the journal keeps of the requests, and its filter.

use super::*;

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
