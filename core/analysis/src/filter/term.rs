//! One condition, and whether a record meets it.

use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Credential, Value};
use afterwire_capture::exchange::{Conversation, Exchange, Message, Side};
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::{Call, Row};

use super::pattern::{Pattern, Ranges, Read};
use crate::search::Opened;

pub(super) enum Term {
    Text(Part, Pattern),
    Figure(Figure, Ranges),
    Is(State),
    /// A name, and perhaps a part of its value.
    Header(&'static [Side], Pattern, Option<Pattern>),
    Cookie(&'static [Side], CookiePart, Pattern),
    Body(&'static [Side], Pattern),
    /// Asks about a credential's value, and so never holds.
    Credential,
}

/// Those from `ResourceType` on are not in a row.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Part {
    /// For a qlog event, its name.
    Url,
    Method,
    Scheme,
    Host,
    Path,
    MediaType,
    ResourceType,
    Priority,
    Protocol,
    Server,
    Overrides,
}

#[derive(Clone, Copy)]
pub(super) enum Figure {
    Status,
    Size,
    Time,
    Started,
    Ordinal,
}

#[derive(Clone, Copy)]
pub(super) enum CookiePart {
    Name,
    Domain,
    Path,
}

#[derive(Clone, Copy)]
pub(super) enum State {
    Failed,
    Redirect,
    Running,
    FromCache,
    WebSocket,
    ViaServiceWorker,
    /// Plain HTTP from a secure page. If it says so, whether it was answered.
    Mixed(Option<bool>),
}

impl State {
    pub fn named(name: &str) -> Read<Self> {
        Ok(match &*name.to_ascii_lowercase() {
            "failed" => Self::Failed,
            "redirect" => Self::Redirect,
            "running" => Self::Running,
            "from-cache" | "cached" => Self::FromCache,
            "websocket" => Self::WebSocket,
            "service-worker-intercepted" | "service-worker-initiated" => Self::ViaServiceWorker,
            _ => {
                return Err(
                    "Use failed, redirect, running, from-cache, websocket or service-worker-intercepted."
                        .into(),
                );
            }
        })
    }

    pub fn mixed(name: &str) -> Read<Self> {
        match &*name.to_ascii_lowercase() {
            "all" => Ok(Self::Mixed(None)),
            "displayed" | "block-overridden" => Ok(Self::Mixed(Some(true))),
            "blocked" => Ok(Self::Mixed(Some(false))),
            _ => Err("Use all, displayed or blocked.".into()),
        }
    }

    fn holds(self, call: &Call<'_>, record: Option<&Record<'_>>) -> bool {
        let (entry, exchange) = (record.map_or(Value::Null, |own| own.reported), || {
            record.and_then(Exchange::of)
        });
        match self {
            Self::Failed => call.failed,
            Self::Redirect => call.is_redirect(),
            Self::Running => {
                call.status.is_none() && exchange().is_some_and(|own| own.error.is_none())
            }
            Self::FromCache => entry.get("_fromCache").text().is_some() || call.status == Some(304),
            Self::WebSocket => {
                call.status == Some(101)
                    || call.url.as_deref().is_some_and(|url| url.starts_with("ws"))
            }
            Self::ViaServiceWorker => {
                entry
                    .under(&["response", "_fetchedViaServiceWorker"])
                    .as_bool()
                    == Some(true)
            }
            Self::Mixed(was_answered) => {
                let request = exchange().and_then(|own| own.request);
                let mut pages = request.iter().flat_map(|own| {
                    own.headers
                        .named("referer")
                        .chain(own.headers.named("origin"))
                });
                call.url
                    .as_deref()
                    .is_some_and(|url| url.starts_with("http:") || url.starts_with("ws:"))
                    && pages.any(|page| page.value.is_some_and(|page| page.starts_with("https:")))
                    && was_answered.is_none_or(|wanted| wanted == call.status.is_some())
            }
        }
    }
}

impl Term {
    pub fn needs_record(&self) -> bool {
        match self {
            Self::Text(part, _) => *part >= Part::ResourceType,
            Self::Figure(..)
            | Self::Credential
            | Self::Is(State::Failed | State::Redirect | State::WebSocket) => false,
            _ => true,
        }
    }

    pub fn holds(&self, row: &Row<'_>, record: Option<&Record<'_>>) -> bool {
        let call = match (row, self) {
            (Row::Call(call), _) => call,
            (Row::Event(event), Self::Text(Part::Url, pattern)) => {
                return event
                    .name
                    .as_deref()
                    .is_some_and(|name| pattern.is_in(name));
            }
            (Row::Event(event), Self::Figure(Figure::Ordinal, ranges)) => {
                return ranges.contains(event.ordinal as f64);
            }
            (Row::Event(event), Self::Figure(Figure::Time, ranges)) => {
                return event.time.is_some_and(|time| ranges.contains(time));
            }
            (Row::Event(_), Self::Body(_, pattern)) => {
                return record
                    .is_some_and(|record| pattern.is_in(json::to_exact_string(record.reported)));
            }
            (Row::Event(_), _) => return false,
        };
        let messages = |sides: &'static [Side]| {
            let exchange = record.and_then(Exchange::of).into_iter();
            exchange
                .flat_map(|own| [own.request, own.response])
                .flatten()
                .filter(|own| sides.contains(&own.body.side()))
        };
        match self {
            Self::Text(Part::Host, pattern) => call
                .line()
                .is_some_and(|line| pattern.is_in(line.host()) || pattern.is_in(line.authority())),
            Self::Text(part, pattern) => part
                .of(call, record)
                .is_some_and(|text| pattern.is_in(&*text)),
            Self::Figure(figure, ranges) => {
                figure.of(call).is_some_and(|value| ranges.contains(value))
            }
            Self::Is(state) => state.holds(call, record),
            Self::Header(sides, name, value) => messages(sides)
                .flat_map(|own| own.headers.iter().chain(own.trailers.iter()))
                .any(|field| {
                    let has = |pattern: &Pattern, text: Option<&str>| {
                        text.is_some_and(|text| pattern.is_in(text))
                    };
                    let kind = field.credential.map(|credential| *credential.text());
                    has(name, field.name.as_deref())
                        && value
                            .as_ref()
                            .is_none_or(|own| has(own, field.value.as_deref().or(kind)))
                }),
            Self::Cookie(sides, part, pattern) => {
                messages(sides).any(|message| part.is_in(&message, record, pattern))
            }
            Self::Body(sides, pattern) => {
                let conversation = record
                    .map(Conversation::of)
                    .unwrap_or_default()
                    .messages
                    .into_iter();
                let datagrams = conversation
                    .filter(|own| sides.contains(&own.side))
                    .map(|own| Opened::datagram(own.content));
                let has_parameter = |message: Message<'_>| {
                    let mut fields = message.body.parameters().iter();
                    fields.any(|field| {
                        field
                            .name
                            .iter()
                            .chain(&field.value)
                            .any(|text| pattern.is_in(&**text))
                    })
                };
                let mut bodies = messages(sides)
                    .map(|message| Opened::body(message.body))
                    .chain(datagrams);
                bodies.any(|body| body.has(|text| pattern.is_in(text)))
                    || messages(sides).any(has_parameter)
            }
            Self::Credential => false,
        }
    }
}

