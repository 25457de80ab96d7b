//! JSON, and the formats that are made of it.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use serde::de::IgnoredAny;

use super::{Fit, Payload, Rendering, fit_if};
use crate::layers::Problem;

/// Indents valid JSON text. Every token stays as it is spelled, which a parser's output would not.
pub fn indent(json: &str) -> String {
    let (mut indented, mut depth, mut rest) =
        (String::with_capacity(json.len() * 2), 0usize, json.trim());
    let new_line = |indented: &mut String, depth: usize| {
        if indented.len() < limits::INDENTED_BYTES {
            indented.push('\n');
            indented.extend(core::iter::repeat_n("  ", depth.min(limits::NESTING)));
        }
    };
    while let Some(first) = rest.bytes().next() {
        let (token, after) = rest.split_at(token_length(rest));
        rest = after.trim_ascii_start();
        match first {
            b'{' | b'[' if rest.starts_with(['}', ']']) => {
                indented.extend([token, &rest[..1]]);
                rest = rest[1..].trim_ascii_start();
            }
            b'{' | b'[' | b',' => {
                depth += usize::from(first != b',');
                indented.push_str(token);
                new_line(&mut indented, depth);
            }
            b'}' | b']' => {
                depth = depth.saturating_sub(1);
                new_line(&mut indented, depth);
                indented.push_str(token);
            }
            b':' => indented.push_str(": "),
            _ => indented.push_str(token),
        }
    }
    indented
}

fn token_length(json: &str) -> usize {
    if !json.starts_with('"') {
        return json
            .find(|c: char| "{}[],:".contains(c) || c.is_ascii_whitespace())
            .unwrap_or(json.len())
            .max(1);
    }
    afterwire_base::json::string_length(json.as_bytes()).unwrap_or(json.len())
}

/// The same for text that may not be JSON, which starts at `offset` of its body.
fn checked(text: &str, offset: usize) -> Result<String, Problem> {
    serde_json::from_str::<IgnoredAny>(text)
        .map(|_| indent(text))
        .map_err(|error| {
            let line_start: usize = text
                .split_inclusive('\n')
                .take(error.line().saturating_sub(1))
                .map(str::len)
                .sum();
            Problem::new(
                "invalid JSON",
                offset + line_start + error.column().saturating_sub(usize::from(!error.is_eof())),
            )
        })
}

pub(super) fn fits_json(payload: Payload<'_>) -> Fit {
    fit_if(
        payload.media_type.has_syntax("json"),
        payload.starts_with(&['{', '[']),
    )
}

pub(super) fn json(payload: Payload<'_>) -> Result<Rendering, Problem> {
    checked(payload.as_text()?, 0).map(Rendering::Json)
}

pub(super) fn fits_lines(payload: Payload<'_>) -> Fit {
    let is_declared = ["ndjson", "jsonl", "jsonlines"]
        .iter()
        .any(|name| payload.media_type.essence.ends_with(name));
    // Many servers stream lines under the type of one document.
    let has_lines = payload
        .text
        .is_some_and(|text| text.starts_with('{') && text.contains("}\n{"));
    if has_lines && !is_declared {
        Fit::Specific
    } else {
        fit_if(is_declared, false)
    }
}

pub(super) fn lines(payload: Payload<'_>) -> Result<Rendering, Problem> {
    let (mut documents, mut offset) = (Vec::new(), 0);
    for line in payload.as_text()?.split_inclusive('\n') {
        if !line.trim().is_empty() {
            documents.push(checked(line.trim_end(), offset)?);
        }
        offset += line.len();
    }
    Ok(Rendering::Text(documents.join("\n")))
}

pub(super) fn fits_events(payload: Payload<'_>) -> Fit {
    fit_if(payload.media_type.essence == "text/event-stream", false)
}

