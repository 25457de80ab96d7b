//! Reads one origin's records into calls, within the memory budget.

use core::ops::Range;

use afterwire_api::value::{Json, Map, Name, Pool, Set};
use afterwire_api::{Manifest, body};
use afterwire_base::limits::Budget;
use afterwire_base::prelude::*;
use afterwire_capture::exchange::{Account, Exchange, Message, UrlParts};
use afterwire_capture::redaction::{REQUEST_URL_POINTER, Record};
use jiff::Timestamp;

use super::purpose;
use crate::state::data::call::{Body, Call, Purpose, Request, Response};
use crate::state::data::tool::{Tool, ToolId};

/// About what a request takes for each segment and each query pair, beside their pooled texts.
const SEGMENT_BYTES: usize = 8;
const PAIR_BYTES: usize = 24;

/// Takes the records that a manifest was made from.
pub struct Recorder {
    pub tools: Vec<Tool>,
    pub(super) origin: Name,
    /// Whether the records are of a recorded visit, and so in the order of their requests.
    pub(super) is_scenario: bool,
    pub(super) calls: Vec<Call>,
    /// By ordinal: each record of the origin, with its tool if it has one.
    records: Map<u64, Option<ToolId>>,
    /// The tools whose bodies are not kept.
    skipped: Set<ToolId>,
    pool: Pool,
    /// How many of the pool's bytes the budget was charged for.
    charged_bytes: usize,
    budget: Budget,
}

impl Recorder {
    pub fn new(manifest: &Manifest<'_>, is_scenario: bool) -> Self {
        let mut records = Map::default();
        for (id, tool) in manifest.tools.iter().enumerate() {
            records.extend(
                tool.record_ordinals
                    .iter()
                    .map(|&ordinal| (ordinal, Some(id))),
            );
        }
        for group in &manifest.excluded {
            if Some(&group.origin) == manifest.origin.as_ref() {
                records.extend(group.record_ordinals.iter().map(|&ordinal| (ordinal, None)));
            }
        }
        Self {
            tools: manifest.tools.iter().map(Tool::from_manifest).collect(),
            origin: manifest.origin.as_deref().unwrap_or_default().into(),
            is_scenario,
            calls: Vec::new(),
            records,
            skipped: Set::default(),
            pool: Pool::default(),
            charged_bytes: 0,
            budget: new_budget(),
        }
    }

    /// A recorder for the same records, which has taken none yet, and will keep no bodies of the `skipped` tools.
    pub fn skipping(&self, skipped: Set<ToolId>) -> Self {
        Self {
            tools: self.tools.clone(),
            origin: self.origin.clone(),
            is_scenario: self.is_scenario,
            calls: Vec::with_capacity(self.records.len()),
            records: self.records.clone(),
            skipped,
            pool: Pool::default(),
            charged_bytes: 0,
            budget: new_budget(),
        }
    }

    pub fn tool_of(&self, ordinal: u64) -> Option<ToolId> {
        *self.records.get(&ordinal)?
    }

    /// Takes a record if it is of the origin, or may be since its URL is redacted.
    pub fn add(&mut self, record: &Record<'_>) -> Result<()> {
        let exchange = Exchange::of(record).unwrap_or_default();
        let url = exchange
            .url
            .as_ref()
            .filter(|_| !record.has_marker_at(REQUEST_URL_POINTER));
        let (target, tool) = match (url, self.records.get(&record.ordinal)) {
            (Some(url), Some(&tool)) => (UrlParts::parse(url), tool),
            (None, _) if exchange.method.is_some() && !record.is_blocked() => (None, None),
            _ => return Ok(()),
        };
        let method = exchange.method.as_deref().unwrap_or_default();
        let UrlParts { path, query, .. } = target.unwrap_or_default();
        let started = exchange.started.as_ref().and_then(|text| text.parse().ok());
        let mut call = Call {
            ordinal: record.ordinal,
            // The timeline decides these two, once it has all the calls.
            position: 0,
            purpose: Purpose::Idle,
            tool,
            started,
            span: self.span(&exchange, started),
            has_unknown_target: target.is_none(),
            request: Request::new(method, path, query, &mut |text| self.pool.name(text)),
            response: Response {
                status: exchange.status.unwrap_or(0) as u16,
                ..Response::default()
            },
        };

        let is_skipped = match tool {
            Some(tool) => self.skipped.contains(&tool),
            None => !self.skipped.is_empty(),
        };
        if is_skipped {
            // A stand-in needs the request lines even to replay, so the budget cannot refuse them.
            self.outline_bodies(&exchange, &mut call);
        } else {
            if tool.is_some() {
                self.keep_bodies(&exchange, &mut call);
            }
            self.charge_for(&call.request)?;
        }
        self.calls.push(call);
        Ok(())
    }

