//! A record of TLS or a packet of QUIC, for a host to decrypt.

use serde::{Deserialize, Serialize};

use crate::prelude::*;

/// The length of the nonce of every [`Cipher`].
pub const NONCE_BYTES: usize = 12;

/// The ciphers of TLS that both encrypt and authenticate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cipher {
    /// AES-GCM with a key of 128 bits.
    Aes128Gcm,
    /// AES-GCM with a key of 256 bits.
    Aes256Gcm,
    /// RFC 8439.
    ChaCha20Poly1305,
    /// AES-CCM with a key of 128 bits.
    Aes128Ccm,
    /// The same, with a tag of 8 bytes.
    Aes128Ccm8,
    /// AES-CCM with a key of 256 bits.
    Aes256Ccm,
    /// The same, with a tag of 8 bytes.
    Aes256Ccm8,
}

/// What was encrypted, with all that decrypts it.
pub struct Sealed<'a> {
    /// How it was encrypted.
    pub cipher: Cipher,
    /// The key.
    pub key: &'a [u8],
    /// The nonce.
    pub nonce: [u8; NONCE_BYTES],
    /// What the tag covers beside the ciphertext.
    pub header: &'a [u8],
    /// The ciphertext, and after it the tag.
    pub ciphertext: &'a [u8],
}

/// What a host made of a [`Sealed`].
pub enum Decryption {
    /// The plain text.
    Plain(Vec<u8>),
    /// The key is wrong, or the bytes are damaged.
    WrongTag,
    /// The host does not have this cipher.
    Declined,
}
