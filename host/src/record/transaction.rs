//! One request with its response, or one WebSocket with its messages, put together from the browser's events.
//!
//! A transaction never follows a redirect: the next hop is another transaction.

use std::time::UNIX_EPOCH;

use serde::de::IgnoredAny;

use super::causes::Verdicts;
use super::devtools::events::{
    Frame, HandshakeAnswered, HandshakeSent, Headers, Initiator, LoadingEnded, RequestWillBeSent,
    Response, SocketMessage, WireRequest, WireResponse,
};

/// The statuses whose responses never have a body.
const BODILESS_STATUSES: &[u64] = &[101, 204, 205, 304];

/// One of the two directions of a transaction.
#[derive(Clone, Copy)]
pub enum Side {
    /// From the page to the server.
    Request,
    /// From the server to the page.
    Response,
}

/// What is known so far of one request or WebSocket.
#[derive(Default)]
pub struct Transaction {
    pub url: String,
    pub method: String,
    /// What the page wanted it for, such as `document`, `fetch` or `websocket`.
    pub resource_type: String,
    pub request_headers: Headers,
    /// `None` if there is none, or it is unknown.
    pub request_body: Option<Vec<u8>>,
    /// `None` until its head has come.
    pub response: Option<Response>,
    /// `None` until all of it has been fetched.
    pub response_body: Option<Vec<u8>>,
    /// Where the response redirects to. It is empty for any other response.
    pub redirect_url: String,
    /// Why it failed, in the browser's words.
    pub error: Option<String>,
    pub verdicts: Verdicts,
    pub initiator: Option<Initiator>,
    /// The navigation that it is, or that brought the document which made it. It is empty for a WebSocket.
    pub loader_id: String,
    /// The page that its tab showed when it began. That is the old one for a navigation.
    pub shown_page: Option<usize>,
    /// The bytes of the response on the wire, once all have come.
    pub transferred_bytes: Option<f64>,
    pub is_from_memory_cache: bool,
    /// A WebSocket's messages, in order.
    pub messages: Vec<Message>,
    /// How much of the response's body the browser has received or, for a WebSocket, the size of its `messages`.
    pub streamed_bytes: usize,
    /// Whether the browser reports its heads as they were on the wire, in events of their own. It does not for a
    /// WebSocket, nor for a response that it makes itself, such as a redirect to https.
    pub has_wire_heads: bool,
    /// When it began, in seconds since 1970.
    pub wall_time: f64,
    /// When it began, in seconds on the browser's monotonic clock.
    pub start: f64,
    /// When it ended, on the same clock.
    pub end: Option<f64>,
}

/// A message on a WebSocket.
pub struct Message {
    /// Its direction.
    pub side: Side,
    /// In seconds since 1970.
    pub wall_time: f64,
    /// Its content.
    pub frame: Frame,
}

impl Transaction {
    /// An HTTP request that has just begun, without its body.
    pub fn from_request(event: RequestWillBeSent) -> Self {
        Self {
            url: event.request.url,
            method: event.request.method,
            resource_type: event.resource_type.to_lowercase(),
            request_headers: event.request.headers,
            initiator: event.initiator,
            loader_id: event.loader_id,
            has_wire_heads: true,
            wall_time: event.wall_time.unwrap_or_default(),
            start: event.timestamp.unwrap_or_default(),
            ..Self::default()
        }
    }

    /// A WebSocket that has just been made.
    pub fn from_socket(url: String, initiator: Option<Initiator>) -> Self {
        // The browser's time comes only with the handshake, and a blocked socket never gets that far.
        let now = UNIX_EPOCH.elapsed().unwrap_or_default();
        Self {
            url,
            method: "GET".to_owned(),
            resource_type: "websocket".to_owned(),
            initiator,
            wall_time: now.as_secs_f64(),
            ..Self::default()
        }
    }

    /// Records the request that opens a WebSocket.
    pub fn begin_handshake(&mut self, event: HandshakeSent) {
        self.wall_time = event.wall_time.unwrap_or(self.wall_time);
        self.start = event.timestamp.unwrap_or_default();
        self.request_headers = event.request.headers;
    }

