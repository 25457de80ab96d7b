//! Bodies that are large against the engine's memory.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use serde_json::json;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::support::{
    MIB, Run, TempFolder, afterwire, assert_contains, assert_lacks, entry_with_body,
    har_with_copies, stdout_and_stderr,
};

const BODY_BYTES: usize = 12 * MIB;

fn write_archive(folder: &TempFolder, name: &str, members: &[(&str, &[u8])]) -> PathBuf {
    let path = folder.path(name);
    let mut archive = ZipWriter::new(File::create(&path).unwrap());
    for (name, content) in members {
        archive
            .start_file(*name, SimpleFileOptions::default())
            .unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap();
    path
}

#[test]
fn a_member_past_the_memory_limit_keeps_its_record_and_names_a_remedy_that_works() {
    let folder = TempFolder::new();
    let body = vec![b'x'; BODY_BYTES];
    let response = [b"HTTP/1.1 200 OK\r\n\r\n", &body[..]].concat();
    let request = b"GET https://shop.example/ HTTP/1.1\r\n\r\n";
    let saz = [("raw/1_c.txt", &request[..]), ("raw/1_s.txt", &response)];

    let mut entry = entry_with_body("");
    entry["response"]["content"] = json!({"size": BODY_BYTES, "mimeType": "", "_file": "a.dat"});
    let har = har_with_copies(&entry, 1);
    let zipped_har = [("a.har", har.as_bytes()), ("a.dat", &body)];

    for (name, members) in [("a.saz", saz), ("a.har.zip", zipped_har)] {
        let capture = write_archive(&folder, name, &members);
        let shown = afterwire("show", &capture, "0 --memory-mib 24").expect_json();
        assert_eq!(shown["status"], 200);
        assert_eq!(shown["response"]["body"]["account"], "unknown");

        let output = afterwire("show", &capture, "0 --memory-mib 24").output();
        let printed = stdout_and_stderr(output.unwrap());
        assert_contains(&printed, "too large for the memory limit");
        assert_lacks(&printed, "corrupt");

        let (_, after_flag) = printed.split_once("use --memory-mib ").unwrap();
        let enough_mib = after_flag.split(' ').next().unwrap();
        let arguments = format!("0 --body response --memory-mib {enough_mib}");
        let saved = afterwire("show", &capture, &arguments).expect_success();
        assert_eq!(saved.len(), BODY_BYTES);
    }
}

/// A mitmproxy flow whose response has `body`.
fn flow_with_body(body: &str) -> String {
    let tagged = |payload: &str, tag: char| format!("{}:{payload}{tag}", payload.len());
    let dictionary = |members: &[(&str, String)]| {
        let pairs = members.iter().map(|(key, value)| tagged(key, ';') + value);
        tagged(&String::from_iter(pairs), '}')
    };
    let request = [("method", tagged("GET", ',')), ("content", tagged("", ','))];
    let response = [
        ("content", tagged(body, ',')),
        ("status_code", tagged("200", '#')),
    ];
    dictionary(&[
        ("type", tagged("http", ';')),
        ("response", dictionary(&response)),
        ("request", dictionary(&request)),
    ])
}

#[test]
fn a_flow_past_the_memory_limit_keeps_its_record_and_names_a_remedy_that_works() {
    let folder = TempFolder::new();
    let body = "x".repeat(32 * MIB);
    let capture = folder.path("a.mitm");
    std::fs::write(&capture, flow_with_body(&body) + &flow_with_body("next")).unwrap();

    let shown = afterwire("show", &capture, "0 --memory-mib 24").expect_json();
    assert_eq!(shown["method"], "GET");
    assert_eq!(shown["status"], 200);
    assert_eq!(shown["request"]["body"]["account"], "absent");
    assert_eq!(shown["response"]["body"]["account"], "unknown");
    let next = afterwire("show", &capture, "1 --memory-mib 24").expect_json();
    assert_eq!(next["response"]["body"]["text"], "next");

    let output = afterwire("show", &capture, "0 --memory-mib 24").output();
    let printed = stdout_and_stderr(output.unwrap());
    assert_contains(&printed, "too large for the memory limit");
    let (_, after_flag) = printed.split_once("use --memory-mib ").unwrap();
    let enough_mib = after_flag.split(' ').next().unwrap();
    let arguments = format!("0 --body response --memory-mib {enough_mib}");
    let saved = afterwire("show", &capture, &arguments).expect_success();
    assert_eq!(saved.len(), body.len());
}

#[test]
fn an_entry_past_the_memory_limit_is_an_error_whose_remedies_both_work() {
    let folder = TempFolder::new();
    let capture = folder.write_har("a.har", &entry_with_body(&"x".repeat(32 * MIB)), 1);
    let error = afterwire("list", &capture, "--memory-mib 24").expect_error();
    assert_eq!(error["code"], "resource_constraint");

    let remedy = error["remediation"]["action"].as_str().unwrap();
    assert_contains(remedy, "Raise --memory-mib");
    assert_contains(remedy, "--engine native");
    for arguments in ["--memory-mib 192", "--memory-mib 24 --engine native"] {
        let rows = afterwire("list", &capture, arguments).expect_json_lines();
        assert_eq!(rows.len(), 1);
    }
}

#[test]
fn two_large_bodies_are_compared_in_the_default_memory() {
    let folder = TempFolder::new();
    let text = "x".repeat(47 * MIB);
    let first = folder.write_har("a.har", &entry_with_body(&format!("{text}a")), 1);
    let second = folder.write_har("b.har", &entry_with_body(&format!("{text}b")), 1);
    let diff = afterwire("diff", first, "").arg(second).expect_json();
    assert_eq!(diff["changed"], 1);
}
