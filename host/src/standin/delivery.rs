//! Delivers a reply as its override says: late, or as a broken connection.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use afterwire_base::error::Result;
use afterwire_standin::service::Reply;
use axum::body::{Body, Bytes, HttpBody};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use hyper::body::Frame;

use super::response;
use super::streams::Stream;

/// An extension of a response that is to be held back.
#[derive(Clone, Copy)]
struct Delay(Duration);

/// The response to the request with this `head`. It must then pass [`wait_until_due`].
pub(super) fn to_response(head: &Parts, reply: Result<Reply>, stream: Option<Stream>) -> Response {
    let delay_ms = reply.as_ref().map_or(0, |reply| reply.delay_ms);
    let mut response = match (reply, stream) {
        (Ok(reply), _) if reply.is_aborted => broken_response(head),
        (Ok(reply), Some(stream)) => stream.open(reply.answer),
        (reply, _) => response::from_result(reply.map(|reply| reply.answer)),
    };
    if delay_ms > 0 {
        let delay = Delay(Duration::from_millis(delay_ms));
        response.extensions_mut().insert(delay);
    }
    response
}

/// Waits out the delay of a response. The intake does this last, so that no other request waits with it.
pub(super) async fn wait_until_due(response: Response) -> Response {
    if let Some(&Delay(duration)) = response.extensions().get() {
        tokio::time::sleep(duration).await;
    }
    response
}

/// Closes the connection with nothing sent.
///
/// A browser takes that for a connection that timed out while idle, and sends the request again, so its page would never
/// see an override that applies once. It gets a head that cannot be read instead. So does `HEAD`, which has no body to fail.
fn broken_response(head: &Parts) -> Response {
    let user_agent = head.headers.get(header::USER_AGENT);
    let is_browser = user_agent.is_some_and(|agent| agent.as_bytes().starts_with(b"Mozilla/"));
    if !is_browser && head.method != Method::HEAD {
        return Response::new(Body::new(FailingBody));
    }
    let headers = [
        (header::CONTENT_LENGTH, "2, 3"),
        (header::CONNECTION, "close"),
    ];
    (StatusCode::BAD_GATEWAY, headers, "\n").into_response()
}

/// hyper drops the connection when a body fails, and has not yet sent the head if that is at once.
struct FailingBody;

impl HttpBody for FailingBody {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        Poll::Ready(Some(Err(io::ErrorKind::ConnectionAborted.into())))
    }
}
