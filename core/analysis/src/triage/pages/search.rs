//! Decides which call started another.
//!
//! A [`Search`] is made of one record and is offered the calls around it, the nearest first. An
//! [`Initiator`] comes out. `show` and the chains of `stats` both go by this, so they agree.

use afterwire_base::prelude::*;
use afterwire_capture::exchange::{Exchange, UrlParts};
use afterwire_capture::initiator;
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::Call;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::link::{Link, Role, url_key};

/// A client follows a redirect at once. A later request for its target has another cause.
const REDIRECT_FOLLOWED_WITHIN_MS: f64 = 10_000.0;

/// What started a request.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Initiator {
    /// `redirect`, or the browser's word, such as `parser`, `script`, `preflight` or `other`.
    pub kind: Option<String>,
    /// The URL of the redirect, the document, the style sheet or the script. For a preflight, that of
    /// the request that needed it.
    pub url: Option<String>,
    /// The line in that file, counted from 1.
    pub line: Option<u64>,
    /// The record of that URL, if one was found.
    pub record_ordinal: Option<u64>,
    /// How this is known.
    pub basis: InitiatorBasis,
    /// Whether it is a guess, as it is by `referer` and by `timing`.
    pub inferred: bool,
}

/// How an initiator is known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum InitiatorBasis {
    /// The browser recorded it.
    Recorded,
    /// A redirect had just named the URL in its `Location`.
    Location,
    /// The request's `Referer` names it. That is the document even if a script made the request.
    Referer,
    /// Nothing names one, and this is the latest document of the page.
    Timing,
}

impl Initiator {
    /// One with neither a kind nor a place.
    pub(super) fn new(basis: InitiatorBasis) -> Self {
        Self {
            kind: None,
            url: None,
            line: None,
            record_ordinal: None,
            basis,
            inferred: matches!(basis, InitiatorBasis::Referer | InitiatorBasis::Timing),
        }
    }

    /// What the record itself names: the browser's initiator or, if that has no URL, the `Referer`.
    fn named_by(record: &Record<'_>, exchange: &Exchange<'_>) -> Option<Self> {
        let recorded = initiator::Initiator::from_record(record).unwrap_or_default();
        let (basis, url) = match (recorded.url, initiator::referer(exchange)) {
            (None, Some(referer)) => (InitiatorBasis::Referer, Some(referer)),
            (None, None) if recorded.kind.is_none() => return None,
            (url, _) => (InitiatorBasis::Recorded, url),
        };
        Some(Self {
            kind: recorded.kind.map(Cow::into_owned),
            url: url.map(Cow::into_owned),
            line: recorded.line.filter(|_| basis == InitiatorBasis::Recorded),
            ..Self::new(basis)
        })
    }
}

/// The call that a record names.
#[derive(Clone, Copy)]
enum Wanted {
    /// The document or the file with that URL.
    File(u64),
    /// Any document of that origin. Across origins a browser sends no more as the `Referer`.
    DocumentOfOrigin(u64),
    /// The request with that URL, of which this is the preflight.
    Preflighted(u64),
}

impl Wanted {
    fn new(named: &Initiator, call: &Call<'_>) -> Option<Self> {
        let url = named.url.as_deref()?;
        let key = url_key(url);
        let origin_key = |parts: UrlParts<'_>| url_key(parts.base);
        if named.basis == InitiatorBasis::Referer {
            let is_only_origin = UrlParts::parse(url).map(origin_key) == Some(key);
            if is_only_origin && call.url_parts().map(origin_key) != Some(key) {
                return Some(Self::DocumentOfOrigin(key));
            }
        } else if named.kind.as_deref() == Some("preflight") {
            return Some(Self::Preflighted(key));
        }
        Some(Self::File(key))
    }

