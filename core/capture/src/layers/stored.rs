//! A body as a capture stores it, and the codings that are still on it.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Reason, Value};

use super::{Problem, chunked, compression};
use crate::layers::fields;

/// A body as its format stores it, with all that says how to read it.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub(crate) storage: Storage,
    pub value: Value<'a>,
    /// The names that lead to it from its message.
    pub path: &'static [&'static str],
    pub headers: Value<'a>,
    /// A HAR's `content` or `postData`.
    pub holder: Value<'a>,
}

/// Which of the codings that a message's headers name are still on its stored body.
#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    /// All of them, as in a Fiddler session.
    AsSent,
    /// Those of `Content-Encoding`, as in a mitmproxy flow.
    Dechunked,
    /// None, as in a HAR. Where the bytes show that the producer did not decode them, those of
    /// `Content-Encoding` are undone all the same.
    Decoded,
}

/// A body with its codings undone or, if one of them fails, as stored.
pub struct Unwrapped<'b> {
    pub bytes: Cow<'b, [u8]>,
    /// The codings that were undone, outermost first.
    pub codings: Vec<String>,
    pub problem: Option<Problem>,
    /// If a coding failed, what could be got out all the same.
    pub partial: Vec<u8>,
    /// What followed the chunks.
    pub trailers: Vec<u8>,
}

impl<'a> Stored<'a> {
    /// A body that is a member of its message, beside `headers`.
    #[inline]
    pub fn member(message: Value<'a>, path: &'static [&'static str; 1], storage: Storage) -> Self {
        Self {
            storage,
            value: message.get(path[0]),
            path,
            headers: message.get_or_hidden("headers"),
            holder: Value::Null,
        }
    }

    /// The media type that a HAR notes apart from the headers.
    #[inline]
    pub fn noted_type(self) -> Value<'a> {
        self.holder.get_or_hidden("mimeType")
    }

    /// That, and each that the headers give.
    #[inline]
    pub fn declared_types(self) -> impl Iterator<Item = Value<'a>> {
        [self.noted_type()]
            .into_iter()
            .chain(self.header("content-type"))
    }

    /// Whether the body is text in an encoding that is declared, or excluded, and so is not the body itself.
    pub fn is_opaque(self) -> bool {
        matches!(self.value, Value::Text(_)) && !self.holder.get_or_hidden("encoding").is_null()
    }

    /// The bytes, where the capture establishes them.
    pub fn exact_bytes(self) -> Option<Cow<'a, [u8]>> {
        match self.value {
            Value::Bytes(bytes) => Some(bytes.into()),
            Value::Encoded(encoded) => Some(encoded.bytes()),
            _ => None,
        }
    }

    /// Those, or the bytes of base64 that is not canonical or is in a request, which HAR does not define.
    pub fn bytes(self) -> Option<Cow<'a, [u8]>> {
        self.exact_bytes().or_else(|| {
            let text = self
                .value
                .text()
                .filter(|_| self.holder.get("encoding").is_text("base64"))?;
            base64_simd::forgiving_decode_to_vec(text.as_bytes())
                .ok()
                .map(Cow::Owned)
        })
    }

    /// The value of each header of that name.
    #[inline]
    pub fn header(self, name: &str) -> impl Iterator<Item = Value<'a>> {
        let is_named = move |own: Value<'_>| match own {
            Value::Text(own) => own.len() == name.len() && own.get().eq_ignore_ascii_case(name),
            Value::Bytes(own) => own.eq_ignore_ascii_case(name.as_bytes()),
            _ => false,
        };
        let values = fields::each(self.headers).filter(move |&(own, _)| is_named(own));
        values.flat_map(|(_, value)| {
            value
                .items()
                .iter()
                .copied()
                .chain((!matches!(value, Value::Array(_))).then_some(value))
        })
    }

    /// Whether a declared value has cost a header its name, so that it could be any.
    pub fn has_unknown_header(self) -> bool {
        let is_hidden = |value: Value<'_>| matches!(value, Value::Redacted(mark) if mark.reason == Reason::ExplicitSensitiveValue);
        is_hidden(self.headers)
            || self
                .headers
                .items()
                .iter()
                .any(|&field| is_hidden(field.get_or_hidden("name")) || is_hidden(field.at(0)))
    }

    /// How the frames of a gRPC body are compressed.
    pub fn grpc_encoding(self) -> Option<String> {
        Some(
            self.header("grpc-encoding")
                .next()?
                .text()?
                .trim()
                .to_ascii_lowercase(),
        )
    }

    /// Only Fiddler stores a body with its transfer coding.
    pub fn may_be_chunked(self) -> bool {
        self.storage == Storage::AsSent && self.header("transfer-encoding").next().is_some()
    }

    /// The codings on `bytes`, outermost first, or `None` if a header that would say is excluded.
    pub fn codings(self, bytes: &[u8]) -> Option<Vec<String>> {
        if bytes.is_empty() {
            return Some(Vec::new());
        }
        let mut codings = Vec::new();
        for value in self.header("content-encoding").chain(
            self.header("transfer-encoding")
                .filter(|_| self.storage == Storage::AsSent),
        ) {
            let value = value
                .text()
                .or((self.storage == Storage::Decoded).then(Cow::default))?;
            codings.extend(
                value
                    .split(',')
                    .map(|coding| coding.trim().to_ascii_lowercase()),
            );
        }
        codings.retain(|coding| !coding.is_empty() && coding != "identity");
        codings.reverse();
        // A HAR is meant to hold decoded bodies under their original headers. Some producers do not decode.
        if self.storage == Storage::Decoded
            && !codings
                .first()
                .is_some_and(|coding| compression::is_in(coding, bytes))
        {
            return Some(Vec::new());
        }
        (!self.has_unknown_header()).then_some(codings)
    }

    /// Undoes the codings on `stored`, which are this body's bytes.
    pub fn unwrap<'b>(self, stored: &'b [u8]) -> Unwrapped<'b> {
        let mut body = Unwrapped {
            bytes: stored.into(),
            codings: Vec::new(),
            problem: None,
            partial: Vec::new(),
            trailers: Vec::new(),
        };
        let codings = self
            .codings(stored)
            .filter(|codings| codings.len() <= limits::CODINGS);
        let Some(codings) = codings else {
            return Unwrapped {
                problem: Some(Problem::new("codings that are excluded or too many", 0)),
                ..body
            };
        };
        for coding in codings {
            let layer = if coding == "chunked" {
                let (joined, rest) = chunked::decode(&body.bytes);
                // A tool that packs an archive again may join the chunks and leave the header.
                if joined.bytes.is_empty() && joined.problem.is_some() {
                    continue;
                }
                body.trailers = rest.to_vec();
                joined
            } else {
                compression::inflate(&coding, &body.bytes, limits::INFLATED_BYTES)
            };
            // The rest is still undone as far as it goes, since a determined reader could do the same.
            if layer.problem.is_none() || !layer.bytes.is_empty() {
                body.bytes = layer.bytes.into();
            }
            body.problem = if layer
                .problem
                .as_ref()
                .is_some_and(compression::is_too_large)
            {
                layer.problem
            } else {
                body.problem.or(layer.problem)
            };
            body.codings.push(coding);
        }
        match body.problem {
            Some(_) => Unwrapped {
                partial: body.bytes.into_owned(),
                bytes: stored.into(),
                codings: Vec::new(),
                ..body
            },
            None => body,
        }
    }
}
