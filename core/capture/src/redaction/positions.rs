//! Where each format keeps transport credentials. The list is closed: nothing else is taken for one.

use Position::*;
use afterwire_base::tree::Value;

use crate::formats::Format;
use crate::formats::qlog::Event;

/// What a value is, or how to get from it to those that matter.
pub(super) enum Position {
    /// The members of these names.
    In(&'static [(&'static str, &'static Position)]),
    /// Each item of a list.
    Each(&'static Position),
    /// Producers differ on the shape, so all of these apply.
    All(&'static [&'static Position]),
    /// Header or trailer fields in any shape.
    Headers,
    /// Parsed cookies in any shape.
    Cookies,
    /// A value like that of such a header.
    As(Header),
    /// A credential as a whole, or a list of them.
    Secret,
    /// An object to which this applies if its `frame_type` ends so, as that of a multipath twin does too.
    Frame(&'static str, &'static Position),
    /// No credential, but an object whose member of that name may hide a declared value in loose base64.
    Base64(&'static str),
    /// A message of that format, whose body may have credentials in trailers.
    Body(Format),
    /// Fiddler's log of WebSocket frames, which may hide a declared value.
    WebSocketLog,
    /// The attributes of a Fiddler session flag: its name `N` and its value `V`.
    Flag,
}

/// What a header's value is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Header {
    Authorization,
    Cookie,
    SetCookie,
    Url,
    /// `host:port`, with no scheme.
    Authority,
    /// The target of a request line: a path, a URL or an authority.
    Target,
    /// URLs among other text.
    Links,
}

const HEADERS: &[(&str, Header)] = &[
    ("authorization", Header::Authorization),
    ("proxy-authorization", Header::Authorization),
    ("cookie", Header::Cookie),
    ("set-cookie", Header::SetCookie),
    ("location", Header::Url),
    ("content-location", Header::Url),
    ("referer", Header::Url),
    ("origin", Header::Url),
    ("destination", Header::Url),
    ("access-control-allow-origin", Header::Url),
    ("ping-from", Header::Url),
    ("ping-to", Header::Url),
    ("sourcemap", Header::Url),
    ("x-forwarded-url", Header::Url),
    ("x-original-url", Header::Url),
    (":path", Header::Target),
    (":authority", Header::Authority),
    ("host", Header::Authority),
    ("x-forwarded-host", Header::Authority),
    ("link", Header::Links),
    ("refresh", Header::Links),
];

/// For each length, the initials of the names above. Nearly every other header is ruled out by one lookup.
const INITIALS: [u32; 32] = {
    let (mut initials, mut index) = ([0; 32], 0);
    while index < HEADERS.len() {
        let name = HEADERS[index].0.as_bytes();
        initials[name.len()] |= initial_bit(name[0]);
        index += 1;
    }
    initials
};

/// The same bit for both cases of a letter.
const fn initial_bit(initial: u8) -> u32 {
    1 << (initial % 32)
}

impl Header {
    #[inline]
    pub fn named(name: &str) -> Option<Self> {
        let name = if name.starts_with([' ', '\t']) || name.ends_with([' ', '\t']) {
            name.trim_ascii()
        } else {
            name
        };
        if INITIALS.get(name.len())? & initial_bit(*name.as_bytes().first()?) == 0 {
            return None;
        }
        HEADERS
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .map(|&(_, header)| header)
    }

    /// Whether the value is a credential as a whole, rather than a place for userinfo.
    pub fn is_credential(self) -> bool {
        matches!(self, Self::Authorization | Self::Cookie | Self::SetCookie)
    }
}

pub(super) fn in_record(
    format: Format,
    record: Value<'_>,
    event_fields: Value<'_>,
) -> &'static Position {
    match format {
        Format::Har => &HAR_ENTRY,
        Format::Saz => &SESSION,
        Format::Mitmproxy => &FLOW,
        Format::Qlog => {
            let event = Event::of(record, event_fields);
            if event.is_about_keys() {
                return &KEY_EVENT;
            }
            let known = EVENTS
                .iter()
                .find(|(categories, _)| event.is_in(categories));
            // An extension's event is kept as it is. One without a name could be any.
            known.map_or(
                if event.name.is_some() {
                    &NOWHERE
                } else {
                    &ANY_EVENT
                },
                |(_, position)| position,
            )
        }
    }
}

pub(super) fn in_container(format: Format) -> &'static Position {
    if format == Format::Har {
        &HAR_CONTAINER
    } else {
        &NOWHERE
    }
}

static NOWHERE: Position = In(&[]);
static URL: Position = As(Header::Url);

static HAR_CONTAINER: Position = In(&[("log", &In(&[("pages", &Each(&HAR_PAGE))]))]);

/// Browsers give a page its first request's URL for a title. WebPageTest makes the other copies.
static HAR_PAGE: Position = In(&[
    ("title", &URL),
    ("_URL", &URL),
    ("_final_url", &URL),
    ("_document_URL", &URL),
    ("_testUrl", &URL),
]);

