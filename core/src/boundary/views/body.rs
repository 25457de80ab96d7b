//! One body, or the payload of one message, laid out for reading.
//!
//! Its content goes in, with any codings already undone, and a [`ShownBody`] comes out. That never fails: what cannot
//! be decoded is given as it is stored, with the reason.

use afterwire_base::prelude::*;
use afterwire_base::wording;
use afterwire_capture::bodies::{Decoders, Payload, Rendering};
use afterwire_capture::exchange::{Account, Body, Content, Fields, Gap};
use afterwire_capture::layers::{MediaType, Problem, charset};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A body, as text or base64, and as a decoder lays it out.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ShownBody {
    /// How much of it the capture has.
    #[serde(default)]
    pub account: BodyAccount,
    /// What is missing and why, as a sentence, if it is cut or unknown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missing: Option<String>,
    /// Its whole length in bytes, if it is cut and the capture says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub whole_bytes: Option<u64>,
    /// In what form it is given.
    pub state: BodyState,
    /// The media type.
    pub mime_type: Option<String>,
    /// Its length in bytes, as stored.
    pub bytes: Option<u64>,
    /// The codings that were undone, such as `gzip`, outermost first.
    pub codings: Vec<String>,
    /// Its length in bytes without those codings.
    pub decoded_bytes: Option<usize>,
    /// The character set that `text` was read in, if the capture has its bytes.
    pub charset: Option<String>,
    /// The body, if it is text.
    pub text: Option<String>,
    /// The body in base64, if it is not text.
    pub base64: Option<String>,
    /// The name of the decoder that laid it out, such as `form`.
    pub decoder: Option<String>,
    /// That decoder's layout. Plain text has none.
    pub rendering: Option<Rendering>,
    /// Why it could not be decoded, or not all of it.
    pub problem: Option<Problem>,
    /// What else a reader should know.
    pub notes: Vec<String>,
}

/// How much of a body a capture has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BodyAccount {
    /// The message had none.
    Absent,
    /// All of it, which may be no bytes.
    Whole,
    /// A part of it.
    Cut,
    /// Its bytes cannot be told.
    #[default]
    Unknown,
}

