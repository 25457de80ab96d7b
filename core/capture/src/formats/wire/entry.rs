//! An exchange while it is being put together, and as it waits in the spool.

use afterwire_base::prelude::*;
use serde::{Deserialize, Serialize};

/// A name and a value, as they were sent.
pub(in crate::formats) type Field = (Vec<u8>, Vec<u8>);

/// One exchange, or one connection that gave none.
#[derive(Default, Serialize, Deserialize)]
pub(in crate::formats) struct Entry {
    /// In microseconds since 1970.
    pub started: Option<i64>,
    pub time_ms: Option<f64>,
    pub phases: Phases,
    pub method: Option<String>,
    pub url: Option<String>,
    pub request: Option<Message>,
    pub interim: Vec<Interim>,
    pub status: Option<u16>,
    pub reason: Option<String>,
    pub response: Option<Message>,
    /// The messages of a WebSocket.
    pub messages: Payload,
    pub error: Option<String>,
    /// The format's own members of the record, as a JSON object.
    pub details: String,
    pub limitations: Vec<String>,
}

/// The milliseconds that each phase took, by HAR's names. `ssl` is a part of `connect`.
#[derive(Default, Clone, Copy, Serialize, Deserialize)]
pub(in crate::formats) struct Phases {
    pub blocked: Option<f64>,
    pub dns: Option<f64>,
    pub connect: Option<f64>,
    pub ssl: Option<f64>,
    pub send: Option<f64>,
    pub wait: Option<f64>,
    pub receive: Option<f64>,
}

/// A response that came before the final one, such as `103 Early Hints`.
#[derive(Serialize, Deserialize)]
pub(in crate::formats) struct Interim {
    pub status: u16,
    pub headers: Vec<Field>,
}

/// Why traffic cannot be read, as the member `unread` of a record has it.
#[derive(Serialize)]
pub(in crate::formats) struct Explanation {
    /// A lasting name, such as `no-key`.
    pub kind: &'static str,
    /// A clause that quotes nothing from the capture.
    pub reason: String,
    pub remedy: &'static str,
}

/// A request or a response.
#[derive(Default, Serialize, Deserialize)]
pub(in crate::formats) struct Message {
    pub version: Option<String>,
    pub headers: Vec<Field>,
    pub trailers: Vec<Field>,
    /// Without chunking, and still compressed.
    pub body: Payload,
    pub completeness: Completeness,
    /// The length of the body without compression, if only that is known of it.
    pub size: Option<u64>,
}

/// How much of a body a message has.
#[derive(Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(in crate::formats) enum Completeness {
    #[default]
    Whole,
    /// Its start, which may be no bytes.
    Cut,
    /// It was not recorded.
    Unknown,
}

/// Bytes that came in pieces. [`Store::append`](super::Store::append) adds to them.
#[derive(Default, Serialize, Deserialize)]
pub(in crate::formats) struct Payload {
    /// The stretches of the spool that have them.
    pub(super) extents: Vec<Extent>,
    /// The last of them, which are too few to be written yet.
    #[serde(skip)]
    pub(super) tail: Vec<u8>,
}

/// A stretch of the spool.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Extent {
    pub offset: u64,
    pub bytes: u64,
}

impl Entry {
    /// About how much memory it takes, apart from its fields.
    pub fn weight_without_fields(&self) -> usize {
        let messages = self.request.iter().chain(&self.response);
        let bodies: usize = messages.map(|message| message.body.weight()).sum();
        size_of::<Self>() + bodies + self.messages.weight()
    }
}

impl Explanation {
    /// The same as a limitation of the record. `subject` is what cannot be read.
    pub fn limitation(&self, subject: &str) -> String {
        format!("{subject} cannot be read: {}. {}", self.reason, self.remedy)
    }
}

impl Message {
    /// A message of that version of HTTP, of which nothing else is known yet.
    pub fn new(version: &str) -> Self {
        Self {
            version: Some(version.to_owned()),
            ..Self::default()
        }
    }

    /// The value of the first header of that name, in any case.
    pub fn header(&self, name: &str) -> Option<&[u8]> {
        let mut headers = self.headers.iter();
        let (_, value) = headers.find(|(known, _)| known.eq_ignore_ascii_case(name.as_bytes()))?;
        Some(value)
    }

    /// Whether a header of that name lists `token`, as `Transfer-Encoding: gzip, chunked` lists
    /// `chunked`.
    pub fn lists(&self, name: &str, token: &str) -> bool {
        self.headers
            .iter()
            .filter(|(known, _)| known.eq_ignore_ascii_case(name.as_bytes()))
            .flat_map(|(_, value)| value.split(|&byte| byte == b','))
            .any(|item| item.trim_ascii().eq_ignore_ascii_case(token.as_bytes()))
    }

    /// What `Content-Length` says, if that is a number.
    pub fn content_length(&self) -> Option<u64> {
        // A proxy may have joined two equal headers into `42, 42`.
        let first = self
            .header("content-length")?
            .split(|&byte| byte == b',')
            .next()?;
        str::from_utf8(first).ok()?.trim().parse().ok()
    }
}

impl Payload {
    pub fn len(&self) -> u64 {
        let written: u64 = self.extents.iter().map(|extent| extent.bytes).sum();
        written + self.tail.len() as u64
    }

    pub fn is_empty(&self) -> bool {
        self.extents.is_empty() && self.tail.is_empty()
    }

    fn weight(&self) -> usize {
        self.extents.capacity() * size_of::<Extent>() + self.tail.capacity()
    }
}
