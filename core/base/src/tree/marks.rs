//! What a tree knows beyond JSON: which strings stand for bytes, and where the redaction gate took
//! something out.
//!
//! Invariant: a redaction mark never holds what was taken out.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::named::named;
use super::{Arena, Text, Value};
use crate::prelude::*;

/// What stands for an excluded value where there must be text. Placeholders add a number to it, as
/// in `REDACTED-1`.
pub const MARKER: &str = "REDACTED";

named! {
    /// How the capture held the bytes of a binary field.
    Representation {
        /// As bytes.
        ProducerBytes = "producer-bytes",
        /// As the base64 text of a HAR's `content`.
        HarBase64 = "har-base64-content",
        /// As a member of its archive, which the string names.
        ArchiveMember = "archive-member",
        /// As a string with a lone surrogate. The bytes are its code units, not a body.
        Utf16 = "utf-16le",
        /// As a member's name with a lone surrogate. The bytes are the code units of that name.
        Utf16Name = "utf-16le-property-name",
    }
}

named! {
    /// Why something was taken out.
    Reason {
        /// It stood where transport credentials stand.
        TransportCredential = "transport-credential",
        /// It held a value that the caller declared sensitive.
        ExplicitSensitiveValue = "explicit-sensitive-value",
    }
}

/// How much was taken out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// The value, or part of it.
    Value,
    /// The whole member, name included.
    PropertyName,
}

/// A string that stands for bytes.
#[derive(Debug)]
pub struct Encoded<'a> {
    /// The string as reported.
    pub text: Text<'a>,
    /// The bytes of the archive member that `text` names. Without them, `text` is canonical base64.
    attached: Option<&'a [u8]>,
}

impl<'a> Encoded<'a> {
    /// Marks `text` as the base64 of some bytes. It must be canonical base64.
    pub fn base64(arena: &'a Arena, text: Text<'a>) -> Value<'a> {
        Value::Encoded(arena.alloc(Self {
            text,
            attached: None,
        }))
    }

    /// Marks `name` as the name of an archive member that holds `bytes`.
    pub fn attached(arena: &'a Arena, name: Text<'a>, bytes: &'a [u8]) -> Value<'a> {
        Value::Encoded(arena.alloc(Self {
            text: name,
            attached: Some(bytes),
        }))
    }

    /// How the string stands for the bytes.
    pub fn representation(&self) -> Representation {
        if self.attached.is_some() {
            Representation::ArchiveMember
        } else {
            Representation::HarBase64
        }
    }

    /// The bytes.
    pub fn bytes(&self) -> Cow<'a, [u8]> {
        if let Some(bytes) = self.attached {
            return Cow::Borrowed(bytes);
        }
        let decoded = base64_simd::STANDARD.decode_to_vec(&*self.text.get());
        Cow::Owned(decoded.unwrap_or_default())
    }

    /// How many bytes there are, without decoding them.
    pub fn byte_count(&self) -> usize {
        if let Some(bytes) = self.attached {
            return bytes.len();
        }
        base64_simd::STANDARD
            .decoded_length(self.text.get().as_bytes())
            .unwrap_or_default()
    }
}

/// A place where the gate took something out. It never holds what was taken.
#[derive(Debug, Clone, Copy)]
pub struct Redacted<'a> {
    /// Why it was taken out.
    pub reason: Reason,
    /// Whether the name of its member was taken out too.
    pub scope: Scope,
    /// The text that is left: a URL without its userinfo, or a value with placeholders.
    pub remains: Option<&'a str>,
    /// Whether what was taken out is a URL's userinfo.
    pub is_cut: bool,
    /// How the capture held the value, if it was binary. Neither its bytes nor their digest are
    /// kept.
    pub representation: Option<Representation>,
    /// What kind of credential it was.
    pub credential: Option<Credential<&'a str>>,
    /// For a body, the part of it that held no credential. Evidence has none of this.
    pub remainder: Option<&'a Remainder<'a>>,
}

/// A body without the trailers that held a credential.
#[derive(Debug)]
pub struct Remainder<'a> {
    /// The part of the body before the trailers, with its codings undone.
    pub payload: &'a [u8],
    /// Whether the payload is gRPC frames.
    pub is_framed: bool,
    /// What the gate left of the trailer fields.
    pub trailers: Value<'a>,
}

impl<'a> Redacted<'a> {
    /// The mark for excluding all of `value`.
    pub fn whole(value: Value<'a>, reason: Reason) -> Self {
        let representation = match value {
            Value::Bytes(_) => Some(Representation::ProducerBytes),
            Value::Encoded(encoded) => Some(encoded.representation()),
            Value::Redacted(earlier) => earlier.representation,
            Value::Null
            | Value::Bool(_)
            | Value::Number(_)
            | Value::Text(_)
            | Value::Array(_)
            | Value::Object(_) => None,
        };
        Self {
            reason,
            scope: Scope::Value,
            remains: None,
            is_cut: false,
            representation,
            credential: None,
            remainder: None,
        }
    }

    /// The text to write where a format has no null: what remains, or else a dummy such as
    /// `Bearer REDACTED`.
    pub fn replacement_text(&self) -> Cow<'a, str> {
        match self.remains {
            Some(remains) => Cow::Borrowed(remains),
            None => Cow::Owned(Credential::dummy_value(self.credential)),
        }
    }

    /// The mark as a value of the tree, stored in the arena.
    pub fn into_value(self, arena: &'a Arena) -> Value<'a> {
        Value::Redacted(arena.alloc(self))
    }
}

/// The part of a credential that is no secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Credential<T> {
    /// A well-known authorization scheme, such as `Bearer`.
    Scheme(T),
    /// The names of the cookies, joined by `; `.
    CookieNames(T),
}

impl Credential<&str> {
    /// A dummy in the shape of the credential: `Bearer REDACTED`, `a=REDACTED; b=REDACTED`, or just
    /// `REDACTED` if its kind is not known.
    pub fn dummy_value(credential: Option<Self>) -> String {
        match credential {
            Some(Self::Scheme(scheme)) => format!("{scheme} {MARKER}"),
            Some(Self::CookieNames(names)) => {
                let all_but_last_value = names.replace("; ", &format!("={MARKER}; "));
                format!("{all_but_last_value}={MARKER}")
            }
            None => MARKER.to_owned(),
        }
    }
}

impl<T> Credential<T> {
    /// The scheme or the names.
    pub fn text(&self) -> &T {
        let (Self::Scheme(text) | Self::CookieNames(text)) = self;
        text
    }

    /// The same kind of credential, with its text converted.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Credential<U> {
        match self {
            Self::Scheme(scheme) => Credential::Scheme(convert(scheme)),
            Self::CookieNames(names) => Credential::CookieNames(convert(names)),
        }
    }
}
