//! Lays a decoded body out for reading.
//!
//! A [`Payload`] goes in, and a [`Reading`] comes out. Each [`BodyDecoder`] says how well the body
//! suits it, and the best one that succeeds is used. Reading never fails: plain text or a hex dump
//! is the last resort.

mod decoder;
mod events;
mod forms;
mod graphql;
mod hex_dump;
#[cfg(feature = "std")]
mod image;
mod json;
mod jwt;
mod markup;
mod multipart;
mod plugins;

use core::cmp::Reverse;

use afterwire_base::limits;
use afterwire_base::prelude::*;

pub use self::decoder::{BodyDecoder, Fit, Payload, Rendering};
pub use self::forms::{form_fields, form_fields_and_files};
pub use self::json::indent;
pub use self::multipart::multipart_contents;
pub use self::plugins::Decoders;
use crate::layers::Problem;

/// Among those that fit equally well, the first is tried first.
static BUILT_IN: &[BuiltIn] = &[
    BuiltIn::new("graphql", graphql::fit, graphql::render),
    BuiltIn::new("jwt", jwt::fit, jwt::render),
    BuiltIn::new("ndjson", json::fit_lines, json::render_lines),
    BuiltIn::new("json", json::fit, json::render),
    BuiltIn::new("event-stream", events::fit, events::render),
    BuiltIn::new("form", forms::fit, forms::render),
    BuiltIn::new("multipart", multipart::fit, multipart::render),
    BuiltIn::new("html", markup::fit_html, markup::render_html),
    BuiltIn::new("xml", markup::fit_xml, markup::render_xml),
    #[cfg(feature = "std")]
    BuiltIn::new("image", image::fit, image::render),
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

/// Reads `payload` with the decoder that suits it best. The `extra` ones win a tie with those built
/// in.
pub fn read(payload: Payload<'_>, extra: &[&dyn BodyDecoder]) -> Reading {
    let mut problem = None;
    for (fit, decoder) in suitable_decoders(payload, extra) {
        match decoder.render(payload) {
            Ok(rendering) => {
                return Reading {
                    decoder: decoder.name().to_owned(),
                    rendering: Some(rendering),
                    problem,
                };
            }
            // Only a failure that contradicts the media type is worth reporting, and only the first.
            Err(failure) if fit == Fit::Declared && problem.is_none() => problem = failure,
            Err(_) => {}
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
            rendering: Some(Rendering::Text(hex_dump::render(payload.bytes))),
            problem,
        },
    }
}

/// The decoders that `payload` suits, best first. An empty body or a very large text suits none.
fn suitable_decoders<'d>(
    payload: Payload<'_>,
    extra: &[&'d dyn BodyDecoder],
) -> Vec<(Fit, &'d dyn BodyDecoder)> {
    let mut suitable = Vec::new();
    let text_length = payload.text.map_or(0, str::len);
    if text_length > limits::RENDERED_BYTES {
        return suitable;
    }

    let built_in = BUILT_IN.iter().map(|decoder| decoder as &dyn BodyDecoder);
    for decoder in extra.iter().copied().chain(built_in) {
        let fit = decoder.fit(payload);
        if fit != Fit::No && !payload.bytes.is_empty() {
            suitable.push((fit, decoder));
        }
    }
    // The sort is stable, so a tie keeps the order above.
    suitable.sort_by_key(|&(fit, _)| Reverse(fit));
    suitable
}

/// A decoder that is a name and two functions.
struct BuiltIn {
    name: &'static str,
    fit: fn(Payload<'_>) -> Fit,
    render: fn(Payload<'_>) -> Result<Rendering, Problem>,
}

impl BuiltIn {
    const fn new(
        name: &'static str,
        fit: fn(Payload<'_>) -> Fit,
        render: fn(Payload<'_>) -> Result<Rendering, Problem>,
    ) -> Self {
        Self { name, fit, render }
    }
}

impl BodyDecoder for BuiltIn {
    fn name(&self) -> &str {
        self.name
    }

    fn fit(&self, payload: Payload<'_>) -> Fit {
        (self.fit)(payload)
    }

    fn render(&self, payload: Payload<'_>) -> Result<Rendering, Option<Problem>> {
        (self.render)(payload).map_err(Some)
    }
}
