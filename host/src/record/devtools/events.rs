//! The events that the recorder follows, with the members that it reads.
//!
//! Each release of Chromium adds events, members and values, and none of those is ever an error here. So what the
//! protocol calls an enum is a string.
//!
//! A `timestamp` is in seconds on the browser's monotonic clock, and a `wall_time` in seconds since 1970.

use std::collections::BTreeMap;

use base64_simd::STANDARD as BASE64;
use serde::Deserialize;
use serde_json::{Number, Value, from_value};

/// Something that the browser reports unasked.
pub enum Event {
    /// A tab, frame or worker has a new session.
    Attached(Attached),
    /// A session has ended, as when its tab closes.
    Detached(Detached),
    /// A page has opened a dialog, and waits until it is closed.
    DialogOpening(Dialog),
    /// News of a frame's document.
    Page(PageEvent),
    /// A secure page was not allowed to open a WebSocket to this `ws:` URL. No event of the network tells of that.
    InsecureSocketBlocked(String),
    /// News of a request or a WebSocket. The hops of a redirect share one `request_id`.
    Network {
        request_id: String,
        event: Box<NetworkEvent>,
    },
    /// One that the recorder has no use for.
    Other,
}

impl Event {
    /// Reads the `params` of the event that the protocol calls `method`.
    pub fn parse(method: &str, params: Value) -> serde_json::Result<Self> {
        if let Some(name) = method.strip_prefix("Network.")
            && let Some(request_id) = params["requestId"].as_str()
        {
            return Ok(Self::Network {
                request_id: request_id.to_owned(),
                event: Box::new(NetworkEvent::parse(name, params)?),
            });
        }
        Ok(match method {
            "Target.attachedToTarget" => Self::Attached(from_value(params)?),
            "Target.detachedFromTarget" => Self::Detached(from_value(params)?),
            "Page.javascriptDialogOpening" => Self::DialogOpening(from_value(params)?),
            "Page.frameNavigated" => Self::Page(PageEvent::Navigated(from_value(params)?)),
            "Page.domContentEventFired" => {
                Self::Page(PageEvent::ContentLoaded(from_value(params)?))
            }
            "Page.loadEventFired" => Self::Page(PageEvent::Loaded(from_value(params)?)),
            "Audits.issueAdded" => Self::from_issue(&params["issue"]["details"]),
            _ => Self::Other,
        })
    }

    fn from_issue(details: &Value) -> Self {
        let mixed_content = &details["mixedContentIssueDetails"];
        let is_blocked = mixed_content["resolutionStatus"] == "MixedContentBlocked";
        match mixed_content["insecureURL"].as_str() {
            Some(url) if is_blocked && url.starts_with("ws:") => {
                Self::InsecureSocketBlocked(url.to_owned())
            }
            _ => Self::Other,
        }
    }
}

/// What has happened to a document.
pub enum PageEvent {
    /// A frame shows a new one.
    Navigated(Navigated),
    /// `DOMContentLoaded` has fired in the session's topmost frame.
    ContentLoaded(Fired),
    /// `load` has fired there.
    Loaded(Fired),
}

/// The end of a navigation.
#[derive(Deserialize)]
pub struct Navigated {
    pub frame: NavigatedFrame,
}

/// A frame, with its new document.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NavigatedFrame {
    /// A tab's main frame has none.
    pub parent_id: Option<String>,
    pub loader_id: String,
    /// What could not be loaded, if the document is the browser's page for an error.
    pub unreachable_url: Option<String>,
}

/// When an event of a document fired.
#[derive(Deserialize)]
pub struct Fired {
    pub timestamp: Option<f64>,
}

/// A new session, and its target.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attached {
    pub session_id: String,
    pub target_info: TargetInfo,
}

/// What a target is.
#[derive(Deserialize)]
pub struct TargetInfo {
    /// Such as `page`, `iframe` or `service_worker`.
    #[serde(rename = "type")]
    kind: String,
    url: String,
}

impl TargetInfo {
    /// Whether it is a tab. The developer tools, which a person may open, are a `page` too but do not count.
    pub fn is_tab(&self) -> bool {
        self.kind == "page" && !self.url.starts_with("devtools:")
    }
}

/// A session that has ended.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Detached {
    pub session_id: String,
}

/// An `alert`, `confirm`, `prompt` or `beforeunload` dialog.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Dialog {
    /// The answer that a `prompt` suggests.
    pub default_prompt: Option<String>,
}

