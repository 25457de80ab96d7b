//! The model, as the `environment-state` view gives it.

use afterwire_base::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};

use super::Model;
use super::data::call::ToolId;
use super::data::store::Place;
use super::data::value::{Map, Name, Object};
use super::reads::ReadPlan;
use super::writes::rules::Rule;
use super::writes::{Effect, Method, WritePlan};

const UNKNOWNS: [&str; 3] = [
    "The state establishes no authorization model.",
    "The state does not establish how the application computes its responses or its derived values.",
    "What a write does is known only as it is modelled from the recorded calls.",
];

#[derive(Serialize)]
struct EntityRow<'m> {
    #[serde(rename = "type")]
    name: &'m Name,
    collection: &'m Name,
    id: &'m Name,
    fields: &'m Object,
    view_fields: Map<&'m Name, &'m Object>,
    record_ordinals: &'m [u64],
}

#[derive(Serialize)]
struct ReadRow<'m> {
    tool: &'m Name,
    #[serde(skip_serializing_if = "Option::is_none")]
    with_parameter: &'m Option<Name>,
    #[serde(flatten)]
    plan: &'m ReadPlan,
}

impl Model {
    /// The members of the result.
    pub fn report(&self) -> Value {
        let timeline = &self.timeline;
        let views: Vec<_> = self
            .reads
            .iter()
            .map(|(&tool, plan)| ReadRow {
                tool: &timeline.tools[tool].name,
                with_parameter: &timeline.tools[tool].variant,
                plan,
            })
            .collect();
        let documents = self.reads.values().filter_map(|plan| {
            let ReadPlan::Document(own) = plan else { return None };
            Some(json!({"path": own.path, "value": own.base.body.json(), "record_ordinals": own.checked_record_ordinals}))
        });
        json!({
            "origin": timeline.origin,
            "timeline": if timeline.is_timed { "start-time" } else { "record-order" },
            "types": self.types.all,
            "entities": self.entity_rows(),
            "documents": documents.collect::<Vec<_>>(),
            "views": views,
            "writes": self.writes.iter().map(|(&tool, plan)| self.write_row(tool, plan)).collect::<Vec<_>>(),
            "write_clock": timeline.write_clock().map(|own| own.to_string()),
            "coverage": self.coverage(),
            "unknowns": UNKNOWNS,
        })
    }

    fn entity_rows(&self) -> Vec<EntityRow<'_>> {
        let mut rows = Vec::new();
        for (collection, own) in &self.initial.store.collections {
            rows.extend(own.entities.iter().map(|(id, entity)| {
                EntityRow {
                    name: &self.types.all[own.kind].name,
                    collection,
                    id,
                    fields: &entity.fields,
                    view_fields: entity
                        .view_fields
                        .iter()
                        .map(|(tool, fields)| (&self.timeline.tools[*tool].name, fields))
                        .collect(),
                    record_ordinals: &self.initial.citations[&Place {
                        collection: collection.clone(),
                        key: id.clone(),
                    }],
                }
            }));
        }
        rows
    }

    fn write_row(&self, tool: ToolId, plan: &WritePlan) -> Value {
        let (effect, kind) = plan
            .target
            .as_ref()
            .map_or((Effect::None, None), |own| (own.effect, own.kind()));
        let method = plan.method.as_ref();
        json!({
            "tool": self.timeline.tools[tool].name,
            "effect": effect,
            "type": kind.map(|kind| &self.types.all[kind].name),
            "served": plan.reason.is_none(),
            "reason": plan.reason,
            "exemplar_ordinal": plan.exemplar,
            "observation": {"read": plan.observed_in},
            "contradicted_by": plan.contradicted_by,
            "checked_record_ordinals": plan.checked,
            "insert": kind.filter(|_| effect == Effect::Create).map(|kind| &self.placements[kind]),
            "query": method.map(|own| Map::from_iter(own.first.query.iter().map(|pair| (&pair.name, &pair.value)))),
            "body": method.map(body),
            "fields": method.map(|own| &own.recipe.fields),
            "unsettles": plan.unsettles,
        })
    }
}

fn body(Method { recipe, target, .. }: &Method) -> Value {
    let echoes = recipe
        .fields
        .iter()
        .filter(|own| target.effect == Effect::Create && matches!(own.rule, Rule::Echo(_)));
    json!({
        "members": Vec::from_iter(recipe.members.keys()),
        "required": recipe.required,
        "fixed": recipe.fixed,
        "defaults": Map::from_iter(echoes.filter_map(|own| Some((&own.field, own.otherwise.as_ref()?)))),
        "envelope": Some(&target.envelope).filter(|own| !own.is_root()),
        "open": recipe.is_open,
    })
}
