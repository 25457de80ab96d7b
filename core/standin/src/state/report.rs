//! The model, as the `environment-state` view gives it.

use afterwire_api::value::{Map, Name, Object};
use afterwire_base::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};

use super::Model;
use super::data::store::{Entity, Place};
use super::data::tool::ToolId;
use super::reads::{DocumentPlan, ReadPlan};
use super::writes::{Effect, Procedure, Target, WritePlan};

const UNKNOWNS: [&str; 3] = [
    "The state establishes no authorization model.",
    "The state does not establish how the application computes its responses or its derived values.",
    "What a write does is known only as it is modelled from the recorded calls.",
];

#[derive(Serialize)]
struct EntityRow<'m> {
    #[serde(rename = "type")]
    type_name: &'m Name,
    collection: &'m Name,
    id: &'m Name,
    fields: &'m Object,
    /// By the tool's name.
    view_fields: Map<&'m Name, &'m Object>,
    record_ordinals: &'m [u64],
}

#[derive(Serialize)]
struct ReadRow<'m> {
    tool: &'m Name,
    #[serde(flatten)]
    plan: &'m ReadPlan,
}

impl Model {
    /// The members of the result.
    pub fn report(&self) -> Value {
        let documents = self
            .reads
            .values()
            .filter_map(ReadPlan::as_document)
            .map(document_row);
        let reads = self.reads.iter().map(|(&tool, plan)| ReadRow {
            tool: self.tool_name(tool),
            plan,
        });
        let writes = self
            .writes
            .iter()
            .map(|(&tool, plan)| self.write_row(tool, plan));
        json!({
            "origin": self.timeline.origin,
            "timeline": if self.timeline.is_timed { "start-time" } else { "record-order" },
            "types": self.types.all,
            "entities": self.entity_rows(),
            "documents": Vec::from_iter(documents),
            "views": Vec::from_iter(reads),
            "writes": Vec::from_iter(writes),
            "write_clock": self.timeline.write_clock.map(|time| time.to_string()),
            "coverage": self.coverage(),
            "unknowns": UNKNOWNS,
        })
    }

    pub(crate) fn tool_name(&self, tool: ToolId) -> &Name {
        &self.timeline.tools[tool].name
    }

    fn entity_rows(&self) -> Vec<EntityRow<'_>> {
        let mut rows = Vec::new();
        for (location, collection) in &self.initial.store.collections {
            for (id, entity) in &collection.entities {
                rows.push(EntityRow {
                    type_name: &self.types.all[collection.type_id].name,
                    collection: location,
                    id,
                    fields: &entity.fields,
                    view_fields: self.view_fields_by_name(entity),
                    record_ordinals: &self.initial.citations[&Place::new(location, id)],
                });
            }
        }
        rows
    }

    fn view_fields_by_name<'m>(&'m self, entity: &'m Entity) -> Map<&'m Name, &'m Object> {
        entity
            .view_fields
            .iter()
            .map(|(tool, fields)| (self.tool_name(*tool), fields))
            .collect()
    }

    fn write_row(&self, tool: ToolId, plan: &WritePlan) -> Value {
        let effect = plan.target.as_ref().map(|target| target.effect);
        let type_id = plan.target.as_ref().and_then(Target::type_id);
        let created_type = type_id.filter(|_| effect == Some(Effect::Create));
        let procedure = plan.procedure.as_ref();
        json!({
            "tool": self.tool_name(tool),
            "effect": effect.map_or(json!("none"), |effect| json!(effect)),
            "type": type_id.map(|type_id| &self.types.all[type_id].name),
            "served": plan.withheld.is_none(),
            "reason": plan.withheld,
            "exemplar_ordinal": plan.exemplar_ordinal,
            "observation": {"read": plan.read_back_ordinal},
            "contradicted_by": plan.contradicted_by,
            "checked_record_ordinals": plan.confirmed_by,
            "insert": created_type.map(|type_id| &self.placements[type_id]),
            "query": procedure.map(query_row),
            "body": procedure.map(body_row),
            "fields": procedure.map(|procedure| &procedure.recipe.fields),
            // The released view has this member. A write with a side effect is withheld, so it is always empty.
            "unsettles": [],
        })
    }
}

fn document_row(plan: &DocumentPlan) -> Value {
    json!({
        "path": plan.path,
        "value": plan.recorded.body.as_json(),
        "record_ordinals": plan.checked_record_ordinals,
    })
}

fn query_row(procedure: &Procedure) -> Map<&Name, &Name> {
    procedure
        .exemplar
        .query
        .iter()
        .map(|pair| (&pair.name, &pair.value))
        .collect()
}

fn body_row(Procedure { recipe, target, .. }: &Procedure) -> Value {
    let defaults = if target.effect == Effect::Create {
        recipe.defaults()
    } else {
        Map::default()
    };
    json!({
        "members": recipe.members,
        "required": recipe.required,
        "fixed": recipe.fixed,
        "defaults": defaults,
        "envelope": (!target.envelope.is_root()).then_some(&target.envelope),
        // The released view has this member. No write takes a member that was not recorded.
        "open": false,
    })
}
