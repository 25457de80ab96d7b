//! Large flow files, qlogs and SAZ archives.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::files::{MIB, cached_or_written, items_as_text, read_json, repository};

/// A real mitmproxy recording, over and over.
pub fn flows(mebibytes: usize) -> PathBuf {
    let recording = fs::read(repository("fixtures/varied.mitm")).unwrap();
    cached_or_written(&format!("{mebibytes}.mitm"), |file| {
        let copies = (mebibytes * MIB).div_ceil(recording.len());
        for _ in 0..copies {
            file.write_all(&recording).unwrap();
        }
    })
}

/// The events of a real trace, over and over.
pub fn qlog(mebibytes: usize) -> PathBuf {
    let recording = read_json(&repository("fixtures/loss.qlog"));
    let events = items_as_text(&recording["traces"][0]["events"]);
    cached_or_written(&format!("{mebibytes}.qlog"), |file| {
        write!(
            file,
            r#"{{"qlog_format":"JSON","qlog_version":"0.3","traces":[{{"events":[{events}"#
        )
        .unwrap();
        for _ in 0..mebibytes * MIB / events.len() {
            write!(file, ",{events}").unwrap();
        }
        write!(file, "]}}]}}").unwrap();
    })
}

/// Fiddler sessions with random bodies, which deflate cannot shrink.
pub fn saz(mebibytes: usize, session_count: usize) -> PathBuf {
    cached_or_written(&format!("{mebibytes}-{session_count}.saz"), |file| {
        let mut archive = ZipWriter::new(file);
        let options = SimpleFileOptions::default().compression_level(Some(2));
        let mut random = fastrand::Rng::with_seed(1);
        let mut body = vec![0; mebibytes * MIB / session_count];
        for id in 1..=session_count {
            random.fill(&mut body);
            for (name, content) in session_members(id, &body) {
                archive.start_file(name, options).unwrap();
                archive.write_all(&content).unwrap();
            }
        }
        archive.finish().unwrap();
    })
}

/// The name and content of each member that a SAZ has for a session: the request, the response and the metadata.
fn session_members(id: usize, body: &[u8]) -> [(String, Vec<u8>); 3] {
    let request = format!(
        "GET https://shop.example/media/{id} HTTP/1.1\r\nHost: shop.example\r\nCookie: sid={id}\r\n\r\n"
    );
    let response = [b"HTTP/1.1 200 OK\r\nContent-Type: image/png\r\n\r\n", body].concat();
    let metadata = format!(
        r#"<Session SID="{id}"><SessionTimers ClientBeginRequest="2026-01-05T09:00:00Z" /></Session>"#
    );
    [
        (format!("raw/{id:05}_c.txt"), request.into_bytes()),
        (format!("raw/{id:05}_s.txt"), response),
        (format!("raw/{id:05}_m.xml"), metadata.into_bytes()),
    ]
}
