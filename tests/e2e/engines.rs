//! The sandbox, its limits, and its agreement with the native engine.

use std::path::Path;
use std::process::Command;

use crate::support::*;

#[test]
fn the_default_engine_is_wasm() {
    assert!(
        Command::new(BINARY)
            .arg("--version")
            .text()
            .contains("engine: wasm")
    );
    // The core reports the target that it was compiled for, not a setting.
    assert_eq!(
        afterwire("inspect", fixture("proxy.har"), "").json()["analysis_profile"]["engine"],
        "wasm"
    );
}

#[test]
fn both_engines_give_the_same_evidence_but_for_their_name() {
    // Only a plugin reads the XML.
    let is_capture = |path: &Path| path.extension().is_some_and(|extension| extension != "xml");
    for capture in paths_in(&repository("fixtures"), is_capture) {
        let on = |engine: &str| {
            afterwire("inspect", &capture, "--json --lenient --engine")
                .arg(engine)
                .text()
        };
        assert_eq!(
            on("wasm").replacen(r#""engine":"wasm""#, r#""engine":"native""#, 1),
            on("native"),
            "{capture:?}"
        );
    }
}

#[test]
fn exhausted_memory_names_the_setting_that_cures_it() {
    let folder = Folder::new();
    let capture = folder.file("a.har", har(&entry(&"x".repeat(12 << 20)), 1));
    for variable in [
        "AFTERWIRE_MEMORY_MIB",
        "REA_CAPTURE_DECODER_OLD_GENERATION_MIB",
    ] {
        let error = afterwire("list", &capture, "").env(variable, "8").error();
        assert_eq!(
            [&error["code"], &error["details"]["source"]],
            ["resource_constraint", variable]
        );
        assert_eq!(
            ["memory_mib", "default_mib", "minimum_mib", "maximum_mib"]
                .map(|name| &error["details"][name]),
            [8, 192, 8, 16384]
        );
        assert!(
            error["remediation"]["action"]
                .as_str()
                .unwrap()
                .contains("--memory-mib")
        );
    }
    assert_eq!(
        afterwire("list", &capture, "--memory-mib 64")
            .env("AFTERWIRE_MEMORY_MIB", "8")
            .rows()
            .len(),
        1
    );
}

#[test]
fn memory_follows_the_largest_record_and_not_the_file() {
    let folder = Folder::new();
    let capture = folder.file("a.har", har(&entry(&"x".repeat(20_000)), 1000));
    let evidence = folder.path("evidence.json");
    afterwire(
        "inspect",
        &capture,
        "--memory-mib 8 --detail summary --evidence-output",
    )
    .arg(&evidence)
    .json();
    assert_eq!(
        afterwire("list", &evidence, "--memory-mib 8").rows().len(),
        1000
    );
}

#[test]
fn a_bad_memory_setting_is_refused_by_name() {
    for value in ["7", "16385", "-1", "1.5", "lots", "", "+64"] {
        let error = afterwire("list", fixture("proxy.har"), "")
            .env("AFTERWIRE_MEMORY_MIB", value)
            .error();
        assert_eq!(
            [&error["code"], &error["details"]["issues"][0]["path"]],
            ["configuration_invalid", "AFTERWIRE_MEMORY_MIB"]
        );
    }
    assert_eq!(
        afterwire("list", fixture("proxy.har"), "--memory-mib 16384")
            .rows()
            .len(),
        7
    );
}

#[test]
fn a_deadline_stops_either_engine_and_leaves_no_output() {
    let folder = Folder::new();
    let capture = folder.file("a.har", har(&entry("x"), 50_000));
    for engine in ["wasm", "native"] {
        let mut command = afterwire("inspect", &capture, "--timeout-ms 5 --engine");
        let error = command
            .arg(engine)
            .arg("--evidence-output")
            .arg(folder.path("evidence.json"))
            .error();
        assert_eq!(
            (&error["code"], &error["retryable"]),
            (&"provider_timeout".into(), &true.into())
        );
        assert_eq!(folder.names(), ["a.har"]);
    }
}

#[test]
fn the_inline_budgets_name_the_way_round() {
    let folder = Folder::new();
    let large = folder.file("large.har", har(&entry(&"x".repeat(1 << 20)), 33));
    let error = afterwire("inspect", &large, "--record 0").error();
    assert_eq!(error["details"]["issues"][0]["path"], "capture_path");
    assert!(error["message"].as_str().unwrap().contains("33554432"));
    assert!(
        error["remediation"]["action"]
            .as_str()
            .unwrap()
            .contains("--evidence-output")
    );
    let summary = afterwire("inspect", &large, "--evidence-output")
        .arg(folder.path("evidence.json"))
        .json();
    assert_eq!(summary["normalized_result"]["total_records"], 33);

    // Each number costs two bytes here, and a sidecar in Evidence.
    let mut entry = entry("");
    entry["_numbers"] = vec![0; 10_000].into();
    let error = afterwire("inspect", folder.file("dense.har", har(&entry, 150)), "").error();
    assert_eq!(error["code"], "resource_constraint");
    assert!(error["message"].as_str().unwrap().contains("100663296"));
}

#[test]
fn a_file_past_8_gib_is_refused_unread() {
    let folder = Folder::new();
    std::fs::File::create(folder.path("huge.har"))
        .unwrap()
        .set_len((8 << 30) + 1)
        .unwrap();
    for (command, arguments) in [("list", ""), ("inspect", "--detail summary")] {
        assert_eq!(
            afterwire(command, folder.path("huge.har"), arguments).error()["details"]["limit_bytes"],
            8u64 << 30
        );
    }
}

#[test]
fn the_budget_for_protobuf_facts_runs_out_before_the_default_memory_does() {
    let folder = Folder::new();
    let inspect = |field: &[u8], count: usize| {
        let mut entry = entry(&base64_simd::STANDARD.encode_to_string(field.repeat(count)));
        entry["response"]["content"]["encoding"] = "base64".into();
        let mut command = afterwire(
            "inspect",
            folder.file("a.har", har(&entry, 1)),
            "--record 0 --protobuf-framing raw --detail summary",
        );
        command
            .arg("--evidence-output")
            .arg(folder.path("evidence.json"));
        command
    };
    for (field, fitting) in [(&b"\x08\x01"[..], 220_000), (b"\x0a\x02hi", 145_000)] {
        assert_eq!(
            inspect(field, fitting * 2).error()["details"]["partial_evidence"]["normalized_result"]
                ["total_records"],
            1
        );
        inspect(field, fitting).json();
        let page = afterwire(
            "view",
            folder.path("evidence.json"),
            r#"{"kind":"protobuf","collection":"fields"}"#,
        )
        .json();
        assert_eq!(page["normalized_result"]["coverage"]["total"], fitting);
    }
}

#[test]
fn a_listing_that_two_engines_share_is_that_of_one() {
    let (folder, capture) = (Folder::new(), har(&entry(&"x".repeat(2000)), 3000));
    let late = capture.len() * 3 / 4;
    for content in [
        capture.clone(),
        capture[..late].to_owned(),
        format!("{}\u{1}{}", &capture[..late], &capture[late..]),
    ] {
        let path = folder.file("a.har", content);
        let [alone, shared, native] = ["--limit 9999", "", "--engine native"]
            .map(|arguments| afterwire("list", &path, arguments).arg("--json").run());
        assert!(alone.stdout.len() > 100_000);
        assert!([shared, native].iter().all(|own| *own == alone));
    }
}
