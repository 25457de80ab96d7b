//! A credential in each position outside a body that `docs/redaction.md` lists, in each format.

use serde_json::{Value, json};
use zip::CompressionMethod;

use super::leaks;
use super::outputs::Reach;
use crate::support::{
    Talk, changed, entry, flow, gzip, har, har_document, header, qlog, saz, utf16_with_bom,
    zip_archive,
};

/// Stands for the secret in a case, and `HEX_SECRET` for its bytes in hexadecimal.
const SECRET: &str = "%SECRET%";
const HEX_SECRET: &str = "%HEX%";

const URL: &str = "https://me:%SECRET%@shop.example/items";

/// Each header that has a credential, with a value.
const HEADERS: &[(&str, &str)] = &[
    ("Authorization", "Bearer %SECRET%"),
    ("proxy-authorization", "%SECRET%"),
    ("COOKIE", "a=1; b=%SECRET%"),
    ("Set-Cookie", "a=%SECRET%; Path=/"),
    ("Trailer-Authorization", "Basic %SECRET%"),
    ("Trailer-Set-Cookie", "a=%SECRET%"),
    ("Location", URL),
    ("Content-Location", URL),
    ("Referer", URL),
    ("Origin", URL),
    ("Link", "<https://me:%SECRET%@shop.example/>; rel=next"),
    ("Refresh", "5; url=https://me:%SECRET%@shop.example/"),
    ("Host", "me:%SECRET%@shop.example"),
];

/// Makes a capture that has this secret.
type Plant = Box<dyn Fn(&str) -> Vec<u8>>;

/// Packs a file.
type Wrapper = fn(&[u8]) -> Vec<u8>;

/// A capture that is `make` of `template`, once the secret is in that.
fn case(template: &Value, make: fn(&Value) -> Vec<u8>) -> (String, Plant) {
    let text = template.to_string();
    let label = text.clone();
    let plant = move |secret: &str| {
        let planted = text
            .replace(SECRET, secret)
            .replace(HEX_SECRET, &hex::encode(secret));
        make(&serde_json::from_str(&planted).unwrap())
    };
    (label, Box::new(plant))
}

