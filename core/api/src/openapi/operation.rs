//! What the samples of one path and method have shown.

use alloc::collections::{BTreeMap, BTreeSet};

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Number, Value};
use afterwire_capture::bodies;
use afterwire_capture::exchange::{Body, Content, Exchange, Line};
use afterwire_capture::layers::MediaType;
use serde_json::{Map, json};

use super::security::{self, Scheme};
use super::shape::{Components, Sampling, Shape, is_data};
use crate::calls::{essence, is_json, json};
use crate::{Tool, words};

/// The shape of the bodies of each media type.
type Contents = BTreeMap<String, Shape>;

pub(super) struct Operation<'m> {
    pub tools: &'m [Tool<'m>],
    /// Each set of credentials that a call carried.
    pub security: BTreeSet<BTreeSet<Scheme>>,
    query: BTreeMap<String, Values>,
    request: Contents,
    is_body_optional: bool,
    responses: BTreeMap<Option<u64>, Contents>,
}

/// The values of a parameter. Each is text, and is taken for a number or a boolean only if all can be.
#[derive(Default)]
struct Values {
    typed: Shape,
    as_text: Shape,
    has_text: bool,
    repeats: bool,
}

impl Values {
    fn add(&mut self, text: &str, sampling: &mut Sampling) -> Result<()> {
        let is_number = text.len() < 19
            && text.trim() == text
            && serde_json::from_str::<serde_json::Number>(text).is_ok();
        match text {
            "true" | "false" => self.typed.add(Value::Bool(text == "true"), sampling)?,
            _ if is_number => self
                .typed
                .add(Value::Number(Number::json(text)), sampling)?,
            _ => self.has_text = true,
        }
        self.as_text.add(text.into(), sampling)
    }

    fn schema(&self, components: &Components) -> serde_json::Value {
        let one = components.schema(if self.has_text {
            &self.as_text
        } else {
            &self.typed
        });
        if self.repeats {
            json!({"type": "array", "items": one})
        } else {
            one
        }
    }
}

impl<'m> Operation<'m> {
    pub fn new(tools: &'m [Tool<'m>]) -> Self {
        let (security, query, request, responses) = Default::default();
        Self {
            tools,
            security,
            query,
            request,
            is_body_optional: false,
            responses,
        }
    }

    pub fn add(
        &mut self,
        exchange: &Exchange<'_>,
        arena: &Arena,
        sampling: &mut Sampling,
    ) -> Result<()> {
        let (Some(request), Some(line)) = (
            &exchange.request,
            exchange.url.as_deref().and_then(Line::of),
        ) else {
            return Ok(());
        };
        self.security.insert(security::of(request, &line));
        // A word without `=` is as likely a value as a name.
        let bare: BTreeSet<_> = line
            .query
            .split('&')
            .filter(|word| !word.contains('='))
            .collect();
        let mut seen = BTreeSet::new();
        for (name, value) in line
            .parameters()
            .filter(|(name, _)| !name.is_empty() && !is_data(name) && !bare.contains(&**name))
        {
            if !self.query.contains_key(&*name) {
                sampling.budget.charge(name.len() + 1024)?;
            }
            let values = self.query.entry(name.to_string()).or_default();
            values.repeats |= !seen.insert(name);
            values.add(&value, sampling)?;
        }
        self.is_body_optional |= !add_body(&mut self.request, request.body, arena, sampling)?;
        let contents = self
            .responses
            .entry(exchange.status.filter(|status| (100..600).contains(status)))
            .or_default();
        exchange
            .response
            .iter()
            .try_for_each(|response| add_body(contents, response.body, arena, sampling).map(drop))
    }

    /// The template, with the braces of literal segments escaped.
    pub fn path(&self) -> String {
        let tool = &self.tools[0];
        let segments = tool
            .path_template
            .split('/')
            .skip(1)
            .enumerate()
            .map(
                |(index, segment)| match tool.params.iter().any(|own| own.index == index) {
                    true => format!("/{segment}"),
                    false => format!("/{}", segment.replace('{', "%7B").replace('}', "%7D")),
                },
            );
        segments.collect()
    }

    pub fn note_types(&self, components: &mut Components) {
        let mut literals = self.tools[0]
            .path_template
            .rsplit('/')
            .filter(|segment| !segment.starts_with('{') && words::names_a_kind(segment));
        let kind = words::singular(
            literals
                .next()
                .unwrap_or_default()
                .split('.')
                .next()
                .unwrap_or_default(),
        );
        for (status, contents) in &self.responses {
            contents.values().for_each(|shape| {
                components.note(shape, if *status >= Some(400) { "error" } else { &kind })
            });
        }
        self.request
            .values()
            .for_each(|shape| components.note(shape, &format!("{kind}_input")));
    }

    pub fn describe(
        &self,
        components: &Components,
        sampling: &mut Sampling,
    ) -> Result<serde_json::Value> {
        let (tool, mut parameters) = (&self.tools[0], Vec::new());
        for (position, parameter) in tool.params.iter().enumerate() {
            let mut values = Values::default();
            self.tools
                .iter()
                .flat_map(|tool| &tool.params[position].observed_values)
                .try_for_each(|value| values.add(value, sampling))?;
            parameters.push(json!({"name": parameter.name, "in": "path", "required": true, "schema": values.schema(components)}));
        }
        parameters.extend(
            self.query.iter().map(
                |(name, values)| json!({"name": name, "in": "query", "schema": values.schema(components)}),
            ),
        );
        let content = |contents: &Contents| -> Map<_, _> {
            contents
                .iter()
                .map(|(essence, shape)| {
                    (essence.clone(), json!({"schema": components.schema(shape)}))
                })
                .collect()
        };
        let responses = self.responses.iter().map(|(status, contents)| {
            let mut response =
                json!({"description": if status.is_some() { "Recorded" } else { "No status was recorded" }});
            if !contents.is_empty() {
                response["content"] = content(contents).into();
            }
            (status.map_or_else(|| "default".to_owned(), |status| status.to_string()), response)
        });
        let requirement = |schemes: &BTreeSet<Scheme>| {
            schemes
                .iter()
                .map(|scheme| (scheme.name(), json!([])))
                .collect::<serde_json::Value>()
        };
        let operations: Vec<_> = self
            .tools
            .iter()
            .filter_map(|tool| tool.operation.as_ref())
            .collect();
        let members = [
            ("operationId", Some(json!(tool.name))),
            ("parameters", (!parameters.is_empty()).then(|| json!(parameters))),
            (
                "requestBody",
                (!self.request.is_empty())
                    .then(|| json!({"required": !self.is_body_optional, "content": content(&self.request)})),
            ),
            ("responses", Some(responses.collect())),
            (
                "security",
                self.security
                    .iter()
                    .any(|schemes| !schemes.is_empty())
                    .then(|| self.security.iter().map(requirement).collect()),
            ),
            ("x-operations", (!operations.is_empty()).then(|| json!(operations))),
        ];
        Ok(members
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .collect())
    }
}

