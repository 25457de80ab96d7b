//! Makes a value fit the schema, for a HAR that we write.
//!
//! An entry or a log with any faults goes in, and a repaired copy comes out. Members that the
//! schema does not name are kept as they are. Reading never uses this: it repairs nothing.

use core::fmt::Write;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Number, Value};
use jiff::Timestamp;

use super::fault::Fault;
use super::schema::{self, Kind, Shape};
use super::syntax;

/// For a request that has no usable URL. The domain is reserved, so it leads nowhere.
const UNKNOWN_URL: &str = "http://unknown.invalid/";
const UNKNOWN_START: &str = "1970-01-01T00:00:00.000Z";

// The range of the times that the schema accepts.
const EARLIEST_TIME: &str = "0000-01-01T00:00:00Z";
const LATEST_TIME: &str = "9999-12-31T23:59:59Z";

/// A copy of `entry` that is a valid entry of HAR 1.2.
pub fn repair_entry<'a>(entry: Value<'a>, arena: &'a Arena) -> Value<'a> {
    repair_object(&schema::ENTRY, entry, arena).unwrap_or_default()
}

/// A copy of `log` that is valid apart from its `entries`, which are not looked at. Gives null
/// unless its `version` is `1.2`.
pub fn repair_log<'a>(log: Value<'a>, arena: &'a Arena) -> Value<'a> {
    repair_object(&schema::LOG, log, arena).unwrap_or_default()
}

/// A copy of `object` that has that shape.
///
/// A member that cannot be repaired is left out. Each required member that is then missing gets a
/// placeholder. Gives `None` if there is no placeholder for one.
fn repair_object<'a>(shape: &Shape, object: Value<'a>, arena: &'a Arena) -> Option<Value<'a>> {
    let mut members = bumpalo::collections::Vec::with_capacity_in(object.members().len(), arena);
    for &member in object.members() {
        let mut specs = shape.required.iter().chain(shape.optional);
        let repaired = match specs.find(|(name, _)| member.is(name)) {
            Some((name, kind)) => repair_value(name, kind, member.value, arena),
            None => Some(member.value),
        };
        if let Some(value) = repaired {
            members.push(Member { value, ..member });
        }
    }

    for (name, kind) in shape.required {
        let is_present = members.iter().any(|member| member.is(name));
        if !is_present {
            members.push(Member::new(name, placeholder(name, kind, arena)?));
        }
    }
    Some(Value::Object(members.into_bump_slice()))
}

/// The value of the member `name` as one of that kind, or `None` if it cannot be made one.
fn repair_value<'a>(
    name: &str,
    kind: &Kind,
    value: Value<'a>,
    arena: &'a Arena,
) -> Option<Value<'a>> {
    match kind {
        Kind::Text => match value {
            Value::Text(_) | Value::Encoded(_) => Some(value),
            Value::Number(number) => Some(number.literal.into()),
            _ => None,
        },
        Kind::Formatted(check_format) => {
            let text = value.text()?;
            if check_format(&text).is_ok() {
                return Some(value);
            }
            let respelled = respell(name, &text)?;
            check_format(&respelled).ok()?;
            Some(Value::string(arena, &respelled))
        }
        Kind::Boolean => repair_boolean(value),
        Kind::Integer => repair_integer(value, arena),
        Kind::Duration => {
            let milliseconds = read_number(value)?;
            (milliseconds >= 0.0).then(|| json_number(milliseconds, arena))
        }
        Kind::DurationOrMinusOne => {
            let milliseconds = read_number(value)?;
            let repaired = if milliseconds >= 0.0 {
                milliseconds
            } else {
                -1.0
            };
            Some(json_number(repaired, arena))
        }
        Kind::Object(shape) => match value {
            Value::Object(_) => repair_object(shape, value, arena),
            _ => None,
        },
        Kind::List(item_shape) => match value {
            Value::Array(items) => Some(repair_list(item_shape, items, arena)),
            // Internet Explorer writes one cookie in place of a list of them.
            Value::Object(_) => Some(repair_list(item_shape, &[value], arena)),
            _ => None,
        },
        Kind::AnyList => matches!(value, Value::Array(_)).then_some(value),
        Kind::Nullable(_) if value.is_null() => Some(value),
        Kind::Nullable(inner_kind) => repair_value(name, inner_kind, value, arena),
    }
}

/// Keeps a boolean, and reads `"true"` or `"false"` in any letter case as one.
fn repair_boolean(value: Value<'_>) -> Option<Value<'_>> {
    if matches!(value, Value::Bool(_)) {
        return Some(value);
    }
    let boolean = value.text()?.to_ascii_lowercase().parse().ok()?;
    Some(Value::Bool(boolean))
}

/// Keeps a small integer as it is spelled, and cuts the fraction off any other number.
fn repair_integer<'a>(value: Value<'a>, arena: &'a Arena) -> Option<Value<'a>> {
    if let Value::Number(number) = value
        && number.is_small_integer()
    {
        return Some(value);
    }
    let whole = read_number(value)? as i64;
    Some(json_number(whole as f64, arena))
}

/// An array of those `items` that are objects and can be given that shape.
fn repair_list<'a>(item_shape: &Shape, items: &[Value<'a>], arena: &'a Arena) -> Value<'a> {
    let repaired: Vec<_> = items
        .iter()
        .filter(|item| matches!(item, Value::Object(_)))
        .filter_map(|&item| repair_object(item_shape, item, arena))
        .collect();
    Value::array(arena, repaired)
}

