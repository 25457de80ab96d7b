//! The answers that a test chooses itself, for the requests that a filter matches.
//!
//! At most one override applies to a request. Those added last are tried first, and those of one list in its order.
//!
//! Invariant: a list with a fault changes nothing.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;

use afterwire_analysis::filter::{Filter, Subject};
use afterwire_base::arguments;
use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_base::world::World;
use afterwire_capture::rows::Row;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::filters;
use super::request::{ClientRequest, Outcome};
use crate::standin::{Answer, Provenance};

/// How many overrides a session may have.
const MAX_OVERRIDES: usize = 1000;

/// How much JSON the overrides of a session may have been made from.
pub const MAX_OVERRIDES_BYTES: usize = 8 << 20;

const MAX_DELAY_MS: u64 = 10 * 60 * 1000;

/// HTTP allows no body with these.
const BODILESS_STATUSES: &[u64] = &[204, 205, 304];

/// These frame the answer or say where it comes from, and only the stand-in can get them right.
const RESERVED_HEADERS: &[&str] = &[
    "connection",
    "content-length",
    "transfer-encoding",
    "x-afterwire-estimated",
    "x-afterwire-source",
];

type Headers = Vec<(String, String)>;

/// An override as its author wrote it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct Written {
    #[serde(rename = "match")]
    filter: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    headers: Option<BTreeMap<String, Value>>,
    /// A string is sent as it is, and any other value as its JSON.
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    delay_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    abort: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    times: Option<u64>,
}

/// An override that has been checked.
pub(super) struct Override {
    pub effect: Effect,
    pub delay_ms: u64,
    filter: Filter,
    written: Written,
    written_bytes: usize,
}

pub(super) enum Effect {
    /// The application answers, and these headers are set on its answer. There may be none, as for a mere delay.
    Pass { headers: Headers },
    /// This is the answer. The application never hears of the request, so a write does not take effect.
    Replace(Box<Answer>),
    /// There is no answer, and the application never hears of the request.
    Abort,
}

/// An override in one session.
#[derive(Clone)]
struct Active {
    id: u64,
    /// How many requests it has applied to.
    used: u64,
    rule: Rc<Override>,
}

/// Those of one session.
#[derive(Clone, Default)]
pub(super) struct Overrides {
    /// In the order in which they are tried.
    active: Vec<Active>,
    last_id: u64,
}

impl Overrides {
    /// Adds one override or a list of them, and answers with those.
    pub fn add(&mut self, json: &[u8]) -> Result<Answer> {
        let added = parse_all(json)?;
        let kept = self.active.iter().map(|active| &*active.rule);
        let bytes: usize = kept.chain(&added).map(|rule| rule.written_bytes).sum();
        check_size(self.active.len() + added.len(), bytes)?;

        let count = added.len();
        let ids = self.last_id + 1..;
        let activated = added.into_iter().zip(ids).map(|(rule, id)| Active {
            id,
            used: 0,
            rule: Rc::new(rule),
        });
        self.active.splice(..0, activated);
        self.last_id += count as u64;
        Ok(show(&self.active[..count]))
    }

    /// `{"overrides": [...]}`, with the `id` of each and how often it was `used`.
    pub fn list(&self) -> Answer {
        show(&self.active)
    }

    /// Removes the one with that id, or else all.
    pub fn remove(&mut self, id: Option<&str>) -> Result<Answer> {
        let count_before = self.active.len();
        self.active
            .retain(|active| id.is_some_and(|id| id.parse() != Ok(active.id)));
        let removed = count_before - self.active.len();
        if id.is_some() && removed == 0 {
            let reason = "names no override of this session";
            return Err(Error::argument("id", reason, "List them to see their ids."));
        }
        Ok(Answer::json(200, &json!({"removed": removed})))
    }

    /// The one that applies to `request`, which counts as a use of it.
    pub fn choose(
        &mut self,
        world: &dyn World,
        request: &ClientRequest,
        recorded_origin: &str,
    ) -> Option<Rc<Override>> {
        let is_left = |active: &&mut Active| active.rule.written.times != Some(active.used);
        let mut left = self.active.iter_mut().filter(is_left).peekable();
        left.peek()?;
        let arena = Arena::new();
        let record = request.to_record(&Outcome::default(), recorded_origin, world, &arena);
        let row = Row::of(&record);
        let chosen = left.find(|active| active.rule.filter.admits_row(&row, Some(&record)))?;
        chosen.used += 1;
        Some(Rc::clone(&chosen.rule))
    }
}

/// Puts `headers` in the place of an answer's own of those names. The answer is then no longer the application's.
pub(super) fn set_headers(answer: &mut Answer, headers: &Headers) {
    if headers.is_empty() {
        return;
    }
    let is_set = |name: &String| headers.iter().any(|(other, _)| other == name);
    answer.headers.retain(|(name, _)| !is_set(name));
    answer.headers.extend(headers.iter().cloned());
    answer.source = Some(Provenance::Override);
}

fn show(overrides: &[Active]) -> Answer {
    #[derive(Serialize)]
    struct Shown<'o> {
        id: u64,
        #[serde(flatten)]
        written: &'o Written,
        used: u64,
    }
    let shown = Vec::from_iter(overrides.iter().map(|active| Shown {
        id: active.id,
        written: &active.rule.written,
        used: active.used,
    }));
    Answer::json(200, &BTreeMap::from([("overrides", shown)]))
}

