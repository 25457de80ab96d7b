//! Packet captures and NetLogs on the command line, where the host decrypts.

use std::fs;

use crate::support::{
    Run, TempFolder, afterwire, array_items, assert_contains, assert_lacks, first_issue_path,
    fixture, read_json, stdout_and_stderr,
};

#[test]
fn each_cipher_is_decrypted_in_both_engines() {
    for case in [
        "tls12-aes128",
        "tls12-chacha",
        "tls13-aes256",
        "tls13-ccm",
        "h3-chacha",
    ] {
        let served = read_json(&fixture(&format!("wire/{case}.expected.json")))["served"].take();
        for engine in ["wasm", "native"] {
            let mut list = afterwire(
                "list",
                fixture(&format!("wire/{case}.pcap.gz")),
                &format!("--engine {engine} --keylog"),
            );
            let rows = list
                .arg(fixture(&format!("wire/{case}.keys")))
                .expect_json_lines();
            let urls = |calls: &[serde_json::Value]| {
                Vec::from_iter(calls.iter().map(|call| call["url"].clone()))
            };
            assert_eq!(
                urls(&rows),
                urls(array_items(&served)),
                "{case} in {engine}"
            );
        }
    }
}

#[test]
fn without_a_key_log_the_warning_says_how_to_give_one() {
    let printed =
        stdout_and_stderr(afterwire("list", fixture("wire/tls13-aes128.pcap.gz"), "").run());
    assert_contains(&printed, "tls://shop.test:443");
    assert_contains(&printed, "--keylog");
}

#[test]
fn a_key_log_may_be_a_pipe_and_serves_both_captures_of_a_diff() {
    let capture = fixture("wire/tls13-aes128.pcap.gz");
    let key_log = fs::read(fixture("wire/tls13-aes128.keys")).unwrap();
    let output = afterwire("diff", &capture, "--keylog -")
        .arg(&capture)
        .run_with_input(&key_log);
    assert!(output.status.success());
    assert_lacks(&stdout_and_stderr(output), "cannot be read");
}

#[test]
fn a_key_log_that_is_missing_is_named() {
    let mut list = afterwire("list", fixture("wire/h2c.pcap.gz"), "--keylog");
    let error = list.arg(TempFolder::new().path("none.keys")).expect_error();
    assert_eq!(first_issue_path(&error), "keylog");
}

#[test]
fn show_prints_the_connection_and_the_frames() {
    let shown = afterwire("show", fixture("wire/embedded-secrets.pcapng.gz"), "0").expect_success();
    for part in [
        "Connection: #0, TCP, 127.0.0.1:",
        "TLS: TLS 1.3, AES-",
        "Frames: request ",
    ] {
        assert_contains(&shown, part);
    }
}
