//! Real visits with what goes wrong in capturing: each keeps what can be read, and says what was lost.

use serde_json::json;

use super::{assert_unread, unread_kinds};
use crate::recorded::{Recording, key_log, packets, served};
use crate::support::{Frames, KEY_LOG_PATH, Memory, assert_contains, error_path, utf16_with_bom};

fn changed(case: &str, change: impl FnOnce(&mut Frames)) -> Recording {
    let mut frames = Frames::read(&packets(case));
    change(&mut frames);
    Recording {
        capture: frames.pcap(),
        key_log: key_log(case),
    }
}

/// The case's key log, with `change` applied to the label, the random bytes and the secret of each line.
fn with_keys(case: &str, change: impl Fn(&mut [String; 3])) -> Recording {
    let log = String::from_utf8(key_log(case).unwrap()).unwrap();
    let lines = log
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| {
            let mut words = Vec::from_iter(line.split(' ').map(str::to_owned))
                .try_into()
                .unwrap();
            change(&mut words);
            words.join(" ") + "\n"
        });
    Recording {
        capture: packets(case),
        key_log: Some(String::from_iter(lines).into()),
    }
}

fn reverse(hex: &mut String) {
    *hex = hex.chars().rev().collect();
}

/// Asserts that each call which is read as whole was served so, and gives how many those are.
#[track_caller]
fn count_right_calls(case: &str, recording: &Recording) -> usize {
    let logged = served(case);
    let is_whole = |call: &&String| {
        !call.contains("unknown") && !call.contains(" 0 | ") && !call.contains("/live")
    };
    let calls = recording.calls();
    let whole: Vec<_> = calls.iter().filter(is_whole).collect();
    for call in &whole {
        assert!(logged.contains(call), "{case}: {call} was never served");
    }
    whole.len()
}

#[test]
fn a_missing_frame_never_gives_a_wrong_call_and_is_never_unsaid() {
    for case in [
        "curl-h1",
        "h2c",
        "tls12-aes128",
        "tls13-key-update",
        "h3-chacha",
    ] {
        let whole = Recording::of_packets(case).calls();
        let count = Frames::read(&packets(case)).frames.len();
        for index in (0..count).step_by(count / 40 + 1) {
            let recording = changed(case, |frames| drop(frames.frames.remove(index)));
            count_right_calls(case, &recording);
            // Nothing shows that a last packet was sent, if it was never acknowledged. Its body is cut.
            let has_cut_body = || {
                recording
                    .calls()
                    .iter()
                    .any(|call| call.contains("unknown"))
            };
            let is_said = || !unread_kinds(&recording).is_empty() || has_cut_body();
            assert!(
                recording.calls() == whole || is_said(),
                "{case} without frame {}",
                index + 1
            );
        }
    }
}

#[test]
fn a_gap_in_a_download_costs_only_what_was_under_way() {
    for case in ["chromium-h1", "chromium-h2", "chromium-h3"] {
        let whole = Recording::of_packets(case);
        let ordinal = whole
            .lines()
            .iter()
            .position(|line| line.starts_with("GET") && line.contains("/download"))
            .unwrap();
        let frames = &whole.show(ordinal as u64)["connection"]["frames"]["response"];
        let middle = (frames[0].as_u64().unwrap() + frames[1].as_u64().unwrap()) as usize / 2;
        let recording = changed(case, |frames| {
            let large = frames.frames[middle..]
                .iter()
                .position(|frame| frame.bytes.len() > 1000);
            frames.frames.remove(middle + large.unwrap());
        });
        assert_unread(&recording, "gap");
        let lost = Vec::from_iter(unread_kinds(&recording).into_iter().map(|(lost, _)| lost));
        // Over HTTP/2, the gap may also have been in the two answers that shared the connection.
        let at_most = if case == "chromium-h2" { 3 } else { 1 };
        assert!(
            lost[0] == ordinal && lost.len() <= at_most,
            "{case}: {lost:?}"
        );
        assert!(count_right_calls(case, &recording) + at_most >= count_right_calls(case, &whole));
    }
}

#[test]
fn frames_that_are_captured_twice_or_out_of_order_change_nothing() {
    let mut random = fastrand::Rng::with_seed(26);
    for case in [
        "chromium-h1",
        "chromium-h2",
        "chromium-h3",
        "tls13-early-data",
        "connect",
    ] {
        let recording = changed(case, |frames| {
            for index in 3..frames.frames.len() - 2 {
                if random.u8(..4) == 0 {
                    frames.frames.swap(index, index + 1);
                }
            }
            frames.frames = frames
                .frames
                .iter()
                .flat_map(|frame| [frame.clone(), frame.clone()])
                .collect();
        });
        assert_eq!(recording.calls(), served(case), "{case}");
    }
}

