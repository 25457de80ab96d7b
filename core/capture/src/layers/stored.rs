//! A body as a capture stores it, and the HTTP codings that are still on it.
//!
//! A body and its message's headers go in, and its bytes come out without chunking and compression.
//! The stored bytes are never changed, and are given back as they are if a coding fails.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Reason, Value};
use encoding_rs::{Encoding, UTF_8};

use super::chunked::{self, Dechunked};
use super::{MediaType, Partial, Problem, charset, compression, fields};

/// A body as its format stores it, with all that says how to read it.
#[derive(Clone, Copy)]
pub struct StoredBody<'a> {
    pub(crate) storage: Storage,
    /// The body: bytes, text, the gate's mark, or null if the capture does not have it.
    pub value: Value<'a>,
    /// The member names that lead to the body from its message, such as `["content", "text"]`.
    pub path: &'static [&'static str],
    /// The request or the response that it is a part of.
    pub(crate) message: Value<'a>,
    /// The message's header fields, in the producer's shape.
    pub headers: Value<'a>,
    /// The object around a HAR's body, which is `content` or `postData`. Null in other formats.
    pub har_content: Value<'a>,
}

/// Which of the codings that a message's headers name are still on its stored body.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Storage {
    /// All of them, as in a Fiddler session.
    AsSent,
    /// Those of `Content-Encoding`, as in a mitmproxy flow.
    Dechunked,
    /// None, as in a HAR. Where the bytes show that the producer did not decode them, those of
    /// `Content-Encoding` are undone all the same.
    Decoded,
}

/// A body with its codings undone or, if one of them fails, as stored.
pub(crate) struct Unwrapped<'b> {
    /// Borrows the stored bytes if no coding was undone.
    pub bytes: Cow<'b, [u8]>,
    /// The codings that were undone, outermost first.
    pub codings: Vec<String>,
    /// Why a coding failed.
    pub problem: Option<Problem>,
    /// If a coding failed, what could be got out all the same. The gate searches it.
    pub partial: Vec<u8>,
    /// What followed the chunks.
    pub trailers: Vec<u8>,
}

