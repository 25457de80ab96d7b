//! One `item` element, as an exchange.

use afterwire_plugin::{Exchange, Header, Message};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use httparse::Status;
use memchr::memmem;

/// Java's names for zones, and their hours from UTC. Those that several zones share, such as `CST` and `IST`, are left out.
const ZONES: [(&str, i8); 14] = [
    ("UTC", 0),
    ("GMT", 0),
    ("WET", 0),
    ("WEST", 1),
    ("CET", 1),
    ("CEST", 2),
    ("EET", 2),
    ("EEST", 3),
    ("JST", 9),
    ("EST", -5),
    ("EDT", -4),
    ("MST", -7),
    ("MDT", -6),
    ("PDT", -7),
];

pub fn read(item: &[u8]) -> Result<Exchange, &'static str> {
    // A plain message may hold bytes that XML forbids, so it is set aside before the rest is parsed.
    let (xml, sections) = without_cdata(item);
    let document = roxmltree::Document::parse(&xml).map_err(|_| "is not well-formed XML")?;
    let child = |name: &str| document.root_element().children().find(|own| own.has_tag_name(name));
    let bytes = |name: &str| -> Vec<u8> {
        let parts =
            child(name).into_iter().flat_map(|own| own.children()).map(|own| match own.attribute("at") {
                Some(at) => {
                    at.parse().ok().and_then(|at: usize| sections.get(at).copied()).unwrap_or_default()
                }
                None => own.text().unwrap_or_default().as_bytes(),
            });
        parts.flatten().copied().collect()
    };
    let text = |name: &str| String::from_utf8_lossy(&bytes(name)).trim().to_owned();
    let raw = |name: &str| match child(name).and_then(|own| own.attribute("base64")) {
        Some("true") => BASE64_STANDARD
            .decode(text(name).replace(char::is_whitespace, ""))
            .map_err(|_| "has a message that is not base64"),
        _ => Ok(bytes(name)),
    };
    let (method, url, response) = (text("method"), text("url"), raw("response")?);
    if method.is_empty() || url.is_empty() {
        return Err("has no method or no URL");
    }
    let (line, request) = message(&raw("request")?);
    let request = Message {
        version: line.rsplit(' ').next().filter(|own| own.starts_with("HTTP/")).map(str::to_owned),
        ..request
    };
    let answer = Some(&response).filter(|own| !own.is_empty()).map(|own| last_response(own));
    let (status, response) = answer.unzip();
    Ok(Exchange {
        started: time(&text("time")),
        time_ms: None,
        method,
        url,
        request,
        status: status.flatten(),
        response,
    })
}

/// The XML with an element in the place of each CDATA section, and their contents.
fn without_cdata(mut item: &[u8]) -> (String, Vec<&[u8]>) {
    let (mut xml, mut sections) = (String::new(), Vec::new());
    while let Some((start, end)) =
        memmem::find(item, crate::CDATA).and_then(|at| Some((at, at + memmem::find(&item[at..], b"]]>")?)))
    {
        xml += &format!("{}<cdata at='{}'/>", String::from_utf8_lossy(&item[..start]), sections.len());
        sections.push(&item[start + crate::CDATA.len()..end]);
        item = &item[end + 3..];
    }
    (xml + &String::from_utf8_lossy(item), sections)
}

/// The status and the response that follow any `100 Continue`.
fn last_response(raw: &[u8]) -> (Option<u16>, Message) {
    let (mut line, mut response) = message(raw);
    while let Some(next) = response.body.take_if(|body| line.contains(" 100") && body.starts_with(b"HTTP/")) {
        (line, response) = message(&next);
    }
    let mut words = line.split(' ');
    let version = words.next().map(str::to_owned);
    (words.next().and_then(|own| own.parse().ok()), Message { version, ..response })
}

/// The first line, and the rest. A tester's messages are often malformed on purpose, so nothing is refused.
fn message(raw: &[u8]) -> (String, Message) {
    let (mut lines, mut length) = (Vec::new(), 0);
    for line in raw.split_inclusive(|&byte| byte == b'\n') {
        length += line.len();
        if line.trim_ascii().is_empty() {
            break;
        }
        lines.push(String::from_utf8_lossy(line.trim_ascii_end()).into_owned());
    }
    let headers = lines.iter().skip(1).filter_map(|line| line.split_once(':'));
    let headers =
        headers.map(|(name, value)| Header { name: name.trim().to_owned(), value: value.trim().to_owned() });
    let head = Message { version: None, headers: headers.collect(), body: None };
    let is_chunked =
        head.header("transfer-encoding").is_some_and(|own| own.to_ascii_lowercase().contains("chunked"));
    let body =
        is_chunked.then(|| unchunked(&raw[length..])).flatten().unwrap_or_else(|| raw[length..].to_vec());
    (lines.into_iter().next().unwrap_or_default(), Message { body: Some(body), ..head })
}

fn unchunked(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    loop {
        let Status::Complete((start, length)) = httparse::parse_chunk_size(rest).ok()? else { return None };
        if length == 0 {
            return Some(body);
        }
        let (chunk, after) = rest[start..].split_at_checked(length.try_into().ok()?)?;
        body.extend_from_slice(chunk);
        rest = after.strip_prefix(b"\r\n")?;
    }
}

/// Reads `Mon Jan 05 09:00:00 CET 2026`, where the zone may also be `GMT+05:30`.
fn time(text: &str) -> Option<String> {
    let [_, month, day, clock, zone, year] = Vec::from_iter(text.split_whitespace()).try_into().ok()?;
    let named = || ZONES.iter().find(|(name, _)| *name == zone).map(|(_, hours)| format!("{hours:+03}:00"));
    let offset = named().or_else(|| Some(zone.strip_prefix("GMT")?.to_owned()))?;
    let time = jiff::Timestamp::strptime("%Y %b %d %T %:z", format!("{year} {month} {day} {clock} {offset}"));
    Some(time.ok()?.to_string())
}
