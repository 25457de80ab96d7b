//! What is set aside, and on what evidence.

use super::*;

fn between_values(first: Value, second: Value) -> Value {
    let run = |value| har_with_entries(&[call_with_response("GET /a", json!({"value": value}))]);
    diff_files(run(first), run(second), json!({"all": true}))
}

#[test]
fn a_clocks_or_a_random_ids_shape_on_both_sides_is_set_aside_and_counted() {
    let cases = [
        (
            json!("cus_NffrFeUfNV2Hib"),
            json!("cus_QzpWtbk8LmGdRx"),
            "random_id",
        ),
        (
            json!(0.723_190_441_756_2),
            json!(0.118_265_930_477_1),
            "random_id",
        ),
        (
            json!("2026-01-05T08:59:01.5Z"),
            json!("2026-01-09T10:00:07Z"),
            "clock",
        ),
        (
            json!("Mon, 05 Jan 2026 09:00:01 GMT"),
            json!("Mon, 05 Jan 2026 09:10:02 GMT"),
            "clock",
        ),
        (
            json!(1_767_603_601_500_u64),
            json!(1_767_604_000_123_u64),
            "clock",
        ),
        (
            json!("/app.3fa9c1b2.js"),
            json!("/app.77ab01ce.js"),
            "random_id",
        ),
        (
            json!("req_Xk27PqLm40Zr"),
            json!("req_8vWb3Ny6aT9c"),
            "random_id",
        ),
        (
            json!("q7L/x2Vb+9TzR4mKp1Ws8A=="),
            json!("Zr5Hn3Qc8Yd1Ju6Ke/0wBg=="),
            "random_id",
        ),
    ];
    for (first, second, reason) in cases {
        let diff = between_values(first, second);
        assert_eq!(
            [&diff["changed"], &diff["set_aside"]["count"]],
            [0, 1],
            "{diff}"
        );
        assert_eq!(diff["set_aside"]["items"][0]["reason"], reason);
    }
}

#[test]
fn what_only_resembles_one_or_does_on_one_side_is_a_change() {
    let cases = [
        (json!("2026-02-01T00:00:00Z"), json!("2026-03-01T00:00:00Z")),
        (json!("2026-01-05T08:59:01Z"), json!("Invalid Date")),
        (
            json!("0b6f6a52-6c1d-4f4e-9a57-0c1f6f3f8a11"),
            json!("undefined"),
        ),
        (json!("/eu/3fa9c1b2"), json!("/us/77ab01ce")),
        (json!("ann@shop.example"), json!("bob@shop.example")),
        (json!("PROJ-1234"), json!("PROJ-1299")),
        (json!("iPhone15Pro"), json!("iPhone16Max")),
        (json!("/plans/1"), json!("/plans/2")),
        (json!("pk_live_3fa9c1b2d4"), json!("pk_test_77ab01ce9f")),
        (json!("2027-01-05T08:59:01Z"), json!("1970-01-01T00:00:00Z")),
        (
            json!("2026-01-05T08:59:01+01:00"),
            json!("2026-01-05T08:59:01"),
        ),
        (json!(1_767_603_601), json!(1_767_603_601_000_u64)),
        (json!(0.333_333_333_333), json!(0.666_666_666_666)),
        (
            json!("DE89370400440532013000"),
            json!("DE02120300000000202051"),
        ),
        (
            json!("0b6f6a52-6c1d-4f4e-9a57-0c1f6f3f8a11"),
            json!("00000000-0000-0000-0000-000000000000"),
        ),
        (json!("Windows10Pro"), json!("Ubuntu22Core")),
    ];
    for (first, second) in cases {
        let diff = between_values(first, second);
        assert_eq!(diff["changed"], 1, "{diff}");
    }
}

