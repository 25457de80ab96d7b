//! Turns the two byte streams of a WebSocket into a log of whole messages.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::world::pack;
use serde::{Deserialize, Serialize};

use super::Store;
use super::entry::Payload;
use crate::layers::websocket::{Assembler, Frame};

/// One message of the log.
#[derive(Serialize, Deserialize)]
pub(super) struct Logged<'a> {
    pub is_from_client: bool,
    /// In microseconds since 1970.
    pub time: Option<i64>,
    pub opcode: u8,
    pub payload: &'a [u8],
}

/// The messages in a log that [`WebSocket::receive`] wrote.
pub(super) fn logged_messages(mut log: &[u8]) -> impl Iterator<Item = Logged<'_>> {
    core::iter::from_fn(move || {
        let (message, rest) = postcard::take_from_bytes(log).ok()?;
        log = rest;
        Some(message)
    })
}

/// An open WebSocket.
#[derive(Default)]
pub(in crate::formats) struct WebSocket {
    /// The server's, and then the client's.
    directions: [Direction; 2],
    /// How many bytes all its deflated messages have inflated to.
    inflated_bytes: usize,
}

#[derive(Default)]
struct Direction {
    /// The start of a frame whose end has not come yet.
    unread: Vec<u8>,
    assembler: Assembler<Option<i64>>,
    /// Why no more is read.
    problem: Option<&'static str>,
}

impl WebSocket {
    /// Takes the next bytes of one side, and appends each message that they complete to `log`.
    pub fn receive(
        &mut self,
        is_from_client: bool,
        bytes: &[u8],
        time: Option<i64>,
        log: &mut Payload,
        store: &mut Store<'_>,
    ) {
        let direction = &mut self.directions[usize::from(is_from_client)];
        if direction.problem.is_some() {
            return;
        }
        direction.unread.extend_from_slice(bytes);

        let mut rest = &direction.unread[..];
        while let Some(frame) = Frame::take(&mut rest) {
            match direction
                .assembler
                .add(frame, time, &mut self.inflated_bytes)
            {
                Ok(None) => {}
                Ok(Some(message)) => {
                    let logged = Logged {
                        is_from_client,
                        time: message.stamp,
                        opcode: message.opcode,
                        payload: &message.payload,
                    };
                    store.append(log, &pack(&logged));
                }
                Err(problem) => return self.stop(is_from_client, problem),
            }
        }
        let taken = direction.unread.len() - rest.len();
        direction.unread.drain(..taken);

        if direction.unfinished_bytes() > limits::MESSAGE_BYTES {
            self.stop(is_from_client, "a message of more than 16 MiB");
        }
    }

    /// Reads no more of one side, since its next frame cannot be found.
    pub fn stop(&mut self, is_from_client: bool, problem: &'static str) {
        let direction = &mut self.directions[usize::from(is_from_client)];
        *direction = Direction {
            problem: direction.problem.or(Some(problem)),
            ..Direction::default()
        };
    }

    /// A sentence on the messages that the log lacks, if it lacks any.
    pub fn limitation(&self) -> Option<String> {
        let mut sides = ["server", "client"].into_iter().zip(&self.directions);
        sides.find_map(|(sender, direction)| {
            let is_cut = direction.unfinished_bytes() > 0;
            let problem = direction
                .problem
                .or(is_cut.then_some("a message that is cut short"))?;
            Some(format!("The {sender}'s messages end early, at {problem}."))
        })
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        const INFLATER_BYTES: usize = 48 * 1024;
        let inflaters = if self.inflated_bytes > 0 { 2 } else { 0 };
        let unfinished: usize = self
            .directions
            .iter()
            .map(Direction::unfinished_bytes)
            .sum();
        unfinished + inflaters * INFLATER_BYTES
    }
}

impl Direction {
    fn unfinished_bytes(&self) -> usize {
        self.unread.len() + self.assembler.unfinished_bytes()
    }
}
