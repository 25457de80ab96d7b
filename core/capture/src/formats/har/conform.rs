//! Makes a value fit the schema, for a HAR that we write. Reading never repairs anything.

use core::fmt::Write;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Number, Value};

use super::schema::{self, Kind, Shape};
use super::syntax;

/// For a call that has no usable URL. The name is reserved, so it leads nowhere.
const NO_URL: &str = "http://unknown.invalid/";

pub fn entry<'a>(entry: Value<'a>, arena: &'a Arena) -> Value<'a> {
    object(&schema::ENTRY, entry, arena).unwrap_or_default()
}

/// All of `log` but its entries.
pub fn log<'a>(log: Value<'a>, arena: &'a Arena) -> Value<'a> {
    object(&schema::LOG, log, arena).unwrap_or_default()
}

/// An optional member that cannot be mended is left out. A required one gets the value that says "unknown".
fn object<'a>(shape: &Shape, value: Value<'a>, arena: &'a Arena) -> Option<Value<'a>> {
    let mut members = bumpalo::collections::Vec::with_capacity_in(value.members().len(), arena);
    for &member in value.members() {
        let known = shape
            .required
            .iter()
            .chain(shape.optional)
            .find(|(name, _)| member.is(name));
        let mended = known.map_or(Some(member.value), |(name, kind)| {
            mend(name, kind, member.value, arena)
        });
        members.extend(mended.map(|value| Member { value, ..member }));
    }
    for (name, kind) in shape.required {
        if !members.iter().any(|member| member.is(name)) {
            members.push(Member::new(name, unknown(name, kind, arena)?));
        }
    }
    Some(Value::Object(members.into_bump_slice()))
}

fn mend<'a>(name: &str, kind: &Kind, value: Value<'a>, arena: &'a Arena) -> Option<Value<'a>> {
    let number = || {
        value
            .as_f64()
            .or_else(|| Number::json(&value.text()?).to_f64())
    };
    let spelled = |number: f64| {
        Value::Number(Number::json(
            arena.alloc_str(ryu_js::Buffer::new().format(number)),
        ))
    };
    match (kind, value) {
        (Kind::Text, Value::Text(_) | Value::Encoded(_))
        | (Kind::Boolean, Value::Bool(_))
        | (Kind::AnyList, Value::Array(_))
        | (Kind::Nullable(_), Value::Null) => Some(value),
        (Kind::Nullable(kind), _) => mend(name, kind, value, arena),
        (Kind::Text, Value::Number(number)) => Some(number.literal.into()),
        (Kind::Boolean, _) => value
            .text()?
            .to_ascii_lowercase()
            .parse()
            .ok()
            .map(Value::Bool),
        (Kind::Formatted(accept), _) => match value.text()? {
            text if accept(&text).is_ok() => Some(value),
            text => respelled(name, &text)
                .filter(|new| accept(new).is_ok())
                .map(|new| Value::string(arena, &new)),
        },
        (Kind::Integer, Value::Number(number)) if number.is_small_integer() => Some(value),
        (Kind::Integer, _) => number().map(|number| spelled(number as i64 as f64)),
        (Kind::Duration | Kind::DurationOrMinusOne, _) => match number()? {
            milliseconds @ 0.0.. => Some(spelled(milliseconds)),
            _ => matches!(kind, Kind::DurationOrMinusOne).then(|| spelled(-1.0)),
        },
        (Kind::Object(shape), Value::Object(_)) => object(shape, value, arena),
        (Kind::List(_), Value::Object(_)) => mend(name, kind, Value::array(arena, [value]), arena),
        (Kind::List(shape), Value::Array(items)) => {
            let objects = items.iter().filter(|item| matches!(item, Value::Object(_)));
            Some(Value::array(
                arena,
                objects
                    .filter_map(|&item| object(shape, item, arena))
                    .collect::<Vec<_>>(),
            ))
        }
        _ => None,
    }
}

fn unknown<'a>(name: &str, kind: &Kind, arena: &'a Arena) -> Option<Value<'a>> {
    Some(match (name, kind) {
        ("startedDateTime", _) => "1970-01-01T00:00:00.000Z".into(),
        ("url", _) => NO_URL.into(),
        ("headersSize" | "bodySize", _) => Value::Number(Number::json("-1")),
        (_, Kind::Integer | Kind::Duration) => Value::Number(Number::json("0")),
        (_, Kind::Text) => "".into(),
        (_, Kind::List(_)) => Value::Array(&[]),
        (_, Kind::Object(shape)) => object(shape, Value::Null, arena)?,
        _ => return None,
    })
}

/// Another spelling of the same thing.
fn respelled(name: &str, text: &str) -> Option<String> {
    match name {
        "url" => Some(escaped(text)),
        "serverIPAddress" => text
            .trim_matches(['[', ']'])
            .split('%')
            .next()
            .map(str::to_owned),
        _ => {
            let in_utc = || format!("{text}Z").parse().ok();
            let in_http = || Some(jiff::fmt::rfc2822::parse(text).ok()?.timestamp());
            text.parse::<jiff::Timestamp>()
                .ok()
                .or_else(in_utc)
                .or_else(in_http)
                .map(|time| time.to_string())
        }
    }
}

/// `url` with an escape for each character that RFC 3986 does not allow where it stands.
fn escaped(url: &str) -> String {
    let literal_end = url
        .split_once("://[")
        .and_then(|(scheme, rest)| Some(scheme.len() + 5 + rest.find(']')?));
    let (start, rest) = url.split_at(literal_end.unwrap_or(0));
    let (mut new, fragment) = (start.to_owned(), rest.find('#'));
    for (at, byte) in rest.bytes().enumerate() {
        let is_escape = byte == b'%' && rest.get(at..at + 3).is_some_and(syntax::is_escaped);
        if is_escape || Some(at) == fragment || rest.get(at..=at).is_some_and(syntax::is_escaped) {
            new.push(byte.into());
        } else {
            let _ = write!(new, "%{byte:02X}");
        }
    }
    new
}
