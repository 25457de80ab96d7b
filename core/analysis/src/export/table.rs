//! Calls as the rows of a table, for other tools to ask questions of.
//!
//! Invariant: a column keeps its name, its type and its meaning in every later release.

use afterwire_api as api;
use afterwire_base::prelude::*;
use afterwire_capture::decoded_size::Measurer;
use afterwire_capture::exchange::{Account, Body, Exchange, Message, PHASES, Side, UrlParts};
use afterwire_capture::layers::MediaType;
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::Call;
use afterwire_capture::served_by;
use afterwire_capture::transfer::Transfer;
use serde::{Deserialize, Serialize};

use crate::triage::failure_cause;

/// The type of a column. Each may be null.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Type {
    /// UTF-8.
    Text,
    /// 64 bits, signed.
    Integer,
    /// 64 bits.
    Float,
    /// True or false.
    Boolean,
    /// An instant, in microseconds.
    Time,
}

/// One value of a row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Cell<'a> {
    /// What is not known, or does not apply.
    Null,
    /// Captured text, which is untrusted.
    Text(#[serde(borrow)] Cow<'a, str>),
    /// A count or a code.
    Integer(i64),
    /// Milliseconds.
    Float(f64),
    /// A yes or a no.
    Boolean(bool),
    /// Microseconds since 1970.
    Time(i64),
}

/// Which columns a table has beyond the usual ones.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct Extras {
    /// In a table, add a column for this header of the request; repeat for more.
    #[cfg_attr(feature = "cli", arg(long = "request-header", value_name = "NAME"))]
    pub request_headers: Vec<String>,
    /// The same for the response.
    #[cfg_attr(feature = "cli", arg(long = "response-header", value_name = "NAME"))]
    pub response_headers: Vec<String>,
    /// In a table, add the bodies that are text.
    #[cfg_attr(feature = "cli", arg(long))]
    pub bodies: bool,
}

/// All that the cells of one row are read from.
struct Facts<'f, 'a> {
    file: &'f str,
    record: &'f Record<'a>,
    exchange: &'f Exchange<'a>,
    call: &'f Call<'a>,
    url: Option<UrlParts<'f>>,
    decoded_bytes: Option<u64>,
}

type Read = for<'f> fn(&Facts<'f, '_>) -> Cell<'f>;

/// The columns that every table starts with. The phases follow them.
const COLUMNS: &[(&str, Type, Read)] = &[
    ("file", Type::Text, |facts| text(Some(facts.file))),
    ("ordinal", Type::Integer, |facts| {
        integer(Some(facts.call.ordinal))
    }),
    ("page", Type::Text, |facts| text(facts.call.page.as_deref())),
    ("started", Type::Time, started),
    ("method", Type::Text, |facts| {
        text(facts.call.method.as_deref())
    }),
    ("url", Type::Text, |facts| text(facts.call.url.as_deref())),
    ("host", Type::Text, |facts| {
        text(facts.url.map(|url| url.authority()))
    }),
    ("path", Type::Text, |facts| {
        text(facts.url.map(|url| url.path))
    }),
    ("route", Type::Text, |facts| {
        text(facts.url.map(|url| api::endpoint_name(url.path, None)))
    }),
    ("operation", Type::Text, |facts| {
        text(facts.call.operation.as_deref())
    }),
    ("status", Type::Integer, |facts| integer(facts.call.status)),
    ("failed", Type::Boolean, |facts| {
        Cell::Boolean(facts.call.failed)
    }),
    ("failure", Type::Text, failure),
    ("media_type", Type::Text, |facts| {
        text(
            facts
                .call
                .mime_type
                .as_deref()
                .and_then(MediaType::valid_essence),
        )
    }),
    ("protocol", Type::Text, protocol),
    ("cache", Type::Text, cache),
    ("server", Type::Text, |facts| {
        text(facts.exchange.server.as_deref())
    }),
    ("request_bytes", Type::Integer, request_bytes),
    ("response_bytes", Type::Integer, |facts| {
        integer(facts.call.size())
    }),
    ("decoded_bytes", Type::Integer, |facts| {
        integer(facts.decoded_bytes)
    }),
    ("transferred_bytes", Type::Integer, transferred_bytes),
    ("time_ms", Type::Float, |facts| {
        facts.call.time_ms.map_or(Cell::Null, Cell::Float)
    }),
];

