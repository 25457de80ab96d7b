//! The visits in `fixtures/wire`, and how what is read of them is held against the servers' own logs.

use std::fs;
use std::io::Read;

use afterwire_core::world::Destination;
use serde_json::{Value, json};

use crate::support::{KEY_LOG_PATH, Memory, PATH, items, parse_json, parse_json_lines, sha256};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/wire");

/// A file of that folder, unpacked.
pub fn file(name: &str) -> Option<Vec<u8>> {
    let Ok(packed) = fs::File::open(format!("{FOLDER}/{name}.gz")) else {
        return fs::read(format!("{FOLDER}/{name}")).ok();
    };
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(packed)
        .read_to_end(&mut bytes)
        .unwrap();
    Some(bytes)
}

/// The name of each case that has a file with `.kind` in its name.
pub fn cases_with(kind: &str) -> Vec<String> {
    let names = fs::read_dir(FOLDER)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut cases: Vec<_> = names
        .filter_map(|name| Some(name.split_once(kind)?.0.to_owned()))
        .collect();
    cases.sort();
    assert!(!cases.is_empty());
    cases
}

pub fn expected(case: &str) -> Value {
    parse_json(file(&format!("{case}.expected.json")).unwrap())
}

pub fn packets(case: &str) -> Vec<u8> {
    file(&format!("{case}.pcap"))
        .or(file(&format!("{case}.pcapng")))
        .unwrap()
}

pub fn key_log(case: &str) -> Option<Vec<u8>> {
    file(&format!("{case}.keys"))
}

/// A capture, with the key log for it if there is one.
pub struct Recording {
    pub capture: Vec<u8>,
    pub key_log: Option<Vec<u8>>,
}

impl Recording {
    pub fn new(capture: Vec<u8>) -> Self {
        Self {
            capture,
            key_log: None,
        }
    }

    pub fn of_packets(case: &str) -> Self {
        Self {
            capture: packets(case),
            key_log: key_log(case),
        }
    }

    pub fn of_netlog(case: &str) -> Self {
        Self::new(file(&format!("{case}.netlog.json")).unwrap())
    }

    pub fn world(&self) -> Memory {
        let world = Memory::with_input(&self.capture);
        match &self.key_log {
            Some(key_log) => world.with_file(KEY_LOG_PATH, key_log),
            None => world,
        }
    }

    #[track_caller]
    pub fn call(&self, operation: &str, arguments: Value) -> Value {
        self.world().call(operation, arguments).unwrap()
    }

    #[track_caller]
    pub fn rows(&self) -> Vec<Value> {
        parse_json_lines(
            self.world()
                .run("list", &json!({"capture_path": PATH}))
                .unwrap(),
        )
    }

    /// Each row as in `GET http://shop.test/ 200`.
    #[track_caller]
    pub fn lines(&self) -> Vec<String> {
        self.rows()
            .iter()
            .map(|row| line(&row["method"], &row["url"], &row["status"]))
            .collect()
    }

    #[track_caller]
    pub fn show(&self, ordinal: u64) -> Value {
        self.call("show", json!({"ordinal": ordinal}))
    }

    /// The first record whose URL ends so.
    #[track_caller]
    pub fn show_url(&self, ending: &str) -> Value {
        let has_url = |row: &Value| row["url"].as_str().is_some_and(|url| url.ends_with(ending));
        self.show(self.rows().iter().position(has_url).unwrap() as u64)
    }

    /// The `normalized_result` of a lenient inspection.
    #[track_caller]
    pub fn inspect(&self) -> Value {
        self.call("inspect", json!({"validation": "lenient"}))["normalized_result"].take()
    }

    /// Each finding of `diagnose`, as its rule and its message.
    #[track_caller]
    pub fn findings(&self) -> Vec<String> {
        let diagnosis = self.call("diagnose", json!({}));
        let findings = items(&diagnosis["findings"]).iter();
        findings
            .map(|finding| format!("{}: {}", text(&finding["rule"]), text(&finding["message"])))
            .collect()
    }

