//! Holds our HAR check against npm's `har-schema` under ajv, on seeded mutations of a valid file.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::*;

const MUTATIONS: usize = 6000;

/// A valid HAR that has every member of the format.
fn complete() -> Value {
    let (time, mut entry) = ("2024-02-29T23:59:59.120+05:30", entry("x"));
    let pairs = json!([{"name": "a", "value": "b", "comment": ""}, {"name": "a", "value": "b"}]);
    let cookies = json!([{"name": "a", "value": "b", "path": "/", "domain": "d", "expires": time, "httpOnly": true, "secure": true}]);
    let cached =
        json!({"expires": time, "lastAccess": time, "eTag": "", "hitCount": 1, "comment": ""});
    for (parent, name, value) in [
        ("", "pageref", json!("p")),
        ("", "connection", json!("1")),
        ("", "serverIPAddress", json!("192.0.2.10")),
        ("", "startedDateTime", json!(time)),
        (
            "",
            "cache",
            json!({"beforeRequest": cached, "afterRequest": cached, "comment": ""}),
        ),
        (
            "",
            "timings",
            json!({"blocked": -1, "dns": 0, "connect": 1, "ssl": 1, "send": 1, "wait": 1, "receive": 1}),
        ),
        (
            "/request",
            "url",
            json!("https://u:p@shop.example:8/a%20b?c=d#e"),
        ),
        ("/request", "cookies", cookies.clone()),
        ("/request", "headers", pairs.clone()),
        ("/request", "queryString", pairs.clone()),
        (
            "/request",
            "postData",
            json!({"mimeType": "", "text": "", "params": [{"name": "a"}]}),
        ),
        ("/response", "cookies", cookies),
        ("/response", "headers", pairs),
        ("/response/content", "compression", json!(0)),
    ] {
        entry.pointer_mut(parent).unwrap()[name] = value;
    }
    let software = json!({"name": "test", "version": "1", "comment": ""});
    let page = json!({"startedDateTime": time, "id": "p", "title": "", "pageTimings": {"onContentLoad": 1, "onLoad": -1}});
    json!({"log": {"version": "1.2", "creator": software, "browser": software, "pages": [page], "entries": [entry]}})
}

