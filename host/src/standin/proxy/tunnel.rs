//! Ends a `CONNECT` tunnel in the stand-in.
//!
//! The client's first byte says what the tunnel carries: TLS for `https` and `wss`, or plain HTTP,
//! which browsers tunnel for `ws` and some libraries for every URL.
//!
//! Invariant: a tunnel serves only the host and port that it was opened for, and only a recorded
//! host gets a certificate.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use afterwire_standin::service::SESSION_HEADER;
use axum::extract::Request;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader};
use tokio::time::timeout;

use super::{Destination, Proxy, malformed_target};
use crate::standin::connections;
use crate::standin::response::refusal;

/// The first byte of a TLS handshake. No HTTP method begins with it.
const TLS_HANDSHAKE: u8 = 0x16;

/// How long a client may take over its first byte, and then over the handshake.
const OPENING_TIMEOUT: Duration = Duration::from_secs(60);

struct Tunnel {
    proxy: Arc<Proxy>,
    /// Where it leads if it carries plain HTTP.
    plain: Destination,
    /// Where it leads if it carries TLS.
    secure: Destination,
    /// The session that the `CONNECT` named, for the requests that name none.
    session: Option<HeaderValue>,
}

/// Answers a `CONNECT`. If it is granted, a new task serves the tunnel.
pub(super) fn open(proxy: &Arc<Proxy>, mut request: Request) -> Response {
    let authority = request.uri().authority();
    let Some(authority) = authority.filter(|authority| authority.port().is_some()) else {
        return malformed_target();
    };
    let plain = Destination::parse("http", authority.as_str());
    let secure = Destination::parse("https", authority.as_str());
    let (Some(plain), Some(secure)) = (plain, secure) else {
        return malformed_target();
    };
    if !proxy.is_recorded(&plain) && !proxy.is_recorded(&secure) && !proxy.is_own(&plain) {
        return proxy.refuse_host(&format!("{}:{}", plain.host, plain.port));
    }

    let tunnel = Tunnel {
        proxy: Arc::clone(proxy),
        plain,
        secure,
        session: request.headers().get(SESSION_HEADER).cloned(),
    };
    // A failure closes the tunnel. The client knows best why, as when it distrusts the certificate.
    tokio::spawn(tunnel.run(hyper::upgrade::on(&mut request)));
    StatusCode::OK.into_response()
}

impl Tunnel {
    async fn run(self, upgrade: OnUpgrade) -> io::Result<()> {
        let upgraded = upgrade.await.map_err(io::Error::other)?;
        let mut connection = BufReader::new(TokioIo::new(upgraded));
        let first_bytes = timeout(OPENING_TIMEOUT, connection.fill_buf()).await??;
        if first_bytes.first() != Some(&TLS_HANDSHAKE) {
            self.serve(connection, &self.plain).await;
        } else if self.proxy.is_recorded(&self.secure) {
            let acceptor = self.proxy.authority.acceptor_for(&self.secure.host)?;
            let decrypted = timeout(OPENING_TIMEOUT, acceptor.accept(connection)).await??;
            self.serve(decrypted, &self.secure).await;
        } else {
            // Without TLS the refusal cannot be sent, but it is named on standard error.
            self.proxy.refuse_host(&self.secure.origin);
        }
        Ok(())
    }

    async fn serve(
        &self,
        connection: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
        destination: &Destination,
    ) {
        connections::serve(connection, |request| self.answer(destination, request)).await;
    }

    async fn answer(&self, destination: &Destination, mut request: Request) -> Response {
        if request.method() == Method::CONNECT || names_another_host(&request, destination) {
            return refusal(
                StatusCode::MISDIRECTED_REQUEST,
                "misdirected",
                &format!("this tunnel leads only to {}", destination.origin),
                "Open a tunnel for each host and port.",
            );
        }
        if let Some(session) = &self.session {
            let header = request.headers_mut().entry(SESSION_HEADER);
            header.or_insert_with(|| session.clone());
        }
        self.proxy.answer_as(destination, request).await
    }
}

/// Whether a request's URL, or else its `Host` header, differs from `destination`.
fn names_another_host(request: &Request, destination: &Destination) -> bool {
    let authority = match (
        request.uri().authority(),
        request.headers().get(header::HOST),
    ) {
        (Some(authority), _) => authority.as_str(),
        (None, Some(host)) => host.to_str().unwrap_or_default(),
        (None, None) => return false,
    };
    let (scheme, _) = destination.origin.split_once("://").unwrap_or_default();
    Destination::parse(scheme, authority).as_ref() != Some(destination)
}
