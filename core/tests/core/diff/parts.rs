//! Every part of a call is compared.

use super::*;

fn changes_between(first: Value, second: Value) -> Vec<String> {
    let run = |changes| [call_with_changes("POST /a", changes)];
    differences(&run(first), &run(second), &[])
        .into_iter()
        .skip(1)
        .collect()
}

fn between_bodies(mime_type: &str, first: &str, second: &str) -> Vec<String> {
    let posting = |text| json!({"/request/postData": {"mimeType": mime_type, "text": text}});
    changes_between(posting(first), posting(second))
}

#[test]
fn text_differs_by_line_and_markup_by_element_without_shifting_the_rest() {
    assert_eq!(
        between_bodies("text/plain", "a\nb\nc\n", "a\nx\nb\nc\n"),
        ["request body | line 2 | - | x"]
    );
    assert_eq!(
        between_bodies("text/plain", "a\nb\nc", "a\nx\nc"),
        ["request body | line 2 | b | x"]
    );
    assert_eq!(
        between_bodies(
            "text/html",
            "<ul><li>a</li><li>b</li></ul><p>z</p>",
            "<ul><li>a</li></ul><p>z</p>"
        ),
        ["request body | /ul/li | <li>b</li> | -"]
    );
}

#[test]
fn a_long_value_is_shown_where_it_differs() {
    let long = |end: &str| format!("{} {end}", "word ".repeat(100));
    let [change] = &between_bodies("text/plain", &long("left"), &long("right"))[..] else {
        panic!()
    };
    assert!(
        change.contains("| …") && change.ends_with("right"),
        "{change}"
    );
}

#[test]
fn a_secret_in_text_differs_without_being_shown() {
    let login = |password: &str| format!("<Login><Password>{password}</Password></Login>");
    let changes = between_bodies("text/xml", &login("Planted-one"), &login("Planted-two"));
    assert!(
        changes.len() == 1 && !changes[0].contains("Planted"),
        "{changes:?}"
    );
}

#[test]
fn a_forms_file_differs_by_its_content_and_not_by_the_boundary() {
    let upload = |boundary: &str, content: &str| {
        let part = format!(
            "--{boundary}\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a.txt\"\r\n\r\n{content}\r\n--{boundary}--\r\n"
        );
        json!({"/request/postData": {"mimeType": format!("multipart/form-data; boundary={boundary}"), "text": part}})
    };
    assert_eq!(
        changes_between(upload("x", "one"), upload("y", "one")),
        [""; 0]
    );
    assert_eq!(
        changes_between(upload("x", "one"), upload("x", "two")).len(),
        1
    );
}

#[test]
fn protobuf_differs_by_field_and_other_bytes_by_their_first_offset() {
    let answer = |mime_type: &str, bytes: &[u8]| {
        let content = json!({"mimeType": mime_type, "size": bytes.len(), "encoding": "base64", "text": base64(bytes)});
        json!({"/response/content": content})
    };
    let between = |mime_type| {
        changes_between(
            answer(mime_type, b"\x08\x81\x01"),
            answer(mime_type, b"\x08\x81\x02"),
        )
    };
    assert!(between("application/x-protobuf")[0].starts_with("response body | /0/1 | "));
    assert_eq!(
        between("image/png"),
        ["response body | byte 2 | 3 bytes | 3 bytes"]
    );
}

#[test]
fn events_and_messages_are_compared_in_each_direction() {
    let events = |text: &str| json!({"/response/content": {"mimeType": "text/event-stream", "size": text.len(), "text": text}});
    assert_eq!(
        changes_between(events("data: {\"n\":1}\n\n"), events("data: {\"n\":2}\n\n")),
        ["received message | /0/n | 1 | 2"]
    );
    let sending = |texts: &[&str]| {
        let messages = texts
            .iter()
            .map(|text| json!({"type": "send", "time": 1, "opcode": 1, "data": text}));
        json!({"/_webSocketMessages": Vec::from_iter(messages)})
    };
    assert_eq!(
        changes_between(sending(&["auth", "join", "bye"]), sending(&["join", "bye"])),
        [
            "sent message |  | 3 messages | 2 messages",
            "sent message | /0 | auth | -"
        ]
    );
}

