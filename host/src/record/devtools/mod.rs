//! A small client of the Chrome DevTools protocol.
//!
//! [`commands`] go to the browser over a [`Connection`]. Their replies come back over it, mixed with [`events`]. Only
//! what the recorder uses has a type here. The whole protocol is described at
//! <https://chromedevtools.github.io/devtools-protocol/>.
//!
//! A *target* is a tab, a worker, or a frame in a process of its own. Attaching to one gives a *session*, whose id is
//! on every command for that target and every event from it. A command without a session is for the browser itself.
//!
//! Invariant: no socket is opened. The connection is a pair of pipes, which other users of the machine cannot reach.

pub mod commands;
mod connection;
pub mod events;

pub use connection::{CallId, Closed, Connection, Incoming, Reply};
