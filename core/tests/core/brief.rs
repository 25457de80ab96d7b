//! The brief answers that an agent gets from a capture that stays open.

use afterwire_core::World;
use afterwire_core::boundary::brief::KeptCapture;
use serde_json::{Value, json};

use crate::support::{
    Memory, PATH, assert_contains, base64, column, entry, error_path, flow_with_response, gzip,
    har, har_with_entries, header, inspect, items, parse_json, qlog,
};

const ROOM_FOR_ROWS: u64 = 1 << 20;

/// The input of `world`, which may keep so many bytes of rows.
pub fn keep(world: &dyn World, row_budget_bytes: u64) -> KeptCapture<'_> {
    KeptCapture::new(world.as_inner(), PATH, row_budget_bytes)
}

/// Asks a question of that `kind`, and gives the answer or the error.
pub fn ask(
    capture: &mut KeptCapture<'_>,
    kind: &str,
    mut arguments: Value,
) -> Result<Value, Value> {
    arguments["capture_path"] = PATH.into();
    let question = serde_json::from_value(json!({kind: arguments})).unwrap();
    match capture.ask(&question) {
        Ok(answer) => Ok(parse_json(answer)),
        Err(error) => Err(json!(error)),
    }
}

fn ask_once(file: impl AsRef<[u8]>, kind: &str, arguments: Value) -> Result<Value, Value> {
    let world = Memory::with_input(file);
    ask(&mut keep(&world, ROOM_FOR_ROWS), kind, arguments)
}

/// The first record, shown with these further arguments.
fn show(file: impl AsRef<[u8]>, mut arguments: Value) -> Value {
    arguments["ordinal"] = 0.into();
    ask_once(file, "show", arguments).unwrap()
}

/// A HAR of `count` calls, of which each tenth is a 503 with a `Retry-After`.
fn many_calls(count: u64) -> String {
    let call = |ordinal: u64| match ordinal % 10 {
        9 => entry(json!({
            "/response/status": 503,
            "/response/headers": [header("Retry-After", "5")],
        })),
        _ => entry(json!({"/response/content/text": "x".repeat(4000)})),
    };
    har_with_entries(&Vec::from_iter((0..count).map(call)))
}

#[test]
fn the_findings_are_those_of_diagnose_and_come_in_pages() {
    let routes = [
        "books", "carts", "orders", "users", "tags", "notes", "plans",
    ];
    let failure = |route| {
        entry(
            json!({"/request/url": format!("https://{route}.example/{route}"), "/response/status": 500}),
        )
    };
    let world = Memory::with_input(har_with_entries(&routes.map(failure)));
    let expected = world.call("diagnose", json!({})).unwrap();
    let expected = items(&expected["findings"]);
    assert!(expected.len() >= routes.len());

    let mut capture = keep(&world, ROOM_FOR_ROWS);
    let first = ask(&mut capture, "diagnose", json!({})).unwrap();
    assert_eq!(first["failed"], 7);
    assert_eq!(items(&first["findings"]), &expected[..5]);
    assert_eq!(first["next_offset"], 5);
    assert_contains(&first["notes"][0], "2 error findings");

    let rest = ask(&mut capture, "diagnose", json!({"offset": 5})).unwrap();
    assert_eq!(items(&rest["findings"]), &expected[5..]);
    assert_eq!(rest.get("next_offset"), None);
}

#[test]
fn a_finding_cites_few_records_unless_it_is_asked_for_alone() {
    let diagnose = |limit: u64| {
        let arguments = json!({"filter": "status:503", "limit": limit});
        ask_once(many_calls(300), "diagnose", arguments).unwrap()
    };
    let among_others = diagnose(5);
    let finding = &among_others["findings"][0];
    assert_eq!(finding["records"], 30);
    assert_eq!(items(&finding["record_ordinals"]).len(), 10);
    assert!(among_others["notes"].to_string().contains("limit 1"));
    assert_eq!(
        items(&diagnose(1)["findings"][0]["record_ordinals"]).len(),
        30
    );
}

#[test]
fn a_record_has_the_attributes_of_a_cookie_that_it_sets() {
    let set_cookie = header("Set-Cookie", "sid=s3cr3t; SameSite=None");
    let record = show(har(json!({"/response/headers": [set_cookie]})), json!({}));
    assert_eq!(
        record["credentials"],
        json!(["response cookie sid: SameSite=None"])
    );
}

#[test]
fn a_row_has_only_what_is_known() {
    let capture = har(json!({"/time": 12.300_000_000_046_566, "/response/status": 0}));
    let answer = ask_once(capture, "search", json!({})).unwrap();
    let row = &answer["records"][0];
    assert_eq!(row["time_ms"], 12.3);
    assert_eq!(row["failed"], true);
    assert_eq!(row.get("status"), None);
    assert_eq!(answer.get("notes"), None);
}

