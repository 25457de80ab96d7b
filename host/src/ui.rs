//! `afterwire ui`: serves the viewer on loopback, and a capture and its key log for it to read by byte ranges.
//!
//! The capture is served as it is, credentials and all, so a request must pass two checks. Its path
//! must start with a random token. Its `Host` must be a loopback name, which shuts out a web page
//! that has pointed its own domain at 127.0.0.1 (DNS rebinding).

use std::io::{self, Read, Seek, SeekFrom};
use std::net::Ipv4Addr;
use std::ops::RangeInclusive;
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

/// The viewer as one HTML file, if this build has it.
#[cfg(viewer)]
const VIEWER: Option<&str> = Some(include_str!(env!("AFTERWIRE_VIEWER")));
#[cfg(not(viewer))]
const VIEWER: Option<&str> = None;

/// The longest range that is served. The viewer asks for no more than its largest record.
const MAX_RANGE_BYTES: u64 = 1 << 30;

/// Sent with every response, so that it is not cached, and no other site can frame or load it.
const SECURITY_HEADERS: [(&str, &str); 4] = [
    ("cache-control", "no-store"),
    ("content-security-policy", "frame-ancestors 'none'"),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

/// A file for the viewer to read.
struct Served {
    /// `capture` or `key-log`: the last segment of its URL.
    role: &'static str,
    input: Input,
}

/// Serves the viewer, with the files that are given, until the process is ended. `announce` gets the
/// URL once the port is open.
pub fn serve(
    capture: Option<&Path>,
    key_log: Option<&Path>,
    port: u16,
    announce: impl FnOnce(&str),
) -> Result<()> {
    let mut page = VIEWER.ok_or_else(no_viewer)?.to_owned();
    let mut files = Vec::new();
    for (role, path) in [("capture", capture), ("key-log", key_log)] {
        if let Some(path) = path {
            let file = Served::open(role, path)?;
            page = file.announce_in(&page);
            files.push(file);
        }
    }
    listen(page, files, port, announce).map_err(|error| {
        Error::new(
            Code::ExecutionFailure,
            format!("cannot serve on port {port}: {error}"),
            "Choose another --port.",
        )
    })
}

fn no_viewer() -> Error {
    Error::new(
        Code::ProviderUnavailable,
        "this binary was built without the viewer",
        "Build it with `./x build`, which also writes dist/afterwire.html to open in a browser.",
    )
}

impl Served {
    fn open(role: &'static str, path: &Path) -> Result<Self> {
        let mut input = Input::open(path, Links::Follow, &Watch::default())?;
        limits::check_capture(input.bytes)?;
        if role == "key-log" {
            input.allow_changes();
        }
        Ok(Self { role, input })
    }

    /// The viewer's HTML with two edits: its content security policy lets it fetch from this server,
    /// and a tag such as `served-capture` has the file's size and name, as in `48213 shop%2Ehar`.
    fn announce_in(&self, page: &str) -> String {
        let name = self.input.path.file_name().unwrap_or_default();
        let name = name.to_string_lossy();
        let encoded_name = utf8_percent_encode(&name, NON_ALPHANUMERIC);
        let Self { role, input } = self;
        let size = input.bytes;

        let empty_tag = format!(r#"name="served-{role}" content="""#);
        let filled_tag = format!(r#"name="served-{role}" content="{size} {encoded_name}""#);
        page.replacen("connect-src 'none'", "connect-src 'self'", 1)
            .replacen(&empty_tag, &filled_tag, 1)
    }
}

fn listen(
    page: String,
    files: Vec<Served>,
    port: u16,
    announce: impl FnOnce(&str),
) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    runtime.block_on(async {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        // For port 0, the system has picked one.
        let bound_port = listener.local_addr()?.port();
        let token = random_token()?;
        let routes = routes(&token, page, files);
        announce(&format!("http://127.0.0.1:{bound_port}/{token}/"));
        axum::serve(listener, routes).await
    })
}

/// 128 random bits, in hexadecimal.
fn random_token() -> io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

fn routes(token: &str, page: String, files: Vec<Served>) -> Router {
    let page = Html(Bytes::from(page));
    let mut routes = Router::new().route(&format!("/{token}/"), get(page));
    for Served { role, input } in files {
        let handler = get(serve_range).with_state(Arc::new(Mutex::new(input)));
        routes = routes.route(&format!("/{token}/{role}"), handler);
    }
    routes.layer(middleware::from_fn(guard))
}

/// Refuses a request for any host but loopback, and adds the security headers to every response.
async fn guard(request: Request, next: Next) -> Response {
    let mut response = if is_for_loopback(request.headers()) {
        next.run(request).await
    } else {
        let advice = "Use the address that `afterwire ui` printed.\n";
        (StatusCode::FORBIDDEN, advice).into_response()
    };
    let headers = response.headers_mut();
    for (name, value) in SECURITY_HEADERS {
        headers.insert(name, HeaderValue::from_static(value));
    }
    response
}

/// Whether `Host` is a loopback name. Any port will do, so that the server's can be forwarded.
fn is_for_loopback(headers: &HeaderMap) -> bool {
    let Some(Ok(host)) = headers.get(header::HOST).map(HeaderValue::to_str) else {
        return false;
    };
    let name = host.split(':').next();
    matches!(name, Some("127.0.0.1" | "localhost"))
}

/// Answers with the bytes of the capture that the `Range` header asks for.
async fn serve_range(State(capture): State<Arc<Mutex<Input>>>, headers: HeaderMap) -> Response {
    let capture = capture.lock().unwrap_or_else(PoisonError::into_inner);
    let Some(range) = requested_range(&headers, capture.bytes) else {
        let advice = "ask for one range of at most 1 GiB";
        return (StatusCode::RANGE_NOT_SATISFIABLE, advice).into_response();
    };
    match read_range(&capture, &range) {
        Ok(bytes) => {
            let position = format!("bytes {}-{}/{}", range.start(), range.end(), capture.bytes);
            let headers = [(header::CONTENT_RANGE, position)];
            (StatusCode::PARTIAL_CONTENT, headers, bytes).into_response()
        }
        Err(error) => (StatusCode::CONFLICT, error.message.clone()).into_response(),
    }
}

/// The range that is asked for, if there is exactly one, it is in the file, and it is not too long.
fn requested_range(headers: &HeaderMap, file_bytes: u64) -> Option<RangeInclusive<u64>> {
    let text = headers.get(header::RANGE)?.to_str().ok()?;
    let parsed = http_range_header::parse_range_header(text).ok()?;
    let ranges = parsed.validate(file_bytes).ok()?;
    match ranges.as_slice() {
        [range] if range.end() - range.start() < MAX_RANGE_BYTES => Some(range.clone()),
        _ => None,
    }
}

/// Fails if the file cannot be read, or has changed since it was opened.
fn read_range(capture: &Input, range: &RangeInclusive<u64>) -> Result<Vec<u8>> {
    let length = range.end() - range.start() + 1;
    let mut bytes = vec![0; length as usize];
    let mut file = &capture.file;
    let read = file
        .seek(SeekFrom::Start(*range.start()))
        .and_then(|_| file.read_exact(&mut bytes));
    // A change explains a failed read, so it is reported first.
    capture.check_unchanged()?;
    read.map_err(|error| files::read_error(&capture.path, &error))?;
    Ok(bytes)
}
