//! HAR files, each of which is large in one way.

use std::fmt;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::files::{MIB, cached, cached_or_written, items_as_text, read_json, repository};

/// The kinds of traffic that `make_har.py` can write.
#[derive(Clone, Copy)]
pub enum Mix {
    /// Scripts, images and JSON, indented as a browser exports them: about 25 kB an entry.
    Browser,
    /// Small JSON calls, without indentation: about 3 kB an entry.
    Api,
}

impl Mix {
    /// In the order of the table.
    pub const ALL: [Self; 2] = [Self::Browser, Self::Api];
}

impl fmt::Display for Mix {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Browser => "browser",
            Self::Api => "api",
        })
    }
}

/// Lifelike traffic, from `make_har.py`.
pub fn synthetic_har(mix: Mix, mebibytes: usize) -> PathBuf {
    cached(&format!("{mix}-{mebibytes}.har"), |path| {
        write_synthetic_har(mix, mebibytes as f64, 1, path);
    })
}

/// The same at `path`, and different for each `seed`.
pub fn write_synthetic_har(mix: Mix, mebibytes: f64, seed: usize, path: &Path) {
    let status = Command::new("python3")
        .arg(repository("tests/bench/make_har.py"))
        .arg(mix.to_string())
        .arg(mebibytes.to_string())
        .arg(path)
        .arg(format!("--seed={seed}"))
        .stdout(Stdio::null())
        .status()
        .unwrap();
    assert!(status.success());
}

/// The entries of a mebibyte of the `browser` mix, over and over. That is much quicker to make than new ones.
pub fn repetitive_har(mebibytes: usize) -> PathBuf {
    let source_path = synthetic_har(Mix::Browser, 1);
    cached_or_written(&format!("repeated-{mebibytes}.har"), |file| {
        let source = read_json(&source_path);
        let creator = &source["log"]["creator"];
        let entries = items_as_text(&source["log"]["entries"]);
        write!(
            file,
            r#"{{"log":{{"version":"1.2","creator":{creator},"entries":[{entries}"#
        )
        .unwrap();
        for _ in 0..mebibytes * MIB / entries.len() {
            write!(file, ",{entries}").unwrap();
        }
        write!(file, "]}}}}").unwrap();
    })
}

/// A few calls, of which the first has a response body of that size.
pub fn har_with_large_body(mebibytes: usize) -> PathBuf {
    const PLACEHOLDER: &str = "%BODY%";
    cached_or_written(&format!("body-{mebibytes}.har"), |file| {
        let body_length = (mebibytes * MIB) as u64;
        let mut har = read_json(&repository("fixtures/proxy.har"));
        har["log"]["entries"][0]["response"]["content"] =
            json!({"size": body_length, "mimeType": "text/plain", "text": PLACEHOLDER});
        let text = har.to_string();
        let (before_body, after_body) = text.split_once(PLACEHOLDER).unwrap();

        file.write_all(before_body.as_bytes()).unwrap();
        let mut body = io::repeat(b'.').take(body_length);
        io::copy(&mut body, file).unwrap();
        file.write_all(after_body.as_bytes()).unwrap();
    })
}

/// A few calls, of which the first has a protobuf message of `field_count` fields as its response.
pub fn har_with_protobuf(field_count: usize) -> PathBuf {
    /// Field 1 is 150, field 2 is 7, and field 3 is "hi".
    const THREE_FIELDS: &[u8] = b"\x08\x96\x01\x10\x07\x1a\x02hi";
    cached_or_written(&format!("{field_count}-fields.har"), |file| {
        let message = THREE_FIELDS.repeat(field_count / 3);
        let text = base64_simd::STANDARD.encode_to_string(message);

        let mut har = read_json(&repository("fixtures/proxy.har"));
        let response = &mut har["log"]["entries"][0]["response"];
        response["headers"] = json!([]);
        response["content"] = json!({"size": 0, "mimeType": "application/protobuf", "encoding": "base64", "text": text});
        write!(file, "{har}").unwrap();
    })
}

/// Calls that have no path in common. Their segments are words and not ids, so each call is a route of its own.
pub fn har_with_distinct_paths(call_count: usize) -> PathBuf {
    cached_or_written(&format!("{call_count}-paths.har"), |file| {
        let mut random = fastrand::Rng::with_seed(2);
        let mut random_word = || String::from_iter((0..9).map(|_| random.lowercase()));
        let mut entries = Vec::new();
        for _ in 0..call_count {
            let url = format!(
                "https://shop.example/api/{}/{}",
                random_word(),
                random_word()
            );
            entries.push(
                json!({"request": {"method": "GET", "url": url}, "response": {"status": 200}}),
            );
        }
        let har = json!({"log": {"entries": entries}});
        write!(file, "{har}").unwrap();
    })
}

/// Many small calls with their timings, for a table with many rows.
pub fn har_with_small_calls(call_count: u64) -> PathBuf {
    cached_or_written(&format!("{call_count}-rows.har"), |file| {
        write!(file, r#"{{"log":{{"entries":["#).unwrap();
        for ordinal in 0..call_count {
            let separator = if ordinal == 0 { "" } else { "," };
            write!(file, "{separator}{}", small_call(ordinal)).unwrap();
        }
        write!(file, "]}}}}").unwrap();
    })
}

/// An entry that starts 10 ms after the one before it. One in 50 fails.
fn small_call(ordinal: u64) -> Value {
    let minute = ordinal / 6000 % 60;
    let second = ordinal / 100 % 60;
    let millisecond = ordinal % 100 * 10;
    let status = if ordinal.is_multiple_of(50) { 500 } else { 200 };
    let wait_ms = 7 + ordinal % 90;
    json!({
        "startedDateTime": format!("2026-01-05T09:{minute:02}:{second:02}.{millisecond:03}Z"),
        "time": 1 + wait_ms + 2,
        "request": {"method": "GET", "url": format!("https://shop.example/api/books/{ordinal}")},
        "response": {"status": status, "content": {"size": ordinal % 9000}},
        "timings": {"send": 1, "wait": wait_ms, "receive": 2},
    })
}
