//! What was stored with a release, or written against it, still works. Each folder of `fixtures/released` is one.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::server::Server;
use crate::support::*;

fn releases() -> impl Iterator<Item = PathBuf> {
    paths_in(&fixture("released"), Path::is_dir).into_iter()
}

fn read(release: &Path, name: &str) -> String {
    fs::read_to_string(release.join(name)).unwrap()
}

fn parsed(release: &Path, name: &str) -> Value {
    serde_json::from_str(&read(release, name)).unwrap()
}

/// Whether `now` has all of `then`, and at most more members.
fn has_all(then: &Value, now: &Value) -> bool {
    match (then, now) {
        (Value::Object(then), _) => then
            .iter()
            .all(|(name, own)| now.get(name).is_some_and(|now| has_all(own, now))),
        (Value::Array(then), Value::Array(now)) => {
            then.len() == now.len() && then.iter().zip(now).all(|(then, now)| has_all(then, now))
        }
        _ => then == now,
    }
}

/// Whether the schema `now` takes all that `then` does. It may gain prose, properties and alternatives.
fn takes_all(then: &Value, now: &Value) -> bool {
    let items = |own: &Value| own.as_array().cloned().unwrap_or_default();
    let (Some(before), Some(after)) = (then.as_object(), now.as_object()) else {
        return then == now;
    };
    before.keys().chain(after.keys()).all(|keyword| {
        let (then, now) = (&then[keyword], &now[keyword]);
        match &**keyword {
            "description" | "title" => true,
            "properties" | "$defs" => then
                .as_object()
                .into_iter()
                .flatten()
                .all(|(name, own)| takes_all(own, &now[name])),
            "required" => items(now).iter().all(|own| items(then).contains(own)),
            "anyOf" | "oneOf" | "enum" => {
                !then.is_null()
                    && items(then)
                        .iter()
                        .all(|own| items(now).iter().any(|now| takes_all(own, now)))
            }
            _ => takes_all(then, now),
        }
    })
}

#[test]
fn stored_evidence_opens_whole() {
    for path in releases()
        .flat_map(|release| ["evidence.json", "visit.json"].map(|name| release.join(name)))
    {
        let stored: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        let page = afterwire("view", &path, r#"{"kind":"capture","detail":"complete"}"#).json();
        assert_eq!(
            page["normalized_result"]["parent_evidence_id"],
            stored["evidence_id"]
        );
        assert!(
            has_all(
                &stored["normalized_result"]["records"],
                &page["normalized_result"]["items"]
            ),
            "{page}"
        );
    }
}

#[test]
fn a_stored_bundle_is_served_and_takes_a_stored_state() {
    for release in releases() {
        let evidence = format!("--evidence {}", release.join("visit.json").display());
        let server = Server::start(&mut afterwire(
            "environment-serve",
            release.join("manifest.json"),
            &evidence,
        ));
        assert_eq!(
            server
                .send("PUT /_afterwire/state", &[], &read(&release, "state.json"))
                .status,
            200
        );
        assert!(has_all(
            &parsed(&release, "state.json"),
            &server.get("/_afterwire/state")
        ));
    }
}

#[test]
fn a_stored_scenario_is_taken_as_far_as_its_browser() {
    let folder = Folder::new();
    for release in releases() {
        let mut record = afterwire(
            "record",
            release.join("scenario.json"),
            "-o visit.json --browser ./none",
        );
        assert_eq!(
            record
                .current_dir(folder.root())
                .env("APP_PASSWORD", "a")
                .error()["code"],
            "provider_unavailable"
        );
    }
}

/// The flags in a command's help, the values that they may have, and the words that it must be given.
fn offers(help: &str) -> (BTreeSet<&str>, Vec<&str>) {
    let lines = help
        .lines()
        .filter(|line| line.trim_start().starts_with('-') && !line.starts_with("       "));
    let flags = lines.flat_map(|line| {
        line.split([' ', ','])
            .filter(|own| !own.is_empty())
            .take_while(|own| own.starts_with('-'))
    });
    let values = help
        .split("[possible")
        .skip(1)
        .flat_map(|own| own.split(']').next().unwrap().split_whitespace());
    let usage = help
        .lines()
        .find(|line| line.starts_with("Usage:"))
        .unwrap();
    let required = usage.split(' ').filter(|own| own.starts_with(['<', '-']));
    let optional = usage.split(' ').filter(|own| own.starts_with('['));
    (
        flags
            .chain(values.map(|own| own.trim_end_matches(',')))
            .chain(optional)
            .collect(),
        required.collect(),
    )
}

#[test]
fn every_command_flag_and_value_is_still_there() {
    for release in releases() {
        let transcript = read(&release, "help.txt");
        let helps = transcript
            .split("$ afterwire ")
            .filter_map(|section| section.split_once('\n'));
        for (command, help) in at_least_one("command in help.txt", helps) {
            let now = Command::new(BINARY).args(command.split(' ')).text();
            let (then, now) = (offers(help), offers(&now));
            assert!(
                then.0.contains("--json") && then.0.is_subset(&now.0) && then.1 == now.1,
                "{command}"
            );
        }
    }
}

#[test]
fn every_tool_still_takes_its_arguments() {
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}),
    ];
    let output = afterwire("mcp", "--allow-record", "")
        .run_with_input(messages.map(|own| format!("{own}\n")).concat().as_bytes());
    let listed: Value = serde_json::from_str(
        str::from_utf8(&output.stdout)
            .unwrap()
            .lines()
            .last()
            .unwrap(),
    )
    .unwrap();
    let tools = listed["result"]["tools"].as_array().unwrap();
    let released_tools =
        releases().flat_map(|release| parsed(&release, "tools.json").as_array().unwrap().clone());
    for then in at_least_one("tool in tools.json", released_tools) {
        let now = tools.iter().find(|own| own["name"] == then["name"]);
        assert!(
            now.is_some_and(|now| takes_all(&then["inputSchema"], &now["inputSchema"])),
            "{}",
            then["name"]
        );
    }
}

/// One more field, case or function would break the plugins that were compiled without it.
#[test]
fn the_plugin_contract_has_changed_only_by_whole_interfaces_and_worlds() {
    let items = |text: &str| -> BTreeSet<String> {
        let lines = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//") && !line.starts_with("package "));
        let code: String = lines
            .map(|line| if line == "}" { "\n" } else { line.trim() })
            .collect();
        code.lines().map(str::to_owned).collect()
    };
    let now = fs::read_to_string(repository("wasm/wit/plugin.wit")).unwrap();
    assert!(now.contains("package afterwire:plugin@1."));
    releases()
        .for_each(|release| assert!(items(&read(&release, "plugin.wit")).is_subset(&items(&now))));
}
