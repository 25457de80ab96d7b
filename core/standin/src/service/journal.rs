//! The latest requests of one session, for a test to look at.
//!
//! The journal never grows past its limits, and says what it has lost to them. Filters see its headers, and it shows none.
//! A recorded credential that a client has sent is shown as its twin.

use alloc::collections::VecDeque;

use afterwire_analysis::filter::Filter;
use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_base::world::World;
use afterwire_capture::rows::Row;
use memchr::memmem;
use serde::Serialize;

use super::Backend;
use super::request::{ClientRequest, Outcome};
use crate::standin::{Answer, Message, Provenance};

const MAX_ENTRIES: usize = 1000;

/// How much of a body is kept.
const BODY_BYTES: usize = 64 << 10;

/// One request, and how it was answered.
pub(super) struct Entry {
    /// With the start of its body.
    request: ClientRequest,
    /// The origin of the application that it was for, also if it came to the stand-in's own address.
    recorded_origin: String,
    /// For a call of a tool: its name, and the start of its arguments.
    tool: Option<(String, Vec<u8>)>,
    is_cut: bool,
    /// 0 if the connection was broken.
    status: u16,
    content_type: Option<String>,
    source: Option<Provenance>,
    /// Of an estimate: the pointers to its guesses.
    estimated: Option<Vec<String>>,
    /// Whether the answer has an error under a 2xx, as one of GraphQL may.
    has_hidden_failure: bool,
}

/// An entry as it is shown.
#[derive(Serialize)]
struct Shown<'e> {
    /// For a call of a tool, `TOOL`, with its name as the target and its arguments as the body.
    method: &'e str,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<&'e str>,
    target: String,
    /// `None` if it was empty.
    body: Option<String>,
    #[serde(skip_serializing_if = "core::ops::Not::not")]
    is_cut: bool,
    status: u16,
    source: Option<Provenance>,
    #[serde(skip_serializing_if = "Option::is_none")]
    estimated: Option<&'e [String]>,
}

#[derive(Serialize)]
struct Found<'e> {
    /// The oldest is first.
    requests: Vec<Shown<'e>>,
    /// How many older ones there were, whether or not they would match.
    dropped: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

impl Entry {
    /// An entry for a request that has no answer yet. `tool` is the name and the arguments that it was made from.
    pub fn new(
        request: &ClientRequest,
        recorded_origin: String,
        tool: Option<(&str, &str)>,
    ) -> Self {
        let start = |bytes: &[u8]| bytes[..bytes.len().min(BODY_BYTES)].to_vec();
        let argument_bytes = tool.map_or(0, |(_, arguments)| arguments.len());
        Self {
            request: ClientRequest {
                method: request.method.clone(),
                target: request.target.clone(),
                origin: request.origin.clone(),
                keeps_urls: request.keeps_urls,
                headers: request.headers.clone(),
                body: start(&request.body),
                connection: request.connection,
            },
            recorded_origin,
            tool: tool.map(|(name, arguments)| (name.to_owned(), start(arguments.as_bytes()))),
            is_cut: request.body.len().max(argument_bytes) > BODY_BYTES,
            status: 0,
            content_type: None,
            source: None,
            estimated: None,
            has_hidden_failure: false,
        }
    }

    pub fn request(&self) -> &ClientRequest {
        &self.request
    }

    pub fn recorded_origin(&self) -> &str {
        &self.recorded_origin
    }

    /// Fills in how the request was answered.
    pub fn conclude(&mut self, world: &dyn World, answer: &Answer) {
        self.status = answer.status;
        self.content_type = answer.header("content-type").map(str::to_owned);
        self.source = answer.source;
        self.estimated = answer.estimated();

        // The answer's body is not kept, so `is:failed` is decided now.
        let is_json = answer
            .header("content-type")
            .is_some_and(|content_type| content_type.contains("json"));
        if is_json && memmem::find(&answer.body, b"\"error").is_some() {
            let outcome = Outcome {
                body: str::from_utf8(&answer.body).ok(),
                ..self.outcome()
            };
            let arena = Arena::new();
            let record = self
                .request
                .to_record(&outcome, &self.recorded_origin, world, &arena);
            self.has_hidden_failure = Row::of(&record).call().is_some_and(|call| call.failed);
        }
    }

