//! Where a qlog event keeps transport credentials. The list is closed: nothing else is taken for one.

use super::event::Event;
use crate::positions::NOWHERE;
use crate::positions::Position::{self, *};

/// The positions for an event of that name.
pub(super) fn in_event(event: &Event<'_>) -> &'static Position {
    if event.is_about_keys() {
        return &KEY_EVENT;
    }
    match EVENTS
        .iter()
        .find(|(categories, _)| event.is_in(categories))
    {
        Some((_, position)) => position,
        // An extension's event is kept as it is.
        None if event.name.is_some() => &NOWHERE,
        // One without a name could be any.
        None => &ANY_EVENT,
    }
}

/// An event's data is its member `data` or, in an array event, one of its items.
macro_rules! in_data {
    ($position:expr) => {
        All(&[&In(&[("data", $position)]), &Each($position)])
    };
}

static EVENTS: &[(&[&str], &Position)] = &[
    (
        &["transport", "quic", "recovery"],
        &in_data!(&TRANSPORT_DATA),
    ),
    (&["http", "http3", "h3", "qpack"], &in_data!(&HTTP_DATA)),
];

static KEY_EVENT: Position = in_data!(&In(&[("old", &Secret), ("new", &Secret), ("key", &Secret)]));
static ANY_EVENT: Position = in_data!(&All(&[&TRANSPORT_DATA, &HTTP_DATA]));

static TRANSPORT_DATA: Position = In(&[
    (
        "frames",
        &Each(&All(&[
            &Frame("new_connection_id", &RESET_TOKEN),
            &Frame("new_token", &NEW_TOKEN),
        ])),
    ),
    ("stateless_reset_token", &Secret),
    ("preferred_address", &RESET_TOKEN),
    // An Initial packet presents the token of a Retry packet or a NEW_TOKEN frame.
    ("header", &In(&[("token", &Secret)])),
    ("retry_token", &Secret),
]);

static RESET_TOKEN: Position = In(&[("reset_token", &Secret), ("stateless_reset_token", &Secret)]);
static NEW_TOKEN: Position = In(&[("token", &Secret), ("new_token", &Secret)]);

static HTTP_DATA: Position = In(&[
    (
        "frame",
        &In(&[
            ("headers", &Headers),
            ("header_fields", &Headers),
            ("fields", &Headers),
        ]),
    ),
    ("headers", &Headers),
    // QPACK's table, and an instruction that adds to it.
    ("entries", &Headers),
    ("instruction", &Headers),
]);
