//! Where a HAR keeps transport credentials, as trees that mirror its JSON.
//!
//! The list is closed: nothing else is taken for a credential.

use super::exchange::stored_body;
use crate::positions::Position::{self, *};
use crate::positions::URL;

/// The document around the entries.
pub(super) static CONTAINER: Position = In(&[("log", &In(&[("pages", &Each(&PAGE))]))]);

/// An item of `log.pages`. Browsers use its first request's URL for its title, and WebPageTest adds
/// the other copies of that URL.
static PAGE: Position = In(&[
    ("title", &URL),
    ("_URL", &URL),
    ("_final_url", &URL),
    ("_document_URL", &URL),
    ("_testUrl", &URL),
]);

/// An item of `log.entries`. Members that start with `_` are the additions of producers.
pub(super) static ENTRY: Position = In(&[
    ("request", &MESSAGE),
    ("response", &MESSAGE),
    // WebPageTest and chrome-har
    ("_headers", &COPIED_HEADERS),
    ("_url", &URL),
    ("_full_url", &URL),
    ("_documentURL", &URL),
    // Chromium
    ("_webSocketMessages", &Each(&Base64("data"))),
    ("_initiator", &INITIATOR),
]);

/// A request or a response.
static MESSAGE: Position = All(&[&Body(stored_body), &MESSAGE_MEMBERS]);

static MESSAGE_MEMBERS: Position = In(&[
    ("url", &URL),
    ("cookies", &Cookies),
    ("headers", &Headers),
    ("redirectURL", &URL),
    ("content", &Base64("text")),
    ("postData", &Base64("text")),
    ("_content", &Base64("text")),
    ("trailers", &Headers),
    ("_trailers", &Headers),
    ("_headers", &Headers),
    ("headersText", &Headers),
    ("_headersText", &Headers),
]);

/// A second copy of the headers: either the fields themselves, or those of each side apart.
static COPIED_HEADERS: Position = All(&[
    &Headers,
    &In(&[("request", &Headers), ("response", &Headers)]),
]);

/// What caused the request: either a URL, or an object with a URL or a script's call stack.
static INITIATOR: Position = All(&[&URL, &In(&[("url", &URL), ("stack", &CALL_STACK)])]);

/// A JavaScript call stack. Its `parent` is the stack that scheduled it.
static CALL_STACK: Position = In(&[
    ("callFrames", &Each(&In(&[("url", &URL)]))),
    ("parent", &CALL_STACK),
]);
