//! Receives the body of every request, so that many large ones never take memory together.
//!
//! A small body is received in memory. A large one goes into a temporary file as it arrives, and is
//! read back when its turn comes. A request waits for a turn only once its body is whole, so a slow
//! or stalled client holds nobody up.
//!
//! Invariant: a route gets a body that is whole, in memory and within its limit.

use std::fs::File;
use std::future::poll_fn;
use std::io::{self, Read, Seek, Write};
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use afterwire_base::limits;
use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::Response;
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};

use super::request::{MAX_BODY_BYTES, RecordedOrigin};
use super::response::refusal;
use super::{agentenv, delivery, http};

/// A body of at most this size stays in memory, and waits for no turn.
const SMALL_BODY_BYTES: usize = 64 << 10;

/// The most that all temporary files may hold together, in KiB.
const SPOOLED_KIB: usize = 2 << 20;

/// How long a client may take to send a body.
const BODY_TIMEOUT: Duration = Duration::from_secs(60);

/// What the requests with large bodies share.
pub(super) struct Intake {
    /// Held while a large body is in memory. Requests get it in the order in which they asked.
    turn: Arc<Mutex<()>>,
    /// A permit for each KiB that temporary files may still take.
    disk_space: Arc<Semaphore>,
}

/// The middleware in front of every route, behind the guard.
pub(super) async fn admit(
    State(intake): State<Arc<Intake>>,
    request: Request,
    next: Next,
) -> Response {
    let response = if request.body().is_end_stream() {
        next.run(request).await
    } else {
        let outcome = intake.run(request, next).await;
        outcome.unwrap_or_else(Failure::into_response)
    };
    delivery::wait_until_due(response).await
}

/// The largest body that the request's route takes.
fn body_limit(head: &Parts) -> usize {
    // Under a recorded origin, every path is the application's.
    if head.extensions.get::<RecordedOrigin>().is_some() {
        return MAX_BODY_BYTES;
    }
    match head.uri.path() {
        http::STATE_PATH => limits::STATE_DOCUMENT_BYTES,
        agentenv::CALL_PATH => agentenv::MAX_CALL_BYTES,
        _ => MAX_BODY_BYTES,
    }
}

impl Intake {
    pub fn new() -> Self {
        Self {
            turn: Arc::default(),
            disk_space: Arc::new(Semaphore::new(SPOOLED_KIB)),
        }
    }

    /// Receives the request's body, and then has its route answer.
    async fn run(&self, request: Request, next: Next) -> Result<Response, Failure> {
        let (head, body) = request.into_parts();
        let receiving = self.receive(body, body_limit(&head));
        let received = tokio::time::timeout(BODY_TIMEOUT, receiving).await;
        let spool = match received.map_err(|_elapsed| Failure::TooSlow)?? {
            Received::Small(bytes) => {
                return Ok(next.run(Request::from_parts(head, bytes.into())).await);
            }
            Received::Large(spool) => spool,
        };

        let turn = Arc::clone(&self.turn).lock_owned().await;
        let request = Request::from_parts(head, spool.into_bytes()?.into());
        // If the client hangs up, this function is dropped, but the body may be in the stand-in's
        // queue already. A task of its own keeps the turn until that is done with.
        let answering = tokio::spawn(async move {
            let response = next.run(request).await;
            drop(turn);
            response
        });
        Ok(answering.await.expect("no route panics"))
    }

    async fn receive(&self, mut body: Body, limit: usize) -> Result<Received, Failure> {
        // A body whose `Content-Length` is too large need not be read at all.
        if body.size_hint().lower() > limit as u64 {
            return Err(Failure::TooLarge { limit });
        }
        let mut received = Received::Small(Vec::new());
        let mut length = 0;
        while let Some(frame) = poll_fn(|context| Pin::new(&mut body).poll_frame(context)).await {
            let frame = frame.map_err(|_| Failure::CutShort)?;
            // The other frames are trailers.
            let Some(chunk) = frame.data_ref() else {
                continue;
            };
            length += chunk.len();
            if length > limit {
                return Err(Failure::TooLarge { limit });
            }
            match &mut received {
                Received::Small(bytes) if length <= SMALL_BODY_BYTES => bytes.extend(chunk),
                Received::Small(bytes) => {
                    let mut spool = Spool::new(&self.disk_space)?;
                    spool.append(bytes)?;
                    spool.append(chunk)?;
                    received = Received::Large(spool);
                }
                Received::Large(spool) => spool.append(chunk)?,
            }
        }
        Ok(received)
    }
}

/// A body, or as much of it as has arrived.
enum Received {
    Small(Vec<u8>),
    Large(Spool),
}

/// A body in a temporary file that has no name.
struct Spool {
    file: File,
    length: usize,
    /// A permit for each KiB of the file.
    space: OwnedSemaphorePermit,
}

impl Spool {
    fn new(disk_space: &Arc<Semaphore>) -> Result<Self, Failure> {
        Ok(Self {
            file: tempfile::tempfile()?,
            length: 0,
            space: reserve(disk_space, 0)?,
        })
    }

    fn append(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        self.length += bytes.len();
        let missing_kib = self.length.div_ceil(1024) - self.space.num_permits();
        let more_space = reserve(self.space.semaphore(), missing_kib)?;
        self.space.merge(more_space);
        Ok(self.file.write_all(bytes)?)
    }

    fn into_bytes(mut self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.length);
        self.file.rewind()?;
        self.file.read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// It never waits for space, since half-received bodies could then wait for each other.
fn reserve(disk_space: &Arc<Semaphore>, kib: usize) -> Result<OwnedSemaphorePermit, Failure> {
    let permit = Arc::clone(disk_space).try_acquire_many_owned(kib as u32);
    permit.map_err(|_| Failure::Busy)
}

/// Why a request does not reach its route.
enum Failure {
    TooLarge { limit: usize },
    CutShort,
    TooSlow,
    Busy,
    Unstored(io::Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Unstored(error)
    }
}

impl Failure {
    fn into_response(self) -> Response {
        match self {
            Self::TooLarge { limit } => refusal(
                StatusCode::PAYLOAD_TOO_LARGE,
                "too-large",
                &format!("the body is larger than {limit} bytes"),
                "Send a smaller one.",
            ),
            Self::CutShort => refusal(
                StatusCode::BAD_REQUEST,
                "cut-short",
                "the body is cut short, or its chunks are malformed",
                "Send it again.",
            ),
            Self::TooSlow => refusal(
                StatusCode::REQUEST_TIMEOUT,
                "too-slow",
                "the body did not arrive in time",
                "Send it again.",
            ),
            Self::Busy => refusal(
                StatusCode::SERVICE_UNAVAILABLE,
                "busy",
                "too many large bodies are waiting for their turn",
                "Send it again, with fewer at once.",
            ),
            Self::Unstored(error) => refusal(
                StatusCode::SERVICE_UNAVAILABLE,
                "unstored",
                &format!("the body could not be kept in a temporary file: {error}"),
                "Make room in the stand-in's temporary folder, or set TMPDIR to another.",
            ),
        }
    }
}
