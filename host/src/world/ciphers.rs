//! Decrypts for the engine, with the processor's own instructions.

use afterwire_base::world::{Cipher, Decryption, Sealed};
use ring::aead::{self, Aad, LessSafeKey, Nonce, UnboundKey};

pub(super) fn decrypt(sealed: &Sealed<'_>) -> Decryption {
    let algorithm = match sealed.cipher {
        Cipher::Aes128Gcm => &aead::AES_128_GCM,
        Cipher::Aes256Gcm => &aead::AES_256_GCM,
        Cipher::ChaCha20Poly1305 => &aead::CHACHA20_POLY1305,
        Cipher::Aes128Ccm | Cipher::Aes128Ccm8 | Cipher::Aes256Ccm | Cipher::Aes256Ccm8 => {
            return Decryption::Declined;
        }
    };
    let Ok(key) = UnboundKey::new(algorithm, sealed.key) else {
        return Decryption::Declined;
    };
    // These types guard against encrypting twice with one nonce, and nothing is encrypted here.
    let key = LessSafeKey::new(key);
    let nonce = Nonce::assume_unique_for_key(sealed.nonce);

    let mut bytes = sealed.ciphertext.to_vec();
    let Ok(plain) = key.open_in_place(nonce, Aad::from(sealed.header), &mut bytes) else {
        return Decryption::WrongTag;
    };
    let length = plain.len();
    bytes.truncate(length);
    Decryption::Plain(bytes)
}
