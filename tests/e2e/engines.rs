//! The sandbox, its limits, and its agreement with the native engine.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use crate::support::{
    BINARY, MIB, Run, TempFolder, afterwire, assert_contains, entry_with_body, error_message,
    error_remedy, first_issue_path, fixture, har_with_copies, paths_in, repository,
};

#[test]
fn the_default_engine_is_wasm() {
    let version = Command::new(BINARY).arg("--version").expect_success();
    assert_contains(&version, "engine: wasm");

    // The core reports the target that it was compiled for, not a setting.
    let evidence = afterwire("inspect", fixture("proxy.har"), "").expect_json();
    assert_eq!(evidence["analysis_profile"]["engine"], "wasm");
}

#[test]
fn both_engines_give_the_same_evidence_but_for_their_name() {
    // The folders have no extension, and only a plugin reads the XML.
    let is_capture = |path: &Path| path.extension().is_some_and(|extension| extension != "xml");
    for capture in paths_in(&repository("fixtures"), is_capture) {
        let on_wasm =
            afterwire("inspect", &capture, "--json --lenient --engine wasm").expect_success();
        let on_native =
            afterwire("inspect", &capture, "--json --lenient --engine native").expect_success();
        let renamed = on_wasm.replacen(r#""engine":"wasm""#, r#""engine":"native""#, 1);
        assert_eq!(renamed, on_native, "{capture:?}");
    }
}

#[test]
fn exhausted_memory_names_the_setting_that_cures_it() {
    let folder = TempFolder::new();
    let entry = entry_with_body(&"x".repeat(12 * MIB));
    let capture = folder.write_har("a.har", &entry, 1);
    for variable in [
        "AFTERWIRE_MEMORY_MIB",
        "REA_CAPTURE_DECODER_OLD_GENERATION_MIB",
    ] {
        let error = afterwire("list", &capture, "")
            .env(variable, "8")
            .expect_error();
        assert_eq!(error["code"], "resource_constraint");
        assert_contains(error_remedy(&error), "--memory-mib");

        let details = &error["details"];
        assert_eq!(details["source"], variable);
        assert_eq!(details["memory_mib"], 8);
        assert_eq!(details["default_mib"], 192);
        assert_eq!(details["minimum_mib"], 8);
        assert_eq!(details["maximum_mib"], 16384);
    }

    // The flag wins over the variable.
    let rows = afterwire("list", &capture, "--memory-mib 64")
        .env("AFTERWIRE_MEMORY_MIB", "8")
        .expect_json_lines();
    assert_eq!(rows.len(), 1);
}

#[test]
fn memory_follows_the_largest_record_and_not_the_file() {
    let folder = TempFolder::new();
    let entry = entry_with_body(&"x".repeat(20_000));
    let capture = folder.write_har("a.har", &entry, 1000);
    let evidence_path = folder.path("evidence.json");

    afterwire("inspect", &capture, "--memory-mib 8 --detail summary")
        .arg("--evidence-output")
        .arg(&evidence_path)
        .expect_json();
    let rows = afterwire("list", &evidence_path, "--memory-mib 8").expect_json_lines();
    assert_eq!(rows.len(), 1000);
}

#[test]
fn a_bad_memory_setting_is_refused_by_name() {
    for value in ["7", "16385", "-1", "1.5", "lots", "", "+64"] {
        let error = afterwire("list", fixture("proxy.har"), "")
            .env("AFTERWIRE_MEMORY_MIB", value)
            .expect_error();
        assert_eq!(error["code"], "configuration_invalid");
        assert_eq!(first_issue_path(&error), "AFTERWIRE_MEMORY_MIB");
    }

    let rows = afterwire("list", fixture("proxy.har"), "--memory-mib 16384").expect_json_lines();
    assert_eq!(rows.len(), 7);
}

#[test]
fn a_deadline_stops_either_engine_and_leaves_no_output() {
    let folder = TempFolder::new();
    let capture = folder.write_har("a.har", &entry_with_body("x"), 50_000);
    for engine in ["wasm", "native"] {
        let error = afterwire("inspect", &capture, "--timeout-ms 5")
            .args(["--engine", engine])
            .arg("--evidence-output")
            .arg(folder.path("evidence.json"))
            .expect_error();
        assert_eq!(error["code"], "provider_timeout");
        assert_eq!(error["retryable"], true);
        assert_eq!(folder.file_names(), ["a.har"]);
    }
}

#[test]
fn the_inline_budgets_name_the_way_round() {
    let folder = TempFolder::new();

    // Without an Evidence file, a capture may have 32 MiB.
    let large_entry = entry_with_body(&"x".repeat(MIB));
    let large_capture = folder.write_har("large.har", &large_entry, 33);
    let error = afterwire("inspect", &large_capture, "--record 0").expect_error();
    assert_eq!(first_issue_path(&error), "capture_path");
    assert_contains(error_message(&error), "33554432");
    assert_contains(error_remedy(&error), "--evidence-output");

    let summary = afterwire("inspect", &large_capture, "--evidence-output")
        .arg(folder.path("evidence.json"))
        .expect_json();
    assert_eq!(summary["normalized_result"]["total_records"], 33);

    // Its Evidence may have 96 MiB. Each number costs two bytes in the capture, but a whole sidecar in Evidence.
    let mut dense_entry = entry_with_body("");
    dense_entry["_numbers"] = vec![0; 10_000].into();
    let dense_capture = folder.write_har("dense.har", &dense_entry, 150);
    let error = afterwire("inspect", dense_capture, "").expect_error();
    assert_eq!(error["code"], "resource_constraint");
    assert_contains(error_message(&error), "100663296");
}

#[test]
fn a_file_past_8_gib_is_refused_unread() {
    let limit_bytes: u64 = 8 << 30;
    let folder = TempFolder::new();
    let capture = folder.path("huge.har");
    // The file is sparse, so it takes no room.
    let file = File::create(&capture).unwrap();
    file.set_len(limit_bytes + 1).unwrap();

    for (command, arguments) in [("list", ""), ("inspect", "--detail summary")] {
        let error = afterwire(command, &capture, arguments).expect_error();
        assert_eq!(error["details"]["limit_bytes"], limit_bytes);
    }
}

/// An `inspect` of a capture whose one body is the protobuf `message`. It writes `evidence.json` in `folder`.
fn inspect_protobuf(folder: &TempFolder, message: &[u8]) -> Command {
    let mut entry = entry_with_body(&base64_simd::STANDARD.encode_to_string(message));
    entry["response"]["content"]["encoding"] = "base64".into();
    let capture = folder.write_har("a.har", &entry, 1);

    let arguments = "--record 0 --protobuf-framing raw --detail summary --evidence-output";
    let mut command = afterwire("inspect", capture, arguments);
    command.arg(folder.path("evidence.json"));
    command
}

#[test]
fn the_budget_for_protobuf_facts_runs_out_before_the_default_memory_does() {
    let folder = TempFolder::new();
    let number_field: &[u8] = b"\x08\x01";
    let string_field: &[u8] = b"\x0a\x02hi";
    for (field, count_that_fits) in [(number_field, 220_000), (string_field, 145_000)] {
        let too_many = field.repeat(count_that_fits * 2);
        let error = inspect_protobuf(&folder, &too_many).expect_error();
        let partial_result = &error["details"]["partial_evidence"]["normalized_result"];
        assert_eq!(partial_result["total_records"], 1);

        inspect_protobuf(&folder, &field.repeat(count_that_fits)).expect_json();
        let fields_view = r#"{"kind":"protobuf","collection":"fields"}"#;
        let page = afterwire("view", folder.path("evidence.json"), fields_view).expect_json();
        assert_eq!(
            page["normalized_result"]["coverage"]["total"],
            count_that_fits
        );
    }
}

/// `list` has a second engine read the later half of a HAR of 4 MiB or more, unless it is given a limit.
#[test]
fn a_listing_that_two_engines_share_is_that_of_one() {
    let folder = TempFolder::new();
    let whole = har_with_copies(&entry_with_body(&"x".repeat(2000)), 3000);
    let (head, last_quarter) = whole.split_at(whole.len() * 3 / 4);
    let damaged = format!("{head}\u{1}{last_quarter}");

    for content in [whole.as_str(), head, damaged.as_str()] {
        let capture = folder.write("a.har", content);
        let one_engine = afterwire("list", &capture, "--limit 9999 --json").run();
        let two_engines = afterwire("list", &capture, "--json").run();
        let native = afterwire("list", &capture, "--engine native --json").run();
        assert!(one_engine.stdout.len() > 100_000);
        // `assert_eq!` would print all of both listings.
        assert!(two_engines == one_engine);
        assert!(native == one_engine);
    }
}
