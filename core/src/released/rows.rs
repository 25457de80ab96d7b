//! The released form of a row, which has no operation and no page, and the filter that takes one.

use afterwire_analysis::{filter, wording};
use afterwire_base::prelude::*;
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::{self, Event};
use serde::{Deserialize, Serialize};

/// The headline of a record. What is unknown is `None`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Row<'a> {
    /// Of traffic.
    Call(Call<'a>),
    /// Of a qlog event.
    Event(Event<'a>),
}

/// The headline of an exchange. A flow that is not HTTP has its type for a method.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Call<'a> {
    /// The position in the producer's order.
    pub ordinal: u64,
    /// The request method.
    // Required even if null, which is what tells a call from an event.
    #[serde(deserialize_with = "Option::deserialize")]
    pub method: Option<Cow<'a, str>>,
    /// The URL, without userinfo.
    pub url: Option<Cow<'a, str>>,
    /// The response status.
    pub status: Option<u64>,
    /// The response's media type.
    pub mime_type: Option<Cow<'a, str>>,
    /// The length of the response body as stored.
    pub bytes: Option<u64>,
    /// When the request began.
    pub started: Option<Cow<'a, str>>,
    /// How long the exchange took.
    pub time_ms: Option<f64>,
    /// Whether the filter `is:failed` admits it.
    #[serde(skip)]
    pub failed: bool,
    /// The length that a HAR declares for a response body that it does not hold.
    #[serde(skip)]
    pub declared_bytes: Option<u64>,
}

impl<'a> Row<'a> {
    /// The headline of `record`.
    pub fn of(record: &Record<'a>) -> Self {
        Self::from_growing(rows::Row::of(record))
    }

    /// The record's position in the producer's order.
    pub fn ordinal(&self) -> u64 {
        match self {
            Self::Call(call) => call.ordinal,
            Self::Event(event) => event.ordinal,
        }
    }

    /// The call, or `None` for the row of a qlog event.
    pub fn call(&self) -> Option<&Call<'a>> {
        match self {
            Self::Call(call) => Some(call),
            Self::Event(_) => None,
        }
    }

    /// A copy that outlives the record.
    pub fn into_static(self) -> Row<'static> {
        Row::from_growing(self.to_growing().into_static())
    }

    fn from_growing(row: rows::Row<'a>) -> Self {
        match row {
            rows::Row::Call(call) => Self::Call(Call::from_growing(call)),
            rows::Row::Event(event) => Self::Event(event),
        }
    }

    fn to_growing(&self) -> rows::Row<'_> {
        match self {
            Self::Call(call) => rows::Row::Call(call.to_growing()),
            Self::Event(event) => rows::Row::Event(event.clone()),
        }
    }
}

impl<'a> Call<'a> {
    /// A copy that outlives the record.
    pub fn to_static(&self) -> Call<'static> {
        Call::from_growing(self.to_growing().to_static())
    }

    /// The length of the response body, as stored or else as declared.
    pub fn size(&self) -> Option<u64> {
        self.to_growing().size()
    }

    /// When it began, in milliseconds since 1970.
    pub fn started_ms(&self) -> Option<f64> {
        self.to_growing().started_ms()
    }

    /// Whether its status sends the client elsewhere. 304, Not Modified, does not.
    pub fn is_redirect(&self) -> bool {
        self.to_growing().is_redirect()
    }

    /// What a browser would call it, such as `script` or `fetch`, going by its media type.
    pub fn resource_type(&self) -> &'static str {
        self.to_growing().resource_type()
    }

    fn from_growing(call: rows::Call<'a>) -> Self {
        Self {
            ordinal: call.ordinal,
            method: call.method,
            url: call.url,
            status: call.status,
            mime_type: call.mime_type,
            bytes: call.bytes,
            started: call.started,
            time_ms: call.time_ms,
            failed: call.failed,
            declared_bytes: call.declared_bytes,
        }
    }

    fn to_growing(&self) -> rows::Call<'_> {
        rows::Call {
            ordinal: self.ordinal,
            method: self.method.as_deref().map(Cow::Borrowed),
            url: self.url.as_deref().map(Cow::Borrowed),
            status: self.status,
            mime_type: self.mime_type.as_deref().map(Cow::Borrowed),
            bytes: self.bytes,
            started: self.started.as_deref().map(Cow::Borrowed),
            time_ms: self.time_ms,
            operation: None,
            page: None,
            failed: self.failed,
            declared_bytes: self.declared_bytes,
        }
    }
}

/// The method and the URL, as in `GET https://example.com/`. An unknown one is `-`.
pub fn request(call: &Call<'_>) -> String {
    wording::request(&call.to_growing())
}

/// A parsed filter. The default one admits everything.
#[derive(Default)]
pub struct Filter(filter::Filter);

impl Filter {
    /// Parses `text`. An error names `argument`, the request's argument that held the text, and
    /// the column of the mistake.
    pub fn parse(argument: &str, text: &str) -> Result<Self> {
        filter::Filter::parse(argument, text).map(Self)
    }

    /// Whether some term needs more of a record than its [`Row`], as `header:` and `operation:` do.
    pub fn needs_records(&self) -> bool {
        self.0.needs_records() || self.reads_later_members()
    }

    /// Whether some term decodes bodies.
    pub fn reads_bodies(&self) -> bool {
        self.0.reads_bodies()
    }

    /// Why the filter may match less than its author expects, if there is a reason.
    pub fn warning(&self) -> Option<String> {
        self.0.warning()
    }

    /// Whether `record` matches.
    pub fn admits(&self, record: &Record<'_>) -> bool {
        self.0.admits(record)
    }

    /// Whether the record behind `row` matches. `record` may be `None` unless
    /// [`Filter::needs_records`].
    pub fn admits_row(&self, row: &Row<'_>, record: Option<&Record<'_>>) -> bool {
        match record {
            Some(record) if self.reads_later_members() => self.admits(record),
            _ => self.0.admits_row(&row.to_growing(), record),
        }
    }

    /// Whether some term looks at a member that the released row lacks.
    fn reads_later_members(&self) -> bool {
        self.0.reads_operations() || self.0.reads_pages()
    }
}