#[test]
fn a_search_without_matches_says_how_much_it_searched() {
    let answer = ask_once(many_calls(30), "search", json!({"filter": "status:404"})).unwrap();
    assert_eq!(answer, json!({"matched": 0, "searched": 30, "records": []}));
}

#[test]
fn a_page_says_where_the_next_starts() {
    let world = Memory::with_input(many_calls(50));
    let mut capture = keep(&world, ROOM_FOR_ROWS);
    let mut page = |offset: u64| {
        let arguments = json!({"filter": "is:failed", "limit": 3, "offset": offset});
        ask(&mut capture, "search", arguments).unwrap()
    };
    let first = page(0);
    assert_eq!(column(&first["records"], "ordinal"), json!([9, 19, 29]));
    assert_eq!(first["next_offset"], 3);
    assert_contains(&first["notes"][0], "offset 3");

    let last = page(3);
    assert_eq!(column(&last["records"], "ordinal"), json!([39, 49]));
    assert_eq!(last.get("next_offset"), None);
    assert_eq!(page(u64::MAX)["records"], json!([]));
}

#[test]
fn later_questions_do_not_read_the_file_again() {
    let file = many_calls(2000);
    let world = Memory::with_input(&file);
    let mut capture = keep(&world, ROOM_FOR_ROWS);
    let by_header = |offset: u64| json!({"filter": "has-response-header:retry-after", "limit": 1, "offset": offset});
    ask(&mut capture, "search", by_header(0)).unwrap();

    let later_questions = [
        ("search", by_header(1)),
        ("search", json!({"filter": "status:503", "limit": 1})),
        // An early one, since its initiator is looked for in the records around it.
        ("show", json!({"ordinal": 10})),
    ];
    for (kind, arguments) in later_questions {
        world.bytes_read.set(0);
        ask(&mut capture, kind, arguments.clone()).unwrap();
        let bytes_read = world.bytes_read.get();
        assert!(bytes_read < file.len() / 2, "{arguments}: {bytes_read}");
    }
}

#[test]
fn rows_that_outgrow_their_budget_change_no_answer() {
    let file = many_calls(50);
    let world = Memory::with_input(&file);
    let mut cramped = keep(&world, 2000);
    for filter in ["status:503", "body:xxx", "-is:failed"] {
        let arguments = json!({"filter": filter});
        let expected = ask_once(&file, "search", arguments.clone()).unwrap();
        assert_ne!(expected["matched"], 0);
        assert_eq!(ask(&mut cramped, "search", arguments).unwrap(), expected);
    }
}

#[test]
fn a_long_url_is_cut_with_a_note_and_can_be_had_whole() {
    let url = format!("https://shop.example/{}", "é".repeat(1000));
    let capture = har(json!({"/request/url": url}));
    let answer = ask_once(&capture, "search", json!({})).unwrap();
    let shown_url = answer["records"][0]["url"].as_str().unwrap();
    assert!(shown_url.len() < 210 && shown_url.ends_with('…'));
    assert_contains(&answer["notes"][0], "show_record");

    assert_contains(&show(&capture, json!({}))["notes"][0], "max_body_bytes");
    assert_eq!(show(&capture, json!({"max_body_bytes": 4000}))["url"], url);
}

#[test]
fn a_record_has_a_line_for_each_header_and_no_credential() {
    let capture = har(json!({
        "/request/headers": [
            header("Accept", "*/*"),
            header("Authorization", "Bearer s3cr3t-token"),
            header("Cookie", "sid=s3cr3t-session"),
        ],
        "/request/cookies": [header("sid", "s3cr3t-session")],
    }));
    let record = show(capture, json!({}));
    let headers = [
        "Accept: */*",
        "Authorization: [redacted: Bearer]",
        "Cookie: [redacted: sid]",
    ];
    assert_eq!(
        record["request"],
        json!({"http_version": "HTTP/1.1", "headers": headers})
    );
    assert_eq!(
        record["response"]["body"],
        json!({"bytes": 2, "text": "[]"})
    );
    assert_eq!(record["phases"]["wait"], 10.0);
}

#[test]
fn a_body_can_be_read_whole_in_pieces_of_any_size() {
    let text = "naïve 🦀 café, ".repeat(3);
    let headers = [("Content-Type", "text/plain"), ("Content-Encoding", "gzip")];
    let capture = flow_with_response(&headers, &gzip(&text));
    for max_body_bytes in [1, 7, u64::MAX] {
        let mut pieces = String::new();
        let mut offset = json!(0);
        while !offset.is_null() {
            let arguments = json!({"max_body_bytes": max_body_bytes, "body_offset": offset});
            let body = show(&capture, arguments)["response"]["body"].take();
            pieces += body["text"].as_str().unwrap();
            offset = body["next_offset"].clone();
            if !offset.is_null() {
                assert_contains(&body["cut"], &format!("body_offset {offset}"));
            }
        }
        assert_eq!(pieces, text);
    }
}

