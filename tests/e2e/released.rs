//! What was stored with a release, or written against it, still works.
//!
//! Each folder of `fixtures/released` holds the files of one release.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::server::Server;
use crate::support::{
    BINARY, Run, TempFolder, afterwire, array_items, assert_contains, at_least_one, fixture,
    paths_in, read_json, repository,
};

fn release_folders() -> Vec<PathBuf> {
    paths_in(&fixture("released"), Path::is_dir)
}

/// Whether `current` equals `released`, except that its objects may have gained members.
fn keeps_all_members(released: &Value, current: &Value) -> bool {
    match (released, current) {
        (Value::Object(members), _) => members.iter().all(|(name, released_member)| match current
            .get(name)
        {
            Some(current_member) => keeps_all_members(released_member, current_member),
            None => false,
        }),
        (Value::Array(released_items), Value::Array(current_items)) => {
            let mut pairs = released_items.iter().zip(current_items);
            released_items.len() == current_items.len()
                && pairs.all(|(released, current)| keeps_all_members(released, current))
        }
        _ => released == current,
    }
}

#[test]
fn stored_evidence_opens_whole() {
    for release in release_folders() {
        for name in ["evidence.json", "visit.json"] {
            let path = release.join(name);
            let stored = read_json(&path);
            let page =
                afterwire("view", &path, r#"{"kind":"capture","detail":"complete"}"#).expect_json();

            let result = &page["normalized_result"];
            assert_eq!(result["parent_evidence_id"], stored["evidence_id"]);
            let stored_records = &stored["normalized_result"]["records"];
            assert!(
                keeps_all_members(stored_records, &result["items"]),
                "{page}"
            );
        }
    }
}

#[test]
fn a_stored_bundle_is_served_and_takes_a_stored_state() {
    for release in release_folders() {
        let mut serve = afterwire(
            "environment-serve",
            release.join("manifest.json"),
            "--evidence",
        );
        serve.arg(release.join("visit.json"));
        let server = Server::start(&mut serve);

        let state_path = release.join("state.json");
        let state_text = fs::read_to_string(&state_path).unwrap();
        let response = server.send("PUT /_afterwire/state", &[], &state_text);
        assert_eq!(response.status, 200);

        let served_state = server.get_json("/_afterwire/state");
        assert!(keeps_all_members(&read_json(&state_path), &served_state));
    }
}

#[test]
fn a_stored_scenario_is_taken_as_far_as_its_browser() {
    let folder = TempFolder::new();
    for release in release_folders() {
        let scenario = release.join("scenario.json");
        let error = afterwire("record", scenario, "-o visit.json --browser ./none")
            .current_dir(folder.root())
            .env("APP_PASSWORD", "a")
            .expect_error();
        assert_eq!(error["code"], "provider_unavailable");
    }
}

/// What a command's help says that it takes.
struct Usage<'a> {
    /// Its flags, their possible values and its optional arguments. A later version may add to these.
    optional: BTreeSet<&'a str>,
    /// The arguments and flags that it must be given, in order. These may not change.
    required: Vec<&'a str>,
}

impl<'a> Usage<'a> {
    fn parse(help: &'a str) -> Self {
        let mut optional = BTreeSet::new();
        optional.extend(help.lines().flat_map(flags_on_line));

        // For example `[possible values: wasm, native]`, which may be broken over lines.
        for rest in help.split("[possible").skip(1) {
            let (values, _) = rest.split_once(']').unwrap();
            for value in values.split_whitespace() {
                optional.insert(value.trim_end_matches(','));
            }
        }

        // For example `Usage: afterwire list [OPTIONS] <PATH> [FILTER]`.
        let usage_line = help
            .lines()
            .find(|line| line.starts_with("Usage:"))
            .unwrap();
        let mut required = Vec::new();
        for word in usage_line.split(' ') {
            if word.starts_with(['<', '-']) {
                required.push(word);
            } else if word.starts_with('[') {
                optional.insert(word);
            }
        }
        Self { optional, required }
    }
}

/// The flags that a line of help defines: `  -h, --help  Print help` gives `-h` and `--help`.
fn flags_on_line(line: &str) -> Vec<&str> {
    // A flag is indented by at most six spaces. A line with more continues a description.
    if line.starts_with("       ") || !line.trim_start().starts_with('-') {
        return Vec::new();
    }
    let words = line.split([' ', ',']).filter(|word| !word.is_empty());
    words.take_while(|word| word.starts_with('-')).collect()
}