fn pointers(value: &Value, pointer: &str, found: &mut Vec<String>) {
    let children: Vec<_> = match value {
        Value::Object(members) => members
            .iter()
            .map(|(name, child)| (name.clone(), child))
            .collect(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .map(|(index, child)| (index.to_string(), child))
            .collect(),
        _ => Vec::new(),
    };
    for (step, child) in children {
        found.push(format!("{pointer}/{step}"));
        pointers(child, &format!("{pointer}/{step}"), found);
    }
}

/// A string near the edge of the format that the member at `pointer` has, if it has one.
fn near_miss(random: &mut fastrand::Rng, pointer: &str) -> Option<String> {
    let seeds: &[&str] = match pointer.rsplit('/').next()? {
        "url" => &[
            "https://u:p@a.example:8/a%20b?c=d#e",
            "http://u@[::ffff:1.2.03.4]:80/",
            "x://[v1.a]/",
            "data:,a",
            "a:/",
        ],
        "serverIPAddress" => &[
            "192.0.2.10",
            "::ffff:1.2.3.4",
            "1:2:3:4:5:6:7:8",
            "fe80::1",
            "1:2:3:4:5:6:7::",
        ],
        "startedDateTime" | "expires" | "lastAccess" => &[
            "2024-02-29T23:59:60Z",
            "2023-02-28 00:29:60.5+00:30",
            "2026-01-05T09:00:00-0800",
            "20260105T090000",
            "2026-01-05t09:00:00+01",
        ],
        _ => return None,
    };
    let mut characters: Vec<_> = random.choice(seeds)?.chars().collect();
    for _ in 0..random.usize(..3) {
        let at = random.usize(..characters.len());
        let character =
            random.choice("0012369:::..-+TZz %[]#?/@|\"éf".chars().collect::<Vec<_>>())?;
        match random.u8(..3) {
            0 => characters[at] = character,
            1 => characters.insert(at, character),
            _ => drop(characters.remove(at)),
        }
    }
    Some(characters.into_iter().collect())
}

/// A copy of `har` with the value at `pointer` replaced or removed.
fn mutate(random: &mut fastrand::Rng, har: &Value, pointer: &str) -> Value {
    let mut har = har.clone();
    let others = json!([null, true, 0, -1, -0.5, -2, 1.5, 7, "", "text", [], [1], {}]);
    let (parent, name) = pointer.rsplit_once('/').unwrap();
    let near_miss = near_miss(random, pointer).filter(|_| random.u8(..10) > 0);
    match (near_miss, har.pointer_mut(parent).unwrap().as_object_mut()) {
        (None, Some(members)) if random.u8(..6) == 0 => drop(members.remove(name)),
        (Some(text), _) => *har.pointer_mut(pointer).unwrap() = text.into(),
        _ => {
            *har.pointer_mut(pointer).unwrap() =
                random.choice(others.as_array().unwrap()).unwrap().clone()
        }
    }
    har
}

/// Whether our corrections refuse this value, which the published schema does not look at.
fn is_corrected(pointer: &str, value: Option<&Value>) -> bool {
    let (Some(value), Some((_, name))) = (value, pointer.rsplit_once('/')) else {
        return false;
    };
    let negative = value.as_f64().filter(|&number| number < 0.0);
    match name {
        "timings" | "cache" => !value.is_object(),
        "time" | "send" | "wait" | "receive" => negative.is_some(),
        "blocked" | "dns" | "connect" | "ssl" | "onLoad" | "onContentLoad" => {
            negative.is_some_and(|number| number != -1.0)
        }
        _ => pointer == "/log/version",
    }
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn verdicts_agree_with_ajv_but_for_the_corrections() {
    let (mut random, har, mut places) = (fastrand::Rng::with_seed(4), complete(), Vec::new());
    pointers(&har, "", &mut places);
    let formatted: Vec<_> = places
        .iter()
        .filter(|pointer| near_miss(&mut random, pointer).is_some())
        .cloned()
        .collect();
    let cases: Vec<_> = (0..MUTATIONS)
        .map(|index| {
            let pointer = random
                .choice(if index % 2 == 0 { &places } else { &formatted })
                .unwrap();
            (pointer, mutate(&mut random, &har, pointer))
        })
        .collect();

    let lines: String = cases.iter().map(|(_, har)| format!("{har}\n")).collect();
    let ajv = node()
        .arg(repository("tests/tools/har-verdicts.cjs"))
        .run_with_input(lines.as_bytes());
    let verdicts: Vec<BTreeSet<String>> = serde_json::Deserializer::from_slice(&ajv.stdout)
        .into_iter()
        .map(Result::unwrap)
        .collect();
    assert_eq!(
        verdicts.len(),
        MUTATIONS,
        "{}",
        String::from_utf8_lossy(&ajv.stderr)
    );

    let mut refused = 0;
    for ((pointer, har), theirs) in cases.iter().zip(verdicts) {
        let output = afterwire("inspect", "-", "--json --engine native")
            .run_with_input(har.to_string().as_bytes());
        let value = har.pointer(pointer);
        assert_eq!(
            output.status.success(),
            theirs.is_empty() && !is_corrected(pointer, value),
            "{pointer}: {value:?}"
        );
        // Without `log.entries` the file is no HAR at all, which has a message of its own.
        if !theirs.is_empty() && har["log"]["entries"].is_array() {
            let place = error_of(&output)["details"]["issues"][0]["path"]
                .as_str()
                .unwrap()
                .to_owned();
            assert!(theirs.contains(&place), "{place} is not among {theirs:?}");
        }
        refused += usize::from(!output.status.success());
    }
    assert!(
        (MUTATIONS / 10..MUTATIONS * 9 / 10).contains(&refused),
        "both verdicts should be common: {refused}"
    );
}
