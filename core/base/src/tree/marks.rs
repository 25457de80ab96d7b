//! What a tree knows beyond JSON: which strings stand for bytes, and where something was taken out.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Arena, Text, Value};
use crate::prelude::*;

/// What stands for an excluded value where there must be text. A placeholder is this, a hyphen and a number.
pub const MARKER: &str = "REDACTED";

/// Defines an enum whose variants have fixed names in Evidence.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            /// The name in Evidence.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            pub fn named(name: $crate::tree::Value<'_>) -> Option<Self> {
                [$(Self::$variant),*].into_iter().find(|variant| name.is_text(variant.name()))
            }
        }
    };
}
pub(super) use named;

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
        /// Likewise, for the name of the member that the pointer leads to.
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
    /// The archive member that the string names. Without one, the string is canonical base64.
    attached: Option<&'a [u8]>,
}

impl<'a> Encoded<'a> {
    pub fn base64(arena: &'a Arena, text: Text<'a>) -> Value<'a> {
        Value::Encoded(arena.alloc(Self {
            text,
            attached: None,
        }))
    }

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
        let decoded = || {
            base64_simd::STANDARD
                .decode_to_vec(&*self.text.get())
                .unwrap_or_default()
                .into()
        };
        self.attached.map_or_else(decoded, Cow::Borrowed)
    }

    /// How many bytes there are, without decoding them.
    pub fn byte_count(&self) -> usize {
        let decoded = || {
            base64_simd::STANDARD
                .decoded_length(self.text.get().as_bytes())
                .unwrap_or_default()
        };
        self.attached.map_or_else(decoded, <[u8]>::len)
    }
}

/// A place where the gate took something out. It never holds what was taken.
#[derive(Debug, Clone, Copy)]
pub struct Redacted<'a> {
    /// Why.
    pub reason: Reason,
    /// How much.
    pub scope: Scope,
    /// The text that is left: a URL without its userinfo, or a value with placeholders.
    pub remains: Option<&'a str>,
    /// Whether what was taken out is userinfo.
    pub is_cut: bool,
    /// Set if the value had bytes, which are gone with their digest.
    pub representation: Option<Representation>,
    /// What kind of credential it was.
    pub credential: Option<Credential<&'a str>>,
    /// For a body, the part of it that held no credential. Evidence has none of this.
    pub remainder: Option<&'a Remainder<'a>>,
}

/// A body without the trailers that held a credential.
#[derive(Debug)]
pub struct Remainder<'a> {
    /// What came before them, with its codings undone.
    pub payload: &'a [u8],
    /// Whether that is gRPC frames.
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
            _ => None,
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

    /// What is left or, for a format that has no null, what stands for it.
    pub fn spelled(&self) -> Cow<'a, str> {
        self.remains.map_or_else(
            || Credential::stand_in(self.credential).into(),
            Cow::Borrowed,
        )
    }

    pub fn value(self, arena: &'a Arena) -> Value<'a> {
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
    /// A value of that kind, with nothing in it.
    pub fn stand_in(credential: Option<Self>) -> String {
        match credential {
            Some(Self::Scheme(scheme)) => format!("{scheme} {MARKER}"),
            Some(Self::CookieNames(names)) => {
                format!("{}={MARKER}", names.replace("; ", &format!("={MARKER}; ")))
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

    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Credential<U> {
        match self {
            Self::Scheme(scheme) => Credential::Scheme(convert(scheme)),
            Self::CookieNames(names) => Credential::CookieNames(convert(names)),
        }
    }
}