impl<'a> StoredBody<'a> {
    /// A body that is a member of its message, beside `headers`. `path` has that member's name.
    #[inline]
    pub(crate) fn from_member(
        message: Value<'a>,
        path: &'static [&'static str; 1],
        storage: Storage,
    ) -> Self {
        Self {
            storage,
            value: message.get(path[0]),
            path,
            message,
            headers: message.get_or_hidden("headers"),
            har_content: Value::Null,
        }
    }

    /// The `mimeType` that a HAR notes beside the body, apart from the headers.
    #[inline]
    pub(crate) fn noted_type(self) -> Value<'a> {
        self.har_content.get_or_hidden("mimeType")
    }

    /// Every media type that is claimed for the body: a HAR's `mimeType`, which is null in other
    /// formats, and then each `Content-Type`.
    #[inline]
    pub(crate) fn declared_types(self) -> impl Iterator<Item = Value<'a>> {
        core::iter::once(self.noted_type()).chain(self.header("content-type"))
    }

    /// Whether the body is text with an `encoding` beside it, so that the text only stands for the
    /// body. An `encoding` that the gate excluded counts too.
    pub(crate) fn is_opaque(self) -> bool {
        if !matches!(self.value, Value::Text(_)) {
            return false;
        }
        match self.har_content.get_or_hidden("encoding") {
            Value::Null => false,
            Value::Text(encoding) => !encoding.is_empty() && !charset::is_label(&encoding.get()),
            _ => true,
        }
    }

    /// The body's bytes, if the format establishes exactly what they were.
    pub(crate) fn exact_bytes(self) -> Option<Cow<'a, [u8]>> {
        match self.value {
            Value::Bytes(bytes) => Some(bytes.into()),
            Value::Encoded(encoded) => Some(encoded.bytes()),
            _ => None,
        }
    }

    /// The body's bytes. Beyond the exact ones, this also reads what HAR does not define: base64 that
    /// is not canonical or is in a request, and a request of one character a byte.
    pub fn bytes(self) -> Option<Cow<'a, [u8]>> {
        if let Some(bytes) = self.exact_bytes() {
            return Some(bytes);
        }
        if !self.har_content.get("encoding").is_text("base64") {
            return self.widened_bytes().map(Cow::Owned);
        }
        let text = self.value.text()?;
        let bytes = base64_simd::forgiving_decode_to_vec(text.as_bytes()).ok()?;
        Some(Cow::Owned(bytes))
    }

    /// The bytes of a request that Chrome or mitmproxy wrote as one character a byte, which they do if
    /// it is not UTF-8: `c8 ff` becomes `Èÿ`. Only a length that counts the characters shows that.
    #[inline]
    pub(crate) fn widened_bytes(self) -> Option<Vec<u8>> {
        let (["postData", _], Value::Text(text)) = (self.path, self.value) else {
            return None;
        };
        let sent_length = self.sent_length()?;
        if sent_length >= text.len() as u64 || self.is_opaque() {
            return None;
        }
        // The `bodySize` of a text may count its characters although it was sent as UTF-8.
        let media_type = MediaType::parse(&self.noted_type().text().unwrap_or_default());
        if self.content_length().is_none() && media_type.is_text() {
            return None;
        }
        charset::narrow(&text.get()).filter(|bytes| bytes.len() as u64 == sent_length)
    }

    /// The `Content-Length`, unless a `Transfer-Encoding` overrides it.
    pub fn content_length(self) -> Option<u64> {
        if self.header("transfer-encoding").next().is_some() {
            return None;
        }
        match self.header("content-length").next()? {
            number @ Value::Number(_) => number.as_u64(),
            text => text.text()?.trim().parse().ok(),
        }
    }

    /// How long a HAR says that a request's body was: its `Content-Length`, or else its `bodySize`.
    pub fn sent_length(self) -> Option<u64> {
        // Producers that do not measure it write 0 as well as -1.
        let body_size = || {
            self.message
                .get("bodySize")
                .as_u64()
                .filter(|&size| size > 0)
        };
        self.content_length().or_else(body_size)
    }

    /// The character set that the body declares, unless that is UTF-8. `content` may be markup that
    /// names one.
    pub(crate) fn charset(self, content: &[u8]) -> Option<&'static Encoding> {
        // Chrome's `mimeType` has lost the parameters of the header.
        let declared_type = self
            .header("content-type")
            .next()
            .unwrap_or(self.noted_type());
        let media_type = MediaType::parse(&declared_type.text()?);
        charset::declared_encoding(content, &media_type).filter(|&charset| charset != UTF_8)
    }

    /// Whether the message has a `Content-Encoding` other than `identity`.
    pub(crate) fn has_content_coding(self) -> bool {
        self.header("content-encoding")
            .any(|coding| !coding.is_text("identity"))
    }

    /// Whether the stored bytes are chunks, and end before the last of them.
    pub(crate) fn ends_among_chunks(self) -> bool {
        matches!(self.value, Value::Bytes(bytes) if self.may_be_chunked() && chunked::is_cut(bytes))
    }

    /// The value of each header of that name, in any case.
    #[inline]
    pub(crate) fn header(self, name: &str) -> impl Iterator<Item = Value<'a>> {
        let is_wanted = move |field_name: Value<'_>| match field_name {
            Value::Text(text) => text.len() == name.len() && text.get().eq_ignore_ascii_case(name),
            Value::Bytes(bytes) => bytes.eq_ignore_ascii_case(name.as_bytes()),
            _ => false,
        };
        fields::each(self.headers)
            .filter(move |&(field_name, _)| is_wanted(field_name))
            .flat_map(|(_, value)| fields::values(value))
    }

    /// Whether the gate excluded a header's name, or all the headers, for holding a declared value.
    /// That header could be any, including `Content-Encoding`.
    pub(crate) fn has_unknown_header(self) -> bool {
        // A field is `{name, value}` or `[name, value]`.
        let has_excluded_name = |field: &Value<'_>| {
            held_declared_value(field.get_or_hidden("name")) || held_declared_value(field.at(0))
        };
        held_declared_value(self.headers) || self.headers.items().iter().any(has_excluded_name)
    }

    /// How the frames of a body are compressed: its `grpc-encoding`, or what Connect has for that, in
    /// lower case.
    pub fn grpc_encoding(self) -> Option<String> {
        let mut headers = self
            .header("grpc-encoding")
            .chain(self.header("connect-content-encoding"));
        let encoding = headers.next()?.text()?;
        Some(encoding.trim().to_ascii_lowercase())
    }

    /// Whether the stored bytes may still be in chunks, which only Fiddler leaves on them.
    pub(crate) fn may_be_chunked(self) -> bool {
        self.storage == Storage::AsSent && self.header("transfer-encoding").next().is_some()
    }

    /// The codings that are on `bytes`, which are this body's, outermost first. `None` if a header
    /// that would say is excluded.
    pub(crate) fn codings(self, bytes: &[u8]) -> Option<Vec<String>> {
        if bytes.is_empty() {
            return Some(Vec::new());
        }
        let codings = self.codings_in_headers()?;

        // A HAR is meant to hold decoded bodies under their original headers. Some producers do
        // not decode, which only the bytes can show.
        if self.storage == Storage::Decoded {
            let is_still_coded = codings
                .first()
                .is_some_and(|outermost| compression::looks_like(outermost, bytes));
            if !is_still_coded {
                return Some(Vec::new());
            }
        }
        if self.has_unknown_header() {
            return None;
        }
        Some(codings)
    }

    /// The codings that the headers name and that this storage may leave on, outermost first.
    ///
    /// Headers list them in the order in which they were applied, so `Content-Encoding: gzip` with
    /// `Transfer-Encoding: chunked` gives `["chunked", "gzip"]`.
    fn codings_in_headers(self) -> Option<Vec<String>> {
        let content_codings = self.header("content-encoding");
        let transfer_codings = self
            .header("transfer-encoding")
            .filter(|_| self.storage == Storage::AsSent);

        let mut codings = Vec::new();
        for value in content_codings.chain(transfer_codings) {
            let list = match value.text() {
                Some(list) => list,
                // The body should be decoded already, so the header is not missed.
                None if self.storage == Storage::Decoded => continue,
                None => return None,
            };
            for coding in list.split(',') {
                let coding = coding.trim().to_ascii_lowercase();
                if !coding.is_empty() && coding != "identity" {
                    codings.push(coding);
                }
            }
        }
        codings.reverse();
        Some(codings)
    }

    /// The decoded length, if it can be had without inflating: gzip ends with it.
    pub(crate) fn stated_decoded_length(self) -> Option<u64> {
        let bytes = self.bytes()?;
        let codings = self.codings(&bytes)?;
        let codings: Vec<&str> = codings.iter().map(String::as_str).collect();
        match codings[..] {
            [] => Some(bytes.len() as u64),
            ["gzip"] => compression::stated_gzip_length(&bytes),
            ["chunked", "gzip"] => {
                compression::stated_gzip_length(&chunked::decode(&bytes).joined.bytes)
            }
            _ => None,
        }
    }

    /// Undoes the codings on `stored`, which are this body's bytes.
    pub(crate) fn undo_codings<'b>(self, stored: &'b [u8]) -> Unwrapped<'b> {
        let mut body = Unwrapped {
            bytes: stored.into(),
            codings: Vec::new(),
            problem: None,
            partial: Vec::new(),
            trailers: Vec::new(),
        };
        let codings = match self.codings(stored) {
            Some(codings) if codings.len() <= limits::CODINGS => codings,
            _ => {
                body.problem = Some(Problem::new("codings that are excluded or too many", 0));
                return body;
            }
        };

        // A failure does not end the loop: a determined reader could go on with what came out.
        for coding in codings {
            body.undo(coding);
        }
        if body.problem.is_none() {
            return body;
        }
        Unwrapped {
            partial: body.bytes.into_owned(),
            bytes: stored.into(),
            codings: Vec::new(),
            ..body
        }
    }
}

