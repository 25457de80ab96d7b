//! A stand-in that is built from packets scores as one that is built from a HAR.

use std::io::Read;

use afterwire_core::serving::{Message, Score};
use serde_json::Value;

use crate::recorded::{Recording, file, key_log, packets, text};
use crate::standin::App;
use crate::support::{Frames, Talk, items, parse_json, secrets_block};

const SEGMENT_BYTES: usize = 1448;

/// The numbers of right, sure and wrong answers.
fn score(train: Vec<u8>, probe: &[u8]) -> [usize; 3] {
    let world = Recording::new(train).world().with_file("/probe", probe);
    let answer = App::open(world, None, false)
        .unwrap()
        .handle(Message::Compare("/probe".to_owned()));
    let score: Score = serde_json::from_slice(&answer.body).unwrap();
    [score.right, score.sure, score.wrong]
}

#[test]
fn on_a_visit_that_was_recorded_in_each_way() {
    let probe = file("chromium-h2.har").unwrap();
    let from_har = score(probe.clone(), &probe);
    assert!(from_har[0] >= 10, "{from_har:?}");
    let pcapng = [
        Frames::read(&packets("chromium-h2")).pcapng(),
        secrets_block(&key_log("chromium-h2").unwrap()),
    ]
    .concat();
    assert_eq!(score(pcapng, &probe), from_har);
    assert_eq!(
        score(file("chromium-h2.netlog.json").unwrap(), &probe),
        from_har
    );
}

#[test]
fn on_applications_whose_visits_are_sent_again_as_packets() {
    for name in [
        "django-rest-framework",
        "json-server",
        "kinto",
        "strawberry",
    ] {
        let read = |file: &str| {
            let path = format!(
                "{}/../fixtures/apps/{name}/{file}",
                env!("CARGO_MANIFEST_DIR")
            );
            let mut bytes = Vec::new();
            flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap())
                .read_to_end(&mut bytes)
                .unwrap();
            bytes
        };
        let (train, probe) = (read("train.har.gz"), read("probe.har.gz"));
        assert_eq!(
            score(as_packets(&train), &probe),
            score(train, &probe),
            "{name}"
        );
    }
}

/// The calls of a HAR on one connection, each at its own time.
fn as_packets(har: &[u8]) -> Vec<u8> {
    let mut talk = Talk::open();
    for entry in items(&parse_json(har)["log"]["entries"]) {
        let (request, response) = (&entry["request"], &entry["response"]);
        let first_frame = talk.frames.frames.len();
        let request_line = format!(
            "{} {} HTTP/1.1",
            text(&request["method"]),
            text(&request["url"])
        );
        for segment in message(&request_line, request, &request["postData"]).chunks(SEGMENT_BYTES) {
            talk.client(segment);
        }
        let status_line = format!("HTTP/1.1 {}", response["status"]);
        for segment in message(&status_line, response, &response["content"]).chunks(SEGMENT_BYTES) {
            talk.server(segment);
        }
        let started: jiff::Timestamp = text(&entry["startedDateTime"]).parse().unwrap();
        for frame in &mut talk.frames.frames[first_frame..] {
            frame.time = started.as_microsecond() as u64;
        }
    }
    talk.pcap()
}

/// A HAR has bodies decoded, so the headers that say how they were sent are replaced.
fn message(start_line: &str, message: &Value, content: &Value) -> Vec<u8> {
    let body = content["text"].as_str().unwrap_or_default().as_bytes();
    let body = match content["encoding"] == "base64" {
        true => base64_simd::STANDARD.decode_to_vec(body).unwrap(),
        false => body.to_vec(),
    };
    let mut head = format!("{start_line}\r\nContent-Length: {}\r\n", body.len());
    for header in items(&message["headers"]) {
        let name = text(&header["name"]).to_lowercase();
        if !["content-length", "content-encoding", "transfer-encoding"].contains(&&*name) {
            head += &format!("{name}: {}\r\n", text(&header["value"]));
        }
    }
    [head.as_bytes(), b"\r\n", &body].concat()
}
