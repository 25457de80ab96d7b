//! Derives keys from secrets, and decrypts with them.

use aes::{Aes128, Aes256};
use aes_gcm::aead::{Aead, KeyInit, Payload};
use afterwire_base::prelude::*;
use afterwire_base::world::{Cipher, Decryption, NONCE_BYTES, Sealed, World};
use ccm::Ccm;
use ccm::consts::{U8, U12, U16};
use hkdf::Hkdf;
use hmac::{Hmac, Mac};
use sha2::{Sha256, Sha384};

use super::suites::{Hash, Suite};
use crate::formats::pcap::peers::{Both, Peer};

/// How much of the nonce TLS 1.2 takes from its key block, with AES. The record has the rest.
const IMPLICIT_NONCE_BYTES: usize = 4;

/// What one side encrypts with.
#[derive(Clone)]
pub(in crate::formats::pcap) struct Key {
    pub suite: Suite,
    key: Vec<u8>,
    iv: [u8; NONCE_BYTES],
}

impl Key {
    /// The key of a secret of TLS 1.3. QUIC puts a `prefix` before the labels, as in `quic key`.
    pub fn from_secret(suite: Suite, secret: &[u8], prefix: &str) -> Option<Self> {
        let expand = |label, length| expand_label(suite, secret, &[prefix, label].concat(), length);
        Some(Self {
            suite,
            key: expand("key", suite.key_bytes())?,
            iv: expand("iv", NONCE_BYTES)?.try_into().ok()?,
        })
    }

    /// The keys of a master secret of TLS 1.2 (RFC 5246, section 6.3).
    pub(super) fn from_master_secret(
        suite: Suite,
        secret: &[u8],
        randoms: Both<[u8; 32]>,
    ) -> Option<Both<Self>> {
        let key_bytes = suite.key_bytes();
        let iv_bytes = match suite.cipher {
            Cipher::ChaCha20Poly1305 => NONCE_BYTES,
            _ => IMPLICIT_NONCE_BYTES,
        };
        let seed = [&b"key expansion"[..], &randoms.server, &randoms.client].concat();
        let block = prf(suite.hash, secret, &seed, 2 * (key_bytes + iv_bytes))?;

        let (keys, ivs) = block.split_at(2 * key_bytes);
        Some(Both::from_fn(|peer| {
            let index = usize::from(peer == Peer::Server);
            let mut iv = [0; NONCE_BYTES];
            iv[..iv_bytes].copy_from_slice(&ivs[index * iv_bytes..][..iv_bytes]);
            let key = keys[index * key_bytes..][..key_bytes].to_vec();
            Self { suite, key, iv }
        }))
    }

    /// The plain text, if the tag is right. `counter` is what makes the nonce unique: the number of
    /// the record or of the packet.
    pub fn decrypt(
        &self,
        world: &dyn World,
        counter: u64,
        header: &[u8],
        ciphertext: &[u8],
    ) -> Option<Vec<u8>> {
        let mut nonce = self.iv;
        for (byte, mask) in nonce[IMPLICIT_NONCE_BYTES..]
            .iter_mut()
            .zip(counter.to_be_bytes())
        {
            *byte ^= mask;
        }
        let sealed = Sealed {
            cipher: self.suite.cipher,
            key: &self.key,
            nonce,
            header,
            ciphertext,
        };
        match world.decrypt(&sealed) {
            Decryption::Plain(plain) => Some(plain),
            Decryption::WrongTag => None,
            Decryption::Declined => decrypt_here(&sealed),
        }
    }
}

fn decrypt_here(sealed: &Sealed<'_>) -> Option<Vec<u8>> {
    fn with<C: KeyInit + Aead>(sealed: &Sealed<'_>) -> Option<Vec<u8>> {
        let payload = Payload {
            msg: sealed.ciphertext,
            aad: sealed.header,
        };
        let nonce = sealed.nonce.as_slice().try_into().ok()?;
        C::new_from_slice(sealed.key)
            .ok()?
            .decrypt(nonce, payload)
            .ok()
    }

    match sealed.cipher {
        Cipher::Aes128Gcm => with::<aes_gcm::Aes128Gcm>(sealed),
        Cipher::Aes256Gcm => with::<aes_gcm::Aes256Gcm>(sealed),
        Cipher::ChaCha20Poly1305 => with::<chacha20poly1305::ChaCha20Poly1305>(sealed),
        Cipher::Aes128Ccm => with::<Ccm<Aes128, U16, U12>>(sealed),
        Cipher::Aes128Ccm8 => with::<Ccm<Aes128, U8, U12>>(sealed),
        Cipher::Aes256Ccm => with::<Ccm<Aes256, U16, U12>>(sealed),
        Cipher::Aes256Ccm8 => with::<Ccm<Aes256, U8, U12>>(sealed),
    }
}

/// `HKDF-Expand-Label` with no context (RFC 8446, section 7.1). `None` if the secret is too short for
/// the suite's hash.
pub(in crate::formats::pcap) fn expand_label(
    suite: Suite,
    secret: &[u8],
    label: &str,
    length: usize,
) -> Option<Vec<u8>> {
    let label = ["tls13 ", label].concat();
    let lengths = [0, length as u8, label.len() as u8];
    let info = [&lengths[..], label.as_bytes(), &[0]].concat();
    let mut output = vec![0; length];
    match suite.hash {
        Hash::Sha256 => Hkdf::<Sha256>::from_prk(secret)
            .ok()?
            .expand(&info, &mut output),
        Hash::Sha384 => Hkdf::<Sha384>::from_prk(secret)
            .ok()?
            .expand(&info, &mut output),
    }
    .ok()?;
    Some(output)
}

/// The `PRF` of TLS 1.2 (RFC 5246, section 5), whose label is at the start of `seed`.
fn prf(hash: Hash, secret: &[u8], seed: &[u8], length: usize) -> Option<Vec<u8>> {
    fn mac<M: KeyInit + Mac>(key: &[u8], message: &[u8]) -> Option<Vec<u8>> {
        let mac = M::new_from_slice(key).ok()?.chain_update(message);
        Some(mac.finalize().into_bytes().to_vec())
    }
    let hmac = match hash {
        Hash::Sha256 => mac::<Hmac<Sha256>>,
        Hash::Sha384 => mac::<Hmac<Sha384>>,
    };

    let mut chained = seed.to_vec();
    let mut output = Vec::new();
    while output.len() < length {
        chained = hmac(secret, &chained)?;
        output.extend(hmac(secret, &[&chained, seed].concat())?);
    }
    Some(output)
}
