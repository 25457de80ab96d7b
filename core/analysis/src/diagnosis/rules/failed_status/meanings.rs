//! What a status means, and what to do about it.

use afterwire_base::prelude::*;

use crate::diagnosis::observed::Observed;
use crate::diagnosis::prose::quote;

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

/// What the status of `call` means, if that is worth saying, and what to do.
pub fn of_status(call: &Observed<'_>, status: u64) -> (Option<String>, &'static str) {
    let known = MEANINGS
        .iter()
        .find(|(statuses, ..)| statuses.contains(&status));
    match known {
        Some((_, _, remedy)) if status == 401 && super::is_anonymous(call) => (
            Some("The capture shows no cookie, token or key in the request's headers.".to_owned()),
            remedy,
        ),
        Some(&(_, meaning, remedy)) => (Some(meaning.to_owned()), remedy),
        None if status >= 500 => (None, "The fault is the server's."),
        None => (None, "Compare the request with one that works."),
    }
}

/// The same for a call that met a rate limit, with the terms that the server states.
pub fn of_rate_limit(call: &Observed<'_>) -> (Option<String>, &'static str) {
    let stated = LIMIT_HEADERS
        .iter()
        .filter_map(|name| Some(format!("{name} {}", quote(call.response.get(name)?))));
    let terms = match Vec::from_iter(stated).join(", ") {
        stated if stated.is_empty() => "does not say to what".to_owned(),
        stated => format!("answers with {stated}"),
    };
    (
        Some(format!(
            "The server limits how often it may be called, and {terms}."
        )),
        "Make fewer calls, and wait as long as the server asks before the next. Or have the limit raised.",
    )
}
