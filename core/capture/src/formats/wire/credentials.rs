//! Where a record that was rebuilt from pieces keeps transport credentials.
//!
//! The list is closed: nothing else is taken for a credential.

use super::exchange::stored_body;
use crate::positions::Position::{self, *};
use crate::positions::{HeaderKind, URL};

/// A whole record.
pub(in crate::formats) static RECORD: Position = In(&[
    ("request", &MESSAGE),
    ("response", &MESSAGE),
    ("interim", &Each(&In(&[("headers", &Headers)]))),
    ("connection", &CONNECTION),
    ("initiator_origin", &URL),
]);

/// A request or a response.
static MESSAGE: Position = All(&[&Body(stored_body), &MESSAGE_MEMBERS]);

static MESSAGE_MEMBERS: Position =
    In(&[("url", &URL), ("headers", &Headers), ("trailers", &Headers)]);

static CONNECTION: Position = In(&[
    ("url", &URL),
    ("server_name", &As(HeaderKind::Authority)),
    ("proxy", &As(HeaderKind::Links)),
]);