static HAR_ENTRY: Position = In(&[
    ("request", &HAR_MESSAGE),
    ("response", &HAR_MESSAGE),
    // WebPageTest and chrome-har
    (
        "_headers",
        &All(&[
            &Headers,
            &In(&[("request", &Headers), ("response", &Headers)]),
        ]),
    ),
    ("_url", &URL),
    ("_full_url", &URL),
    ("_documentURL", &URL),
    // Chromium
    ("_webSocketMessages", &Each(&Base64("data"))),
    (
        "_initiator",
        &All(&[&URL, &In(&[("url", &URL), ("stack", &CALL_STACK)])]),
    ),
]);

static HAR_MESSAGE: Position = All(&[&Body(Format::Har), &HAR_FIELDS]);

static HAR_FIELDS: Position = In(&[
    ("url", &URL),
    ("cookies", &Cookies),
    ("headers", &Headers),
    ("redirectURL", &URL),
    ("content", &Base64("text")),
    ("postData", &Base64("text")),
    ("trailers", &Headers),
    ("_trailers", &Headers),
    ("_headers", &Headers),
    ("headersText", &Headers),
    ("_headersText", &Headers),
]);

static CALL_STACK: Position = In(&[
    ("callFrames", &Each(&In(&[("url", &URL)]))),
    ("parent", &CALL_STACK),
]);

static SESSION: Position = In(&[
    ("request", &SESSION_MESSAGE),
    ("response", &SESSION_MESSAGE),
    ("metadata", &XML_NODE),
    ("websocket", &WebSocketLog),
]);
static SESSION_MESSAGE: Position = All(&[&Body(Format::Saz), &SESSION_FIELDS]);

static SESSION_FIELDS: Position = In(&[
    ("headers", &Headers),
    ("target", &As(Header::Target)),
    ("interim", &Each(&SESSION_FIELDS)),
]);
static XML_NODE: Position = In(&[("attributes", &Flag), ("children", &Each(&XML_NODE))]);

/// Where a session flag of that name has a credential. Fiddler's flags are an open set, so this goes by words.
pub(super) fn in_flag(name: &str) -> &'static Position {
    let name = name.to_ascii_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    if has(&["auth", "password", "credential", "cookie"])
        || (name.starts_with("https-") && has(&["sessionid", "ticket"]))
    {
        &Secret
    } else if has(&["url", "redirect", "host", "gateway"]) {
        &As(Header::Target)
    } else {
        &NOWHERE
    }
}

static FLOW: Position = In(&[
    ("request", &FLOW_MESSAGE),
    ("response", &FLOW_MESSAGE),
    ("metadata", &In(&[("proxyauth", &Secret)])),
    ("backup", &FLOW),
    // The first WebSocket flows held their HTTP flow.
    ("handshake_flow", &FLOW),
]);

static FLOW_MESSAGE: Position = All(&[&Body(Format::Mitmproxy), &FLOW_FIELDS]);

static FLOW_FIELDS: Position = In(&[
    ("headers", &Headers),
    ("trailers", &Headers),
    ("path", &As(Header::Target)),
    ("authority", &As(Header::Authority)),
    ("host", &As(Header::Authority)),
]);

/// An event's data is its member `data` or, in an array event, one of its items.
macro_rules! in_data {
    ($position:expr) => {
        All(&[&In(&[("data", $position)]), &Each($position)])
    };
}

static EVENTS: &[(&[&str], &Position)] = &[
    (
        &["transport", "quic", "recovery"],
        &in_data!(&TRANSPORT_DATA),
    ),
    (&["http", "http3", "h3", "qpack"], &in_data!(&HTTP_DATA)),
];

static KEY_EVENT: Position = in_data!(&In(&[("old", &Secret), ("new", &Secret), ("key", &Secret)]));
static ANY_EVENT: Position = in_data!(&All(&[&TRANSPORT_DATA, &HTTP_DATA]));

static TRANSPORT_DATA: Position = In(&[
    (
        "frames",
        &Each(&All(&[
            &Frame("new_connection_id", &RESET_TOKEN),
            &Frame("new_token", &NEW_TOKEN),
        ])),
    ),
    ("stateless_reset_token", &Secret),
    ("preferred_address", &RESET_TOKEN),
    // An Initial packet presents the token of a Retry packet or a NEW_TOKEN frame.
    ("header", &In(&[("token", &Secret)])),
    ("retry_token", &Secret),
]);

static RESET_TOKEN: Position = In(&[("reset_token", &Secret), ("stateless_reset_token", &Secret)]);
static NEW_TOKEN: Position = In(&[("token", &Secret), ("new_token", &Secret)]);

static HTTP_DATA: Position = In(&[
    (
        "frame",
        &In(&[
            ("headers", &Headers),
            ("header_fields", &Headers),
            ("fields", &Headers),
        ]),
    ),
    ("headers", &Headers),
    // QPACK's table, and an instruction that adds to it.
    ("entries", &Headers),
    ("instruction", &Headers),
]);
