//! Copies out of a record what is compared of it.
//!
//! A record goes in, and a [`Snapshot`] comes out that outlives it. So two records are never in
//! memory together, each with its bodies both as stored and decoded.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value};
use afterwire_base::world::{Destination, File, Push, Sink, World};
use afterwire_capture::exchange::{
    Account, Body, Conversation, ConversationItem, Datagram, DatagramKind, Exchange, Gap, Message,
    Side, UrlParts,
};
use afterwire_capture::layers::MediaType;
use afterwire_capture::protobuf::{self, LoadedOptions};
use afterwire_capture::protocols;
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::Call;

use super::credentials::{self, UsualValues};
use super::index::resource_name;
use crate::search::OpenedBody;

/// A larger body waits in a spool while the other record is read.
const HELD_BODY_BYTES: usize = 16 << 20;

/// How many bytes of a call's messages are compared, and about how many each takes besides its own.
const HELD_MESSAGE_BYTES: usize = 8 << 20;
const MESSAGE_BYTES: usize = 48;

/// A longer protobuf body is compared as bytes.
const LONGEST_PROTOBUF_BYTES: u64 = 256 << 10;

/// One call. Its status, its query and its headers are trees, so that one walk compares them all.
pub(super) struct Snapshot<'a> {
    pub call: Call<'static>,
    /// See [`resource_name`].
    pub resource: String,
    /// When it began, in seconds since 1970.
    pub time: Option<f64>,
    /// The scheme and the path. Of a URL without a host, such as `data:`, all of it.
    pub url: Value<'a>,
    /// Whether it has messages that the snapshot has not.
    pub lacks_messages: bool,
    pub status: Option<Value<'a>>,
    pub error: Option<Value<'a>>,
    pub query: Value<'a>,
    pub request: MessageSnapshot<'a>,
    pub response: MessageSnapshot<'a>,
}

/// A request or a response.
pub(super) struct MessageSnapshot<'a> {
    pub headers: Value<'a>,
    /// The facts about its credentials.
    pub credentials: Value<'a>,
    /// The WebSocket messages or server-sent events that went this way.
    pub conversation: Vec<Vec<u8>>,
    /// `None` if the record has no such message.
    pub body: Option<BodySnapshot<'a>>,
}

/// A body without its codings.
pub(super) struct BodySnapshot<'a> {
    pub account: Account,
    pub media_type: MediaType,
    /// What the capture has of it.
    pub bytes: Vec<u8>,
    /// The fields of its form, if the capture has only those.
    pub fields: Option<Value<'a>>,
    /// Its messages as a JSON array, keyed by field number, if it is protobuf.
    pub protobuf_as_json: Option<String>,
    /// Where `bytes` are, while they are out of memory.
    spool: Option<File>,
}

impl<'a> Snapshot<'a> {
    pub fn from_record(record: &Record<'_>, usual_values: &UsualValues, arena: &'a Arena) -> Self {
        let exchange = Exchange::of(record).unwrap_or_default();
        let call = Call::from_exchange(record, &exchange).to_static();
        let time = call.started_ms().map(|milliseconds| milliseconds / 1e3);
        let url = call.url_parts();
        let rpc_error =
            protocols::rpc_failure(&exchange, record.arena).map(|error| error.to_string());
        let error = exchange.error.as_deref().or(rpc_error.as_deref());

        let message = |side, message: &Option<Message<'_>>| MessageSnapshot {
            headers: headers_as_object(
                message.as_ref(),
                url.unwrap_or_default().authority(),
                arena,
            ),
            credentials: {
                let fields = credentials::fields(record, side, time, usual_values).into_iter();
                fields_as_object(
                    fields.map(|(name, value)| (name.into(), value.into())),
                    arena,
                )
            },
            conversation: Vec::new(),
            body: message
                .as_ref()
                .map(|message| BodySnapshot::new(message.body, &exchange, arena)),
        };
        let mut snapshot = Self {
            resource: resource_name(&call),
            time,
            url: url_as_object(url, call.url.as_deref(), arena),
            lacks_messages: false,
            status: exchange.status.map(|status| Value::integer(arena, status)),
            error: error.map(|error| Value::string(arena, error)),
            query: fields_as_object(url.unwrap_or_default().parameters(), arena),
            request: message(Side::Request, &exchange.request),
            response: message(Side::Response, &exchange.response),
            call,
        };
        snapshot.add_conversation(Conversation::with_events_of_body(record, &exchange));
        snapshot
    }

    fn add_conversation(&mut self, conversation: Conversation<'_>) {
        self.lacks_messages = conversation.problem.is_some() || conversation.limitation.is_some();
        let mut room = HELD_MESSAGE_BYTES;
        for item in conversation.items {
            let (label, datagram) = match item {
                // Either side may send these at any time.
                ConversationItem::Message(
                    Datagram {
                        kind: DatagramKind::Ping | DatagramKind::Pong,
                        ..
                    },
                    _,
                )
                | ConversationItem::Failure { .. } => continue,
                ConversationItem::Message(datagram, _) => (String::new(), datagram),
                ConversationItem::Event(event) => {
                    // The events stand for the body that they came in.
                    self.response.body = None;
                    let label = if event.name == "message" {
                        String::new()
                    } else {
                        format!("event: {}\n", event.name)
                    };
                    (label, event.into_datagram())
                }
            };
            let content = OpenedBody::from_datagram(datagram.content).bytes;
            self.lacks_messages |= content.is_none();
            let bytes = [label.as_bytes(), &content.unwrap_or_default()].concat();
            let Some(rest) = room.checked_sub(bytes.len() + MESSAGE_BYTES) else {
                self.lacks_messages = true;
                return;
            };
            room = rest;
            match datagram.side {
                Side::Request => self.request.conversation.push(bytes),
                Side::Response => self.response.conversation.push(bytes),
            }
        }
    }

    /// Whether the browser noted the call and never sent it, so that it lacks the headers that are added then.
    pub fn is_unsent(&self) -> bool {
        self.status.is_none() && self.request.headers.member("accept-encoding").is_none()
    }

    /// Moves each large body out of memory, until [`Snapshot::take_back`].
    pub fn spool_large_bodies(&mut self, world: &dyn World) -> Result<()> {
        for body in self.bodies() {
            if body.bytes.len() > HELD_BODY_BYTES && u32::try_from(body.bytes.len()).is_ok() {
                let mut spool = Sink::new(world, Destination::Spool)?;
                spool.push_bytes(&core::mem::take(&mut body.bytes));
                body.spool = Some(spool.finish()?);
            }
        }
        Ok(())
    }

    /// Undoes [`Snapshot::spool_large_bodies`].
    pub fn take_back(&mut self, world: &dyn World) -> Result<()> {
        for body in self.bodies() {
            if let Some(spool) = body.spool.take() {
                body.bytes = world.read(spool.handle, 0, spool.bytes as u32)?;
            }
        }
        Ok(())
    }

    fn bodies(&mut self) -> impl Iterator<Item = &mut BodySnapshot<'a>> {
        self.request.body.iter_mut().chain(&mut self.response.body)
    }
}

