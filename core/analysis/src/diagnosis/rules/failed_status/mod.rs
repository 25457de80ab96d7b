//! `server-error`, `client-error` and `rate-limited`: calls with a status from 400 up, by route.

mod meanings;

use alloc::collections::BTreeMap;

use afterwire_base::plugins::Severity;
use afterwire_base::prelude::*;
use afterwire_base::wording::duration;

use super::Rule;
use super::sign_in::is_handshake;
use crate::diagnosis::case::{Case, Cause};
use crate::diagnosis::complaints::Complaints;
use crate::diagnosis::context::Context;
use crate::diagnosis::effects::Effects;
use crate::diagnosis::observed::{Observed, hash};
use crate::diagnosis::prose::{paragraph, recovery};
use crate::diagnosis::server_message;

/// For how many failed calls the server's message is read, to tell their causes apart.
const READ_MESSAGES: u64 = 10_000;

/// A failure that took this many milliseconds is said with its time.
const SLOW_MS: f64 = 1000.0;

/// If this many routes of one host share a status that is about the whole host, they have one cause.
const ROUTES_OF_AN_OUTAGE: usize = 4;

/// How many deleted URLs are remembered.
const WATCHED_DELETIONS: usize = 20_000;

/// The ends of paths that a browser asks for by itself.
const UNASKED_FILES: &[&str] = &[
    "/favicon.ico",
    "/apple-touch-icon.png",
    "-precomposed.png",
    ".js.map",
    ".css.map",
    "/com.chrome.devtools.json",
];

/// The ends of paths of files without which a page still works.
const DECORATIONS: &[&str] = &[
    ".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".avif", ".ico", ".woff", ".woff2", ".ttf",
];

/// The ends of paths of the files that a page is built from.
const PAGE_PARTS: &[&str] = &[".js", ".mjs", ".css"];

/// What kind of failure it is. The gravest come first, since a rule lists only so many.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// A 502, 503 or 504, which one outage gives in turn.
    Gateway,
    Server,
    RateLimit,
    Client,
    /// A script or a style sheet.
    PagePart,
    NotFound,
    /// An earlier call deleted what it asks for.
    Deleted,
    /// An image, a font or a beacon.
    Decoration,
    /// A protocol's way to ask for the next step.
    Handshake,
    /// The page never asked for it.
    Unasked,
}

#[derive(Default)]
pub struct FailedStatus {
    /// Calls by their kind and host, and then by status.
    calls: BTreeMap<(Kind, String), BTreeMap<u64, Complaints>>,
    count: u64,
    /// The ordinal of each `DELETE` that worked, by a hash of its URL.
    deletions: BTreeMap<u64, u64>,
    /// For each origin that has answered 401, by its hash, the latest call that had a credential and worked.
    signed_in: BTreeMap<u64, Option<u64>>,
}

impl Rule for FailedStatus {
    fn observe(&mut self, call: &Observed<'_>, context: &Context) {
        let Some(status @ 400..) = call.status() else {
            return self.observe_success(call);
        };
        if status == 401 {
            self.signed_in.entry(hash(&call.origin)).or_default();
        }
        self.count += 1;
        let message = (self.count <= READ_MESSAGES)
            .then(|| server_message::words(call))
            .flatten();
        let key = (self.kind(call, status), call.origin.authority());
        let complaints = self
            .calls
            .entry(key)
            .or_default()
            .entry(status)
            .or_default();
        complaints.add(context.effect(call), message.as_deref());
    }

    fn conclude(mut self: Box<Self>, case: &mut Case<'_, '_>) -> Result<()> {
        let context = case.context;
        for ((kind, _), by_status) in core::mem::take(&mut self.calls) {
            for (statuses, calls) in causes(kind, by_status) {
                case.explain(kind.rule(), calls, &|call, calls| {
                    let wait = call
                        .row
                        .time_ms
                        .filter(|&time| time >= SLOW_MS && calls.count == 1);
                    let wait = wait
                        .map(|time| format!(" after {}", duration(time)))
                        .unwrap_or_default();
                    let failed = format!("{calls} failed with {statuses}{wait}.");
                    self.describe(kind, failed, call, context.have_recovered(calls))
                })?;
            }
        }
        Ok(())
    }
}

impl FailedStatus {
    fn observe_success(&mut self, call: &Observed<'_>) {
        if call.row.failed {
            return;
        }
        if call.method == "DELETE" && self.deletions.len() < WATCHED_DELETIONS {
            self.deletions
                .entry(call.url_hash())
                .or_insert(call.ordinal());
        }
        if !self.signed_in.is_empty()
            && !call.record.credentials().is_empty()
            && let Some(latest) = self.signed_in.get_mut(&hash(&call.origin))
        {
            *latest = Some(call.ordinal());
        }
    }