impl Extras {
    /// Whether it asks for nothing.
    pub fn is_empty(&self) -> bool {
        self.request_headers.is_empty() && self.response_headers.is_empty() && !self.bodies
    }

    /// The name and the type of each column. Fails if two would have one name.
    pub fn columns(&self) -> Result<Vec<(String, Type)>> {
        let mut columns = Vec::from_iter(
            COLUMNS
                .iter()
                .map(|&(name, kind, _)| (name.to_owned(), kind)),
        );
        columns.extend(PHASES.map(|phase| (format!("{phase}_ms"), Type::Float)));
        for (side, header) in self.headers() {
            let plain = header
                .to_ascii_lowercase()
                .replace(|character: char| !character.is_ascii_alphanumeric(), "_");
            let name = format!("{}_header_{plain}", side.name());
            if columns.iter().any(|(known, _)| *known == name) {
                let argument = format!("{}_headers", side.name());
                return Err(Error::argument(
                    &argument,
                    format!("gives the column {name} twice"),
                    "Name each header once.",
                ));
            }
            columns.push((name, Type::Text));
        }
        for side in self.sides_with_bodies() {
            columns.push((format!("{}_body", side.name()), Type::Text));
            columns.push((format!("{}_body_state", side.name()), Type::Text));
        }
        Ok(columns)
    }

    fn headers(&self) -> impl Iterator<Item = (Side, &String)> {
        let of_request = self
            .request_headers
            .iter()
            .map(|name| (Side::Request, name));
        of_request.chain(
            self.response_headers
                .iter()
                .map(|name| (Side::Response, name)),
        )
    }

    fn sides_with_bodies(&self) -> impl Iterator<Item = Side> {
        [Side::Request, Side::Response]
            .into_iter()
            .filter(|_| self.bodies)
    }
}

/// Makes the rows of one capture.
pub struct Rows<'r> {
    file: &'r str,
    extras: &'r Extras,
    measurer: Measurer,
}

impl<'r> Rows<'r> {
    /// `file` is what the column of that name has.
    pub fn new(file: &'r str, extras: &'r Extras) -> Self {
        Self {
            file,
            extras,
            measurer: Measurer::default(),
        }
    }

    /// Gives `visit` the cells of a call, in the order of [`Extras::columns`].
    pub fn with_cells<'a>(
        &mut self,
        record: &Record<'a>,
        exchange: &Exchange<'a>,
        call: &Call<'a>,
        visit: impl FnOnce(&[Cell<'_>]),
    ) {
        let facts = Facts {
            file: self.file,
            record,
            exchange,
            call,
            url: call.url_parts(),
            decoded_bytes: self.measurer.measure(record.reported, exchange, call.bytes),
        };
        let mut cells = Vec::with_capacity(COLUMNS.len() + PHASES.len());
        cells.extend(COLUMNS.iter().map(|(_, _, read)| read(&facts)));

        let mut phases = exchange.disjoint_phases().peekable();
        for phase in PHASES {
            let measured = phases.next_if(|&(name, _)| name == phase);
            cells.push(measured.map_or(Cell::Null, |(_, milliseconds)| Cell::Float(milliseconds)));
        }

        let message = |side| match side {
            Side::Request => exchange.request.as_ref(),
            Side::Response => exchange.response.as_ref(),
        };
        for (side, name) in self.extras.headers() {
            cells.push(text(
                message(side).and_then(|message| header(message, name)),
            ));
        }
        for side in self.extras.sides_with_bodies() {
            let (content, state) =
                message(side).map_or((None, "absent"), |message| body(message.body));
            cells.extend([text(content), text(Some(state))]);
        }
        visit(&cells);
    }
}

fn text<'f>(value: Option<impl Into<Cow<'f, str>>>) -> Cell<'f> {
    value.map_or(Cell::Null, |value| Cell::Text(value.into()))
}