    /// Records the response to a WebSocket's handshake.
    pub fn end_handshake(&mut self, event: HandshakeAnswered) {
        self.response = Some(event.response);
        self.end = event.timestamp;
    }

    /// Records a WebSocket message, with its time moved from the browser's clock to the wall clock.
    pub fn add_message(&mut self, side: Side, message: SocketMessage) {
        let since_start = message.timestamp.map_or(0.0, |time| time - self.start);
        self.messages.push(Message {
            side,
            wall_time: self.wall_time + since_start,
            frame: message.frame,
        });
    }

    /// Records that the request has finished or failed.
    pub fn end_loading(&mut self, event: LoadingEnded) {
        // After a navigation has failed, the browser's page for the error finishes under the same id. After a
        // redirect was blocked, the request is also said to be aborted.
        if self.verdicts.is_refused() || self.error.is_some() && event.error_text.is_none() {
            return;
        }
        self.end = event.timestamp;
        self.transferred_bytes = event.encoded_data_length;
        self.verdicts.blocked_reason = event.blocked_reason;
        self.verdicts.cors_error = event.cors_error_status;
        // The browser calls a request aborted when the page does not wait for its body, even an empty one. That is no
        // failure if nothing is missing.
        let is_incomplete = self.response.is_none() || self.lacks_response_body();
        self.error = event
            .error_text
            .filter(|_| is_incomplete || self.verdicts.is_refused());
    }

    /// Records the whole body of the response. With it, the request has failed only if the browser refused it.
    pub fn set_response_body(&mut self, body: Vec<u8>) {
        self.response_body = Some(body);
        if !self.verdicts.is_refused() {
            self.error = None;
        }
    }

    /// Replaces the heads that the page saw with those that were on the wire.
    pub fn apply_wire_heads(
        &mut self,
        wire_request: Option<WireRequest>,
        wire_response: Option<WireResponse>,
    ) {
        if let Some(wire) = wire_request {
            self.request_headers = wire.headers;
            self.verdicts.associated_cookies = wire.associated_cookies;
        }
        if let Some(wire) = wire_response {
            // A response that CORS kept from the page is known only from the wire.
            let response = self.response.get_or_insert_default();
            response.headers = wire.headers;
            response.status = wire.status_code;
            self.verdicts.rejected_cookies = wire.blocked_cookies;
        }
    }

    /// Whether `body` is all of the response's body. Of one that did not end well, the browser gives as much as it has.
    pub fn is_whole_response_body(&self, body: &[u8]) -> bool {
        let has_ended_well = self.end.is_some() && self.error.is_none();
        has_ended_well || self.content_length() == Some(body.len()) || is_json_container(body)
    }

    /// Whether the response has a body that has not been fetched. The browser never reads that of a redirect.
    pub fn lacks_response_body(&self) -> bool {
        self.response.is_some()
            && self.response_body.is_none()
            && !self.is_response_bodiless()
            && self.redirect_url.is_empty()
    }

    /// Whether the response's body has begun, and is still to end. Event streams and media need never end.
    pub fn is_body_unfinished(&self) -> bool {
        let Some(response) = &self.response else {
            return false;
        };
        let is_stream = response.mime_type == "text/event-stream" || self.resource_type == "media";
        self.end.is_none() && self.lacks_response_body() && !is_stream
    }

    /// Whether the response's head shows that no body follows it.
    pub fn is_response_bodiless(&self) -> bool {
        if let Some(response) = &self.response
            && let Some(status) = response.status
            && (BODILESS_STATUSES.contains(&status) || self.method == "HEAD")
        {
            return true;
        }
        self.content_length() == Some(0)
    }

    /// The response's first `Content-Length`.
    fn content_length(&self) -> Option<usize> {
        let mut fields = self.response.as_ref()?.headers.fields();
        let (_, length) = fields.find(|(name, _)| name.eq_ignore_ascii_case("content-length"))?;
        length.parse().ok()
    }
}

/// Whether `body` is a whole JSON object or array. Other JSON would prove nothing: `12` may be the start of `123`.
fn is_json_container(body: &[u8]) -> bool {
    let is_closed = matches!(body.trim_ascii_end().last(), Some(b'}' | b']'));
    is_closed && serde_json::from_slice::<IgnoredAny>(body).is_ok()
}
