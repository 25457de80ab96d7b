//! `export` as Parquet, CSV and JSON Lines.

use std::fs;

use serde_json::{Value, json};

use crate::many::inside;
use crate::support::{
    Run, TempFolder, assert_contains, assert_lacks, entry_with_body, fixture, repository,
};
use crate::tools::python;

/// A slow first call to a new host, with a credential.
fn first_call() -> Value {
    let mut entry = entry_with_body("sold out");
    entry["startedDateTime"] = json!("2026-01-05T10:00:00.250+01:00");
    entry["time"] = json!(61.5);
    entry["timings"] = json!({"blocked": -1, "dns": 5, "connect": 30, "ssl": 20, "send": 1, "wait": 25, "receive": 0.5});
    entry["request"]["url"] = json!("https://ann:CANARY@shop.example:8443/orders/1042?full=1");
    entry["request"]["headers"] = json!([
        {"name": "Authorization", "value": "Bearer CANARY"},
        {"name": "x-trace-id", "value": "t-1"},
    ]);
    entry["response"]["status"] = json!(409);
    entry["response"]["httpVersion"] = json!("h2");
    entry
}

/// The text of the table of one `entry`. `arguments` end with the table's name.
fn table_of(entry: &Value, arguments: &str) -> String {
    let folder = TempFolder::new();
    folder.write_har("a.har", entry, 1);
    inside(&folder, &format!("export a.har {arguments}")).expect_success();
    let name = arguments.rsplit(' ').next().unwrap();
    fs::read_to_string(folder.path(name)).unwrap()
}

#[test]
fn a_row_has_real_types_and_null_for_what_is_not_known() {
    let row: Value = serde_json::from_str(&table_of(&first_call(), "-o a.jsonl")).unwrap();
    let expected = json!({
        "file": "a.har", "ordinal": 0, "page": null, "started": "2026-01-05T09:00:00.250000Z",
        "method": "GET", "host": "shop.example:8443", "path": "/orders/1042", "operation": null,
        "status": 409, "failed": true, "media_type": "text/plain", "protocol": "HTTP/2",
        "cache": "network", "request_bytes": 0, "response_bytes": 8, "time_ms": 61.5,
        "blocked_ms": null, "dns_ms": 5.0, "connect_ms": 10.0, "ssl_ms": 20.0, "receive_ms": 0.5,
    });
    for (column, value) in expected.as_object().unwrap() {
        assert_eq!(row.get(column), Some(value), "{column}");
    }
    assert_contains(row["route"].as_str().unwrap(), "/orders/{");
    assert_contains(row["failure"].as_str().unwrap(), "409");
}

#[test]
fn named_headers_and_bodies_come_from_behind_the_gate() {
    let options = "--request-header X-Trace-Id --request-header authorization --bodies -o a.jsonl";
    let table = table_of(&first_call(), options);
    assert_lacks(&table, "CANARY");

    let row: Value = serde_json::from_str(&table).unwrap();
    assert_eq!(row["request_header_x_trace_id"], "t-1");
    assert_eq!(row["request_header_authorization"], "Bearer REDACTED");
    assert_eq!(row["response_body"], "sold out");
    assert_eq!(row["request_body"], Value::Null);
    assert_eq!(row["request_body_state"], "absent");
}

#[test]
fn captured_text_is_no_formula_in_csv() {
    for (body, field) in [
        ("=1+1", ",'=1+1,"),
        ("@SUM(A1)", ",'@SUM(A1),"),
        (" -2", ",' -2,"),
        ("a;+2", ",a;'+2,"),
        ("1=1", ",1=1,"),
    ] {
        assert_contains(
            &table_of(&entry_with_body(body), "--bodies -o a.csv"),
            field,
        );
    }
}

/// The released columns, in their order. A new one goes after them, and into the manual.
#[test]
fn the_columns_stay_and_are_documented() {
    const RELEASED: &str = "file,ordinal,page,started,method,url,host,path,route,operation,status,failed,\
        failure,media_type,protocol,cache,server,request_bytes,response_bytes,decoded_bytes,\
        transferred_bytes,time_ms,blocked_ms,dns_ms,connect_ms,ssl_ms,send_ms,wait_ms,receive_ms";
    let table = table_of(&first_call(), "-o a.csv");
    assert!(table.starts_with(RELEASED), "{table}");

    let manual = fs::read_to_string(repository("docs/many.md")).unwrap();
    for column in table.lines().next().unwrap().split(',') {
        assert_contains(&manual, &format!("`{column}`"));
    }
}

#[test]
fn options_that_do_not_fit_the_output_are_refused() {
    let folder = TempFolder::new();
    folder.write_har("a.har", &first_call(), 1);
    for arguments in [
        "--reveal -o a.csv",
        "--bodies -o b.har",
        "--request-header a-b --request-header A_B -o a.csv",
    ] {
        let error = inside(&folder, &format!("export a.har {arguments}")).expect_error();
        assert_eq!(error["code"], "invalid_request", "{arguments}");
    }
    assert_eq!(folder.file_names(), ["a.har"]);
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn duckdb_and_pyarrow_agree_with_stats_and_answer_the_manuals_questions() {
    let folder = TempFolder::new();
    for (day, time_ms) in [("monday", 40), ("tuesday", 90)] {
        let run = folder.path("runs").join(day);
        fs::create_dir_all(&run).unwrap();
        for name in [
            "bookshop.har",
            "weather.saz",
            "varied.mitm",
            "wire/netlog-errors.netlog.json.gz",
        ] {
            fs::copy(fixture(name), run.join(name.trim_start_matches("wire/"))).unwrap();
        }
        let mut checkout = entry_with_body("paid");
        checkout["request"]["url"] = json!("https://shop.example/checkout");
        checkout["time"] = json!(time_ms);
        folder.write_har(&format!("runs/{day}/checkout.har"), &checkout, 3);
    }
    for extension in ["parquet", "csv", "jsonl"] {
        inside(&folder, &format!("export runs -o calls.{extension}")).expect_success();
    }
    let stats = inside(&folder, "stats runs --limit 100").expect_json();
    folder.write("stats.json", stats.to_string());

    let answers = python(&repository("tests/tables/check.py"))
        .arg(repository("docs/many.md"))
        .current_dir(folder.root())
        .expect_success();
    let [by_day, slower]: [Vec<Value>; 2] = serde_json::from_str(&answers).unwrap();
    assert!(by_day.contains(&json!([
        "GET",
        "shop.example",
        "/checkout",
        null,
        "2026-01-05",
        6,
        90.0
    ])));
    assert_eq!(
        slower,
        [json!([
            "GET",
            "shop.example",
            "/checkout",
            null,
            40.0,
            90.0
        ])]
    );
}
