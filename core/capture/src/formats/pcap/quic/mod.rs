//! Decrypts QUIC (RFC 9000, 9001 and 9369), and hands its streams to HTTP/3.

mod connection;
mod directory;
mod frames;
mod header;
mod keys;
mod numbers;
mod streams;

pub(super) use connection::{Quic, is_first_packet};
pub(super) use directory::Directory;
pub(super) use header::may_be_quic;
