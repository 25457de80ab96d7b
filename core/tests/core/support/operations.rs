//! Runs one operation on some bytes, in a world of its own. Results and errors are JSON.

use afterwire_core::world::Destination;
use serde_json::{Value, json};

use super::values::{changed, parse_json, parse_json_lines};
use super::world::{Memory, PATH};

/// The Evidence that `inspect` makes of a capture with these arguments.
pub fn inspect(capture: impl AsRef<[u8]>, arguments: Value) -> Result<Value, Value> {
    Memory::with_input(capture).call("inspect", arguments)
}

/// The `normalized_result` of an inspection with strict validation, which is the default.
pub fn inspect_strictly(capture: impl AsRef<[u8]>) -> Result<Value, Value> {
    let mut evidence = inspect(capture, json!({}))?;
    Ok(evidence["normalized_result"].take())
}

/// The `normalized_result` of an inspection with lenient validation.
#[track_caller]
pub fn inspect_leniently(capture: impl AsRef<[u8]>) -> Value {
    let mut evidence = inspect(capture, json!({"validation": "lenient"})).unwrap();
    evidence["normalized_result"].take()
}

/// The `normalized_result` of an inspection that selects record 0, with these further arguments.
#[track_caller]
pub fn inspect_first_record(capture: impl AsRef<[u8]>, arguments: Value) -> Value {
    let arguments = changed(arguments, json!({"/record_ordinals": [0]}));
    let mut evidence = inspect(capture, arguments).unwrap();
    evidence["normalized_result"].take()
}

/// The Evidence of a view, such as `{"kind": "capture"}`, of a capture or of its Evidence.
pub fn view(source: impl AsRef<[u8]>, view: Value) -> Result<Value, Value> {
    let mut request = json!({"source": {"kind": "evidence-file", "path": PATH}});
    request["view"] = view;
    let output = Memory::with_input(source).run("view", &request)?;
    Ok(parse_json(output))
}

/// The rows that `list` writes for a capture or its Evidence.
#[track_caller]
pub fn list(source: impl AsRef<[u8]>) -> Vec<Value> {
    let world = Memory::with_input(source);
    let output = world.run("list", &json!({"capture_path": PATH})).unwrap();
    parse_json_lines(output)
}

/// The ordinals of the records that `filter` admits.
#[track_caller]
pub fn matching(source: impl AsRef<[u8]>, filter: &str) -> Vec<u64> {
    let request = json!({"capture_path": PATH, "filter": filter});
    let rows = parse_json_lines(Memory::with_input(source).run("list", &request).unwrap());
    rows.iter()
        .map(|row| row["ordinal"].as_u64().unwrap())
        .collect()
}

/// What `show` writes for one record of a capture or its Evidence.
#[track_caller]
pub fn show(source: impl AsRef<[u8]>, ordinal: u64) -> Value {
    let world = Memory::with_input(source);
    world.call("show", json!({"ordinal": ordinal})).unwrap()
}

/// What `sanitize` or `export` wrote.
pub struct HarCopy {
    /// The `log` member of the new HAR.
    pub log: Value,
    /// The operation's account of what it did.
    pub report: Value,
}

/// Runs `sanitize`. Fails if the new HAR has any deviation.
#[track_caller]
pub fn sanitize(capture: impl AsRef<[u8]>, arguments: Value) -> HarCopy {
    write_har("sanitize", capture, arguments)
}

/// Runs `export`. Fails if the new HAR has any deviation.
#[track_caller]
pub fn export(capture: impl AsRef<[u8]>, arguments: Value) -> HarCopy {
    write_har("export", capture, arguments)
}

#[track_caller]
fn write_har(operation: &str, capture: impl AsRef<[u8]>, arguments: Value) -> HarCopy {
    let world = Memory::with_input(capture);
    let report = world.call(operation, arguments).unwrap();
    let har = world.written(Destination::File);
    assert_eq!(inspect_leniently(&har)["deviations"], json!([]));
    let log = parse_json(har)["log"].take();
    HarCopy { log, report }
}