#[test]
fn a_cut_file_keeps_the_calls_before_the_cut() {
    for case in ["chromium-h1", "chromium-h2", "chromium-h3"] {
        let mut recording = Recording::of_packets(case);
        recording
            .capture
            .truncate(recording.capture.len() * 3 / 4 + 1);
        assert!(count_right_calls(case, &recording) >= 15);
        assert_contains(
            &json!(recording.inspect()["warnings"].to_string()),
            "frames could be read",
        );
        let refusal = recording.world().call("inspect", json!({})).unwrap_err();
        assert_contains(&refusal["remediation"]["action"], "lenient");
    }
}

#[test]
fn a_short_snap_length_keeps_request_lines_and_statuses() {
    let recording = changed("chromium-h1", |frames| frames.snap_length = 160);
    assert_unread(&recording, "snap-length");
    let mut lines = recording.lines();
    lines.retain(|line| line.contains("/api/books"));
    let mut whole = Recording::of_packets("chromium-h1").lines();
    whole.retain(|line| line.contains("/api/books"));
    assert_eq!(lines, whole);

    for case in ["chromium-h2", "chromium-h3"] {
        assert_unread(
            &changed(case, |frames| frames.snap_length = 160),
            "snap-length",
        );
    }
    let without_headers = changed("chromium-h1", |frames| frames.snap_length = 40);
    assert_contains(
        &without_headers.inspect()["warnings"][0],
        "the snap length cut their headers",
    );
}

#[test]
fn a_capture_that_starts_late_has_the_later_calls_of_http1_and_says_why_it_has_no_others() {
    let late = |case| {
        changed(case, |frames| {
            drop(frames.frames.drain(..frames.frames.len() / 3))
        })
    };
    assert!(count_right_calls("chromium-h1", &late("chromium-h1")) >= 4);
    for case in ["chromium-h2", "chromium-h3"] {
        assert_unread(&late(case), "started-earlier");
    }
}

#[test]
fn a_key_log_of_another_visit_and_a_wrong_secret_are_told_apart() {
    for case in ["tls12-aes128", "tls13-aes128", "h3-chacha"] {
        let of_another = with_keys(case, |[_, random, _]| reverse(random));
        assert_unread(&of_another, "no-key");
        assert_contains(
            &of_another.inspect()["warnings"][0],
            "the key log has no key for it",
        );
        assert_unread(
            &with_keys(case, |[_, _, secret]| reverse(secret)),
            "wrong-key",
        );
    }
}

#[test]
fn secrets_that_are_logged_under_an_encrypted_hello_are_found() {
    for case in ["chromium-h2", "chromium-h3"] {
        assert_eq!(
            with_keys(case, |[_, random, _]| reverse(random)).calls(),
            served(case)
        );
    }
}

#[test]
fn the_secrets_of_the_handshake_are_not_needed() {
    for case in ["tls13-aes128", "h3-chacha"] {
        let recording = with_keys(case, |[label, ..]| {
            *label = label.replace("HANDSHAKE", "OTHER")
        });
        assert_eq!(recording.calls(), served(case));
        assert_eq!(unread_kinds(&recording), []);
    }
}

#[test]
fn a_key_log_reads_the_same_as_windows_saves_it() {
    let log = String::from_utf8(key_log("tls13-aes128").unwrap())
        .unwrap()
        .to_uppercase()
        .replace('\n', "\r\n");
    for saved in [format!("\u{feff}{log}").into_bytes(), utf16_with_bom(&log)] {
        let recording = Recording {
            capture: packets("tls13-aes128"),
            key_log: Some(saved),
        };
        assert_eq!(recording.calls(), served("tls13-aes128"));
    }
}

#[test]
fn a_file_that_is_no_key_log_is_named_as_the_cause() {
    let recording = Recording {
        capture: packets("tls13-aes128"),
        key_log: Some(b"-----BEGIN PRIVATE KEY-----".into()),
    };
    assert_contains(
        &recording.inspect()["warnings"][0],
        "The key log has no secrets",
    );

    let too_large = Memory::with_input(packets("tls13-aes128"))
        .with_file(KEY_LOG_PATH, vec![b'\n'; (32 << 20) + 1]);
    assert_eq!(
        error_path(&too_large.call("stats", json!({})).unwrap_err()),
        "keylog"
    );
}
