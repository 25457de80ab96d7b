//! Compares our HAR check with npm's `har-schema` under ajv, on seeded mutations of a valid file.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{
    Run, afterwire, array_items, entry_with_body, first_issue_path, printed_error, repository,
};
use crate::tools::node;

const MUTATION_COUNT: usize = 6000;

const URL_SAMPLES: &[&str] = &[
    "https://u:p@a.example:8/a%20b?c=d#e",
    "http://u@[::ffff:1.2.03.4]:80/",
    "x://[v1.a]/",
    "data:,a",
    "a:/",
];

const ADDRESS_SAMPLES: &[&str] = &[
    "192.0.2.10",
    "::ffff:1.2.3.4",
    "1:2:3:4:5:6:7:8",
    "fe80::1",
    "1:2:3:4:5:6:7::",
];

const TIME_SAMPLES: &[&str] = &[
    "2024-02-29T23:59:60Z",
    "2023-02-28 00:29:60.5+00:30",
    "2026-01-05T09:00:00-0800",
    "20260105T090000",
    "2026-01-05t09:00:00+01",
];

/// The characters that are put into a sample. One that is repeated is drawn more often.
const EDIT_CHARACTERS: &str = "0012369:::..-+TZz %[]#?/@|\"éf";

/// A valid HAR that has every member of the format.
fn complete_har() -> Value {
    let time = "2024-02-29T23:59:59.120+05:30";
    let pairs = json!([{"name": "a", "value": "b", "comment": ""}, {"name": "a", "value": "b"}]);
    let cookies = json!([{
        "name": "a", "value": "b", "path": "/", "domain": "d", "expires": time, "httpOnly": true, "secure": true,
    }]);
    let cached =
        json!({"expires": time, "lastAccess": time, "eTag": "", "hitCount": 1, "comment": ""});

    let mut entry = entry_with_body("x");
    entry["pageref"] = json!("p");
    entry["connection"] = json!("1");
    entry["serverIPAddress"] = json!("192.0.2.10");
    entry["startedDateTime"] = json!(time);
    entry["cache"] = json!({"beforeRequest": cached, "afterRequest": cached, "comment": ""});
    entry["timings"] = json!({
        "blocked": -1, "dns": 0, "connect": 1, "ssl": 1, "send": 1, "wait": 1, "receive": 1,
    });

    let request = &mut entry["request"];
    request["url"] = json!("https://u:p@shop.example:8/a%20b?c=d#e");
    request["cookies"] = cookies.clone();
    request["headers"] = pairs.clone();
    request["queryString"] = pairs.clone();
    request["postData"] = json!({"mimeType": "", "text": "", "params": [{"name": "a"}]});

    let response = &mut entry["response"];
    response["cookies"] = cookies;
    response["headers"] = pairs;
    response["content"]["compression"] = json!(0);

    let software = json!({"name": "test", "version": "1", "comment": ""});
    let page = json!({
        "startedDateTime": time, "id": "p", "title": "", "pageTimings": {"onContentLoad": 1, "onLoad": -1},
    });
    json!({"log": {
        "version": "1.2", "creator": software, "browser": software, "pages": [page], "entries": [entry],
    }})
}

/// Adds the JSON pointer of every value inside `parent`, at any depth, to `pointers`.
fn collect_pointers(parent: &Value, parent_pointer: &str, pointers: &mut Vec<String>) {
    let mut visit = |child: &Value, pointer: String| {
        pointers.push(pointer.clone());
        collect_pointers(child, &pointer, pointers);
    };
    match parent {
        Value::Object(members) => {
            for (name, child) in members {
                visit(child, format!("{parent_pointer}/{name}"));
            }
        }
        Value::Array(items) => {
            for (index, child) in items.iter().enumerate() {
                visit(child, format!("{parent_pointer}/{index}"));
            }
        }
        _ => {}
    }
}

/// A string that is barely valid or barely invalid for the member at `pointer`: a sample with up to two edits.
///
/// Returns `None` unless the member is a URL, an IP address or a time.
fn near_miss(random: &mut Rng, pointer: &str) -> Option<String> {
    let member_name = pointer.rsplit('/').next()?;
    let samples = match member_name {
        "url" => URL_SAMPLES,
        "serverIPAddress" => ADDRESS_SAMPLES,
        "startedDateTime" | "expires" | "lastAccess" => TIME_SAMPLES,
        _ => return None,
    };
    let edit_characters = Vec::from_iter(EDIT_CHARACTERS.chars());
    let mut characters = Vec::from_iter(random.choice(samples)?.chars());
    let edit_count = random.usize(..3);
    for _ in 0..edit_count {
        let position = random.usize(..characters.len());
        let character = *random.choice(&edit_characters)?;
        match random.u8(..3) {
            0 => characters[position] = character,
            1 => characters.insert(position, character),
            _ => {
                characters.remove(position);
            }
        }
    }
    Some(String::from_iter(characters))
}

