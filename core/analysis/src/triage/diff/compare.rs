//! Compares two calls. Each part of them is made a tree, so that one walk serves for all.

use alloc::collections::BTreeMap;

use afterwire_base::json;
use afterwire_base::limits::{self, Budget};
use afterwire_base::prelude::*;
use afterwire_base::tree::pointer::Place;
use afterwire_base::tree::{Arena, Member, Value};
use afterwire_capture::bodies;
use afterwire_capture::exchange::{Exchange, Line, Message};
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::Call;

use super::noise::{is_noise, is_noisy_header, masked};
use super::{Change, Common, Diff, Difference, Outcome};
use crate::search::Opened;
use crate::secrets::is_secret_name;

/// Of the bodies of one pair.
const LISTED_CHANGES: usize = 12;
/// How many pairs make a change of a header a common one.
const COMMON_PAIRS: usize = 5;
const SHOWN_CHARACTERS: usize = 120;

pub struct Comparison<'c> {
    diff: Diff,
    /// Further names to set aside.
    ignored: &'c [String],
    /// How many pairs have each change of a header.
    counts: BTreeMap<Change, usize>,
    budget: Budget,
}

impl<'c> Comparison<'c> {
    pub fn new(ignored: &'c [String]) -> Self {
        let budget = Budget::new("the differences", "Choose some of the calls with a filter.");
        Self {
            diff: Diff::default(),
            ignored,
            counts: BTreeMap::new(),
            budget,
        }
    }

    pub fn add(&mut self, records: [Option<&Record<'_>>; 2]) -> Result<()> {
        let exchanges = records.map(|record| Exchange::of(record?));
        let mut walk = Walk {
            ignored: self.ignored,
            part: "",
            hosts: ["", ""],
            changes: Vec::new(),
            listed: 0,
            more: 0,
        };
        let outcome = match &exchanges {
            [Some(a), Some(b)] => {
                walk.exchanges([a, b]);
                Outcome::Changed
            }
            [Some(_), None] => Outcome::Missing,
            _ => Outcome::New,
        };
        if outcome == Outcome::Changed && walk.changes.is_empty() {
            self.diff.same += 1;
            return Ok(());
        }
        for change in walk
            .changes
            .iter()
            .filter(|own| own.part.ends_with("header"))
        {
            *self.counts.entry(change.clone()).or_default() += 1;
        }
        let [a, b] = [0, 1]
            .map(|side| Some(Call::of(records[side]?, exchanges[side].as_ref()?).to_static()));
        let difference = Difference {
            outcome,
            a,
            b,
            changes: walk.changes,
            more_changes: walk.more,
        };
        self.budget
            .charge(json::serialize(&difference).len() + 256)?;
        self.diff.items.push(difference);
        Ok(())
    }

    pub fn finish(self) -> Diff {
        let Self {
            mut diff,
            mut counts,
            ..
        } = self;
        counts.retain(|_, count| *count >= COMMON_PAIRS);
        diff.items.retain_mut(
            |Difference {
                 outcome, changes, ..
             }| {
                changes.retain(|change| !counts.contains_key(change));
                let is_same = *outcome == Outcome::Changed && changes.is_empty();
                *match outcome {
                    _ if is_same => &mut diff.same,
                    Outcome::Changed => &mut diff.changed,
                    Outcome::Missing => &mut diff.missing,
                    Outcome::New => &mut diff.new,
                } += 1;
                !is_same
            },
        );
        Diff {
            common: counts
                .into_iter()
                .map(|(change, count)| Common { change, count })
                .collect(),
            ..diff
        }
    }
}

struct Walk<'w> {
    ignored: &'w [String],
    part: &'static str,
    hosts: [&'w str; 2],
    changes: Vec<Change>,
    /// How many of those are of bodies, and how many more such there are.
    listed: usize,
    more: usize,
}

impl<'w> Walk<'w> {
    fn exchanges(&mut self, exchanges: [&'w Exchange<'_>; 2]) {
        let (arena, lines) = (
            &Arena::new(),
            exchanges.map(|own| own.url.as_deref().and_then(Line::of).unwrap_or_default()),
        );
        self.hosts = lines.map(|line| line.authority());
        let (requests, responses) = (
            exchanges.map(|own| own.request.as_ref()),
            exchanges.map(|own| own.response.as_ref()),
        );
        self.part(
            "status",
            exchanges.map(|own| Some(Value::integer(arena, own.status?))),
        );
        self.part(
            "error",
            exchanges.map(|own| own.error.as_deref().map(Value::from)),
        );
        self.part(
            "query",
            lines.map(|line| Some(by_name(line.parameters(), arena))),
        );
        self.part(
            "request header",
            requests.map(|own| Some(headers(own, arena))),
        );
        self.bodies("request body", requests, arena);
        if exchanges.iter().all(|own| own.status.is_some()) {
            self.part(
                "response header",
                responses.map(|own| Some(headers(own, arena))),
            );
            self.bodies("response body", responses, arena);
        }
    }

