//! Where a HAR keeps transport credentials. The list is closed: nothing else is taken for one.

use super::exchange::stored_body;
use crate::positions::Position::{self, *};
use crate::positions::URL;

pub(super) static CONTAINER: Position = In(&[("log", &In(&[("pages", &Each(&PAGE))]))]);

/// Browsers give a page its first request's URL for a title. WebPageTest makes the other copies.
static PAGE: Position = In(&[
    ("title", &URL),
    ("_URL", &URL),
    ("_final_url", &URL),
    ("_document_URL", &URL),
    ("_testUrl", &URL),
]);

pub(super) static ENTRY: Position = In(&[
    ("request", &MESSAGE),
    ("response", &MESSAGE),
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

static MESSAGE: Position = All(&[&Body(stored_body), &FIELDS]);

static FIELDS: Position = In(&[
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
