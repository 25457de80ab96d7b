//! One record in full, decoded for reading.
//!
//! A record that has been through the gate goes in, and a [`Shown`] comes out. That never fails: what cannot be read
//! becomes a note on a body, or a limitation of the record.

use afterwire_base::prelude::*;
use afterwire_base::{json, limits};
use afterwire_capture::bodies::Decoders;
use afterwire_capture::exchange::{
    Content, Conversation, Datagram, DatagramKind, Exchange, Message, Side,
};
use afterwire_capture::layers::MediaType;
use afterwire_capture::protobuf::LoadedOptions;
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::Row;
use afterwire_capture::scanning::Location;
use afterwire_capture::served_by;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::body::ShownBody;
use super::message::ShownMessage;

/// One record with its messages.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Shown<'a> {
    /// The record's line in a listing.
    #[serde(flatten)]
    pub row: Row<'a>,
    /// Where the record is in its file.
    pub location: Location,
    /// The response's reason phrase, such as `Not Found`.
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
    /// The producer's own fields, for a record that has no request, no response and no messages.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reported: Option<Box<RawValue>>,
    /// What the record does not establish.
    pub limitations: Vec<Cow<'a, str>>,
}

/// A message of a WebSocket, or of a TCP or UDP flow.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ShownDatagram<'a> {
    /// `sent` by the client, or `received` by it.
    pub direction: Cow<'a, str>,
    /// When it was sent or received.
    pub time: Option<Cow<'a, str>>,
    /// What kind of message it is, such as text or a close frame.
    pub kind: DatagramKind,
    /// The payload.
    pub payload: ShownBody,
}

impl<'a> Shown<'a> {
    /// Decodes all of `record`. Protobuf bodies are read as `reading` says, and `decoders` lay out the others.
    pub(crate) fn from_record(
        record: &Record<'a>,
        reading: LoadedOptions<'_>,
        decoders: &Decoders<'_>,
    ) -> Self {
        let exchange = Exchange::of(record).unwrap_or_default();
        let conversation = Conversation::of(record);
        let limitations = limitations(record, &conversation);

        let show = |message: &Message<'a>| ShownMessage::new(message, &exchange, reading, decoders);
        let request = exchange.request.as_ref().map(show);
        let response = exchange.response.as_ref().map(show);
        let datagrams = conversation.messages.into_iter();
        let messages: Vec<_> = datagrams
            .take(limits::SHOWN_MESSAGES)
            .map(|datagram| ShownDatagram::new(datagram, decoders))
            .collect();

        // A record such as a qlog's event has nothing else to show.
        let reported = if request.is_none() && response.is_none() && messages.is_empty() {
            RawValue::from_string(json::to_exact_string(record.reported)).ok()
        } else {
            None
        };
        let phases = exchange
            .phases()
            .map(|(name, milliseconds)| (name.into(), milliseconds))
            .collect();
        Self {
            row: Row::of(record),
            location: record.location.clone(),
            reason: exchange.reason,
            server: exchange.server,
            error: exchange.error,
            phases,
            request,
            response,
            messages,
            reported,
            limitations,
        }
    }
}

/// The record's own limitations, and then the reasons why some of its messages are not shown.
fn limitations<'a>(record: &Record<'a>, conversation: &Conversation<'_>) -> Vec<Cow<'a, str>> {
    let mut limitations = record.limitations.to_vec();
    limitations.extend(served_by::note(record.reported).map(Cow::Borrowed));
    if let Some(problem) = &conversation.problem {
        limitations.push(format!("Not all WebSocket messages could be read: {problem}.").into());
    }
    let most = limits::SHOWN_MESSAGES;
    if conversation.messages.len() > most {
        limitations.push(format!("Only the first {most} messages are shown.").into());
    }
    limitations
}

impl<'a> ShownDatagram<'a> {
    fn new(datagram: Datagram<'a>, decoders: &Decoders<'_>) -> Self {
        let close_status = close_status(&datagram);
        let no_media_type = MediaType::default();
        let mut payload = ShownBody::from_content(datagram.content, &no_media_type, decoders);
        if let Some(status) = close_status {
            payload.set_rendering("close", status);
        }
        let direction = match datagram.side {
            Side::Request => "sent",
            Side::Response => "received",
        };
        Self {
            direction: direction.into(),
            time: datagram.time,
            kind: datagram.kind,
            payload,
        }
    }
}

/// The code and the reason in a WebSocket's close frame, as in `1001 going away`. `None` for any other message.
fn close_status(datagram: &Datagram<'_>) -> Option<String> {
    if datagram.kind != DatagramKind::Close {
        return None;
    }
    let Content::Bytes(bytes) = &datagram.content else {
        return None;
    };
    let (&code, reason) = bytes.split_first_chunk()?;
    let code = u16::from_be_bytes(code);
    let reason = String::from_utf8_lossy(reason);
    Some(format!("{code} {reason}").trim_end().to_owned())
}