#[test]
fn bytes_come_as_a_decoder_reads_them_or_else_in_base64() {
    let body = |media_type, bytes: &[u8]| {
        let capture = flow_with_response(&[("Content-Type", media_type)], bytes);
        show(capture, json!({}))["response"]["body"].take()
    };
    let protobuf = body("application/protobuf", b"\x08\x96\x01");
    assert_contains(&protobuf["layout"], "150");
    assert_eq!(protobuf["decoder"], "protobuf-guess");

    let bytes = b"\xff\x00\xfe";
    let expected = json!({"bytes": 3, "base64": base64(bytes)});
    assert_eq!(body("application/octet-stream", bytes), expected);
}

#[test]
fn a_body_that_the_capture_lacks_is_not_taken_for_an_empty_one() {
    let content = json!({"size": 500, "mimeType": "text/html"});
    let capture = har(json!({"/response/content": content, "/response/bodySize": 500}));
    let body = &show(capture, json!({}))["response"]["body"];
    assert_eq!(body.get("text"), None);
    assert_contains(&body["notes"][0], "The body is");
}

#[test]
fn messages_come_in_pages_that_reach_the_last() {
    let message =
        |index| json!({"type": "receive", "time": 1, "opcode": 1, "data": format!("tick {index}")});
    let messages = Vec::from_iter((0..40).map(message));
    let capture = har(json!({"/response/status": 101, "/_webSocketMessages": messages}));

    let mut texts = Vec::new();
    while texts.len() < messages.len() {
        let record = show(&capture, json!({"message_offset": texts.len()}));
        let page = items(&record["messages"]);
        assert!((1..20).contains(&page.len()));
        texts.extend(page.iter().map(|item| item["payload"]["text"].clone()));
        let hint = format!("message_offset {}", texts.len());
        let has_more = texts.len() < messages.len();
        assert_eq!(record["notes"].to_string().contains(&hint), has_more);
    }
    assert_eq!(json!(texts), column(&json!(messages), "data"));

    let beyond = show(&capture, json!({"message_offset": 40}));
    assert!(beyond["notes"].to_string().contains("past the last"));
}

#[test]
fn a_qlog_event_is_shown_as_its_producer_wrote_it() {
    let event = json!({"time": 0.00125, "name": "transport:packet_sent", "data": {"raw": {"length": 1200}}});
    let record = show(qlog(&[event]), json!({}));
    assert_eq!(record["time"], 0.00125);
    assert_contains(&record["reported"]["text"], "1200");
}

#[test]
fn evidence_of_a_selection_is_read_by_its_records_ordinals() {
    let arguments = json!({"validation": "lenient", "record_ordinals": [19, 3]});
    let evidence = inspect(many_calls(30), arguments).unwrap().to_string();
    let found = ask_once(&evidence, "search", json!({"filter": "status:503"})).unwrap();
    assert_eq!(column(&found["records"], "ordinal"), json!([19]));
    assert_eq!(found["searched"], 2);

    let record = ask_once(&evidence, "show", json!({"ordinal": 19})).unwrap();
    assert_eq!(record["status"], 503);
    let error = ask_once(&evidence, "show", json!({"ordinal": 4})).unwrap_err();
    assert_eq!(error_path(&error), "ordinal");
}

#[test]
fn no_body_is_decoded_from_evidence_with_declared_values() {
    let arguments = json!({"validation": "lenient", "sensitive_values": ["hunter2"]});
    let evidence = inspect(many_calls(3), arguments).unwrap().to_string();
    assert_eq!(
        ask_once(&evidence, "search", json!({})).unwrap()["matched"],
        3
    );
    let decoding = [
        ("diagnose", json!({})),
        ("show", json!({"ordinal": 0})),
        ("search", json!({"filter": "body:x"})),
    ];
    for (kind, arguments) in decoding {
        let error = ask_once(&evidence, kind, arguments).unwrap_err();
        assert_eq!(error["details"]["reason"], "sensitive_values_unretained");
    }
}

#[test]
fn every_answer_says_that_the_file_is_cut_short() {
    let file = many_calls(3);
    let cut_short = &file[..file.len() - 2000];
    for (kind, arguments) in [
        ("diagnose", json!({})),
        ("search", json!({})),
        ("show", json!({"ordinal": 0})),
    ] {
        let world = Memory::with_input(cut_short);
        let answer = ask(&mut keep(&world, 0), kind, arguments).unwrap();
        assert!(!items(&answer["notes"]).is_empty(), "{answer}");
    }
}