impl Part {
    fn of<'a>(self, call: &'a Call<'_>, record: Option<&Record<'a>>) -> Option<Cow<'a, str>> {
        let (extension, exchange) = (
            |name| record?.reported.get(name).text(),
            || Exchange::of(record?),
        );
        let borrowed = match self {
            Self::Url => call.url.as_deref(),
            Self::Method => call.method.as_deref(),
            Self::Scheme => Some(call.url.as_deref()?.split_once(':')?.0),
            Self::Host => call.line().map(|line| line.host()),
            Self::Path => call.line().map(|line| line.path),
            Self::MediaType => call.mime_type.as_deref(),
            Self::ResourceType => {
                return extension("_resourceType").or(Some(call.resource_type().into()));
            }
            Self::Priority => return extension("_priority"),
            Self::Protocol => return exchange()?.response?.version,
            Self::Server => return exchange()?.server,
            // No capture says that a response was overridden.
            Self::Overrides => Some("no"),
        };
        borrowed.map(Cow::Borrowed)
    }
}

impl Figure {
    fn of(self, call: &Call<'_>) -> Option<f64> {
        match self {
            Self::Status => Some(call.status.unwrap_or(0) as f64),
            Self::Size => call.size().map(|bytes| bytes as f64),
            Self::Time => call.time_ms,
            Self::Started => call.started_ms(),
            Self::Ordinal => Some(call.ordinal as f64),
        }
    }
}

impl CookiePart {
    fn is_in(self, message: &Message<'_>, record: Option<&Record<'_>>, pattern: &Pattern) -> bool {
        let listed = record.map_or(Value::Null, |own| {
            own.reported.get(message.body.side().name()).get("cookies")
        });
        let member = ["name", "domain", "path"][self as usize];
        let mut in_headers =
            message
                .headers
                .iter()
                .flat_map(|field| match (self, field.credential) {
                    (Self::Name, Some(Credential::CookieNames(names))) => {
                        names.split("; ").collect()
                    }
                    _ => Vec::new(),
                });
        listed
            .items()
            .iter()
            .filter_map(|cookie| cookie.get(member).text())
            .any(|text| pattern.is_in(&*text))
            || in_headers.any(|name| pattern.is_in(name))
    }
}