    /// Each call to a `.test` host, in the form of [`served`].
    #[track_caller]
    pub fn calls(&self) -> Vec<String> {
        let world = self.world();
        world.call("export", json!({})).unwrap();
        calls_in_har(&world.written(Destination::File))
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("?")
}

fn line(method: &Value, url: &Value, status: &Value) -> String {
    // A tunnel's target has no scheme in the log.
    let url = text(url);
    let url = if method == "CONNECT" {
        url.trim_start_matches("http://")
    } else {
        url
    };
    format!("{} {url} {status}", text(method))
}

fn calls_in_har(har: &[u8]) -> Vec<String> {
    let bytes = |holder: &Value| match holder["encoding"].as_str().or(holder["_encoding"].as_str())
    {
        Some("base64") => base64_simd::STANDARD
            .decode_to_vec(text(&holder["text"]))
            .unwrap(),
        _ => holder["text"]
            .as_str()
            .unwrap_or_default()
            .as_bytes()
            .to_vec(),
    };
    let mut calls = Vec::new();
    for entry in items(&parse_json(har)["log"]["entries"]) {
        let (request, response) = (&entry["request"], &entry["response"]);
        let mut digests = vec![
            sha256(bytes(&request["postData"])),
            sha256(bytes(&response["content"])),
        ];
        for (digest, message) in digests.iter_mut().zip([request, response]) {
            if !message["_bodyStatus"].is_null() {
                *digest = "unknown".to_owned();
            }
        }
        for message in entry["_webSocketMessages"].as_array().into_iter().flatten() {
            match message["opcode"].as_u64() {
                Some(1) => digests.push(sha256(text(&message["data"]))),
                Some(2) => digests.push(sha256(
                    base64_simd::STANDARD
                        .decode_to_vec(text(&message["data"]))
                        .unwrap(),
                )),
                _ => {}
            }
        }
        if text(&request["url"]).contains(".test") {
            calls.push(spell(
                &line(&request["method"], &request["url"], &response["status"]),
                digests,
            ));
        }
    }
    calls.sort();
    calls
}

/// What the servers logged, sorted: for each call its line, the digests of its two bodies, and those of
/// its messages.
pub fn served(case: &str) -> Vec<String> {
    let mut calls = Vec::new();
    for call in items(&expected(case)["served"]) {
        let messages = call["messages"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|message| &message["sha256"]);
        let digests = [&call["request_sha256"], &call["response_sha256"]]
            .into_iter()
            .chain(messages);
        let digests = digests.map(|digest| text(digest).to_owned()).collect();
        calls.push(spell(
            &line(&call["method"], &call["url"], &call["status"]),
            digests,
        ));
    }
    calls.sort();
    calls
}

fn spell(line: &str, mut digests: Vec<String>) -> String {
    // The two sides of a WebSocket may see its messages in another order.
    digests[2..].sort();
    let short: Vec<_> = digests.iter().map(|digest| &digest[..7]).collect();
    format!("{line} | {}", short.join(" "))
}

/// The calls without their digests.
pub fn lines_of(calls: &[String]) -> Vec<&str> {
    calls
        .iter()
        .map(|call| call.split(" | ").next().unwrap())
        .collect()
}

/// A line for each call that only one of the two has.
pub fn differences(case: &str, read: &[String], logged: &[String]) -> Vec<String> {
    let only_in = |these: &[String], those: &[String], label: &str| -> Vec<String> {
        let count =
            |calls: &[String], call: &String| calls.iter().filter(|other| *other == call).count();
        let more = these
            .iter()
            .filter(|call| count(these, call) > count(those, call));
        more.map(|call| format!("{case}: {label} {call}")).collect()
    };
    [
        only_in(read, logged, "read"),
        only_in(logged, read, "logged"),
    ]
    .concat()
}

/// Asserts that no operation shows the planted credentials, or any secret of the key log.
#[track_caller]
pub fn assert_nothing_leaks(case: &str, recording: &Recording) {
    let mut written = Vec::new();
    for (operation, mut arguments) in [
        (
            "inspect",
            json!({"validation": "lenient", "decompress": true}),
        ),
        ("export", json!({})),
        ("diagnose", json!({})),
        ("secrets", json!({})),
        ("show", json!({"ordinal": 1, "curl": true})),
    ] {
        let world = recording.world();
        arguments["capture_path"] = PATH.into();
        let outcome = world.run(operation, &arguments);
        assert!(
            outcome.is_ok() || operation == "show",
            "{case}: {outcome:?}"
        );
        written.extend(world.written(Destination::Output));
        written.extend(world.written(Destination::File));
    }
    let written = String::from_utf8_lossy(&written);
    // The last three are `PLANTED` in base64, at each alignment.
    for planted in ["PLANTED", "UExBTlRFR", "BMQU5URU", "QTEFOVEVE"] {
        assert!(!written.contains(planted), "{case} shows {planted}");
    }
    let key_log = String::from_utf8_lossy(recording.key_log.as_deref().unwrap_or_default());
    for secret in key_log.split_whitespace().filter(|word| word.len() >= 64) {
        assert!(!written.contains(secret), "{case} shows a secret of TLS");
    }
}
