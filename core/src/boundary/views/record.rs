//! One record, with its bodies decoded.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Credential};
use afterwire_base::{json, limits};
use afterwire_capture::bodies::{self, Decoders, Rendering};
use afterwire_capture::exchange::{
    Content, Conversation, Datagram, DatagramKind, Decoded, Exchange, Fields, Message, Side,
    Trailers,
};
use afterwire_capture::layers::{MediaType, field_lines};
use afterwire_capture::protobuf::{self, Messages, Options, Reading};
use afterwire_capture::redaction::Record;
use afterwire_capture::scanning::Location;
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::body::{BodyState, ShownBody};
use super::page::Coverage;
use super::{Derivation, Derive, Row};

/// One record with its headers, and its bodies decoded.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RecordView {
    /// Which.
    pub ordinal: u64,
    /// The most characters to give of each body or message.
    #[serde(default = "super::page::default_limit::<16384>")]
    pub body_limit: u64,
    /// How many characters of each to skip.
    #[serde(default)]
    pub body_offset: u64,
    /// How many WebSocket messages to skip.
    #[serde(default)]
    pub offset: u64,
    /// The most of those to give.
    #[serde(default = "super::page::default_limit::<50>")]
    pub limit: u64,
}

impl Derive for RecordView {
    fn write(&self, mut derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        source.allow_decoding()?;
        let (parent, mut record, mut coverage) =
            (derivation.parent, String::new(), Coverage::new(0, 0, 0));
        let decoders = Decoders::of(source.world);
        let found = source.read(self.ordinal, &mut |own| {
            let mut shown = Shown::of(
                own,
                Reading {
                    options: &Options::default(),
                    schema: None,
                },
                &decoders,
            );
            for message in [&mut shown.request, &mut shown.response]
                .into_iter()
                .flatten()
            {
                if message.body.excerpt(self.body_offset, self.body_limit) {
                    message.messages = None;
                }
            }
            coverage = Coverage::new(self.offset, self.limit, shown.messages.len() as u64);
            shown.messages = coverage.of(shown.messages.into_iter()).collect();
            for message in &mut shown.messages {
                message.payload.excerpt(self.body_offset, self.body_limit);
            }
            record = json::serialize(&shown);
            Ok(())
        });
        found.map_err(|error| error.blaming("view.ordinal"))?;
        derivation.plugins = decoders.used();
        let arena = Arena::new();
        let record = json::parse(&record, &arena, limits::EVIDENCE_NESTING)?;
        derivation.write(|result| {
            result.member("artifact", &parent.facts.artifact)?;
            result.member("coverage", &coverage)?;
            result.member("kind", &"record")?;
            result.member("parent_evidence_id", &parent.id)?;
            result.tree("record", record)
        })
    }
}

/// One record with its messages.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Shown<'a> {
    /// The headline.
    #[serde(flatten)]
    pub row: Row<'a>,
    /// Where the record is in its file.
    pub location: Location,
    /// The reason phrase.
    pub reason: Option<Cow<'a, str>>,
    /// The address of the server.
    pub server: Option<Cow<'a, str>>,
    /// Why the exchange failed, in the producer's words.
    pub error: Option<Cow<'a, str>>,
    /// The name and the milliseconds of each measured phase.
    pub phases: Vec<(Cow<'a, str>, f64)>,
    /// What was sent.
    pub request: Option<ShownMessage<'a>>,
    /// What came back.
    pub response: Option<ShownMessage<'a>>,
    /// The messages of a WebSocket, or of a TCP or UDP flow.
    pub messages: Vec<ShownDatagram<'a>>,
    /// The producer's own fields, for a record that has none of those three.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reported: Option<Box<RawValue>>,
    /// What the record does not establish.
    pub limitations: Vec<Cow<'a, str>>,
}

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
    /// The protobuf messages in the body, if it is of that kind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub messages: Option<Vec<Box<RawValue>>>,
    /// Their type. Without one they are a guess, keyed by field number.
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

/// A message of a WebSocket, or of a TCP or UDP flow.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ShownDatagram<'a> {
    /// `sent` by the client, or `received` by it.
    pub direction: Cow<'a, str>,
    /// When.
    pub time: Option<Cow<'a, str>>,
    /// What kind.
    pub kind: DatagramKind,
    /// The payload.
    pub payload: ShownBody,
}

impl<'a> Shown<'a> {
    pub(crate) fn of(record: &Record<'a>, reading: Reading<'_>, decoders: &Decoders<'_>) -> Self {
        let (exchange, conversation) = (
            Exchange::of(record).unwrap_or_default(),
            Conversation::of(record),
        );
        let shown = |own: &Message<'a>| message(own, &exchange, reading, decoders);
        let (request, response) = (
            exchange.request.as_ref().map(shown),
            exchange.response.as_ref().map(shown),
        );
        let more = (conversation.messages.len() > limits::SHOWN_MESSAGES).then(|| {
            format!(
                "Only the first {} messages are shown.",
                limits::SHOWN_MESSAGES
            )
            .into()
        });
        let is_bare = request.is_none() && response.is_none() && conversation.messages.is_empty();
        let cut = conversation
            .problem
            .map(|problem| format!("Not all WebSocket messages could be read: {problem}.").into());
        Self {
            row: Row::of(record),
            location: record.location.clone(),
            phases: exchange
                .phases()
                .map(|(name, milliseconds)| (name.into(), milliseconds))
                .collect(),
            reason: exchange.reason,
            server: exchange.server,
            error: exchange.error,
            request,
            response,
            messages: conversation
                .messages
                .into_iter()
                .take(limits::SHOWN_MESSAGES)
                .map(|own| datagram(own, decoders))
                .collect(),
            reported: is_bare
                .then(|| RawValue::from_string(json::to_exact_string(record.reported)).ok())
                .flatten(),
            limitations: record
                .limitations
                .iter()
                .cloned()
                .chain(cut)
                .chain(more)
                .collect(),
        }
    }
}