    fn bodies(&mut self, part: &'static str, messages: [Option<&Message<'_>>; 2], arena: &Arena) {
        let [a, b] = messages.map(|own| own.map(|own| Opened::body(own.body)));
        // A body that a capture lacks contradicts nothing.
        let [
            Some(Opened {
                bytes: Some(a),
                media_type: type_a,
                ..
            }),
            Some(Opened {
                bytes: Some(b),
                media_type: type_b,
                ..
            }),
        ] = [a, b]
        else {
            return;
        };
        if a == b {
            return;
        }
        let trees = [(&a, &type_a), (&b, &type_b)].map(|(bytes, media_type)| {
            let parsed = str::from_utf8(bytes).ok().and_then(|text| {
                json::parse(text.trim_start_matches('\u{feff}'), arena, limits::NESTING).ok()
            });
            let is_form = media_type.essence.ends_with("urlencoded")
                || media_type.essence.ends_with("form-data");
            let fields = || {
                bodies::form_fields(bytes, media_type)
                    .into_iter()
                    .map(|(name, value)| (name.into(), value.unwrap_or_default().into()))
            };
            parsed.or_else(|| is_form.then(|| by_name(fields(), arena)))
        });
        if let [Some(_), Some(_)] = trees {
            return self.part(part, trees);
        }
        let [text_a, text_b] = [(&a, 0), (&b, 1)].map(|(bytes, side)| {
            str::from_utf8(bytes)
                .ok()
                .map(|text| masked(text, self.hosts[side]))
        });
        if text_a.is_none() || text_a != text_b {
            self.part = part;
            self.note(
                "",
                [a.len(), b.len()].map(|bytes| Some(format!("{bytes} bytes"))),
            );
        }
    }

