//! The extended rule for a value of any shape with one text in it, such as a title in markup or a set of links.

use afterwire_base::json;
use afterwire_base::prelude::*;
use serde::Serialize;

use super::{Made, Scene, Sight, Unit};
use crate::state::data::call::Refusal;
use crate::state::data::value::Name;

/// A shorter text may be there by chance.
const SHORTEST: usize = 3;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Wrapped {
    /// The member of the field's name. Without one, it is the identity as a segment of a path.
    #[serde(skip_serializing_if = "Option::is_none")]
    member: Option<Name>,
    /// The value's JSON text, cut wherever that is.
    around: Vec<String>,
}

/// The text, as it is spelled inside a JSON string.
fn inner(member: Option<&Name>, scene: &Scene<'_>) -> Option<String> {
    let text = match member {
        Some(member) => json::serialize(&scene.sent.get(member)?.str()?),
        None => json::serialize(&format!(
            "/{}",
            scene.types.all[scene.kind?].key(scene.fields)?
        )),
    };
    Some(text[1..text.len() - 1].to_owned())
}

impl Unit for Wrapped {
    fn explain(sight: &Sight<'_>) -> Vec<Self> {
        let member = Some(sight.field).filter(|own| sight.scene.sent.contains_key(*own));
        let is_possible = sight.scene.is_extended()
            && (member.is_some() || (sight.scene.before.is_none() && !sight.value.is_scalar()));
        let inner = inner(member, &sight.scene)
            .filter(|own| is_possible && (member.is_none() || own.len() >= SHORTEST));
        let (Some(inner), text) = (inner, json::serialize(sight.value)) else {
            return Vec::new();
        };
        let (mut around, mut rest) = (Vec::new(), 0);
        for (start, _) in text
            .match_indices(&inner)
            .filter(|(at, _)| !text[at + inner.len()..].starts_with(char::is_alphanumeric))
        {
            around.push(text[rest..start].to_owned());
            rest = start + inner.len();
        }
        Vec::from_iter((rest > 0).then(|| Self {
            member: member.cloned(),
            around: [around, vec![text[rest..].to_owned()]].concat(),
        }))
    }

    fn make(&self, field: &Name, scene: &Scene<'_>) -> Made {
        let value = inner(self.member.as_ref(), scene)
            .and_then(|own| serde_json::from_str(&self.around.join(&own)).ok());
        value.ok_or_else(|| Refusal::member(field, "is not of the recorded form"))
    }

    fn member(&self) -> Option<&Name> {
        self.member.as_ref()
    }
}
