//! Carries messages to and from a browser that was started with `--remote-debugging-pipe`.
//!
//! Each message is a JSON object followed by a NUL byte:
//!
//! ```text
//! command  {"id": 7, "sessionId": "A1", "method": "Page.navigate", "params": {"url": "…"}}
//! reply    {"id": 7, "result": {…}}  or  {"id": 7, "error": {"message": "…"}}
//! event    {"sessionId": "A1", "method": "Network.dataReceived", "params": {…}}
//! ```
//!
//! Each pipe has a thread of its own, so a browser that hangs never blocks the caller.

use std::io::{BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::commands::Command;
use super::events::Event;

/// Ends each message. JSON has it only as an escape.
const TERMINATOR: u8 = 0;

/// How many messages are read ahead of the caller. Further ones wait in the browser.
const READ_AHEAD: usize = 16;

/// Our ends of the two pipes. The browser quits when this is dropped.
pub struct Connection {
    outgoing: Sender<Vec<u8>>,
    incoming: Receiver<Vec<u8>>,
    calls_sent: u64,
}

/// Pairs a reply with its command.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
pub struct CallId(u64);

/// A message from the browser.
pub enum Incoming {
    /// The answer to a command.
    Reply(Reply),
    /// Something that happened in the target of `session`, or in the browser itself if that is empty.
    Event { session: String, event: Event },
    /// A message that could not be parsed. A page can cause one, with half a surrogate pair in a string.
    Unreadable,
}

/// The answer to a command.
pub struct Reply {
    /// What [`Connection::send`] returned for the command.
    pub id: CallId,
    result: Result<Value, String>,
}

/// The browser has closed its pipe, which it does by ending.
pub struct Closed;

impl Connection {
    /// Talks to the browser that holds the other ends of these pipes.
    pub fn new(to_browser: PipeWriter, from_browser: PipeReader) -> Self {
        let (outgoing, to_write) = mpsc::channel();
        thread::spawn(move || write_messages(to_write, to_browser));

        let (already_read, incoming) = mpsc::sync_channel(READ_AHEAD);
        thread::spawn(move || read_messages(from_browser, &already_read));

        Self {
            outgoing,
            incoming,
            calls_sent: 0,
        }
    }

    /// Queues a command for the target of `session`, or for the browser itself. Commands arrive in order.
    pub fn send<C: Command>(&mut self, session: Option<&str>, command: &C) -> CallId {
        self.calls_sent += 1;
        let mut call = json!({"id": self.calls_sent, "method": C::METHOD, "params": command});
        if let Some(session) = session {
            call["sessionId"] = session.into();
        }

        let mut message = call.to_string().into_bytes();
        message.push(TERMINATOR);
        // This fails only if the browser has ended, which `receive` reports.
        let _ = self.outgoing.send(message);
        CallId(self.calls_sent)
    }

    /// The next message, or `None` if none comes within `timeout`.
    pub fn receive(&mut self, timeout: Duration) -> Result<Option<Incoming>, Closed> {
        match self.incoming.recv_timeout(timeout) {
            Ok(message) => Ok(Some(parse(&message).unwrap_or(Incoming::Unreadable))),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(Closed),
        }
    }
}

impl Reply {
    /// What the command returned, or the reason why it failed.
    pub fn into_output<T: DeserializeOwned>(self) -> Result<T, String> {
        // serde's own message could quote a value from the page, which may be a secret.
        serde_json::from_value(self.result?)
            .map_err(|_| "the browser's reply could not be read".to_owned())
    }
}

/// Runs until the connection is dropped or the browser ends.
fn write_messages(messages: Receiver<Vec<u8>>, mut pipe: PipeWriter) {
    for message in messages {
        if pipe.write_all(&message).is_err() {
            return;
        }
    }
}

/// Passes on each whole message without its terminator, until the browser ends or the connection is dropped.
fn read_messages(pipe: PipeReader, messages: &SyncSender<Vec<u8>>) {
    let mut pipe = BufReader::new(pipe);
    loop {
        let mut message = Vec::new();
        let was_read = pipe.read_until(TERMINATOR, &mut message).is_ok();
        let is_whole = was_read && message.pop() == Some(TERMINATOR);
        if !is_whole || messages.send(message).is_err() {
            return;
        }
    }
}

/// The members of a reply and of an event. Only a reply has an `id`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Envelope {
    id: Option<CallId>,
    result: Value,
    error: Option<Refusal>,
    session_id: String,
    method: String,
    params: Value,
}

/// Why the browser did not carry out a command.
#[derive(Deserialize)]
struct Refusal {
    message: String,
}

/// Reads one message, without its terminator, as a reply or an event.
fn parse(message: &[u8]) -> serde_json::Result<Incoming> {
    let envelope: Envelope = serde_json::from_slice(message)?;
    if let Some(id) = envelope.id {
        let result = match envelope.error {
            Some(refusal) => Err(refusal.message),
            None => Ok(envelope.result),
        };
        return Ok(Incoming::Reply(Reply { id, result }));
    }

    let event = Event::parse(&envelope.method, envelope.params)?;
    Ok(Incoming::Event {
        session: envelope.session_id,
        event,
    })
}
