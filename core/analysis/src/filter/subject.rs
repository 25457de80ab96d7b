//! What a filter is applied to, and so which keys it may have.
//!
//! A key that a subject cannot have would match nothing and say nothing, so it is refused.

use afterwire_base::prelude::*;

use super::Remedy;
use super::term::Term;

/// The keys that read only the request. `header:` and `body:` do so where there is no response.
const REQUEST_KEYS: &[&str] = &[
    "method",
    "domain",
    "scheme",
    "url",
    "regexp",
    "path",
    "route",
    "operation",
    "header",
    "request-header",
    "body",
    "request-body",
    "cookie-name",
];

/// The keys that need no more of a response than its status and its media type.
const OUTCOME_KEYS: &[&str] = &["status", "mime", "is"];

/// What a filter is applied to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    /// A record of a capture.
    Record,
    /// A request that has no answer yet.
    Request,
    /// A request, with the status and the media type of its answer.
    AnsweredRequest,
}

impl Subject {
    /// Fails unless it has the key whose first name is `key_name`.
    pub(super) fn check_key(self, key_name: &str) -> Result<(), Remedy> {
        let known = match self {
            Self::Record => return Ok(()),
            Self::Request => [REQUEST_KEYS, &[]],
            Self::AnsweredRequest => [REQUEST_KEYS, OUTCOME_KEYS],
        }
        .concat();
        if known.contains(&key_name) {
            return Ok(());
        }
        Err(format!("Use one of {}.", known.join(", ")))
    }

    /// Fails for a value that only a recorder knows of, such as `is:from-cache`.
    pub(super) fn check_term(self, term: Term) -> Result<Term, Remedy> {
        match term {
            Term::State(state) if self != Self::Record && state.needs_record() => {
                Err("Use failed, redirect or websocket.".into())
            }
            _ => Ok(term),
        }
    }
}