/// Adds a body under its media type, and says whether there was one.
fn add_body(
    contents: &mut Contents,
    body: Body<'_>,
    arena: &Arena,
    sampling: &mut Sampling,
) -> Result<bool> {
    let has_fields = body.parameters().iter().next().is_some();
    let Some(essence) = essence(body).filter(|_| body.byte_count() != Some(0) || has_fields) else {
        return Ok(false);
    };
    let sample = match &*essence {
        "application/x-www-form-urlencoded" | "multipart/form-data" => {
            json(body, arena).or_else(|| form(body, arena))
        }
        own if is_json(own) || own == "text/json" => json(body, arena),
        own if own.starts_with("text/") => Some("".into()),
        _ => Some(Value::Bytes(&[])),
    };
    let shape = contents.entry(essence).or_default();
    match sample {
        Some(sample) => shape.add(sample, sampling)?,
        // A body that the capture lacks contradicts nothing. One that cannot be read might.
        None => shape.is_open |= !matches!(body.content(), Content::Unknown),
    }
    Ok(true)
}

/// A form as an object: a string for a field, bytes for a file, and an array for a name that repeats.
fn form<'a>(body: Body<'_>, arena: &'a Arena) -> Option<Value<'a>> {
    let media_type = MediaType::parse(&body.mime_type()?);
    let parsed = match body.decode().content {
        Content::Bytes(bytes) => bodies::form_fields(&bytes, &media_type),
        Content::Text(text) => bodies::form_fields(text.as_bytes(), &media_type),
        _ => Vec::new(),
    };
    let listed = body
        .stored
        .holder
        .get("params")
        .items()
        .iter()
        .filter_map(|field| {
            let value = field
                .member("fileName")
                .is_none()
                .then(|| field.get("value").text().unwrap_or_default().into_owned());
            Some((field.get("name").text()?.into_owned(), value))
        });
    let mut fields = BTreeMap::<String, Vec<Value<'a>>>::new();
    for (name, value) in if parsed.is_empty() {
        listed.collect()
    } else {
        parsed
    } {
        fields
            .entry(name)
            .or_default()
            .push(value.map_or(Value::Bytes(&[]), |text| Value::string(arena, &text)));
    }
    let members = fields.iter().map(|(name, values)| {
        Member::new(
            arena.alloc_str(name),
            if let [only] = values[..] {
                only
            } else {
                Value::array(arena, values.iter().copied())
            },
        )
    });
    (!fields.is_empty()).then(|| Value::object(arena, members))
}
