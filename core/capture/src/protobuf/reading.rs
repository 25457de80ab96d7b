//! Applies a caller's options to an exchange: which of its bodies to read, and as which message type.
//!
//! Only URLs, headers and pointers are looked at here, never the bytes of a body.

use afterwire_base::prelude::*;

use super::content_type::{Charset, declared_framing};
use super::options::Options;
use super::schema::{MessageType, Schema};
use crate::exchange::{Body, Exchange};

/// Why a body has no message type although there is a schema.
pub(super) const NO_METHOD: &str =
    "the URL names no method of the schema, and no message type was given";

/// How to read protobuf bodies: the caller's [`Options`], with their schema loaded.
#[derive(Clone, Copy)]
pub struct LoadedOptions<'r> {
    /// What the caller chose.
    pub options: &'r Options,
    /// The schema to name fields by, if there is one.
    pub schema: Option<&'r dyn Schema>,
}

impl LoadedOptions<'_> {
    /// Whether `exchange` may have a body to decode: a framing is chosen, or a media type says protobuf.
    pub fn applies_to(self, exchange: &Exchange<'_>) -> bool {
        let is_protobuf =
            |body: Body<'_>| matches!(declared_framing(body.stored, Charset::Refused), Ok(Some(_)));
        self.options.framing.is_some() || exchange.bodies().any(is_protobuf)
    }

    /// Whether the caller's pointers include `body`. Without pointers, every body is selected.
    pub(super) fn selects(self, body: Body<'_>) -> bool {
        match &self.options.body_pointers {
            Some(pointers) => pointers.contains(&body.pointer()),
            None => true,
        }
    }

    /// The type of the messages in `body`, or `None` if there is no schema or it does not say.
    pub(super) fn message_type(
        self,
        exchange: &Exchange<'_>,
        body: Body<'_>,
    ) -> Option<Box<dyn MessageType>> {
        let url = exchange.url.as_deref().unwrap_or_default();
        self.schema?.message_type(url, body.side())
    }
}
