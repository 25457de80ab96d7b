//! Where a mitmproxy flow keeps transport credentials, as trees that mirror its record.
//!
//! The list is closed: nothing else is taken for a credential.

use super::exchange::stored_body;
use crate::positions::HeaderKind;
use crate::positions::Position::{self, *};

/// A whole record.
pub(super) static FLOW: Position = In(&[
    ("request", &MESSAGE),
    ("response", &MESSAGE),
    // The name and password with which the client signed in to the proxy.
    ("metadata", &In(&[("proxyauth", &Secret)])),
    // The flow as it was before somebody edited it.
    ("backup", &FLOW),
    // When a WebSocket was a flow of its own, it held the HTTP flow that opened it.
    ("handshake_flow", &FLOW),
]);

/// A request or a response.
static MESSAGE: Position = All(&[&Body(stored_body), &MESSAGE_MEMBERS]);

static MESSAGE_MEMBERS: Position = In(&[
    ("headers", &Headers),
    ("trailers", &Headers),
    ("path", &As(HeaderKind::Target)),
    ("authority", &As(HeaderKind::Authority)),
    ("host", &As(HeaderKind::Authority)),
]);