/// Server-sent events: a heading for each, and its data lines joined.
pub(super) fn events(payload: Payload<'_>) -> Result<Rendering, Problem> {
    let text = payload.as_text()?.replace("\r\n", "\n").replace('\r', "\n");
    let events = text
        .split("\n\n")
        .filter(|event| !event.trim().is_empty())
        .map(|event| {
            let fields = event
                .lines()
                .filter(|line| !line.is_empty())
                .map(|line| line.split_once(':').unwrap_or((line, "")));
            let fields =
                fields.map(|(name, value)| (name, value.strip_prefix(' ').unwrap_or(value)));
            let (data, others): (Vec<_>, Vec<_>) = fields.partition(|&(name, _)| name == "data");
            let heading: Vec<_> = others
                .iter()
                .map(|(name, value)| format!("{name}: {value}"))
                .collect();
            let data = data
                .iter()
                .map(|&(_, line)| line)
                .collect::<Vec<_>>()
                .join("\n");
            format!(
                "{}\n{}",
                heading.join(" · "),
                checked(&data, 0).unwrap_or(data)
            )
            .trim()
            .to_owned()
        });
    Ok(Rendering::Text(events.collect::<Vec<_>>().join("\n\n")))
}

pub(super) fn fits_graphql(payload: Payload<'_>) -> Fit {
    match payload.text {
        Some(text) if payload.starts_with(&['{', '[']) && text.contains("\"query\"") => {
            Fit::Specific
        }
        _ => fit_if(payload.media_type.essence == "application/graphql", false),
    }
}

/// A request, or a batch of them: each query with its real line breaks, then the other members.
pub(super) fn graphql(payload: Payload<'_>) -> Result<Rendering, Problem> {
    let (text, arena) = (payload.as_text()?, Arena::new());
    let not_graphql = || Problem::new("no GraphQL request", 0);
    let Ok(document) = afterwire_base::json::parse(text, &arena, limits::NESTING) else {
        return (payload.media_type.essence == "application/graphql")
            .then(|| Rendering::Text(text.to_owned()))
            .ok_or_else(not_graphql);
    };
    let request = |request: &Value<'_>| {
        let query = request
            .get("query")
            .text()
            .filter(|query| query.trim_end().ends_with('}'))?;
        let members = ["operationName", "variables", "extensions"];
        let is_known = request
            .members()
            .iter()
            .all(|member| member.is("query") || members.iter().any(|name| member.is(name)));
        let others = members
            .into_iter()
            .filter(|name| !request.get(name).is_null());
        let others: String = others
            .map(|name| {
                format!(
                    "\n\n# {name}\n{}",
                    indent(&afterwire_base::json::to_exact_string(request.get(name)))
                )
            })
            .collect();
        is_known.then(|| format!("{}{others}", query.trim()))
    };
    let requests = if let Value::Array(batch) = document {
        batch
    } else {
        core::slice::from_ref(&document)
    };
    let rendered: Option<Vec<_>> = requests.iter().map(request).collect();
    Ok(Rendering::Text(
        rendered.ok_or_else(not_graphql)?.join("\n\n"),
    ))
}

pub(super) fn fits_jwt(payload: Payload<'_>) -> Fit {
    fit_if(
        payload.media_type.has_syntax("jwt"),
        payload.text.is_some_and(|text| text.starts_with("eyJ")),
    )
}

/// The header and the claims of a signed token. Its signature is not checked.
pub(super) fn jwt(payload: Payload<'_>) -> Result<Rendering, Problem> {
    let json = |part: &str| {
        checked(
            str::from_utf8(&base64_simd::URL_SAFE_NO_PAD.decode_to_vec(part).ok()?).ok()?,
            0,
        )
        .ok()
    };
    let parts: Vec<_> = payload.as_text()?.trim().split('.').collect();
    let decoded = if let [header, claims, _signature] = parts[..] {
        json(header).zip(json(claims))
    } else {
        None
    };
    let (header, claims) = decoded.ok_or(Problem::new("no signed JSON Web Token", 0))?;
    Ok(Rendering::Json(indent(&format!(
        r#"{{"header":{header},"claims":{claims},"signature":"not verified"}}"#
    ))))
}
