//! Editing JSON values, picking parts out of them, and asserting on them.

use serde_json::Value;

/// As a value among the changes of [`changed`], removes the member.
pub const ABSENT: &str = "(absent)";

/// `document`, with each value of `changes` put at the JSON pointer that is its name.
///
/// `{"/a/b": 1}` turns `{"a": {}}` into `{"a": {"b": 1}}`. The member's parent must be an object.
pub fn changed(mut document: Value, changes: Value) -> Value {
    let Value::Object(changes) = changes else {
        panic!("changes are an object")
    };
    for (pointer, value) in changes {
        let (parent_pointer, name) = pointer.rsplit_once('/').unwrap();
        let parent = document.pointer_mut(parent_pointer).unwrap();
        let members = parent.as_object_mut().unwrap();
        if value == ABSENT {
            members.remove(name);
        } else {
            members.insert(name.to_owned(), value);
        }
    }
    document
}

/// Parses one JSON document.
#[track_caller]
pub fn parse_json(bytes: impl AsRef<[u8]>) -> Value {
    serde_json::from_slice(bytes.as_ref()).unwrap()
}

/// Parses JSON documents that follow one another.
pub fn parse_json_lines(bytes: impl AsRef<[u8]>) -> Vec<Value> {
    let documents = serde_json::Deserializer::from_slice(bytes.as_ref()).into_iter();
    documents.map(Result::unwrap).collect()
}

/// The items of a value that must be an array.
#[track_caller]
pub fn items(array: &Value) -> &[Value] {
    array.as_array().unwrap()
}

/// One member of each row: `[{"a": 1}, {"a": 2}]` and `"a"` give `[1, 2]`.
#[track_caller]
pub fn column(rows: &Value, name: &str) -> Value {
    items(rows).iter().map(|row| row[name].clone()).collect()
}

/// The sidecar for `pointer` in one of a record's lists, such as `binary_fields`, or null.
pub fn sidecar(record: &Value, list_name: &str, pointer: &str) -> Value {
    let sidecars = items(&record[list_name]);
    let found = sidecars
        .iter()
        .find(|sidecar| sidecar["pointer"] == pointer);
    found.cloned().unwrap_or_default()
}

/// The first place that an error blames: an argument, a JSON pointer or a member of an archive.
#[track_caller]
pub fn error_path(error: &Value) -> &str {
    error["details"]["issues"][0]["path"].as_str().unwrap()
}

/// Fails unless `text` is a string that contains `part`.
#[track_caller]
pub fn assert_contains(text: &Value, part: &str) {
    assert!(
        text.as_str().unwrap().contains(part),
        "{part} is not in {text}"
    );
}

/// Fails if `secret` is anywhere in `output`, in the clear or in a string that is base64.
#[track_caller]
pub fn assert_hidden(output: &Value, secret: &str) {
    let text = output.to_string();
    assert!(!text.contains(secret), "{secret} is in {text}");
    for string in text.split('"') {
        let Ok(bytes) = base64_simd::STANDARD.decode_to_vec(string) else {
            continue;
        };
        let decoded = String::from_utf8_lossy(&bytes);
        assert!(!decoded.contains(secret), "{secret} is in base64 in {text}");
    }
}
