//! Reads one origin's records into calls.

use afterwire_api::{Manifest, Rules, body};
use afterwire_base::prelude::*;
use afterwire_capture::exchange::{Account, Exchange, Message, UrlParts};
use afterwire_capture::redaction::{REQUEST_URL_POINTER, Record};
use jiff::Timestamp;

use super::data::call::{Ask, Body, Call, Purpose, Reply, Segment, Tool, ToolId, segments};
use super::data::pool::Pool;
use super::data::text::mentions;
use super::data::value::{Json, Map, Name, Object, Set};
use super::timeline::purpose;

/// An error page is no longer than this.
const SHORT_TEXT_BYTES: usize = 4096;

/// Takes the records that a manifest was made from.
pub struct Recorder {
    pub rules: Rules,
    /// Whether the records are known to be in the order of their requests.
    pub is_in_order: bool,
    pub origin: Name,
    pub tools: Vec<Tool>,
    pub calls: Vec<Call>,
    pub pool: Pool,
    /// The records of the origin, and their tools.
    ordinals: Map<u64, Option<ToolId>>,
    /// The tools whose bodies are not kept.
    skipped: Set<ToolId>,
}

impl Recorder {
    pub fn new(manifest: &Manifest<'_>, rules: Rules, is_in_order: bool) -> Self {
        let tools = manifest.tools.iter().enumerate();
        let cited = tools
            .flat_map(|(id, tool)| tool.record_ordinals.iter().map(move |&own| (own, Some(id))));
        let excluded = manifest
            .excluded
            .iter()
            .filter(|group| Some(&group.origin) == manifest.origin.as_ref());
        let others = excluded
            .flat_map(|group| &group.record_ordinals)
            .map(|&own| (own, None));
        Self {
            rules,
            is_in_order,
            origin: manifest.origin.as_deref().unwrap_or_default().into(),
            tools: manifest.tools.iter().map(|own| tool(own, rules)).collect(),
            calls: Vec::new(),
            pool: Pool::default(),
            ordinals: cited.chain(others).collect(),
            skipped: Set::default(),
        }
    }

    /// A recorder for the same records, which has taken none yet, and will keep no bodies of the
    /// `skipped` tools.
    pub fn skipping(&self, skipped: Set<ToolId>) -> Self {
        Self {
            rules: self.rules,
            is_in_order: self.is_in_order,
            origin: self.origin.clone(),
            tools: self.tools.clone(),
            calls: Vec::with_capacity(self.ordinals.len()),
            pool: Pool::default(),
            ordinals: self.ordinals.clone(),
            skipped,
        }
    }

    pub fn tool_of(&self, ordinal: u64) -> Option<ToolId> {
        *self.ordinals.get(&ordinal)?
    }

    pub fn add(&mut self, record: &Record<'_>) -> Result<()> {
        let exchange = Exchange::of(record).unwrap_or_default();
        let url = exchange
            .url
            .as_ref()
            .filter(|_| !record.has_marker_at(REQUEST_URL_POINTER));
        let (line, tool) = match (url, self.ordinals.get(&record.ordinal)) {
            (Some(url), Some(&tool)) => (UrlParts::parse(url), tool),
            (None, _) if exchange.method.is_some() && !record.is_blocked() => (None, None),
            _ => return Ok(()),
        };
        let (method, UrlParts { path, query, .. }) = (
            exchange.method.as_deref().unwrap_or_default(),
            line.unwrap_or_default(),
        );
        let mut ask = Ask::new(method, path, query, self.rules, &mut |text| {
            self.pool.name(text)
        });
        let mut reply = Reply {
            status: exchange.status.unwrap_or(0) as u16,
            ..Reply::default()
        };
        let is_skipped = match tool {
            Some(tool) => self.skipped.contains(&tool),
            None => !self.skipped.is_empty(),
        };
        if is_skipped {
            self.outline(&exchange, &mut ask, &mut reply);
        } else if tool.is_some() {
            ask.body = exchange
                .request
                .as_ref()
                .map(|request| sent(request, &mut self.pool))
                .unwrap_or_default();
            exchange
                .response
                .iter()
                .for_each(|response| self.answer(response, &mut reply));
        }
        let started: Option<Timestamp> = exchange
            .started
            .as_ref()
            .and_then(|started| started.parse().ok());
        let start = started.unwrap_or_default().as_microsecond();
        // A server has done its work once it answers, and a page goes on without waiting for the rest.
        let is_early = self.is_in_order || self.rules == Rules::Extended;
        let receiving = exchange
            .phases()
            .find(|&(phase, _)| is_early && phase == "receive")
            .map_or(0.0, |own| own.1);
        let lasting = (exchange.time_ms.unwrap_or(0.0) - receiving).max(0.0);
        // A stand-in needs the request lines even to replay, so the state's budget cannot refuse them.
        if !is_skipped {
            let bytes = size_of::<Call>() + ask.segments.len() * 8 + ask.query.len() * 24;
            self.pool.charge(bytes)?;
        }
        self.calls.push(Call {
            ordinal: record.ordinal,
            tool,
            purpose: Purpose::Idle,
            started,
            span: (start, start.saturating_add((lasting * 1e3) as i64)),
            is_aimless: line.is_none(),
            ask,
            reply,
        });
        Ok(())
    }

