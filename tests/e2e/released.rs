//! What was stored with a release, or written against it, still works. Each folder of `fixtures/released` is one.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::server::Server;
use crate::support::*;

fn releases() -> impl Iterator<Item = PathBuf> {
    fixture("released").read_dir().unwrap().map(|entry| entry.unwrap().path())
}

fn read(release: &Path, name: &str) -> String {
    fs::read_to_string(release.join(name)).unwrap()
}

fn parsed(release: &Path, name: &str) -> Value {
    serde_json::from_str(&read(release, name)).unwrap()
}

/// Fails unless `now` has every member and item of `then`, and requires nothing more. Prose may change.
#[track_caller]
fn assert_keeps(then: &Value, now: &Value) {
    fn keeps(then: &Value, now: &Value) -> bool {
        let has_all = |own: &Value, other: &Value| {
            own.as_array()
                .into_iter()
                .flatten()
                .all(|own| other.as_array().into_iter().flatten().any(|item| keeps(own, item)))
        };
        match then {
            Value::Object(members) => {
                let mut members = members
                    .iter()
                    .filter(|(name, _)| !["description", "title", "required"].contains(&&***name));
                members.all(|(name, own)| keeps(own, &now[name]))
                    && has_all(&now["required"], &then["required"])
            }
            Value::Array(_) => has_all(then, now),
            _ => then == now,
        }
    }
    assert!(keeps(then, now), "{then}\nis not kept by\n{now}");
}

#[test]
fn stored_evidence_opens_whole() {
    for path in releases().flat_map(|release| ["evidence.json", "visit.json"].map(|name| release.join(name)))
    {
        let stored: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        let page = afterwire("view", &path, r#"{"kind":"capture","detail":"complete"}"#).json();
        assert_eq!(page["normalized_result"]["parent_evidence_id"], stored["evidence_id"]);
        assert_keeps(&stored["normalized_result"]["records"], &page["normalized_result"]["items"]);
    }
}

#[test]
fn a_stored_bundle_is_served_and_takes_a_stored_state() {
    for release in releases() {
        let evidence = format!("--evidence {}", release.join("visit.json").display());
        let server =
            Server::start(&mut afterwire("environment-serve", release.join("manifest.json"), &evidence));
        assert_eq!(server.send("PUT /_afterwire/state", &[], &read(&release, "state.json")).status, 200);
        assert_keeps(&parsed(&release, "state.json"), &server.get("/_afterwire/state"));
    }
}

#[test]
fn a_stored_scenario_is_taken_as_far_as_its_browser() {
    let folder = Folder::new();
    for release in releases() {
        let mut record = afterwire("record", release.join("scenario.json"), "-o visit.json --browser ./none");
        assert_eq!(
            record.current_dir(folder.root()).env("APP_PASSWORD", "a").error()["code"],
            "provider_unavailable"
        );
    }
}

#[test]
fn every_command_and_flag_is_still_there() {
    let flags = |help: &str| -> BTreeSet<String> {
        let lines =
            help.lines().filter(|line| line.trim_start().starts_with('-') && !line.starts_with("       "));
        let words = lines.flat_map(|line| {
            line.split([' ', ',']).filter(|own| !own.is_empty()).take_while(|own| own.starts_with('-'))
        });
        words.map(str::to_owned).collect()
    };
    for release in releases() {
        for (command, help) in
            read(&release, "help.txt").split("$ afterwire ").filter_map(|own| own.split_once('\n'))
        {
            let now = Command::new(BINARY).args(command.split(' ')).text();
            assert!(flags(help).contains("--json") && flags(help).is_subset(&flags(&now)), "{command}");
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
    let listed: Value =
        serde_json::from_str(str::from_utf8(&output.stdout).unwrap().lines().last().unwrap()).unwrap();
    releases().for_each(|release| assert_keeps(&parsed(&release, "tools.json"), &listed["result"]["tools"]));
}

#[test]
fn the_plugin_contract_has_only_grown() {
    let now = fs::read_to_string(repository("wasm/wit/plugin.wit")).unwrap();
    let is_code = |line: &&str| !line.starts_with("//") && !line.starts_with("package afterwire:plugin@1.");
    for release in releases() {
        let (then, mut now) = (read(&release, "plugin.wit"), now.lines().map(str::trim));
        then.lines()
            .map(str::trim)
            .filter(is_code)
            .for_each(|line| assert!(now.any(|own| own == line), "{line}"));
    }
}
