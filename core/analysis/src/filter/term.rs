//! One condition of a filter. A record goes in, and whether it meets the condition comes out.
//!
//! A record that lacks what a term asks about never matches it. So a qlog event can match only by
//! its name, time, ordinal or JSON.

use afterwire_base::json;
use afterwire_base::tree::{Credential, Value};
use afterwire_capture::exchange::{Conversation, Exchange, Field, Message, Side};
use afterwire_capture::initiator::{self, Initiator};
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::{Call, Row};
use afterwire_capture::transfer::Transfer;

use super::fields::{RecordText, RowNumber, RowText};
use super::pattern::Pattern;
use super::ranges::Ranges;
use super::route::{Route, has_operation};
use super::state::State;
use super::verdict::Verdict;
use crate::search::{Finding, OpenedBody};

/// A key with its compiled operand.
pub(super) enum Term {
    /// The text that the function reads from the row matches.
    Text(RowText, Pattern),
    /// The text that the function reads from the whole record matches.
    RecordText(RecordText, Pattern),
    /// The number that the function reads from the row is in range.
    Number(RowNumber, Ranges),
    /// The record's position in the capture is in range.
    Ordinal(Ranges),
    /// The host matches, with or without its port.
    Host(Pattern),
    Route(Route),
    /// The operation matches, or one of those in a batch.
    Operation(Pattern),
    /// The id of the page matches.
    Page(Pattern),
    /// The URL of what started the request matches.
    Initiator(Pattern),
    /// The response's bytes on the wire are in range.
    Transferred(Ranges),
    State(State),
    /// A header or trailer has this name and, if there is a pattern for it, this value.
    Header {
        sides: &'static [Side],
        name: Pattern,
        value: Option<Pattern>,
    },
    Cookie(&'static [Side], CookiePart, Pattern),
    /// A decoded body, a form field or a WebSocket message matches.
    Body(&'static [Side], Pattern),
    /// Never matches, because a filter cannot see the value of a cookie.
    CookieValue,
}

/// An attribute of a cookie that is no secret.
#[derive(Clone, Copy)]
pub(super) enum CookiePart {
    Name,
    Domain,
    Path,
}

impl Term {
    /// Whether [`Term::judge`] needs the record as well as its row.
    pub fn needs_record(&self) -> bool {
        match self {
            Self::Text(..)
            | Self::Number(..)
            | Self::Ordinal(_)
            | Self::Host(_)
            | Self::Route(_)
            | Self::Operation(_)
            | Self::Page(_)
            | Self::CookieValue => false,
            Self::Initiator(_)
            | Self::Transferred(_)
            | Self::RecordText(..)
            | Self::Header { .. }
            | Self::Cookie(..)
            | Self::Body(..) => true,
            Self::State(state) => state.needs_record(),
        }
    }

    /// Whether [`Term::judge`] decodes bodies, which is slow and which some Evidence forbids.
    pub fn reads_bodies(&self) -> bool {
        match self {
            Self::Body(..) => true,
            Self::Route(_) | Self::Operation(_) => self.reads_operation(),
            Self::Text(..)
            | Self::RecordText(..)
            | Self::Number(..)
            | Self::Ordinal(_)
            | Self::Host(_)
            | Self::Page(_)
            | Self::Initiator(_)
            | Self::Transferred(_)
            | Self::State(_)
            | Self::Header { .. }
            | Self::Cookie(..)
            | Self::CookieValue => false,
        }
    }

    pub fn reads_operation(&self) -> bool {
        match self {
            Self::Route(route) => route.names_operation(),
            other => matches!(other, Self::Operation(_)),
        }
    }

    pub fn judge(&self, row: &Row<'_>, record: Option<&Record<'_>>) -> Verdict {
        let call = row.call();
        let matches = match self {
            Self::Text(field, pattern) => field(row).is_some_and(|text| pattern.matches(&*text)),
            Self::RecordText(field, pattern) => {
                let text = call.and_then(|call| field(call, record));
                text.is_some_and(|text| pattern.matches(&*text))
            }
            Self::Number(field, ranges) => field(row).is_some_and(|number| ranges.contains(number)),
            Self::Ordinal(ranges) => ranges.contains(row.ordinal() as f64),
            Self::Host(pattern) => call.is_some_and(|call| host_matches(call, pattern)),
            Self::Route(route) => call.is_some_and(|call| route.matches(call)),
            Self::Operation(pattern) => call.is_some_and(|call| has_operation(call, pattern)),
            Self::Page(pattern) => {
                let page = call.and_then(|call| call.page.as_deref());
                page.is_some_and(|page| pattern.matches(page))
            }
            Self::Initiator(pattern) => record.is_some_and(|record| has_initiator(record, pattern)),
            Self::Transferred(ranges) => {
                let transfer = record.and_then(transfer);
                transfer.is_some_and(|transfer| ranges.contains(transfer.bytes as f64))
            }
            Self::State(state) => call.is_some_and(|call| state.matches(call, record)),
            Self::Header { sides, name, value } => {
                record.is_some_and(|record| has_header(record, sides, name, value.as_ref()))
            }
            Self::Cookie(sides, part, pattern) => {
                record.is_some_and(|record| has_cookie(record, sides, *part, pattern))
            }
            Self::Body(sides, pattern) => match (row, record) {
                (Row::Call(_), Some(record)) => return search_content(record, sides, pattern),
                // A qlog event has no body, so its JSON stands for one.
                (Row::Event(_), Some(record)) => {
                    pattern.matches(json::to_exact_string(record.reported))
                }
                (_, None) => false,
            },
            Self::CookieValue => false,
        };
        Verdict::certain(matches)
    }
}

fn host_matches(call: &Call<'_>, pattern: &Pattern) -> bool {
    let Some(url) = call.url_parts() else {
        return false;
    };
    pattern.matches(url.host()) || pattern.matches(url.authority())
}

/// Whether the initiator's URL matches, or that of any script on its stack, since the innermost is
/// mostly a library's. Where the browser recorded no URL, the `Referer` stands in.
fn has_initiator(record: &Record<'_>, pattern: &Pattern) -> bool {
    if let Some(url) = Initiator::from_record(record).and_then(|initiator| initiator.url) {
        return pattern.matches(&*url)
            || initiator::stack_urls(record).any(|url| pattern.matches(&*url));
    }
    let referer = Exchange::of(record).and_then(|exchange| initiator::referer(&exchange));
    referer.is_some_and(|referer| pattern.matches(&*referer))
}

fn transfer(record: &Record<'_>) -> Option<Transfer> {
    Transfer::from_exchange(record, &Exchange::of(record)?)
}

/// The request, the response or both, as far as the record has them.
fn messages<'a>(record: &Record<'a>, sides: &[Side]) -> impl Iterator<Item = Message<'a>> {
    let exchange = Exchange::of(record).unwrap_or_default();
    let messages = [exchange.request, exchange.response].into_iter().flatten();
    messages.filter(|message| sides.contains(&message.body.side()))
}