#[test]
fn a_cookies_attributes_and_a_tokens_state_differ_and_their_values_do_not() {
    let setting = |cookie: &str| json!({"/response/headers": [header("Set-Cookie", cookie)]});
    assert_eq!(
        changes_between(
            setting("sid=one; Max-Age=3600; SameSite=Lax"),
            setting("sid=two; Max-Age=3599; SameSite=None")
        ),
        [r#"response credential | cookie sid SameSite | "Lax" | "None""#]
    );
    let sending = |expiry: u64| json!({"/request/headers": [header("Authorization", format!("Bearer {}", jwt(&json!({"exp": expiry}))))]});
    assert_eq!(
        changes_between(sending(2_000_000_000), sending(2_000_000_900)),
        [""; 0]
    );
    assert_eq!(
        changes_between(sending(2_000_000_000), sending(1)),
        [r#"request credential | Authorization Bearer JWT | "in force" | "expired""#]
    );
}

#[test]
fn a_call_with_another_token_than_its_neighbours_differs() {
    let run = |tokens: [&str; 3]| {
        let calls = ["/a", "/b", "/c"].into_iter().zip(tokens);
        Vec::from_iter(calls.map(|(path, token)| {
            call_with_changes(
                &format!("GET {path}"),
                json!({"/request/headers": [header("Authorization", format!("Bearer {token}"))]}),
            )
        }))
    };
    assert_eq!(
        differences(&run(["a", "a", "a"]), &run(["b", "old", "b"]), &[]),
        [
            "changed 1 1",
            r#"request credential | Authorization Bearer value | - | "another than in most calls""#
        ]
    );
}

#[test]
fn a_body_that_a_capture_with_bodies_has_lost_is_a_change() {
    let other = call_with_changes("GET /b", json!({}));
    let lines = differences(
        &[call_with_text("abcde", 5), other.clone()],
        &[call_with_text("", 5), other],
        &[],
    );
    assert_eq!(
        lines,
        [
            "changed 0 0",
            "response body |  | 5 bytes | unknown: it was not recorded"
        ]
    );
}

#[test]
fn a_file_that_is_cut_is_said_in_the_result() {
    let whole =
        har_with_entries(&["GET /a", "GET /b"].map(|line| call_with_changes(line, json!({}))));
    let diff = diff_files(&whole, &whole[..whole.len() - 100], json!({}));
    assert_contains(
        &diff["caveats"][0],
        "The second capture could not be read whole",
    );
}

#[test]
fn one_item_more_does_not_shift_the_rest_of_a_list() {
    assert_eq!(
        between_bodies("application/json", "[1,2,3]", "[1,9,2,3]"),
        [
            "request body |  | 3 items | 4 items",
            "request body | /1 | - | 9"
        ]
    );
}

#[test]
fn json_in_place_of_a_form_is_a_change() {
    let changes = between_bodies("application/x-www-form-urlencoded", "u=a", r#"{"u":"a"}"#);
    assert_eq!(changes.len(), 1);
}

#[test]
fn no_line_of_a_form_that_cannot_be_read_is_shown() {
    let form = |password: &str| {
        format!("--x\r\nContent-Disposition: form-data; name=\"password\"\r\n\r\n{password}\r\n")
    };
    let changes = between_bodies(
        "multipart/form-data",
        &form("Planted-one"),
        &form("Planted-two"),
    );
    assert!(
        changes.len() == 1 && !changes[0].contains("Planted"),
        "{changes:?}"
    );
}

#[test]
fn a_missing_id_in_a_path_is_a_change_of_that_call() {
    let [good, bad] = ["GET /users/42", "GET /users/undefined 404"]
        .map(|line| [call_with_changes(line, json!({}))]);
    assert_eq!(
        differences(&good, &bad, &[])[2],
        r#"url | path | "/users/42" | "/users/undefined""#
    );
}

#[test]
fn a_tenant_that_other_calls_of_both_runs_share_is_no_random_id() {
    let call = |path: &str, tenant| {
        call_with_changes(
            &format!("GET {path}"),
            json!({"/request/headers": [header("X-Tenant", tenant)]}),
        )
    };
    let run = |tenant| [call("/a", "3fa9c1b2d4"), call("/b", tenant)];
    assert_eq!(
        differences(&run("3fa9c1b2d4"), &run("77ab01ce9f"), &[]).len(),
        2
    );
}