fn message<'a>(
    message: &Message<'a>,
    exchange: &Exchange<'a>,
    reading: Reading<'_>,
    decoders: &Decoders<'_>,
) -> ShownMessage<'a> {
    let decoded = message.body.decode();
    let protobuf = protobuf::read_messages(reading, exchange, message.body, &decoded);
    let Decoded {
        content,
        codings,
        problem,
        trailers,
    } = decoded;
    let mime_type = message.body.mime_type().map(Cow::into_owned);
    // Bytes that are still in a coding are not what the type says.
    let media_type = mime_type
        .as_deref()
        .filter(|_| problem.is_none())
        .map(MediaType::parse)
        .unwrap_or_default();
    let mut body = ShownBody {
        mime_type,
        bytes: message.body.byte_count(),
        codings,
        ..ShownBody::of(content, &media_type, decoders)
    };
    if problem.is_some() {
        (body.state, body.problem) = (BodyState::Stored, problem);
    }
    body.fall_back_on(message.body.parameters());

    let mut shown = ShownMessage {
        http_version: message.version.clone(),
        headers: fields(message.headers),
        cookies: fields(message.cookies),
        body,
        messages: None,
        message_type: None,
        trailers: fields(message.trailers),
    };
    match protobuf {
        Ok(Some(messages)) => shown.add_protobuf(messages),
        Ok(None) => {}
        Err(note) => shown.body.notes.push(note),
    }
    match trailers {
        Trailers::Block(block) => shown.add_trailers(&block),
        Trailers::Apart { fields: own, .. } => {
            shown.trailers.extend(fields(own));
            shown
                .body
                .notes
                .push("Its trailers held a credential, and were taken out of it.".to_owned());
        }
    }
    shown
}

impl ShownMessage<'_> {
    fn add_protobuf(
        &mut self,
        Messages {
            messages,
            message_type,
            trailers,
            problem,
            notes,
        }: Messages,
    ) {
        // With no message to show, the bytes say more.
        if problem.is_none() || messages.iter().any(|message| message != "{}") {
            let indented: Vec<_> = messages
                .iter()
                .map(|message| bodies::indent(message))
                .collect();
            self.body.rendering = Some(Rendering::Text(indented.join("\n")));
            self.body.decoder = Some(
                if message_type.is_some() {
                    "protobuf"
                } else {
                    "protobuf-guess"
                }
                .to_owned(),
            );
        }
        if message_type.is_none() && !messages.is_empty() {
            self.body
                .notes
                .push("This is a guess. Without a schema, names and types are unknown.".to_owned());
        }
        self.body.problem = problem;
        self.body.notes.extend(notes);
        self.messages = Some(
            messages
                .into_iter()
                .filter_map(|message| RawValue::from_string(message).ok())
                .collect(),
        );
        self.message_type = message_type;
        self.add_trailers(&trailers);
    }

    /// The gate has seen these, in the body.
    fn add_trailers(&mut self, block: &[u8]) {
        let text = |bytes| Some(String::from_utf8_lossy(bytes).into_owned().into());
        let fields = field_lines(block).flatten().take(limits::TRAILER_FIELDS);
        self.trailers.extend(fields.map(|(name, value)| ShownField {
            name: text(name),
            value: text(value),
            redacted: false,
            credential: None,
        }));
    }
}

fn fields(fields: Fields<'_>) -> Vec<ShownField<'_>> {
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

fn datagram<'a>(
    Datagram {
        side,
        time,
        kind,
        content,
    }: Datagram<'a>,
    decoders: &Decoders<'_>,
) -> ShownDatagram<'a> {
    let status = match &content {
        Content::Bytes(bytes) if kind == DatagramKind::Close => bytes.split_first_chunk(),
        _ => None,
    };
    let status = status.map(|(&code, reason)| {
        format!(
            "{} {}",
            u16::from_be_bytes(code),
            String::from_utf8_lossy(reason)
        )
    });
    let mut payload = ShownBody::of(content, &MediaType::default(), decoders);
    if let Some(status) = status {
        (payload.decoder, payload.rendering) = (
            Some("close".to_owned()),
            Some(Rendering::Text(status.trim_end().to_owned())),
        );
    }
    ShownDatagram {
        direction: if side == Side::Request {
            "sent"
        } else {
            "received"
        }
        .into(),
        time,
        kind,
        payload,
    }
}
