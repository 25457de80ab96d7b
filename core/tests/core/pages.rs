//! Pages and initiators: in `stats`, in `show`, in rows and in filters.

use serde_json::{Value, json};

use crate::notation::call_with_changes;
use crate::support::{
    ABSENT, Memory, assert_contains, changed, column, har_document, har_with_entries, header,
    inspect, items, list, matching, show, view,
};

const PLAYWRIGHT_VISIT: &[u8] = include_bytes!("../../../fixtures/bookshop.har");

fn time_at(milliseconds: u64) -> String {
    let seconds = milliseconds / 1000;
    format!("2026-01-05T09:00:{seconds:02}.{:03}Z", milliseconds % 1000)
}

/// A call of the page `p1` for a resource of that type, which lasts from `start` to `end`.
fn call(line: &str, resource_type: &str, [start, end]: [u64; 2], changes: Value) -> Value {
    let timed = json!({
        "/pageref": "p1",
        "/_resourceType": resource_type,
        "/startedDateTime": time_at(start),
        "/time": end - start,
    });
    changed(call_with_changes(line, timed), changes)
}

fn page(id: &str, on_load: i64) -> Value {
    json!({
        "id": id,
        "title": "Shop",
        "startedDateTime": time_at(0),
        "pageTimings": {"onContentLoad": 150, "onLoad": on_load},
    })
}

fn har_with_pages(pages: &[Value], calls: &[Value]) -> String {
    changed(har_document("test", calls), json!({"/log/pages": pages})).to_string()
}

fn parsed_in(path: &str, line_index: u64) -> Value {
    let url = format!("https://shop.example{path}");
    json!({"/_initiator": {"type": "parser", "url": url, "lineNumber": line_index}})
}

fn referred_by(url: &str) -> Value {
    json!({"/request/headers": [header("Referer", url)]})
}

fn redirecting_to(location: &str) -> Value {
    json!({"/response/headers": [header("Location", location)]})
}

/// A page as Chrome records it. Its load waits for a font that a style sheet asks for.
fn chrome_visit() -> String {
    let frame = |url, line| json!({"url": url, "lineNumber": line});
    let by_script = json!({"/_initiator": {"type": "script", "stack": {
        "callFrames": [frame("", 0)],
        "parent": {"callFrames": [
            frame("https://shop.example/lib.js", 6),
            frame("https://shop.example/app.js", 40),
        ]},
    }}});
    let by_user = json!({"/_initiator": {"type": "other"}});
    let calls = [
        call(
            "GET / 302",
            "document",
            [0, 20],
            redirecting_to("/home#top"),
        ),
        call("GET /home 200", "document", [20, 100], by_user),
        call(
            "GET /a.css 200",
            "stylesheet",
            [110, 200],
            parsed_in("/home", 3),
        ),
        call(
            "GET /lib.js 200",
            "script",
            [110, 150],
            parsed_in("/home", 4),
        ),
        call(
            "GET /a.woff 200",
            "font",
            [210, 400],
            parsed_in("/a.css", 0),
        ),
        call("GET /api/cart 500", "fetch", [160, 402], by_script),
        call(
            "GET /late.png 200",
            "image",
            [500, 600],
            parsed_in("/gone", 9),
        ),
    ];
    har_with_pages(&[page("p1", 405)], &calls)
}

fn stats(capture: impl AsRef<[u8]>, arguments: Value) -> Value {
    let world = Memory::with_input(capture);
    world.call("stats", arguments).unwrap()
}

fn first_page(capture: impl AsRef<[u8]>) -> Value {
    stats(capture, json!({}))["pages"][0].take()
}

/// Each step as its ordinal and the basis of its initiator.
fn steps(page: &Value) -> Value {
    let step = |step: &Value| json!([step["ordinal"], step["initiator"]["basis"]]);
    items(&page["chain"]).iter().map(step).collect()
}

fn initiator(capture: impl AsRef<[u8]>, ordinal: u64) -> Value {
    show(capture, ordinal)["initiator"].take()
}

