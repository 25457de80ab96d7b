//! Packet captures: real visits, the same with damage, and connections that are made up.

mod containers;
mod damage;
mod http1;
mod http2;
mod http3;
mod standin;
mod tcp;
mod visits;

use serde_json::Value;

use crate::recorded::{Recording, text};
use crate::support::Talk;

const GET: &str = "GET /a HTTP/1.1\r\nHost: shop.test\r\n\r\n";
const OK: &str = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello";

fn read(talk: &Talk) -> Recording {
    Recording::new(talk.pcap())
}

fn body(shown: &Value) -> &str {
    text(&shown["response"]["body"]["text"])
}

/// The `kind` of each record that cannot be read whole, with its ordinal.
fn unread_kinds(recording: &Recording) -> Vec<(usize, String)> {
    let inspected = recording.inspect();
    let records = inspected["records"].as_array().unwrap().iter().enumerate();
    let kind = |record: &Value| Some(record["reported"]["unread"]["kind"].as_str()?.to_owned());
    records
        .filter_map(|(ordinal, record)| Some((ordinal, kind(record)?)))
        .collect()
}

/// Asserts that some record cannot be read, and that each such one has this kind of reason.
#[track_caller]
fn assert_unread(recording: &Recording, kind: &str) {
    let kinds = unread_kinds(recording);
    assert!(
        !kinds.is_empty() && kinds.iter().all(|(_, actual)| actual == kind),
        "{kinds:?} is not {kind}"
    );
}
