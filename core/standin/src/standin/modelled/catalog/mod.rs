//! The application's endpoints as tools for an agent: one for each tool of the manifest.
//!
//! Arguments are path parameters, query names and `body`. Where an envelope names the operation, as those of
//! GraphQL and JSON-RPC do, the tool has the recorded one, and takes only what goes into it.

mod form;
mod request;

use afterwire_api::conventions::Request;
use afterwire_api::value::{Json, Map, Name, Object, Set};
use afterwire_api::words::snake_case;
use afterwire_base::prelude::*;
use afterwire_capture::exchange::Exchange;
use afterwire_capture::protocols::json_rpc::INPUT_MEMBERS;
use form::Form;
use serde_json::{Value, json};

use super::endpoints::{Endpoint, Endpoints};
use super::exchanges;
use crate::standin::Offer;
use crate::standin::request_line::{Purpose, RequestLine};

/// How many bodies of one tool its schema is made from.
const SAMPLES: usize = 20;
/// The parameters of a `GET` that say which operation it is of, or how that is carried.
const ENVELOPE_PARAMETERS: &[&str] = &[
    "query",
    "operationName",
    "extensions",
    "method",
    "jsonrpc",
    "id",
];
/// The member of a GraphQL envelope that has its arguments.
const VARIABLES: &str = "variables";
/// The request header that names an operation.
const TARGET: &str = "x-amz-target";

pub struct Catalog {
    pub tools: Endpoints,
    /// By tool.
    usages: Vec<Usage>,
}

/// What the recorded calls of one tool sent.
#[derive(Clone, Default)]
struct Usage {
    /// Each with whether its values are JSON, as those of tRPC's `input` are.
    query_names: Map<Name, bool>,
    body: Form,
    samples: usize,
    /// Whether some call made something, so that the members which all calls have may be needed.
    creates: bool,
    /// What its calls are for, by their looks.
    purpose: Option<Purpose>,
    /// Of the first call that succeeded, or else of the first.
    exemplar: Option<Exemplar>,
}

/// What a call of a tool takes over from a recorded one. It has none of that one's arguments.
#[derive(Clone)]
struct Exemplar {
    has_worked: bool,
    content_type: Option<String>,
    /// The body of a named operation, with its arguments emptied.
    envelope: Option<Object>,
    /// The same in the query.
    parameters: Vec<(Name, Name)>,
    target: Option<Name>,
}

impl Catalog {
    pub fn new(tools: Endpoints) -> Self {
        let usages = vec![Usage::default(); tools.all.len()];
        Self { tools, usages }
    }

    pub fn add(&mut self, ordinal: u64, exchange: &Exchange<'_>) {
        let (Some(index), Some(request)) = (
            self.tools.index_of(ordinal),
            exchanges::recorded_request(exchange),
        ) else {
            return;
        };
        let (tool, usage) = (&self.tools.all[index], &mut self.usages[index]);
        let status = exchange.status.unwrap_or(0) as u16;
        let has_worked = status < 400;
        for pair in request.query.iter() {
            let is_json = pair.value.starts_with('{') && Json::parse(&pair.value).is_some();
            *usage.query_names.entry(pair.name.clone()).or_default() |= is_json;
        }
        if usage
            .exemplar
            .as_ref()
            .is_none_or(|exemplar| has_worked && !exemplar.has_worked)
        {
            let content_type = exchange
                .request
                .as_ref()
                .and_then(|sent| sent.body.mime_type());
            usage.exemplar = Some(Exemplar::new(
                tool,
                &request,
                content_type.map(Cow::into_owned),
                has_worked,
            ));
            usage.purpose = Some(purpose(&request, status));
            (usage.body, usage.samples) = (Form::default(), 0);
        }
        if (has_worked || usage.samples == 0) && usage.samples < SAMPLES {
            request
                .body
                .value()
                .iter()
                .for_each(|body| usage.body.add(body));
            usage.samples += 1;
            usage.creates |= status == 201;
        }
    }

    /// What the calls of a tool are for, by their looks alone.
    pub fn purpose(&self, tool: usize) -> Purpose {
        self.usages[tool].purpose.unwrap_or(Purpose::Idle)
    }

    pub fn offer(&self, index: usize, is_read_only: bool) -> Offer {
        let (tool, usage) = (&self.tools.all[index], &self.usages[index]);
        let mut required = tool.parameter_names.clone();
        let mut properties = serde_json::Map::new();
        for name in &tool.parameter_names {
            properties.insert(name.clone(), json!({"type": ["string", "number"]}));
        }
        for (name, &is_json) in &usage.query_names {
            let schema = match is_json {
                true => json!({"type": ["object", "string"]}),
                false => {
                    json!({"type": ["string", "number", "boolean", "array"], "items": {"type": ["string", "number", "boolean"]}})
                }
            };
            properties.insert(query_argument(tool, name), schema);
        }
        if usage.envelope().is_some() {
            for (name, form) in usage.inputs() {
                properties.insert(name.to_string(), form.schema(false));
            }
            let description = "The whole request, in the place of the recorded one.";
            properties.insert(
                "body".to_owned(),
                json!({"type": "object", "description": description}),
            );
        } else if usage.body.count > 0 {
            properties.insert("body".to_owned(), usage.body.schema(usage.creates));
            required.extend((usage.body.count == usage.samples).then(|| "body".to_owned()));
        }
        let schema = [
            ("type", json!("object")),
            ("properties", Value::Object(properties)),
            ("required", json!(required)),
            ("additionalProperties", json!(false)),
        ];
        Offer {
            name: tool.name.to_string(),
            description: tool.label(),
            input_schema: schema
                .into_iter()
                .map(|(name, value)| (name.to_owned(), value))
                .collect(),
            is_read_only,
        }
    }

