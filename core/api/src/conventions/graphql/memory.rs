//! What the recorded operations show of a schema: which fields exist, and which of them are calls of their own.

use alloc::rc::Rc;

use afterwire_base::prelude::*;

use super::document::{Document, Problem};
use super::envelope::Envelope;
use super::resolve::{self, Field, Operation};
use crate::conventions::{BODY, Call, Nature, PARENT, Protocol};
use crate::value::{Json, Map, Name, Object, Path, Selection, Set};
use crate::words;

pub(super) const TYPENAME: &str = "__typename";
/// The fields that identify an object to its nested calls, the best first.
const KEY_FIELDS: &[&str] = &["id", "_id", "uid", "uuid", "documentId", "nodeId"];
/// The members by which an object shows that it is a page of a list.
const CONNECTION_MEMBERS: &[&str] = &[
    "edges",
    "nodes",
    "items",
    "pageInfo",
    "totalCount",
    "aggregate",
];
/// How many documents are kept, parsed or persisted. Clients can send any number.
const DOCUMENTS: usize = 1000;

#[derive(Default)]
pub(in crate::conventions) struct Memory {
    endpoints: Set<Name>,
    /// The texts of persisted documents, by their hashes or ids.
    pub persisted: Map<Name, Name>,
    /// The recorded documents, by their texts.
    parsed: Map<Name, Rc<Document>>,
    /// The name of each field that was answered, on any type.
    seen_fields: Set<Name>,
    /// Each `__typename` that was answered.
    concrete_types: Set<Name>,
    /// Each type condition that an object did not meet, with the type of that object.
    unmet_conditions: Set<(Name, Name)>,
    /// The `__typename` of the objects that the fields of each name gave, unless they gave several.
    types_by_field: Map<Name, Option<Name>>,
    /// By the name of a nested field that is a call: the objects that it was seen on.
    nested_calls: Map<Name, Vec<Owner>>,
    /// What a response without errors has as its `errors`. Most servers leave that out, and some send null or `[]`.
    pub(super) no_errors: Option<Json>,
}

/// What is known of an object's type at the time when it is observed.
#[derive(PartialEq)]
struct Owner {
    typename: Option<Name>,
    /// The field that gave the object.
    field: Name,
}

impl Memory {
    pub(super) fn is_endpoint(&self, path: &str) -> bool {
        self.endpoints.contains(path)
    }

    pub(super) fn has_seen(&self, field: &str) -> bool {
        field == TYPENAME || self.seen_fields.contains(field)
    }

    /// Remembers a document that comes with its hash, as Apollo Client sends it once the hash alone has failed.
    pub(super) fn persist(&mut self, envelope: &Envelope) {
        let (Some(id), Some(document)) = (&envelope.document_id, &envelope.document) else {
            return;
        };
        if self.persisted.len() < DOCUMENTS && Document::parse(document).is_ok() {
            self.persisted.entry(id.clone()).or_insert(document.clone());
        }
    }

    pub(super) fn resolve(&self, envelope: &Envelope) -> Result<Operation, Problem> {
        let text = self.document_text(envelope)?;
        match self.parsed.get(text) {
            Some(document) => resolve::resolve(document, envelope),
            None => resolve::resolve(&Document::parse(text)?, envelope),
        }
    }

    fn document_text<'t>(&'t self, envelope: &'t Envelope) -> Result<&'t Name, Problem> {
        let persisted = || self.persisted.get(envelope.document_id.as_ref()?);
        envelope
            .document
            .as_ref()
            .or_else(persisted)
            .ok_or_else(|| Problem {
                code: Some("PERSISTED_QUERY_NOT_FOUND"),
                status: 200,
                ..Problem::new("PersistedQueryNotFound")
            })
    }

    pub(super) fn observe(&mut self, path: &Name, envelope: &Envelope, reply: &Json) {
        self.endpoints.insert(path.clone());
        self.persist(envelope);
        let Some(data) = reply.get("data").filter(|data| !data.is_null()) else {
            return;
        };
        if reply.get("errors").is_none_or(Json::is_blank) {
            self.no_errors = reply.get("errors").cloned();
        }
        self.recover_document(envelope, data);
        if let Ok(text) = self.document_text(envelope).cloned()
            && self.parsed.len() < DOCUMENTS
            && !self.parsed.contains_key(&text)
            && let Ok(document) = Document::parse(&text)
        {
            self.parsed.insert(text, Rc::new(document));
        }
        let Ok(operation) = self.resolve(envelope) else {
            return;
        };
        for field in &operation.fields {
            let value = data.get(&field.key).unwrap_or(&Json::Null);
            self.observe_field(field, value, is_introspection(field));
        }
    }

    /// Where a capture has only the hash of a query, the response still shows its fields. The variables are taken for the
    /// arguments of the first.
    fn recover_document(&mut self, envelope: &Envelope, data: &Json) {
        let Some(id) = envelope
            .document_id
            .as_ref()
            .filter(|_| envelope.document.is_none())
        else {
            return;
        };
        let recovered =
            super::recover::document(envelope, data, self.persisted.get(id).map(|text| &**text));
        self.persisted
            .extend(recovered.map(|text| (id.clone(), text.into())));
    }

