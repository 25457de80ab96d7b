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

/// The largest Evidence that a call can return, it can also be given.
const LINE_BYTES: u64 = limits::REQUEST_BYTES;

pub struct Stdio {
    input: BufReader<Stdin>,
    /// Kept here, since a read is dropped whenever there is something to write.
    line: Vec<u8>,
    output: AsyncRwTransport<RoleServer, Empty, Stdout>,
}

impl Stdio {
    pub fn new() -> Self {
        let output = AsyncRwTransport::new_server(tokio::io::empty(), tokio::io::stdout());
        Self {
            input: BufReader::new(tokio::io::stdin()),
            line: Vec::new(),
            output,
        }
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

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            // A longer line is refused in pieces.
            let room = LINE_BYTES - self.line.len() as u64;
            (&mut self.input)
                .take(room)
                .read_until(b'\n', &mut self.line)
                .await
                .ok()?;
            let line = Some(std::mem::take(&mut self.line)).filter(|line| !line.is_empty())?;
            match serde_json::from_slice(&line) {
                Ok(
                    message @ (ClientJsonRpcMessage::Request(_)
                    | ClientJsonRpcMessage::Notification(_)),
                ) => {
                    return Some(message);
                }
                Ok(_) => {}
                Err(_) => {
                    drop(refusal(&line).map(|refusal| tokio::spawn(self.output.send(refusal))))
                }
            }
        }
    }

    fn close(&mut self) -> impl Future<Output = io::Result<()>> + Send {
        self.output.close()
    }
}

/// The answer to a line that is no message, unless it is blank or was meant as one that gets none.
fn refusal(line: &[u8]) -> Option<ServerJsonRpcMessage> {
    #[derive(Deserialize)]
    struct Envelope {
        id: Option<RequestId>,
        method: Option<IgnoredAny>,
    }

    let (error, id) = match serde_json::from_slice(line) {
        Ok(Envelope { id, method }) => {
            let reason = "not a valid request: it is malformed, or has a lone surrogate, a huge number or deep nesting";
            (
                ErrorData::invalid_request(reason, None),
                Some(method.and(id)?),
            )
        }
        Err(_) if line.trim_ascii().is_empty() => return None,
        Err(_) => (ErrorData::parse_error("not a JSON-RPC message", None), None),
    };
    Some(ServerJsonRpcMessage::error(error, id))
}