#[test]
fn a_page_has_its_times_its_bytes_and_the_chain_that_its_load_waited_for() {
    let page = first_page(chrome_visit());
    assert_eq!(page["title"], "Shop");
    assert_eq!(page["content_load_ms"], 150.0);
    assert_eq!(page["load_ms"], 405.0);
    assert_eq!([&page["calls"], &page["failed"]], [7, 1]);
    assert_eq!(page["decoded_bytes"], 14);
    assert_eq!(page["notes"], json!([]));
    // The `fetch` ends later than the font, but no load event waits for one.
    assert_eq!(
        steps(&page),
        json!([[0, null], [1, "location"], [2, "recorded"], [4, "recorded"]])
    );
    assert_eq!(
        page["chain"][3],
        json!({
            "ordinal": 4,
            "url": "https://shop.example/a.woff",
            "status": 200,
            "start_ms": 210.0,
            "time_ms": 190.0,
            "initiator": {
                "kind": "parser",
                "url": "https://shop.example/a.css",
                "line": 1,
                "record_ordinal": 2,
                "basis": "recorded",
                "inferred": false,
            },
        })
    );
}

#[test]
fn a_chain_by_referer_or_by_timing_is_called_inferred() {
    let calls = [
        call("GET /home 200", "document", [0, 100], json!({})),
        call("GET /a.css 200", "stylesheet", [110, 200], json!({})),
        call(
            "GET /a.png 200",
            "image",
            [210, 300],
            referred_by("https://shop.example/a.css"),
        ),
    ];
    let page = first_page(har_with_pages(&[page("p1", 300)], &calls));
    assert_eq!(
        steps(&page),
        json!([[0, null], [1, "timing"], [2, "referer"]])
    );
    assert_eq!(page["chain"][1]["initiator"]["inferred"], true);
    assert_eq!(page["chain"][2]["initiator"]["inferred"], true);
}

#[test]
fn no_load_waits_for_a_beacon_or_for_the_icon() {
    let by_webpagetest = |word| json!({"/_resourceType": ABSENT, "/_request_type": word});
    let calls = [
        call("GET / 200", "", [0, 10], by_webpagetest("Document")),
        call("GET /a.png 200", "", [10, 20], by_webpagetest("Image")),
        call("POST /seen 204", "", [10, 30], by_webpagetest("Ping")),
        call("GET /favicon.ico 200", "image", [10, 40], json!({})),
    ];
    let page = first_page(har_with_pages(&[page("p1", 50)], &calls));
    assert_eq!(column(&page["chain"], "ordinal"), json!([0, 1]));
}

#[test]
fn a_filter_changes_the_counts_of_a_page_and_not_its_chain() {
    let filtered = stats(chrome_visit(), json!({"filter": "is:failed"}));
    assert_eq!(filtered["pages"][0]["calls"], 1);
    assert_eq!(
        filtered["pages"][0]["chain"],
        first_page(chrome_visit())["chain"]
    );
}

#[test]
fn pages_are_cut_to_the_limit_and_a_filter_reaches_any_of_them() {
    let in_page = |id| call("GET / 200", "document", [0, 9], json!({"/pageref": id}));
    let pages = ["empty", "b", "a"].map(|id| page(id, 10));
    let capture = har_with_pages(&pages, &[in_page("b"), in_page("a")]);
    let all = stats(&capture, json!({}));
    assert_eq!(column(&all["pages"], "id"), json!(["b", "a", "empty"]));

    let cut = stats(&capture, json!({"limit": 1}));
    assert_eq!(column(&cut["pages"], "id"), json!(["b"]));
    assert_eq!(cut["totals"]["pages"], 3);

    let chosen = stats(&capture, json!({"limit": 1, "filter": "page:a"}));
    assert_eq!(steps(&chosen["pages"][0]), json!([[1, null]]));
    assert_eq!(chosen["totals"]["pages"], 1);
}

#[test]
fn what_is_unknown_of_a_page_is_null_and_has_a_note() {
    let calls = [call("GET / 200", "document", [0, 9], json!({}))];
    for (pages, load_ms, note) in [
        (vec![page("p1", -1)], json!(null), "No load event"),
        (vec![page("p1", 5000)], json!(5000.0), "do not explain"),
        (vec![], json!(null), "does not describe this page"),
        (
            vec![page("p1", 10), page("p1", 20)],
            json!(10.0),
            "Several pages have this id",
        ),
    ] {
        let page = first_page(har_with_pages(&pages, &calls));
        assert_eq!(page["load_ms"], load_ms);
        assert_contains(&page["notes"][0], note);
        assert_eq!(steps(&page), json!([[0, null]]));
    }
}

