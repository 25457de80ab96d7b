//! A one-line notation for HTTP calls, which the tests of the API views share.

use serde_json::{Value, json};

use crate::support::{ABSENT, changed, entry, har_with_entries};

/// The HAR entry for a line `METHOD URL [STATUS] [<- REQUEST] [-> RESPONSE]`.
///
/// An example is `POST /books 201 <- {"title":"a"} -> {"id":1}`. Bodies are JSON, and a URL that is
/// only a path is on shop.example. The status is 200 and the response is `{}` unless they are given.
pub fn call(line: &str) -> Value {
    let (line, response) = line.split_once(" -> ").unwrap_or((line, "{}"));
    let (line, post_data) = match line.split_once(" <- ") {
        Some((line, text)) => (line, json!({"mimeType": "application/json", "text": text})),
        None => (line, json!(ABSENT)),
    };
    let words: Vec<_> = line.split(' ').collect();
    let method = words[0];
    let url = absolute_url(words[1]);
    let status = words.get(2).map_or(200, |status| status.parse().unwrap());
    entry(json!({
        "/request/method": method,
        "/request/url": url,
        "/request/postData": post_data,
        "/response/status": status,
        "/response/content/text": response,
    }))
}

/// The text of a HAR with a [`call`] for each line.
pub fn har_with_calls(lines: &[&str]) -> String {
    let entries: Vec<_> = lines.iter().map(|line| call(line)).collect();
    har_with_entries(&entries)
}

/// A [`call`] whose response has that media type.
pub fn call_with_type(line: &str, mime_type: &str) -> Value {
    changed(call(line), json!({"/response/content/mimeType": mime_type}))
}

/// The HAR entry for a line `METHOD URL [STATUS]`, with `changes` made to it.
///
/// It has no reason phrase, which would contradict most statuses.
pub fn call_with_changes(line: &str, changes: Value) -> Value {
    let words: Vec<_> = line.split(' ').collect();
    let [method, target] = [words[0], words[1]];
    let status: u64 = words.get(2).map_or(200, |status| status.parse().unwrap());
    let call = entry(json!({
        "/request/method": method,
        "/request/url": absolute_url(target),
        "/response/status": status,
        "/response/statusText": "",
    }));
    changed(call, changes)
}

/// The entry for a line `METHOD URL [STATUS]` whose response has this body: a string as it is, and
/// any other value as JSON.
pub fn call_with_response(line: &str, body: Value) -> Value {
    let text = match body {
        Value::String(text) => text,
        document => document.to_string(),
    };
    call_with_changes(line, json!({"/response/content/text": text}))
}

/// Puts a path on shop.example, and leaves any other target as it is.
fn absolute_url(target: &str) -> String {
    if target.starts_with('/') {
        format!("https://shop.example{target}")
    } else {
        target.to_owned()
    }
}