impl Unwrapped<'_> {
    /// Takes the outermost coding off `bytes`, as far as that goes.
    fn undo(&mut self, coding: String) {
        let Partial { bytes, problem } = if coding == "chunked" {
            let Dechunked { joined, rest } = chunked::decode(&self.bytes);
            // A tool that packs an archive again may join the chunks and leave the header.
            let has_no_chunks = joined.bytes.is_empty() && joined.problem.is_some();
            if has_no_chunks {
                return;
            }
            self.trailers = rest.to_vec();
            joined
        } else {
            compression::inflate(&coding, &self.bytes, limits::INFLATED_BYTES)
        };

        // If nothing came out, the next coding is tried on the same bytes.
        if problem.is_none() || !bytes.is_empty() {
            self.bytes = bytes.into();
        }
        // The first problem is kept, but the limit outranks it: the gate must learn of unseen data.
        let hit_limit = problem.as_ref().is_some_and(compression::is_too_large);
        if self.problem.is_none() || hit_limit {
            self.problem = problem;
        }
        self.codings.push(coding);
    }
}

/// Whether `value` is the gate's mark for something that held a declared value.
fn held_declared_value(value: Value<'_>) -> bool {
    matches!(value, Value::Redacted(mark) if mark.reason == Reason::ExplicitSensitiveValue)
}