/// Checks each case as a bare file, and in one of the `wrappers`.
#[track_caller]
fn check(cases: &[(String, Plant)], wrappers: &[Wrapper]) {
    let mut random = fastrand::Rng::with_seed(19);
    let mut failures = Vec::new();
    for (index, (label, plant)) in cases.iter().enumerate() {
        let wrap = wrappers[index % wrappers.len()];
        let mut found = leaks(&mut random, Reach::Everything, plant);
        found.extend(leaks(&mut random, Reach::Copies, &|secret| {
            wrap(&plant(secret))
        }));
        if let Some(leak) = found.first() {
            failures.push(format!("{label}: {leak}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn in_gzip(bytes: &[u8]) -> Vec<u8> {
    gzip(bytes)
}

fn in_zip(bytes: &[u8]) -> Vec<u8> {
    zip_archive(&[("a.har", bytes)], CompressionMethod::Deflated)
}

fn in_utf16(bytes: &[u8]) -> Vec<u8> {
    utf16_with_bom(str::from_utf8(bytes).unwrap())
}

fn in_jsonp(bytes: &[u8]) -> Vec<u8> {
    [b"onInputData(", bytes, b");"].concat()
}

#[test]
fn no_output_depends_on_a_credential_in_a_har() {
    let mut changes = vec![
        json!({"/request/url": URL}),
        json!({"/response/redirectURL": URL}),
        json!({"/_url": URL, "/_full_url": URL, "/_documentURL": URL}),
        json!({"/_initiator": {"url": URL, "stack": {"callFrames": [{"url": URL}]}}}),
        json!({"/request/cookies": [header("a", SECRET)]}),
        json!({"/response/cookies": [header("a", SECRET)]}),
        json!({"/request/headers": [header(":authority", "me:%SECRET%@shop.example")]}),
        json!({"/request/headers": [header(":path", URL)]}),
        json!({"/request/headers": [header("Cookie: a=%SECRET%", "")]}),
    ];
    for &(name, value) in HEADERS {
        let line = format!("{name}: {value}");
        changes.extend([
            json!({"/request/headers": [header(name, value)]}),
            json!({"/response/headers": [header(name, value)]}),
            json!({"/response/headers": {name: [value]}}),
            json!({"/response/_trailers": [[name, value]]}),
            json!({"/response/headersText": format!("HTTP/1.1 200 OK\r\n{line}\r\n\r\n")}),
            json!({"/_headers": {"request": [line]}}),
        ]);
    }
    let in_entry = |changes| case(changes, |changes| har(changes.clone()).into());
    let mut cases = Vec::from_iter(changes.iter().map(in_entry));

    let pages = json!({"/log/pages": [{"id": "a", "title": URL, "_URL": URL}]});
    let document = changed(har_document("test", &[entry(json!({}))]), pages);
    cases.push(case(&document, |document| document.to_string().into()));
    check(
        &cases,
        &[in_gzip, in_zip, in_utf16, in_jsonp, |bytes| {
            gzip(in_utf16(bytes))
        }],
    );
}

#[test]
fn no_output_depends_on_a_credential_in_a_flow() {
    let mut changes = vec![
        json!({"/metadata": {"proxyauth": ["me", SECRET]}}),
        json!({"/request/authority": "b:me:%SECRET%@shop.example"}),
        json!({"/request/path": format!("b:{URL}")}),
    ];
    for &(name, value) in HEADERS {
        let fields = json!([[format!("b:{name}"), format!("b:{value}")]]);
        changes.extend([
            json!({"/request/headers": fields}),
            json!({"/response/headers": fields}),
            json!({"/response/trailers": fields}),
            json!({"/backup": {"request": {"headers": fields}}}),
        ]);
    }
    let cases = changes
        .iter()
        .map(|changes| case(changes, |changes| flow(changes.clone())));
    check(&Vec::from_iter(cases), &[in_gzip]);
}

/// An archive of the texts in `parts`, by the ends of their members' names.
fn session(parts: &Value) -> Vec<u8> {
    let part =
        |suffix: &str, usual: &'static str| parts[suffix].as_str().unwrap_or(usual).as_bytes();
    saz(&[
        (
            "raw/1_c.txt",
            part("c", "GET https://shop.example/items HTTP/1.1\r\n\r\n"),
        ),
        ("raw/1_s.txt", part("s", "HTTP/1.1 204 No Content\r\n\r\n")),
        ("raw/1_m.xml", part("m", "<Session/>")),
    ])
}

#[test]
fn no_output_depends_on_a_credential_in_a_saz() {
    let mut parts = vec![json!({"c": format!("GET {URL} HTTP/1.1\r\n\r\n")})];
    let flags = [
        ("x-autoauth", SECRET),
        ("x-password", SECRET),
        ("ui-cookie", SECRET),
        ("https-client-sessionid", SECRET),
        ("x-redirect-url", URL),
    ];
    for (name, value) in flags {
        let flag = format!(r#"<SessionFlag N="{name}" V="{value}"/>"#);
        parts.push(json!({"m": format!("<Session><SessionFlags>{flag}</SessionFlags></Session>")}));
    }
    for &(name, value) in HEADERS {
        let ending = format!("\r\n{name}: {value}\r\n\r\n");
        parts.extend([
            json!({"c": format!("GET https://shop.example/items HTTP/1.1{ending}")}),
            json!({"s": format!("HTTP/1.1 204 No Content{ending}")}),
            json!({"s": format!("HTTP/1.1 100 Continue{ending}HTTP/1.1 204 No Content\r\n\r\n")}),
            json!({"s": format!("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0{ending}")}),
        ]);
    }
    let cases = parts.iter().map(|parts| case(parts, session));
    check(&Vec::from_iter(cases), &[in_gzip]);
}

/// A qlog of one event, as a sequence of JSON texts.
fn qlog_sequence(event: &Value) -> Vec<u8> {
    let head = json!({"qlog_format": "JSON-SEQ", "qlog_version": "0.3", "trace": {}});
    format!("\u{1e}{head}\n\u{1e}{event}\n").into()
}

#[test]
fn no_output_depends_on_a_credential_in_a_qlog() {
    let packet = |frame: Value| ("transport:packet_sent", json!({"frames": [frame]}));
    let mut events = vec![
        packet(json!({"frame_type": "new_connection_id", "stateless_reset_token": SECRET})),
        packet(json!({"frame_type": "new_connection_id", "token": SECRET})),
        packet(json!({"frame_type": "new_token", "token": {"data": SECRET}})),
        (
            "quic:packet_received",
            json!({"header": {"token": SECRET}, "retry_token": SECRET}),
        ),
        (
            "transport:parameters_set",
            json!({"stateless_reset_token": SECRET}),
        ),
        (
            "transport:parameters_set",
            json!({"preferred_address": {"stateless_reset_token": SECRET}}),
        ),
        (
            "security:key_updated",
            json!({"old": SECRET, "new": SECRET}),
        ),
        ("quic:key_discarded", json!({"key": SECRET})),
    ];
    for &(name, value) in HEADERS {
        let (before, after) = value.split_once(SECRET).unwrap();
        let value_bytes = hex::encode(before) + HEX_SECRET + &hex::encode(after);
        let in_hex = json!({"name_bytes": hex::encode(name), "value_bytes": value_bytes});
        for field in [header(name, value), in_hex] {
            let frame = json!({"frame_type": "headers", "headers": [field]});
            events.push(("http3:frame_created", json!({"frame": frame})));
        }
    }

    let mut cases = Vec::new();
    for (name, data) in events {
        let event = json!({"time": 1, "name": name, "data": data});
        cases.push(case(&event, |event| {
            qlog(std::slice::from_ref(event)).into()
        }));
        cases.push(case(&event, qlog_sequence));
    }
    check(&cases, &[in_gzip]);
}

#[test]
fn no_output_depends_on_a_credential_in_a_pcap_or_a_netlog() {
    fn in_packets(line: &Value) -> Vec<u8> {
        let line = line.as_str().unwrap();
        let mut talk = Talk::open();
        talk.client(format!(
            "GET /items HTTP/1.1\r\n{line}\r\nHost: shop.example\r\n\r\n"
        ));
        talk.server(format!(
            "HTTP/1.1 103 Hints\r\n{line}\r\n\r\nHTTP/1.1 200 OK\r\n{line}\r\n"
        ));
        talk.server(format!(
            "Transfer-Encoding: chunked\r\n\r\n0\r\n{line}\r\n\r\n"
        ));
        talk.pcap()
    }

    fn in_netlog(line: &Value) -> Vec<u8> {
        let headers = json!({"headers": ["HTTP/1.1 200 OK", line]});
        let url = line.as_str().unwrap().strip_prefix("Location: ");
        let start = json!({"method": "GET", "url": url.unwrap_or("https://shop.example/items"), "initiator": url});
        let events = [
            ("URL_REQUEST_START_JOB", &start),
            ("HTTP_TRANSACTION_QUIC_SEND_REQUEST_HEADERS", &headers),
            ("HTTP2_SESSION_SEND_HEADERS", &headers),
            ("HTTP3_HEADERS_DECODED", &headers),
            ("HTTP_TRANSACTION_READ_TUNNEL_RESPONSE_HEADERS", &headers),
            ("HTTP_TRANSACTION_READ_RESPONSE_HEADERS", &headers),
        ];
        let mut log = json!({"constants": {}, "events": []});
        for (number, (name, params)) in events.into_iter().enumerate() {
            log["constants"]["logEventTypes"][name] = number.into();
            let event = json!({"type": number, "source": {"id": 1}, "phase": 1, "time": "5", "params": params});
            log["events"].as_array_mut().unwrap().push(event);
        }
        log.to_string().into()
    }

    let lines = HEADERS
        .iter()
        .map(|(name, value)| json!(format!("{name}: {value}")));
    let cases = lines.flat_map(|line| [case(&line, in_packets), case(&line, in_netlog)]);
    check(&Vec::from_iter(cases), &[in_gzip]);
}