    fn part(&mut self, part: &'static str, values: [Option<Value<'_>>; 2]) {
        self.part = part;
        self.values(values, "", &Place::Root(""));
    }

    /// `name` is that of the nearest member.
    fn values(&mut self, values: [Option<Value<'_>>; 2], name: &str, place: &Place<'_>) {
        match values {
            _ if self
                .ignored
                .iter()
                .any(|own| own.eq_ignore_ascii_case(name)) => {}
            [Some(Value::Object(a)), Some(Value::Object(b))] => {
                let mut members = BTreeMap::<_, [Option<Value<'_>>; 2]>::new();
                for (side, member) in a
                    .iter()
                    .map(|own| (0, own))
                    .chain(b.iter().map(|own| (1, own)))
                {
                    members.entry(member.name.get()).or_default()[side] = Some(member.value);
                }
                members.iter().for_each(|(name, &values)| {
                    self.values(values, name, &Place::Member(place, name))
                });
            }
            [Some(Value::Array(a)), Some(Value::Array(b))] => {
                if a.len() != b.len() {
                    self.note(&place.pointer(), values.map(|own| own.map(brief)));
                }
                for (index, (&a, &b)) in a.iter().zip(b).enumerate() {
                    self.values([Some(a), Some(b)], name, &Place::Item(place, index));
                }
            }
            [None, None] => {}
            [Some(a), Some(b)]
                if is_equal(a, b) || is_noise(name, [(a, self.hosts[0]), (b, self.hosts[1])]) => {}
            _ => {
                let is_secret = |own: Value<'_>| {
                    is_secret_name(name)
                        && own.text().is_some_and(|text| {
                            !text.is_empty() && !text.contains(afterwire_base::tree::MARKER)
                        })
                };
                self.note(
                    &place.pointer(),
                    values.map(|own| {
                        own.map(|own| {
                            if is_secret(own) {
                                "(a secret)".to_owned()
                            } else {
                                brief(own)
                            }
                        })
                    }),
                );
            }
        }
    }

    fn note(&mut self, pointer: &str, [a, b]: [Option<String>; 2]) {
        let is_body = self.part.ends_with("body");
        let at = if is_body {
            pointer
        } else {
            pointer.trim_start_matches('/')
        }
        .to_owned();
        self.listed += usize::from(is_body);
        match is_body && self.listed > LISTED_CHANGES {
            true => self.more += 1,
            false => self.changes.push(Change {
                part: self.part.to_owned(),
                at,
                a,
                b,
            }),
        }
    }
}

fn is_equal(a: Value<'_>, b: Value<'_>) -> bool {
    match (a, b) {
        (Value::Null, Value::Null) => true,
        (Value::Bool(a), Value::Bool(b)) => a == b,
        (Value::Number(a), Value::Number(b)) => {
            a.literal == b.literal || (a.is_safe() && a.to_f64() == b.to_f64())
        }
        (Value::Text(a), Value::Text(b)) => a.get() == b.get(),
        _ => false,
    }
}

fn brief(value: Value<'_>) -> String {
    let text = match value {
        Value::Array([_]) => return "1 item".to_owned(),
        Value::Array(items) => return format!("{} items", items.len()),
        Value::Object(_) => return "an object".to_owned(),
        Value::Number(number) => number.literal.to_owned(),
        _ => json::to_string(value),
    };
    text.char_indices()
        .nth(SHOWN_CHARACTERS)
        .map_or_else(|| text.clone(), |(end, _)| format!("{}…", &text[..end]))
}

/// A credential counts by its scheme or its cookies' names.
fn headers<'a>(message: Option<&Message<'_>>, arena: &'a Arena) -> Value<'a> {
    let fields = message
        .into_iter()
        .flat_map(|own| own.headers.iter().chain(own.trailers.iter()));
    let fields = fields
        .filter_map(|field| Some((field.name.as_ref()?.to_ascii_lowercase(), field.spelled())));
    let mut values = Vec::new();
    for (name, value) in fields.filter(|(name, _)| !is_noisy_header(name)) {
        // HTTP/2 sends each cookie in a field of its own.
        let parts = value.split(|c| c == ';' && name == "cookie").map(str::trim);
        values.extend(parts.map(|part| (name.clone().into(), part.to_owned().into())));
    }
    values.sort();
    by_name(values.into_iter(), arena)
}

/// An object, in which the values of a name that repeats are joined.
fn by_name<'a, 't>(
    fields: impl Iterator<Item = (Cow<'t, str>, Cow<'t, str>)>,
    arena: &'a Arena,
) -> Value<'a> {
    let mut joined = BTreeMap::<_, Vec<_>>::new();
    fields.for_each(|(name, value)| joined.entry(name).or_default().push(value));
    let members = joined.iter().map(|(name, values)| {
        Member::new(
            arena.alloc_str(name),
            Value::string(arena, &values.join(", ")),
        )
    });
    Value::object(arena, members.collect::<Vec<_>>())
}
