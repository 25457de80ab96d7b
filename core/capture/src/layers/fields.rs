//! The shapes in which producers write HTTP header fields.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

/// Splits `Name: value` at its colon. A leading colon belongs to a pseudo-header's name.
pub(crate) fn split_line(line: &str) -> Option<(&str, &str)> {
    let (colon, _) = line.match_indices(':').find(|&(colon, _)| colon > 0)?;
    Some((&line[..colon], line[colon + 1..].trim_start()))
}

/// The name and value of `{name, value}` or `[name, value]`.
#[inline(always)]
pub fn pair(field: Value<'_>) -> Option<(Value<'_>, Value<'_>)> {
    match field {
        Value::Object([name, value]) if name.is("name") && value.is("value") => {
            Some((name.value, value.value))
        }
        Value::Array([name, value, ..]) => Some((*name, *value)),
        _ => Some((field.member("name")?, field.get("value"))),
    }
}

/// Each field of a list of pairs or lines, of a single pair, or of a map from names to values.
pub fn each(fields: Value<'_>) -> impl Iterator<Item = (Value<'_>, Value<'_>)> {
    let single = fields.member("name").and_then(|_| pair(fields));
    let map = if single.is_some() {
        &[]
    } else {
        fields.members()
    };
    let listed = fields.items().iter().filter_map(|&field| {
        pair(field).or_else(|| {
            let Cow::Borrowed(line) = field.text()? else {
                return None;
            };
            split_line(line).map(|(name, value)| (name.into(), value.into()))
        })
    });
    listed.chain(single).chain(
        map.iter()
            .map(|member| (Value::Text(member.name), member.value)),
    )
}

/// The `Host` header of a request, unless it is empty.
pub(crate) fn host_header(request: Value<'_>) -> Option<Cow<'_, str>> {
    let is_host = |name: Value<'_>| {
        name.text()
            .is_some_and(|name| name.eq_ignore_ascii_case("host"))
    };
    each(request.get("headers"))
        .find(|&(name, _)| is_host(name))?
        .1
        .text()
        .filter(|host| !host.is_empty())
}
