//! `server-error`, `client-error` and `rate-limited`: calls with a status from 400 up, by route.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;

use afterwire_base::plugins::Severity;
use afterwire_base::prelude::*;

use super::Rule;
use crate::diagnosis::case::{Case, Cause};
use crate::diagnosis::context::Context;
use crate::diagnosis::effects::{Effects, Groups};
use crate::diagnosis::observed::Observed;
use crate::diagnosis::prose::{paragraph, quote};
use crate::diagnosis::server_message;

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

/// Statuses, what they mean, and what to do.
const MEANINGS: &[(&[u64], &str, &str)] = &[
    (
        &[400, 422],
        "The server finds the request invalid.",
        "Compare the request's parameters and body with those of one that works.",
    ),
    (
        &[401],
        "The server does not accept the credentials.",
        "Sign in again, or check that the token or key is current and meant for this server.",
    ),
    (
        &[403],
        "The server, or a firewall before it, refuses this caller.",
        "Check the user's permissions, any proof against forgery that the form needs, and the firewall's log.",
    ),
    (
        &[404, 410],
        "Nothing is at that address, or the caller may not know of it.",
        "Check the path and its ids, and whether the thing was deleted or never deployed.",
    ),
    (
        &[405],
        "The address does not take that method.",
        "Check the method, and whether a redirect turned a POST into a GET.",
    ),
    (
        &[406, 415],
        "The server does not speak that media type.",
        "Check the request's Content-Type and Accept.",
    ),
    (
        &[407],
        "A proxy wants credentials of its own.",
        "Give the client the proxy's credentials, or exempt this host at the proxy.",
    ),
    (
        &[408, 499],
        "The request took longer than one side would wait.",
        "Check the connection and the size of the upload.",
    ),
    (
        &[409, 412, 428],
        "The request conflicts with the present state of the thing.",
        "Load the thing again, and repeat the change on its current version.",
    ),
    (
        &[413],
        "The body is larger than the server, or a proxy before it, accepts.",
        "Send less, or raise that limit.",
    ),
    (
        &[414, 431, 494],
        "The URL or the headers are longer than the server accepts.",
        "Clear the site's cookies, which often pile up, or raise that limit.",
    ),
    (
        &[502],
        "A gateway got no usable answer from the server behind it.",
        "Check whether that server crashed or was restarting.",
    ),
    (
        &[503],
        "The service is overloaded, down for maintenance, or has no healthy instance.",
        "Check its health and load, and any release at that time.",
    ),
    (
        &[504, 524],
        "A gateway gave up waiting for the server behind it.",
        "Find what made that server slow, or raise the gateway's time limit.",
    ),
];

/// Headers in which a server states its limit, and when to come back.
const LIMIT_HEADERS: &[&str] = &[
    "Retry-After",
    "RateLimit",
    "RateLimit-Limit",
    "RateLimit-Reset",
    "X-RateLimit-Limit",
    "X-RateLimit-Reset",
];

/// How much a failed call matters. The gravest come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Server,
    RateLimit,
    Client,
    /// An earlier call deleted what it asks for.
    Deleted,
    /// An image or a font.
    Decoration,
    /// The page never asked for it.
    Unasked,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    kind: Kind,
    host: String,
    status: u64,
}

#[derive(Default)]
pub struct FailedStatus {
    /// Calls by their kind, host and status, and then by endpoint.
    calls: BTreeMap<Key, Groups<Rc<str>>>,
    /// The ordinal of each `DELETE` that worked, by a hash of its URL.
    deletions: BTreeMap<u64, u64>,
}

impl Rule for FailedStatus {
    fn observe(&mut self, call: &Observed<'_>, context: &Context) {
        if call.method == "DELETE" && !call.row.failed && self.deletions.len() < WATCHED_DELETIONS {
            self.deletions
                .entry(call.url_hash())
                .or_insert(call.ordinal());
        }
        let Some(status @ 400..) = call.status() else {
            return;
        };
        let is_deleted =
            matches!(status, 404 | 410) && self.deletions.contains_key(&call.url_hash());
        let key = Key {
            kind: if is_deleted {
                Kind::Deleted
            } else {
                kind(call, status)
            },
            host: call.origin.authority(),
            status,
        };
        let effect = context.effect(call);
        let routes = self.calls.entry(key).or_default();
        routes
            .entry(Rc::clone(&effect.endpoint))
            .or_default()
            .add(effect);
    }