/// What has happened to a request or a WebSocket.
pub enum NetworkEvent {
    /// A request begins, or follows a redirect.
    RequestWillBeSent(Box<RequestWillBeSent>),
    /// The network stack has sent these headers.
    WireRequest(WireRequest),
    /// The network stack has received this status and these headers.
    WireResponse(WireResponse),
    /// The page has been given the head of the response.
    ResponseReceived(ResponseReceived),
    /// The response comes from the cache in the page's memory.
    ServedFromMemory,
    /// More of the response's body has arrived.
    DataReceived(DataReceived),
    /// The request has finished or failed.
    LoadingEnded(LoadingEnded),
    /// The page has made a WebSocket.
    SocketCreated(SocketCreated),
    /// A WebSocket sends its handshake.
    HandshakeSent(HandshakeSent),
    /// The server has answered a WebSocket's handshake.
    HandshakeAnswered(HandshakeAnswered),
    /// The page has sent a WebSocket message.
    MessageSent(SocketMessage),
    /// The page has received a WebSocket message.
    MessageReceived(SocketMessage),
    /// A WebSocket has failed.
    SocketFailed(SocketFailed),
    /// One that the recorder has no use for.
    Other,
}

impl NetworkEvent {
    /// Reads the `params` of the event `Network.<name>`.
    fn parse(name: &str, params: Value) -> serde_json::Result<Self> {
        Ok(match name {
            "requestWillBeSent" => Self::RequestWillBeSent(from_value(params)?),
            "requestWillBeSentExtraInfo" => Self::WireRequest(from_value(params)?),
            "responseReceivedExtraInfo" => Self::WireResponse(from_value(params)?),
            "responseReceived" => Self::ResponseReceived(from_value(params)?),
            "requestServedFromCache" => Self::ServedFromMemory,
            "dataReceived" => Self::DataReceived(from_value(params)?),
            "loadingFinished" | "loadingFailed" => Self::LoadingEnded(from_value(params)?),
            "webSocketCreated" => Self::SocketCreated(from_value(params)?),
            "webSocketWillSendHandshakeRequest" => Self::HandshakeSent(from_value(params)?),
            "webSocketHandshakeResponseReceived" => Self::HandshakeAnswered(from_value(params)?),
            "webSocketFrameSent" => Self::MessageSent(from_value(params)?),
            "webSocketFrameReceived" => Self::MessageReceived(from_value(params)?),
            "webSocketFrameError" => Self::SocketFailed(from_value(params)?),
            _ => Self::Other,
        })
    }
}

/// The start of a request.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RequestWillBeSent {
    pub request: Request,
    /// What the page wants it for, such as `Document`, `Image` or `Fetch`.
    #[serde(rename = "type")]
    pub resource_type: String,
    pub timestamp: Option<f64>,
    pub wall_time: Option<f64>,
    /// The redirect that led here. No other event gives it to the page.
    pub redirect_response: Option<Response>,
    /// Whether the hop that was redirected has a [`WireRequest`] and a [`WireResponse`].
    pub redirect_has_extra_info: bool,
    /// The navigation that brought the document which makes the request, or that the request is for.
    pub loader_id: String,
    pub initiator: Option<Initiator>,
}

/// What started a request.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Initiator {
    /// Such as `parser`, `script`, `preflight` or `other`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The document or style sheet that names it or, for a preflight, the request that needs it.
    pub url: String,
    pub line_number: Option<Number>,
    pub stack: CallStack,
}

/// The functions that were running, the innermost first.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CallStack {
    pub call_frames: Vec<CallFrame>,
}

/// A place in a script.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CallFrame {
    pub function_name: String,
    pub url: String,
    pub line_number: i64,
    pub column_number: i64,
}

/// A request as the page made it, before the network stack adds cookies and other headers.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Request {
    pub url: String,
    pub method: String,
    pub headers: Headers,
    /// Whether it has a body, even one that the event leaves out.
    pub has_post_data: bool,
    post_data_entries: Option<Vec<BodyPart>>,
}

/// A piece of a request's body.
#[derive(Deserialize)]
struct BodyPart {
    /// In base64. A file or a blob has none.
    bytes: Option<String>,
}

impl Request {
    /// The body, if the event has all of it.
    pub fn inline_body(&self) -> Option<Vec<u8>> {
        let mut body = Vec::new();
        for part in self.post_data_entries.as_ref()? {
            BASE64.decode_append(part.bytes.as_ref()?, &mut body).ok()?;
        }
        Some(body)
    }
}

