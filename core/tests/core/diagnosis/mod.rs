//! `diagnose`: each rule on a small visit that has its fault, and on one that only looks as if it had.

mod combined;
mod cookies;
mod copies;
mod cors;
mod facts;
mod failures;
mod pages;
mod reports;
mod sign_in;
mod speed;
mod tokens;

use serde_json::{Value, json};

use crate::support::*;

/// When a visit begins, in seconds since 1970: 2026-01-05T09:00:00Z.
const START: i64 = 1_767_603_600;

/// One call of a visit. Unless it is told otherwise, Chrome makes it and gets `{}`.
#[derive(Clone)]
struct Call {
    entry: Value,
    start_ms: Option<i64>,
}

/// A call such as `GET https://app.test/`.
fn call(line: &str) -> Call {
    let (method, url) = line.split_once(' ').unwrap();
    let entry = entry(json!({
        "/request/method": method,
        "/request/url": url,
        "/request/headers": [header("User-Agent", "Mozilla/5.0 Chrome/140")],
        "/response/headers": [header("Server", "test")],
    "/response/bodySize": -1,
        "/response/content": {"size": 2, "mimeType": "application/json", "text": "{}"},
    }));
    Call {
        entry,
        start_ms: None,
    }
}

/// A page that the user opens.
fn page(url: &str) -> Call {
    let call = call(&format!("GET {url}")).sends("Accept: text/html,*/*");
    call.answers("text/html", "<!doctype html><title>Shop</title>")
}

impl Call {
    /// Sets a header of the request, such as `Origin: https://app.test`.
    fn sends(self, line: &str) -> Self {
        self.with_header("request", line)
    }

    /// Adds a header to the response.
    fn gets(self, line: &str) -> Self {
        self.with_header("response", line)
    }

    fn with_header(mut self, side: &str, line: &str) -> Self {
        let (name, value) = line.split_once(':').unwrap();
        let headers = self.entry[side]["headers"].as_array_mut().unwrap();
        headers.retain(|other| side == "response" || other["name"] != name);
        headers.push(header(name, value.trim()));
        self
    }

    fn status(self, status: u64) -> Self {
        self.set("/response/status", status)
    }

    fn redirects(self, location: &str) -> Self {
        self.status(302).gets(&format!("Location: {location}"))
    }

    fn posts(self, mime_type: &str, text: &str) -> Self {
        let call = self.sends(&format!("Content-Type: {mime_type}"));
        call.set(
            "/request/postData",
            json!({"mimeType": mime_type, "text": text}),
        )
    }

    fn answers(self, mime_type: &str, text: &str) -> Self {
        self.set(
            "/response/content",
            json!({"size": text.len(), "mimeType": mime_type, "text": text}),
        )
    }

    fn answers_json(self, body: impl Into<Value>) -> Self {
        self.answers("application/json", &body.into().to_string())
    }

    /// It gets no answer, but this error.
    fn fails(self, error: &str) -> Self {
        let call = self.status(0).set("/response/headers", json!([]));
        call.answers("", "").set("/response/_error", error)
    }

    /// It starts that long into the visit, and waits that long. Otherwise calls are ten seconds apart.
    fn during(mut self, start_ms: i64, wait_ms: i64) -> Self {
        self.start_ms = Some(start_ms);
        self.set("/time", wait_ms).set(
            "/timings",
            json!({"send": 0, "wait": wait_ms, "receive": 0}),
        )
    }

    fn set(mut self, pointer: &str, value: impl Into<Value>) -> Self {
        self.entry = changed(self.entry, json!({pointer: value.into()}));
        self
    }
}

/// The HAR that `creator` would write of the calls.
fn recorded_by(creator: &str, calls: &[Call]) -> String {
    let dated = calls.iter().zip(0..).map(|(call, index)| {
        let offset_ms = call.start_ms.unwrap_or(index * 10_000);
        let start = jiff::Timestamp::from_millisecond(START * 1000 + offset_ms).unwrap();
        changed(
            call.entry.clone(),
            json!({"/startedDateTime": format!("{start:.3}")}),
        )
    });
    har_document(creator, &Vec::from_iter(dated)).to_string()
}

/// A diagnosis, to make claims about.
struct Findings(Value);

#[track_caller]
fn diagnose_file(capture: impl AsRef<[u8]>, arguments: Value) -> Findings {
    Findings(
        Memory::with_input(capture)
            .call("diagnose", arguments)
            .unwrap(),
    )
}

/// The diagnosis of a visit that a proxy recorded.
#[track_caller]
fn diagnose(calls: &[Call]) -> Findings {
    diagnose_from("mitmproxy", calls)
}

/// Each visit also shows that a copy with `--keep-claims` has the same findings.
#[track_caller]
fn diagnose_from(creator: &str, calls: &[Call]) -> Findings {
    let capture = recorded_by(creator, calls);
    copies::assert_copy_has_same_findings(&capture);
    diagnose_file(capture, json!({}))
}

impl Findings {
    /// Holds that the findings are exactly these, each as in `error cookie-rejected? [1,2] > redirect-loop`:
    /// its severity, its rule, `?` if it is likely, its records, and the rule of each consequence.
    #[track_caller]
    fn are(self, expected: &[&str]) -> Self {
        let outline = |finding: &Value| {
            let text = |name: &str| finding[name].as_str().unwrap();
            let doubt = if finding["likely"] == true { "?" } else { "" };
            let mut line = format!(
                "{} {}{doubt} {}",
                text("severity"),
                text("rule"),
                finding["record_ordinals"]
            );
            for consequence in finding["consequences"].as_array().into_iter().flatten() {
                line += &format!(" > {}", consequence["rule"].as_str().unwrap());
            }
            assert!(
                doubt.is_empty() || text("message").to_lowercase().contains("likely"),
                "{finding}"
            );
            assert!(!text("remedy").is_empty(), "{finding}");
            line
        };
        let outlines: Vec<_> = self.0["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(outline)
            .collect();
        assert_eq!(outlines, expected, "{:#}", self.0);
        self
    }

    #[track_caller]
    fn say(self, words: &str) -> Self {
        assert!(
            self.0.to_string().contains(words),
            "no `{words}` in {:#}",
            self.0
        );
        self
    }

    #[track_caller]
    fn never_say(self, words: &str) -> Self {
        assert!(
            !self.0.to_string().contains(words),
            "`{words}` in {:#}",
            self.0
        );
        self
    }
}
