//! The words in which a format says where it keeps transport credentials. The gate acts on them.

use afterwire_base::tree::Value;

use crate::layers::Stored;

/// What a value is, or how to get from it to those that matter.
pub(crate) enum Position {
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
    /// A message whose body, found by this function, may have credentials in its trailers.
    Body(fn(Value<'_>) -> Stored<'_>),
    /// Fiddler's log of WebSocket frames, which may hide a declared value.
    WebSocketLog,
    /// A value that has to be looked at to know which position applies to it.
    Chosen(fn(Value<'_>) -> &'static Position),
}

/// What a header's value is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Header {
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

/// For a value with no credential in it.
pub(crate) static NOWHERE: Position = Position::In(&[]);

/// For a URL, which may have userinfo.
pub(crate) static URL: Position = Position::As(Header::Url);
