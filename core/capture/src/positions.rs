//! The vocabulary in which a format says where it keeps transport credentials.
//!
//! A format describes its records as a tree of [`Position`]s, and redaction walks a record along
//! that tree. Nothing here changes a value. For example, this finds the headers of a request:
//!
//! ```text
//! In(&[("request", &In(&[("headers", &Headers)]))])
//! ```

use afterwire_base::tree::Value;

use crate::layers::StoredBody;

/// What a value is, or how to get from it to the values that can hold credentials.
pub(crate) enum Position {
    /// An object. Each member that is named here has the position beside its name.
    In(&'static [(&'static str, &'static Position)]),
    /// An array. Each item has this position.
    Each(&'static Position),
    /// A value to which all of these apply in turn, as when producers differ on its shape.
    All(&'static [&'static Position]),
    /// Header or trailer fields in any shape.
    Headers,
    /// Parsed cookies in any shape.
    Cookies,
    /// A value to treat like that of a header of this kind.
    As(HeaderKind),
    /// A credential as a whole, or a list of them.
    Secret,
    /// A QUIC frame. The position applies if its `frame_type` ends with this text or is missing.
    /// So `new_connection_id` also covers the multipath frame `path_new_connection_id`.
    Frame(&'static str, &'static Position),
    /// An object whose member of this name may be base64. It is no credential, but it is decoded
    /// and searched for the values that the user declared secret.
    Base64(&'static str),
    /// A message whose body may have credentials in its trailers. The function finds the body.
    Body(fn(Value<'_>) -> StoredBody<'_>),
    /// Fiddler's log of WebSocket frames, which is searched for declared secrets.
    WebSocketLog,
    /// A value whose position depends on its content. The function looks at it and chooses.
    Chosen(fn(Value<'_>) -> &'static Position),
}

/// The position of a value with no credential in it.
pub(crate) static NOWHERE: Position = Position::In(&[]);

/// The position of a URL, which may have userinfo: `https://user:password@host/`.
pub(crate) static URL: Position = Position::As(HeaderKind::Url);

/// The kinds of header value that can hold a credential.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum HeaderKind {
    /// A scheme and its credentials, as in `Bearer abc`.
    Authorization,
    /// A request's cookies, as in `a=1; b=2`.
    Cookie,
    /// One cookie and its attributes, as in `a=1; Path=/`.
    SetCookie,
    /// One URL.
    Url,
    /// `host:port`, with no scheme.
    Authority,
    /// The target of a request line: a path, a URL or an authority.
    Target,
    /// URLs among other text.
    Links,
}

/// Every header that can hold a credential, by its name in lower case.
const HEADERS: &[(&str, HeaderKind)] = &[
    ("authorization", HeaderKind::Authorization),
    ("proxy-authorization", HeaderKind::Authorization),
    ("cookie", HeaderKind::Cookie),
    ("set-cookie", HeaderKind::SetCookie),
    // A unary Connect call sends its trailers as headers, under this prefix.
    ("trailer-authorization", HeaderKind::Authorization),
    ("trailer-set-cookie", HeaderKind::SetCookie),
    ("location", HeaderKind::Url),
    ("content-location", HeaderKind::Url),
    ("referer", HeaderKind::Url),
    ("origin", HeaderKind::Url),
    ("destination", HeaderKind::Url),
    ("access-control-allow-origin", HeaderKind::Url),
    ("ping-from", HeaderKind::Url),
    ("ping-to", HeaderKind::Url),
    ("sourcemap", HeaderKind::Url),
    ("x-forwarded-url", HeaderKind::Url),
    ("x-original-url", HeaderKind::Url),
    (":path", HeaderKind::Target),
    (":authority", HeaderKind::Authority),
    ("host", HeaderKind::Authority),
    ("x-forwarded-host", HeaderKind::Authority),
    ("link", HeaderKind::Links),
    ("refresh", HeaderKind::Links),
];

/// For each length of a name, a bit set of the first characters that such names have in
/// [`HEADERS`]. It rules out nearly every other header with one lookup: `accept` has six letters,
/// but the known names of that length start with `c` and `o`.
const INITIALS_BY_LENGTH: [u32; 32] = {
    let mut initials = [0; 32];
    let mut index = 0;
    while index < HEADERS.len() {
        let name = HEADERS[index].0.as_bytes();
        initials[name.len()] |= initial_bit(name[0]);
        index += 1;
    }
    initials
};

/// The bit for a name's first character. Both cases of a letter get the same bit, since their
/// ASCII codes are 32 apart.
const fn initial_bit(initial: u8) -> u32 {
    1 << (initial % 32)
}

impl HeaderKind {
    /// The kind of the header with this name, or `None` if it holds no credential. Letter case and
    /// blanks around the name do not matter.
    #[inline]
    pub fn from_name(name: &str) -> Option<Self> {
        let is_padded = name.starts_with([' ', '\t']) || name.ends_with([' ', '\t']);
        let name = if is_padded { name.trim_ascii() } else { name };

        let known_initials = INITIALS_BY_LENGTH.get(name.len())?;
        let initial = *name.as_bytes().first()?;
        if known_initials & initial_bit(initial) == 0 {
            return None;
        }
        HEADERS
            .iter()
            .find(|(known_name, _)| known_name.eq_ignore_ascii_case(name))
            .map(|&(_, header)| header)
    }

    /// Whether the value is a credential as a whole, rather than a place for a URL's userinfo.
    pub fn is_credential(self) -> bool {
        match self {
            Self::Authorization | Self::Cookie | Self::SetCookie => true,
            Self::Url | Self::Authority | Self::Target | Self::Links => false,
        }
    }
}
