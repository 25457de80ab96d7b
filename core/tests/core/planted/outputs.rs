//! All that the core writes of a capture: by its operations, its views, the viewer and the stand-in.

use afterwire_core::serving::Message;
use afterwire_core::session::Session;
use afterwire_core::world::Destination;
use regex::Regex;
use serde_json::{Value, json};
use std::sync::LazyLock;

use crate::brief::{ask, keep};
use crate::standin::App;
use crate::support::{Memory, PATH, sha256};

/// Where the capture is with which `diff` compares.
const OTHER_PATH: &str = "/captures/other";

/// An id covers the digest of the whole file.
static EVIDENCE_ID: LazyLock<Regex> = LazyLock::new(|| Regex::new("ev_[0-9a-f]+").unwrap());

/// How many outputs are made.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// Those that copy a body.
    Copies,
    Everything,
}

/// The name and the text of each output, or of its error, without the digests that name the file.
pub fn outputs(capture: &[u8], other: &[u8], reach: Reach) -> Vec<(String, String)> {
    let new_world = || Memory::with_input(capture).with_file(OTHER_PATH, other);
    let mut outputs = Vec::new();
    for (operation, arguments) in requests(reach) {
        let world = new_world();
        let text = match world.run(operation, &arguments) {
            Ok(output) => spelled(&output) + &spelled(&world.written(Destination::File)),
            Err(error) => {
                // A capture that is refused would pass for want of output.
                assert_ne!(operation, "inspect", "{error}");
                error.to_string()
            }
        };
        outputs.push((format!("{operation} {arguments}"), text));
    }
    if reach == Reach::Everything {
        outputs.push(("viewer".to_owned(), viewer_answers(&new_world())));
        outputs.push(("agent".to_owned(), brief_answers(&new_world())));
        outputs.push(("serve".to_owned(), stand_in_answers(new_world())));
    }

    for (_, text) in &mut outputs {
        let unnamed = text
            .replace(&sha256(capture), "FILE")
            .replace(&sha256(other), "FILE");
        *text = EVIDENCE_ID.replace_all(&unnamed, "ID").into_owned();
    }
    outputs
}

/// Text that tells any two runs of bytes apart.
fn spelled(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) => text.to_owned(),
        Err(_) => bytes.escape_ascii().to_string(),
    }
}

fn requests(reach: Reach) -> Vec<(&'static str, Value)> {
    let decoded = json!({"validation": "lenient", "record_ordinals": [0], "decompress": true});
    let mut requests = vec![
        ("inspect", decoded),
        ("show", json!({"ordinal": 0})),
        ("show", json!({"ordinal": 0, "body": "response"})),
        ("export", json!({})),
        ("sanitize", json!({})),
    ];
    if reach == Reach::Everything {
        requests.extend([
            ("inspect", json!({"validation": "lenient"})),
            (
                "inspect",
                json!({"validation": "lenient", "detail": "summary"}),
            ),
            ("list", json!({})),
            ("show", json!({"ordinal": 0, "curl": true})),
            ("stats", json!({})),
            ("trace", json!({"value": "example"})),
            ("secrets", json!({})),
        ]);
    }
    for (_, arguments) in &mut requests {
        arguments["capture_path"] = PATH.into();
    }
    if reach == Reach::Everything {
        requests.extend([
            ("diff", json!({"capture_paths": [OTHER_PATH, PATH]})),
            (
                "api",
                json!({"capture_paths": [PATH], "openapi": true, "examples": true}),
            ),
        ]);
        let source = json!({"kind": "evidence-file", "path": PATH});
        for view in views() {
            requests.push(("view", json!({"source": source, "view": view})));
        }
    }
    requests
}

fn views() -> Vec<Value> {
    let kinds = [
        "capture",
        "qlog",
        "api-surface",
        "environment-manifest",
        "environment-state",
    ];
    let mut views = Vec::from(kinds.map(|kind| json!({"kind": kind})));
    views.push(json!({"kind": "record", "ordinal": 0}));
    views.push(json!({"kind": "protobuf", "collection": "frames"}));
    views
}

fn viewer_answers(world: &Memory) -> String {
    let mut session = Session::open(world, PATH).unwrap();
    let queries = [
        json!("contents"),
        json!({"lines": {"offset": 0, "limit": 9}}),
        json!({"record": {"ordinal": 0}}),
        json!({"body": {"ordinal": 0, "side": "response"}}),
        json!({"curl": 0}),
    ];
    let mut answers = String::new();
    for query in queries {
        answers += &match session.ask(&serde_json::from_value(query).unwrap()) {
            Ok(_) => spelled(&world.written(Destination::Output)),
            Err(error) => json!(error).to_string(),
        };
    }
    answers
}

fn brief_answers(world: &Memory) -> String {
    let mut capture = keep(world, 1 << 20);
    let answers = [
        ask(&mut capture, "diagnose", json!({})),
        ask(&mut capture, "search", json!({})),
        ask(
            &mut capture,
            "show",
            json!({"ordinal": 0, "max_body_bytes": 1 << 20}),
        ),
    ];
    json!(answers).to_string()
}

fn stand_in_answers(world: Memory) -> String {
    let mut app = match App::open(world, None, false) {
        Ok(app) => app,
        Err(error) => return json!(error).to_string(),
    };
    let answers = [
        app.send("GET /items"),
        app.handle(Message::Describe),
        app.handle(Message::Export),
    ];
    let spell = |answer: &afterwire_core::serving::Answer| {
        format!("{:?} {}", answer.headers, spelled(&answer.body))
    };
    answers.iter().map(spell).collect()
}
