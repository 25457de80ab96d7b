//! The request that a call of a tool stands for.

use afterwire_api::value::{Json, Name, Set};
use afterwire_base::prelude::*;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Catalog, Exemplar, TARGET, Usage, query_argument};
use crate::standin::Incoming;
use crate::standin::modelled::endpoints::Endpoint;
use crate::standin::request_line::encoded;

const JSON: &str = "application/json";
const FORM: &str = "application/x-www-form-urlencoded";

/// What is escaped in a parameter of a path, so that it stays one segment.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

impl Catalog {
    /// The request for a call of the tool at `index`, or what is wrong with its arguments.
    pub fn request(&self, index: usize, arguments: &Json) -> Result<Incoming, String> {
        request(&self.tools.all[index], &self.usages[index], arguments)
    }

    /// The same for one of the [former tools](Self::former_tools), which had no envelope.
    pub fn former_request(
        &self,
        tool: &Endpoint,
        parts: &Set<usize>,
        arguments: &Json,
    ) -> Result<Incoming, String> {
        let names = parts
            .iter()
            .flat_map(|&part| self.usages[part].query_names.clone());
        let usage = Usage {
            query_names: names.collect(),
            ..Usage::default()
        };
        request(tool, &usage, arguments)
    }
}

fn request(tool: &Endpoint, usage: &Usage, arguments: &Json) -> Result<Incoming, String> {
    let exemplar = usage.exemplar.as_ref();
    let mut envelope = usage.envelope().cloned();
    let mut query = exemplar
        .map(|exemplar| exemplar.parameters.clone())
        .unwrap_or_default();
    for (argument, value) in arguments.members() {
        let in_query = usage
            .query_names
            .keys()
            .find(|name| query_argument(tool, name) == **argument);
        if let Some(name) = in_query {
            query.retain(|(known, _)| known != name);
            let values = spelled(value).ok_or_else(|| {
                format!("`{argument}` must be a scalar, an object, or an array of them")
            })?;
            query.extend(values.into_iter().map(|value| (name.clone(), value)));
        } else if let Some(envelope) = envelope
            .as_mut()
            .filter(|_| usage.inputs().any(|(name, _)| name == argument))
        {
            envelope.insert(argument.clone(), value.clone());
        } else if &**argument != "body"
            && !tool.parameter_names.iter().any(|name| **name == **argument)
        {
            return Err(format!("`{argument}` is no argument of this tool"));
        }
    }
    let query = Vec::from_iter(query.iter().map(|(name, value)| encoded(name, value)));
    let body = arguments.get("body").cloned().or(envelope.map(Json::from));
    let (content_type, body) = content(exemplar, body.as_ref());
    let target = exemplar.and_then(|exemplar| exemplar.target.as_deref());
    Ok(Incoming {
        method: tool.method.to_string(),
        target: format!("{}?{}", path(tool, arguments)?, query.join("&")),
        content_type: Some(content_type),
        headers: Vec::from_iter(target.map(|target| (TARGET.to_owned(), target.to_owned()))),
        has_credentials: true,
        body: body.into(),
        ..Incoming::default()
    })
}

/// The template with each placeholder replaced by its argument.
fn path(tool: &Endpoint, arguments: &Json) -> Result<String, String> {
    let mut path = String::new();
    let mut rest = tool.path_template.as_str();
    for name in &tool.parameter_names {
        let value = arguments
            .get(name)
            .and_then(Json::to_key)
            .filter(|value| !value.is_empty());
        let value =
            value.ok_or_else(|| format!("`{name}` is required, as a string or a number"))?;
        let Some((before, (_, after))) = rest
            .split_once('{')
            .and_then(|(before, open)| Some((before, open.split_once('}')?)))
        else {
            break;
        };
        path.push_str(before);
        path.extend(utf8_percent_encode(&value, ESCAPED));
        rest = after;
    }
    Ok(path + rest)
}

/// The values of a parameter, as a query or a form has them.
fn spelled(value: &Json) -> Option<Vec<Name>> {
    let spell = |item: &Json| match item {
        Json::Object(_) => Some(item.serialize().into()),
        Json::List(_) => None,
        _ => item.to_text().map(Name::from),
    };
    value.items().iter().map(spell).collect()
}

/// A body as the recorded one was sent: as a form, as text, or as JSON.
fn content(exemplar: Option<&Exemplar>, body: Option<&Json>) -> (String, String) {
    let recorded = exemplar
        .and_then(|exemplar| exemplar.content_type.as_deref())
        .unwrap_or(JSON);
    match body {
        None => (JSON.to_owned(), String::new()),
        Some(Json::Text(text)) if !recorded.contains("json") => {
            (recorded.to_owned(), text.to_string())
        }
        Some(fields @ Json::Object(_)) if recorded.starts_with(FORM) => {
            let pairs = fields.members().flat_map(|(name, value)| {
                let values = spelled(value).unwrap_or_else(|| vec![value.serialize().into()]);
                values.into_iter().map(|value| encoded(name, &value))
            });
            (FORM.to_owned(), Vec::from_iter(pairs).join("&"))
        }
        Some(value) if recorded.contains("json") => (recorded.to_owned(), value.serialize()),
        Some(value) => (JSON.to_owned(), value.serialize()),
    }
}
