//! Makes the schemas of tools such as model providers accept.
//!
//! They refuse a whole catalog for one property named `page[size]`, or one array without `items`. So such an
//! argument is listed as `page_size`, and is taken under both names.

use afterwire_api::value::Map;
use afterwire_api::words::UniqueNames;
use afterwire_base::prelude::*;
use serde_json::{Map as Members, Value, json};

use super::Offer;

const LONGEST_NAME: usize = 64;

/// For each tool that has any: the arguments that are listed under other names, by those.
#[derive(Default)]
pub struct Renamings(Map<String, Map<String, String>>);

impl Renamings {
    pub fn new(offers: &[Offer]) -> Self {
        let by_tool = offers
            .iter()
            .map(|offer| (offer.name.clone(), renamings(offer)));
        Self(by_tool.filter(|(_, renamed)| !renamed.is_empty()).collect())
    }

    /// A tool's arguments, a JSON object, under the names that its engine knows.
    pub fn restore<'a>(&self, tool: &str, arguments: &'a str) -> Cow<'a, str> {
        let Some(renamed) = self.0.get(tool) else {
            return arguments.into();
        };
        let Ok(members) =
            serde_json::from_str::<Map<String, afterwire_api::value::Json>>(arguments)
        else {
            return arguments.into();
        };
        let restored = members
            .iter()
            .map(|(name, value)| (renamed.get(name).unwrap_or(name), value));
        afterwire_base::json::serialize(&Map::from_iter(restored)).into()
    }
}

fn is_portable_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_.-".contains(character)
}

fn is_portable(name: &str) -> bool {
    (1..=LONGEST_NAME).contains(&name.len()) && name.chars().all(is_portable_character)
}

fn renamings(offer: &Offer) -> Map<String, String> {
    let properties = offer
        .input_schema
        .get("properties")
        .and_then(Value::as_object);
    let names = properties.into_iter().flat_map(Members::keys);
    let (kept, changed): (Vec<_>, Vec<_>) = names.partition(|name| is_portable(name));
    let mut taken = UniqueNames::default();
    let mut renamed = Map::default();
    for name in changed {
        let runs = name.split(|character| !is_portable_character(character));
        let wanted = Vec::from_iter(runs.filter(|run| !run.is_empty())).join("_");
        let wanted = Some(wanted.trim_matches('_')).filter(|wanted| !wanted.is_empty());
        let candidates =
            core::iter::repeat_with(|| taken.unique(wanted.unwrap_or("parameter"), LONGEST_NAME));
        let listed = candidates
            .into_iter()
            .find(|candidate| !kept.contains(&candidate));
        renamed.extend(listed.map(|listed| (listed, name.clone())));
    }
    renamed
}

/// A tool as it is listed.
pub fn listed(mut offer: Offer) -> Offer {
    let renamed = renamings(&offer);
    let schema = &mut offer.input_schema;
    for (listed, name) in renamed {
        if let Some(properties) = schema.get_mut("properties").and_then(Value::as_object_mut) {
            let mut property = properties.remove(&name).unwrap_or(json!({}));
            property["description"] = format!("Sent as `{name}`.").into();
            properties.insert(listed.clone(), property);
        }
        let required = schema.get_mut("required").and_then(Value::as_array_mut);
        for entry in required
            .into_iter()
            .flatten()
            .filter(|entry| **entry == *name)
        {
            *entry = listed.as_str().into();
        }
    }
    mend(schema);
    offer
}

/// Gives each array its `items`. A member of a body cannot be renamed, so one with an odd name is only allowed.
fn mend(schema: &mut Members<String, Value>) {
    let is_array = match schema.get("type") {
        Some(Value::Array(types)) => types.iter().any(|name| name == "array"),
        name => name.is_some_and(|name| name == "array"),
    };
    if is_array {
        schema.entry("items").or_insert(json!({}));
    }
    if let Some(items) = schema.get_mut("items").and_then(Value::as_object_mut) {
        mend(items);
    }
    let Some(properties) = schema.get_mut("properties").and_then(Value::as_object_mut) else {
        return;
    };
    let odd = Vec::from_iter(
        properties
            .keys()
            .filter(|name| !is_portable(name))
            .map(|name| format!("`{name}`")),
    );
    properties.retain(|name, _| is_portable(name));
    properties
        .values_mut()
        .filter_map(Value::as_object_mut)
        .for_each(mend);
    if odd.is_empty() {
        return;
    }
    schema.insert("additionalProperties".to_owned(), true.into());
    schema.insert(
        "description".to_owned(),
        format!("It also takes {}.", odd.join(", ")).into(),
    );
    if let Some(required) = schema.get_mut("required").and_then(Value::as_array_mut) {
        required.retain(|name| name.as_str().is_some_and(is_portable));
    }
}
