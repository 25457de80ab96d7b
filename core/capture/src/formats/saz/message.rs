//! Parses HTTP/1 messages as Fiddler stores them: a head, a blank line, and then the body.
//!
//! A message becomes an object with the three parts of its start line, its `headers` and its
//! `body`. The body is every byte after the head; length headers are never consulted.
//!
//! A proxy records what was sent, valid or not. So this takes any bytes in a target, a name or a
//! value, where a server's parser must refuse them.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Number, Value, object};

use super::malformed::Malformed;

/// The three parts of a request line or a status line, as members of the message.
type StartLine<'a> = [Member<'a>; 3];

/// Parses a request into `{method, target, http_version, headers, body}`.
pub(super) fn parse_request<'a>(bytes: &'a [u8], arena: &'a Arena) -> Result<Value<'a>, Malformed> {
    let mut lines = HeadLines::new(bytes);
    let first_line = lines.next_line()?;
    let Some(request_line) = parse_request_line(first_line) else {
        return Err(Malformed::at(0, "a malformed request line"));
    };
    parse_headers_and_body(request_line, lines, arena)
}

/// Parses a response into `{http_version, status, reason, headers, body}`.
///
/// Interim responses such as `100 Continue` may come before the final one. They are listed in its
/// further member `interim`, with null bodies.
pub(super) fn parse_response<'a>(
    bytes: &'a [u8],
    arena: &'a Arena,
) -> Result<Value<'a>, Malformed> {
    let mut response = parse_one_response(bytes, arena)?;
    let mut interim_responses = Vec::new();
    while let Some(next_bytes) = bytes_after_interim(response) {
        interim_responses.push(response.replace(arena, &["body"], Value::Null));
        let next_offset = bytes.len() - next_bytes.len();
        response = parse_one_response(next_bytes, arena)
            .map_err(|fault| Malformed::at(next_offset + fault.offset, fault.reason))?;
    }

    if interim_responses.is_empty() {
        return Ok(response);
    }
    let interim = Member::new("interim", Value::array(arena, interim_responses));
    let members = response.members().iter().copied().chain([interim]);
    Ok(Value::object(arena, members))
}

/// The bytes of the next response, if this one has a 1xx status and its "body" starts another.
fn bytes_after_interim(response: Value<'_>) -> Option<&[u8]> {
    let is_interim = matches!(response.get("status").as_u64(), Some(100..200));
    match response.get("body") {
        Value::Bytes(body) if is_interim && body.starts_with(b"HTTP/") => Some(body),
        _ => None,
    }
}

fn parse_one_response<'a>(bytes: &'a [u8], arena: &'a Arena) -> Result<Value<'a>, Malformed> {
    let mut lines = HeadLines::new(bytes);
    let first_line = lines.next_line()?;
    let Some(status_line) = parse_status_line(first_line) else {
        return Err(Malformed::at(0, "a malformed status line"));
    };
    parse_headers_and_body(status_line, lines, arena)
}

/// Parses `GET /path HTTP/1.1`.
fn parse_request_line(line: &[u8]) -> Option<StartLine<'_>> {
    let (method, after_method) = split_at_first_space(line)?;
    // A target may have spaces of its own, so the version follows the last one.
    let last_space = memchr::memrchr(b' ', after_method)?;
    let target = &after_method[..last_space];
    let version = &after_method[last_space + 1..];

    // With a colon it is a header line, such as `Authorization: Bearer abc`.
    let is_method_byte = |&byte: &u8| byte.is_ascii_graphic() && byte != b':';
    if method.is_empty() || !method.iter().all(is_method_byte) {
        return None;
    }
    Some([
        Member::new("method", text_or_bytes(method)),
        Member::new("target", text_or_bytes(target)),
        Member::new("http_version", text_or_bytes(version)),
    ])
}

/// Parses `HTTP/1.1 404 Not Found`. The reason may be missing.
fn parse_status_line(line: &[u8]) -> Option<StartLine<'_>> {
    let (version, after_version) = split_at_first_space(line)?;
    // With a colon it is a header line, such as `Cookie: 123`.
    if version.contains(&b':') {
        return None;
    }
    let (status, reason) = split_at_first_space(after_version).unwrap_or((after_version, b""));
    if status.is_empty() || !status.iter().all(u8::is_ascii_digit) {
        return None;
    }
    let status = Number::integer(str::from_utf8(status).ok()?);
    Some([
        Member::new("http_version", text_or_bytes(version)),
        Member::new("status", Value::Number(status)),
        Member::new("reason", text_or_bytes(reason)),
    ])
}

