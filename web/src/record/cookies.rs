//! The Cookies tab: those that the response set, with their attributes, and those that the request sent.
//!
//! The page has the name of a cookie and facts about it, and never its value.

use afterwire_base::tree::Credential;
use afterwire_capture::redaction::facts::{Carrier, CredentialFacts};
use afterwire_core::boundary::views::{Shown, ShownMessage};
use yew::prelude::*;

use super::fields::{pair, section};
use crate::display::short_text;
use crate::widgets::{redacted_badge, warning_notice};

/// What stands for a name that could be a part of the value.
const NO_NAME: &str = "(no name)";

/// Whether the record has any cookie.
pub(super) fn has_cookies(shown: &Shown<'_>) -> bool {
    let mut messages = shown.request.iter().chain(&shown.response);
    let has_facts = shown
        .credentials
        .iter()
        .any(|facts| facts.carrier == Carrier::SetCookie);
    has_facts || messages.any(|message| !cookie_names(message).is_empty())
}

/// Evidence has no facts about cookies, so `is_capture` says whether their attributes can be known.
pub(super) fn cookies_page(shown: &Shown<'_>, is_capture: bool) -> Html {
    let set = cookie_pairs(shown, shown.response.as_ref(), Carrier::SetCookie);
    let sent = cookie_pairs(shown, shown.request.as_ref(), Carrier::Cookie);
    html! {
        <>
            if !is_capture && !set.is_empty() {
                {warning_notice("Evidence does not have the attributes of cookies. Open the capture itself.")}
            }
            {section("Set by the response".to_owned(), set)}
            {section("Sent with the request".to_owned(), sent)}
        </>
    }
}

/// A line for each cookie of `message`, which stands in `carrier`.
fn cookie_pairs(
    shown: &Shown<'_>,
    message: Option<&ShownMessage<'_>>,
    carrier: Carrier,
) -> Vec<Html> {
    let mut unused_facts: Vec<&CredentialFacts<'_>> = shown.credentials.iter().collect();
    unused_facts.retain(|facts| facts.carrier == carrier);

    let mut pairs = Vec::new();
    for name in message.map(cookie_names).unwrap_or_default() {
        // A name may be set twice, for two paths, so each of the facts goes to one line.
        let index = unused_facts
            .iter()
            .position(|facts| facts.name.as_deref() == Some(name));
        pairs.push(cookie_pair(
            name,
            index.map(|index| unused_facts.remove(index)),
        ));
    }
    for facts in unused_facts {
        pairs.push(cookie_pair(
            facts.name.as_deref().unwrap_or(NO_NAME),
            Some(facts),
        ));
    }
    pairs
}

fn cookie_pair(name: &str, facts: Option<&CredentialFacts<'_>>) -> Html {
    let details = facts.map(CredentialFacts::details).unwrap_or_default();
    let value = html! {
        <span class="attributes">
            {redacted_badge("redacted")}
            for detail in details { <span>{short_text(&detail)}</span> }
        </span>
    };
    pair(name, value)
}

/// The names in the message's headers or, if those have none, in the producer's list of its cookies.
fn cookie_names<'m>(message: &'m ShownMessage<'_>) -> Vec<&'m str> {
    let mut names = Vec::new();
    for header in &message.headers {
        if let Some(Credential::CookieNames(listed)) = &header.credential {
            names.extend(listed.split("; ").filter(|name| !name.is_empty()));
        }
    }
    if names.is_empty() {
        let cookies = message.cookies.iter();
        names.extend(cookies.map(|cookie| cookie.name.as_deref().unwrap_or(NO_NAME)));
    }
    names
}
