//! Chooses the text that takes the place of each secret: its placeholder or, with `--keep-claims`, what `claims` leaves
//! of it. One secret has one such text, wherever it stands.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_capture::redaction::facts::{BEARER_PREFIXES, LARGEST_COOKIE};

use super::detector::{Detector, Occurrence, Rules, Target};
use super::ledger::{Id, Ledger};
use super::placeholders::{self, JOINER, Numbering};
use super::{Kind, claims};
use crate::search::places::TextLocation;
use crate::search::{Place, Syntax};

/// What is kept of the secrets so far. It is empty unless claims are kept.
#[derive(Default)]
pub(super) struct Reductions {
    /// The values that have not appeared in the copy yet.
    pending: BTreeMap<Id, Box<[u8]>>,
    reduced: BTreeMap<Id, String>,
}

impl Reductions {
    /// Makes ready to keep the claims of each secret in `ledger`.
    pub fn of_all_in(ledger: &Ledger) -> Self {
        let mut pending = BTreeMap::new();
        for (spelling, id) in ledger.spellings() {
            // Of the spellings of base64, that with spaces for its pluses is the wrong one.
            let is_better = !spelling.contains(&b' ') || !pending.contains_key(&id);
            let is_declared = ledger.kind(id) == Some(Kind::Declared);
            if spelling.len() >= claims::SHORTEST && is_better && !is_declared {
                pending.insert(id, spelling.into());
            }
        }
        Self {
            pending,
            reduced: BTreeMap::new(),
        }
    }

    /// The text for the secret with that id, at `location`.
    pub fn replacement(
        &mut self,
        id: Id,
        location: &TextLocation<'_>,
        redactor: &mut PlainRedactor<'_>,
    ) -> String {
        let placeholder = redactor.placeholder(id);
        if let Some(value) = self.pending.remove(&id)
            && let Some(reduced) = claims::reduce(&value, &placeholder, redactor)
        {
            self.reduced.insert(id, reduced);
        }
        match self.reduced.get(&id) {
            None => placeholder,
            // A SAML response is in standard base64, whose signs mean something in a form or a URL.
            Some(reduced) if location.syntax == Syntax::Form || location.place == Place::Url => {
                let escaped = reduced.replace('+', "%2B").replace('/', "%2F");
                escaped.replace('=', "%3D")
            }
            Some(reduced) => reduced.clone(),
        }
    }
}

/// Replaces each secret by its placeholder alone.
pub(super) struct PlainRedactor<'r> {
    pub rules: &'r Rules,
    pub ledger: &'r mut Ledger,
    pub numbering: &'r mut Numbering,
}

impl PlainRedactor<'_> {
    fn placeholder(&mut self, id: Id) -> String {
        placeholders::placeholder(self.numbering.number_for(id))
    }
}

impl claims::Redactor for PlainRedactor<'_> {
    fn placeholder_of_token(&mut self, token: &[u8]) -> String {
        let id = self.ledger.enter_locally(token, Kind::Jwt);
        self.placeholder(id)
    }

    fn scrub(&mut self, text: &str) -> String {
        let nowhere = TextLocation::new("", None, Place::Other);
        let text = text.as_bytes();
        let hits = Detector::new(self.rules, self.ledger, &nowhere, Target::Both).scan(text);
        let mut placeholder = |occurrence: &Occurrence| self.placeholder(occurrence.id);
        let redacted = placeholders::replace(text, Syntax::Plain, &hits, &mut placeholder);
        String::from_utf8_lossy(&redacted).into_owned()
    }
}

/// Splits a scheme off a credential that still has one, as the cookie `Bearer%20eyJ…` has.
pub(super) fn split_bearer(credential: &str) -> (&str, &str) {
    let mut prefixes = BEARER_PREFIXES.iter();
    let prefix = prefixes.find(|prefix| credential.starts_with(**prefix));
    credential.split_at(prefix.map_or(0, |prefix| prefix.len()))
}

/// What keeps a cookie too large for a browser, if it was. How much too large it was is not kept.
pub(super) fn cookie_padding(name: &str, value: &str) -> String {
    let is_oversized = name.trim().len() + value.len() > LARGEST_COOKIE;
    JOINER.repeat(if is_oversized { LARGEST_COOKIE } else { 0 })
}
