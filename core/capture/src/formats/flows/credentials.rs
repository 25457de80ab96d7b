//! Where a mitmproxy flow keeps transport credentials. The list is closed: nothing else is taken for one.

use super::exchange::stored_body;
use crate::positions::Header;
use crate::positions::Position::{self, *};

pub(super) static FLOW: Position = In(&[
    ("request", &MESSAGE),
    ("response", &MESSAGE),
    ("metadata", &In(&[("proxyauth", &Secret)])),
    ("backup", &FLOW),
    // The first WebSocket flows held their HTTP flow.
    ("handshake_flow", &FLOW),
]);

static MESSAGE: Position = All(&[&Body(stored_body), &FIELDS]);

static FIELDS: Position = In(&[
    ("headers", &Headers),
    ("trailers", &Headers),
    ("path", &As(Header::Target)),
    ("authority", &As(Header::Authority)),
    ("host", &As(Header::Authority)),
]);