fn integer(value: Option<u64>) -> Cell<'static> {
    let value = value.and_then(|value| i64::try_from(value).ok());
    value.map_or(Cell::Null, Cell::Integer)
}

fn started<'f>(facts: &Facts<'f, '_>) -> Cell<'f> {
    // Milliseconds since 1970 have room for whole microseconds in a float, but must be rounded back.
    let microseconds = facts
        .call
        .started_ms()
        .map(|milliseconds| milliseconds * 1e3);
    microseconds.map_or(Cell::Null, |time| {
        Cell::Time((time + 0.5_f64.copysign(time)) as i64)
    })
}

fn failure<'f>(facts: &Facts<'f, '_>) -> Cell<'f> {
    text(
        facts
            .call
            .failed
            .then(|| failure_cause(facts.exchange, facts.record.arena)),
    )
}

/// Producers spell one version in many ways, such as `h2`, `http/2.0` and `HTTP/2`.
fn protocol<'f>(facts: &Facts<'f, '_>) -> Cell<'f> {
    let mut messages = facts
        .exchange
        .response
        .iter()
        .chain(&facts.exchange.request);
    let Some(version) = messages.find_map(|message| message.version.as_deref()) else {
        return Cell::Null;
    };
    let starts_with = |start: &str| {
        version
            .get(..start.len())
            .is_some_and(|head| head.eq_ignore_ascii_case(start))
    };
    let spellings = [
        ("HTTP/1.1", "HTTP/1.1"),
        ("HTTP/1.0", "HTTP/1.0"),
        ("HTTP/2", "HTTP/2"),
        ("h2", "HTTP/2"),
        ("HTTP/3", "HTTP/3"),
        ("h3", "HTTP/3"),
    ];
    let usual = spellings.into_iter().find(|(start, _)| starts_with(start));
    text(Some(usual.map_or(version, |(_, usual)| usual)))
}

fn cache<'f>(facts: &Facts<'f, '_>) -> Cell<'f> {
    const NOT_MODIFIED: u64 = 304;
    let entry = facts.record.reported;
    text(match facts.call.status {
        _ if served_by::is_from_service_worker(entry) => Some("service-worker"),
        Some(NOT_MODIFIED) => Some("revalidated"),
        _ if served_by::is_from_cache(entry) => Some("hit"),
        Some(_) => Some("network"),
        None => None,
    })
}

fn request_bytes<'f>(facts: &Facts<'f, '_>) -> Cell<'f> {
    let body = facts.exchange.request.as_ref().map(|request| request.body);
    integer(body.and_then(|body| match body.account() {
        Account::Absent => Some(0),
        Account::Whole => body.byte_count().or(Some(0)),
        Account::Cut(cut) => cut.whole_bytes,
        Account::Unknown(_) => None,
    }))
}

fn transferred_bytes<'f>(facts: &Facts<'f, '_>) -> Cell<'f> {
    integer(Transfer::from_exchange(facts.record, facts.exchange).map(|transfer| transfer.bytes))
}

/// The values of the headers of that name, each on a line. A credential is as in `Bearer REDACTED`.
fn header(message: &Message<'_>, name: &str) -> Option<String> {
    let values = Vec::from_iter(message.headers.named(name).map(|field| field.spelled()));
    (!values.is_empty()).then(|| values.join("\n"))
}

/// A body's text, and why there is none if there is none.
fn body(body: Body<'_>) -> (Option<Cow<'_, str>>, &'static str) {
    match body.account() {
        Account::Absent => (None, "absent"),
        Account::Cut(_) => (None, "cut"),
        Account::Unknown(_) => (None, "unknown"),
        Account::Whole => match body.whole_text() {
            Some(content) => (Some(content), "text"),
            None if body.byte_count().unwrap_or(0) == 0 => (Some("".into()), "text"),
            None => (None, "other"),
        },
    }
}
