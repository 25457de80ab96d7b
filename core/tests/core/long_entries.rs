//! An entry that is mostly a very long list of messages, which is read piece by piece.

use serde_json::{Value, json};

use crate::support::{
    Memory, assert_contains, entry, export, har_with_entries, inspect_strictly, items, list,
    matching, parse_json, show,
};

/// Enough messages to make an entry of about 2 MiB.
const COUNT: usize = 2000;

/// Three entries. The second has [`COUNT`] messages, and then `last`.
fn capture_ending_in(last: Value) -> String {
    let padding = "é\n".repeat(250);
    let mut messages: Vec<_> = (0..COUNT)
        .map(|number| json!({"type": "send", "time": 1767603600.5, "opcode": 1, "data": format!("n{number}!{padding}")}))
        .collect();
    messages.push(last);
    let socket = entry(json!({"/_webSocketMessages": messages, "/response/status": 101}));
    har_with_entries(&[
        entry(json!({})),
        socket,
        entry(json!({"/response/status": 204})),
    ])
}

fn capture() -> String {
    capture_ending_in(json!({"type": "receive", "time": 1767603601, "opcode": 1, "data": "last"}))
}

#[test]
fn the_entries_around_it_are_listed() {
    let statuses: Vec<_> = list(capture())
        .iter()
        .map(|row| row["status"].clone())
        .collect();
    assert_eq!(statuses, [200, 101, 204]);
}

#[test]
fn each_command_gets_the_messages_that_it_looks_at() {
    let capture = capture();
    assert_eq!(matching(&capture, "body:n1999!"), [1]);
    assert_eq!(items(&show(&capture, 1)["messages"]).len(), COUNT + 1);
    assert_eq!(
        export(&capture, json!({})).log["entries"][1]["_webSocketMessages"],
        parse_json(&capture)["log"]["entries"][1]["_webSocketMessages"]
    );
}

#[test]
fn a_failure_at_its_end_is_seen_by_commands_that_need_no_messages() {
    let capture = capture_ending_in(json!({"type": "error", "opcode": -1, "data": "Bad frame"}));
    assert_eq!(matching(&capture, "is:failed"), [1]);
    let stats = Memory::with_input(&capture)
        .call("stats", json!({}))
        .unwrap();
    assert_contains(&stats["failures"][0]["cause"], "Bad frame");
}

#[test]
fn a_fault_late_in_the_list_has_its_place() {
    let sound = capture();
    let offset = sound.find("\"last\"").unwrap();
    let error = inspect_strictly(sound.replace("\"last\"", "last")).unwrap_err();
    let place = format!("at byte {offset}, in /log/entries/1/_webSocketMessages/{COUNT}/data");
    assert_contains(&error["message"], &place);

    let error = inspect_strictly(&sound[..offset]).unwrap_err();
    assert_contains(&error["message"], "cut short");
    assert_eq!(list(&sound[..offset]).len(), 1);
}
