//! Answers an operation with calls to an application.

use alloc::rc::Rc;

use afterwire_base::prelude::*;

use super::memory::{self, Memory, TYPENAME};
use super::resolve::{Field, Operation};
use super::split::NO_DATA;
use crate::conventions::{Answered, Application, Refusal, Response};
use crate::value::{Json, Name, Object, Path, Selection};

/// How many calls one operation may lead to. Each level of nested connections multiplies them.
const CALLS: usize = 10_000;
/// Relay's payloads repeat this member of their input.
const MUTATION_ID: &str = "clientMutationId";

pub(super) fn execute(
    endpoint: &str,
    operation: &Operation,
    memory: &Memory,
    application: &mut dyn Application,
) -> Result<Answered, Refusal> {
    operation
        .fields
        .iter()
        .try_for_each(|field| check_seen(field, memory))?;
    let mut executor = Executor {
        endpoint,
        memory,
        application,
        call_count: 0,
        response: Response::json(200, Json::Null),
        reply: Object::default(),
        errors: Vec::new(),
        doubts: Vec::new(),
    };
    let root_type = operation.kind.root_type();
    let mut data = Object::default();
    for field in &operation.fields {
        let value = match &*field.name {
            TYPENAME => Some(root_type.into()),
            name => executor.call(
                &format!("{root_type}.{name}"),
                field,
                None,
                &Path::new(["data", &field.key]),
            )?,
        };
        data.extend(value.map(|value| (field.key.clone(), value)));
    }

    let Executor {
        mut reply,
        errors,
        response,
        doubts,
        ..
    } = executor;
    if reply.shift_remove(NO_DATA).is_some() {
        reply.shift_insert(0, "data".into(), Json::Null);
    } else if !data.is_empty() || errors.is_empty() {
        reply.shift_insert(0, "data".into(), data.into());
    }
    if !errors.is_empty() {
        reply.shift_insert(0, "errors".into(), errors.into());
    } else if let Some(no_errors) = &memory.no_errors {
        reply.insert("errors".into(), no_errors.clone());
    }
    let response = response.with_body(reply.into());
    Ok(Answered { response, doubts })
}

/// A field that no recording has may or may not be in the schema, so neither data nor an error would be honest.
fn check_seen(field: &Field, memory: &Memory) -> Result<(), Refusal> {
    if !memory.has_seen(&field.name) {
        return Err(Refusal::new(
            "unknown-field",
            format!("no recording selects the field `{}`", field.name),
        ));
    }
    field
        .children
        .iter()
        .try_for_each(|child| check_seen(child, memory))
}

struct Executor<'e> {
    endpoint: &'e str,
    memory: &'e Memory,
    application: &'e mut dyn Application,
    call_count: usize,
    /// The status and the headers of the last call.
    response: Response,
    /// What the calls gave beside data and errors.
    reply: Object,
    errors: Vec<Json>,
    doubts: Vec<Path>,
}

/// A value inside a call's result, and where it goes in the response.
#[derive(Clone)]
struct Place<'p> {
    in_result: Path,
    in_response: Path,
    /// Those of the call, as places in its result.
    doubts: &'p [Path],
}

impl Place<'_> {
    fn then(&self, in_result: &Name, in_response: &Name) -> Self {
        Self {
            in_result: self.in_result.then(in_result.clone()),
            in_response: self.in_response.then(in_response.clone()),
            doubts: self.doubts,
        }
    }
}

