//! HAR 1.2 as data: for each kind of object, its members and what they must be.
//!
//! These are the JSON Schemas of npm's `har-schema` 2.0.0, with the corrections that Evidence calls
//! `har-schema-corrections@1`. That package forgets to say that `timings` and `cache` are objects,
//! and spells its bounds on durations with a keyword that validators ignore. Both are enforced here
//! as the text of HAR 1.2 has them.

use Kind::*;

use super::fault::Fault;
use super::syntax;

/// One kind of object. Members that it does not name are allowed, with any value.
pub(super) struct Shape {
    /// What the name of a deviation calls the object, as `timings` in `timings.send:minus-one`.
    pub name: &'static str,
    /// In the order of the specification, which the check tries first.
    pub required: &'static [MemberSpec],
    pub optional: &'static [MemberSpec],
}

/// A member's name, and what its value must be.
pub(super) type MemberSpec = (&'static str, Kind);

/// What a member's value must be.
pub(super) enum Kind {
    /// Any string.
    Text,
    /// A string that this function accepts.
    Formatted(fn(&str) -> Result<(), Fault>),
    Boolean,
    /// A whole number in any spelling, so `2.0` is one.
    Integer,
    /// Milliseconds: a number that is not negative.
    Duration,
    /// A duration, or -1 where none applies.
    DurationOrMinusOne,
    /// An object of this shape.
    Object(&'static Shape),
    /// An array of objects of this shape.
    List(&'static Shape),
    /// An array, whose items are not checked.
    AnyList,
    /// Null, or a value of this kind.
    Nullable(&'static Kind),
}

/// Every object may have a comment.
const COMMENT: MemberSpec = ("comment", Text);

/// The document's `log`. `entries` is not here: the reader takes the entries out, and checks each
/// against [`ENTRY`].
pub(super) static LOG: Shape = Shape {
    name: "log",
    required: &[
        ("version", Formatted(syntax::check_version)),
        ("creator", Object(&SOFTWARE)),
    ],
    optional: &[
        ("browser", Object(&SOFTWARE)),
        ("pages", List(&PAGE)),
        COMMENT,
    ],
};

/// Both `log.creator` and `log.browser`.
static SOFTWARE: Shape = Shape {
    name: "creator",
    required: &[("name", Text), ("version", Text)],
    optional: &[COMMENT],
};

static PAGE: Shape = Shape {
    name: "page",
    required: &[
        ("startedDateTime", Formatted(syntax::check_start_time)),
        ("id", Text),
        ("title", Text),
        ("pageTimings", Object(&PAGE_TIMINGS)),
    ],
    optional: &[COMMENT],
};

static PAGE_TIMINGS: Shape = Shape {
    name: "pageTimings",
    required: &[],
    optional: &[
        ("onContentLoad", DurationOrMinusOne),
        ("onLoad", DurationOrMinusOne),
        COMMENT,
    ],
};

/// An item of `log.entries`.
pub(super) static ENTRY: Shape = Shape {
    name: "entry",
    required: &[
        ("startedDateTime", Formatted(syntax::check_start_time)),
        ("time", Duration),
        ("request", Object(&REQUEST)),
        ("response", Object(&RESPONSE)),
        ("cache", Object(&CACHE)),
        ("timings", Object(&TIMINGS)),
    ],
    optional: &[
        ("pageref", Text),
        ("serverIPAddress", Formatted(syntax::check_ip_address)),
        ("connection", Text),
        COMMENT,
    ],
};

static REQUEST: Shape = Shape {
    name: "request",
    required: &[
        ("method", Text),
        ("url", Formatted(syntax::check_uri)),
        ("httpVersion", Text),
        ("cookies", List(&COOKIE)),
        ("headers", List(&HEADER)),
        ("queryString", List(&QUERY)),
        ("headersSize", Integer),
        ("bodySize", Integer),
    ],
    optional: &[("postData", Object(&POST_DATA)), COMMENT],
};

static RESPONSE: Shape = Shape {
    name: "response",
    required: &[
        ("status", Integer),
        ("statusText", Text),
        ("httpVersion", Text),
        ("cookies", List(&COOKIE)),
        ("headers", List(&HEADER)),
        ("content", Object(&CONTENT)),
        ("redirectURL", Text),
        ("headersSize", Integer),
        ("bodySize", Integer),
    ],
    optional: &[COMMENT],
};

/// All that a header, a query parameter or a cookie requires. It is a `static` because the check
/// recognizes those shapes by its address.
pub(super) static NAME_AND_VALUE: &[MemberSpec] = &[("name", Text), ("value", Text)];

static HEADER: Shape = Shape {
    name: "header",
    required: NAME_AND_VALUE,
    optional: &[COMMENT],
};

static QUERY: Shape = Shape {
    name: "query",
    required: NAME_AND_VALUE,
    optional: &[COMMENT],
};

static COOKIE: Shape = Shape {
    name: "cookie",
    required: NAME_AND_VALUE,
    optional: &[
        ("path", Text),
        ("domain", Text),
        ("expires", Nullable(&Formatted(syntax::check_expiry))),
        ("httpOnly", Boolean),
        ("secure", Boolean),
        COMMENT,
    ],
};

static POST_DATA: Shape = Shape {
    name: "postData",
    required: &[("mimeType", Text)],
    optional: &[("text", Text), ("params", AnyList), COMMENT],
};

static CONTENT: Shape = Shape {
    name: "content",
    required: &[("size", Integer), ("mimeType", Text)],
    optional: &[
        ("text", Text),
        ("encoding", Text),
        ("compression", Integer),
        COMMENT,
    ],
};

static CACHE: Shape = Shape {
    name: "cache",
    required: &[],
    optional: &[
        ("beforeRequest", Nullable(&Object(&CACHE_ENTRY))),
        ("afterRequest", Nullable(&Object(&CACHE_ENTRY))),
        COMMENT,
    ],
};

static CACHE_ENTRY: Shape = Shape {
    name: "cacheEntry",
    required: &[
        ("lastAccess", Formatted(syntax::check_cache_time)),
        ("eTag", Text),
        ("hitCount", Integer),
    ],
    optional: &[("expires", Formatted(syntax::check_cache_time)), COMMENT],
};

static TIMINGS: Shape = Shape {
    name: "timings",
    required: &[
        ("send", Duration),
        ("wait", Duration),
        ("receive", Duration),
    ],
    optional: &[
        ("blocked", DurationOrMinusOne),
        ("dns", DurationOrMinusOne),
        ("connect", DurationOrMinusOne),
        ("ssl", DurationOrMinusOne),
        COMMENT,
    ],
};
