//! What a model says of itself: its data, its plans, and how far the recordings bear them out.

mod plans;
mod standing;

use serde_json::{Value, json};
pub use standing::Standing;

use crate::document::{Layout, Nesting, Row};
use crate::plans::Behaviour;
use crate::prelude::*;
use crate::schema::Observations;
use crate::store::KindId;
use crate::visit::verbs::Verb;
use crate::visit::{OperationId, Visit};
use crate::{Knowledge, Model};

/// An entity, and the ordinal of a record that shows it.
pub type Citation = (KindId, Name, u64);

pub fn citations(visit: &Visit, observations: &Observations) -> Vec<Citation> {
    let ordinal = |step: usize| visit.steps[step].ordinal;
    let all = observations.0.iter();
    all.map(|observation| {
        (
            observation.kind,
            observation.key.clone(),
            ordinal(observation.step),
        )
    })
    .collect()
}

/// What is known of one operation.
pub struct OperationReport {
    /// Such as `GET /books/{book}` or `Query.books`.
    pub label: String,
    /// Whether it may change something.
    pub is_write: bool,
    /// Whether it is a login or its like, which is only ever replayed.
    pub is_session: bool,
    /// The records of its calls.
    pub ordinals: Set<u64>,
    /// Why the state does not answer it, if it does not.
    pub reason: Option<&'static str>,
    /// What the recordings bear out, and what they do not.
    pub standing: Standing,
}

impl Model {
    /// A report of each operation.
    pub fn operations(&self) -> Vec<OperationReport> {
        let knowledge = &self.knowledge;
        let doubted = Vec::from_iter(
            (0..knowledge.schema.kinds.len()).map(|kind| standing::doubted_fields(knowledge, kind)),
        );
        let report = |id: OperationId| {
            let operation = &knowledge.operations[id];
            let behaviour = &knowledge.plans.all[id].behaviour;
            let reason = knowledge.reason(id);
            OperationReport {
                label: operation.label(),
                is_write: matches!(behaviour, Behaviour::Write | Behaviour::OtherWrite),
                is_session: operation.verb == Verb::Session,
                ordinals: operation
                    .steps
                    .iter()
                    .map(|&step| knowledge.steps[step].ordinal)
                    .collect(),
                reason,
                standing: Standing::judge(knowledge, id, reason, &doubted),
            }
        };
        (0..knowledge.operations.len()).map(report).collect()
    }

    /// The plan of the operation at that index, as a row of `views` or `writes` in the `environment-state` view.
    pub fn plan(&self, operation: usize) -> Value {
        plans::describe(&self.knowledge, operation)
    }

    /// When the recording ended, which is where the clock of writes starts.
    pub fn end(&self) -> jiff::Timestamp {
        self.knowledge.end
    }

    /// The members `types`, `entities` and `documents` of the `environment-state` view.
    pub fn data(&self) -> Value {
        let knowledge = &self.knowledge;
        let layout = Layout::new(knowledge);
        let mut cited: Map<(KindId, &Name), Set<u64>> = Map::default();
        for (kind, key, ordinal) in &knowledge.citations {
            cited.entry((*kind, key)).or_default().insert(*ordinal);
        }
        let ordinals = |kind: KindId, key: &Name| {
            Vec::from_iter(cited.get(&(kind, key)).into_iter().flatten().copied())
        };

        let mut entities = Vec::new();
        layout.each_row(&knowledge.initial, Nesting::Inline, &mut |row| {
            let mut entity = json!(row);
            entity["view_fields"] = json!(knowledge.view_fields(&row));
            entity["record_ordinals"] = json!(ordinals(row.kind, row.key));
            entities.push(entity);
        });
        let documents = layout.documents(&knowledge.initial).into_iter();
        let documents = documents.map(|(kind, key, path, value)| json!({"path": path, "value": value, "record_ordinals": ordinals(kind, key)}));
        let types = (0..knowledge.schema.kinds.len())
            .filter_map(|kind| describe_kind(knowledge, &layout, kind));
        Value::from_iter([
            ("types", Value::from_iter(types)),
            ("entities", entities.into()),
            ("documents", documents.collect()),
        ])
    }
}

fn describe_kind(knowledge: &Knowledge, layout: &Layout<'_>, kind: KindId) -> Option<Value> {
    let definition = &knowledge.schema.kinds[kind];
    let identity = definition.identity.as_ref()?;
    let is_named_in_path = |behaviour: &Behaviour| {
        let Behaviour::Item {
            kind: shown,
            selectors,
        } = behaviour
        else {
            return false;
        };
        let mut terms = selectors
            .iter()
            .filter_map(|selector| selector.terms.first());
        *shown == kind
            && terms.any(|(argument, field)| {
                argument.first() == afterwire_api::conventions::PATH
                    && field.own_path() == *identity
            })
    };
    let is_in_path = knowledge
        .plans
        .all
        .iter()
        .any(|plan| is_named_in_path(&plan.behaviour));
    Some(json!({
        "type": definition.name,
        "collection_template": layout.homes.routes(kind)[0].template(),
        "id_field": identity.dotted(),
        "id_basis": if is_in_path { "path-parameter" } else { "field-name" },
        "volatile_fields": Vec::from_iter(definition.volatile.iter().map(Path::dotted)),
    }))
}

impl Knowledge {
    /// Why the state does not answer an operation, in the words of the standard rules.
    fn reason(&self, id: OperationId) -> Option<&'static str> {
        let (operation, plan) = (&self.operations[id], &self.plans.all[id]);
        let has_worked = operation
            .steps
            .iter()
            .any(|&step| self.steps[step].response.is_success());
        match &plan.behaviour {
            Behaviour::Write | Behaviour::OtherWrite if !has_worked => Some("no-call"),
            Behaviour::OtherWrite => Some("no-state-target"),
            _ if !has_worked && plan.success.is_none() => Some("no-init-recording"),
            _ if plan.success.is_none() => Some("body-unusable"),
            Behaviour::OtherRead => Some("no-identity"),
            Behaviour::List(_)
            | Behaviour::Names(_)
            | Behaviour::Item { .. }
            | Behaviour::Write => None,
        }
    }

    /// By operation: the members that it shows with other values than an entity's fields have.
    fn view_fields(&self, row: &Row<'_>) -> Map<&Name, Map<String, &Json>> {
        let mut by_operation = Map::default();
        let Some(entity) = self.initial.get(row.kind, row.key) else {
            return by_operation;
        };
        for (&id, subject) in self
            .schema
            .subjects
            .iter()
            .filter(|(_, subject)| subject.kind == row.kind)
        {
            let displaced = subject
                .views
                .iter()
                .flat_map(|&(_, _, view)| &self.schema.views[view].displaced);
            let members = Map::from_iter(
                displaced.filter_map(|(shown, stored)| Some((shown.dotted(), entity.get(stored)?))),
            );
            if !members.is_empty() {
                by_operation.insert(&self.operations[id].name, members);
            }
        }
        by_operation
    }
}
