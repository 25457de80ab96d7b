//! How a gRPC or Connect call ended, which its HTTP status does not say: that is 200 either way.
//!
//! An exchange goes in, and the cause of a failure comes out. The body is never decoded if the
//! headers or the trailers have the status.

use core::fmt;

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;

use super::body::{Body, Content, Trailers};
use super::fields::Fields;
use super::{Exchange, Message};
use crate::layers::connect::{ConnectError, EndOfStream};
use crate::layers::{Framing, field_lines, frames_from_text, grpc};

const STATUS_FIELD: &str = "grpc-status";
const MESSAGE_FIELD: &str = "grpc-message";
const STATUS_OK: u64 = 0;

/// How a call failed, in the terms of its protocol.
#[derive(Debug, Clone, PartialEq)]
pub enum RpcFailure {
    /// With this `grpc-status`.
    Grpc(u64),
    /// With this error at the end of its stream.
    Connect(ConnectError),
    /// With an error in a reply of GraphQL, JSON-RPC, tRPC or SOAP.
    Reply {
        /// Which of the four.
        protocol: &'static str,
        /// Such as `UNAUTHENTICATED` or `-32601`.
        code: Option<String>,
        /// The server's own words.
        message: Option<String>,
    },
}

impl RpcFailure {
    /// The same as its display, and then the server's own words if its trailers do not show them.
    pub fn with_message(&self) -> String {
        match self {
            Self::Connect(ConnectError {
                message: Some(message),
                ..
            })
            | Self::Reply {
                message: Some(message),
                ..
            } => format!("{self}: {message}"),
            Self::Connect(_) | Self::Grpc(_) | Self::Reply { .. } => self.to_string(),
        }
    }
}

/// As in `gRPC status 5`, `Connect error unavailable` or `JSON-RPC error -32601`.
impl fmt::Display for RpcFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Grpc(status) => write!(f, "gRPC status {status}"),
            Self::Connect(error) => write!(f, "Connect error {}", error.code),
            Self::Reply { protocol, code, .. } => match code {
                Some(code) => write!(f, "{protocol} error {code}"),
                None => write!(f, "{protocol} error"),
            },
        }
    }
}

impl Exchange<'_> {
    /// How a gRPC call or a Connect stream failed, from the response's headers, its trailers or its
    /// body.
    pub fn rpc_failure(&self) -> Option<RpcFailure> {
        let response = self.response.as_ref()?;
        let framing = Framing::from_media_type(&response.body.mime_type()?)?;
        if framing == Framing::Connect {
            return connect_error(response.body).map(RpcFailure::Connect);
        }
        let status = closing_field(response, framing, STATUS_FIELD)?;
        let status = status.parse().ok()?;
        (status != STATUS_OK).then_some(RpcFailure::Grpc(status))
    }

    /// The server's own words on how a gRPC call ended.
    pub fn grpc_message(&self) -> Option<String> {
        let response = self.response.as_ref()?;
        let framing = Framing::from_media_type(&response.body.mime_type()?)?;
        let encoded = closing_field(response, framing, MESSAGE_FIELD)?;
        let message = percent_encoding::percent_decode_str(&encoded).decode_utf8_lossy();
        Some(message.into_owned())
    }
}

fn connect_error(body: Body<'_>) -> Option<ConnectError> {
    let content = last_frame_content(body, Framing::Connect)?;
    EndOfStream::parse(&content, &Arena::new())?.error()
}

/// The value of a field with which gRPC ends a call, from the headers, the trailers or the body.
fn closing_field(response: &Message<'_>, framing: Framing, name: &str) -> Option<String> {
    value_in_fields(response.headers, name)
        .or_else(|| value_in_fields(response.trailers, name))
        .or_else(|| value_in_body(response.body, framing, name))
}

fn value_in_fields(fields: Fields<'_>, name: &str) -> Option<String> {
    let mut values = fields.named(name).filter_map(|field| field.value);
    values.find(|value| !value.is_empty()).map(Cow::into_owned)
}

/// The value in the trailers that a body carries, after its chunks or in its last frame.
fn value_in_body(body: Body<'_>, framing: Framing, name: &str) -> Option<String> {
    match body.decode().trailers {
        Trailers::Apart { fields, .. } => value_in_fields(fields, name),
        Trailers::Block(after_chunks) => value_in_lines(&after_chunks, name)
            .or_else(|| value_in_lines(&last_frame_content(body, framing)?, name)),
    }
}

/// The content of the frame with which gRPC-web or Connect ends a body.
fn last_frame_content(body: Body<'_>, declared_framing: Framing) -> Option<Vec<u8>> {
    let framing = declared_framing.with_trailers();
    let decoded = body.decode();
    let is_base64 = declared_framing == Framing::GrpcWebText;
    let bytes = match decoded.content {
        _ if decoded.problem.is_some() => return None,
        Content::Bytes(base64) if is_base64 => grpc::decode_text(&base64).bytes.into(),
        Content::Text(base64) if is_base64 => grpc::decode_text(base64.as_bytes()).bytes.into(),
        Content::Bytes(bytes) => bytes,
        Content::Text(text) => frames_from_text(&text, framing).next()?.into(),
        Content::Opaque(_) | Content::Excluded | Content::Unknown => return None,
    };
    let mut frames = grpc::frames(&bytes, framing).flatten();
    let frame = frames.find(|frame| frame.is_trailers())?;

    let encoding = body.stored.grpc_encoding();
    let mut budget = limits::RENDERED_BYTES;
    let content = frame.content(encoding.as_deref(), &mut budget).ok()?;
    Some(content.into_owned())
}

/// The value in a block of `name: value` lines.
fn value_in_lines(block: &[u8], wanted: &str) -> Option<String> {
    let mut fields = field_lines(block).flatten();
    let (_, value) = fields.find(|(name, _)| name.eq_ignore_ascii_case(wanted.as_bytes()))?;
    Some(String::from_utf8_lossy(value).into_owned())
}
