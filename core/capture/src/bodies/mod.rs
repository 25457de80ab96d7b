//! Lays a decoded body out for reading.
//!
//! A [`BodyDecoder`] says how well a body suits it, and renders it. The best one that succeeds is used; text or a
//! hex dump is the last resort.

mod binary;
mod forms;
mod json;
mod markup;
mod plugged;

use afterwire_base::limits;
use afterwire_base::prelude::*;
pub use forms::{form_fields, multipart_contents};
pub use json::indent;
pub use plugged::Decoders;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::layers::{MediaType, Problem, charset};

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

/// How well a body suits a decoder.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// Not at all.
    No,
    /// It looks like the format. If it then fails to decode, nobody is told.
    Guess,
    /// Its media type says so.
    Declared,
    /// It is a special case of what its media type says.
    Specific,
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
        let (Self::Text(text) | Self::Json(text)) = self;
        text
    }
}

/// One way to read bodies.
pub trait BodyDecoder {
    /// What it reads, in a word.
    fn name(&self) -> &str;

    /// How well `payload` suits it. This should be quick.
    fn fit(&self, payload: Payload<'_>) -> Fit;

    /// Renders a payload that suits it. A failure has no problem if the decoder has its own way to tell of it.
    fn render(&self, payload: Payload<'_>) -> Result<Rendering, Option<Problem>>;
}

/// A decoder that is two functions.
struct BuiltIn(
    &'static str,
    fn(Payload<'_>) -> Fit,
    fn(Payload<'_>) -> Result<Rendering, Problem>,
);

impl BodyDecoder for BuiltIn {
    fn name(&self) -> &str {
        self.0
    }

    fn fit(&self, payload: Payload<'_>) -> Fit {
        self.1(payload)
    }

    fn render(&self, payload: Payload<'_>) -> Result<Rendering, Option<Problem>> {
        self.2(payload).map_err(Some)
    }
}

/// Among those that fit equally well, the first is tried first.
static BUILT_IN: &[BuiltIn] = &[
    BuiltIn("graphql", json::fits_graphql, json::graphql),
    BuiltIn("jwt", json::fits_jwt, json::jwt),
    BuiltIn("ndjson", json::fits_lines, json::lines),
    BuiltIn("json", json::fits_json, json::json),
    BuiltIn("event-stream", json::fits_events, json::events),
    BuiltIn("form", forms::fits_form, forms::form),
    BuiltIn("multipart", forms::fits_multipart, forms::multipart),
    BuiltIn("html", markup::fits_html, markup::html),
    BuiltIn("xml", markup::fits_xml, markup::xml),
    #[cfg(feature = "std")]
    BuiltIn("image", binary::fits_image, binary::image),
];

/// How a body reads best.
pub struct Reading {
    /// The decoder's name.
    pub decoder: String,
    /// What it made. Plain text needs none.
    pub rendering: Option<Rendering>,
    /// Why the body is not what it was declared to be.
    pub problem: Option<Problem>,
}

/// Reads `payload` with the decoder that suits it best. The `extra` ones win a tie with those built in.
pub fn read(payload: Payload<'_>, extra: &[&dyn BodyDecoder]) -> Reading {
    let decoders = extra
        .iter()
        .copied()
        .chain(BUILT_IN.iter().map(|decoder| decoder as &dyn BodyDecoder));
    let is_large_text = payload
        .text
        .is_some_and(|text| text.len() > limits::RENDERED_BYTES);
    let mut suited: Vec<_> = decoders
        .filter(|_| !is_large_text)
        .map(|decoder| (decoder.fit(payload), decoder))
        .collect();
    suited.retain(|&(fit, _)| fit != Fit::No && !payload.bytes.is_empty());
    suited.sort_by_key(|&(fit, _)| core::cmp::Reverse(fit));
    let mut problem = None;
    for (fit, decoder) in suited {
        match decoder.render(payload) {
            Ok(rendering) => {
                return Reading {
                    decoder: decoder.name().to_owned(),
                    rendering: Some(rendering),
                    problem,
                };
            }
            Err(failure) => problem = problem.or(failure.filter(|_| fit == Fit::Declared)),
        }
    }
    match payload.text {
        Some(_) => Reading {
            decoder: "text".to_owned(),
            rendering: None,
            problem,
        },
        None => Reading {
            decoder: "hex".to_owned(),
            rendering: Some(Rendering::Text(binary::hex(payload.bytes))),
            problem,
        },
    }
}

/// How a part of another body reads, as text.
fn read_part(bytes: &[u8], media_type: &MediaType) -> String {
    let decoded = charset::decode(bytes, media_type);
    let text = decoded.as_ref().map(|decoded| &*decoded.text);
    let rendering = read(
        Payload {
            bytes,
            text,
            media_type,
        },
        &[],
    )
    .rendering;
    rendering
        .as_ref()
        .map(Rendering::text)
        .or(text)
        .unwrap_or_default()
        .to_owned()
}

fn fit_if(is_declared: bool, looks_like_it: bool) -> Fit {
    match (is_declared, looks_like_it) {
        (true, _) => Fit::Declared,
        (false, true) => Fit::Guess,
        (false, false) => Fit::No,
    }
}

impl<'p> Payload<'p> {
    fn as_text(self) -> Result<&'p str, Problem> {
        self.text.ok_or_else(|| {
            Problem::new(
                "binary data where text is declared",
                encoding_rs::Encoding::utf8_valid_up_to(self.bytes),
            )
        })
    }

    fn starts_with(self, starts: &[char]) -> bool {
        self.text
            .is_some_and(|text| text.trim_start().starts_with(starts))
    }
}