/// The value of a number, or of a string that spells one.
fn read_number(value: Value<'_>) -> Option<f64> {
    if let Some(number) = value.as_f64() {
        return Some(number);
    }
    Number::json(&value.text()?).to_f64()
}

/// `number`, spelled as JavaScript would.
fn json_number(number: f64, arena: &Arena) -> Value<'_> {
    let literal = arena.alloc_str(ryu_js::Buffer::new().format(number));
    Value::Number(Number::json(literal))
}

/// The value that says "unknown" for the required member `name`, if there is one.
fn placeholder<'a>(name: &str, kind: &Kind, arena: &'a Arena) -> Option<Value<'a>> {
    match name {
        "startedDateTime" => return Some(UNKNOWN_START.into()),
        "url" => return Some(UNKNOWN_URL.into()),
        "headersSize" | "bodySize" => return Some(Value::Number(Number::json("-1"))),
        _ => {}
    }
    match kind {
        Kind::Integer | Kind::Duration => Some(Value::Number(Number::json("0"))),
        Kind::Text => Some("".into()),
        Kind::List(_) => Some(Value::Array(&[])),
        // Null has no members, so each required one gets its own placeholder.
        Kind::Object(shape) => repair_object(shape, Value::Null, arena),
        Kind::Formatted(_)
        | Kind::Boolean
        | Kind::DurationOrMinusOne
        | Kind::AnyList
        | Kind::Nullable(_) => None,
    }
}

/// Another spelling for the text of the member `name`, which the schema may accept.
fn respell(name: &str, text: &str) -> Option<String> {
    match name {
        "url" => Some(escape_url(text)),
        "serverIPAddress" => Some(strip_brackets_and_zone(text).to_owned()),
        // Without its `expires` a cookie would end with the session, so it gets the nearest valid one.
        "expires" if syntax::check_expiry(text) == Err(Fault::ExpandedYear) => {
            let is_future = text.starts_with('+');
            Some(
                if is_future {
                    LATEST_TIME
                } else {
                    EARLIEST_TIME
                }
                .to_owned(),
            )
        }
        // The other formatted members are times, except for `version`, which nothing can mend.
        _ => parse_time(text).map(|time| time.to_string()),
    }
}

/// `[fe80::1%eth0]` gives `fe80::1`.
fn strip_brackets_and_zone(address: &str) -> &str {
    let address = address.trim_matches(['[', ']']);
    match address.split_once('%') {
        Some((address, _zone)) => address,
        None => address,
    }
}

/// Reads ISO 8601, which is taken for UTC if it has no offset, or a date as HTTP writes it:
/// `Wed, 31 Jan 2024 12:00:00 GMT`.
fn parse_time(text: &str) -> Option<Timestamp> {
    if let Ok(time) = text.parse() {
        return Some(time);
    }
    if let Ok(time_in_utc) = format!("{text}Z").parse() {
        return Some(time_in_utc);
    }
    let http_date = jiff::fmt::rfc2822::parse(text).ok()?;
    Some(http_date.timestamp())
}

/// `url` with an escape for each byte that RFC 3986 does not allow where it stands.
///
/// `http://[::1]/a|b%20c#d#e` gives `http://[::1]/a%7Cb%20c#d%23e`.
fn escape_url(url: &str) -> String {
    let unchanged_bytes = end_of_bracketed_host(url).unwrap_or(0);
    let (unchanged, rest) = url.split_at(unchanged_bytes);
    let fragment_start = rest.find('#');

    let mut escaped = unchanged.to_owned();
    for (index, byte) in rest.bytes().enumerate() {
        let is_valid_for = |length| {
            rest.get(index..index + length)
                .is_some_and(syntax::is_escaped)
        };
        let is_allowed = match byte {
            b'%' => is_valid_for("%XX".len()),
            b'#' => Some(index) == fragment_start,
            _ => is_valid_for(1),
        };
        if is_allowed {
            escaped.push(byte.into());
        } else {
            // Writing to a `String` cannot fail.
            let _ = write!(escaped, "%{byte:02X}");
        }
    }
    escaped
}

/// The index after the `]` in a URL such as `http://[::1]/`, whose brackets must not be escaped.
fn end_of_bracketed_host(url: &str) -> Option<usize> {
    let (_scheme, from_host) = url.split_once("://[")?;
    let (_host, after_host) = from_host.split_once(']')?;
    Some(url.len() - after_host.len())
}
