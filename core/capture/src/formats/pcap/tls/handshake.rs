//! Reads from the messages of a handshake what decryption needs, and what a record says of TLS.
//!
//! Certificates, tickets and all other messages are stepped over.

use afterwire_base::prelude::*;

use super::key_log::Secrets;
use super::suites::Suite;
use crate::formats::pcap::context::Context;
use crate::formats::pcap::cursor::Cursor;
use crate::formats::pcap::peers::{Both, Peer};
use crate::formats::pcap::span::{Gatherer, Span, take_up_to};
use crate::formats::pcap::trouble::Unread;

const MESSAGE_HEADER_BYTES: usize = 4;

/// No hello is longer, since its extensions are counted in two bytes.
const LONGEST_HELLO_BYTES: usize = 128 * 1024;

// The types of messages.
const CLIENT_HELLO: u8 = 1;
const SERVER_HELLO: u8 = 2;
const ENCRYPTED_EXTENSIONS: u8 = 8;
const FINISHED: u8 = 20;

// The types of extensions.
const SERVER_NAME: u16 = 0;
const ALPN: u16 = 16;
const EARLY_DATA: u16 = 42;
const SUPPORTED_VERSIONS: u16 = 43;
const ENCRYPTED_CLIENT_HELLO: u16 = 0xfe0d;

const TLS_1_3: u16 = 0x0304;

/// How the random bytes of a server's hello start if it only asks the client for another.
const RETRY_REQUEST: &[u8] = &[0xcf, 0x21, 0xad, 0x74, 0xe5, 0x9a, 0x61, 0x11];

#[derive(Default)]
pub(in crate::formats::pcap) struct Handshake {
    readers: Both<Reader>,
    client_random: Option<[u8; 32]>,
    /// Whether the hello may be a cover for an encrypted one. Browsers always make it look so.
    may_be_outer_hello: bool,
    pub server_hello: Option<ServerHello>,
    /// Known once the server's encrypted extensions have been read.
    pub is_early_data_accepted: Option<bool>,
}

#[derive(Clone, Copy)]
pub(in crate::formats::pcap) struct ServerHello {
    random: [u8; 32],
    suite_number: u16,
    pub is_tls_1_3: bool,
}

#[derive(Default)]
struct Reader {
    message: Gatherer,
    /// How much is left of a message that is stepped over.
    skipping: u64,
}

impl Handshake {
    /// Takes the next bytes of one side's messages.
    pub fn receive(
        &mut self,
        sender: Peer,
        mut bytes: &[u8],
        span: &Span,
        context: &mut Context<'_, '_>,
    ) {
        while let Some((kind, body)) = self.readers[sender].next_message(&mut bytes, span) {
            let body = Cursor(&body);
            // What is malformed stays unknown, and the connection then has no key.
            match (sender, kind) {
                (Peer::Client, CLIENT_HELLO) => self.read_client_hello(body, context),
                (Peer::Server, SERVER_HELLO) => self.read_server_hello(body, context),
                (Peer::Server, ENCRYPTED_EXTENSIONS) => {
                    self.read_encrypted_extensions(body, context)
                }
                (Peer::Client, FINISHED) => {
                    context.facts.setup.secure(span.last);
                    None
                }
                _ => None,
            };
        }
    }

    pub fn suite(&self) -> Result<Suite, Unread> {
        let number = self.server_hello.ok_or(Unread::Gap)?.suite_number;
        Suite::from_number(number).ok_or(Unread::Cipher(number))
    }

    pub(super) fn randoms(&self) -> Option<Both<[u8; 32]>> {
        Some(Both {
            client: self.client_random?,
            server: self.server_hello?.random,
        })
    }

    /// This connection's secrets. `opens` says whether a secret decrypts the server's first message.
    pub fn secrets(
        &self,
        opens: impl Fn(&[u8]) -> bool,
        context: &mut Context<'_, '_>,
    ) -> Result<Secrets, Unread> {
        let keys = &mut context.shared.keys;
        keys.find(&self.client_random.ok_or(Unread::Gap)?)
            .or_else(|missing| {
                let is_possible = self.may_be_outer_hello
                    && self.server_hello.is_some_and(|hello| hello.is_tls_1_3);
                let found = is_possible
                    .then(|| keys.find_by_trial(|secrets| opens(&secrets.handshake.server)));
                found.flatten().ok_or(missing)
            })
    }

