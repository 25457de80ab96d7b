//! HAR 1.2 as data.
//!
//! These are the JSON Schemas of `har-schema` 2.0.0, with the corrections `har-schema-corrections@1`. That
//! package forgets to say that `timings` and `cache` are objects, and spells its bounds on durations with a
//! keyword that validators ignore. Both are enforced here as the HAR 1.2 text has them.

use Kind::*;

use super::check::Fault;
use super::syntax;

pub(super) struct Shape {
    pub name: &'static str,
    pub required: &'static [(&'static str, Kind)],
    pub optional: &'static [(&'static str, Kind)],
}

pub(super) enum Kind {
    Text,
    /// Text that a function accepts.
    Formatted(fn(&str) -> Result<(), Fault>),
    Boolean,
    Integer,
    /// A number that is not negative.
    Duration,
    /// Likewise, or -1 where it does not apply.
    DurationOrMinusOne,
    Object(&'static Shape),
    List(&'static Shape),
    AnyList,
    Nullable(&'static Kind),
}

const COMMENT: (&str, Kind) = ("comment", Text);

/// `entries` is not here: the reader takes the entries out and checks each against [`ENTRY`].
pub(super) static LOG: Shape = Shape {
    name: "log",
    required: &[
        ("version", Formatted(syntax::version)),
        ("creator", Object(&SOFTWARE)),
    ],
    optional: &[
        ("browser", Object(&SOFTWARE)),
        ("pages", List(&PAGE)),
        COMMENT,
    ],
};

static SOFTWARE: Shape = Shape {
    name: "creator",
    required: &[("name", Text), ("version", Text)],
    optional: &[COMMENT],
};

static PAGE: Shape = Shape {
    name: "page",
    required: &[
        ("startedDateTime", Formatted(syntax::start_time)),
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

pub(super) static ENTRY: Shape = Shape {
    name: "entry",
    required: &[
        ("startedDateTime", Formatted(syntax::start_time)),
        ("time", Duration),
        ("request", Object(&REQUEST)),
        ("response", Object(&RESPONSE)),
        ("cache", Object(&CACHE)),
        ("timings", Object(&TIMINGS)),
    ],
    optional: &[
        ("pageref", Text),
        ("serverIPAddress", Formatted(syntax::address)),
        ("connection", Text),
        COMMENT,
    ],
};

static REQUEST: Shape = Shape {
    name: "request",
    required: &[
        ("method", Text),
        ("url", Formatted(syntax::uri)),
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

pub(super) static PAIR: &[(&str, Kind)] = &[("name", Text), ("value", Text)];

static HEADER: Shape = Shape {
    name: "header",
    required: PAIR,
    optional: &[COMMENT],
};

static QUERY: Shape = Shape {
    name: "query",
    required: PAIR,
    optional: &[COMMENT],
};

static COOKIE: Shape = Shape {
    name: "cookie",
    required: PAIR,
    optional: &[
        ("path", Text),
        ("domain", Text),
        ("expires", Nullable(&Formatted(syntax::date_time))),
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
        ("lastAccess", Formatted(syntax::cache_time)),
        ("eTag", Text),
        ("hitCount", Integer),
    ],
    optional: &[("expires", Formatted(syntax::cache_time)), COMMENT],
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