/// A copy of `har` in which the value at `pointer` is replaced or removed.
fn mutate(random: &mut Rng, har: &Value, pointer: &str) -> Value {
    let mut har = har.clone();

    // A member with a format gets a near miss nine times in ten.
    if let Some(text) = near_miss(random, pointer)
        && random.u8(..10) > 0
    {
        *har.pointer_mut(pointer).unwrap() = text.into();
        return har;
    }

    // Otherwise a member of an object is removed one time in six.
    let (parent_pointer, name) = pointer.rsplit_once('/').unwrap();
    if let Value::Object(members) = har.pointer_mut(parent_pointer).unwrap()
        && random.u8(..6) == 0
    {
        members.remove(name);
        return har;
    }

    let replacements = json!([null, true, 0, -1, -0.5, -2, 1.5, 7, "", "text", [], [1], {}]);
    let replacement = random.choice(array_items(&replacements)).unwrap();
    *har.pointer_mut(pointer).unwrap() = replacement.clone();
    har
}

/// A HAR that differs from the complete one in one place.
struct Mutation {
    /// The place.
    pointer: String,
    har: Value,
}

/// The same mutations on every run. Every second one is of a member with a format, since there are few of those.
fn seeded_mutations() -> Vec<Mutation> {
    let mut random = Rng::with_seed(4);
    let complete = complete_har();
    let mut all_pointers = Vec::new();
    collect_pointers(&complete, "", &mut all_pointers);
    let mut pointers_with_format = all_pointers.clone();
    pointers_with_format.retain(|pointer| near_miss(&mut random, pointer).is_some());

    let mut mutations = Vec::new();
    for index in 0..MUTATION_COUNT {
        let candidates = if index % 2 == 0 {
            &all_pointers
        } else {
            &pointers_with_format
        };
        let pointer = random.choice(candidates).unwrap().clone();
        let har = mutate(&mut random, &complete, &pointer);
        mutations.push(Mutation { pointer, har });
    }
    mutations
}

/// For each mutation, the pointers at which ajv finds fault with it.
fn faults_by_ajv(mutations: &[Mutation]) -> Vec<BTreeSet<String>> {
    let lines: String = mutations
        .iter()
        .map(|mutation| format!("{}\n", mutation.har))
        .collect();
    let output = node()
        .arg(repository("tests/tools/har-verdicts.cjs"))
        .run_with_input(lines.as_bytes());
    let faults: Vec<_> = serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter()
        .map(Result::unwrap)
        .collect();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(faults.len(), MUTATION_COUNT, "{stderr}");
    faults
}

/// Whether `value` at `pointer` breaks a rule that we check and the published schema does not.
fn breaks_stricter_rule(pointer: &str, value: &Value) -> bool {
    let (_, member_name) = pointer.rsplit_once('/').unwrap();
    let is_negative = value.as_f64().is_some_and(|number| number < 0.0);
    match member_name {
        "timings" | "cache" => !value.is_object(),
        "time" | "send" | "wait" | "receive" => is_negative,
        // For these, -1 means "does not apply".
        "blocked" | "dns" | "connect" | "ssl" | "onLoad" | "onContentLoad" => {
            is_negative && value.as_f64() != Some(-1.0)
        }
        // No mutation gives a version that we know.
        _ => pointer == "/log/version",
    }
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn verdicts_agree_with_ajv_but_for_the_corrections() {
    let mutations = seeded_mutations();
    let faults = faults_by_ajv(&mutations);

    let mut refused_count = 0;
    for (Mutation { pointer, har }, ajv_faults) in mutations.iter().zip(faults) {
        let output = afterwire("inspect", "-", "--json --engine native")
            .run_with_input(har.to_string().as_bytes());
        let is_accepted = output.status.success();
        if !is_accepted {
            refused_count += 1;
        }

        let value = har.pointer(pointer);
        let is_ours_to_refuse = value.is_some_and(|value| breaks_stricter_rule(pointer, value));
        let should_accept = ajv_faults.is_empty() && !is_ours_to_refuse;
        assert_eq!(is_accepted, should_accept, "{pointer}: {value:?}");

        // Without `log.entries` the file is no HAR at all, which has a message of its own.
        if !ajv_faults.is_empty() && har["log"]["entries"].is_array() {
            let error = printed_error(&output);
            let our_fault = first_issue_path(&error);
            assert!(
                ajv_faults.contains(our_fault),
                "{our_fault} is not among {ajv_faults:?}"
            );
        }
    }

    let expected_range = MUTATION_COUNT / 10..MUTATION_COUNT * 9 / 10;
    assert!(
        expected_range.contains(&refused_count),
        "both verdicts should be common: {refused_count}"
    );
}
