//! The messages of a record, decoded for reading: those of a WebSocket or of a TCP or UDP flow, and server-sent
//! events.
//!
//! A record goes in. Its first messages come out, with a sentence on each reason why there may be more.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_capture::bodies::Decoders;
use afterwire_capture::exchange::{
    Content, Conversation, ConversationItem, Datagram, DatagramKind, Side,
};
use afterwire_capture::layers::MediaType;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::body::ShownBody;

/// A message of a WebSocket or of a TCP or UDP flow, or a server-sent event.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ShownDatagram<'a> {
    /// `sent` by the client, or `received` by it.
    pub direction: Cow<'a, str>,
    /// When it was sent or received.
    pub time: Option<Cow<'a, str>>,
    /// What kind of message it is, such as text or a close frame.
    pub kind: DatagramKind,
    /// The type of a server-sent event, which is `message` unless the stream names one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub event: Option<Cow<'a, str>>,
    /// The id of a server-sent event.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub event_id: Option<Cow<'a, str>>,
    /// Whether a proxy kept it from the other side.
    #[serde(default, skip_serializing_if = "core::ops::Not::not")]
    pub dropped: bool,
    /// Whether a proxy made it up.
    #[serde(default, skip_serializing_if = "core::ops::Not::not")]
    pub injected: bool,
    /// The payload.
    pub payload: ShownBody,
}

/// The first messages of `conversation`. Adds to `limitations` why there may be others.
pub(super) fn show_conversation<'a>(
    conversation: Conversation<'a>,
    decoders: &Decoders<'_>,
    limitations: &mut Vec<Cow<'a, str>>,
) -> Vec<ShownDatagram<'a>> {
    limitations.extend(conversation.limitation.map(Cow::Owned));
    if let Some(problem) = &conversation.problem {
        limitations.push(format!("Not all WebSocket messages could be read: {problem}.").into());
    }

    let most = limits::SHOWN_MESSAGES;
    let mut messages = conversation
        .items
        .filter_map(|item| ShownDatagram::from_item(item, decoders));
    let shown = messages.by_ref().take(most).collect();
    if messages.next().is_some() {
        limitations.push(format!("Only the first {most} messages are shown.").into());
    }
    shown
}

impl<'a> ShownDatagram<'a> {
    /// `None` for a failure, which is shown as the record's error.
    fn from_item(item: ConversationItem<'a>, decoders: &Decoders<'_>) -> Option<Self> {
        match item {
            ConversationItem::Message(datagram, delivery) => Some(Self {
                dropped: delivery.is_dropped,
                injected: delivery.is_injected,
                ..Self::new(datagram, decoders)
            }),
            ConversationItem::Event(event) => Some(Self {
                event: Some(event.name.clone()),
                event_id: event.id.clone(),
                ..Self::new(event.into_datagram(), decoders)
            }),
            ConversationItem::Failure { .. } => None,
        }
    }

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
            event: None,
            event_id: None,
            dropped: false,
            injected: false,
            payload,
        }
    }

    /// What a proxy did to it, in a few words. `None` if it only passed it on.
    pub fn interference(&self) -> Option<&'static str> {
        match (self.injected, self.dropped) {
            (false, false) => None,
            (false, true) => Some("dropped by the proxy"),
            (true, false) => Some("injected by the proxy"),
            (true, true) => Some("injected and then dropped by the proxy"),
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