#[test]
fn of_a_very_long_chain_the_end_is_given() {
    let hop = |index: u64| {
        let changes = redirecting_to(&format!("/{}", index + 1));
        let line = format!("GET /{index} 302");
        call(&line, "document", [index, index + 1], changes)
    };
    let calls: Vec<_> = (0..120).map(hop).collect();
    let page = first_page(har_with_pages(&[page("p1", 200)], &calls));
    assert_eq!(items(&page["chain"]).len(), 100);
    assert_eq!(page["chain"][99]["ordinal"], 119);
    assert_contains(&page["notes"][0], "this is its end");
}

#[test]
fn views_of_evidence_give_the_pages_and_initiators_of_the_capture() {
    let evidence = inspect(PLAYWRIGHT_VISIT, json!({})).unwrap().to_string();
    let viewed = view(&evidence, json!({"kind": "stats"})).unwrap();
    let pages = &stats(PLAYWRIGHT_VISIT, json!({}))["pages"];
    for name in ["id", "calls", "transferred_bytes", "notes"] {
        let viewed_pages = &viewed["normalized_result"]["pages"];
        assert_eq!(column(viewed_pages, name), column(pages, name));
    }
    assert_contains(&pages[0]["notes"][0], "a page is a tab");

    let record = view(&evidence, json!({"kind": "record", "ordinal": 9})).unwrap();
    let by_redirect = &record["normalized_result"]["record"]["initiator"];
    assert_eq!(by_redirect["kind"], "redirect");
    assert_eq!(by_redirect["record_ordinal"], 8);
}

#[test]
fn evidence_of_some_records_finds_an_initiator_only_among_them() {
    let selection = json!({"record_ordinals": [1, 3, 4], "validation": "lenient"});
    let evidence = inspect(chrome_visit(), selection).unwrap().to_string();
    assert_eq!(initiator(&evidence, 3)["record_ordinal"], 1);
    assert_eq!(initiator(&evidence, 4)["record_ordinal"], json!(null));
}

#[test]
fn show_names_the_innermost_script_with_its_line_and_its_record() {
    assert_eq!(
        initiator(chrome_visit(), 5),
        json!({
            "kind": "script",
            "url": "https://shop.example/lib.js",
            "line": 7,
            "record_ordinal": 3,
            "basis": "recorded",
            "inferred": false,
        })
    );
    assert_eq!(initiator(chrome_visit(), 6)["record_ordinal"], json!(null));
    assert_eq!(initiator(chrome_visit(), 0), json!(null));
}

#[test]
fn the_flat_initiators_of_webpagetest_and_chrome_har_have_lines_from_1() {
    let flat = json!({"/_initiator": "https://shop.example/", "/_initiator_type": "parser"});
    for (changes, line) in [
        (json!({"/_initiator_line": 14}), json!(14)),
        (json!({"/_initiator_line": 14, "/_bytesIn": 9}), json!(15)),
        (json!({"/_initiator_line": "", "/_bytesIn": 9}), json!(null)),
    ] {
        let image = call("GET /a.png 200", "image", [5, 9], flat.clone());
        let document = call("GET / 200", "document", [0, 5], json!({}));
        let found = initiator(har_with_entries(&[document, changed(image, changes)]), 1);
        assert_eq!(found["kind"], "parser");
        assert_eq!(found["record_ordinal"], 0);
        assert_eq!(found["line"], line);
    }
}

#[test]
fn a_redirect_starts_one_request_and_only_soon_after_it() {
    let redirect = |start| {
        call(
            "GET /old 301",
            "document",
            [start, start + 5],
            redirecting_to("/new"),
        )
    };
    let target = |start| call("GET /new 200", "document", [start, start + 5], json!({}));
    let capture = har_with_entries(&[
        redirect(0),
        target(5),
        target(20),
        redirect(30),
        target(40_000),
    ]);
    let found = initiator(&capture, 1);
    assert_eq!(found["kind"], "redirect");
    assert_eq!(found["url"], "https://shop.example/old");
    assert_eq!(found["record_ordinal"], 0);
    assert_eq!(initiator(&capture, 2), json!(null));
    assert_eq!(initiator(&capture, 4), json!(null));
}

#[test]
fn a_referer_names_the_document_of_its_own_page_and_never_a_call_for_data() {
    let home = "https://shop.example/home";
    let capture = har_with_entries(&[
        call("GET /home 200", "document", [0, 5], json!({})),
        call(
            "GET /home 200",
            "document",
            [6, 9],
            json!({"/pageref": "p2"}),
        ),
        call("POST /home 200", "fetch", [10, 15], json!({})),
        call("GET /a.png 200", "image", [20, 25], referred_by(home)),
    ]);
    let found = initiator(&capture, 3);
    assert_eq!(found["record_ordinal"], 0);
    assert_eq!(found["basis"], "referer");
    assert_eq!(found["inferred"], true);
}

