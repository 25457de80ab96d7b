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

#[test]
fn two_large_bodies_are_compared_in_the_default_memory() {
    let folder = TempFolder::new();
    let text = "x".repeat(47 * MIB);
    let first = folder.write_har("a.har", &entry_with_body(&format!("{text}a")), 1);
    let second = folder.write_har("b.har", &entry_with_body(&format!("{text}b")), 1);
    let diff = afterwire("diff", first, "").arg(second).expect_json();
    assert_eq!(diff["changed"], 1);
}
