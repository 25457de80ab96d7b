//! Reads a request or a response from its bytes on the wire.
//!
//! A tester's messages are often malformed on purpose, so nothing is refused. Whatever may be a
//! header is read as one: in the body it would no longer be known for a credential.

use afterwire_plugin::{Header, Message};
use httparse::Status;

/// The bytes of a message.
pub(crate) struct RawMessage {
    pub bytes: Vec<u8>,
    /// If not, these are only the start of a very long one, whose body is then unknown.
    pub is_whole: bool,
}

/// A request, and the first word of its request line.
pub(crate) struct Request {
    pub method: String,
    pub message: Message,
}

/// A response, and its status if that is a number.
pub(crate) struct Response {
    pub status: Option<u16>,
    pub message: Message,
}

impl RawMessage {
    /// Reads it as a request, which starts as in `GET /books HTTP/1.1`.
    pub(crate) fn to_request(&self) -> Request {
        let parts = Parts::split(&self.bytes);
        let first_word = parts.start_line.split(' ').next().unwrap_or_default();
        let last_word = parts.start_line.rsplit(' ').next().unwrap_or_default();
        let version = last_word.starts_with("HTTP/").then(|| last_word.to_owned());
        Request {
            method: first_word.to_owned(),
            message: self.to_message(parts, version),
        }
    }

    /// Reads it as a response, which starts as in `HTTP/1.1 200 OK`, and skips any interim ones.
    pub(crate) fn to_response(&self) -> Response {
        let mut parts = Parts::split(&self.bytes);
        while parts.is_interim_response() {
            parts = Parts::split(parts.rest);
        }
        let version = parts.start_line.split(' ').next().map(str::to_owned);
        Response {
            status: parts.status(),
            message: self.to_message(parts, version),
        }
    }

    fn to_message(&self, parts: Parts<'_>, version: Option<String>) -> Message {
        let mut message = Message {
            version,
            headers: parts.headers,
            body: None,
        };
        if self.is_whole {
            let codings = message.header("transfer-encoding").unwrap_or_default();
            let is_chunked = codings.to_ascii_lowercase().contains("chunked");
            let joined_chunks = if is_chunked {
                join_chunks(parts.rest)
            } else {
                None
            };
            // A body whose chunks are malformed is given as it is.
            message.body = Some(joined_chunks.unwrap_or_else(|| parts.rest.to_vec()));
        }
        message
    }
}

/// A message, split at the empty line after its headers.
struct Parts<'a> {
    start_line: String,
    headers: Vec<Header>,
    /// The body, or a further response.
    rest: &'a [u8],
}

impl<'a> Parts<'a> {
    fn split(bytes: &'a [u8]) -> Self {
        let (lines, rest) = head_lines(bytes.trim_ascii_start());
        let mut lines = lines.into_iter();
        let start_line = lines.next().unwrap_or_default();
        let mut headers = Vec::new();
        for line in lines {
            if let Some((name, value)) = line.split_once(':') {
                headers.push(Header {
                    name: name.trim().to_owned(),
                    value: value.trim().to_owned(),
                });
            }
        }
        Self {
            start_line,
            headers,
            rest,
        }
    }

    fn status(&self) -> Option<u16> {
        self.start_line.split(' ').nth(1)?.parse().ok()
    }

    /// Whether this is a 1xx or a proxy's answer to `CONNECT`, and the real response follows.
    ///
    /// The proxy's has status 200, and is known by having no `Content-Type` or the like.
    fn is_interim_response(&self) -> bool {
        let Some(status) = self.status() else {
            return false;
        };
        let describes_body = self
            .headers
            .iter()
            .any(|header| header.name.to_ascii_lowercase().starts_with("content-t"));
        let is_followed = self.rest.trim_ascii_start().starts_with(b"HTTP/");
        is_followed && (status < 200 || !describes_body)
    }
}

/// The lines up to the first empty one, and the bytes after that.
fn head_lines(bytes: &[u8]) -> (Vec<String>, &[u8]) {
    let mut lines: Vec<String> = Vec::new();
    let mut head_length = 0;
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        head_length += line.len();
        if matches!(line, b"\n" | b"\r\n") {
            break;
        }
        let text = String::from_utf8_lossy(line.trim_ascii());
        let is_indented = matches!(line, [b' ' | b'\t', ..]);
        match lines.as_mut_slice() {
            // An indented line continues the header before it.
            [_start_line, .., last_header] if is_indented => {
                last_header.push(' ');
                last_header.push_str(&text);
            }
            // A bare CR ends a line too.
            _ => lines.extend(text.split('\r').map(str::to_owned)),
        }
    }
    (lines, &bytes[head_length..])
}

/// Takes the chunking off a body. `None` if it is malformed or cut short.
fn join_chunks(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    loop {
        let Ok(Status::Complete((data_start, size))) = httparse::parse_chunk_size(rest) else {
            return None;
        };
        if size == 0 {
            return Some(body);
        }
        let size = usize::try_from(size).ok()?;
        let (chunk, after_chunk) = rest[data_start..].split_at_checked(size)?;
        body.extend_from_slice(chunk);
        rest = after_chunk.strip_prefix(b"\r\n")?;
    }
}
