//! Finds the error in a response of GraphQL, JSON-RPC or tRPC, whose status is 2xx either way.
//!
//! Only the protocol's own place counts. `{"data": {"job": {"error": "full"}}}` is a success, and so
//! is any body of plain REST.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_base::wording::cut_at_word;
use afterwire_base::{json, limits};

use super::recorded::{Recognized, is_graphql_path, is_plausible_name, passes, text_to_parse};
use super::{Content, Protocol};
use crate::exchange::{Exchange, RpcFailure};

/// Parts of the media types of replies: JSON, or a stream of events or parts that each have some.
const REPLY_TYPES: &[&str] = &["json", "event-stream", "multipart/mixed"];

/// A longer message is cut.
const LONGEST_MESSAGE: usize = 200;

/// Where errors have their code, the most telling place first.
const CODE_PATHS: &[&[&str]] = &[&["extensions", "code"], &["data", "code"], &["code"]];

/// How a call failed in the terms of its protocol, where its HTTP status does not say that.
pub fn rpc_failure(exchange: &Exchange<'_>, arena: &Arena) -> Option<RpcFailure> {
    let in_reply = || Recognized::from_exchange(exchange, arena)?.failure(exchange, arena);
    let in_soap = || {
        let mime_type = exchange.response.as_ref()?.body.mime_type();
        super::soap_fault(exchange, mime_type.as_deref())
    };
    exchange.rpc_failure().or_else(in_reply).or_else(in_soap)
}

impl Recognized {
    /// The first error in the response of `exchange`, whose request this is.
    pub fn failure(&self, exchange: &Exchange<'_>, arena: &Arena) -> Option<RpcFailure> {
        let protocol = self.replying_protocol()?;
        let body = exchange.response.as_ref()?.body;
        let is_success = matches!(exchange.status, Some(200..300));
        if !is_success || !passes(body, REPLY_TYPES, mentions_error) {
            return None;
        }
        let text = arena.alloc_str(&text_to_parse(body)?);
        let first_error = |replies| match replies {
            Value::Array(batch) => batch.iter().find_map(|&reply| protocol.error_in(reply)),
            reply => protocol.error_in(reply),
        };
        let parse = |text| json::parse(text, arena, limits::NESTING).ok();
        let error = match parse(text.trim_start_matches('\u{feff}')) {
            Some(replies) => first_error(replies),
            None => lines_of_stream(text)
                .filter_map(parse)
                .find_map(first_error),
        }?;
        Some(RpcFailure::Reply {
            protocol: protocol.name,
            code: code(error),
            message: message(error),
        })
    }

    fn replying_protocol(&self) -> Option<ReplyingProtocol> {
        let replying = |name, member| Some(ReplyingProtocol { name, member });
        // If the capture lacks the request's body, the path may still tell.
        let lacks_body = matches!(self.request.body, Content::Empty | Content::Unusable);
        let is_endpoint = is_graphql_path(&self.request.path);
        match self.protocol {
            Protocol::GraphQl => replying("GraphQL", "errors"),
            Protocol::Rest if is_endpoint && (lacks_body || self.name().is_some()) => {
                replying("GraphQL", "errors")
            }
            Protocol::JsonRpc => replying("JSON-RPC", "error"),
            Protocol::Trpc => replying("tRPC", "error"),
            Protocol::Target | Protocol::OData | Protocol::Rest => None,
        }
    }
}

/// A protocol whose replies can be errors.
#[derive(Clone, Copy)]
struct ReplyingProtocol {
    name: &'static str,
    /// The member of a reply that has its error, or a list of them.
    member: &'static str,
}

impl ReplyingProtocol {
    fn error_in(self, reply: Value<'_>) -> Option<Value<'_>> {
        let error = match reply.get(self.member) {
            Value::Array(errors) => *errors.first()?,
            error => error,
        };
        let is_set = match error {
            Value::Object(_) => true,
            Value::Text(text) => !text.is_empty(),
            _ => false,
        };
        // tRPC's superjson transformer wraps it.
        is_set.then(|| error.member("json").unwrap_or(error))
    }
}

/// The lines of JSON in server-sent events, in the parts of a multipart body, or in JSON Lines.
fn lines_of_stream(text: &str) -> impl Iterator<Item = &str> {
    let contents = text
        .lines()
        .map(|line| line.trim_start_matches("data:").trim());
    contents.filter(|line| line.starts_with(['{', '[']) && mentions_error(line))
}

fn mentions_error(text: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), b"error").is_some()
}

fn code(error: Value<'_>) -> Option<String> {
    let mut codes = CODE_PATHS
        .iter()
        .filter_map(|path| match error.under(path) {
            Value::Number(number) => Some(number.literal.into()),
            other => other.text(),
        });
    codes
        .find(|code| is_plausible_name(code))
        .map(Cow::into_owned)
}

fn message(error: Value<'_>) -> Option<String> {
    let message = error.text().or_else(|| error.get("message").text())?;
    Some(shortened(&message))
}

/// A long message ends after its last whole word, since half of a secret would no longer be known as one.
pub(super) fn shortened(message: &str) -> String {
    cut_at_word(message, LONGEST_MESSAGE)
}
