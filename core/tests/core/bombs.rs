//! Compressed files and bodies that inflate past their limit, and those that only just fit.

use std::io::Write;

use afterwire_capture::layers::grpc;
use afterwire_core::limits::INFLATED_BYTES;
use afterwire_core::world::Destination;
use fastrand::Rng;
use flate2::write::{DeflateEncoder, ZlibEncoder};
use flate2::{Compression, GzBuilder};
use serde_json::{Value, json};

use crate::support::{Memory, flow_with_response, grpc_frame, har, inspect_first_record};

const MIB: usize = 1 << 20;

/// 6 MiB and 64 MiB of spaces, as Google's encoder writes them.
const BROTLI_6_MIB: &str = "9bffff5f002440e2b14072efbf00";
const BROTLI_64_MIB: &str = "cbffff3f002440e2b14072effff8ffff078004401c1680eefd1fffffff00900088c302d0bd\
    ffe3ffff1f001200715800baf77ffcffff034002200e0b40f7fe8fffff7f004800c46101e8defff1ffff0f000980382c00\
    ddfb3ffeffff012001108705a07bff37";

/// A gzip member whose header has every optional field.
fn gzip_at(level: u32, bytes: &[u8]) -> Vec<u8> {
    let builder = GzBuilder::new().filename("a").comment("b").extra([0, 1]);
    let mut encoder = builder.write(Vec::new(), Compression::new(level));
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zlib(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A zstd frame that states no size, of so many blocks of 128 KiB of spaces.
fn zstd_of_spaces(blocks: usize) -> Vec<u8> {
    let header = b"\x28\xb5\x2f\xfd\0\x38";
    let block = b"\x02\0\x10 ";
    let last_block = b"\x03\0\x10 ";
    [header, &block.repeat(blocks - 1)[..], last_block].concat()
}

/// Bytes with matches of every length and at many distances.
fn repetitive_bytes(length: usize) -> Vec<u8> {
    let mut random = Rng::with_seed(19);
    let mut bytes = vec![0; 300];
    while bytes.len() < length {
        bytes.push(random.u8(..));
        let start = bytes.len() - random.usize(300..=bytes.len().min(30_000));
        bytes.extend_from_within(start..start + random.usize(3..300));
    }
    bytes.truncate(length);
    bytes
}

/// How many bytes a compressed gRPC frame inflates to within `budget`, and what is left of that.
fn inflate_frame(coding: &str, payload: &[u8], mut budget: usize) -> (Option<usize>, usize) {
    let body = grpc_frame(1, payload);
    let frame = grpc::frames(&body, grpc::Framing::Grpc).next().unwrap();
    let content = frame.unwrap().content(Some(coding), &mut budget);
    (content.ok().map(|bytes| bytes.len()), budget)
}

/// What `inspect --decompress` says of a response with that coding.
fn decoded_body(coding: &str, body: &[u8]) -> Value {
    let capture = flow_with_response(&[("Content-Encoding", coding)], body);
    let mut result = inspect_first_record(capture, json!({"decompress": true}));
    result["records"][0]["decoded_bodies"][0].take()
}

#[test]
fn a_file_that_inflates_past_the_limit_is_refused_before_it_is_written_out() {
    let head = gzip_at(6, br#"{"log":"#);
    let blank = gzip_at(6, " \n".repeat(MIB / 2).as_bytes());
    // A start that hardly compresses must not lull the estimate.
    let ordinary = gzip_at(0, &repetitive_bytes(2 * MIB));
    let bombs = [
        [head.clone(), blank.repeat(40)].concat(),
        [head, ordinary, blank.repeat(40)].concat(),
        zlib(" \n".repeat(17 * MIB).as_bytes()),
    ];
    for bomb in bombs {
        let world = Memory::with_input(bomb);
        let error = world.call("inspect", json!({})).unwrap_err();
        assert_eq!(error["details"]["limit_bytes"], 32 * MIB);
        assert!(world.written(Destination::Spool).len() < 5 * MIB);
    }
}

#[test]
fn a_file_that_only_starts_like_a_bomb_is_read() {
    let blank = gzip_at(6, " \n".repeat(MIB).as_bytes());
    let capture = har(json!({"/comment": "a".repeat(MIB)}));
    let file = [blank, gzip_at(0, capture.as_bytes())].concat();
    assert_eq!(inspect_first_record(file, json!({}))["total_records"], 1);
}

#[test]
fn deflate_data_is_measured_to_the_byte_whatever_its_blocks() {
    let bytes = repetitive_bytes(5 * MIB);
    let (first, second) = bytes.split_at(MIB);
    let mut bare = DeflateEncoder::new(Vec::new(), Compression::default());
    bare.write_all(&bytes).unwrap();
    let payloads = [
        ("gzip", [gzip_at(0, first), gzip_at(6, second)].concat()),
        ("deflate", zlib(&bytes)),
        ("deflate", bare.finish().unwrap()),
    ];
    for (coding, payload) in payloads {
        let size = bytes.len();
        assert_eq!(inflate_frame(coding, &payload, size), (Some(size), 0));
        assert_eq!(inflate_frame(coding, &payload, size - 1), (None, 0));
    }
}

#[test]
fn large_brotli_and_zstd_data_comes_out_whole_if_it_fits() {
    let brotli = hex::decode(BROTLI_6_MIB).unwrap();
    for (coding, payload) in [("br", brotli), ("zstd", zstd_of_spaces(48))] {
        let size = 6 * MIB;
        assert_eq!(inflate_frame(coding, &payload, size), (Some(size), 0));
        assert_eq!(inflate_frame(coding, &payload, size - 1), (None, 0));
    }
}

#[test]
fn a_body_past_the_limit_says_so_and_leaves_no_budget_for_the_next_frame() {
    let bombs = [
        ("gzip", gzip_at(6, &vec![0; MIB]).repeat(40)),
        ("zstd", zstd_of_spaces(10_000)),
        ("br", hex::decode(BROTLI_64_MIB).unwrap()),
    ];
    for (coding, bomb) in &bombs {
        let error = &decoded_body(coding, bomb)["error"];
        assert_eq!(error, "inflation stopped at its limit of 32 MiB");
    }
    let (coding, bomb) = &bombs[0];
    assert_eq!(inflate_frame(coding, bomb, INFLATED_BYTES), (None, 0));
}