    /// The tools of the first release that have since been split: by their names, each with the tools that it became.
    ///
    /// It had one for all the methods of a JSON-RPC endpoint, and one for all the entity sets of OData.
    pub fn former_tools(&self, routes: &Endpoints) -> Map<Name, (Endpoint, Set<usize>)> {
        let listed: Set<&Name> = self.tools.all.iter().map(|tool| &tool.name).collect();
        let mut former: Map<Name, (Endpoint, Set<usize>)> = Map::default();
        let pairs = routes
            .records()
            .filter_map(|(ordinal, route)| Some((route, self.tools.index_of(ordinal)?)));
        for (route, tool) in Set::from_iter(pairs) {
            let route = &routes.all[route];
            let name = route
                .operation
                .as_deref()
                .map_or(route.name.clone(), |operation| {
                    without_operation(&route.name, operation)
                });
            if !listed.contains(&name) {
                let (_, tools) = former
                    .entry(name)
                    .or_insert_with(|| (route.clone(), Set::default()));
                tools.insert(tool);
            }
        }
        former
    }
}

/// `post_rpc` of `post_rpc_book_create`.
fn without_operation(name: &str, operation: &str) -> Name {
    let snake = snake_case(operation);
    let words = snake.split(|character: char| !character.is_ascii_alphanumeric());
    let suffix = String::from_iter(
        words
            .filter(|word| !word.is_empty())
            .map(|word| format!("_{word}")),
    );
    match name.rfind(&suffix) {
        Some(start) => [&name[..start], &name[start + suffix.len()..]]
            .concat()
            .into(),
        None => name.into(),
    }
}

/// The argument for a name in the query.
fn query_argument(tool: &Endpoint, name: &str) -> String {
    let is_taken = name == "body"
        || tool
            .parameter_names
            .iter()
            .any(|parameter| parameter == name);
    if is_taken {
        format!("query_{name}")
    } else {
        name.to_owned()
    }
}

fn is_input(member: &str) -> bool {
    member == VARIABLES || INPUT_MEMBERS.contains(&member)
}

fn purpose(request: &Request, status: u16) -> Purpose {
    let document = request
        .body
        .json()
        .and_then(|body| body.get("query")?.as_str());
    let is_query = |document: &str| document.starts_with('{') || document.starts_with("query");
    if document.map(str::trim_start).is_some_and(is_query) {
        return Purpose::Query;
    }
    let line = RequestLine::new(
        &request.method,
        &request.path,
        "",
        afterwire_api::Rules::Extended,
        &mut |text| text.into(),
    );
    // A write that failed is still of a tool that writes.
    line.purpose(if status < 400 { status } else { 200 })
}

impl Usage {
    fn envelope(&self) -> Option<&Object> {
        self.exemplar.as_ref()?.envelope.as_ref()
    }

    /// The members of the envelope that a caller gives.
    fn inputs(&self) -> impl Iterator<Item = (&Name, &Form)> {
        let members = self.body.members.iter();
        members.filter(|(name, _)| is_input(name) && self.envelope().is_some())
    }
}

impl Exemplar {
    fn new(
        tool: &Endpoint,
        request: &Request,
        content_type: Option<String>,
        has_worked: bool,
    ) -> Self {
        let target = request.header(TARGET).map(Name::from);
        let is_named = tool.operation.is_some() && target.is_none();
        let body = request
            .body
            .json()
            .and_then(Json::as_object)
            .filter(|_| is_named);
        let emptied = |(name, value): (&Name, &Json)| {
            let value = match value {
                Json::List(_) if is_input(name) => Vec::new().into(),
                Json::Object(_) if is_input(name) => Object::default().into(),
                other => other.clone(),
            };
            (name.clone(), value)
        };
        let is_of_envelope =
            |name: &str| name == "batch" || (is_named && ENVELOPE_PARAMETERS.contains(&name));
        let parameters = request
            .query
            .iter()
            .filter(|pair| is_of_envelope(&pair.name));
        let is_batch_of_trpc = afterwire_capture::protocols::trpc::is_trpc(request);
        let parameters = parameters.filter(|pair| &*pair.name != "batch" || is_batch_of_trpc);
        Self {
            has_worked,
            content_type,
            envelope: body.map(|members| members.iter().map(emptied).collect()),
            parameters: parameters
                .map(|pair| (pair.name.clone(), pair.value.clone()))
                .collect(),
            target,
        }
    }
}
