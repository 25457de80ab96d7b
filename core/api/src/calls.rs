//! The few facts of each record that routes are made from. No header and no body is kept.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::rc::Rc;

use afterwire_base::limits::{self, Budget};
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_capture::exchange::{Body, Content, Exchange, Line, Message};
use afterwire_capture::formats::Format;
use afterwire_capture::layers::MediaType;
use afterwire_capture::redaction::{MARKED_URL, Record};
use afterwire_capture::source::Source;
use serde::Serialize;

use super::Rules;
use super::clues::{self, Clues, Issued};

/// The top-level members of a JSON body, and their types.
pub(super) type BodyShape = BTreeMap<String, &'static str>;

pub(super) struct Call {
    pub ordinal: u64,
    pub method: Rc<str>,
    pub origin: Rc<str>,
    pub path: Box<str>,
    pub query_names: Box<[Rc<str>]>,
    pub status: Option<u64>,
    pub content_type: Option<Rc<str>>,
    /// Whether it was answered, and is known to have been answered with no body.
    pub is_bodiless: bool,
    pub body_shape: Option<Rc<BodyShape>>,
    /// Only the extended rules look for these.
    pub clues: Clues,
}

/// A record that has no usable request line.
#[derive(Serialize)]
pub(super) struct Unusable {
    ordinal: u64,
    pub reason: &'static str,
}

pub struct Calls {
    pub(super) rules: Rules,
    pub(super) calls: Vec<Call>,
    pub(super) unusable: Vec<Unusable>,
    /// How many responses have had a scenario's secret taken out of their body.
    pub(super) marked_bodies: usize,
    pub(super) issued: Issued,
    /// The limitations of the records, each once.
    pub limitations: BTreeSet<String>,
    /// Added to each ordinal, so that those of several captures stay apart.
    pub first_ordinal: u64,
    pub(super) texts: Texts,
    origins: BTreeMap<String, Option<Rc<str>>>,
    shapes: BTreeSet<Rc<BodyShape>>,
}

/// Keeps each distinct text once, and all that is kept within the budget.
pub(super) struct Texts {
    known: BTreeSet<Rc<str>>,
    pub budget: Budget,
}

impl Texts {
    pub fn keep(&mut self, text: &str) -> Result<Rc<str>> {
        if let Some(known) = self.known.get(text) {
            return Ok(Rc::clone(known));
        }
        self.budget.charge(text.len() + 48)?;
        let text: Rc<str> = text.into();
        self.known.insert(Rc::clone(&text));
        Ok(text)
    }
}

impl Calls {
    /// The calls of a whole source.
    pub fn from_source(source: &mut Source<'_>, rules: Rules) -> Result<Self> {
        Self::admit(source.format())?;
        source.allow_decoding()?;
        let mut calls = Self::new(rules);
        source.each(&mut |record| calls.add(record))?;
        Ok(calls)
    }

    pub fn new(rules: Rules) -> Self {
        let budget = Budget::new(
            "the facts of these calls",
            "Work on a part of the capture, selected when it is inspected (--record).",
        );
        let (calls, unusable, issued, limitations, origins, shapes) = Default::default();
        Self {
            rules,
            calls,
            unusable,
            marked_bodies: 0,
            issued,
            limitations,
            first_ordinal: 0,
            texts: Texts {
                known: BTreeSet::new(),
                budget,
            },
            origins,
            shapes,
        }
    }

    /// Fails for a format that has no HTTP calls.
    pub fn admit(format: Format) -> Result<()> {
        let refusal = || {
            Error::new(
                Code::UnsupportedTarget,
                "a qlog has no HTTP calls",
                "Give a HAR, a SAZ or mitmproxy flows.",
            )
        };
        if format.has_traffic() {
            Ok(())
        } else {
            Err(refusal())
        }
    }

    pub fn add(&mut self, record: &Record<'_>) -> Result<()> {
        Self::admit(record.format())?;
        for limitation in record
            .limitations
            .iter()
            .filter(|&limitation| !self.limitations.contains(&**limitation))
            .collect::<Vec<_>>()
        {
            self.texts.budget.charge(limitation.len())?;
            self.limitations.insert(limitation.to_string());
        }
        let ordinal = self.first_ordinal + record.ordinal;
        let mut exchange = Exchange::of(record).unwrap_or_default();
        exchange.url.take_if(|_| record.has_marker_at(MARKED_URL));
        self.marked_bodies += usize::from(record.has_marker_at("/response/content/text"));
        match self.call(ordinal, &exchange, record.arena)? {
            Ok(call) => self.calls.push(call),
            Err(reason) => self.unusable.push(Unusable { ordinal, reason }),
        }
        // With its share of the routes and of the result.
        self.texts.budget.charge(320)
    }