/// Reads the rest of a message whose start line has been taken from `lines`.
fn parse_headers_and_body<'a>(
    start_line: StartLine<'a>,
    mut lines: HeadLines<'a>,
    arena: &'a Arena,
) -> Result<Value<'a>, Malformed> {
    let headers = parse_headers(&mut lines)?;
    let header_objects = headers.iter().map(|header| {
        let name = text_or_bytes(header.name);
        let value = text_or_bytes(arena.alloc_slice_copy(&header.value));
        object!(arena, { "name": name, "value": value })
    });
    let headers_and_body = [
        Member::new("headers", Value::array(arena, header_objects)),
        Member::new("body", Value::Bytes(lines.rest)),
    ];
    let members = start_line.into_iter().chain(headers_and_body);
    Ok(Value::object(arena, members))
}

struct Header<'a> {
    name: &'a [u8],
    /// Owned only if it was folded over several lines.
    value: Cow<'a, [u8]>,
}

/// Reads the header lines, and the blank line after them.
fn parse_headers<'a>(lines: &mut HeadLines<'a>) -> Result<Vec<Header<'a>>, Malformed> {
    let mut headers: Vec<Header<'a>> = Vec::new();
    loop {
        let line_offset = lines.offset();
        let line = lines.next_line()?;
        if line.is_empty() {
            return Ok(headers);
        }

        // An indented line continues the header before it. It is joined to that header, so that
        // the second line of a cookie is redacted with the first.
        let is_indented = matches!(line, [b' ' | b'\t', ..]);
        if is_indented && let Some(previous) = headers.last_mut() {
            let value = previous.value.to_mut();
            value.push(b' ');
            value.extend_from_slice(line.trim_ascii());
            continue;
        }

        // The search skips the first byte, since a name such as `:authority` starts with a colon.
        let Some(colon_after_first_byte) = memchr::memchr(b':', &line[1..]) else {
            return Err(Malformed::at(line_offset, "a header line without a colon"));
        };
        let colon = colon_after_first_byte + 1;
        headers.push(Header {
            name: &line[..colon],
            value: line[colon + 1..].trim_ascii().into(),
        });
    }
}

/// Splits the head of a message into lines.
struct HeadLines<'a> {
    message_bytes: usize,
    /// What has not been read yet. After the blank line, this is the body.
    rest: &'a [u8],
}

impl<'a> HeadLines<'a> {
    fn new(message: &'a [u8]) -> Self {
        Self {
            message_bytes: message.len(),
            rest: message,
        }
    }

    /// Where in the message the next line starts.
    fn offset(&self) -> usize {
        self.message_bytes - self.rest.len()
    }

    /// The next line, without its ending. Fails if the message ends first.
    ///
    /// A bare CR ends a line too, or `A: 1\rCookie: x` would hide a cookie in the value of `A`. But
    /// only an LF makes a blank line, or the headers after a stray CR would pass for the body.
    fn next_line(&mut self) -> Result<&'a [u8], Malformed> {
        let from_line = skip_carriage_returns(self.rest);
        let Some(line_end) = memchr::memchr2(b'\r', b'\n', from_line) else {
            let reason = "the head has no blank line after it, and ends";
            return Err(Malformed::at(self.message_bytes, reason));
        };
        let (line, from_ending) = from_line.split_at(line_end);
        let after_returns = skip_carriage_returns(from_ending);
        self.rest = after_returns.strip_prefix(b"\n").unwrap_or(after_returns);
        Ok(line)
    }
}

fn skip_carriage_returns(bytes: &[u8]) -> &[u8] {
    let count = bytes.iter().take_while(|&&byte| byte == b'\r').count();
    &bytes[count..]
}

/// What is before the first space, and what is after it.
fn split_at_first_space(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let space = memchr::memchr(b' ', line)?;
    Some((&line[..space], &line[space + 1..]))
}

/// Text if `bytes` is UTF-8. Otherwise the bytes themselves, so that nothing is lost.
fn text_or_bytes(bytes: &[u8]) -> Value<'_> {
    match str::from_utf8(bytes) {
        Ok(text) => Value::from(text),
        Err(_) => Value::Bytes(bytes),
    }
}