    fn is(self, link: &Link) -> bool {
        match self {
            Self::File(url) => link.url == url && (link.is_document() || link.role == Role::File),
            Self::DocumentOfOrigin(origin) => link.role == Role::Document { origin },
            Self::Preflighted(url) => link.url == url && link.role != Role::Preflight,
        }
    }
}

/// The search for the call that started one request.
pub(super) struct Search {
    request: Link,
    named: Option<Initiator>,
    wanted: Option<Wanted>,
    /// How many other requests for the URL were passed. Each has used up one redirect to it.
    rival_requests: u64,
    found: Option<Found>,
}

#[derive(Clone, Copy)]
enum Found {
    Redirect(u64),
    InSamePage(u64),
    /// It stands unless the request's own page has that URL too.
    InOtherPage(u64),
}

impl Search {
    /// `exchange` and `call` are those of `record`.
    pub fn new(record: &Record<'_>, exchange: &Exchange<'_>, call: &Call<'_>) -> Self {
        let named = Initiator::named_by(record, exchange);
        Self {
            request: Link::new(record, exchange, call),
            wanted: named.as_ref().and_then(|named| Wanted::new(named, call)),
            named,
            rival_requests: 0,
            found: None,
        }
    }

    /// Whether the record names a URL, so that there is more to look for than a redirect.
    pub fn wants_url(&self) -> bool {
        self.wanted.is_some()
    }

    /// Whether the call that it wants may as well come after the request.
    pub fn is_for_preflight(&self) -> bool {
        matches!(self.wanted, Some(Wanted::Preflighted(_)))
    }

    /// Whether no further call could change the answer.
    pub fn is_settled(&self) -> bool {
        matches!(self.found, Some(Found::Redirect(_) | Found::InSamePage(_)))
    }

    /// The ordinal of the best call so far.
    pub fn found_ordinal(&self) -> Option<u64> {
        let (Found::Redirect(ordinal) | Found::InSamePage(ordinal) | Found::InOtherPage(ordinal)) =
            self.found?;
        Some(ordinal)
    }

    /// Considers one more call. Call it only until the search [is settled](Self::is_settled).
    pub fn offer(&mut self, other: &Link, is_same_page: bool) {
        if !self.is_for_preflight() {
            if !other.precedes(&self.request) {
                return;
            }
            if self.claims_redirect(other) {
                self.found = Some(Found::Redirect(other.ordinal));
                return;
            }
        }
        if !self.wanted.is_some_and(|wanted| wanted.is(other)) {
            return;
        }
        // Chrome puts a preflight in no page.
        if is_same_page || self.is_for_preflight() {
            self.found = Some(Found::InSamePage(other.ordinal));
        } else if self.found.is_none() {
            self.found = Some(Found::InOtherPage(other.ordinal));
        }
    }

    /// Whether `earlier` is a redirect to the request's URL that no call in between has followed.
    fn claims_redirect(&mut self, earlier: &Link) -> bool {
        let target = self.request.url;
        if earlier.role == (Role::Redirect { target }) {
            if self.rival_requests == 0 {
                return match (earlier.end_ms(), self.request.start_ms) {
                    (Some(end), Some(start)) => start - end <= REDIRECT_FOLLOWED_WITHIN_MS,
                    _ => true,
                };
            }
            self.rival_requests -= 1;
        }
        if earlier.url == target && earlier.role != Role::Preflight {
            self.rival_requests += 1;
        }
        false
    }

    /// The initiator. That of a redirect lacks its URL, which only the redirect's record has.
    pub fn finish(self) -> Option<Initiator> {
        let record_ordinal = self.found_ordinal();
        let initiator = match self.found {
            Some(Found::Redirect(_)) => Initiator {
                kind: Some("redirect".to_owned()),
                ..Initiator::new(InitiatorBasis::Location)
            },
            Some(Found::InSamePage(_) | Found::InOtherPage(_)) | None => self.named?,
        };
        Some(Initiator {
            record_ordinal,
            ..initiator
        })
    }
}
