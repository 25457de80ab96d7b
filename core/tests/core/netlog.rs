//! Chrome's NetLog, held against the servers' logs and against a HAR of the same visit.

use serde_json::{Value, json};

use crate::recorded::{
    Recording, assert_nothing_leaks, cases_with, differences, expected, file, lines_of, served,
    text,
};
use crate::support::{Memory, assert_contains, column, error_path, items, parse_json};

fn changed(case: &str, change: impl FnOnce(&mut Value)) -> Recording {
    let mut log = parse_json(Recording::of_netlog(case).capture);
    change(&mut log);
    Recording::new(log.to_string().into())
}

#[test]
fn a_netlog_and_a_har_of_one_visit_give_the_same_calls() {
    for case in ["chromium-h1", "chromium-h2", "chromium-h3"] {
        let without_status = |recording: Recording| {
            let mut lines = recording.lines();
            lines.retain(|line| line.contains(".test"));
            // Playwright gives the status of the cached answer for a 304.
            lines
                .iter_mut()
                .for_each(|line| *line = line.replace(" 304", " 200"));
            lines.sort();
            lines
        };
        let har = Recording::new(file(&format!("{case}.har")).unwrap());
        assert_eq!(
            without_status(Recording::of_netlog(case)),
            without_status(har),
            "{case}"
        );
    }
}

#[test]
fn with_raw_bytes_the_bodies_and_the_messages_equal_the_servers_log() {
    for case in ["chromium-h1", "chromium-h2"] {
        let faults = differences(case, &Recording::of_netlog(case).calls(), &served(case));
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}

#[test]
fn over_http3_only_the_bodies_of_requests_are_unknown() {
    let read = Recording::of_netlog("chromium-h3").calls();
    let logged = served("chromium-h3");
    assert_eq!(lines_of(&read), lines_of(&logged));
    for (read, logged) in read.iter().zip(&logged) {
        let has_upload = read.starts_with("POST") || read.starts_with("PUT");
        assert_eq!(read.contains("| unknown"), has_upload, "{read}");
        assert_eq!(read.rsplit(' ').next(), logged.rsplit(' ').next(), "{read}");
    }
}

#[test]
fn without_raw_bytes_the_calls_are_the_same_and_their_bodies_unknown() {
    for case in ["netlog-default", "netlog-sensitive"] {
        let recording = Recording::of_netlog(case);
        assert_eq!(lines_of(&recording.calls()), lines_of(&served(case)));
        assert_contains(
            &recording.show_url("/api/books")["response"]["body"]["missing"],
            "not recorded",
        );
    }
}

#[test]
fn the_mode_of_a_log_changes_no_finding_about_the_visit() {
    let rules = |case| {
        let findings = Recording::of_netlog(case).findings();
        let rules = findings
            .iter()
            .map(|finding| finding.split(':').next().unwrap().to_owned());
        Vec::from_iter(rules.filter(|rule| rule != "capture-incomplete"))
    };
    assert_eq!(rules("netlog-default"), rules("netlog-sensitive"));
}

#[test]
fn a_heavily_redacted_log_says_that_it_is_and_blames_no_server() {
    let recording = Recording::of_netlog("netlog-redacted");
    assert_contains(&recording.inspect()["warnings"][0], "heavily redacted");
    assert!(recording.rows().len() >= served("netlog-redacted").len());
    assert!(
        recording
            .findings()
            .iter()
            .all(|finding| !finding.contains("got no answer"))
    );
}

#[test]
fn a_log_that_was_never_closed_is_read_even_strictly() {
    let mut recording = Recording::of_netlog("netlog-killed");
    // Also when it ends inside an event.
    for cut in [0, 40] {
        recording.capture.truncate(recording.capture.len() - cut);
        assert_eq!(recording.calls().len(), served("netlog-killed").len());
        assert_contains(
            &recording.call("inspect", json!({}))["normalized_result"]["warnings"][0],
            "before it has closed its log",
        );
    }
}

#[test]
fn errors_have_the_names_in_the_files_own_constants() {
    let recording = Recording::of_netlog("netlog-errors");
    for failed in items(&expected("netlog-errors")["failed"]) {
        assert_eq!(
            recording.show_url(text(&failed["url"]))["error"],
            format!("net::{}", text(&failed["error"]))
        );
    }
    let renamed = changed("netlog-errors", |log| {
        log["constants"]["netError"] = json!({"ERR_NEW_NAME": -102})
    });
    assert_eq!(renamed.show_url("/refused")["error"], "net::ERR_NEW_NAME");
    assert_eq!(renamed.show_url("/empty")["error"], "net::error -324");
}

#[test]
fn an_answer_from_the_cache_has_its_body_and_has_not_failed() {
    let recording = Recording::of_netlog("netlog-errors");
    let cached = recording
        .lines()
        .iter()
        .rposition(|line| line.contains("/api/hours"))
        .unwrap();
    let shown = recording.show(cached as u64);
    assert_eq!(
        (&shown["status"], &shown["transferred_bytes"]),
        (&Value::Null, &json!(0))
    );
    assert_contains(&shown["response"]["body"]["text"], "opens");
    assert!(!crate::support::matching(&recording.capture, "is:failed").contains(&(cached as u64)));
}

#[test]
fn a_record_has_its_proxy_its_connection_and_its_phases() {
    let connection =
        &Recording::of_netlog("netlog-proxy").show_url("https://shop.test/")["connection"];
    assert_eq!(
        (&connection["proxy"], &connection["proxy_status"]),
        (&json!("proxy.test:3128"), &json!(200))
    );

    for (case, transport) in [
        ("chromium-h1", "TCP"),
        ("chromium-h2", "TCP"),
        ("chromium-h3", "QUIC"),
    ] {
        let shown = Recording::of_netlog(case).show_url("/api/me");
        assert_eq!(
            (&shown["connection"]["transport"], &shown["server"]),
            (&json!(transport), &json!("127.0.0.1"))
        );
        let names: Vec<_> = items(&shown["phases"])
            .iter()
            .map(|phase| text(&phase[0]))
            .collect();
        assert_eq!(names, ["blocked", "send", "wait", "receive"]);
    }
    let on_new_connection = Recording::of_netlog("chromium-h2").show_url("/live");
    let names: Vec<_> = items(&on_new_connection["phases"])
        .iter()
        .map(|phase| text(&phase[0]))
        .collect();
    assert_eq!(
        names,
        [
            "blocked", "dns", "connect", "ssl", "send", "wait", "receive"
        ]
    );
}

#[test]
fn the_numbers_of_the_types_and_the_place_of_the_constants_do_not_matter() {
    let mut log = parse_json(Recording::of_netlog("chromium-h1").capture);
    let shift = |number: &mut Value| *number = json!(number.as_u64().unwrap() + 1000);
    log["constants"]["logEventTypes"]
        .as_object_mut()
        .unwrap()
        .values_mut()
        .for_each(shift);
    log["events"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|event| shift(&mut event["type"]));
    let moved = format!(
        r#"{{"events": {}, "constants": {}}}"#,
        log["events"], log["constants"]
    );
    assert_eq!(Recording::new(moved.into()).calls(), served("chromium-h1"));
}

#[test]
fn a_malformed_event_is_left_out_with_its_place() {
    let recording = changed("chromium-h1", |log| log["events"][3] = json!("no event"));
    assert_eq!(recording.calls(), served("chromium-h1"));
    assert_eq!(
        column(&recording.inspect()["deviations"], "pointers"),
        json!([["/events/3"]])
    );

    let other_json = Memory::with_input(r#"{"constants": {"pi": 3}}"#).call("stats", json!({}));
    assert_eq!(
        error_path(&other_json.unwrap_err()),
        "/constants/logEventTypes"
    );
}

#[test]
fn no_output_has_a_credential_from_any_kind_of_event() {
    for case in cases_with(".netlog") {
        assert_nothing_leaks(&case, &Recording::of_netlog(&case));
    }
    let with_command_line = changed("chromium-h1", |log| {
        log["constants"]["clientInfo"]["command_line"] = json!("--key=PLANTED")
    });
    assert_nothing_leaks("a command line", &with_command_line);
}

/// The first event of that type whose parameters have `text`.
fn event_with<'l>(log: &'l mut Value, name: &str, text: &str) -> &'l mut Value {
    let number = log["constants"]["logEventTypes"][name].clone();
    let mut events = log["events"].as_array_mut().unwrap().iter_mut();
    events
        .find(|event| event["type"] == number && event["params"].to_string().contains(text))
        .unwrap()
}