    fn conclude(self: Box<Self>, case: &mut Case<'_, '_>) -> Result<()> {
        for (Key { kind, status, .. }, routes) in self.calls {
            let is_about_host = matches!(status, 401 | 403 | 407 | 502..=504)
                && routes.len() >= ROUTES_OF_AN_OUTAGE;
            let mut groups: Vec<Effects> = routes.into_values().collect();
            if is_about_host || !matches!(kind, Kind::Server | Kind::Client) {
                let mut all: Vec<_> = groups.into_iter().flat_map(|calls| calls.listed).collect();
                all.sort_by_key(|effect| effect.ordinal);
                groups = vec![Effects::from_iter(all)];
            }
            let rule = match kind {
                Kind::Server => "server-error",
                Kind::RateLimit => "rate-limited",
                Kind::Client | Kind::Deleted | Kind::Decoration | Kind::Unasked => "client-error",
            };
            let context = case.context;
            for calls in groups {
                case.explain(rule, calls, &|call, calls| match self
                    .deletions
                    .get(&call.url_hash())
                    .filter(|_| kind == Kind::Deleted)
                {
                    Some(&deletion) => describe_deleted(call, calls, deletion),
                    None => describe(call, calls, kind, context.have_recovered(calls)),
                })?;
            }
        }
        Ok(())
    }
}

fn kind(call: &Observed<'_>, status: u64) -> Kind {
    let path = call.url.path;
    let ends_with_any = |endings: &[&str]| endings.iter().any(|ending| path.ends_with(ending));
    let is_image = || {
        call.request
            .get("accept")
            .is_some_and(|types| types.starts_with("image/"))
    };
    // GitHub and others answer 403 when a quota is used up.
    let is_used_up = call.response.get("x-ratelimit-remaining") == Some("0");
    if status == 429 || is_used_up && matches!(status, 403 | 503) {
        Kind::RateLimit
    } else if status >= 500 {
        Kind::Server
    } else if ends_with_any(UNASKED_FILES) {
        Kind::Unasked
    } else if call.method == "GET"
        && !call.is_navigation
        && (ends_with_any(DECORATIONS) || is_image())
    {
        Kind::Decoration
    } else {
        Kind::Client
    }
}

fn describe(call: &Observed<'_>, calls: &Effects, kind: Kind, has_recovered: bool) -> Cause {
    let status = call.status().unwrap_or_default();
    let failed = format!("{calls} failed with {status}.");
    if kind == Kind::Unasked {
        return Cause::new(Severity::Info, failed, "Nothing needs doing.")
            .because("The browser asks for such files by itself.");
    }
    let (meaning, remedy) = match kind {
        Kind::RateLimit => (
            Some(rate_limit(call)),
            "Make fewer calls, and wait as long as the server asks before the next. Or have the limit raised.",
        ),
        _ => meaning(call, status),
    };
    let log_key = server_message::log_key(call).filter(|_| kind == Kind::Server);
    let remedy = match log_key {
        Some(key) => format!("{remedy} Look in the server's log {key}."),
        None => remedy.to_owned(),
    };
    let recovery = has_recovered.then(|| "The same request succeeded later.".to_owned());
    // Being asked to sign in or to wait is how it should go, if the next attempt works.
    let was_challenge = has_recovered && (kind == Kind::RateLimit || matches!(status, 401 | 407));
    let severity = if was_challenge || kind == Kind::Decoration {
        Severity::Warning
    } else {
        Severity::Error
    };
    let event = paragraph([Some(failed), server_message::sentence(call)]);
    Cause::new(severity, event, remedy).because(paragraph([meaning, recovery]))
}

fn describe_deleted(call: &Observed<'_>, calls: &Effects, deletion: u64) -> Cause {
    let event = format!("{calls} failed with {}.", call.status().unwrap_or_default());
    let remedy = "Have the client forget what it has deleted, unless it only meant to check.";
    Cause::new(Severity::Warning, event, remedy).because(format!(
        "The client asked for what it had deleted: record {} follows the DELETE of record {deletion}.",
        call.ordinal()
    ))
}

fn meaning(call: &Observed<'_>, status: u64) -> (Option<String>, &'static str) {
    let known = MEANINGS
        .iter()
        .find(|(statuses, ..)| statuses.contains(&status));
    let is_anonymous = || !call.sends_header("authorization") && !call.sends_header("cookie");
    match known {
        Some((_, _, remedy)) if status == 401 && is_anonymous() && !call.is_about_signing_in() => (
            Some(
                "The capture shows no cookie and no Authorization header in the request."
                    .to_owned(),
            ),
            remedy,
        ),
        Some(&(_, meaning, remedy)) => (Some(meaning.to_owned()), remedy),
        None if status >= 500 => (None, "The fault is the server's."),
        None => (None, "Compare the request with one that works."),
    }
}

fn rate_limit(call: &Observed<'_>) -> String {
    let stated = LIMIT_HEADERS
        .iter()
        .filter_map(|name| Some(format!("{name} {}", quote(call.response.get(name)?))));
    let stated: Vec<String> = stated.collect();
    if stated.is_empty() {
        return "The server limits how often it may be called, and does not say to what."
            .to_owned();
    }
    format!(
        "The server limits how often it may be called, and answers with {}.",
        stated.join(", ")
    )
}
