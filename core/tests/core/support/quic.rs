//! Makes up a QUIC connection, so that a test chooses each frame of it.

use aes::Aes128;
use aes::cipher::BlockCipherEncrypt;
use aes_gcm::Aes128Gcm;
use aes_gcm::aead::{Aead, KeyInit, Payload};
use hkdf::Hkdf;
use sha2::Sha256;

use super::packets::{Frames, Peer, RAW_IP, ip_packet, secrets_block};

const SALT: &str = "38762cf7f55934b34d179ae6a4c80cadccbb7f0a";

/// What the client and what the server sends to.
const IDS: [[u8; 8]; 2] = [[0x5e; 8], [0xc1; 8]];

const CLIENT_RANDOM: [u8; 32] = [7; 32];

/// Of the client and of the server, for the handshake and for data alike.
const SECRETS: [[u8; 32]; 2] = [[1; 32], [2; 32]];

pub struct QuicTalk {
    pub frames: Frames,
    pub client_port: u16,
    packet_number: u8,
}

impl QuicTalk {
    /// A connection whose handshake has come far enough for data.
    pub fn open() -> Self {
        let mut talk = Self {
            frames: Frames::new(RAW_IP),
            client_port: 50_000,
            packet_number: 0,
        };
        // Each has a version, random bytes, no session, one cipher suite and no compression.
        let client_hello = [&[3, 3][..], &CLIENT_RANDOM, &[0, 0, 2, 0x13, 1, 1, 0, 0, 0]].concat();
        let server_hello = [
            &[3, 3][..],
            &[8; 32],
            &[0, 0x13, 1, 0, 0, 6, 0, 43, 0, 2, 3, 4],
        ]
        .concat();
        let (initial, _) = Hkdf::<Sha256>::extract(Some(&hex::decode(SALT).unwrap()), &IDS[0]);
        talk.send_long(
            Peer::Client,
            0,
            &expand(&initial, "client in", 32),
            1,
            &client_hello,
        );
        talk.send_long(
            Peer::Server,
            0,
            &expand(&initial, "server in", 32),
            2,
            &server_hello,
        );
        talk.send_long(Peer::Server, 2, &SECRETS[1], 8, &[0, 0]);
        talk
    }

    /// Sends a packet with those frames.
    pub fn send(&mut self, sender: Peer, frames: &[u8]) -> &mut Self {
        let packet = self.packet(sender, frames);
        self.send_datagram(sender, &packet)
    }

    pub fn packet(&mut self, sender: Peer, frames: &[u8]) -> Vec<u8> {
        let header = [&[0x40][..], &IDS[sender as usize]].concat();
        // Padding, so that there is enough for the sample of the header's protection.
        self.seal(
            header,
            &SECRETS[sender as usize],
            &[&[0; 4], frames].concat(),
        )
    }

    pub fn send_datagram(&mut self, sender: Peer, payload: &[u8]) -> &mut Self {
        let length = (8 + payload.len() as u16).to_be_bytes();
        let rest = [&length[..], &[0, 0], payload].concat();
        self.frames
            .push(ip_packet(sender, 17, [self.client_port, 443], &rest));
        self
    }

    /// The capture, with its secrets.
    pub fn pcapng(&self) -> Vec<u8> {
        let mut key_log = String::new();
        for (peer, secret) in ["CLIENT", "SERVER"].into_iter().zip(SECRETS) {
            for label in ["HANDSHAKE_TRAFFIC_SECRET", "TRAFFIC_SECRET_0"] {
                key_log += &format!(
                    "{peer}_{label} {} {}\n",
                    hex::encode(CLIENT_RANDOM),
                    hex::encode(secret)
                );
            }
        }
        [self.frames.pcapng(), secrets_block(key_log.as_bytes())].concat()
    }

    /// Sends a packet of that type, with one message of the handshake.
    fn send_long(
        &mut self,
        sender: Peer,
        packet_type: u8,
        secret: &[u8],
        message_type: u8,
        body: &[u8],
    ) {
        let length = body.len() as u8;
        let frame = [&[6, 0, length + 4, message_type, 0, 0, length], body].concat();
        let (destination, source) = (&IDS[sender as usize], &IDS[1 - sender as usize]);
        let mut header = [
            &[0xc0 | packet_type << 4, 0, 0, 0, 1, 8][..],
            destination,
            &[8],
            source,
        ]
        .concat();
        // Only an initial packet has a token.
        header.extend((packet_type == 0).then_some(0));
        header.extend(varint(1 + frame.len() + 16));
        let packet = self.seal(header, secret, &frame);
        self.send_datagram(sender, &packet);
    }

    fn seal(&mut self, mut header: Vec<u8>, secret: &[u8], frames: &[u8]) -> Vec<u8> {
        self.packet_number = self.packet_number.wrapping_add(1);
        header.push(self.packet_number);
        let mut nonce: [u8; 12] = expand(secret, "quic iv", 12).try_into().unwrap();
        nonce[11] ^= self.packet_number;
        let cipher = Aes128Gcm::new_from_slice(&expand(secret, "quic key", 16)).unwrap();
        let sealed = cipher
            .encrypt(
                &nonce.into(),
                Payload {
                    msg: frames,
                    aad: &header,
                },
            )
            .unwrap();

        let mut mask = sealed[3..19].try_into().unwrap();
        Aes128::new_from_slice(&expand(secret, "quic hp", 16))
            .unwrap()
            .encrypt_block(&mut mask);
        header[0] ^= mask[0] & if header[0] & 0x80 == 0 { 0x1f } else { 0x0f };
        *header.last_mut().unwrap() ^= mask[1];
        [header, sealed].concat()
    }
}

fn expand(secret: &[u8], label: &str, length: u8) -> Vec<u8> {
    let info = [
        &[0, length, 6 + label.len() as u8][..],
        b"tls13 ",
        label.as_bytes(),
        &[0],
    ]
    .concat();
    let mut output = vec![0; length.into()];
    Hkdf::<Sha256>::from_prk(secret)
        .unwrap()
        .expand(&info, &mut output)
        .unwrap();
    output
}

/// In two bytes.
fn varint(value: usize) -> [u8; 2] {
    (0x4000 | value as u16).to_be_bytes()
}

pub fn stream_frame(stream: u8, offset: usize, is_last: bool, bytes: &[u8]) -> Vec<u8> {
    [
        &[0x0e | u8::from(is_last), stream][..],
        &varint(offset),
        &varint(bytes.len()),
        bytes,
    ]
    .concat()
}

pub fn http3_frame(kind: u8, payload: &[u8]) -> Vec<u8> {
    [&[kind][..], &varint(payload.len()), payload].concat()
}

/// A `HEADERS` frame for `GET https://shop.test/`, from QPACK's static table.
pub fn http3_request() -> Vec<u8> {
    http3_frame(1, b"\0\0\xd1\xd7\xc1\x50\x09shop.test")
}

/// A `HEADERS` frame for the status 200.
pub fn http3_response() -> Vec<u8> {
    http3_frame(1, b"\0\0\xd9")
}
