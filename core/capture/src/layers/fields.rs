//! The shapes in which producers write HTTP header fields.
//!
//! A tree or a block of raw lines goes in, and names and values come out, in their recorded order.
//! Nothing is validated, and no name is changed to another case.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

/// Each line of a raw block of fields that is not blank: `Ok` with its name and its trimmed value,
/// or `Err` with the whole line if that is indented or has no colon.
pub fn field_lines(block: &[u8]) -> impl Iterator<Item = Result<(&[u8], &[u8]), &[u8]>> {
    block
        .split(|byte| b"\r\n".contains(byte))
        .filter(|line| !line.trim_ascii().is_empty())
        .map(|line| split_raw_line(line).ok_or(line))
}

/// Splits a line, which must not be empty, into its name and its trimmed value.
fn split_raw_line(line: &[u8]) -> Option<(&[u8], &[u8])> {
    if line[0].is_ascii_whitespace() {
        return None;
    }
    // A leading colon belongs to the name, as in `:status: 200`.
    let colon = 1 + memchr::memchr(b':', &line[1..])?;
    Some((&line[..colon], line[colon + 1..].trim_ascii()))
}

/// Splits `Name: value` at its colon. A leading colon belongs to the name, as in `:status: 200`.
pub(crate) fn split_line(line: &str) -> Option<(&str, &str)> {
    let (colon, _) = line.match_indices(':').find(|&(colon, _)| colon > 0)?;
    Some((&line[..colon], line[colon + 1..].trim_start()))
}

/// The name and the value of `{name, value}` or `[name, value]`.
#[inline(always)]
pub fn pair(field: Value<'_>) -> Option<(Value<'_>, Value<'_>)> {
    match field {
        // The usual shape, which needs no lookup.
        Value::Object([name, value]) if name.is("name") && value.is("value") => {
            Some((name.value, value.value))
        }
        Value::Array([name, value, ..]) => Some((*name, *value)),
        _ => Some((field.member("name")?, field.get("value"))),
    }
}

/// The name and the value of each field in a list of pairs or lines, in a single `{name, value}`,
/// or in a map from names to values.
pub fn each(fields: Value<'_>) -> impl Iterator<Item = (Value<'_>, Value<'_>)> {
    // At most one of the three shapes has any fields.
    let list = fields.items().iter();
    let from_list = list.filter_map(|&field| pair(field).or_else(|| pair_from_line(field)));

    let single = fields.member("name").and_then(|_| pair(fields));

    let map = match single {
        Some(_) => &[],
        None => fields.members(),
    };
    let from_map = map
        .iter()
        .map(|member| (Value::Text(member.name), member.value));

    from_list.chain(single).chain(from_map)
}

/// The name and the value of the string `Name: value`.
fn pair_from_line(line: Value<'_>) -> Option<(Value<'_>, Value<'_>)> {
    // The halves must borrow from the record, which those of a line with escapes cannot.
    let Cow::Borrowed(line) = line.text()? else {
        return None;
    };
    let (name, value) = split_line(line)?;
    Some((name.into(), value.into()))
}

/// A field's values: each item if `value` is a list, and otherwise `value` itself.
#[inline]
pub(crate) fn values(value: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    let is_list = matches!(value, Value::Array(_));
    let single = (!is_list).then_some(value);
    value.items().iter().copied().chain(single)
}

/// The first `Host` header of a request, unless it is empty.
pub(crate) fn host_header(request: Value<'_>) -> Option<Cow<'_, str>> {
    let is_host = |name: Value<'_>| {
        name.text()
            .is_some_and(|name| name.eq_ignore_ascii_case("host"))
    };
    let (_, value) = each(request.get("headers")).find(|&(name, _)| is_host(name))?;
    value.text().filter(|host| !host.is_empty())
}
