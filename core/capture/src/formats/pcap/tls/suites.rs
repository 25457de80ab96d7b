//! The cipher suites that are read: those with AES-GCM, AES-CCM or ChaCha20-Poly1305.

use afterwire_base::world::Cipher::{self, *};

#[derive(Clone, Copy, PartialEq)]
pub(in crate::formats::pcap) enum Hash {
    Sha256,
    Sha384,
}

/// All of a cipher suite that matters once the secrets are known.
#[derive(Clone, Copy)]
pub(in crate::formats::pcap) struct Suite {
    pub cipher: Cipher,
    pub hash: Hash,
}

/// IANA's numbers: first that of TLS 1.3, and then those of TLS 1.2, one for each key exchange.
const NUMBERS: &[(Cipher, &[u16])] = &[
    (
        Aes128Gcm,
        &[
            0x1301, 0x9c, 0x9e, 0xa0, 0xa2, 0xa4, 0xa6, 0xa8, 0xaa, 0xac, 0xc02b, 0xc02d, 0xc02f,
            0xc031, 0xd001,
        ],
    ),
    (
        Aes256Gcm,
        &[
            0x1302, 0x9d, 0x9f, 0xa1, 0xa3, 0xa5, 0xa7, 0xa9, 0xab, 0xad, 0xc02c, 0xc02e, 0xc030,
            0xc032, 0xd002,
        ],
    ),
    (
        ChaCha20Poly1305,
        &[
            0x1303, 0xcca8, 0xcca9, 0xccaa, 0xccab, 0xccac, 0xccad, 0xccae,
        ],
    ),
    (
        Aes128Ccm,
        &[0x1304, 0xc09c, 0xc09e, 0xc0a4, 0xc0a6, 0xc0ac, 0xd005],
    ),
    (
        Aes128Ccm8,
        &[0x1305, 0xc0a0, 0xc0a2, 0xc0a8, 0xc0aa, 0xc0ae, 0xd003],
    ),
    (Aes256Ccm, &[0xc09d, 0xc09f, 0xc0a5, 0xc0a7, 0xc0ad]),
    (Aes256Ccm8, &[0xc0a1, 0xc0a3, 0xc0a9, 0xc0ab, 0xc0af]),
];

impl Suite {
    pub fn from_number(number: u16) -> Option<Self> {
        let row = NUMBERS
            .iter()
            .find(|(_, numbers)| numbers.contains(&number));
        row.map(|&(cipher, _)| Self::with_cipher(cipher))
    }

    pub fn with_cipher(cipher: Cipher) -> Self {
        let hash = if cipher == Aes256Gcm {
            Hash::Sha384
        } else {
            Hash::Sha256
        };
        Self { cipher, hash }
    }

    pub fn key_bytes(self) -> usize {
        match self.cipher {
            Aes128Gcm | Aes128Ccm | Aes128Ccm8 => 16,
            Aes256Gcm | Aes256Ccm | Aes256Ccm8 | ChaCha20Poly1305 => 32,
        }
    }

    pub fn tag_bytes(self) -> usize {
        match self.cipher {
            Aes128Ccm8 | Aes256Ccm8 => 8,
            Aes128Gcm | Aes256Gcm | Aes128Ccm | Aes256Ccm | ChaCha20Poly1305 => 16,
        }
    }

    pub fn cipher_name(self) -> &'static str {
        match self.cipher {
            Aes128Gcm => "AES-128-GCM",
            Aes256Gcm => "AES-256-GCM",
            ChaCha20Poly1305 => "ChaCha20-Poly1305",
            Aes128Ccm => "AES-128-CCM",
            Aes128Ccm8 => "AES-128-CCM-8",
            Aes256Ccm => "AES-256-CCM",
            Aes256Ccm8 => "AES-256-CCM-8",
        }
    }
}
