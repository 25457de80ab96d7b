//! Writes a document for a persisted query whose text no recording has.
//!
//! With `{"id": 7}` and the response `{"book": {"title": "Dune"}}` it is `query ($id: Any) { book(id: $id) { title } }`.

use afterwire_base::prelude::*;

use super::envelope::Envelope;
use crate::value::{Json, Map, Name};

/// Marks a document as written here, so that a later response may widen it.
const MARK: &str = "# recovered ";
/// An operation whose name starts with one of these is taken for a mutation.
const WRITING_VERBS: &[&str] = &[
    "create", "add", "insert", "update", "edit", "set", "save", "delete", "remove",
];

/// The document that gives `data`. `None` if `known` is a real one, or the response has names that no document could.
pub(super) fn document(envelope: &Envelope, data: &Json, known: Option<&str>) -> Option<String> {
    let mut shape = Shape::default();
    shape.add(&Json::object([
        ("variables", flat(&envelope.variables)),
        ("data", data.clone()),
    ]));
    if let Some(known) = known {
        let earlier = known.strip_prefix(MARK)?.lines().next()?;
        shape.add(&Json::parse(earlier)?);
    }
    if !shape.has_only_names() {
        return None;
    }
    let variables = shape.0.get("variables")?.0.keys();
    let declarations = parenthesized(variables.clone().map(|name| format!("${name}: Any")));
    let mut arguments = parenthesized(variables.map(|name| format!("{name}: ${name}")));
    let roots = &shape.0.get("data")?.0;
    let mut fields = String::new();
    for (name, inner) in roots {
        fields += &format!(
            "{name}{}{} ",
            core::mem::take(&mut arguments),
            inner.selection_text()
        );
    }
    let writes = roots
        .keys()
        .any(|name| WRITING_VERBS.iter().any(|verb| name.starts_with(verb)));
    let keyword = if writes { "mutation" } else { "query" };
    let name = envelope
        .operation_name
        .as_deref()
        .filter(|name| is_name(name))
        .unwrap_or_default();
    Some(format!(
        "{MARK}{}\n{keyword} {name}{declarations} {{ {fields}}}",
        shape.to_json().serialize()
    ))
}

/// The names in some values, at every depth.
#[derive(Default)]
struct Shape(Map<Name, Shape>);

impl Shape {
    fn add(&mut self, value: &Json) {
        for (name, member) in value.items().iter().flat_map(Json::members) {
            self.0.entry(name.clone()).or_default().add(member);
        }
    }

    fn has_only_names(&self) -> bool {
        self.0
            .iter()
            .all(|(name, inner)| is_name(name) && inner.has_only_names())
    }

    fn to_json(&self) -> Json {
        Json::object(
            self.0
                .iter()
                .map(|(name, inner)| (&**name, inner.to_json())),
        )
    }

    fn selection_text(&self) -> String {
        if self.0.is_empty() {
            return String::new();
        }
        let fields: Vec<String> = self
            .0
            .iter()
            .map(|(name, inner)| format!("{name}{}", inner.selection_text()))
            .collect();
        format!(" {{ {} }}", fields.join(" "))
    }
}

/// An object with the same names and no values.
fn flat(object: &Json) -> Json {
    Json::object(object.members().map(|(name, _)| (&**name, Json::Null)))
}

fn parenthesized(items: impl Iterator<Item = String>) -> String {
    let text = Vec::from_iter(items).join(", ");
    if text.is_empty() {
        text
    } else {
        format!("({text})")
    }
}

fn is_name(text: &str) -> bool {
    !text.starts_with(|first: char| first.is_ascii_digit())
        && !text.is_empty()
        && text
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || character == '_')
}