    fn kind(&self, call: &Observed<'_>, status: u64) -> Kind {
        let is_file = call.method == "GET" && !call.is_navigation;
        let is_any_of = |endings: &[&str]| {
            is_file && endings.iter().any(|ending| call.url.path.ends_with(ending))
        };
        // GitHub and others answer 403 when a quota is used up.
        let is_used_up = call.response.get("x-ratelimit-remaining") == Some("0");
        match status {
            429 => Kind::RateLimit,
            403 | 503 if is_used_up => Kind::RateLimit,
            502..=504 => Kind::Gateway,
            500.. => Kind::Server,
            404 | 410 if self.deletions.contains_key(&call.url_hash()) => Kind::Deleted,
            _ if is_any_of(UNASKED_FILES) => Kind::Unasked,
            _ if is_any_of(DECORATIONS) || call.is_incidental() => Kind::Decoration,
            _ if is_any_of(PAGE_PARTS) => Kind::PagePart,
            _ if is_handshake(call) => Kind::Handshake,
            404 => Kind::NotFound,
            _ => Kind::Client,
        }
    }

    /// `failed` is the sentence that says which calls failed, and `call` is the first of them.
    fn describe(
        &self,
        kind: Kind,
        failed: String,
        call: &Observed<'_>,
        has_recovered: bool,
    ) -> Cause {
        const HARMLESS: &str = "Nothing needs doing.";

        let status = call.status().unwrap_or_default();
        let (meaning, remedy) = match kind {
            Kind::Unasked => (Some("The browser asks for such files by itself.".to_owned()), HARMLESS),
            Kind::Handshake => (Some("That is how OAuth asks the client to try again.".to_owned()), HARMLESS),
            Kind::Deleted => (
                self.deletions.get(&call.url_hash()).map(|deletion| {
                    format!("The client asked for what it had deleted: record {} follows the DELETE of record {deletion}.", call.ordinal())
                }),
                "Have the client forget what it has deleted, unless it only meant to check.",
            ),
            Kind::RateLimit => meanings::of_rate_limit(call),
            _ => meanings::of_status(call, status),
        };
        let remedy = match kind {
            Kind::Gateway | Kind::Server => format!(
                "{remedy} Look in the server's log{}.",
                server_message::log_place(call)
            ),
            _ => remedy.to_owned(),
        };

        let signed_in = self.signed_in.get(&hash(&call.origin)).copied().flatten();
        let was_guest = status == 401 && signed_in > Some(call.ordinal()) && is_anonymous(call);
        let signing_in = was_guest.then(|| "Later calls had a credential, and worked.".to_owned());
        let sequel = recovery(has_recovered).or(signing_in);
        // Being asked to sign in or to wait is how it should go, if the next attempt works.
        let was_challenge =
            sequel.is_some() && (kind == Kind::RateLimit || matches!(status, 401 | 407));
        let severity = match kind {
            Kind::Handshake | Kind::Unasked => Severity::Info,
            Kind::Deleted | Kind::Decoration => Severity::Warning,
            _ if was_challenge => Severity::Warning,
            _ => Severity::Error,
        };
        let words = server_message::sentence(call).filter(|_| kind != Kind::Unasked);
        Cause::new(severity, paragraph([Some(failed), words]), remedy)
            .because(paragraph([meaning, sequel]))
    }
}

impl Kind {
    fn rule(self) -> &'static str {
        match self {
            Self::Gateway | Self::Server => "server-error",
            Self::RateLimit => "rate-limited",
            Self::Client
            | Self::PagePart
            | Self::NotFound
            | Self::Deleted
            | Self::Decoration
            | Self::Handshake
            | Self::Unasked => "client-error",
        }
    }
}

/// Splits the failures of one kind at one host into causes, each with its statuses, as in `502 or 503`.
fn causes(kind: Kind, by_status: BTreeMap<u64, Complaints>) -> Vec<(String, Effects)> {
    let route_count: usize = by_status.values().map(Complaints::route_count).sum();
    if kind == Kind::Gateway && route_count >= ROUTES_OF_AN_OUTAGE {
        let statuses = Vec::from_iter(by_status.keys().map(u64::to_string)).join(" or ");
        let groups = by_status.into_values().flat_map(Complaints::into_causes);
        return vec![(statuses, Effects::merged(groups))];
    }
    let goes_by_route = matches!(
        kind,
        Kind::Gateway | Kind::Server | Kind::Client | Kind::NotFound
    );
    let mut causes = Vec::new();
    for (status, complaints) in by_status {
        let is_locked_out =
            matches!(status, 401 | 403 | 407) && complaints.route_count() >= ROUTES_OF_AN_OUTAGE;
        let mut groups = complaints.into_causes();
        if is_locked_out || !goes_by_route {
            groups = vec![Effects::merged(groups)];
        }
        causes.extend(groups.into_iter().map(|calls| (status.to_string(), calls)));
    }
    causes
}

/// Whether a call says nothing of who it is from. One that signs in says it in its body.
fn is_anonymous(call: &Observed<'_>) -> bool {
    !call.sends_key() && !call.sends_header("cookie") && !call.is_about_signing_in()
}
