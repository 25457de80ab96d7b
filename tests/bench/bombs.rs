//! Decompression bombs: how soon they are refused, and in how much memory.

use std::io::Write;
use std::path::PathBuf;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;

use crate::inputs::cached_or_written;
use crate::measure::{Cost, afterwire, run_once, run_refused};
use crate::report::{Row, Target};

const MEMORY_TARGET_MIB: f64 = 64.0;
const SECONDS_TARGET: f64 = 2.0;

/// Measures this group, and prints its rows.
pub fn run() {
    let refusal = run_refused(&mut afterwire(&["list"], &gzip_file(9 * 1024)));
    report("list, gzip of 9 GiB, refused", &refusal);

    let search = run_once(&mut afterwire(&["secrets"], &har_of_bombs(200, 64)));
    report("secrets, 200 gzip bodies of 64 MiB", &search);
}

fn report(label: &str, cost: &Cost) {
    let figures = [
        ("time", cost.seconds, " s", SECONDS_TARGET),
        ("peak RSS", cost.peak_mib, " MiB", MEMORY_TARGET_MIB),
    ];
    for (name, measured, unit, most) in figures {
        Row {
            label: &format!("{label}: {name}"),
            measured,
            unit,
            target: Target::AtMost(most),
            note: "",
        }
        .print();
    }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A gzip member of 1 MiB of white space, about a thousandth as long.
fn blank_mebibyte() -> Vec<u8> {
    gzip(" \n".repeat(1 << 19).as_bytes())
}

/// A file that starts as a HAR, and goes on with so much white space.
fn gzip_file(mib: usize) -> PathBuf {
    cached_or_written(&format!("bomb-{mib}.har.gz"), |file| {
        file.write_all(&gzip(br#"{"log":"#)).unwrap();
        let member = blank_mebibyte();
        for _ in 0..mib {
            file.write_all(&member).unwrap();
        }
    })
}

/// A HAR of `count` responses, whose producer left each body compressed.
fn har_of_bombs(count: usize, mib_each: usize) -> PathBuf {
    cached_or_written(&format!("bombs-{count}-{mib_each}.har"), |file| {
        let text = base64_simd::STANDARD.encode_to_string(blank_mebibyte().repeat(mib_each));
        let entry = json!({
            "request": {"method": "GET", "url": "https://shop.example/"},
            "response": {
                "status": 200,
                "headers": [{"name": "Content-Encoding", "value": "gzip"}],
                "content": {"mimeType": "text/plain", "encoding": "base64", "text": text},
            },
        });
        write!(file, r#"{{"log":{{"entries":[{entry}"#).unwrap();
        for _ in 1..count {
            write!(file, ",{entry}").unwrap();
        }
        write!(file, "]}}}}").unwrap();
    })
}
