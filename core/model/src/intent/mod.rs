//! What each operation does: whether it reads, and which entities each of its calls made, changed or deleted.
//!
//! Takes the visit, its schema and its census, and gives [`Intents`].

mod bulk;
mod candidates;
mod creations;
mod reads;
mod recorded_writes;
mod targets;

pub use bulk::inputs;

use crate::census::Census;
use crate::prelude::*;
use crate::schema::Schema;
use crate::selector::Selector;
use crate::store::KindId;
use crate::visit::verbs::Verb;
use crate::visit::{OperationId, Step, StepId, Visit};

/// What a write did to one entity.
#[derive(Debug, Clone, PartialEq)]
pub enum Act {
    /// The key is unknown if nothing ever showed the new entity.
    Create {
        key: Option<Name>,
    },
    /// The two keys differ if it was renamed.
    Update {
        key: Name,
        new_key: Name,
    },
    Delete {
        key: Name,
    },
}

/// One recorded call's write to one entity.
pub struct RecordedWrite {
    pub step: StepId,
    /// The call's arguments. Where it writes several entities, this one's item stands in the place of their list.
    pub input: Json,
    pub act: Act,
}

/// What the calls of a write do.
pub struct Intent {
    pub kind: KindId,
    /// The argument that may list several entities to write.
    pub each: Option<Path>,
    /// How a call names an entity that exists.
    pub selectors: Vec<Selector>,
    pub recorded_writes: Vec<RecordedWrite>,
}

/// The operations that only read, each with the ways in which it names its entity if it shows one.
type Reads = Map<OperationId, Vec<Selector>>;

/// What is known of all operations.
pub struct Intents {
    pub reads: Reads,
    /// The writes of which it is known what kind they are to.
    pub writes: Map<OperationId, Intent>,
}

/// What the search for intents looks at.
#[derive(Clone, Copy)]
struct Evidence<'e> {
    visit: &'e Visit,
    schema: &'e Schema,
    census: &'e Census<'e>,
}

impl Intents {
    pub fn learn(visit: &Visit, schema: &Schema, census: &Census<'_>) -> Self {
        let evidence = Evidence {
            visit,
            schema,
            census,
        };
        let reads = reads::find(evidence);
        let is_write = |id: &OperationId| {
            !reads.contains_key(id) && visit.operations[*id].verb != Verb::Session
        };
        let list_arguments: Map<OperationId, Option<Path>> = (0..visit.operations.len())
            .filter(is_write)
            .map(|id| (id, bulk::find(evidence, id)))
            .collect();
        let creations = creations::find(evidence, &list_arguments, &reads);

        let mut writes = Map::default();
        for (operation, each) in list_arguments {
            let target = targets::find(evidence, operation, each.as_ref(), &creations, &reads);
            let Some((kind, selectors)) = target else {
                continue;
            };
            let intent = Intent {
                kind,
                each,
                selectors,
                recorded_writes: Vec::new(),
            };
            writes.insert(operation, intent);
        }
        recorded_writes::assign(evidence, &creations, &mut writes);
        Self { reads, writes }
    }

    /// All recorded writes in the order of time, each with its operation.
    pub fn recorded_writes(&self) -> Vec<(OperationId, &RecordedWrite)> {
        let mut all = Vec::new();
        for (&operation, intent) in &self.writes {
            all.extend(
                intent
                    .recorded_writes
                    .iter()
                    .map(|write| (operation, write)),
            );
        }
        all.sort_by_key(|(_, write)| write.step);
        all
    }

    /// The step of the first write to each entity of a kind.
    pub fn first_writes(&self, kind: KindId) -> Map<&Name, StepId> {
        let mut steps = Map::default();
        for (operation, write) in self.recorded_writes() {
            let key = match &write.act {
                Act::Create { key } => key.as_ref(),
                Act::Update { key, .. } | Act::Delete { key } => Some(key),
            };
            if let Some(key) = key.filter(|_| self.writes[&operation].kind == kind) {
                steps.entry(key).or_insert(write.step);
            }
        }
        steps
    }

    /// Whether a step may have changed something.
    pub fn is_write(&self, visit: &Visit, step: StepId) -> bool {
        let step = &visit.steps[step];
        may_have_worked(step)
            && !self.reads.contains_key(&step.operation)
            && visit.operations[step.operation].verb != Verb::Session
    }
}

/// Whether a call was not refused. A redirect counts, since a form that is accepted answers with one.
fn may_have_worked(step: &Step) -> bool {
    step.response.status < 400 && !step.response.is_failure()
}

/// The sum of the weights of the signs that hold.
fn total_weight(signs: &[(bool, usize)]) -> usize {
    let holding = signs.iter().filter(|(holds, _)| *holds);
    holding.map(|(_, weight)| weight).sum()
}