/// In what form a body is given.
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
    /// One line with its media type, the type of its protobuf messages, its size, and how it is stored.
    ///
    /// What is unknown is left out, and the rest is joined by ` · `.
    pub fn facts(&self, message_type: Option<&str>) -> String {
        let mut facts = Vec::new();
        facts.extend(self.mime_type.clone());
        facts.extend(message_type.map(str::to_owned));
        if let Some(decoded_bytes) = self.decoded_bytes {
            facts.push(wording::size(decoded_bytes as u64));
        }
        if let Some(stored_bytes) = self.bytes
            && !self.codings.is_empty()
        {
            let size = wording::size(stored_bytes);
            let codings = self.codings.join(", ");
            facts.push(format!("stored as {size} of {codings}"));
        }
        facts.join(" · ")
    }

    /// What is missing of it or else why it could not be decoded, as a sentence. `None` if all is well.
    pub fn complaint(&self) -> Option<String> {
        if self.missing.is_some() {
            return self.missing.clone();
        }
        let problem = self.problem.as_ref()?;
        let lead = if self.state == BodyState::Stored {
            "Shown as stored"
        } else {
            "Not as declared"
        };
        Some(format!("{lead}: {problem}."))
    }

    /// Lays `content` out as what `media_type` says it is. `mime_type`, `bytes` and `codings` are left for the caller.
    pub(crate) fn from_content(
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
            Content::Opaque(text) => Self::from_undecodable_text(text),
            Content::Text(text) => Self::from_text(text, media_type, decoders),
            Content::Bytes(bytes) => Self::from_bytes(&bytes, media_type, decoders),
        }
    }

    /// A body that is stored as text in an encoding that is not understood.
    fn from_undecodable_text(text: Cow<'_, str>) -> Self {
        const PROBLEM: &str = "text that is not in the encoding it declares, or in an unknown one,";
        Self {
            state: BodyState::Stored,
            text: Some(text.into_owned()),
            problem: Some(Problem::new(PROBLEM, 0)),
            ..Self::default()
        }
    }

    /// A body that the capture has as text.
    fn from_text(text: Cow<'_, str>, media_type: &MediaType, decoders: &Decoders<'_>) -> Self {
        let payload = Payload {
            bytes: text.as_bytes(),
            text: Some(&text),
            media_type,
        };
        let mut body = Self::lay_out(payload, decoders);
        body.text = Some(text.into_owned());
        body
    }

    /// A body that the capture has as bytes. It is given as text if it is some, and otherwise in base64.
    fn from_bytes(bytes: &[u8], media_type: &MediaType, decoders: &Decoders<'_>) -> Self {
        let decoded = charset::decode(bytes, media_type);
        let payload = Payload {
            bytes,
            text: decoded.as_ref().map(|decoded| &*decoded.text),
            media_type,
        };
        let mut body = Self::lay_out(payload, decoders);
        match decoded {
            Some(decoded) => {
                body.text = Some(decoded.text.into_owned());
                body.charset = Some(decoded.charset.to_owned());
                body.problem = decoded.problem.or(body.problem);
            }
            None => body.base64 = Some(base64_simd::STANDARD.encode_to_string(bytes)),
        }
        body
    }

    /// A body with what the best of the `decoders` makes of `payload`, and as yet without its text or base64.
    fn lay_out(payload: Payload<'_>, decoders: &Decoders<'_>) -> Self {
        let (reading, notes) = decoders.read(payload);
        Self {
            account: BodyAccount::Whole,
            state: BodyState::Decoded,
            decoded_bytes: Some(payload.bytes.len()),
            decoder: Some(reading.decoder),
            rendering: reading.rendering,
            problem: reading.problem,
            notes,
            ..Self::default()
        }
    }

    /// Adds the account of `body`, from whose content this was laid out.
    pub(super) fn account_for(&mut self, body: Body<'_>) {
        let account = body.account();
        self.missing = account
            .caveat()
            .map(|caveat| format!("The body is {caveat}."));
        match account {
            Account::Absent => self.account = BodyAccount::Absent,
            Account::Whole => self.account = BodyAccount::Whole,
            Account::Cut(cut) => {
                self.account = BodyAccount::Cut;
                self.whole_bytes = cut.whole_bytes;
                // A decoder that fails on a part of a body has found nothing more than that.
                if self.state != BodyState::Stored {
                    self.problem = Some(Problem::new("the body is cut", cut.kept_bytes as usize));
                }
            }
            Account::Unknown(gap) => {
                self.account = BodyAccount::Unknown;
                if self.state == BodyState::Decoded && !matches!(gap, Gap::Encoding | Gap::Charset)
                {
                    self.keep_only_layout();
                }
                if let Some(name) = body.side_file() {
                    self.notes.push(format!("Its file is {name}."));
                }
            }
        }
    }

    /// Takes away all that would pass for the body itself. What is left of it can still be read.
    fn keep_only_layout(&mut self) {
        let remains = self.text.take().filter(|text| !text.is_empty());
        let layout = self
            .rendering
            .take()
            .filter(|layout| !layout.text().is_empty());
        self.rendering = layout.or(remains.map(Rendering::Text));
        if self.rendering.is_none() {
            self.decoder = None;
        }
        self.state = BodyState::Unknown;
        self.bytes = None;
        self.decoded_bytes = None;
        self.charset = None;
        self.base64 = None;
        self.problem = None;
    }

    /// Replaces the layout with `text`, as the work of the decoder of that name.
    pub(super) fn set_rendering(&mut self, decoder: &str, text: String) {
        self.decoder = Some(decoder.to_owned());
        self.rendering = Some(Rendering::Text(text));
    }

    /// If the capture has no bytes of the body but has the `fields` of its form, lays those out in its place.
    pub(super) fn fall_back_on_form(&mut self, fields: Fields<'_>) {
        let has_bytes = self.decoded_bytes.is_some_and(|length| length > 0);
        if has_bytes || self.state == BodyState::Excluded {
            return;
        }
        let mut lines = Vec::new();
        for field in fields.iter() {
            let name = field.name.unwrap_or_default();
            let value = field.value.unwrap_or_default();
            lines.push(format!("{name} = {value}"));
        }
        if !lines.is_empty() {
            self.set_rendering("form", lines.join("\n"));
        }
    }

    /// Keeps one form of the body, and of that `limit` characters from `offset` on. Returns whether it was cut.
    pub(super) fn excerpt(&mut self, offset: u64, limit: u64) -> bool {
        let Some(text) = self.keep_one_form() else {
            return false;
        };
        let length = text.chars().count() as u64;
        let end = offset.saturating_add(limit).min(length);
        if offset == 0 && end == length {
            return false;
        }
        let start = offset.min(length);
        let characters = text.chars().take(end as usize).skip(start as usize);
        *text = characters.collect();
        self.notes.push(format!(
            "These are characters {start} to {end} of {length}. Use body_offset for others."
        ));
        true
    }

    /// Drops either the layout, or the text and the base64. Returns the form that is left, if the body has any.
    pub(crate) fn keep_one_form(&mut self) -> Option<&mut String> {
        // The layout of a text only repeats it, unless there are notes on it. The layout of bytes says more than their
        // base64 does, unless it is a hex dump.
        let has_text = self.text.as_ref().is_some_and(|text| !text.is_empty());
        let only_repeats_text = has_text && self.notes.is_empty();
        let is_hex_dump = self.decoder.as_deref() == Some("hex");
        if only_repeats_text || is_hex_dump {
            self.rendering = None;
        }
        match &mut self.rendering {
            Some(Rendering::Text(layout) | Rendering::Json(layout)) => {
                self.text = None;
                self.base64 = None;
                Some(layout)
            }
            None => self.text.as_mut().or(self.base64.as_mut()),
        }
    }
}
