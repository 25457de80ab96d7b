//! Takes the protection off a packet's header and its payload (RFC 9001, section 5).

use aes::cipher::{BlockCipherEncrypt, KeyInit, KeyIvInit, StreamCipherCore};
use aes::{Aes128Enc, Aes256Enc};
use afterwire_base::prelude::*;
use afterwire_base::world::{Cipher, World};
use chacha20::ChaChaCore;
use chacha20::variants::Ietf;
use hkdf::Hkdf;
use sha2::Sha256;

use super::header::{LONG_FORM, Version};
use crate::formats::pcap::peers::Peer;
use crate::formats::pcap::tls::{Key, Suite, expand_label};

const LONGEST_NUMBER_BYTES: usize = 4;
const SAMPLE_BYTES: usize = 16;

/// What one side protects one kind of packet with.
pub(super) struct PacketKeys {
    header: HeaderKey,
    /// The current key first. After an update the one before it follows, for packets that come late.
    keys: Vec<Key>,
    /// The key and the secret that the next update leads to.
    next: Option<(Key, Vec<u8>)>,
    label_prefix: &'static str,
    /// The number after the highest that has been decrypted.
    expected_number: u64,
    /// The number of the packet that was decrypted last.
    pub last_number: u64,
}

enum HeaderKey {
    Aes128(Box<Aes128Enc>),
    Aes256(Box<Aes256Enc>),
    ChaCha20([u8; 32]),
}

impl PacketKeys {
    /// The keys of initial packets, which anybody can derive from the id that the client first sent to.
    pub fn initial(version: &Version, destination: &[u8], sender: Peer) -> Option<Self> {
        let suite = Suite::with_cipher(Cipher::Aes128Gcm);
        let (initial_secret, _) = Hkdf::<Sha256>::extract(Some(&version.salt), destination);
        let secret = expand_label(
            suite,
            &initial_secret,
            &format!("{sender} in"),
            initial_secret.len(),
        )?;
        Self::new(version, suite, &secret)
    }

    pub fn new(version: &Version, suite: Suite, secret: &[u8]) -> Option<Self> {
        let label_prefix = version.label_prefix;
        let header_key = expand_label(
            suite,
            secret,
            &format!("{label_prefix}hp"),
            suite.key_bytes(),
        )?;
        let header = match (suite.cipher, header_key.len()) {
            (Cipher::ChaCha20Poly1305, _) => HeaderKey::ChaCha20(header_key.try_into().ok()?),
            (_, 16) => HeaderKey::Aes128(Box::new(Aes128Enc::new_from_slice(&header_key).ok()?)),
            (_, _) => HeaderKey::Aes256(Box::new(Aes256Enc::new_from_slice(&header_key).ok()?)),
        };
        Some(Self {
            header,
            keys: vec![Key::from_secret(suite, secret, label_prefix)?],
            next: updated(suite, secret, label_prefix),
            label_prefix,
            expected_number: 0,
            last_number: 0,
        })
    }

    /// Notes that packets up to that number were sent. A packet has only the low bytes of its own, so
    /// after a long gap it could not be decrypted otherwise.
    pub fn expect(&mut self, number: u64) {
        self.expected_number = self.expected_number.max(number);
    }

    /// The frames of `packet`, whose number starts at `number_offset`.
    pub fn decrypt(
        &mut self,
        world: &dyn World,
        packet: &[u8],
        number_offset: usize,
    ) -> Option<Vec<u8>> {
        let (header, number) = self.unprotect_header(packet, number_offset)?;
        let decrypt = |key: &Key| key.decrypt(world, number, &header, &packet[header.len()..]);
        let frames = match self.keys.iter().find_map(decrypt) {
            Some(frames) => frames,
            None => {
                let frames = decrypt(&self.next.as_ref()?.0)?;
                let (key, secret) = self.next.take()?;
                self.next = updated(key.suite, &secret, self.label_prefix);
                self.keys.truncate(1);
                self.keys.insert(0, key);
                frames
            }
        };
        self.expect(number + 1);
        self.last_number = number;
        Some(frames)
    }

    /// The header as it was before it was masked, and the packet's full number.
    fn unprotect_header(&self, packet: &[u8], number_offset: usize) -> Option<(Vec<u8>, u64)> {
        let sample = packet
            .get(number_offset + LONGEST_NUMBER_BYTES..)?
            .first_chunk()?;
        let mask = self.header.mask(*sample);
        let masked_bits = if packet[0] & LONG_FORM != 0 {
            0x0f
        } else {
            0x1f
        };
        let first_byte = packet[0] ^ (mask[0] & masked_bits);
        let number_length = usize::from(first_byte & 0b11) + 1;

        let mut header = packet[..number_offset + number_length].to_vec();
        header[0] = first_byte;
        let mut low_bits = 0;
        for (byte, mask) in header[number_offset..].iter_mut().zip(&mask[1..]) {
            *byte ^= mask;
            low_bits = low_bits << 8 | u64::from(*byte);
        }
        Some((
            header,
            full_number(low_bits, number_length, self.expected_number),
        ))
    }
}

impl HeaderKey {
    fn mask(&self, sample: [u8; SAMPLE_BYTES]) -> [u8; SAMPLE_BYTES] {
        let mut block = sample.into();
        match self {
            Self::Aes128(cipher) => cipher.encrypt_block(&mut block),
            Self::Aes256(cipher) => cipher.encrypt_block(&mut block),
            // The sample is the position in the key stream, and the nonce.
            Self::ChaCha20(key) => {
                let [a, b, c, d, nonce @ ..] = sample;
                let mut cipher = ChaChaCore::<chacha20::R20, Ietf>::new(key.into(), &nonce.into());
                aes::cipher::StreamCipherSeekCore::set_block_pos(
                    &mut cipher,
                    u32::from_le_bytes([a, b, c, d]),
                );
                let mut stream = Default::default();
                cipher.write_keystream_block(&mut stream);
                block.copy_from_slice(&stream[..SAMPLE_BYTES]);
            }
        }
        block.into()
    }
}

fn updated(suite: Suite, secret: &[u8], label_prefix: &str) -> Option<(Key, Vec<u8>)> {
    let next = expand_label(suite, secret, &format!("{label_prefix}ku"), secret.len())?;
    Some((Key::from_secret(suite, &next, label_prefix)?, next))
}

/// The number with those low bytes that is nearest to the `expected` one (RFC 9000, appendix A.3).
fn full_number(low_bits: u64, byte_count: usize, expected: u64) -> u64 {
    let window = 1 << (8 * byte_count);
    let candidate = (expected & !(window - 1)) | low_bits;
    if candidate + window / 2 <= expected {
        candidate + window
    } else if candidate > expected + window / 2 && candidate >= window {
        candidate - window
    } else {
        candidate
    }
}
