//! One `item` element, as an exchange.

use afterwire_plugin::{Exchange, Header, Message};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use httparse::Status;
use memchr::memmem;

use crate::{SECTION_BYTES, time};

/// What is read of a message that was too long to keep. Whole groups of base64.
const HEAD_BYTES: usize = 256 * 1024;

pub fn read(item: &[u8]) -> Result<Exchange, &'static str> {
    // A plain message may hold bytes that XML forbids, so it is set aside before the rest is parsed.
    let (xml, sections) = without_cdata(item);
    let document = roxmltree::Document::parse(&xml).map_err(|_| "is not well-formed XML")?;
    let child = |name: &str| {
        document
            .root_element()
            .children()
            .find(|own| own.has_tag_name(name))
    };
    let bytes = |name: &str| -> Vec<u8> {
        let parts = child(name)
            .into_iter()
            .flat_map(|own| own.children())
            .map(|own| match own.attribute("at") {
                Some(at) => at
                    .parse()
                    .ok()
                    .and_then(|at: usize| sections.get(at).copied())
                    .unwrap_or_default(),
                None => own.text().unwrap_or_default().as_bytes(),
            });
        parts.flatten().copied().collect()
    };
    let text = |name: &str| String::from_utf8_lossy(&bytes(name)).trim().to_owned();
    // Also whether it is whole.
    let raw = |name: &str| {
        let mut own = bytes(name);
        let (is_whole, is_base64) = (
            own.len() < SECTION_BYTES,
            child(name).and_then(|own| own.attribute("base64")) == Some("true"),
        );
        own.retain(|byte| !is_base64 || !byte.is_ascii_whitespace());
        own.truncate(if is_whole { usize::MAX } else { HEAD_BYTES });
        let own = if is_base64 {
            BASE64_STANDARD.decode(own)
        } else {
            Ok(own)
        };
        own.map(|own| (own, is_whole))
            .map_err(|_| "has a message that is not base64")
    };
    let (line, request) = raw("request").map(|(own, is_whole)| message(&own, is_whole))?;
    // Burp leaves these out for a request that it could not parse.
    let known = |own: String| Some(own).filter(|own| !own.is_empty() && own != "null");
    let method = known(text("method")).or_else(|| known(line.split(' ').next()?.to_owned()));
    let url = Some(text("url"))
        .filter(|own| own.contains("://"))
        .unwrap_or_else(|| {
            let [protocol, host, port, path] =
                ["protocol", "host", "port", "path"].map(|name| known(text(name)));
            let port = port.map(|own| format!(":{own}"));
            let [protocol, host, port, path] =
                [protocol, host, port, path].map(Option::unwrap_or_default);
            format!("{protocol}://{host}{port}{path}")
        });
    let request = Message {
        version: line
            .rsplit(' ')
            .next()
            .filter(|own| own.starts_with("HTTP/"))
            .map(str::to_owned),
        ..request
    };
    let (answer, is_whole) = raw("response")?;
    let (status, response) = (!answer.is_empty())
        .then(|| last_response(&answer, is_whole))
        .unzip();
    Ok(Exchange {
        started: time::read(&text("time")),
        time_ms: None,
        method: method.unwrap_or_else(|| "UNKNOWN".to_owned()),
        url,
        request,
        status: status.flatten(),
        response,
    })
}

/// The XML with an element in the place of each CDATA section, and their contents.
fn without_cdata(mut item: &[u8]) -> (String, Vec<&[u8]>) {
    let (mut xml, mut sections) = (String::new(), Vec::new());
    while let Some((start, end)) = memmem::find(item, crate::CDATA)
        .and_then(|at| Some((at, at + memmem::find(&item[at..], b"]]>")?)))
    {
        xml += &format!(
            "{}<cdata at='{}'/>",
            String::from_utf8_lossy(&item[..start]),
            sections.len()
        );
        sections.push(&item[start + crate::CDATA.len()..end]);
        item = &item[end + 3..];
    }
    (xml + &String::from_utf8_lossy(item), sections)
}

/// The status and the response that follow any interim answers, and a proxy's answer to `CONNECT`.
fn last_response(mut raw: &[u8], is_whole: bool) -> (Option<u16>, Message) {
    let status = |line: &str| line.split(' ').nth(1)?.parse::<u16>().ok();
    loop {
        let (line, headers, rest) = head(raw);
        let describes_body = headers
            .iter()
            .any(|own| own.name.to_ascii_lowercase().starts_with("content-t"));
        let is_interim = status(&line).is_some_and(|own| own < 200 || !describes_body);
        if !is_interim || !rest.trim_ascii_start().starts_with(b"HTTP/") {
            let version = line.split(' ').next().map(str::to_owned);
            return (
                status(&line),
                Message {
                    version,
                    ..message(raw, is_whole).1
                },
            );
        }
        raw = rest;
    }
}

/// The first line, and the rest.
fn message(raw: &[u8], is_whole: bool) -> (String, Message) {
    let (line, headers, rest) = head(raw);
    let head = Message {
        version: None,
        headers,
        body: None,
    };
    let is_chunked = head
        .header("transfer-encoding")
        .is_some_and(|own| own.to_ascii_lowercase().contains("chunked"));
    let body = || {
        is_chunked
            .then(|| unchunked(rest))
            .flatten()
            .unwrap_or_else(|| rest.to_vec())
    };
    (
        line,
        Message {
            body: is_whole.then(body),
            ..head
        },
    )
}

/// The first line, the headers and what follows them. A tester's messages are often malformed on purpose, so nothing
/// is refused. A header that ended up in the body would no longer be known for a credential.
fn head(raw: &[u8]) -> (String, Vec<Header>, &[u8]) {
    let (raw, mut lines, mut length) = (raw.trim_ascii_start(), Vec::<String>::new(), 0);
    for line in raw.split_inclusive(|&byte| byte == b'\n') {
        length += line.len();
        let text = String::from_utf8_lossy(line.trim_ascii());
        match (line, lines.as_mut_slice()) {
            (b"\n" | b"\r\n", _) => break,
            ([b' ' | b'\t', ..], [_, .., folded]) => folded.extend([" ", &text]),
            // A bare CR ends a line too.
            _ => lines.extend(text.split('\r').map(str::to_owned)),
        }
    }
    let headers = lines.iter().skip(1).filter_map(|line| line.split_once(':'));
    let headers = headers.map(|(name, value)| Header {
        name: name.trim().to_owned(),
        value: value.trim().to_owned(),
    });
    let headers = headers.collect();
    (
        lines.into_iter().next().unwrap_or_default(),
        headers,
        &raw[length..],
    )
}

fn unchunked(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    loop {
        let Status::Complete((start, length)) = httparse::parse_chunk_size(rest).ok()? else {
            return None;
        };
        if length == 0 {
            return Some(body);
        }
        let (chunk, after) = rest[start..].split_at_checked(length.try_into().ok()?)?;
        body.extend_from_slice(chunk);
        rest = after.strip_prefix(b"\r\n")?;
    }
}
