//! A request or a response, decoded for reading.
//!
//! One message of an exchange goes in. Out comes a [`ShownMessage`], whose body has its codings undone and its protobuf
//! messages and trailers read. Nothing is redacted here, since the gate has seen all of it.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::Credential;
use afterwire_capture::bodies::{self, Decoders};
use afterwire_capture::exchange::{Account, Exchange, Fields, Gap, Message, Trailers};
use afterwire_capture::layers::{MediaType, field_lines};
use afterwire_capture::protobuf::{self, LoadedOptions, Messages};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::body::{BodyState, ShownBody};

/// The decoder of a gRPC or Connect body whose messages are JSON.
const JSON_FRAMES: &str = "json-frames";

/// A request or a response.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ShownMessage<'a> {
    /// The protocol version.
    pub http_version: Option<Cow<'a, str>>,
    /// The header fields.
    pub headers: Vec<ShownField<'a>>,
    /// Cookies that the producer listed apart from the headers.
    pub cookies: Vec<ShownField<'a>>,
    /// The body.
    pub body: ShownBody,
    /// The protobuf, gRPC or Connect messages in the body, as JSON, if it is of that kind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub messages: Option<Vec<Box<RawValue>>>,
    /// The type of those messages. Without one they are a guess, keyed by field number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message_type: Option<String>,
    /// The trailer fields, also those that were inside the body.
    pub trailers: Vec<ShownField<'a>>,
}

/// A header, a trailer or a cookie.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ShownField<'a> {
    /// The name, unless it is excluded.
    pub name: Option<Cow<'a, str>>,
    /// The value, unless it is excluded.
    pub value: Option<Cow<'a, str>>,
    /// Whether something was taken out of the value.
    #[serde(default, skip_serializing_if = "core::ops::Not::not")]
    pub redacted: bool,
    /// What kind of credential the value was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credential: Option<Credential<Cow<'a, str>>>,
}

impl ShownField<'_> {
    /// What stands for a name or a value that was taken out whole.
    pub const REDACTED: &'static str = "[redacted]";

    /// Says what was taken out of its value, as in `[redacted: Bearer]`. Empty if nothing was.
    pub fn redaction_mark(&self) -> String {
        if !self.redacted {
            return String::new();
        }
        match &self.credential {
            Some(Credential::Scheme(scheme)) => format!("[redacted: {scheme}]"),
            Some(Credential::CookieNames(names)) => format!("[redacted: {names}]"),
            // A redacted value that is still there is a URL without its `user:password@`.
            None if self.value.is_some() => " [userinfo redacted]".to_owned(),
            None => Self::REDACTED.to_owned(),
        }
    }
}

impl<'a> ShownMessage<'a> {
    /// Decodes `message`, which is the request or the response of `exchange`.
    ///
    /// A protobuf body is read as `reading` says, and `decoders` lay out any other.
    pub(super) fn new(
        message: &Message<'a>,
        exchange: &Exchange<'a>,
        reading: LoadedOptions<'_>,
        decoders: &Decoders<'_>,
    ) -> Self {
        let decoded = message.body.decode();
        let read_messages = || protobuf::read_messages(reading, exchange, message.body, &decoded);
        let protobuf = match message.body.account() {
            // Messages in JSON can still be found where only their lengths are lost.
            Account::Unknown(Gap::Garbled) => {
                let messages = read_messages().unwrap_or_default();
                Ok(messages.filter(|messages| messages.is_json))
            }
            // The empty text in the place of a lost body would read as one empty message.
            Account::Unknown(_) => Ok(None),
            Account::Absent | Account::Whole | Account::Cut(_) => read_messages(),
        };

        let mime_type = message.body.mime_type().map(Cow::into_owned);
        // Bytes that are still in a coding are not what the type says.
        let media_type = match &mime_type {
            Some(mime_type) if decoded.problem.is_none() => MediaType::parse(mime_type),
            _ => MediaType::default(),
        };
        let mut body = ShownBody::from_content(decoded.content, &media_type, decoders);
        body.mime_type = mime_type;
        body.bytes = message.body.byte_count();
        body.codings = decoded.codings;
        if decoded.problem.is_some() {
            body.state = BodyState::Stored;
            body.problem = decoded.problem;
        }
        body.fall_back_on_form(message.body.parameters());

        let mut shown = Self {
            http_version: message.version.clone(),
            headers: show_fields(message.headers),
            cookies: show_fields(message.cookies),
            body,
            messages: None,
            message_type: None,
            trailers: show_fields(message.trailers),
        };
        match protobuf {
            Ok(Some(messages)) => shown.add_protobuf(messages),
            Ok(None) => {}
            Err(note) => shown.body.notes.push(note),
        }
        shown.add_body_trailers(decoded.trailers);
        shown.body.account_for(message.body);
        shown
    }

    /// Whether its body has messages that a protobuf schema could name.
    pub fn is_protobuf(&self) -> bool {
        self.messages.is_some() && self.body.decoder.as_deref() != Some(JSON_FRAMES)
    }

    /// Adds the protobuf messages that were read from the body, and makes them its layout.
    fn add_protobuf(&mut self, protobuf: Messages) {
        let is_guess = protobuf.message_type.is_none() && !protobuf.is_json;
        let has_fields = protobuf.messages.iter().any(|message| message != "{}");
        // If reading failed before any field, the layout of the bytes says more.
        if has_fields || protobuf.problem.is_none() {
            let messages = protobuf.messages.iter();
            let indented: Vec<_> = messages.map(|message| bodies::indent(message)).collect();
            let decoder = if protobuf.is_json {
                JSON_FRAMES
            } else if is_guess {
                "protobuf-guess"
            } else {
                "protobuf"
            };
            self.body.set_rendering(decoder, indented.join("\n"));
        }
        if is_guess && !protobuf.messages.is_empty() {
            let note = "This is a guess. Without a schema, names and types are unknown.";
            self.body.notes.push(note.to_owned());
        }
        self.body.problem = protobuf.problem;
        self.body.notes.extend(protobuf.notes);

        let texts = protobuf.messages.into_iter();
        let messages = texts.filter_map(|text| RawValue::from_string(text).ok());
        self.messages = Some(messages.collect());
        self.message_type = protobuf.message_type;
        self.add_trailer_block(&protobuf.trailers.unwrap_or_default());
    }

    /// Adds the trailers that came after the body's chunks, or that the gate took out of the body.
    fn add_body_trailers(&mut self, trailers: Trailers<'a>) {
        match trailers {
            Trailers::Block(block) => self.add_trailer_block(&block),
            Trailers::Apart { fields, .. } => {
                self.trailers.extend(show_fields(fields));
                let note = "Its trailers held a credential, and were taken out of it.";
                self.body.notes.push(note.to_owned());
            }
        }
    }

    /// Adds the trailers in a `block` of `name: value` lines. The gate has seen them in the body, and let them pass.
    fn add_trailer_block(&mut self, block: &[u8]) {
        let to_text = |bytes| Cow::Owned(String::from_utf8_lossy(bytes).into_owned());
        for (name, value) in field_lines(block).flatten().take(limits::TRAILER_FIELDS) {
            self.trailers.push(ShownField {
                name: Some(to_text(name)),
                value: Some(to_text(value)),
                redacted: false,
                credential: None,
            });
        }
    }
}

fn show_fields(fields: Fields<'_>) -> Vec<ShownField<'_>> {
    let shown = fields.iter().map(|field| ShownField {
        name: field.name,
        value: field.value,
        redacted: field.is_redacted,
        credential: field
            .credential
            .map(|credential| credential.map(Cow::Borrowed)),
    });
    shown.collect()
}
