//! Where a qlog event keeps transport credentials: keys, tokens and HTTP headers.
//!
//! An event's name goes in, and a tree that mirrors its JSON comes out. The list is closed: nothing
//! else is taken for a credential.

use super::event::Event;
use crate::positions::NOWHERE;
use crate::positions::Position::{self, *};

const TRANSPORT_CATEGORIES: &[&str] = &["transport", "quic", "recovery"];
const HTTP_CATEGORIES: &[&str] = &["http", "http3", "h3", "qpack"];

/// Where an event with the name of this one has credentials.
pub(super) fn in_event(event: &Event<'_>) -> &'static Position {
    if event.is_about_keys() {
        &KEY_EVENT
    } else if event.is_in(TRANSPORT_CATEGORIES) {
        &TRANSPORT_EVENT
    } else if event.is_in(HTTP_CATEGORIES) {
        &HTTP_EVENT
    } else if event.name.is_none() {
        &UNNAMED_EVENT
    } else {
        // An extension's event is kept as it is.
        &NOWHERE
    }
}

/// The position of an event whose data has `$position`. The data is the member `data` of an object
/// event, and may be any item of an array event.
macro_rules! event_with_data {
    ($position:expr) => {
        All(&[&In(&[("data", $position)]), &Each($position)])
    };
}

static KEY_EVENT: Position = event_with_data!(&KEY_DATA);
static TRANSPORT_EVENT: Position = event_with_data!(&TRANSPORT_DATA);
static HTTP_EVENT: Position = event_with_data!(&HTTP_DATA);
/// An event without a name could be of any of those kinds.
static UNNAMED_EVENT: Position = event_with_data!(&All(&[&KEY_DATA, &TRANSPORT_DATA, &HTTP_DATA]));

static KEY_DATA: Position = In(&[("old", &Secret), ("new", &Secret), ("key", &Secret)]);

static TRANSPORT_DATA: Position = In(&[
    ("frames", &Each(&QUIC_FRAME)),
    ("stateless_reset_token", &Secret),
    ("preferred_address", &RESET_TOKEN),
    // An Initial packet presents the token of a Retry packet or a NEW_TOKEN frame.
    ("header", &In(&[("token", &Secret)])),
    ("retry_token", &Secret),
]);

static QUIC_FRAME: Position = All(&[
    &Frame("new_connection_id", &RESET_TOKEN),
    // mvfst calls the reset token just `token`.
    &Frame("new_connection_id", &In(&[("token", &Secret)])),
    &Frame("new_token", &NEW_TOKEN),
]);

/// An object with the token that lets its holder end the connection.
static RESET_TOKEN: Position = In(&[("reset_token", &Secret), ("stateless_reset_token", &Secret)]);

/// A frame with the token by which a client proves its address on a later connection.
static NEW_TOKEN: Position = In(&[("token", &Secret), ("new_token", &Secret)]);

static HTTP_DATA: Position = In(&[
    ("frame", &HTTP_FRAME),
    ("headers", &Headers),
    // QPACK's table, and an instruction that adds to it.
    ("entries", &Headers),
    ("instruction", &Headers),
]);

/// An HTTP/3 frame. Stacks differ on the name for its headers.
static HTTP_FRAME: Position = In(&[
    ("headers", &Headers),
    ("header_fields", &Headers),
    ("fields", &Headers),
]);