#[test]
fn a_number_that_changes_between_repeats_in_both_runs_is_set_aside_and_a_word_never_is() {
    let search = |took: u64, state: &str| {
        call_with_response("GET /search", json!({"took": took, "state": state}))
    };
    let run = |calls: [(u64, &str); 2]| calls.map(|(took, state)| search(took, state));
    assert_eq!(
        differences(
            &run([(3, "running"), (9, "done")]),
            &run([(4, "running"), (7, "failed")]),
            &[]
        ),
        [
            "changed 1 1",
            r#"response body | /state | "done" | "failed""#
        ]
    );
    assert_eq!(
        differences(
            &run([(3, "done"), (3, "done")]),
            &run([(3, "done"), (7, "done")]),
            &[]
        ),
        ["changed 1 1", "response body | /took | 3 | 7"]
    );
}

#[test]
fn a_header_with_a_new_number_in_each_call_of_both_runs_is_set_aside() {
    let run = |runtimes: [u64; 4]| {
        let calls = ["/a", "/b", "/c", "/d"].into_iter().zip(runtimes);
        Vec::from_iter(calls.map(|(path, runtime)| {
            let headers = json!({"/response/headers": [header("X-Runtime", runtime.to_string())]});
            call_with_changes(&format!("GET {path}"), headers)
        }))
    };
    assert_eq!(
        differences(&run([1, 2, 3, 4]), &run([5, 6, 7, 8]), &[]),
        [""; 0]
    );
    assert_eq!(
        differences(&run([1, 2, 3, 4]), &run([1, 2, 3, 8]), &[]).len(),
        2
    );
}

#[test]
fn the_id_that_each_run_was_issued_and_used_is_set_aside_where_it_is_an_id() {
    let run = |id: u64| {
        [
            call_with_response("POST /books 201", json!({"id": id})),
            call_with_response(
                &format!("GET /books/{id}"),
                json!({"book_id": id, "role_id": id}),
            ),
        ]
    };
    assert_eq!(
        differences(&run(7), &run(12), &[]),
        ["changed 1 1", "response body | /role_id | 7 | 12"]
    );
}

#[test]
fn a_paired_hosts_name_is_set_aside_in_headers_and_bodies() {
    let run = |host: &str| {
        let call = call_with_response(
            &format!("GET https://{host}/books"),
            json!({"next": format!("https://{host}/books?p=2")}),
        );
        har_with_entries(&[call])
    };
    let diff = diff_files(run("shop.example"), run("staging.shop.example"), json!({}));
    assert_eq!(diff["set_aside"]["reasons"], json!({"paired_host": 1}));
    assert_eq!(
        (&diff["changed"], &diff["hosts"][0]["calls"]),
        (&json!(0), &json!(1))
    );
}

#[test]
fn a_first_failure_has_what_was_set_aside_in_its_request_but_no_secret() {
    let run = |key: &str, status| {
        let headers = json!({"/request/headers": [header("X-Api-Key", key)]});
        har_with_entries(&[call_with_changes(&format!("GET /a {status}"), headers)])
    };
    let diff = diff_files(
        run("Xk27PqLm40Zr8vWb", 200),
        run("3Ny6aT9cQ2wE5rT7", 401),
        json!({}),
    );
    let set_aside = &diff["first_failure"]["set_aside"][0];
    assert_eq!(
        [&set_aside["at"], &set_aside["b"]],
        ["x-api-key", "(a secret)"]
    );
}

#[test]
fn the_headers_that_a_blocked_call_never_got_do_not_hide_what_differs_in_it() {
    let sent =
        json!({"/request/headers": [header("Accept-Encoding", "gzip"), header("X-Tenant", "a")]});
    let lines = differences(
        &[call_with_changes("GET /a 200", sent)],
        &[call_with_changes("GET /a 0", json!({}))],
        &[],
    );
    assert_eq!(
        lines,
        [
            "changed 0 0",
            "status |  | 200 | -",
            r#"request header | x-tenant | "a" | -"#
        ]
    );
}

#[test]
fn a_redirect_in_place_of_an_answer_leads_like_a_failure() {
    let run = |line| har_with_entries(&[call_with_changes(line, json!({}))]);
    let diff = diff_files(run("GET /account 302"), run("GET /account 200"), json!({}));
    assert_eq!(diff["first_failure"]["fails_in_second"], false);
}
