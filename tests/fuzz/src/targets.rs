//! Each target wraps its input in the smallest capture that leads to its parser.

use std::cell::RefCell;

use afterwire_core::standin::{Incoming, Message, Opening, StandIn};
use afterwire_core::tree::Arena;
use afterwire_core::views::ViewSource;
use memchr::memmem;
use serde_json::{Value, json};

use crate::checks::{everything, run};
use crate::support::*;

pub struct Target {
    pub name: &'static str,
    pub seeds: fn() -> Vec<Vec<u8>>,
    pub run: fn(&[u8]),
}

/// Separates the parts of an input.
const APART: &[u8] = b"\x1f\x1f";

const MESSAGE: &[u8] =
    b"\x08\x96\x01\x12\x02hi\x1a\x03\x08\x01\x10\x25\0\0\x80\x3f\x2b\x08\x01\x2c\x31\0\0\0\0\0\0\0\x01";
const REQUEST: &[u8] =
    b"POST /a?b=c HTTP/1.1\r\nHost: shop.example\r\nContent-Length: 3\r\n\r\nd=e";
const RESPONSE: &[u8] = b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nA: b\r\n c\r\nTransfer-Encoding: chunked\r\n\r\n2;d\r\nhi\r\n0\r\nE: f\r\n\r\n";

fn texts(seeds: &[&str]) -> Vec<Vec<u8>> {
    seeds.iter().map(|own| own.as_bytes().to_vec()).collect()
}

fn parts(input: &[u8]) -> (&[u8], &[u8]) {
    memmem::find(input, APART).map_or((input, b""), |at| {
        (&input[..at], &input[at + APART.len()..])
    })
}

/// A flow whose response has the first part for its media type and the second for its body.
fn typed(input: &[u8], headers: &[(&str, &str)]) {
    let (media_type, body) = parts(input);
    everything(&answering(
        &[
            &[("content-type", &*String::from_utf8_lossy(media_type))],
            headers,
        ]
        .concat(),
        body,
    ));
}

pub static TARGETS: &[Target] = &[
    Target {
        name: "json",
        seeds: || {
            let qlog = r#"{"qlog_version":"0.3","traces":[{"events":[{"time":1,"name":"transport:packet_sent","data":{"frames":[{"frame_type":"stream","stream_id":0,"offset":0,"length":3}]}}]}]}"#;
            texts(&[
                r#"{"a":[1,-2.5e3,true,null,"\u00e9\ud83d\ude00\n"],"b":{}}"#,
                &har(json!({})),
                qlog,
            ])
        },
        run: |input| {
            agrees_with_serde(input);
            everything(input);
        },
    },
    Target {
        name: "tnetstring",
        seeds: || vec![flow(json!({}))],
        run: |input| drop(everything(input)),
    },
    Target {
        name: "http",
        seeds: || vec![[REQUEST, APART, RESPONSE].concat()],
        run: |input| {
            drop(everything(&saz(&[
                ("raw/1_c.txt", parts(input).0),
                ("raw/1_s.txt", parts(input).1),
            ])))
        },
    },
    Target {
        name: "websocket",
        seeds: || {
            let entry = |side: &str, frames: &[u8]| {
                let head = format!(
                    "{side}-Length: {}\r\nID: 1\r\nBitFlags: 0\r\nDoneRead: 2026-01-05T09:00:00.0000000Z\r\n\r\n",
                    frames.len()
                );
                [head.as_bytes(), frames, b"\r\n"].concat()
            };
            let (masked, deflated) = (
                b"\x01\x82\x01\x02\x03\x04ik\x89\0\x80\x81\0\0\0\0!",
                b"\xc1\x07\xf2\x48\xcd\xc9\xc9\x07\0\x88\x02\x03\xe8",
            );
            vec![
                [
                    &b"Fiddler-Info: a\r\n\r\n"[..],
                    &entry("Request", masked),
                    &entry("Response", deflated),
                ]
                .concat(),
            ]
        },
        run: |input| {
            let response =
                b"HTTP/1.1 101 OK\r\nSec-WebSocket-Extensions: permessage-deflate\r\n\r\n";
            everything(&saz(&[
                ("raw/1_c.txt", REQUEST),
                ("raw/1_s.txt", response),
                ("raw/1_w.txt", input),
            ]));
        },
    },
    Target {
        name: "protobuf",
        seeds: || vec![MESSAGE.into()],
        run: |input| {
            drop(everything(&answering(
                &[("content-type", "application/protobuf")],
                input,
            )))
        },
    },
    Target {
        name: "grpc",
        seeds: || {
            let frames = [
                grpc_frame(0, MESSAGE),
                grpc_frame(1, &gzip(MESSAGE)),
                grpc_frame(0x80, b"grpc-status: 0\r\ncookie: a=b\r\n"),
            ]
            .concat();
            let bodies = [
                ("grpc", frames.clone()),
                ("grpc-web+proto", frames.clone()),
                ("grpc-web-text", base64(frames).into()),
            ];
            bodies
                .map(|(name, body)| [b"application/", name.as_bytes(), APART, &body].concat())
                .into()
        },
        run: |input| typed(input, &[("grpc-encoding", "gzip")]),
    },
    Target {
        name: "mime",
        seeds: || {
            texts(&[
                "multipart/form-data; boundary=\"b\"\x1f\x1f--b\r\nContent-Disposition: form-data; name=\"password\"\r\nContent-Type: application/json\r\n\r\n{\"a\":1}\r\n--b--\r\n",
                "application/x-www-form-urlencoded; charset=iso-8859-1\x1f\x1fa=%e9&token=abcdef123456",
                "text/event-stream\x1f\x1fevent: a\ndata: {}\n\n",
                "text/html; charset=utf-8\x1f\x1f<p a=\"b\">&amp;<input name=csrf_token value=YWJjZGVmMTIzNDU2></p>",
            ])
        },
        run: |input| typed(input, &[]),
    },
    Target {
        name: "filter",
        seeds: || {
            texts(&[
                "method:GET,POST (status:2xx or -domain:*.example) larger-than:1k time:>5ms is:failed header:a=\"b c\" /it.ms/ body:x mime:json",
            ])
        },
        run: |input| {
            drop(run(
                har(json!({})).as_bytes(),
                "list",
                json!({"filter": String::from_utf8_lossy(input)}),
            ))
        },
    },
    Target {
        name: "state",
        seeds: || {
            let document = LIBRARY.with_borrow_mut(|own| {
                [Message::Reset, Message::Export].map(|message| own.handle(message))
            });
            let mut document: Value = serde_json::from_slice(&document[1].body).unwrap();
            document["rea_state"]["entities"]
                .as_array_mut()
                .unwrap()
                .truncate(4);
            vec![document.to_string().into()]
        },
        run: |input| LIBRARY.with_borrow_mut(|own| own.load(input)),
    },
    Target {
        name: "credential",
        seeds: || {
            let pairs = r#"[{"name":"Accept","value":"a"},["b","c"]]"#;
            vec![
                [b"X-A: b", APART, b"c=d; "].concat(),
                [pairs.as_bytes(), APART, b"Bearer "].concat(),
            ]
        },
        run: plant,
    },
];

