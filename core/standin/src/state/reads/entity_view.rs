//! How one tool shows an entity. The plans of items and of lists have this in common.

use alloc::rc::Rc;

use afterwire_api::value::{Json, Name, Path, Set};
use afterwire_base::prelude::*;
use serde::Serialize;

use super::Sources;
use super::minted::without;
use crate::state::data::call::Call;
use crate::state::data::refusal::{self, Refusal};
use crate::state::data::store::{Entity, overlaid};
use crate::state::data::tool::ToolId;
use crate::state::initial::Projection;
use crate::state::types::{Address, Reader};

#[derive(Serialize)]
pub struct EntityView {
    #[serde(rename = "type")]
    type_name: Name,
    /// Where an answer has the entity, or the list.
    pub pointer: Path,
    /// The fields that it has shown of any entity.
    fields: Set<Name>,
    /// Those that it has shown of every entity.
    required_fields: Set<Name>,
    pub per_response_members: Set<Name>,
    checked_record_ordinals: Vec<u64>,
    projected_record_ordinals: Vec<u64>,
    #[serde(rename = "projected_query_keys")]
    pub projection: Projection,
    #[serde(skip)]
    pub address: Address,
    #[serde(skip)]
    tool: ToolId,
    #[serde(skip)]
    volatile_fields: Set<Name>,
}

impl EntityView {
    /// Also gives the recordings that a plan has to reproduce.
    pub(super) fn learn<'s>(
        sources: &Sources<'s>,
        tool: ToolId,
        reader: &Reader,
    ) -> (Self, Vec<&'s Call>) {
        let entity_type = &sources.types.all[reader.address.type_id];
        let projection = sources.initial.projections[&tool].clone();
        let latest = sources.latest_of_each_line(tool).into_iter();
        let (projected, checked): (Vec<_>, Vec<_>) =
            latest.partition(|call| projection.matches(&call.request));

        let shown = Vec::from_iter(checked.iter().flat_map(|call| reader.shown(call)));
        let fields: Set<Name> = shown
            .iter()
            .flat_map(|entity| entity.keys())
            .cloned()
            .collect();
        let mut required_fields = fields.clone();
        required_fields.retain(|name| shown.iter().all(|entity| entity.contains_key(name)));
        // Without an envelope, what changes by itself is a volatile field of the entity.
        let per_response_members = if reader.pointer.is_root() {
            Set::default()
        } else {
            sources.minted_members(tool)
        };
        let view = Self {
            type_name: entity_type.name.clone(),
            pointer: reader.pointer.clone(),
            fields,
            required_fields,
            per_response_members,
            checked_record_ordinals: sorted_ordinals(&checked),
            projected_record_ordinals: sorted_ordinals(&projected),
            projection,
            address: reader.address,
            tool,
            volatile_fields: entity_type.volatile_fields.clone(),
        };
        (view, checked)
    }

    /// The entity as the tool shows it. It is refused if that needs a field which is not known.
    pub fn render(&self, entity: &Entity) -> Result<Json, Refusal> {
        let mut fields = match entity.overrides(self.tool) {
            Some(overrides) => overlaid(&entity.fields, overrides),
            None => Rc::clone(&entity.fields),
        };
        if !entity.is_whole
            && let Some(lacking) = self
                .required_fields
                .iter()
                .find(|&name| !fields.contains_key(name))
        {
            return Err(refusal::unseen_field(lacking));
        }
        // A tool that has only listed nothing has no known form, and shows all.
        let is_shown = |name: &Name| self.fields.is_empty() || self.fields.contains(name);
        if !fields.keys().all(is_shown) {
            Rc::make_mut(&mut fields).retain(|name, _| is_shown(name));
        }
        Ok(Json::Object(fields))
    }

    /// Whether the entity renders as it was recorded, but for its volatile fields.
    pub fn reproduces(&self, entity: &Entity, recorded: &Json) -> bool {
        self.render(entity).is_ok_and(|rendered| {
            rendered == *recorded || self.steady_entity(&rendered) == self.steady_entity(recorded)
        })
    }

    /// A body without what changes by itself.
    pub fn steady(&self, body: &Json) -> Json {
        let content = self
            .pointer
            .get(body)
            .map(|content| match content.as_list() {
                Some(items) => items.iter().map(|item| self.steady_entity(item)).collect(),
                None => self.steady_entity(content),
            });
        without(&self.pointer.put(body, content), &self.per_response_members)
    }

    fn steady_entity(&self, entity: &Json) -> Json {
        without(entity, &self.volatile_fields)
    }
}

fn sorted_ordinals(calls: &[&Call]) -> Vec<u64> {
    let mut ordinals = Vec::from_iter(calls.iter().map(|call| call.ordinal));
    ordinals.sort_unstable();
    ordinals
}
