//! Where a Fiddler session keeps transport credentials. The list is closed: nothing else is taken for one.

use afterwire_base::tree::Value;

use super::exchange::stored_body;
use crate::positions::Position::{self, *};
use crate::positions::{Header, NOWHERE};

pub(super) static SESSION: Position = In(&[
    ("request", &MESSAGE),
    ("response", &MESSAGE),
    ("metadata", &XML_NODE),
    ("websocket", &WebSocketLog),
]);
static MESSAGE: Position = All(&[&Body(stored_body), &FIELDS]);

static FIELDS: Position = In(&[
    ("headers", &Headers),
    ("target", &As(Header::Target)),
    ("interim", &Each(&FIELDS)),
]);
static XML_NODE: Position = In(&[
    ("attributes", &Chosen(in_flag)),
    ("children", &Each(&XML_NODE)),
]);

static SECRET_FLAG: Position = In(&[("V", &Secret)]);
static ADDRESS_FLAG: Position = In(&[("V", &As(Header::Target))]);

/// A session flag has its name in the attribute `N` and its value in `V`, as in
/// `<SessionFlag N="x-autoauth" V="user:password"/>`. Flags are an open set, so this goes by words.
fn in_flag(attributes: Value<'_>) -> &'static Position {
    let Some(name) = attributes.get("N").text() else {
        return &NOWHERE;
    };
    let name = name.to_ascii_lowercase();
    let has_any = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let resumes_tls = name.starts_with("https-") && has_any(&["sessionid", "ticket"]);
    if resumes_tls || has_any(&["auth", "password", "credential", "cookie"]) {
        &SECRET_FLAG
    } else if has_any(&["url", "redirect", "host", "gateway"]) {
        &ADDRESS_FLAG
    } else {
        &NOWHERE
    }
}
