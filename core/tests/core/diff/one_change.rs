//! One change in a copy of a real capture, whose independent calls are shuffled: `diff` reports that
//! change and nothing else.

use fastrand::Rng;

use super::*;

const SEEDS: u64 = 40;

/// Makes a change in an entry if it can, and gives the part that must then differ.
type Edit = fn(&mut Value, &mut Rng) -> Option<&'static str>;

const EDITS: &[Edit] = &[
    |entry, _| {
        entry["response"]["status"]
            .as_u64()
            .filter(|&status| status == 200)?;
        entry["response"]["status"] = json!(500);
        Some("status")
    },
    |entry, _| {
        let url = entry["request"]["url"].as_str()?;
        let separator = if url.contains('?') { '&' } else { '?' };
        entry["request"]["url"] = json!(format!("{url}{separator}trace_id=on"));
        Some("query")
    },
    |entry, rng| edit_header(&mut entry["request"], rng).then_some("request header"),
    |entry, rng| edit_header(&mut entry["response"], rng).then_some("response header"),
    |entry, rng| {
        edit_json(entry.pointer_mut("/request/postData/text")?, rng).then_some("request body")
    },
    |entry, rng| {
        edit_json(entry.pointer_mut("/response/content/text")?, rng).then_some("response body")
    },
];

/// Removes a header or changes its value. Those that say how to read the body, or whose value is never seen, stay.
fn edit_header(message: &mut Value, rng: &mut Rng) -> bool {
    let Some(headers) = message["headers"]
        .as_array_mut()
        .filter(|headers| !headers.is_empty())
    else {
        return false;
    };
    let index = rng.usize(..headers.len());
    let name = headers[index]["name"].as_str().unwrap().to_lowercase();
    if [
        "content-",
        "transfer-",
        "cookie",
        "authorization",
        "host",
        ":",
    ]
    .iter()
    .any(|part| name.contains(part))
    {
        return false;
    }
    if rng.bool() {
        headers.remove(index);
    } else {
        headers[index]["value"] = json!("other");
    }
    true
}

/// Changes one value in JSON text, and keeps the text's length, which the headers state.
fn edit_json(text: &mut Value, rng: &mut Rng) -> bool {
    let Some(Ok(mut tree)) = text.as_str().map(serde_json::from_str::<Value>) else {
        return false;
    };
    let mut value = &mut tree;
    while value.is_object() || value.is_array() {
        let children: Vec<&mut Value> = match value {
            Value::Object(members) => members.values_mut().collect(),
            other => other.as_array_mut().unwrap().iter_mut().collect(),
        };
        let Some(child) = rng.choice(children) else {
            return false;
        };
        value = child;
    }
    *value = match value {
        Value::String(_) => json!("x"),
        Value::Bool(was) => json!(!*was),
        _ => json!(0),
    };
    let length = text.as_str().unwrap().len();
    let edited = tree.to_string();
    let is_change = serde_json::from_str::<Value>(text.as_str().unwrap()).unwrap() != tree;
    if is_change && edited.len() <= length {
        *text = json!(edited.clone() + &" ".repeat(length - edited.len()));
    }
    is_change && edited.len() <= length
}

#[track_caller]
fn check(capture: &str) {
    let original = read_fixture(capture);
    let har = parse_json(&original);
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let mut entries: Vec<(usize, Value)> = items(&har["log"]["entries"])
            .iter()
            .cloned()
            .enumerate()
            .collect();
        let (edited, part) = loop {
            let index = rng.usize(..entries.len());
            if let Some(part) = EDITS[rng.usize(..EDITS.len())](&mut entries[index].1, &mut rng) {
                break (index, part);
            }
        };
        // Reads between two writes do not depend on each other.
        for reads in entries.split_mut(|(_, entry)| entry["request"]["method"] != "GET") {
            rng.shuffle(reads);
        }
        let moved_to = entries
            .iter()
            .position(|&(index, _)| index == edited)
            .unwrap();
        let entries = Vec::from_iter(entries.into_iter().map(|(_, entry)| entry));
        let copy = changed(har.clone(), json!({"/log/entries": entries}));

        let diff = diff_files(&original, copy.to_string(), json!({}));
        let context = format!(
            "{capture}, seed {seed}: {part} of #{edited}, now #{moved_to}: {:#?}",
            lines(&diff)
        );
        let [difference] = items(&diff["items"]) else {
            panic!("{context}")
        };
        assert_eq!(difference["b"]["ordinal"], moved_to, "{context}");
        assert_eq!(
            column(&difference["changes"], "part"),
            json!([part]),
            "{context}"
        );
    }
}

#[test]
fn in_a_browsers_visit() {
    check("bookshop.har");
}

#[test]
fn in_a_visit_through_a_proxy() {
    check("library/train.har");
}
