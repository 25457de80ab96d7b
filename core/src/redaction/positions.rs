//! Where each format keeps transport credentials. The list is closed: nothing else is taken for one.

use Position::*;

use crate::formats::Format;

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
    /// A URL, whose userinfo is a credential.
    Url,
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
    (":path", Header::Url),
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
        HEADERS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, header)| header)
    }

    /// Whether the value is a credential as a whole, rather than a place for userinfo.
    pub fn is_credential(self) -> bool {
        matches!(self, Self::Authorization | Self::Cookie | Self::SetCookie)
    }
}

pub(super) fn in_record(format: Format) -> &'static Position {
    match format {
        Format::Har => &HAR_ENTRY,
    }
}

pub(super) fn in_container(format: Format) -> &'static Position {
    match format {
        Format::Har => &HAR_CONTAINER,
    }
}

/// Browsers give a page its first request's URL for a title.
static HAR_CONTAINER: Position = In(&[("log", &In(&[("pages", &Each(&In(&[("title", &Url)])))]))]);

static HAR_ENTRY: Position = In(&[
    ("request", &HAR_MESSAGE),
    ("response", &HAR_MESSAGE),
    // WebPageTest and chrome-har
    ("_headers", &All(&[&Headers, &In(&[("request", &Headers), ("response", &Headers)])])),
    ("_url", &Url),
    ("_full_url", &Url),
    ("_documentURL", &Url),
    // Chromium
    ("_initiator", &All(&[&Url, &In(&[("url", &Url), ("stack", &CALL_STACK)])])),
]);

static HAR_MESSAGE: Position = In(&[
    ("url", &Url),
    ("cookies", &Cookies),
    ("headers", &Headers),
    ("redirectURL", &Url),
    ("trailers", &Headers),
    ("_trailers", &Headers),
    ("_headers", &Headers),
    ("headersText", &Headers),
    ("_headersText", &Headers),
]);

static CALL_STACK: Position = In(&[("callFrames", &Each(&In(&[("url", &Url)]))), ("parent", &CALL_STACK)]);
