//! Learns the reads that show one field of an entity: `/books/7/tags` its tags, and `/books/7/author` whom it refers to.
//!
//! Such a read goes in. Out comes a [`Part`], if the field of some entity that the call names is what each answer has.

use super::Sources;
use super::lists::Contexts;
use crate::field::{Field, Hop};
use crate::names::WRAPPER;
use crate::prelude::*;
use crate::query::Row;
use crate::selector::{self, Selector};
use crate::store::KindId;
use crate::template::{Fill, Node, reply};
use crate::values::is_distinctive;
use crate::visit::{OperationId, argument_leaves};

/// From how many calls a part is learned.
const SAMPLES: usize = 12;

/// The field that a read shows.
pub struct Part {
    pub kind: KindId,
    pub selectors: Vec<Selector>,
    /// Where a reply has it.
    pub place: Path,
    pub node: Node,
    /// Whether it is stored in base64, and shown as plain text.
    pub is_decoded: bool,
}

/// The part that a read shows, and its calls, each with the entity that it names.
pub(super) fn learn(sources: Sources<'_>, id: OperationId) -> Option<(Part, Contexts<'_>)> {
    let Sources {
        visit,
        schema,
        intents,
        ..
    } = sources;
    let operation = &visit.operations[id];
    let is_slot = |argument: &Path| operation.slots.iter().any(|(_, slot)| slot == argument);
    let shown_kind = schema.subjects.get(&id).map(|subject| subject.kind);
    if operation.slots.is_empty() || !has_one_form(sources, id) || is_written_apart(sources, id) {
        return None;
    }
    for (read, selectors) in &intents.reads {
        let mut terms = selectors
            .iter()
            .flat_map(|selector| &selector.terms)
            .peekable();
        if terms.peek().is_none() || !terms.all(|(argument, _)| is_slot(argument)) {
            continue;
        }
        let kind = schema.subjects[read].kind;
        if Some(kind) == shown_kind {
            continue;
        }
        if let Some(found) = part_of(sources, id, kind, selectors) {
            return Some(found);
        }
    }
    None
}

/// Whether the calls differ in nothing but their slots.
fn has_one_form(sources: Sources<'_>, id: OperationId) -> bool {
    let slots = &sources.visit.operations[id].slots;
    let forms = sources.visit.successes_of(id).map(|(_, step)| {
        let mut arguments = argument_leaves(&step.call.arguments);
        arguments.retain(|(argument, _)| slots.iter().all(|(_, slot)| slot != argument));
        arguments
    });
    sole(forms).is_some()
}

/// Whether what a read shows has writes of its own, and is no entity that other reads show too.
fn is_written_apart(sources: Sources<'_>, id: OperationId) -> bool {
    let Some(subject) = sources.schema.subjects.get(&id) else {
        return false;
    };
    let is_one_entity = !subject.is_list && !sources.schema.kinds[subject.kind].is_document();
    let mut writes = sources.writes.operations.values();
    !is_one_entity && writes.any(|write| write.kind == subject.kind)
}

fn part_of<'s>(
    sources: Sources<'s>,
    id: OperationId,
    kind: KindId,
    selectors: &[Selector],
) -> Option<(Part, Contexts<'s>)> {
    let mut contexts = Vec::new();
    let mut shown = Vec::new();
    for (step_id, step) in spread(sources.visit.successes_of(id).collect(), SAMPLES) {
        let context = sources.context(step_id)?;
        let found = selector::find(selectors, kind, &step.call.arguments, context.store)?;
        let Some(key) = found.keys.into_iter().next() else {
            continue;
        };
        let entity = context.store.get(kind, &key)?.clone();
        contexts.push((step_id, context.with_rows(kind, vec![Row { key, entity }])));
        shown.push(content(&reply::to_value(&step.response))?);
    }
    let place = sole(shown.iter().map(|(place, _)| place))?.clone();
    let gives_all = |(field, is_decoded): &(Field, bool)| {
        let is_telling = *is_decoded || shown.iter().any(|(_, value)| is_distinctive(value));
        let mut pairs = contexts.iter().zip(&shown);
        is_telling
            && pairs.all(|((_, context), (_, value))| {
                context.part(field, *is_decoded).as_ref() == Some(value)
            })
    };
    let definition = &sources.schema.kinds[kind];
    let mut candidates = fields_and_holders(&definition.catalog.fields);
    // Two reads with the same answer are no part of each other.
    candidates.retain(|field| {
        !definition.is_document() || !field.names().iter().all(|name| WRAPPER.spell(name))
    });
    let candidates = candidates.into_iter();
    let (field, is_decoded) = candidates
        .flat_map(|field| [(field.clone(), false), (field, true)])
        .find(gives_all)?;
    let mut node = Node::Fill(Fill::Part(field, is_decoded), Vec::new());
    if sole(&shown).is_some() {
        node = Node::Likely(node.into());
    }
    Some((
        Part {
            kind,
            selectors: selectors.to_vec(),
            place,
            node,
            is_decoded,
        },
        contexts,
    ))
}

/// What a reply has inside wrappers such as `result`, and where that is.
fn content(answer: &Json) -> Option<(Path, Json)> {
    let (name, mut value) = answer
        .members()
        .find(|(name, _)| ![reply::STATUS, reply::HEADERS].contains(&&***name))?;
    let mut place = Path::member(name);
    while let Some((name, inner)) = value
        .members()
        .find(|(name, inner)| WRAPPER.spell(name) && !inner.is_scalar())
    {
        place = place.then(name.clone());
        value = inner;
    }
    Some((place, value.clone()))
}

/// The entity's own fields, the objects that hold them, and the entities that they refer to.
fn fields_and_holders(fields: &[Field]) -> Set<Field> {
    let mut found = Set::default();
    for field in fields.iter().filter(|field| !field.is_unshown()) {
        for (index, hop) in field.0.iter().enumerate() {
            found.insert(Field(field.0[..=index].to_vec()));
            if matches!(hop, Hop::Follow { .. }) {
                break;
            }
        }
    }
    found
}