    fn observe_field(&mut self, field: &Field, value: &Json, is_in_introspection: bool) {
        self.seen_fields.insert(field.name.clone());
        if value.is_blank() {
            // The application took the selection, so its fields exist even though nothing shows them.
            field
                .children
                .iter()
                .for_each(|child| self.observe_field(child, &Json::Null, is_in_introspection));
        }
        for object in value
            .items()
            .iter()
            .filter(|item| item.as_object().is_some())
        {
            let typename = typename(field, object);
            if let Some(typename) = &typename {
                self.concrete_types.insert(typename.clone());
                let known = self
                    .types_by_field
                    .entry(field.name.clone())
                    .or_insert(Some(typename.clone()));
                known.take_if(|known| known != typename);
            }
            for child in &field.children {
                let Some(member) = object.get(&child.key) else {
                    // It is of another type than this object, and the application took it.
                    self.observe_field(child, &Json::Null, is_in_introspection);
                    self.unmet_conditions
                        .extend(child.condition.clone().zip(typename.clone()));
                    continue;
                };
                self.observe_field(child, member, is_in_introspection);
                if is_call(child) && !is_in_introspection {
                    let owner = Owner {
                        typename: typename.clone(),
                        field: field.name.clone(),
                    };
                    let owners = self.nested_calls.entry(child.name.clone()).or_default();
                    if !owners.contains(&owner) {
                        owners.push(owner);
                    }
                }
            }
        }
    }

    /// The type of an object that `field` gave. Without any `__typename` to go by, `books` gives a `Book`.
    pub(super) fn type_name(&self, typename: Option<&Name>, field: &str) -> Name {
        let usual = self.types_by_field.get(field).and_then(Option::as_ref);
        typename.or(usual).cloned().unwrap_or_else(|| {
            let noun = words::singular(field);
            let mut characters = noun.chars();
            let capital = characters.next().into_iter().flat_map(char::to_uppercase);
            capital.chain(characters).collect::<String>().into()
        })
    }

    /// Whether an object of that type has a field that is selected under `condition`. An interface is taken to hold.
    pub(super) fn is_selected_on(&self, field: &Field, typename: Option<&Name>) -> bool {
        match (&field.condition, typename) {
            (Some(condition), Some(typename)) if condition != typename => {
                let pair = (condition.clone(), typename.clone());
                !self.concrete_types.contains(condition) && !self.unmet_conditions.contains(&pair)
            }
            _ => true,
        }
    }

    /// The name of the call that gives a nested field, if one does: `Author.books`.
    pub(super) fn nested_call(&self, field: &str, owner_type: &str) -> Option<String> {
        // An application's own field may be called `fields` too.
        if owner_type.starts_with("__") {
            return None;
        }
        let owners = self.nested_calls.get(field)?;
        let types: Set<Name> = owners
            .iter()
            .map(|owner| self.type_name(owner.typename.as_ref(), &owner.field))
            .collect();
        // A made-up name may be a second one for the same type.
        let may_be_only = types.len() == 1
            && !(self.concrete_types.contains(owner_type)
                && self.concrete_types.contains(&types[0]));
        let owner_type = types
            .get(owner_type)
            .or(types.first().filter(|_| may_be_only))?;
        Some(format!("{owner_type}.{field}"))
    }

    /// The call of one field. `parent` identifies its object, if it is nested in one that has an identity.
    pub(super) fn call(
        &self,
        endpoint: &str,
        name: &str,
        field: &Field,
        parent: Option<Json>,
    ) -> Call {
        let mut selection = Selection::usual();
        selection.add("data".into(), self.selection(field));
        let mut call = Call::procedure(Protocol::GraphQl, endpoint, name, None);
        let mut arguments = field.arguments.clone();
        if is_introspection(field) {
            add_nested_arguments(field, &mut arguments);
        }
        call.arguments = Path::new([BODY]).put(&call.arguments, Some(arguments.into()));
        call.arguments = Path::new([PARENT]).put(&call.arguments, parent);
        call.nature = if name.starts_with("Mutation.") {
            Nature::Write
        } else {
            Nature::Read
        };
        call.selection = Some(Rc::new(selection));
        call
    }

    /// What a call must give of a field's value. Nested calls give their own.
    fn selection(&self, field: &Field) -> Selection {
        if field.children.is_empty() {
            return Selection::usual();
        }
        let owner_type = self.type_name(None, &field.name);
        let mut selection = Selection::nothing();
        for child in &field.children {
            if self.nested_call(&child.name, &owner_type).is_none() {
                selection.add(child.name.clone(), self.selection(child));
            }
        }
        selection
    }
}

/// Whether a root field asks about the schema, as `__schema` and `__type` do. All that is under it is one call.
fn is_introspection(field: &Field) -> bool {
    field.name.starts_with("__")
}

/// Adds the arguments of all fields under one, named like `fields.includeDeprecated`.
fn add_nested_arguments(field: &Field, arguments: &mut Object) {
    for child in &field.children {
        for (name, value) in &child.arguments {
            arguments.insert(format!("{}.{name}", child.name).into(), value.clone());
        }
        add_nested_arguments(child, arguments);
    }
}

/// Whether a nested field is a question of its own, and not a stored value.
fn is_call(field: &Field) -> bool {
    let selects = |names: &[&str]| {
        field
            .children
            .iter()
            .any(|child| names.contains(&&*child.name))
    };
    let is_connection = selects(CONNECTION_MEMBERS) && !selects(KEY_FIELDS);
    !field.children.is_empty() && (!field.arguments.is_empty() || is_connection)
}

/// The `__typename` in a response's object, under whichever key it was selected.
pub(super) fn typename(field: &Field, object: &Json) -> Option<Name> {
    let selected = field
        .children
        .iter()
        .find(|child| &*child.name == TYPENAME)?;
    object.get(&selected.key)?.to_key()
}

/// The identity of an object whose members have their fields' names.
pub(super) fn key_of(object: &Json) -> Option<Json> {
    KEY_FIELDS
        .iter()
        .find_map(|name| object.get(name).filter(|key| key.to_key().is_some()))
        .cloned()
}

/// The fields that may identify an object, which a nested call needs whether or not they are selected.
pub(super) fn key_fields() -> impl Iterator<Item = Name> {
    KEY_FIELDS.iter().map(|&name| name.into())
}