#[test]
fn every_command_flag_and_value_is_still_there() {
    for release in release_folders() {
        // For each command it has a line such as `$ afterwire list -h`, and then what that printed.
        let transcript = fs::read_to_string(release.join("help.txt")).unwrap();
        let sections = transcript
            .split("$ afterwire ")
            .filter_map(|section| section.split_once('\n'));

        for (arguments, released_help) in at_least_one("command in help.txt", sections) {
            let current_help = Command::new(BINARY)
                .args(arguments.split(' '))
                .expect_success();
            let released = Usage::parse(released_help);
            let current = Usage::parse(&current_help);
            // Every command has this flag, so without it the help was misread.
            assert!(released.optional.contains("--json"), "{arguments}");
            assert!(
                released.optional.is_subset(&current.optional),
                "{arguments}"
            );
            assert_eq!(
                released.required.len(),
                current.required.len(),
                "{arguments}"
            );
            for (then, now) in released.required.iter().zip(&current.required) {
                // One that could be given once may now be given several times.
                assert!(now == then || *now == format!("{then}..."), "{arguments}");
            }
        }
    }
}

/// Whether the JSON Schema `current` accepts all that `released` does. It may gain prose, properties and alternatives.
fn accepts_as_much(released: &Value, current: &Value) -> bool {
    let (Value::Object(released_keywords), Value::Object(current_keywords)) = (released, current)
    else {
        return released == current;
    };
    let mut keywords = released_keywords.keys().chain(current_keywords.keys());
    keywords.all(|keyword| keyword_accepts_as_much(keyword, &released[keyword], &current[keyword]))
}

/// The same for the values of one keyword. Where a schema lacks the keyword, its value is null.
fn keyword_accepts_as_much(keyword: &str, released: &Value, current: &Value) -> bool {
    match keyword {
        "description" | "title" => true,
        "properties" | "$defs" => match released.as_object() {
            Some(schemas) => schemas
                .iter()
                .all(|(name, schema)| accepts_as_much(schema, &current[name])),
            None => true,
        },
        "required" => {
            let was_required = |name: &Value| array_items(released).contains(name);
            array_items(current).iter().all(was_required)
        }
        "anyOf" | "oneOf" | "enum" => {
            let is_still_offered = |alternative: &Value| {
                let mut candidates = array_items(current).iter();
                candidates.any(|candidate| accepts_as_much(alternative, candidate))
            };
            // A list of alternatives where there was none is a new restriction.
            !released.is_null() && array_items(released).iter().all(is_still_offered)
        }
        _ => accepts_as_much(released, current),
    }
}

/// The tools that `afterwire mcp --allow-record` lists.
fn current_mcp_tools() -> Value {
    let client = json!({
        "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"},
    });
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}),
    ];
    let input = messages.map(|message| format!("{message}\n")).concat();
    let output = afterwire("mcp", "--allow-record", "").run_with_input(input.as_bytes());

    let responses = String::from_utf8(output.stdout).unwrap();
    let last_line = responses.lines().last().unwrap();
    let mut listing: Value = serde_json::from_str(last_line).unwrap();
    listing["result"]["tools"].take()
}

#[test]
fn every_tool_still_takes_its_arguments() {
    let current_tools = current_mcp_tools();
    for release in release_folders() {
        let released_tools = read_json(&release.join("tools.json"));
        for released in at_least_one("tool in tools.json", array_items(&released_tools)) {
            let name = &released["name"];
            let namesake = array_items(&current_tools)
                .iter()
                .find(|tool| tool["name"] == *name);
            let Some(current) = namesake else {
                panic!("the tool {name} is gone");
            };
            assert!(
                accepts_as_much(&released["inputSchema"], &current["inputSchema"]),
                "{name}"
            );
        }
    }
}

/// Each interface and world of a WIT file as one line, without comments and indentation.
fn wit_definitions(wit: &str) -> BTreeSet<String> {
    let mut code = String::new();
    for line in wit.lines() {
        let is_comment = line.trim_start().starts_with("//");
        if is_comment || line.starts_with("package ") {
            continue;
        }
        // Only the brace that ends a whole definition is not indented.
        if line == "}" {
            code.push('\n');
        } else {
            code.push_str(line.trim());
        }
    }
    code.lines().map(str::to_owned).collect()
}

/// One more field, case or function would break the plugins that were compiled without it.
#[test]
fn the_plugin_contract_has_changed_only_by_whole_interfaces_and_worlds() {
    let current = fs::read_to_string(repository("wasm/wit/plugin.wit")).unwrap();
    assert_contains(&current, "package afterwire:plugin@1.");
    for release in release_folders() {
        let released = fs::read_to_string(release.join("plugin.wit")).unwrap();
        assert!(wit_definitions(&released).is_subset(&wit_definitions(&current)));
    }
}
