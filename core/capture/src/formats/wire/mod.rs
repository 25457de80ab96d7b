//! What the formats share whose files hold no whole exchanges, only their pieces, interleaved.
//!
//! Such a format gathers each exchange in an [`Entry`], and hands that to a [`Store`] as soon as it
//! is complete. The store gives the entries back as records, in the order in which they began. So
//! memory follows the exchanges that are under way, and not the file.
//!
//! Invariant: a record has only what its format put into the entry, and never a part of the file as
//! it stands.

mod credentials;
mod entry;
mod exchange;
mod store;
mod tree;
mod websocket;

pub(super) use credentials::RECORD as CREDENTIALS;
pub(super) use entry::{Completeness, Entry, Explanation, Field, Interim, Message, Phases};
pub(super) use exchange::Rebuilt;
pub(super) use store::Store;
pub(super) use websocket::WebSocket;

/// What every warning starts with that only sums up what some records say themselves.
pub(super) const UNREAD_TRAFFIC: &str = "Traffic cannot be read in";

/// Whether a capture's warning only sums up the [`Unread`](crate::exchange::Unread) of some records.
pub fn warns_of_records(warning: &str) -> bool {
    warning.starts_with(UNREAD_TRAFFIC)
}