fn has_header(
    record: &Record<'_>,
    sides: &[Side],
    name: &Pattern,
    value: Option<&Pattern>,
) -> bool {
    messages(record, sides).any(|message| {
        let mut fields = message.headers.iter().chain(message.trailers.iter());
        fields.any(|field| header_matches(&field, name, value))
    })
}

fn header_matches(header: &Field<'_>, name: &Pattern, value: Option<&Pattern>) -> bool {
    if !header
        .name
        .as_deref()
        .is_some_and(|text| name.matches(text))
    {
        return false;
    }
    let Some(value) = value else {
        return true;
    };
    // Of a redacted credential, its scheme (`Bearer`) or the names of its cookies are left.
    let credential = header.credential.map(|credential| *credential.text());
    let visible_value = header.value.as_deref().or(credential);
    visible_value.is_some_and(|text| value.matches(text))
}

fn has_cookie(record: &Record<'_>, sides: &[Side], part: CookiePart, pattern: &Pattern) -> bool {
    messages(record, sides).any(|message| {
        let cookies = record
            .reported
            .get(message.body.side().name())
            .get("cookies");
        match part {
            CookiePart::Name => {
                has_listed_cookie(cookies, "name", pattern) || has_cookie_header(&message, pattern)
            }
            CookiePart::Domain => has_listed_cookie(cookies, "domain", pattern),
            CookiePart::Path => has_listed_cookie(cookies, "path", pattern),
        }
    })
}

/// Whether `member` matches in any item of a HAR's list of `cookies`.
fn has_listed_cookie(cookies: Value<'_>, member: &str, pattern: &Pattern) -> bool {
    let cookies = cookies.items().iter();
    let mut texts = cookies.filter_map(|cookie| cookie.get(member).text());
    texts.any(|text| pattern.matches(&*text))
}

/// Whether a redacted `Cookie` or `Set-Cookie` header had a cookie whose name matches.
fn has_cookie_header(message: &Message<'_>, name: &Pattern) -> bool {
    for header in message.headers.iter() {
        if let Some(Credential::CookieNames(names)) = header.credential
            && names.split("; ").any(|text| name.matches(text))
        {
            return true;
        }
    }
    false
}

/// Whether a decoded body, a WebSocket message or a form field of these sides matches.
fn search_content(record: &Record<'_>, sides: &[Side], pattern: &Pattern) -> Verdict {
    let mut is_all_searched = true;
    let mut matches = |content: OpenedBody<'_>| match content.find(|piece| pattern.matches(piece)) {
        Finding::Found => true,
        Finding::Absent => false,
        Finding::AbsentFromWhatIsThere => {
            is_all_searched = false;
            false
        }
    };
    for message in messages(record, sides) {
        if matches(OpenedBody::from_body(message.body)) || has_form_field(&message, pattern) {
            return Verdict::certain(true);
        }
    }
    let conversation = Conversation::of(record);
    let has_all_messages = conversation.is_whole();
    for datagram in conversation.datagrams() {
        if sides.contains(&datagram.side) && matches(OpenedBody::from_datagram(datagram.content)) {
            return Verdict::certain(true);
        }
    }
    Verdict {
        matches: false,
        is_certain: is_all_searched && has_all_messages,
    }
}

/// Whether a name or a value matches among the `params` that a HAR may have in place of a body.
fn has_form_field(message: &Message<'_>, pattern: &Pattern) -> bool {
    message.body.parameters().iter().any(|field| {
        let mut texts = field.name.iter().chain(&field.value);
        texts.any(|text| pattern.matches(&**text))
    })
}