#[test]
fn a_url_is_found_however_its_origin_is_spelled() {
    let capture = har_with_entries(&[
        call(
            "GET https://Shop.Example:443 200",
            "document",
            [0, 5],
            json!({}),
        ),
        call("GET /a.png 200", "image", [5, 9], parsed_in("/#top", 0)),
    ]);
    assert_eq!(initiator(&capture, 1)["record_ordinal"], 0);
}

#[test]
fn a_referer_that_is_cut_to_its_origin_names_the_latest_document_there() {
    let only_origin = referred_by("https://shop.example/");
    let capture = har_with_entries(&[
        call("GET / 200", "document", [0, 5], json!({})),
        call("GET /cart 200", "document", [10, 15], json!({})),
        call(
            "GET https://cdn.example/a.png 200",
            "image",
            [20, 25],
            only_origin,
        ),
    ]);
    assert_eq!(initiator(&capture, 2)["record_ordinal"], 1);
}

#[test]
fn an_initiator_may_be_later_in_the_file() {
    let url = "https://shop.example/api";
    let preflight = json!({"/_initiator": {"type": "preflight", "url": url}, "/pageref": ABSENT});
    let capture = har_with_entries(&[
        call("GET /a.png 200", "image", [5, 9], parsed_in("/slow", 0)),
        call("GET /slow 200", "document", [0, 50], json!({})),
        call("OPTIONS /api 204", "preflight", [60, 65], preflight),
        call("PUT /api 200", "fetch", [65, 70], json!({})),
    ]);
    assert_eq!(initiator(&capture, 0)["record_ordinal"], 1);
    assert_eq!(initiator(&capture, 2)["record_ordinal"], 3);
}

#[test]
fn userinfo_stays_out_of_initiators_and_titles() {
    let url = "https://ann:hunter2@shop.example/home";
    let parsed = json!({"/_initiator": {"type": "parser", "url": url}});
    let calls = [
        call(&format!("GET {url} 200"), "document", [0, 5], json!({})),
        call("GET /a.png 200", "image", [5, 9], parsed),
        call("GET /b.png 200", "image", [5, 8], referred_by(url)),
    ];
    let titled = changed(page("p1", 10), json!({"/title": url}));
    let capture = har_with_pages(&[titled], &calls);
    for output in [first_page(&capture), show(&capture, 1), show(&capture, 2)] {
        assert!(!output.to_string().contains("hunter2"), "{output}");
    }
    assert_eq!(initiator(&capture, 1)["record_ordinal"], 0);
    assert_eq!(matching(&capture, "initiator:hunter2"), [0; 0]);
}

#[test]
fn a_row_has_a_page_only_if_its_entry_has_one() {
    let rows = list(har_with_entries(&[
        call_with_changes("GET / 200", json!({"/pageref": "p1"})),
        call_with_changes("GET / 200", json!({"/pageref": 2})),
        call_with_changes("GET / 200", json!({})),
    ]));
    assert_eq!([&rows[0]["page"], &rows[1]["page"]], ["p1", "2"]);
    assert_eq!(rows[2].get("page"), None);
}

#[test]
fn the_filter_finds_calls_by_page_and_by_initiator() {
    let cases: [(&str, &[u64]); 7] = [
        ("page:P1 ordinal:<2", &[0, 1]),
        ("page:p", &[]),
        ("initiator:a.css", &[4]),
        ("initiator:home,gone", &[2, 3, 6]),
        // It is further out on the stack than the script that `show` names.
        ("initiator:app.js", &[5]),
        ("initiator:script,other", &[1, 5]),
        ("initiator:/\\.css$/", &[4]),
    ];
    for (filter, expected) in cases {
        assert_eq!(matching(chrome_visit(), filter), expected, "{filter}");
    }
    let by_referer = matching(PLAYWRIGHT_VISIT, "initiator:/books$/ mime:svg");
    assert_eq!(by_referer, [12]);

    let world = Memory::with_input(chrome_visit());
    let refusal = world.call("stats", json!({"filter": "initiator:redirect"}));
    assert!(refusal.unwrap_err().to_string().contains("is:redirect"));
}
