//! What an entity must be like to be listed.

use afterwire_api::value::{Json, Name, Object};
use afterwire_base::prelude::*;

/// The members by which a filter may name an object in an array.
const NAMING_MEMBERS: [&str; 3] = ["id", "slug", "name"];

#[derive(Debug, Clone)]
pub enum Condition {
    /// The field equals each of the values as text, or is an array that holds each.
    Equals { field: Name, values: Vec<Name> },
    /// One of the fields has the term in it, whatever its case.
    Contains {
        fields: Vec<Name>,
        lowercase_term: String,
    },
}

impl Condition {
    pub fn search(fields: Vec<Name>, term: &str) -> Self {
        Self::Contains {
            fields,
            lowercase_term: term.to_lowercase(),
        }
    }

    pub fn is_met_by(&self, entity: &Object) -> bool {
        match self {
            Self::Equals { field, values } => entity
                .get(field)
                .is_some_and(|held| values.iter().all(|wanted| holds(held, wanted))),
            Self::Contains {
                fields,
                lowercase_term,
            } => {
                let values = fields.iter().filter_map(|field| entity.get(field));
                let mut texts = values.flat_map(Json::items).filter_map(Json::as_str);
                texts.any(|text| text.to_lowercase().contains(lowercase_term))
            }
        }
    }
}

/// `"a"`, `["a", "b"]` and `[{"slug": "a"}]` all hold `a`.
fn holds(value: &Json, wanted: &str) -> bool {
    let is_wanted = |value: &Json| value.to_text().is_some_and(|text| text == wanted);
    let is_named = |item: &Json| {
        NAMING_MEMBERS
            .iter()
            .filter_map(|name| item.get(name))
            .any(is_wanted)
    };
    match value.as_list() {
        Some(items) => items.iter().any(|item| is_wanted(item) || is_named(item)),
        None => is_wanted(value),
    }
}
