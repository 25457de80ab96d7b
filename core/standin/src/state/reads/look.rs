//! How one tool shows an entity.

use alloc::rc::Rc;

use afterwire_api::Rules;
use afterwire_base::prelude::*;
use serde::Serialize;

use super::Sources;
use super::envelope::{beside, without};
use crate::state::data::call::{Call, Refusal, ToolId};
use crate::state::data::path::Path;
use crate::state::data::store::{Entity, overlaid};
use crate::state::data::text::plain_link;
use crate::state::data::trim::Trim;
use crate::state::data::value::{Json, Name, Set};
use crate::state::projection::Projection;
use crate::state::types::{Address, Reader};

/// What the plans of items and of lists have in common.
#[derive(Serialize)]
pub struct Look {
    #[serde(rename = "type")]
    name: Name,
    pub pointer: Path,
    fields: Set<Name>,
    required_fields: Set<Name>,
    pub per_response_members: Set<Name>,
    pub checked_record_ordinals: Vec<u64>,
    projected_record_ordinals: Vec<u64>,
    #[serde(rename = "projected_query_keys")]
    pub projection: Projection,
    #[serde(skip)]
    pub address: Address,
    #[serde(skip)]
    pub rules: Rules,
    #[serde(skip)]
    tool: ToolId,
    #[serde(skip)]
    volatile: Set<Name>,
    /// The extended rules show every field but these, so that a write can add one.
    #[serde(skip)]
    omitted: Option<Set<Name>>,
    #[serde(skip)]
    trim: Trim,
}

impl Look {
    /// Also gives the recordings to check.
    pub fn of<'s>(
        sources: &'s Sources<'_>,
        tool: ToolId,
        reader: &Reader,
        minted: Set<Name>,
    ) -> (Self, Vec<&'s Call>) {
        let (kind, projection) = (
            &sources.types.all[reader.address.kind],
            sources.initial.projections[&tool].clone(),
        );
        let (projected, checked): (Vec<_>, Vec<_>) = sources
            .latest(tool)
            .into_iter()
            .partition(|call| projection.matches(&call.ask));
        let later = sources
            .timeline
            .calls_of(tool)
            .map(|(_, call)| call)
            .filter(|call| {
                sources.is_extended() && checked.is_empty() && !projection.matches(&call.ask)
            });
        let shown: Vec<_> = checked
            .iter()
            .copied()
            .chain(later)
            .flat_map(|call| reader.shown(call))
            .collect();
        let fields: Set<_> = shown.iter().flat_map(|own| own.keys()).cloned().collect();
        let omitted = sources
            .omitted
            .get(&tool)
            .into_iter()
            .flatten()
            .filter(|name| !fields.contains(*name));
        let ordinals = |calls: &[&Call]| {
            calls
                .iter()
                .map(|call| call.ordinal)
                .collect::<alloc::collections::BTreeSet<_>>()
                .into_iter()
                .collect()
        };
        let others = sources
            .types
            .readers_of(reader.address.kind)
            .filter(|&(other, _)| other != tool && sources.is_extended());
        let others: Vec<Vec<_>> = others
            .map(|(other, reader)| sources.sample(other, reader))
            .collect();
        let look = Self {
            trim: Trim::of(&sources.sample(tool, reader), &others),
            name: kind.name.clone(),
            pointer: reader.pointer.clone(),
            required_fields: fields
                .iter()
                .filter(|&name| shown.iter().all(|own| own.contains_key(name)))
                .cloned()
                .collect(),
            per_response_members: if reader.pointer.is_root() {
                Set::default()
            } else {
                minted
            },
            checked_record_ordinals: ordinals(&checked),
            projected_record_ordinals: ordinals(&projected),
            omitted: sources.is_extended().then(|| omitted.cloned().collect()),
            address: reader.address.clone(),
            rules: sources.timeline.rules,
            volatile: kind.volatile_fields.clone(),
            fields,
            projection,
            tool,
        };
        (look, checked)
    }

    pub fn render(&self, entity: &Entity) -> Result<Json, Refusal> {
        let mut fields = entity.overrides(self.tool).map_or_else(
            || Rc::clone(&entity.fields),
            |own| overlaid(&entity.fields, own),
        );
        if let Some(lacking) = self
            .required_fields
            .iter()
            .filter(|_| !entity.is_whole)
            .find(|&name| !fields.contains_key(name))
        {
            return Err(Refusal::unseen(&format!(
                "the field `{lacking}` of this entity"
            )));
        }
        // A tool that has listed nothing yet has no form of its own.
        let shows = |name: &Name| {
            self.omitted.as_ref().map_or(
                self.fields.is_empty() || self.fields.contains(name),
                |own| !own.contains(name),
            )
        };
        if !fields.keys().all(shows) {
            Rc::make_mut(&mut fields).retain(|name, _| shows(name));
        }
        self.trim.apply(Json::Object(fields))
    }

    /// Whether a rendered entity is the recorded one.
    pub fn is_alike(&self, rendered: &Json, recorded: &Json) -> bool {
        rendered == recorded
            || without(rendered, &self.volatile) == without(recorded, &self.volatile)
    }

    /// A body without what changes by itself.
    pub fn steady(&self, body: &Json) -> Json {
        let inner = self.pointer.get(body).map(|inner| match inner.list() {
            Some(items) => {
                Vec::from_iter(items.iter().map(|item| without(item, &self.volatile))).into()
            }
            None => without(inner, &self.volatile),
        });
        let links = beside(body, &self.pointer, 4)
            .into_iter()
            .filter(|(_, own)| self.rules == Rules::Extended && own.str().is_some());
        let body = links.fold(self.pointer.put(body, inner), |body, (path, own)| {
            path.put(&body, Some(plain_link(own)))
        });
        without(&body, &self.per_response_members)
    }
}
