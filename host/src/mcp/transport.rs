//! Lines of JSON-RPC on standard input and output.
//!
//! `rmcp` writes them. Its reader is not used: it leaves a request that it cannot parse without an answer, and gives
//! up at a response that comes before the handshake.

use std::io;

use afterwire_base::limits;
use rmcp::model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader, Empty, Stdin, Stdout};

/// The longest message. It has room for the largest Evidence that a call can return, as an inline source.
const MAX_LINE_BYTES: u64 = limits::REQUEST_BYTES;

/// The server's end of standard input and output.
pub struct Stdio {
    input: BufReader<Stdin>,
    /// What has come of the next line. It must outlast a read, since `rmcp` cancels that whenever
    /// it has something to write.
    partial_line: Vec<u8>,
    /// Only its writing half is used.
    output: AsyncRwTransport<RoleServer, Empty, Stdout>,
}

impl Stdio {
    pub fn new() -> Self {
        let output = AsyncRwTransport::new_server(tokio::io::empty(), tokio::io::stdout());
        Self {
            input: BufReader::new(tokio::io::stdin()),
            partial_line: Vec::new(),
            output,
        }
    }

    /// The next line, or `None` once the input has ended or failed.
    ///
    /// A line past [`MAX_LINE_BYTES`] comes in pieces, each of which is then refused as malformed.
    async fn read_line(&mut self) -> Option<Vec<u8>> {
        let room = MAX_LINE_BYTES - self.partial_line.len() as u64;
        let mut input = (&mut self.input).take(room);
        input.read_until(b'\n', &mut self.partial_line).await.ok()?;
        let line = std::mem::take(&mut self.partial_line);
        (!line.is_empty()).then_some(line)
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.output.send(message)
    }

    /// The next request or notification. A line that is neither is answered with an error, or skipped.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            let line = self.read_line().await?;
            let Ok(message) = serde_json::from_slice(&line) else {
                if let Some(refusal) = refusal(&line) {
                    // In a task of its own, so that it is sent even if this future is cancelled.
                    tokio::spawn(self.output.send(refusal));
                }
                continue;
            };
            match message {
                ClientJsonRpcMessage::Request(_) | ClientJsonRpcMessage::Notification(_) => {
                    return Some(message);
                }
                // This server sends no requests, so it awaits no answers.
                ClientJsonRpcMessage::Response(_) | ClientJsonRpcMessage::Error(_) => {}
            }
        }
    }

    fn close(&mut self) -> impl Future<Output = io::Result<()>> + Send {
        self.output.close()
    }
}

/// The error for a line that could not be parsed as a message. A blank line gets none, and neither
/// does an object without both a `method` and an `id`, since JSON-RPC answers only requests.
fn refusal(line: &[u8]) -> Option<ServerJsonRpcMessage> {
    /// Skipping the other members gets past what stopped the full parse, such as deep nesting.
    #[derive(Deserialize)]
    struct Envelope {
        id: Option<RequestId>,
        method: Option<IgnoredAny>,
    }

    if line.trim_ascii().is_empty() {
        return None;
    }
    let Ok(envelope) = serde_json::from_slice::<Envelope>(line) else {
        let error = ErrorData::parse_error("not a JSON-RPC message", None);
        return Some(ServerJsonRpcMessage::error(error, None));
    };
    let is_request = envelope.method.is_some() && envelope.id.is_some();
    if !is_request {
        return None;
    }
    let reason = "not a valid request: it is malformed, or has a lone surrogate, a huge number or deep nesting";
    let error = ErrorData::invalid_request(reason, None);
    Some(ServerJsonRpcMessage::error(error, envelope.id))
}
