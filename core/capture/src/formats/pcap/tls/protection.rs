//! Decrypts the records of one side.
//!
//! TLS 1.3 changes keys several times. Rather than follow the messages that announce it, which may be
//! in a gap, this tries the next key when the current one fails. Only the right key gives the right tag.

use alloc::collections::VecDeque;

use afterwire_base::prelude::*;
use afterwire_base::world::{Cipher, World};

use super::keys::{Key, expand_label};
use super::records::HEADER_BYTES;
use super::suites::Suite;

/// How many bytes of its nonce a record of TLS 1.2 has before its content, with AES.
const EXPLICIT_NONCE_BYTES: usize = 8;

/// The most records that may be in a gap, if the next is to be found.
pub(super) const LOST_RECORDS: u64 = 1024;

/// The content of a record.
pub(super) struct Plain {
    pub kind: u8,
    pub bytes: Vec<u8>,
}

/// A key, for as long as it is used.
struct Epoch {
    key: Key,
    /// In TLS 1.3, the secret of a key for application data, from which the next follows.
    updatable_secret: Option<Vec<u8>>,
}

pub(super) struct Protection {
    is_tls_1_3: bool,
    /// The one in use, and those that follow it.
    epochs: VecDeque<Epoch>,
    /// The number of the next record, if none was lost.
    sequence: u64,
    /// How many records may have been lost since the last that was decrypted.
    lost_records: u64,
}

impl Protection {
    pub fn for_tls_1_2(key: Key) -> Self {
        let epoch = Epoch {
            key,
            updatable_secret: None,
        };
        Self::new(false, [epoch].into())
    }

    /// `first_secrets` are used in that order, and before the one for the application.
    pub fn for_tls_1_3(suite: Suite, first_secrets: &[&[u8]], application: &[u8]) -> Self {
        let first = first_secrets.iter().filter_map(|secret| {
            Some(Epoch {
                key: Key::from_secret(suite, secret, "")?,
                updatable_secret: None,
            })
        });
        let application = Epoch::updatable(suite, application.to_vec());
        Self::new(true, first.chain(application).collect())
    }

    fn new(is_tls_1_3: bool, epochs: VecDeque<Epoch>) -> Self {
        Self {
            is_tls_1_3,
            epochs,
            sequence: 0,
            lost_records: 0,
        }
    }

    /// Whether the key in use, or any after it, is one for application data.
    pub fn has_application_key(&self) -> bool {
        !self.is_tls_1_3
            || self
                .epochs
                .iter()
                .any(|epoch| epoch.updatable_secret.is_some())
    }

    /// Notes that up to `count` records were lost.
    pub fn lose(&mut self, count: u64) {
        self.lost_records = (self.lost_records + count).min(LOST_RECORDS);
    }

    /// The length of the content of a record whose body has that length, if it is not padded.
    pub fn content_length(&self, body_length: usize) -> Option<u64> {
        let suite = self.epochs.front()?.key.suite;
        let added = suite.tag_bytes()
            + if self.is_tls_1_3 {
                1
            } else {
                explicit_nonce_bytes(suite)
            };
        Some(body_length.checked_sub(added)? as u64)
    }

    pub fn decrypt(&mut self, world: &dyn World, record: &[u8]) -> Option<Plain> {
        if self.epochs.len() == 1 {
            self.epochs.extend(self.epochs[0].updated());
        }
        for (index, epoch) in self.epochs.iter().enumerate() {
            let first = if index == 0 { self.sequence } else { 0 };
            for sequence in first..=first + self.lost_records {
                let plain = match self.is_tls_1_3 {
                    true => decrypt_tls_1_3(&epoch.key, world, sequence, record),
                    false => decrypt_tls_1_2(&epoch.key, world, sequence, record),
                };
                if plain.is_some() {
                    self.epochs.drain(..index);
                    self.sequence = sequence + 1;
                    self.lost_records = 0;
                    return plain;
                }
            }
        }
        None
    }
}

impl Epoch {
    fn updatable(suite: Suite, secret: Vec<u8>) -> Option<Self> {
        Some(Self {
            key: Key::from_secret(suite, &secret, "")?,
            updatable_secret: Some(secret),
        })
    }

    /// The one that follows a `KeyUpdate`.
    fn updated(&self) -> Option<Self> {
        let secret = self.updatable_secret.as_ref()?;
        let suite = self.key.suite;
        Self::updatable(
            suite,
            expand_label(suite, secret, "traffic upd", secret.len())?,
        )
    }
}

/// RFC 8446, section 5.2. The real type follows the content, and zeros may follow the type.
pub(super) fn decrypt_tls_1_3(
    key: &Key,
    world: &dyn World,
    sequence: u64,
    record: &[u8],
) -> Option<Plain> {
    let (header, body) = record.split_at_checked(HEADER_BYTES)?;
    let mut bytes = key.decrypt(world, sequence, header, body)?;
    let length = bytes.iter().rposition(|&byte| byte != 0)?;
    let kind = bytes[length];
    bytes.truncate(length);
    Some(Plain { kind, bytes })
}

/// RFC 5246, section 6.2.3.3, and for ChaCha20 RFC 7905.
fn decrypt_tls_1_2(key: &Key, world: &dyn World, sequence: u64, record: &[u8]) -> Option<Plain> {
    let (header, body) = record.split_at_checked(HEADER_BYTES)?;
    let (explicit_nonce, ciphertext) = body.split_at_checked(explicit_nonce_bytes(key.suite))?;
    let counter = explicit_nonce
        .try_into()
        .map_or(sequence, u64::from_be_bytes);

    let length = ciphertext.len().checked_sub(key.suite.tag_bytes())? as u16;
    let type_and_version = &header[..3];
    let covered = [
        &sequence.to_be_bytes(),
        type_and_version,
        &length.to_be_bytes(),
    ]
    .concat();
    Some(Plain {
        kind: header[0],
        bytes: key.decrypt(world, counter, &covered, ciphertext)?,
    })
}

fn explicit_nonce_bytes(suite: Suite) -> usize {
    match suite.cipher {
        Cipher::ChaCha20Poly1305 => 0,
        _ => EXPLICIT_NONCE_BYTES,
    }
}
