//! Lines of JSON-RPC on standard input and output.

use afterwire_core::limits;
use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;

/// The largest Evidence that a call can return, it can also be given.
const LINE_BYTES: usize = limits::INLINE_EVIDENCE_BYTES as usize + (1 << 20);

pub fn stdio() -> impl Transport<RoleServer> {
    let (input, output) = rmcp::transport::stdio();
    Unasked(AsyncRwTransport::new_server(input, output).with_max_line_length(LINE_BYTES))
}

/// Drops responses. This server asks nothing, and `rmcp` would stop at one that came before the handshake.
struct Unasked<T>(T);

impl<T: Transport<RoleServer>> Transport<RoleServer> for Unasked<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.0.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            match self.0.receive().await {
                Some(ClientJsonRpcMessage::Response(_) | ClientJsonRpcMessage::Error(_)) => {}
                other => return other,
            }
        }
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.0.close()
    }
}