impl Executor<'_> {
    /// The value of a field that is a call. `None` if the call failed before it had any.
    fn call(
        &mut self,
        name: &str,
        field: &Field,
        parent: Option<Json>,
        in_response: &Path,
    ) -> Result<Option<Json>, Refusal> {
        self.call_count += 1;
        if self.call_count > CALLS {
            return Err(Refusal::new(
                "too-large",
                format!("the operation would resolve more than {CALLS} nested lists"),
            ));
        }
        let mut call = self.memory.call(self.endpoint, name, field, parent);
        if let Some(data) = call
            .selection
            .as_mut()
            .and_then(|selection| Rc::make_mut(selection).named.get_mut("data"))
        {
            ask_for_identities(Rc::make_mut(data));
        }
        let Answered { response, doubts } = self.application.call(call)?;
        let result = response.body.json().cloned().unwrap_or_default();
        self.response = response;
        for (name, value) in result.members() {
            match &**name {
                "data" => {}
                "errors" => self.errors.extend(
                    value
                        .items()
                        .iter()
                        .map(|error| placed(error, field, in_response)),
                ),
                _ => drop(self.reply.insert(name.clone(), value.clone())),
            }
        }
        if doubts.iter().any(|doubt| doubt.first() != "data") {
            self.doubts.push(in_response.clone());
        }
        let place = Place {
            in_result: Path::new(["data"]),
            in_response: in_response.clone(),
            doubts: &doubts,
        };
        result
            .get("data")
            .map(|value| self.complete(field, value, &place))
            .transpose()
    }

    /// What is selected of a field's value.
    fn complete(
        &mut self,
        field: &Field,
        value: &Json,
        place: &Place<'_>,
    ) -> Result<Json, Refusal> {
        let is_leaf = field.children.is_empty() || value.is_scalar();
        let is_doubted = |doubt: &Path| {
            *doubt == place.in_result || is_leaf && doubt.starts_with(&place.in_result)
        };
        if place.doubts.iter().any(is_doubted) {
            self.doubts.push(place.in_response.clone());
        }
        if is_leaf {
            return Ok(value.clone());
        }
        let Some(items) = value.as_list() else {
            return self.complete_object(field, value, place);
        };
        let mut completed = Vec::new();
        for (index, item) in items.iter().enumerate() {
            let step = Name::from(index.to_string());
            completed.push(self.complete(field, item, &place.then(&step, &step))?);
        }
        Ok(completed.into())
    }

    fn complete_object(
        &mut self,
        field: &Field,
        object: &Json,
        place: &Place<'_>,
    ) -> Result<Json, Refusal> {
        let typename = object.get(TYPENAME).and_then(Json::to_key);
        let owner_type = self.memory.type_name(typename.as_ref(), &field.name);
        let mut members = Object::default();
        for child in field
            .children
            .iter()
            .filter(|child| self.memory.is_selected_on(child, typename.as_ref()))
        {
            let place = place.then(&child.name, &child.key);
            let value = if let Some(name) = self.memory.nested_call(&child.name, &owner_type) {
                self.call(&name, child, memory::key_of(object), &place.in_response)?
                    .unwrap_or_default()
            } else if &*child.name == MUTATION_ID {
                let sent = field
                    .arguments
                    .values()
                    .find_map(|input| input.get(MUTATION_ID));
                sent.cloned().unwrap_or_default()
            } else if let Some(member) = object.get(&child.name) {
                self.complete(child, member, &place)?
            } else {
                self.doubts.push(place.in_response);
                if &*child.name == TYPENAME {
                    owner_type.clone().into()
                } else {
                    Json::Null
                }
            };
            members.insert(child.key.clone(), value);
        }
        Ok(members.into())
    }
}

/// Type conditions and nested calls need these of each object. Those that are not selected never reach the response.
fn ask_for_identities(selection: &mut Selection) {
    if selection.has_usual {
        return;
    }
    for inner in selection.named.values_mut() {
        ask_for_identities(Rc::make_mut(inner));
    }
    for name in memory::key_fields().chain([TYPENAME.into()]) {
        selection
            .named
            .entry(name)
            .or_insert_with(|| Rc::new(Selection::usual()));
    }
}

/// An error with the places that [`split`](super::split) marked filled in.
fn placed(error: &Json, field: &Field, in_response: &Path) -> Json {
    let steps = in_response.0.iter().skip(1);
    let path: Json = steps.map(|step| Json::from(0).retyped(step)).collect();
    let members = error.members().map(|(name, value)| match (&**name, value) {
        ("locations", Json::Bool(true)) => (name.clone(), field.location.to_json()),
        ("path", Json::Bool(true)) => (name.clone(), path.clone()),
        _ => (name.clone(), value.clone()),
    });
    Object::from_iter(members).into()
}