    fn call(
        &mut self,
        ordinal: u64,
        exchange: &Exchange<'_>,
        arena: &Arena,
    ) -> Result<Result<Call, &'static str>> {
        let (request, method, url) = match (&exchange.request, &exchange.method, &exchange.url) {
            (None, ..) => return Ok(Err("request-unavailable")),
            (_, None, _) => return Ok(Err("method-unavailable")),
            (.., None) => return Ok(Err("url-redacted")),
            (Some(request), Some(method), Some(url)) => (request, method, url),
        };
        let Some(line) = Line::of(url) else {
            return Ok(Err("url-unparseable"));
        };
        let Some(origin) = self.origin(&line)? else {
            return Ok(Err("url-unparseable"));
        };
        let names: BTreeSet<_> = line.parameters().map(|(name, _)| name).collect();
        self.texts
            .budget
            .charge(line.path.len() * 2 + line.path.matches('/').count() * 16 + names.len() * 16)?;

        let response = exchange.response.as_ref();
        let content_type = response.and_then(|response| essence(response.body));
        let sent = (!matches!(&**method, "GET" | "HEAD")
            && essence(request.body).is_some_and(|own| is_json(&own)))
        .then(|| json(request.body, arena))
        .flatten();
        let clues = match self.rules {
            Rules::Standard => Clues::default(),
            Rules::Extended => {
                let answer = response
                    .filter(|_| content_type.as_deref().is_none_or(is_json_like))
                    .and_then(|response| json(response.body, arena));
                clues::gather(self, exchange, &line, sent, answer)?
            }
        };
        Ok(Ok(Call {
            ordinal,
            method: self.texts.keep(method)?,
            origin,
            path: line.path.into(),
            query_names: names
                .iter()
                .map(|name| self.texts.keep(name))
                .collect::<Result<_>>()?,
            status: exchange.status,
            is_bodiless: response
                .zip(exchange.status)
                .is_some_and(|(response, status)| is_bodiless(response, status)),
            content_type: content_type.map(|own| self.texts.keep(&own)).transpose()?,
            body_shape: sent
                .filter(|_| matches!(&**method, "POST" | "PUT" | "PATCH"))
                .map(|body| self.shape(body))
                .transpose()?
                .flatten(),
            clues,
        }))
    }

    fn origin(&mut self, line: &Line<'_>) -> Result<Option<Rc<str>>> {
        if let Some(known) = self.origins.get(line.base) {
            return Ok(known.clone());
        }
        let origin = line
            .origin()
            .map(|origin| self.texts.keep(&origin))
            .transpose()?;
        self.texts.budget.charge(line.base.len() + 48)?;
        self.origins.insert(line.base.to_owned(), origin.clone());
        Ok(origin)
    }

    fn shape(&mut self, body: Value<'_>) -> Result<Option<Rc<BodyShape>>> {
        let Value::Object(members) = body else {
            return Ok(None);
        };
        let shape: Rc<BodyShape> = Rc::new(
            members
                .iter()
                .map(|member| (member.name.get().into_owned(), type_name(member.value)))
                .collect(),
        );
        if self.shapes.insert(Rc::clone(&shape)) {
            self.texts
                .budget
                .charge(shape.keys().map(|name| name.len() + 64).sum())?;
        }
        Ok(self.shapes.get(&shape).cloned())
    }
}

fn type_name(value: Value<'_>) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
        _ => "string",
    }
}

pub fn is_bodiless(response: &Message<'_>, status: u64) -> bool {
    match response.body.byte_count() {
        Some(bytes) => bytes == 0,
        // Browsers leave the text out where there was none.
        None => {
            response.body.stored.value.is_null()
                && (matches!(status, 204 | 205)
                    || response.body.stored.holder.get("size").as_u64() == Some(0))
        }
    }
}

/// `type/subtype` in lower case, if the media type has a valid one.
pub fn essence(body: Body<'_>) -> Option<String> {
    MediaType::valid_essence(&body.mime_type()?)
}

pub(super) fn is_json(essence: &str) -> bool {
    essence
        .strip_prefix("application/")
        .is_some_and(|subtype| subtype == "json" || subtype.ends_with("+json"))
}

pub fn is_json_like(essence: &str) -> bool {
    is_json(essence) || matches!(essence, "text/plain" | "text/markdown")
}

/// A body without its codings, as UTF-8 text. A very large one is passed over.
pub fn text<'a>(body: Body<'a>) -> Option<Cow<'a, str>> {
    let decoded = body.decode();
    let text = match decoded.content {
        Content::Text(text) => text,
        Content::Bytes(bytes) if decoded.problem.is_none() => {
            String::from_utf8(bytes.into_owned()).ok()?.into()
        }
        _ => return None,
    };
    (text.len() <= limits::RENDERED_BYTES).then_some(text)
}

pub(super) fn json<'a>(body: Body<'_>, arena: &'a Arena) -> Option<Value<'a>> {
    afterwire_base::json::parse(
        arena.alloc_str(text(body)?.trim_start_matches('\u{feff}')),
        arena,
        limits::NESTING,
    )
    .ok()
}