impl<'a> BodySnapshot<'a> {
    fn new<'r>(body: Body<'r>, exchange: &Exchange<'r>, arena: &'a Arena) -> Self {
        let opened = OpenedBody::from_body(body);
        let fields = (opened.account == Account::Unknown(Gap::OnlyFields)).then(|| {
            let fields = body.parameters().iter();
            let pairs = fields.filter_map(|field| Some((field.name.clone()?, field.spelled())));
            fields_as_object(pairs, arena)
        });
        Self {
            protobuf_as_json: protobuf_as_json(body, exchange),
            account: opened.account,
            media_type: opened.media_type,
            bytes: opened.bytes.unwrap_or_default().into_owned(),
            fields,
            spool: None,
        }
    }
}

fn protobuf_as_json<'r>(body: Body<'r>, exchange: &Exchange<'r>) -> Option<String> {
    let mime_type = body.mime_type()?;
    let is_protobuf = ["proto", "grpc"]
        .iter()
        .any(|part| mime_type.contains(part));
    if !is_protobuf || body.byte_count()? > LONGEST_PROTOBUF_BYTES {
        return None;
    }
    let reading = LoadedOptions {
        options: &protobuf::Options::default(),
        schema: None,
    };
    let read = protobuf::read_messages(reading, exchange, body, &body.decode()).ok()??;
    read.problem
        .is_none()
        .then(|| format!("[{}]", read.messages.join(",")))
}

fn url_as_object<'a>(
    parts: Option<UrlParts<'_>>,
    whole: Option<&str>,
    arena: &'a Arena,
) -> Value<'a> {
    let fields = match parts {
        Some(url) => vec![
            ("scheme", url.base.split(':').next().unwrap_or_default()),
            ("path", url.path),
        ],
        None => vec![("", whole.unwrap_or_default())],
    };
    fields_as_object(
        fields
            .into_iter()
            .map(|(name, value)| (name.into(), value.into())),
        arena,
    )
}

/// The headers and trailers of a message by their names in lower case.
///
/// Their order does not count. A redacted credential counts by its scheme or its cookies' names.
fn headers_as_object<'a>(
    message: Option<&Message<'_>>,
    authority: &str,
    arena: &'a Arena,
) -> Value<'a> {
    let Some(message) = message else {
        return Value::Object(&[]);
    };
    let mut fields: Vec<(Cow<'_, str>, Cow<'_, str>)> = Vec::new();
    for field in message.headers.iter().chain(message.trailers.iter()) {
        let Some(name) = field.name.as_deref().map(str::to_ascii_lowercase) else {
            continue;
        };
        // These only repeat the method, the URL and the status.
        if name.starts_with(':')
            || name == "host"
                && field
                    .value
                    .as_deref()
                    .is_some_and(|host| authority.starts_with(host))
        {
            continue;
        }
        let value = field.spelled();
        if name == "cookie" {
            // HTTP/2 may send each cookie in a field of its own, so HTTP/1's are split to match.
            for cookie in value.split(';') {
                fields.push(("cookie".into(), cookie.trim().to_owned().into()));
            }
        } else {
            fields.push((name.into(), value.trim().to_owned().into()));
        }
    }
    fields.sort();
    fields_as_object(fields.into_iter(), arena)
}

/// Names and values as an object. Repeats are joined, so `a=1&a=2` becomes `{"a": "1, 2"}`.
pub(super) fn fields_as_object<'a, 't>(
    fields: impl Iterator<Item = (Cow<'t, str>, Cow<'t, str>)>,
    arena: &'a Arena,
) -> Value<'a> {
    let mut values_by_name = BTreeMap::<_, Vec<_>>::new();
    for (name, value) in fields {
        values_by_name.entry(name).or_default().push(value);
    }
    let mut members = Vec::with_capacity(values_by_name.len());
    for (name, values) in &values_by_name {
        let joined = Value::string(arena, &values.join(", "));
        members.push(Member::new(arena.alloc_str(name), joined));
    }
    Value::object(arena, members)
}