    fn outcome(&self) -> Outcome<'_> {
        Outcome {
            status: self.status,
            content_type: self.content_type.as_deref(),
            body: None,
        }
    }

    fn matches(&self, filter: &Filter, world: &dyn World) -> bool {
        let arena = Arena::new();
        let record = self
            .request
            .to_record(&self.outcome(), &self.recorded_origin, world, &arena);
        let mut row = Row::of(&record);
        if let Row::Call(call) = &mut row {
            call.failed |= self.has_hidden_failure;
        }
        filter.admits_row(&row, Some(&record))
    }

    fn show(&self, backend: &mut dyn Backend) -> Result<Shown<'_>> {
        let request = &self.request;
        let (method, target, body) = match &self.tool {
            Some((name, arguments)) => ("TOOL", name, arguments),
            None => (request.method.as_str(), &request.target, &request.body),
        };
        let mut disguise = |text: &[u8]| -> Result<String> {
            let disguised = backend.handle(Message::Disguise(text.to_vec()))?;
            Ok(String::from_utf8_lossy(&disguised.body).into_owned())
        };
        Ok(Shown {
            method,
            origin: request.keeps_urls.then_some(&request.origin),
            target: disguise(target.as_bytes())?,
            body: (!body.is_empty()).then(|| disguise(body)).transpose()?,
            is_cut: self.is_cut,
            status: self.status,
            source: self.source,
            estimated: self.estimated.as_deref(),
        })
    }

    /// About how much memory it takes.
    fn bytes(&self) -> usize {
        let request = &self.request;
        let headers = request.headers.iter();
        let header_bytes = headers
            .map(|(name, value)| size_of::<(String, String)>() + name.len() + value.len())
            .sum::<usize>();
        let argument_bytes = self
            .tool
            .as_ref()
            .map_or(0, |(_, arguments)| arguments.len());
        let line_bytes = request.method.len() + request.target.len();
        size_of::<Self>() + line_bytes + header_bytes + request.body.len() + argument_bytes
    }
}

#[derive(Default)]
pub(super) struct Journal {
    /// The oldest is first.
    entries: VecDeque<Entry>,
    bytes: usize,
    dropped: u64,
}

impl Journal {
    /// A full journal drops its oldest entry.
    pub fn add(&mut self, entry: Entry) {
        if self.entries.len() == MAX_ENTRIES {
            self.drop_oldest();
        }
        self.bytes += entry.bytes();
        self.entries.push_back(entry);
    }

    pub fn drop_oldest(&mut self) {
        if let Some(oldest) = self.entries.pop_front() {
            self.bytes -= oldest.bytes();
            self.dropped += 1;
        }
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// `{"requests": [...], "dropped": 0}`, with the requests that `filter` matches, or else with all.
    pub fn search(&self, backend: &mut dyn Backend, filter: Option<&Filter>) -> Result<Answer> {
        let mut requests = Vec::new();
        for entry in &self.entries {
            if filter.is_none_or(|filter| entry.matches(filter, backend.world())) {
                requests.push(entry.show(backend)?);
            }
        }

        let mut warnings = Vec::new();
        let cut_count = self.entries.iter().filter(|entry| entry.is_cut).count();
        if cut_count > 0 && filter.is_some_and(Filter::reads_bodies) {
            warnings.push(format!(
                "The filter saw only the first {BODY_BYTES} bytes of each body, which cuts {cut_count} of them."
            ));
        }
        let found = Found {
            requests,
            dropped: self.dropped,
            warnings,
        };
        Ok(Answer::json(200, &found))
    }
}
