//! Decrypts TLS 1.2 and 1.3 with the secrets of a key log. QUIC uses its handshake and its keys too.
//!
//! Nothing is verified but each record's tag, which shows that the key is right. The ciphers and the
//! hashes are those of RustCrypto, or the host's.

mod alerts;
mod connection;
mod handshake;
mod key_log;
mod keys;
mod protection;
mod records;
mod suites;

pub(super) use alerts::alert_name;
pub(super) use connection::Tls;
pub(super) use handshake::Handshake;
pub(super) use key_log::{KeyLog, Secrets};
pub(super) use keys::{Key, expand_label};
pub(super) use records::{starts_with_client_hello, starts_with_record};
pub(super) use suites::Suite;