    /// When a call ran, in microseconds.
    fn span(&self, exchange: &Exchange<'_>, started: Option<Timestamp>) -> Range<i64> {
        let mut milliseconds = exchange.time_ms.unwrap_or(0.0);
        // A server has done its work once it answers, and a visit goes on without waiting for the rest.
        if self.is_scenario
            && let Some((_, receiving)) = exchange.phases().find(|&(phase, _)| phase == "receive")
        {
            milliseconds -= receiving;
        }
        let start = started.unwrap_or_default().as_microsecond();
        start..start.saturating_add((milliseconds.max(0.0) * 1e3) as i64)
    }

    fn keep_bodies(&mut self, exchange: &Exchange<'_>, call: &mut Call) {
        call.request.body = self.keep(request_body(exchange));
        let Some(response) = &exchange.response else {
            return;
        };
        call.response.content_type = response.body.mime_type().map(|text| self.pool.name(&text));
        if !body::is_bodiless(response, call.response.status.into()) {
            call.response.body = self.keep(json_body(response));
        }
    }

    /// Takes the bodies for unusable, but for what shows that a request only reads: that it is an object, and its
    /// GraphQL `query`.
    fn outline_bodies(&mut self, exchange: &Exchange<'_>, call: &mut Call) {
        call.response.body = Body::Unusable;
        call.request.body = request_body(exchange);
        let Some(sent) = call.request.body.as_json() else {
            return;
        };
        call.request.body = if purpose::is_query(&call.request) {
            let document = sent.get("query").filter(|query| query.as_str().is_some());
            let outline = Json::object(document.map(|document| ("query", document.clone())));
            self.keep(Body::Json(outline))
        } else {
            Body::Unusable
        };
    }

    fn keep(&mut self, body: Body) -> Body {
        match body {
            Body::Json(value) => Body::Json(self.pool.keep(&value)),
            Body::Empty | Body::Unusable => body,
        }
    }

    /// Charges for a call, and for all that was pooled since the last one.
    fn charge_for(&mut self, request: &Request) -> Result<()> {
        let pooled_bytes = self.pool.bytes() - self.charged_bytes;
        self.charged_bytes = self.pool.bytes();
        let line_bytes = request.segments.len() * SEGMENT_BYTES + request.query.len() * PAIR_BYTES;
        self.budget
            .charge(size_of::<Call>() + line_bytes + pooled_bytes)
    }
}

fn new_budget() -> Budget {
    let remedy = "Work on a part of the capture, selected when it is inspected (--record).";
    Budget::new("the state of this application", remedy)
}

fn request_body(exchange: &Exchange<'_>) -> Body {
    let Some(request) = &exchange.request else {
        return Body::Empty;
    };
    match request.body.account() {
        Account::Absent => Body::Empty,
        Account::Whole if request.body.stored.value.is_null() => Body::Empty,
        Account::Whole if request.body.byte_count() == Some(0) => Body::Empty,
        Account::Whole => json_body(request),
        Account::Cut(_) | Account::Unknown(_) => Body::Unusable,
    }
}

fn json_body(message: &Message<'_>) -> Body {
    let is_json =
        body::essence(message.body).is_some_and(|media_type| body::is_json_like(&media_type));
    if !is_json {
        return Body::Unusable;
    }
    body::text(message.body).map_or(Body::Unusable, |text| Body::parse(&text))
}
