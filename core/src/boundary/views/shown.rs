//! One record in full, decoded for reading.
//!
//! A record that has been through the gate goes in, and a [`Shown`] comes out. That never fails: what cannot be read
//! becomes a note on a body, or a limitation of the record.

use afterwire_analysis::triage::{Initiator, StartedBy};
use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_capture::bodies::Decoders;
use afterwire_capture::exchange::{Account, Conversation, Exchange, Message};
use afterwire_capture::formats::har;
use afterwire_capture::protobuf::LoadedOptions;
use afterwire_capture::protocols;
use afterwire_capture::redaction::Record;
use afterwire_capture::redaction::facts::CredentialFacts;
use afterwire_capture::rows::Row;
use afterwire_capture::scanning::Location;
use afterwire_capture::served_by;
use afterwire_capture::transfer::Transfer;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::connection::ShownConnection;
use super::datagram::{ShownDatagram, show_conversation};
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
    /// The connection, if the capture is a pcap or a NetLog.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connection: Option<ShownConnection>,
    /// Why the exchange failed, in the producer's words or in those of gRPC or Connect.
    pub error: Option<Cow<'a, str>>,
    /// The name and the milliseconds of each measured phase.
    pub phases: Vec<(Cow<'a, str>, f64)>,
    /// The response's bytes on the wire: its head, and its body as it was compressed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub transferred_bytes: Option<u64>,
    /// Whether there were more than those, mostly because the length of the head is unknown.
    #[serde(default, skip_serializing_if = "core::ops::Not::not")]
    pub transferred_partly: bool,
    /// What started the request, if anything in the capture says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub initiator: Option<Initiator>,
    /// What was sent.
    pub request: Option<ShownMessage<'a>>,
    /// What came back.
    pub response: Option<ShownMessage<'a>>,
    /// What is known of its credentials beyond their names: a cookie's attributes, a token's times, or
    /// that a value is blank. Evidence has none of that.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub credentials: Vec<CredentialFacts<'a>>,
    /// The messages of a WebSocket or of a TCP or UDP flow, or the server-sent events.
    pub messages: Vec<ShownDatagram<'a>>,
    /// The producer's own fields, for a record that has no request, no response and no messages.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reported: Option<Box<RawValue>>,
    /// What the record does not establish.
    pub limitations: Vec<Cow<'a, str>>,
}

impl<'a> Shown<'a> {
    /// Decodes all of `record`. Protobuf bodies are read as `reading` says, and `decoders` lay out the others.
    pub(crate) fn from_record(
        record: &Record<'a>,
        reading: LoadedOptions<'_>,
        decoders: &Decoders<'_>,
    ) -> Self {
        let exchange = Exchange::of(record).unwrap_or_default();
        let conversation = Conversation::with_events_of_body(record, &exchange);
        let mut limitations = record.limitations.to_vec();
        // A 204 or a WebSocket's handshake has no body that could be missing.
        let response = exchange.response.as_ref();
        if response.is_some_and(|response| response.body.account() == Account::Absent) {
            limitations.retain(|limitation| limitation != har::MISSING_BODY);
        }
        limitations.extend(served_by::note(record.reported).map(Cow::Borrowed));

        let show = |message: &Message<'a>| ShownMessage::new(message, &exchange, reading, decoders);
        let request = exchange.request.as_ref().map(show);
        let response = exchange.response.as_ref().map(show);
        let messages = show_conversation(conversation, decoders, &mut limitations);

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
        let transfer = Transfer::from_exchange(record, &exchange);
        let rpc_error = protocols::rpc_failure(&exchange, record.arena);
        let rpc_error = rpc_error.map(|failure| failure.with_message());
        let error = match (rpc_error, exchange.error) {
            (Some(rpc_error), Some(error)) => Some(format!("{rpc_error}, {error}").into()),
            (rpc_error, error) => rpc_error.map(Cow::Owned).or(error),
        };
        let mut credentials = record.credentials().to_vec();
        credentials.retain(|facts| facts.attributes.is_some() || !facts.details().is_empty());
        Self {
            row: Row::of(record),
            location: record.location.clone(),
            reason: exchange.reason,
            server: exchange.server,
            connection: ShownConnection::from_record(record),
            error,
            phases,
            transferred_bytes: transfer.map(|transfer| transfer.bytes),
            transferred_partly: transfer.is_some_and(|transfer| transfer.is_partial),
            initiator: None,
            request,
            response,
            credentials,
            messages,
            reported,
            limitations,
        }
    }

    /// Adds what started the request, which takes other records to tell.
    pub(crate) fn add_initiator(&mut self, started_by: &StartedBy) {
        self.initiator.clone_from(&started_by.initiator);
        self.limitations
            .extend(started_by.caveat.clone().map(Cow::Owned));
    }
}
