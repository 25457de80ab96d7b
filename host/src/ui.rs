//! `afterwire ui`: the viewer on loopback, and one file for it to read by ranges.
//!
//! The file is served as it is, credentials and all. So only a client that knows the token gets it, and only under a
//! loopback name, which a page that rebinds its own name to this address does not send.

use std::io::{self, Read, Seek, SeekFrom};
use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use afterwire_base::error::{Code, Error, Result};
use afterwire_base::limits;
use axum::Router;
use axum::body::Bytes;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::net::TcpListener;

use crate::files::{self, Input, Links};
use crate::watch::Watch;

#[cfg(viewer)]
const VIEWER: Option<&str> = Some(include_str!(env!("AFTERWIRE_VIEWER")));
#[cfg(not(viewer))]
const VIEWER: Option<&str> = None;

/// The viewer asks for no more than its largest record.
const RANGE_BYTES: u64 = 1 << 30;

const HEADERS: [(&str, &str); 4] = [
    ("cache-control", "no-store"),
    ("content-security-policy", "frame-ancestors 'none'"),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

/// Gives the address to `announce`, and serves until the process is ended.
pub fn serve(path: Option<&Path>, port: u16, announce: impl FnOnce(&str)) -> Result<()> {
    let viewer = VIEWER.ok_or_else(|| {
        let remedy = "Build it with `./x build`, which also writes dist/afterwire.html to open in a browser.";
        Error::new(Code::ProviderUnavailable, "this binary was built without the viewer", remedy)
    })?;
    let input = path
        .map(|path| Input::open(path, Links::Follow, &Watch::default()))
        .transpose()?;
    input
        .iter()
        .try_for_each(|input| limits::check_capture(input.bytes))?;
    let page = Html(Bytes::from(
        input
            .as_ref()
            .map_or(viewer.to_owned(), |input| page(viewer, input)),
    ));

    let serve = async {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        let (port, token) = (listener.local_addr()?.port(), token()?);
        let mut routes = Router::new().route(&format!("/{token}/"), get(page));
        if let Some(input) = input {
            routes = routes.route(
                &format!("/{token}/capture"),
                get(range).with_state(Arc::new(Mutex::new(input))),
            );
        }
        announce(&format!("http://127.0.0.1:{port}/{token}/"));
        axum::serve(listener, routes.layer(middleware::from_fn(guard))).await
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    runtime
        .and_then(|runtime| runtime.block_on(serve))
        .map_err(|error| {
            Error::new(
                Code::ExecutionFailure,
                format!("cannot serve on port {port}: {error}"),
                "Choose another --port.",
            )
        })
}

fn token() -> io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

/// The viewer, told of `input` and allowed to read it.
fn page(viewer: &str, input: &Input) -> String {
    let name = input.path.file_name().unwrap_or_default().to_string_lossy();
    let note = format!(
        "{} {}",
        input.bytes,
        utf8_percent_encode(&name, NON_ALPHANUMERIC)
    );
    viewer
        .replacen("connect-src 'none'", "connect-src 'self'", 1)
        .replacen(
            r#"name="served-capture" content="""#,
            &format!(r#"name="served-capture" content="{note}""#),
            1,
        )
}

/// Any port will do, so that one can be forwarded.
async fn guard(request: Request, next: Next) -> Response {
    let host = request
        .headers()
        .get(header::HOST)
        .and_then(|host| host.to_str().ok())
        .unwrap_or_default();
    let mut response = match host.split(':').next() {
        Some("127.0.0.1" | "localhost") => next.run(request).await,
        _ => (
            StatusCode::FORBIDDEN,
            "Use the address that `afterwire ui` printed.\n",
        )
            .into_response(),
    };
    for (name, value) in HEADERS {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn range(State(input): State<Arc<Mutex<Input>>>, headers: HeaderMap) -> Response {
    let input = input.lock().unwrap_or_else(PoisonError::into_inner);
    let ranges = headers.get(header::RANGE).and_then(|range| {
        http_range_header::parse_range_header(range.to_str().ok()?)
            .ok()?
            .validate(input.bytes)
            .ok()
    });
    let (first, last) = match ranges.as_deref() {
        Some([range]) if range.end() - range.start() < RANGE_BYTES => {
            (*range.start(), *range.end())
        }
        _ => {
            return (
                StatusCode::RANGE_NOT_SATISFIABLE,
                "ask for one range of at most 1 GiB",
            )
                .into_response();
        }
    };
    let (mut file, mut bytes) = (&input.file, vec![0; (last - first + 1) as usize]);
    let read = file
        .seek(SeekFrom::Start(first))
        .and_then(|_| file.read_exact(&mut bytes));
    match input
        .check()
        .and(read.map_err(|error| files::reading(&input.path, &error)))
    {
        Ok(()) => {
            let place = [(
                header::CONTENT_RANGE,
                format!("bytes {first}-{last}/{}", input.bytes),
            )];
            (StatusCode::PARTIAL_CONTENT, place, bytes).into_response()
        }
        Err(error) => (StatusCode::CONFLICT, error.message.clone()).into_response(),
    }
}