/// Where serde_json reads a text, so do we, but for what we refuse on purpose. What we read is JSON.
fn agrees_with_serde(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else {
        return;
    };
    match afterwire_core::json::parse(text, &Arena::new(), 64) {
        Ok(_) => drop(serde_json::from_str::<serde::de::IgnoredAny>(text).unwrap()),
        Err(error) if error.message.contains("duplicate") || error.message.contains("nesting") => {}
        Err(error) => assert!(
            serde_json::from_str::<Value>(text).is_err(),
            "{}",
            error.message
        ),
    }
}

/// Puts a credential in each format's headers, among the input's own. Being a digest, it cannot be in the input.
fn plant(input: &[u8]) {
    let (secret, (others, lead)) = (&sha256([b"planted", input].concat())[..24], parts(input));
    let name = [
        "Authorization",
        "cookie",
        "SET-COOKIE",
        "Proxy-Authorization",
    ][input.len() % 4];
    // A line end would close the header, and in Set-Cookie a semicolon would close the value.
    let lead = String::from_utf8_lossy(lead).replace(
        |own| "\r\n".contains(own) || (own == ';' && name == "SET-COOKIE"),
        " ",
    );
    let value = format!("{lead}{secret}");

    let mut headers = match serde_json::from_slice(others) {
        Ok(Value::Array(own)) => own,
        _ => vec![header(&String::from_utf8_lossy(others), "a")],
    };
    headers.push(header(name, &*value));
    let others = others
        .split(|&byte| byte == b'\n')
        .filter(|line| !line.trim_ascii().is_empty());
    let others = Vec::from_iter(others.flat_map(|line| [line, b"\r\n"].concat()));
    let request = [
        b"GET / HTTP/1.1\r\n",
        &others[..],
        format!("{name}: {value}\r\n\r\n").as_bytes(),
    ]
    .concat();
    for capture in [
        har(json!({"/request/headers": headers, "/request/url": format!("https://me:{secret}@shop.example/")})).into(),
        saz(&[("raw/1_c.txt", &request)]),
        answering(&[(&String::from_utf8_lossy(&others), "a"), (name, &value)], b""),
    ] {
        assert_hidden(&String::from_utf8_lossy(&everything(&capture)).into(), secret);
    }
}

/// A stand-in for the library in the fixtures.
struct Library(Memory, StandIn);

thread_local!(static LIBRARY: RefCell<Library> = Library::open().into());

impl Library {
    fn open() -> Self {
        let (world, source) = (
            Memory::with(include_bytes!("../../../fixtures/library/train.har")),
            ViewSource::file(PATH.to_owned()),
        );
        let stand_in = StandIn::open(
            &world,
            &Opening {
                source,
                manifest_path: None,
                origin: None,
                replay_only: false,
            },
        );
        Self(world, stand_in.unwrap())
    }

    fn handle(&mut self, message: Message) -> afterwire_core::standin::Answer {
        self.1.handle(&self.0, message).unwrap()
    }

    /// A document that is taken comes out as one that loads unchanged, and every recorded call can be made on it.
    fn load(&mut self, document: &[u8]) {
        if self.handle(Message::Load(document.to_vec())).status != 200 {
            return;
        }
        let exported = self.handle(Message::Export).body;
        assert_eq!(self.handle(Message::Load(exported.clone())).status, 200);
        assert_eq!(
            String::from_utf8(self.handle(Message::Export).body),
            String::from_utf8(exported)
        );
        CALLS.with(|calls| {
            calls
                .iter()
                .for_each(|call| drop(self.handle(Message::Http(call.clone()))))
        });
    }
}

thread_local!(static CALLS: Vec<Incoming> = {
    let probe: Value = serde_json::from_str(include_str!("../../../fixtures/library/probe.har")).unwrap();
    let call = |request: &Value| {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let target = text(&request["url"]).splitn(4, '/').last().map(|own| format!("/{own}")).unwrap_or_default();
        let (method, body) = (text(&request["method"]), text(&request["postData"]["text"]).into());
        let (origin, content_type) = ("http://localhost".to_owned(), Some("application/json".to_owned()));
        Incoming { method, target, origin, content_type, has_credentials: true, body }
    };
    probe["log"]["entries"].as_array().unwrap().iter().map(|entry| call(&entry["request"])).collect()
});
