//! Where a Fiddler session keeps transport credentials, as trees that mirror its record.
//!
//! The list is closed: nothing else is taken for a credential.

use afterwire_base::tree::Value;

use super::exchange::stored_body;
use crate::positions::Position::{self, *};
use crate::positions::{HeaderKind, NOWHERE};

/// A whole record.
pub(super) static SESSION: Position = In(&[
    ("request", &MESSAGE),
    ("response", &MESSAGE),
    ("metadata", &XML_NODE),
    ("websocket", &WebSocketLog),
]);

/// A request or a response.
static MESSAGE: Position = All(&[&Body(stored_body), &MESSAGE_HEAD]);

static MESSAGE_HEAD: Position = In(&[
    ("headers", &Headers),
    ("target", &As(HeaderKind::Target)),
    // The responses before the final one, such as `100 Continue`.
    ("interim", &Each(&MESSAGE_HEAD)),
]);

/// Any element of the metadata may be a session flag.
static XML_NODE: Position = In(&[
    ("attributes", &Chosen(position_of_flag)),
    ("children", &Each(&XML_NODE)),
]);

/// A flag with one of these words in its name has a secret for its value.
const SECRET_WORDS: &[&str] = &["auth", "password", "credential", "cookie"];
/// So has an `https-` flag with one of these, since its value can resume a TLS session.
const TLS_RESUMPTION_WORDS: &[&str] = &["sessionid", "ticket"];
/// A flag with one of these has a URL or a host for its value, which may have userinfo.
const ADDRESS_WORDS: &[&str] = &["url", "redirect", "host", "gateway"];

static SECRET_FLAG: Position = In(&[("V", &Secret)]);
static ADDRESS_FLAG: Position = In(&[("V", &As(HeaderKind::Target))]);

/// Where the attributes of an element have a credential, if the element is a session flag.
///
/// A flag has its name in `N` and its value in `V`: `<SessionFlag N="x-autoauth" V="user:pass"/>`.
/// Anyone can add flags, so this goes by the words in the name.
fn position_of_flag(attributes: Value<'_>) -> &'static Position {
    let Some(name) = attributes.get("N").text() else {
        return &NOWHERE;
    };
    let name = name.to_ascii_lowercase();
    let name_has_any = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let resumes_tls = name.starts_with("https-") && name_has_any(TLS_RESUMPTION_WORDS);
    if resumes_tls || name_has_any(SECRET_WORDS) {
        &SECRET_FLAG
    } else if name_has_any(ADDRESS_WORDS) {
        &ADDRESS_FLAG
    } else {
        &NOWHERE
    }
}
