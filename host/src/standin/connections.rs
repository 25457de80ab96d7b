//! Speaks HTTP/1.1 on each connection to the port, and inside each tunnel of the proxy.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};

/// How much a connection reads ahead, which is also the limit of a request's line and headers.
/// Every connection that sends a large body has a buffer of this size.
const BUFFER_BYTES: usize = 128 << 10;

/// How long to wait when a connection cannot be accepted, as when no file descriptor is left.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// Waits for the next connection.
pub(super) async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((connection, _client)) => {
                // A small answer is sent at once, rather than held back to fill a packet.
                let _ = connection.set_nodelay(true);
                return connection;
            }
            Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
        }
    }
}

/// Has `answer` answer each request on `connection`, until that is closed or upgraded.
pub(super) async fn serve<Answering>(
    connection: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    answer: impl Fn(Request) -> Answering,
) where
    Answering: Future<Output = Response>,
{
    let service = service_fn(|request: Request<hyper::body::Incoming>| {
        let answering = answer(request.map(Body::new));
        async { Ok::<_, Infallible>(answering.await) }
    });
    // hyper has answered a malformed request itself, and a client that hung up needs no answer.
    let _ = http1::Builder::new()
        .max_buf_size(BUFFER_BYTES)
        .serve_connection(TokioIo::new(connection), service)
        .with_upgrades()
        .await;
}