    /// Forgets a message whose rest is in a gap.
    pub(super) fn drop_unfinished(&mut self, sender: Peer) {
        self.readers[sender] = Reader::default();
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        self.readers.sum(|reader| reader.message.bytes().len())
    }

    fn read_client_hello(
        &mut self,
        mut body: Cursor<'_>,
        context: &mut Context<'_, '_>,
    ) -> Option<()> {
        let _version = body.u16()?;
        self.client_random = Some(body.array()?);
        let _session = body.bytes_after_u8()?;
        let _suites = body.bytes_after_u16()?;
        let _compressions = body.bytes_after_u8()?;
        self.may_be_outer_hello = extension(body, ENCRYPTED_CLIENT_HELLO).is_some();

        let mut names = Cursor(extension(body, SERVER_NAME)?.bytes_after_u16()?);
        let _kind = names.u8()?;
        let name = String::from_utf8_lossy(names.bytes_after_u16()?);
        context.facts.tls.as_mut()?.server_name = Some(name.into_owned());
        Some(())
    }

    fn read_server_hello(
        &mut self,
        mut body: Cursor<'_>,
        context: &mut Context<'_, '_>,
    ) -> Option<()> {
        let legacy_version = body.u16()?;
        let random: [u8; 32] = body.array()?;
        let _session = body.bytes_after_u8()?;
        let suite_number = body.u16()?;
        let _compression = body.u8()?;
        if random.starts_with(RETRY_REQUEST) {
            return Some(());
        }
        let chosen = extension(body, SUPPORTED_VERSIONS).and_then(|mut versions| versions.u16());
        let version = chosen.unwrap_or(legacy_version);
        self.server_hello = Some(ServerHello {
            random,
            suite_number,
            is_tls_1_3: version >= TLS_1_3,
        });

        let facts = context.facts.tls.as_mut()?;
        facts.version = Some(match version {
            ..0x0301 => "SSL 3.0",
            0x0301 => "TLS 1.0",
            0x0302 => "TLS 1.1",
            0x0303 => "TLS 1.2",
            TLS_1_3.. => "TLS 1.3",
        });
        facts.cipher = self.suite().ok().map(Suite::cipher_name);
        facts.alpn = chosen_protocol(body);
        Some(())
    }

    fn read_encrypted_extensions(
        &mut self,
        body: Cursor<'_>,
        context: &mut Context<'_, '_>,
    ) -> Option<()> {
        self.is_early_data_accepted = Some(extension(body, EARLY_DATA).is_some());
        context.facts.tls.as_mut()?.alpn = chosen_protocol(body);
        Some(())
    }
}

impl Reader {
    /// Takes bytes until a message is whole, and gives its type and, if it is one that is read, its body.
    fn next_message(&mut self, bytes: &mut &[u8], span: &Span) -> Option<(u8, Vec<u8>)> {
        self.skipping -= take_up_to(bytes, self.skipping).len() as u64;
        if !self.message.fill(MESSAGE_HEADER_BYTES, bytes, span) {
            return None;
        }
        let mut header = Cursor(self.message.bytes());
        let kind = header.u8()?;
        let length = header.u24()? as usize;

        let is_read = matches!(kind, CLIENT_HELLO | SERVER_HELLO | ENCRYPTED_EXTENSIONS);
        if !is_read || length > LONGEST_HELLO_BYTES {
            self.skipping = length as u64;
        } else if !self
            .message
            .fill(MESSAGE_HEADER_BYTES + length, bytes, span)
        {
            return None;
        }
        let (mut message, _) = self.message.take(span);
        Some((kind, message.split_off(MESSAGE_HEADER_BYTES)))
    }
}

/// The content of the extension of that type, in a list that follows its length.
fn extension(mut list: Cursor<'_>, wanted: u16) -> Option<Cursor<'_>> {
    let mut extensions = Cursor(list.bytes_after_u16()?);
    loop {
        let kind = extensions.u16()?;
        let content = extensions.bytes_after_u16()?;
        if kind == wanted {
            return Some(Cursor(content));
        }
    }
}

/// The application protocol that a server's extensions name, such as `h2`.
fn chosen_protocol(extensions: Cursor<'_>) -> Option<String> {
    let mut names = Cursor(extension(extensions, ALPN)?.bytes_after_u16()?);
    Some(String::from_utf8_lossy(names.bytes_after_u8()?).into_owned())
}
