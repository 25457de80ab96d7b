//! When a recording is given, and how.

use afterwire_core::serving::Message;
use serde_json::json;

use super::{App, OWN, parsed, served};
use crate::state::notation::{assert_has, capture};
use crate::support::{Memory, view};

const CART: &str = "GET /cart/total?tax=1 -> {sum:0}
    GET /cart/total?tax=0 -> {sum:0}
    GET /news?page=1 -> {text:'a'}
    GET /news?page=2 -> {text:'b'}
    POST /cart {item:1} -> {ok:true}
    GET /cart/total?tax=1 -> {sum:5}";

#[test]
fn the_recorded_visit_replays_in_its_order_and_a_stale_answer_is_refused() {
    let mut app = served(CART);
    assert_eq!(app.refusal("POST /cart {item:2}"), "withheld");
    app.check_replay("GET /cart/total?tax=1 -> {sum:0}\nPOST /cart {item:1} -> {ok:true}\nGET /cart/total?tax=1 -> {sum:5}\nGET /news?page=2 -> {text:'b'}");
    assert_eq!(app.refusal("GET /cart/total?tax=0"), "stale");
    app.refusal("POST /cart {item:1}");
    app.handle(Message::Reset);
    app.check_replay("GET /cart/total?tax=0 -> {sum:0}");
}

#[test]
fn a_query_post_is_replayed_only_for_its_body_in_any_order_of_members() {
    let mut app =
        served("POST /search {q:'a',n:1} -> {hits:1}\nPOST /search {q:'b',n:1} -> {hits:2}");
    app.check_replay("POST /search {n:1,q:'b'} -> {hits:2}");
    assert_eq!(app.refusal("POST /search {q:'c',n:1}"), "unknown-body");
    assert_has(
        &parsed(&app.send("POST /search {q:")),
        "{error:{reason:'malformed-body'}}",
    );
}

#[test]
fn the_state_is_not_sure_of_what_a_write_with_an_unread_body_changed() {
    let mut app = served(
        "GET /books -> [{id:1,n:0},{id:2,n:0}]
         GET /books/1 -> {id:1,n:0}
         PUT /books/1 <n>5</n> -> {}
         GET /books/1 -> {id:1,n:5}",
    );
    app.check("PUT /books/1 <n>5</n> -> {}\nGET /books/1 -> {id:1,n:5}");
    app.send("PUT /books/1 <n>6</n>");
    app.check("GET /books/2 -> {id:2,n:0}");
    assert_eq!(app.refusal("GET /books"), "stale");
}

#[test]
fn a_request_that_the_application_rejected_is_rejected_again() {
    let mut app = served(
        "GET /books -> []
         POST /books {title:''} -> 422 {title:'is blank'}
         POST /books {title:'A'} -> 201 {id:1,title:'A'}
         GET /books -> [{id:1,title:'A'}]",
    );
    app.check_replay("POST /books {title:''} -> 422 {title:'is blank'}");
}

#[test]
fn a_login_takes_any_value_for_a_marker_and_sets_a_dummy_cookie() {
    let mut app = served(
        "GET /me -> 401 {}
         POST /login {user:'ann',password:'REDACTED-1'} -> {ok:true} | Set-Cookie: sid=s3cr3t; HttpOnly
         POST /session user=ann&code=REDACTED&x=a-REDACTED-12-b -> {ok:true}
         GET /me -> {name:'Ann'}",
    );
    app.has_credentials = false;
    app.check_replay("GET /me -> 401 {}\nPOST /login {user:'ann',password:'any'} -> {ok:true} | Set-Cookie: sid=afterwire; HttpOnly");
    app.check_replay("POST /session code=7&user=ann&x=a-z-b -> {ok:true}");
    app.refusal("POST /login {user:'bob',password:'any'}");
    app.refusal("POST /session code=7&user=ann&x=a-z-c");
    app.has_credentials = true;
    app.check("GET /me -> {name:'Ann'}");
}

