//! The released form of a record's messages, which has them all at once.

use afterwire_base::prelude::*;
use afterwire_capture::exchange::{self, Datagram};
use afterwire_capture::layers::Problem;
use afterwire_capture::redaction::Record;

/// The messages of one record, in order.
#[derive(Default)]
pub struct Conversation<'a> {
    /// The messages.
    pub messages: Vec<Datagram<'a>>,
    /// Why the reading stopped before the last of them, if it did.
    pub problem: Option<Problem>,
}

impl<'a> Conversation<'a> {
    /// The WebSocket, TCP or UDP messages of `record`, or the server-sent events that it lists. Most
    /// records have none.
    pub fn of(record: &Record<'a>) -> Self {
        let conversation = exchange::Conversation::of(record);
        Self {
            problem: conversation.problem.clone(),
            messages: conversation.datagrams().collect(),
        }
    }
}
