//! Captures in a few lines, one call each: `METHOD TARGET [BODY] -> [STATUS] [BODY] [| NAME: VALUE]…`.
//!
//! Bodies are JSON with bare names and single quotes, or else text. Call `n` starts `10 n` seconds after 09:00:00,
//! and `@n` is that time. A line that starts with `~` lasts until the next has begun.

use regex::{Captures, Regex};
use serde_json::{Value, json};

use crate::support::{entry, har_document, header, view};

pub const ORIGIN: &str = "https://shop.example";

fn time(call: usize) -> String {
    format!("2026-01-05T09:{:02}:{}0", call / 6, call % 6)
}

/// The text of a body, and its media type.
pub fn body(text: &str) -> (String, &'static str) {
    static SHORT: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| {
        Regex::new(r"'[^']*'|\x22[^\x22]*\x22|([A-Za-z_$][\w$]*):").unwrap()
    });
    static TIME: std::sync::LazyLock<Regex> =
        std::sync::LazyLock::new(|| Regex::new(r"@(\d+)").unwrap());
    let text = TIME.replace_all(text.trim(), |found: &Captures<'_>| {
        time(found[1].parse().unwrap())
    });
    if !text.starts_with(['{', '[']) && text != "null" {
        return (
            text.to_string(),
            if text.starts_with('<') {
                "text/html"
            } else {
                "text/plain"
            },
        );
    }
    let spelled = |found: &Captures<'_>| {
        found.get(1).map_or_else(
            || found[0].replace('\'', "\""),
            |name| format!("\"{}\":", name.as_str()),
        )
    };
    (
        SHORT.replace_all(&text, spelled).into_owned(),
        "application/json",
    )
}

#[track_caller]
pub fn value(text: &str) -> Value {
    serde_json::from_str(&body(text).0).unwrap()
}

/// The method, the target and the body of a request.
pub fn request(text: &str) -> (&str, &str, &str) {
    let mut words = text.trim().splitn(3, ' ');
    (
        words.next().unwrap(),
        words.next().unwrap(),
        words.next().unwrap_or_default(),
    )
}

pub fn entries(calls: &str) -> Vec<Value> {
    let lines = calls.lines().map(str::trim).filter(|line| !line.is_empty());
    let entries = lines.enumerate().map(|(index, line)| {
        let (asked, answered) = line.trim_start_matches('~').split_once(" ->").unwrap();
        let ((method, target, sent), mut parts) = (request(asked), answered.split(" | "));
        let answer = parts.next().unwrap().trim();
        let (status, rest) = answer.split_once(' ').unwrap_or((answer, ""));
        let (status, (text, mime_type)) = status.parse().map_or((200, body(answer)), |status: u16| (status, body(rest)));
        let headers: Vec<_> = parts.map(|own| own.split_once(": ").unwrap()).map(|(name, value)| header(name, value)).collect();
        let mime_type = headers.iter().find(|own| own["name"] == "Content-Type").map_or(json!(mime_type), |own| own["value"].clone());
        let mut entry = entry(json!({
            "/startedDateTime": time(index) + "Z",
            "/time": if line.starts_with('~') { 15_000 } else { 5 },
            "/request/method": method,
            "/request/url": if target.starts_with('/') { format!("{ORIGIN}{target}") } else { target.to_owned() },
            "/response/status": status,
            "/response/headers": headers,
            "/response/content": {"size": text.len(), "mimeType": mime_type, "text": text},
        }));
        if !sent.is_empty() {
            let (text, mime_type) = body(sent);
            let mime_type = if mime_type == "text/plain" { "application/x-www-form-urlencoded" } else { mime_type };
            entry["request"]["postData"] = json!({"mimeType": mime_type, "text": text});
        }
        entry
    });
    entries.collect()
}

pub fn capture(calls: &str) -> String {
    har_document("test", &entries(calls)).to_string()
}

/// A result of the `environment-state` view.
pub struct State(pub Value);

/// By the standard rules.
#[track_caller]
pub fn state(calls: &str) -> State {
    State::of(&capture(calls), "standard")
}

impl State {
    #[track_caller]
    pub fn of(capture: &str, rules: &str) -> Self {
        Self(
            view(
                capture,
                json!({"kind": "environment-state", "rules": rules}),
            )
            .unwrap()["normalized_result"]
                .take(),
        )
    }

    #[track_caller]
    fn find(&self, list: &str, name: &str, wanted: &str) -> &Value {
        let found = self.0[list]
            .as_array()
            .unwrap()
            .iter()
            .find(|own| own[name] == wanted);
        found.unwrap_or_else(|| panic!("no {wanted} in {:#}", self.0[list]))
    }

    #[track_caller]
    pub fn read(&self, tool: &str) -> &Value {
        self.find("views", "tool", tool)
    }

    #[track_caller]
    pub fn write(&self, tool: &str) -> &Value {
        self.find("writes", "tool", tool)
    }

    /// The fields of each entity, in order.
    pub fn entities(&self) -> Value {
        crate::support::column(&self.0["entities"], "fields")
    }

    /// A write's rule for each field, by the field's name.
    #[track_caller]
    pub fn rules(&self, tool: &str) -> Value {
        let fields = self.write(tool)["fields"]
            .as_array()
            .unwrap_or_else(|| panic!("no plan: {}", self.write(tool)));
        fields
            .iter()
            .map(|own| (own["field"].as_str().unwrap().to_owned(), own.clone()))
            .collect()
    }
}

/// Fails unless `actual` has all that `expected` has. Objects may have more members.
#[track_caller]
pub fn assert_has(actual: &Value, expected: &str) {
    fn has(actual: &Value, expected: &Value) -> bool {
        match (actual, expected) {
            (Value::Object(_), Value::Object(members)) if !members.is_empty() => {
                members.iter().all(|(name, own)| has(&actual[name], own))
            }
            (Value::Array(items), Value::Array(wanted)) => {
                items.len() == wanted.len()
                    && items.iter().zip(wanted).all(|(item, own)| has(item, own))
            }
            _ => actual == expected,
        }
    }
    assert!(
        has(actual, &value(expected)),
        "expected {expected}\nin {actual}"
    );
}
