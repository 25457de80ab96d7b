//! Single bodies that are large against the default memory limit: their time and their peak memory.

use std::io::{self, Read, Write};
use std::path::PathBuf;

use serde_json::json;

use crate::inputs::{self, MIB, cached_or_written, read_json, repository};
use crate::measure::{DEFAULT_MEMORY_MIB, afterwire, afterwire_on_engine, report_peak_memory};

/// Measures this group, and prints its rows.
pub fn run() {
    let saz = inputs::saz(70, 1);
    for words in [
        &["list"][..],
        &["show", "0"],
        &["inspect", "--detail", "summary"],
    ] {
        let label = format!("{}, a SAZ with a body of 70 MiB", words[0]);
        report_peak_memory(&label, afterwire(words, &saz), DEFAULT_MEMORY_MIB);
    }

    let list_flow = afterwire(&["list"], &flow_with_body(300));
    report_peak_memory(
        "list, a flow with a body of 300 MiB",
        list_flow,
        DEFAULT_MEMORY_MIB,
    );

    let first = har_with_json_body(47, "open");
    let second = har_with_json_body(47, "shut");
    for engine in ["wasm", "native"] {
        let command = afterwire_on_engine(engine, &["diff", second.to_str().unwrap()], &first);
        let label = format!("diff, two JSON bodies of 47 MiB, {engine}");
        report_peak_memory(&label, command, DEFAULT_MEMORY_MIB);
    }
}

/// A mitmproxy flow that has nothing but a response's body.
fn flow_with_body(mebibytes: usize) -> PathBuf {
    cached_or_written(&format!("body-{mebibytes}.mitm"), |file| {
        // A tnetstring is its length, a colon, its payload and one byte for its type.
        let body_length = mebibytes * MIB;
        let response_start = format!("7:content;{body_length}:");
        let response_length = response_start.len() + body_length + 1;
        let flow_start = format!("4:type;4:http;8:response;{response_length}:");
        let flow_length = flow_start.len() + response_length + 1;

        write!(file, "{flow_length}:{flow_start}{response_start}").unwrap();
        io::copy(&mut io::repeat(b'.').take(body_length as u64), file).unwrap();
        file.write_all(b",}}").unwrap();
    })
}

/// A few calls, of which the first is answered with a long array whose last item is `last_item`.
fn har_with_json_body(mebibytes: usize, last_item: &str) -> PathBuf {
    const PLACEHOLDER: &str = "%BODY%";
    const ITEM: &str = r#"{"name":"heron","note":"seen on the north shore at low tide"},"#;
    cached_or_written(&format!("json-{mebibytes}-{last_item}.har"), |file| {
        let mut har = read_json(&repository("fixtures/proxy.har"));
        har["log"]["entries"][0]["response"]["content"] =
            json!({"size": -1, "mimeType": "application/json", "text": PLACEHOLDER});
        let text = har.to_string();
        let (before_body, after_body) = text.split_once(PLACEHOLDER).unwrap();

        let escaped_item = ITEM.replace('"', "\\\"");
        write!(file, "{before_body}[").unwrap();
        for _ in 0..mebibytes * MIB / ITEM.len() {
            file.write_all(escaped_item.as_bytes()).unwrap();
        }
        write!(file, r#"\"{last_item}\"]{after_body}"#).unwrap();
    })
}
