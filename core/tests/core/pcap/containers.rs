//! The two kinds of file, and the links.

use serde_json::json;

use super::{GET, OK, body};
use crate::recorded::{Recording, key_log, packets, served};
use crate::support::{ETHERNET, Frames, Memory, Talk, assert_contains, secrets_block};

const LINE: &str = "GET http://shop.test/a 200";

fn one_call() -> Frames {
    Talk::open().client(GET).server(OK).frames.clone()
}

fn on_link(link_type: u32, header: &[u8]) -> Recording {
    let mut frames = Frames {
        link_type,
        ..one_call()
    };
    for frame in &mut frames.frames {
        frame.bytes = [header, &frame.bytes].concat();
    }
    Recording::new(frames.pcap())
}

#[test]
fn each_link_leads_to_the_same_call() {
    let addresses = [0; 12];
    let links = [
        (ETHERNET, [&addresses[..], b"\x08\0"].concat()),
        (ETHERNET, [&addresses[..], b"\x81\0\0\x07\x08\0"].concat()),
        (
            ETHERNET,
            [&addresses[..], b"\x88\xa8\0\x01\x81\0\0\x07\x08\0"].concat(),
        ),
        (0, vec![2, 0, 0, 0]),
        (108, vec![0, 0, 0, 2]),
        (228, vec![]),
    ];
    for (link_type, header) in links {
        assert_eq!(on_link(link_type, &header).lines(), [LINE], "{header:?}");
    }
}

#[test]
fn an_unknown_link_is_named() {
    assert_contains(
        &on_link(127, b"").inspect()["warnings"][0],
        "5 frames left out: the link type 127",
    );
}

#[test]
fn byte_order_and_container_change_nothing() {
    let frames = one_call();
    let rows = Recording::new(frames.pcap()).rows();
    assert_eq!(rows[0]["started"], "2026-01-01T00:00:00Z");
    assert_eq!(rows[0]["time_ms"], 4.0);
    assert_eq!(Recording::new(frames.big_endian_pcap()).rows(), rows);
    assert_eq!(Recording::new(frames.pcapng()).rows(), rows);
}

#[test]
fn a_pcapng_may_have_several_sections_and_its_secrets_last() {
    let tls = Frames::read(&packets("tls13-aes128")).pcapng();
    let secrets = secrets_block(&key_log("tls13-aes128").unwrap());
    let calls = Recording::new([one_call().pcapng(), tls, secrets].concat()).calls();
    assert!(calls.iter().any(|call| call.starts_with(LINE)));
    assert_eq!(calls.len(), served("tls13-aes128").len() + 1);
}

#[test]
fn fragments_of_ip_are_joined() {
    let mut frames = one_call();
    let response = frames.frames.pop().unwrap().bytes;
    let (header, payload) = response.split_at(20);
    // The second half comes first. The offset counts eight bytes, and `0x20` says that more follow.
    for (flags_and_offset, part) in [([0, 4], &payload[32..]), ([0x20, 0], &payload[..32])] {
        let mut fragment = [header, part].concat();
        fragment[3] = fragment.len() as u8;
        fragment[6..8].copy_from_slice(&flags_and_offset);
        frames.push(fragment);
    }
    assert_eq!(body(&Recording::new(frames.pcap()).show(0)), "hello");
}

#[test]
fn a_broken_length_ends_the_file_with_its_place() {
    let mut capture = one_call().pcap();
    let broken_at = capture.len();
    capture.extend([0xff; 16]);
    let recording = Recording::new(capture);
    assert_eq!(recording.lines(), [LINE]);
    assert_contains(&recording.inspect()["warnings"][0], &broken_at.to_string());

    let only_magic = Memory::with_input(b"\xd4\xc3\xb2\xa1\x02\0").call("stats", json!({}));
    assert_eq!(only_magic.unwrap_err()["code"], "invalid_request");
}