#[test]
fn a_status_line_that_is_not_ascii_is_read() {
    let recording = changed("chromium-h1", |log| {
        let head = event_with(log, "HTTP_TRANSACTION_READ_RESPONSE_HEADERS", " 404 ");
        head["params"]["headers"][0] = json!("%ESCAPED:\u{200b} HTTP/1.1 404 Non trouv%C3%A9");
    });
    assert_eq!(recording.show_url("caf%C3%A9")["reason"], "Non trouvé");
}

#[test]
fn a_request_from_before_the_log_has_not_failed_and_one_without_a_start_is_counted() {
    let without_start = |log: &mut Value| {
        for name in ["CORS_REQUEST", "URL_REQUEST_START_JOB"] {
            event_with(log, name, "/api/me")["type"] = json!(-1);
        }
    };
    assert_contains(
        &changed("chromium-h1", without_start).inspect()["warnings"][0],
        "1 response left out",
    );

    let under_way = changed("chromium-h1", |log| {
        without_start(log);
        let state = json!({"url": "http://shop.test/api/me", "method": "GET", "net_error": -1});
        event_with(log, "REQUEST_ALIVE", "/api/me")["params"] = state;
    });
    assert_eq!(under_way.calls(), served("chromium-h1"));
}

#[test]
fn a_request_that_its_preflight_stopped_is_a_record_and_the_cause_is_found() {
    let recording = Recording::of_netlog("netlog-preflight");
    let lines = recording.lines();
    let blocked = lines
        .iter()
        .position(|line| line.starts_with("PUT http://other.test"))
        .unwrap();
    assert_eq!(recording.show(blocked as u64)["error"], "net::ERR_FAILED");
    assert_eq!(
        lines[blocked + 1],
        "OPTIONS http://other.test/api/books/1 200"
    );
    assert_eq!(recording.show(blocked as u64 + 1)["error"], Value::Null);

    let mut findings = recording.findings();
    findings.retain(|finding| finding.contains("other.test"));
    assert!(
        findings.len() == 1 && findings[0].starts_with("cors-blocked"),
        "{findings:?}"
    );
}

#[test]
fn with_the_pool_of_happy_eyeballs_the_calls_are_the_same() {
    let recording = Recording::of_netlog("netlog-pool");
    assert_eq!(
        lines_of(&recording.calls()),
        lines_of(&served("netlog-pool"))
    );
    for url in ["https://shop.test/", "https://shop.test/api/login"] {
        assert_eq!(recording.show_url(url)["server"], "127.0.0.1");
    }
}
