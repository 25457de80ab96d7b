//! What a packet capture or a NetLog says of the connection that a record was sent on.

use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_base::wording;
use afterwire_capture::formats::Format;
use afterwire_capture::redaction::Record;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A connection. What the capture does not say is null.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ShownConnection {
    /// The same for all records of one connection. In a NetLog, the id of its source.
    pub number: Option<i64>,
    /// `TCP` or `QUIC`.
    pub transport: Option<String>,
    /// The client's address and port.
    pub client: Option<String>,
    /// The server's, or the proxy's.
    pub server: Option<String>,
    /// The name that the client asked for in its hello.
    pub server_name: Option<String>,
    /// The proxy that it went through.
    pub proxy: Option<String>,
    /// What the proxy answered when it was asked for a tunnel.
    pub proxy_status: Option<u16>,
    /// What was agreed for TLS.
    pub tls: Option<ShownTls>,
    /// The stream of HTTP/2 or HTTP/3.
    pub stream: Option<u64>,
    /// What the client sent, if the record is that of the whole connection.
    pub client_bytes: Option<u64>,
    /// What the server sent, likewise.
    pub server_bytes: Option<u64>,
    /// Which frames of a packet capture the record came from.
    pub frames: Option<ShownFrames>,
}

/// The result of a handshake.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ShownTls {
    /// As in `TLS 1.3`.
    pub version: Option<String>,
    /// As in `AES-128-GCM`.
    pub cipher: Option<String>,
    /// The application protocol, as in `h2`.
    pub alpn: Option<String>,
}

/// The numbers of the first and the last frame of each part, as Wireshark counts them.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ShownFrames {
    /// Of the request.
    pub request: Option<[u64; 2]>,
    /// Of the response.
    pub response: Option<[u64; 2]>,
    /// Of a connection that is a record itself.
    pub connection: Option<[u64; 2]>,
}

impl ShownConnection {
    pub(super) fn from_record(record: &Record<'_>) -> Option<Self> {
        // A HAR's `connection` is something else.
        if !matches!(record.format(), Format::Pcap | Format::NetLog) {
            return None;
        }
        let connection = Self {
            frames: json::from_tree(record.reported.get("frames")),
            ..json::from_tree(record.reported.get("connection"))?
        };
        (!connection.facts().is_empty()).then_some(connection)
    }

    /// A label and a text for each thing that is known. The texts may be captured ones.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let ends = self.client.as_ref().zip(self.server.as_ref());
        let connection = [
            self.number.map(|number| format!("#{number}")),
            self.transport.clone(),
            ends.map(|(client, server)| format!("{client} to {server}")),
            self.stream.map(|stream| format!("stream {stream}")),
        ];
        let tls = self
            .tls
            .iter()
            .flat_map(|tls| [&tls.version, &tls.cipher, &tls.alpn]);
        let proxy = [
            self.proxy.clone(),
            self.proxy_status
                .map(|status| format!("answered {status} to CONNECT")),
        ];
        let sent = |bytes: Option<u64>, sender| {
            Some(format!("{} from the {sender}", wording::size(bytes?)))
        };
        let facts = [
            ("Connection", joined(connection)),
            ("TLS", joined(tls.chain([&self.server_name]).cloned())),
            ("Proxy", joined(proxy)),
            (
                "Bytes",
                joined([
                    sent(self.client_bytes, "client"),
                    sent(self.server_bytes, "server"),
                ]),
            ),
            (
                "Frames",
                self.frames
                    .as_ref()
                    .map(ShownFrames::text)
                    .unwrap_or_default(),
            ),
        ];
        facts
            .into_iter()
            .filter(|(_, text)| !text.is_empty())
            .collect()
    }
}

impl ShownFrames {
    /// As in `request 4, response 6–12`.
    fn text(&self) -> String {
        let range = |label: &str, numbers: Option<[u64; 2]>| match numbers? {
            [first, last] if first == last => Some(format!("{label}{first}")),
            [first, last] => Some(format!("{label}{first}–{last}")),
        };
        joined([
            range("request ", self.request),
            range("response ", self.response),
            range("", self.connection),
        ])
    }
}

fn joined(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
