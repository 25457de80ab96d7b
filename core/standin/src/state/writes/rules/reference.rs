//! The rule for an object that an application looks up, as `{"parentId": 7}` leaves `"parent": {"id": 7, "name": "A"}`.

use afterwire_api::value::{Json, Name, Object};
use afterwire_base::prelude::*;
use serde::Serialize;

use super::{Source, Stored, Write};
use crate::state::data::refusal::{self, Refusal};
use crate::state::data::spelling::stem;
use crate::state::data::store::TypeId;

/// Some fields of the entity that a member names.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Reference {
    member: Name,
    #[serde(rename = "type")]
    type_name: Name,
    #[serde(skip)]
    type_id: TypeId,
    #[serde(rename = "by")]
    id_field: Name,
    fields: Vec<Name>,
}

impl Reference {
    /// One for each member that may be an identity, and each type.
    pub(super) fn explain(stored: &Stored<'_>) -> impl Iterator<Item = Self> {
        let fields = Vec::from_iter(stored.value.members().map(|(name, _)| name.clone()));
        let naming = stored
            .write
            .sent
            .iter()
            .filter(|(_, sent)| !fields.is_empty() && sent.to_key().is_some());
        let mut members = Vec::from_iter(naming.map(|(member, _)| member));
        // One small number names many things, so a member that is named like the field goes first.
        members.sort_by_cached_key(|member| stem(member) != stem(stored.field));

        let mut references = Vec::new();
        for member in members {
            for (type_id, entity_type) in stored.write.types.all.iter().enumerate() {
                references.push(Self {
                    member: member.clone(),
                    type_name: entity_type.name.clone(),
                    type_id,
                    id_field: entity_type.id_field.clone(),
                    fields: fields.clone(),
                });
            }
        }
        references.into_iter()
    }

    fn look_up(&self, identity: &Json, write: &Write<'_>) -> Option<Json> {
        let entity = write.store.find_unique(self.type_id, &identity.to_key()?)?;
        let members = self
            .fields
            .iter()
            .map(|name| Some((name.clone(), entity.fields.get(name)?.clone())));
        members.collect::<Option<Object>>().map(Json::from)
    }
}

impl Source for Reference {
    fn make(&self, field: &Name, write: &Write<'_>) -> Result<Json, Refusal> {
        let sent = write.require_member(&self.member)?;
        if let Some(old) = write.old_value(field)
            && old
                .get(&self.id_field)
                .is_some_and(|identity| identity.to_key() == sent.to_key())
        {
            return Ok(old.clone());
        }
        // Null names nothing. Of an array, all must be known and the first is taken.
        let identities = sent.items().iter().filter(|identity| !identity.is_null());
        let found: Option<Vec<_>> = identities
            .map(|identity| self.look_up(identity, write))
            .collect();
        match found {
            Some(found) => Ok(found.into_iter().next().unwrap_or(Json::Null)),
            None => Err(refusal::bad_member(
                &self.member,
                "names something that the state does not hold just once",
            )),
        }
    }

    fn member(&self) -> Option<&Name> {
        Some(&self.member)
    }
}