fn check_size(count: usize, bytes: usize) -> Result<()> {
    if count <= MAX_OVERRIDES && bytes <= MAX_OVERRIDES_BYTES {
        return Ok(());
    }
    let reason = format!("would be more than {MAX_OVERRIDES}, or {MAX_OVERRIDES_BYTES} bytes");
    Err(Error::argument("overrides", reason, "Remove some."))
}

/// An error names a member as in `overrides[1].status`, or as in `override.status` if there is no list.
fn parse_all(json: &[u8]) -> Result<Vec<Override>> {
    let Ok(text) = str::from_utf8(json) else {
        return Err(Error::argument("overrides", "is not UTF-8", "Give JSON."));
    };
    // An editor on Windows may have saved the file with a byte order mark.
    let text = text.trim_start_matches('\u{feff}');
    if !text.trim_start().starts_with('[') {
        return Ok(vec![Override::parse("override", text)?]);
    }
    let items: Vec<&RawValue> = arguments::parse("overrides", text)?;
    // Before any filter is compiled, which is the costly part.
    check_size(items.len(), 0)?;
    let parse = |(index, item): (usize, &&RawValue)| {
        Override::parse(&format!("overrides[{index}]"), item.get())
    };
    items.iter().enumerate().map(parse).collect()
}

impl Override {
    /// `place` is what errors call it.
    fn parse(place: &str, text: &str) -> Result<Self> {
        // serde would take an array for the members in their order.
        if text.starts_with('[') {
            let remedy = r#"Write it as {"match": FILTER, "status": 500}."#;
            return Err(Error::argument(place, "must be an object", remedy));
        }
        let written: Written = arguments::parse(place, text)?;
        let fault = |member: &str, reason: &str, remedy: &str| {
            Err(Error::argument(
                &format!("{place}.{member}"),
                reason,
                remedy,
            ))
        };
        let filter_place = format!("{place}.match");
        let filter = filters::parse(Subject::Request, &filter_place, &written.filter)?;

        let status = written.status.unwrap_or(200);
        if !(200..=599).contains(&status) {
            let remedy = "Correct it. For a call that gets no status, use abort.";
            return fault("status", "must be from 200 to 599", remedy);
        }
        if written.body.is_some() && BODILESS_STATUSES.contains(&status) {
            let reason = format!("cannot go with the status {status}");
            return fault("body", &reason, "Leave one of them out.");
        }
        let delay_ms = written.delay_ms.unwrap_or(0);
        if delay_ms > MAX_DELAY_MS {
            let reason = format!("must be at most {MAX_DELAY_MS}");
            return fault("delay_ms", &reason, "Lower it.");
        }
        if written.times == Some(0) {
            return fault("times", "must be 1 or more", "Leave it out for no limit.");
        }
        let replaces = written.status.is_some() || written.body.is_some();
        let aborts = written.abort == Some(true);
        if aborts && (replaces || written.headers.is_some()) {
            let reason = "cannot go with a status, headers or a body";
            return fault("abort", reason, "Leave out either it or them.");
        }

        let mut headers = Headers::new();
        for (name, value) in written.headers.iter().flatten() {
            match parse_header(name, value) {
                Ok(parsed) => headers.extend(parsed),
                Err(reason) => {
                    return fault(&format!("headers.{name}"), reason, "Correct or remove it.");
                }
            }
        }
        let effect = if aborts {
            Effect::Abort
        } else if replaces {
            Effect::Replace(Box::new(replacement(
                status as u16,
                &headers,
                written.body.as_deref(),
            )))
        } else {
            Effect::Pass { headers }
        };
        Ok(Self {
            effect,
            delay_ms,
            filter,
            written,
            written_bytes: text.len(),
        })
    }
}

/// A header for each value: `"set-cookie": ["a=1", "b=2"]` gives two. The error says what is wrong.
fn parse_header(name: &str, value: &Value) -> Result<Headers, &'static str> {
    let is_name_byte =
        |byte: u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte);
    if name.is_empty() || !name.bytes().all(is_name_byte) {
        return Err("is no name of a header");
    }
    let name = name.to_ascii_lowercase();
    if RESERVED_HEADERS.contains(&name.as_str()) {
        return Err("is set by the stand-in alone");
    }
    let values = match value {
        Value::Array(items) => items.as_slice(),
        single => core::slice::from_ref(single),
    };
    let is_value_byte = |byte: u8| matches!(byte, b' '..=b'~' | b'\t');
    let header = |value: &Value| match value {
        Value::String(text) if text.bytes().all(is_value_byte) => Ok((name.clone(), text.clone())),
        Value::Number(number) => Ok((name.clone(), number.to_string())),
        _ => Err("must be printable ASCII, a number, or a list of those"),
    };
    values.iter().map(header).collect()
}

fn replacement(status: u16, headers: &Headers, body: Option<&RawValue>) -> Answer {
    let mut answer = Answer {
        status,
        source: Some(Provenance::Override),
        ..Answer::default()
    };
    if let Some(body) = body {
        let (text, content_type) = match serde_json::from_str::<String>(body.get()) {
            Ok(text) => (text, "text/plain; charset=utf-8"),
            Err(_) => (body.get().to_owned(), "application/json"),
        };
        answer.body = text.into();
        answer.headers = vec![("content-type".to_owned(), content_type.to_owned())];
    }
    set_headers(&mut answer, headers);
    answer
}
