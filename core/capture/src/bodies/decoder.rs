//! The interface that built-in decoders and plugins share.
//!
//! A [`Payload`] goes in. A decoder says how well it [`Fit`]s, and makes a [`Rendering`] of it. A
//! decoder never sees anything else of the record.

use afterwire_base::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::layers::{MediaType, Problem};

/// One way to read bodies.
pub trait BodyDecoder {
    /// What it reads, in a word.
    fn name(&self) -> &str;

    /// How well `payload` suits it. This should be quick.
    fn fit(&self, payload: Payload<'_>) -> Fit;

    /// Renders a payload that suits it. The error is `None` if the decoder reports its failures in
    /// some other way.
    fn render(&self, payload: Payload<'_>) -> Result<Rendering, Option<Problem>>;
}

/// A body with its codings undone. It has passed the gate.
#[derive(Clone, Copy)]
pub struct Payload<'p> {
    /// The bytes.
    pub bytes: &'p [u8],
    /// The same as text, unless they are binary.
    pub text: Option<&'p str>,
    /// What the message says they are. The essence is empty if it does not.
    pub media_type: &'p MediaType,
}

impl<'p> Payload<'p> {
    /// The text, for a decoder that cannot do without.
    pub(super) fn require_text(self) -> Result<&'p str, Problem> {
        self.text.ok_or_else(|| {
            let offset = encoding_rs::Encoding::utf8_valid_up_to(self.bytes);
            Problem::new("binary data where text is declared", offset)
        })
    }

    /// Whether it is text that starts with one of `characters`, after any white space.
    pub(super) fn starts_with_any(self, characters: &[char]) -> bool {
        self.text
            .is_some_and(|text| text.trim_start().starts_with(characters))
    }
}

/// How well a body suits a decoder, from worst to best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// Not at all.
    No,
    /// It looks like the format. If it then fails to decode, nobody is told.
    Guess,
    /// Its media type says so.
    Declared,
    /// It is a special case of what its media type says, as a GraphQL request is of JSON.
    Specific,
}

impl Fit {
    /// [`Fit::Declared`] if the media type names the decoder's format, and otherwise [`Fit::No`].
    pub(super) fn declared_if(is_declared: bool) -> Self {
        if is_declared {
            Self::Declared
        } else {
            Self::No
        }
    }

    /// The same fit, but at least a [`Fit::Guess`] if the content looks like the format.
    pub(super) fn or_guess_if(self, looks_like_format: bool) -> Self {
        if self == Self::No && looks_like_format {
            Self::Guess
        } else {
            self
        }
    }
}

/// What a decoder made of a body.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "syntax", content = "content", rename_all = "snake_case")]
pub enum Rendering {
    /// Lines of text.
    Text(String),
    /// A tree, as indented JSON text.
    Json(String),
}

impl Rendering {
    /// What to print.
    pub fn text(&self) -> &str {
        match self {
            Self::Text(text) | Self::Json(text) => text,
        }
    }
}