    /// Takes the bodies for unusable, but for what shows that a request only reads: that it is an
    /// object, and its GraphQL `query`.
    fn outline(&mut self, exchange: &Exchange<'_>, ask: &mut Ask, reply: &mut Reply) {
        reply.body = Body::Unusable;
        if let Some(request) = &exchange.request {
            ask.body = sent(request, &mut Pool::default());
        }
        let Some(body) = ask.body.json() else {
            return;
        };
        ask.body = if purpose(ask, reply.status, self.rules) == Purpose::Query {
            let mut outline = Object::default();
            if let Some(query) = body.get("query").and_then(Json::str) {
                outline.insert(self.pool.name("query"), Json::Text(self.pool.name(query)));
            }
            Body::Json(outline.into())
        } else {
            Body::Unusable
        };
    }

    fn answer(&mut self, response: &Message<'_>, reply: &mut Reply) {
        reply.content_type = response.body.mime_type().map(|own| self.pool.name(&own));
        if !body::is_bodiless(response, reply.status.into()) {
            reply.body = json_body(response, &mut self.pool);
        }
        if reply.body == Body::Unusable && self.rules == Rules::Extended {
            let text = body::text(response.body).filter(|own| own.len() <= SHORT_TEXT_BYTES);
            reply.body = text.map_or(Body::Unusable, |own| Body::Text(self.pool.name(&own)));
        }
        for field in response
            .headers
            .iter()
            .filter(|_| self.rules == Rules::Extended)
        {
            let name = field.name.unwrap_or_default().to_ascii_lowercase();
            if let Some(value) = field.value.filter(|_| is_telling(&name)) {
                let value = reply
                    .header(&name)
                    .map_or(value.to_string(), |first| format!("{first}, {value}"));
                reply.headers.retain(|(own, _)| **own != *name);
                reply
                    .headers
                    .push((self.pool.name(&name), self.pool.name(&value)));
            }
        }
    }
}

fn sent(request: &Message<'_>, pool: &mut Pool) -> Body {
    match request.body.account() {
        Account::Absent => Body::Empty,
        Account::Whole if request.body.stored.value.is_null() => Body::Empty,
        Account::Whole if request.body.byte_count() == Some(0) => Body::Empty,
        Account::Whole => json_body(request, pool),
        Account::Cut(_) | Account::Unknown(_) => Body::Unusable,
    }
}

fn json_body(message: &Message<'_>, pool: &mut Pool) -> Body {
    let is_json = body::essence(message.body).is_some_and(|own| body::is_json_like(&own));
    let text = is_json.then(|| body::text(message.body)).flatten();
    text.and_then(|text| pool.parse(&text))
        .map_or(Body::Unusable, Body::Json)
}

/// Whether a header may tell of paging or of a new entity.
fn is_telling(name: &str) -> bool {
    ["link", "location", "content-location", "content-range"].contains(&name)
        || (mentions(name, "total totalpages count page pages pagination offset")
            && !name.contains("ratelimit"))
}

fn tool(tool: &afterwire_api::Tool<'_>, rules: Rules) -> Tool {
    let parts = segments(&tool.path_template, rules).map(|part| {
        let parameter = part.strip_prefix('{').and_then(|rest| rest.split_once('}'));
        // The formats' placeholders are not named like their parameters.
        let is_known = |name: &str| {
            tool.params
                .iter()
                .any(|own| own.name == name || own.rule == name)
        };
        match parameter.filter(|(name, _)| is_known(name)) {
            Some((name, suffix)) => Segment::Parameter {
                name: name.into(),
                suffix: suffix.into(),
            },
            None => Segment::Literal(part.into()),
        }
    });
    Tool {
        name: tool.name.as_str().into(),
        method: (*tool.method).into(),
        path_template: tool.path_template.clone(),
        parameters: tool.params.iter().map(|own| own.name.clone()).collect(),
        segments: parts.collect(),
        calls: Vec::new(),
        variant: None,
    }
}
