//! Keeps a WebSocket or an event stream open, and sends what the stand-in plays back on it.
//!
//! The stand-in says what comes next. It is asked after each message of the client, and after each change in its session.

use std::convert::Infallible;
use std::sync::Arc;

use afterwire_standin::service::Command;
use afterwire_standin::standin::{
    Answer, Connection, Continuation, Playback, Position, StreamMessage,
};
use axum::body::Body;
use axum::extract::FromRequestParts;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, header};
use axum::response::Response;
use futures_util::{StreamExt, stream};
use tokio::sync::broadcast::Receiver;

use super::request::session_name;
use super::response;
use super::server::Server;

/// The longest message that a client may send. A longer one ends its connection.
const MESSAGE_BYTES: usize = 1 << 20;

/// A request whose connection may stay open.
pub(super) struct Stream {
    /// `None` for an event stream.
    upgrade: Option<WebSocketUpgrade>,
    player: Player,
}

/// Asks the stand-in what comes next on one connection.
struct Player {
    server: Arc<Server>,
    /// Those of the request, which name its session.
    headers: HeaderMap,
    changed_sessions: Receiver<Option<String>>,
}

impl Stream {
    /// `None` for an ordinary request. It must be called before the request is answered, so that no write is missed.
    pub async fn requested_by(head: &mut Parts, server: &Arc<Server>) -> Option<Self> {
        let upgrade = WebSocketUpgrade::from_request_parts(head, &()).await.ok();
        if upgrade.is_none() && !is_event_source(head) {
            return None;
        }
        let player = Player {
            server: Arc::clone(server),
            headers: head.headers.clone(),
            changed_sessions: server.watch_changes(),
        };
        Some(Self { upgrade, player })
    }

    pub fn connection(&self) -> Connection {
        match self.upgrade {
            Some(_) => Connection::WebSocket,
            None => Connection::EventSource,
        }
    }

    /// The response that opens it. An answer without a playback, such as a refusal, is sent as it is.
    pub fn open(self, mut answer: Answer) -> Response {
        let Some(playback) = answer.stream.take() else {
            return response::from_answer(answer);
        };
        let Self { upgrade, player } = self;
        let Some(upgrade) = upgrade else {
            let first_events = std::mem::take(&mut answer.body);
            let body = player.into_event_body(first_events, playback.position);
            return response::from_answer(answer).map(|_| body);
        };
        // The handshake names the recorded subprotocol only if the client has offered it.
        let protocol = header::SEC_WEBSOCKET_PROTOCOL;
        let recorded_protocol = answer.header(protocol.as_str()).map(str::to_owned);
        answer.headers.retain(|(name, _)| name != protocol.as_str());
        let mut handshake = upgrade
            .protocols(recorded_protocol)
            .max_message_size(MESSAGE_BYTES)
            .max_frame_size(MESSAGE_BYTES)
            .on_upgrade(|socket| async {
                // A client that has gone needs nothing more.
                let _ = player.converse(socket, playback).await;
            });
        let (recorded, _) = response::from_answer(answer).into_parts();
        handshake.headers_mut().extend(recorded.headers);
        handshake
    }
}

/// An `EventSource` sends both of these headers. A client such as curl does not, and would wait for ever for the end.
fn is_event_source(head: &Parts) -> bool {
    let has = |name, value: &str| head.headers.get(name).is_some_and(|sent| sent == value);
    head.method == Method::GET
        && has(header::ACCEPT, "text/event-stream")
        && has(header::CACHE_CONTROL, "no-cache")
}

impl Player {
    fn into_event_body(self, first_events: Vec<u8>, position: Position) -> Body {
        let later_events = stream::unfold((self, position), |(mut player, position)| async {
            player.wait_for_change().await;
            let playback = player.next(position, None).await?;
            let events = playback.messages.into_iter().flat_map(|event| event.data);
            Some((Vec::from_iter(events), (player, playback.position)))
        });
        let events = stream::iter([first_events]).chain(later_events);
        Body::from_stream(events.map(Ok::<_, Infallible>))
    }

    async fn converse(
        mut self,
        mut socket: WebSocket,
        mut playback: Playback,
    ) -> Result<(), axum::Error> {
        loop {
            for message in playback.messages {
                socket.send(to_frame(message)).await?;
            }
            if playback.closes {
                return close(socket, close_code::NORMAL).await;
            }
            let received = tokio::select! {
                () = self.wait_for_change() => None,
                payload = next_payload(&mut socket) => match payload? {
                    Some(payload) => Some(payload),
                    None => return Ok(()),
                },
            };
            playback = match self.next(playback.position, received).await {
                Some(playback) => playback,
                None => return close(socket, close_code::ERROR).await,
            };
        }
    }

    /// `None` if the engine has failed, or the session has expired.
    async fn next(&self, position: Position, received: Option<Vec<u8>>) -> Option<Playback> {
        let command = Command::Continue(Continuation { position, received });
        let reply = self.server.run(&self.headers, command).await.ok()?;
        reply.answer.stream
    }

    /// Also returns if changes were missed, since one of those may have been in this session.
    async fn wait_for_change(&mut self) {
        let session = session_name(&self.headers);
        while self
            .changed_sessions
            .recv()
            .await
            .is_ok_and(|changed| changed != session)
        {}
    }
}

/// The client's next message, or `None` once it has closed. Pings and a close are answered while this reads.
async fn next_payload(socket: &mut WebSocket) -> Result<Option<Vec<u8>>, axum::Error> {
    while let Some(frame) = socket.recv().await {
        match frame? {
            frame @ (Message::Text(_) | Message::Binary(_)) => {
                return Ok(Some(frame.into_data().into()));
            }
            Message::Ping(_) | Message::Pong(_) | Message::Close(_) => {}
        }
    }
    Ok(None)
}

fn to_frame(message: StreamMessage) -> Message {
    match message.is_binary {
        true => Message::binary(message.data),
        false => Message::text(String::from_utf8_lossy(&message.data).into_owned()),
    }
}

async fn close(mut socket: WebSocket, code: u16) -> Result<(), axum::Error> {
    let reason = "".into();
    socket
        .send(Message::Close(Some(CloseFrame { code, reason })))
        .await
}