/// The head of a response as the page sees it, which is without `Set-Cookie`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Response {
    pub status: Option<u64>,
    pub status_text: String,
    pub headers: Headers,
    pub mime_type: String,
    /// Such as `http/1.1` or `h2`.
    pub protocol: Option<String>,
    /// An IPv6 address is in brackets.
    #[serde(rename = "remoteIPAddress")]
    pub remote_ip_address: Option<String>,
    pub timing: Timing,
    pub from_disk_cache: bool,
    /// How many bytes of it have crossed the network so far. For a redirect, that is all of them.
    pub encoded_data_length: Option<f64>,
}

/// When each phase of a request began and ended, in milliseconds after `request_time`. A skipped phase has -1.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Timing {
    /// When the network stack took up the request, as a `timestamp`.
    pub request_time: Option<f64>,
    pub dns_start: Option<f64>,
    pub dns_end: Option<f64>,
    pub connect_start: Option<f64>,
    pub connect_end: Option<f64>,
    pub ssl_start: Option<f64>,
    pub ssl_end: Option<f64>,
    pub send_start: Option<f64>,
    pub send_end: Option<f64>,
    pub receive_headers_end: Option<f64>,
}

/// Header values by name. The protocol joins the values of a repeated header with newlines.
#[derive(Default, Deserialize)]
pub struct Headers(BTreeMap<String, String>);

impl Headers {
    /// Each name and value, sorted by name. A repeated header comes once for each of its values.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0
            .iter()
            .flat_map(|(name, values)| values.split('\n').map(|value| (name.as_str(), value)))
    }
}

/// The headers of a request as they were sent, cookies included.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WireRequest {
    pub headers: Headers,
    pub associated_cookies: Vec<AssociatedCookie>,
}

/// A stored cookie that the browser weighed sending with a request.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AssociatedCookie {
    pub cookie: Cookie,
    /// Such as `NotOnPath`. A cookie that was sent has none.
    pub blocked_reasons: Vec<String>,
}

/// A cookie, as the browser has taken it apart.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Cookie {
    pub name: String,
    pub value: String,
}

/// A cookie that the browser did not store.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct BlockedSetCookie {
    /// The whole value of its `Set-Cookie`.
    pub cookie_line: String,
    /// Such as `SameSiteNoneInsecure`.
    pub blocked_reasons: Vec<String>,
}

/// The status and headers of a response as they were received, cookies included.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WireResponse {
    pub status_code: Option<u64>,
    pub headers: Headers,
    pub blocked_cookies: Vec<BlockedSetCookie>,
}

/// The head of a request's last response, after any redirects.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ResponseReceived {
    pub response: Response,
    /// Whether this hop has a [`WireRequest`] and a [`WireResponse`].
    #[serde(default)]
    pub has_extra_info: bool,
}

/// The size of a piece of a response's body.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DataReceived {
    /// In bytes, after decompression.
    pub data_length: usize,
}

/// The end of a request.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LoadingEnded {
    pub timestamp: Option<f64>,
    /// Why it failed, such as `net::ERR_EMPTY_RESPONSE`. It may be empty beside a `blocked_reason`.
    pub error_text: Option<String>,
    /// Why the browser blocked it, such as `mixed-content` or `csp`.
    pub blocked_reason: Option<String>,
    pub cors_error_status: Option<CorsError>,
    /// If it has finished, how many bytes of the response crossed the network.
    pub encoded_data_length: Option<f64>,
}

/// The check of CORS that a request failed.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CorsError {
    /// Such as `MethodDisallowedByPreflightResponse`.
    pub cors_error: String,
    /// The value at fault, such as `PUT`. For many checks it is empty.
    pub failed_parameter: String,
}

/// A WebSocket that is still to connect.
#[derive(Deserialize)]
pub struct SocketCreated {
    pub url: String,
    pub initiator: Option<Initiator>,
}

/// The request that opens a WebSocket.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HandshakeSent {
    pub timestamp: Option<f64>,
    pub wall_time: Option<f64>,
    pub request: WireRequest,
}

/// The response that opens or refuses a WebSocket.
#[derive(Deserialize)]
pub struct HandshakeAnswered {
    pub timestamp: Option<f64>,
    pub response: Response,
}

/// A whole WebSocket message, in either direction.
#[derive(Deserialize)]
pub struct SocketMessage {
    pub timestamp: Option<f64>,
    #[serde(rename = "response")]
    pub frame: Frame,
}

/// The content of a WebSocket message.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Frame {
    /// 1 for text, and 2 for binary data.
    pub opcode: u8,
    /// The text, or the data in base64.
    pub payload_data: String,
}

/// Why a WebSocket failed.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SocketFailed {
    pub error_message: String,
}