#[test]
fn pages_and_assets_replay_and_lead_nowhere_but_to_the_stand_in() {
    let mut app = served(
        "GET https://app.example/ -> <script src=https://app.example/a.js></script>
         GET https://app.example/a.js -> get(https://shop.example/books, https://shop.example.org) | Content-Type: text/javascript
         GET /books -> [{id:1}]
         GET /books/1 -> {id:1}
         GET /old -> 301 | Location: https://shop.example/books
         GET /out -> 302 | Location: //elsewhere.example/
         GET /cached.css -> 304 | Content-Type: text/css",
    );
    app.check_replay(&format!(
        "GET / -> <script src={OWN}/a.js></script>
         GET /a.js -> get({OWN}/books, https://shop.example.org)
         GET /old -> 301 | Location: {OWN}/books"
    ));
    assert!(
        app.send("GET /")
            .header("content-security-policy")
            .unwrap()
            .starts_with("default-src 'self'")
    );
    assert_eq!(
        ["/b.js", "/out", "/cached.css"].map(|path| app.refusal(&format!("GET {path}"))),
        ["unknown-route", "leaves-stand-in", "not-recorded"]
    );
}

#[test]
fn replay_only_answers_nothing_from_the_state() {
    let mut app = App::open(
        Memory::with_input(capture(
            "GET /books -> [{id:1},{id:2}]\nGET /books/1 -> {id:1}",
        )),
        None,
        true,
    )
    .unwrap();
    app.check_replay("GET /books/1 -> {id:1}");
    app.refusal("GET /books/2");
    assert!(parsed(&app.handle(Message::Describe))["coverage"].is_null());
}

#[test]
fn a_manifest_of_other_evidence_is_refused() {
    let open = |kind: &str, calls: &str| {
        let manifest = view(capture(calls), json!({"kind": kind}))
            .unwrap()
            .to_string();
        json!(
            App::open(
                Memory::with_input(capture(CART)).with_file("/manifest", manifest),
                Some("/manifest"),
                false
            )
            .err()
        )["code"]
            .take()
    };
    assert_eq!(
        open("environment-manifest", "GET /books -> []"),
        "evidence_integrity_mismatch"
    );
    assert_eq!(open("stats", CART), "invalid_request");
}

#[test]
fn a_comparison_follows_made_up_values_and_names_each_miss() {
    let [a, b] = [
        "0b48f927-e09b-4967-b1ef-0e848f5bfee1",
        "5f47676c-3468-49dc-99ea-33eff19f91e1",
    ];
    let visit = |id: &str, text: &str| {
        let note = format!("{{id:'{id}',text:'{text}',at:'@1Z',url:'/notes/{id}'}}");
        format!(
            "GET /notes -> []\nPOST /notes {{text:'{text}'}} -> 201 {note}\nGET /notes/{id} -> {note}\nGET /notes -> [{note}]"
        )
    };
    let probe = format!("{}\nGET /notes -> []\nGET /other -> {{}}", visit(b, "two"));
    let mut app = App::open(
        Memory::with_input(capture(&visit(a, "one"))).with_file("/probe", capture(&probe)),
        None,
        false,
    )
    .unwrap();
    let score = parsed(&app.handle(Message::Compare("/probe".to_owned())));
    assert_has(
        &score,
        "{right:4, wrong:1, refused:1, misses:[{ordinal:4,source:'state'},{ordinal:5,source:'refused'}]}",
    );
}

#[test]
fn of_several_answers_to_one_read_the_first_since_the_login_is_replayed() {
    let polled = "GET /progress?job=1 -> queued\nGET /progress?job=1 -> done";
    served(polled).check_replay("GET /progress?job=1 -> queued");

    let mut app = served(
        "GET /greeting -> nobody
         POST /login {user:'ann',password:'x'} -> {}
         GET /greeting -> morning
         GET /greeting -> evening",
    );
    app.check_replay("GET /greeting -> morning");
}
