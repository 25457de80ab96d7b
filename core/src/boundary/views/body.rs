//! One body or message payload, decoded and laid out for reading.

use afterwire_base::prelude::*;
use afterwire_base::wording;
use afterwire_capture::bodies::{self, Decoders, Payload, Rendering};
use afterwire_capture::exchange::{Content, Fields};
use afterwire_capture::layers::{MediaType, Problem, charset};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A body.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ShownBody {
    /// What there is of it.
    pub state: BodyState,
    /// The media type.
    pub mime_type: Option<String>,
    /// The length as stored.
    pub bytes: Option<u64>,
    /// The codings that were undone, outermost first.
    pub codings: Vec<String>,
    /// The length without them.
    pub decoded_bytes: Option<usize>,
    /// The character set that `text` was read in, if the capture has its bytes.
    pub charset: Option<String>,
    /// The body, if it is text.
    pub text: Option<String>,
    /// The body, if it is not.
    pub base64: Option<String>,
    /// What laid it out.
    pub decoder: Option<String>,
    /// The layout. Plain text has none.
    pub rendering: Option<Rendering>,
    /// Why it could not be decoded, or not all of it.
    pub problem: Option<Problem>,
    /// What else a reader should know.
    pub notes: Vec<String>,
}

/// What a capture has of a body.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BodyState {
    /// Nothing, which is not the same as an empty body.
    #[default]
    Unknown,
    /// The gate took it out.
    Excluded,
    /// It could not be decoded, and is given as stored.
    Stored,
    /// It is given without its codings.
    Decoded,
}

impl ShownBody {
    /// Lays `content` out as what `media_type` says it is.
    pub(super) fn of(
        content: Content<'_>,
        media_type: &MediaType,
        decoders: &Decoders<'_>,
    ) -> Self {
        match content {
            Content::Unknown => Self::default(),
            Content::Excluded => Self {
                state: BodyState::Excluded,
                ..Self::default()
            },
            Content::Opaque(text) => {
                let problem = Some(Problem::new(
                    "text that is not in the encoding it declares, or in an unknown one,",
                    0,
                ));
                Self {
                    state: BodyState::Stored,
                    text: Some(text.into_owned()),
                    problem,
                    ..Self::default()
                }
            }
            Content::Text(text) => {
                let laid_out = Self::laid_out(
                    Payload {
                        bytes: text.as_bytes(),
                        text: Some(&text),
                        media_type,
                    },
                    decoders,
                );
                Self {
                    text: Some(text.into_owned()),
                    ..laid_out
                }
            }
            Content::Bytes(bytes) => {
                let decoded = charset::decode(&bytes, media_type);
                let laid_out = Self::laid_out(
                    Payload {
                        bytes: &bytes,
                        text: decoded.as_ref().map(|decoded| &*decoded.text),
                        media_type,
                    },
                    decoders,
                );
                match decoded {
                    Some(charset::Decoded {
                        text,
                        charset,
                        problem,
                    }) => Self {
                        text: Some(text.into_owned()),
                        charset: Some(charset.to_owned()),
                        problem: problem.or(laid_out.problem),
                        ..laid_out
                    },
                    None => Self {
                        base64: Some(base64_simd::STANDARD.encode_to_string(&bytes)),
                        ..laid_out
                    },
                }
            }
        }
    }

    /// Keeps one form of the body, and of that `limit` characters from `offset` on. Says whether any were left out.
    pub(super) fn excerpt(&mut self, offset: u64, limit: u64) -> bool {
        // The layout of a text only repeats it. That of bytes says more than their base64 does.
        if self.text.as_ref().is_some_and(|text| !text.is_empty()) && self.notes.is_empty() {
            self.rendering = None;
        } else if self.rendering.is_some() && self.decoder.as_deref() != Some("hex") {
            (self.text, self.base64) = (None, None);
        } else {
            self.rendering = None;
        }
        let layout = self
            .rendering
            .as_mut()
            .map(|(Rendering::Text(text) | Rendering::Json(text))| text);
        let Some(whole) = layout.or(self.text.as_mut()).or(self.base64.as_mut()) else {
            return false;
        };
        let (length, end) = (whole.chars().count() as u64, offset.saturating_add(limit));
        let is_cut = offset > 0 || end < length;
        if is_cut {
            let (start, end) = (offset.min(length), end.min(length));
            *whole = whole
                .chars()
                .take(end as usize)
                .skip(start as usize)
                .collect();
            self.notes.push(format!(
                "These are characters {start} to {end} of {length}. Use body_offset for others."
            ));
        }
        is_cut
    }

    /// Shows the fields of a form whose text the capture lacks.
    pub(super) fn fall_back_on(&mut self, parameters: Fields<'_>) {
        let lines: Vec<_> = parameters
            .iter()
            .map(|field| {
                format!(
                    "{} = {}",
                    field.name.unwrap_or_default(),
                    field.value.unwrap_or_default()
                )
            })
            .collect();
        if !lines.is_empty()
            && self.state != BodyState::Excluded
            && self.decoded_bytes.unwrap_or(0) == 0
        {
            (self.decoder, self.rendering) = (
                Some("form".to_owned()),
                Some(Rendering::Text(lines.join("\n"))),
            );
            self.notes
                .push("The capture has the form's fields, and not the body itself.".to_owned());
        }
    }

    fn laid_out(payload: Payload<'_>, decoders: &Decoders<'_>) -> Self {
        let (
            bodies::Reading {
                decoder,
                rendering,
                problem,
            },
            notes,
        ) = decoders.read(payload);
        Self {
            state: BodyState::Decoded,
            decoded_bytes: Some(payload.bytes.len()),
            decoder: Some(decoder),
            rendering,
            problem,
            notes,
            ..Self::default()
        }
    }
}

impl ShownBody {
    /// Its media type, the type of its protobuf messages, its size, and how it is stored.
    pub fn facts(&self, message_type: Option<&str>) -> String {
        let stored = self.bytes.filter(|_| !self.codings.is_empty());
        let facts = [
            self.mime_type.clone(),
            message_type.map(str::to_owned),
            self.decoded_bytes.map(|bytes| wording::size(bytes as u64)),
            stored.map(|bytes| {
                format!(
                    "stored as {} of {}",
                    wording::size(bytes),
                    self.codings.join(", ")
                )
            }),
        ];
        Vec::from_iter(facts.into_iter().flatten()).join(" · ")
    }

    /// Its problem, as a sentence.
    pub fn complaint(&self) -> Option<String> {
        let lead = if self.state == BodyState::Stored {
            "Shown as stored"
        } else {
            "Not as declared"
        };
        self.problem
            .as_ref()
            .map(|problem| format!("{lead}: {problem}."))
    }
}
