//! Learns the [`Effects`] that the recorded entities show: counts, mirrors, and what a delete does to what refers to it.

use super::effects::{Counter, Effects, ListOrder, Mirror, OnDelete, ReferenceId};
use super::references::Reference;
use crate::census::{Census, merged};
use crate::history::EntityHistory;
use crate::intent::Act;
use crate::names::{self, Words};
use crate::prelude::*;
use crate::query::order::{Basis, SortKey};
use crate::schema::Schema;
use crate::store::{Store, UNSHOWN};
use crate::values::is_same_key;
use crate::visit::Visit;

const COUNT: Words = Words(&["count", "total", "num", "number", "size"]);
const SAMPLES: usize = 60;

/// `preexisting` has the entities that no recorded write made.
pub fn learn(
    visit: &Visit,
    schema: &Schema,
    census: &Census<'_>,
    preexisting: &Store,
    histories: &[EntityHistory<'_>],
    references: Vec<Reference>,
) -> Effects {
    let mut effects = Effects::default();
    for (id, reference) in references.iter().enumerate() {
        for store in [preexisting, &census.store] {
            let is_new = |counter: &Counter| {
                !effects.counters.iter().any(|known| {
                    known.field == counter.field && references[known.reference].to == reference.to
                })
            };
            let counters = Vec::from_iter(
                counters(schema, store, id, reference)
                    .into_iter()
                    .filter(is_new),
            );
            effects.counters.extend(counters);
        }
        let backwards = references.iter().enumerate().filter(|(other, backward)| {
            *other != id
                && (backward.from, backward.to) == (reference.to, reference.from)
                && !backward.is_scope()
        });
        effects
            .mirrors
            .extend(backwards.filter_map(|(other, backward)| {
                mirror(schema, &census.store, (id, reference), (other, backward))
                    .or_else(|| mirror(schema, preexisting, (id, reference), (other, backward)))
            }));
    }
    for (id, reference) in references.iter().enumerate() {
        let is_mirrored = effects.mirrors.iter().any(|mirror| mirror.backward == id);
        let is_list = schema.kinds[reference.from]
            .shape
            .at(&reference.field)
            .is_some_and(|shape| shape.is_list);
        let likely = match () {
            () if is_list => (OnDelete::Detached, is_mirrored),
            () if reference.is_scope() => (OnDelete::Deleted, true),
            () if preexisting
                .entities(reference.from)
                .values()
                .take(SAMPLES)
                .any(|entity| entity.get(&reference.field).is_none_or(Json::is_null)) =>
            {
                (OnDelete::Detached, false)
            }
            () => (OnDelete::Kept, false),
        };
        effects.on_deletes.push(
            on_delete(visit, schema, census, histories, reference)
                .map_or(likely, |on_delete| (on_delete, true)),
        );
    }
    // What is under a scope that a field repeats goes as that field says.
    for (id, reference) in references
        .iter()
        .enumerate()
        .filter(|(_, reference)| reference.is_scope())
    {
        if references.iter().any(|other| {
            !other.is_scope() && (other.from, other.to) == (reference.from, reference.to)
        }) {
            effects.on_deletes[id] = (OnDelete::Kept, true);
        }
    }
    effects.references = references;
    effects
}

fn counters(
    schema: &Schema,
    store: &Store,
    id: ReferenceId,
    reference: &Reference,
) -> Vec<Counter> {
    let (child, parent) = (&schema.kinds[reference.from], &schema.kinds[reference.to]);
    let families = Vec::from_iter(
        store
            .entities(reference.to)
            .values()
            .take(SAMPLES)
            .map(|entity| (entity, reference.sources(&entity.fields, store))),
    );
    let mut counters = Vec::new();
    for field in parent
        .shape
        .leaves()
        .into_iter()
        .filter(|field| field.first() != UNSHOWN && !names::is_identity(field.last()))
    {
        let stems = names::stems(&field.dotted());
        let is_named = (0..stems.len()).any(|start| {
            (start + 1..=stems.len()).any(|end| child.nouns.contains(&stems[start..end].concat()))
        });
        let is_count = is_named || COUNT.are_in(field.last());
        let conditions = families
            .iter()
            .flat_map(|(_, children)| children.iter().take(SAMPLES))
            .flat_map(|(_, entity)| crate::values::leaves(&entity.fields));
        let is_in_name = |(path, value): &(Path, &Json)| match value {
            Json::Text(text) => stems.contains(&text.to_lowercase()),
            Json::Bool(true) => names::stems(path.last())
                .last()
                .is_some_and(|word| stems.contains(word)),
            _ => false,
        };
        let conditions = distinct(
            conditions
                .filter(|condition| is_count && is_in_name(condition))
                .map(|(path, value)| Some((path, value.clone()))),
        );
        let amounts = child.shape.leaves().into_iter().filter(|amount| {
            !names::is_identity(amount.last())
                && !child.links.contains_key(amount)
                && names::likeness(amount.last(), field.last()) > names::Likeness::None
        });
        let counts = conditions
            .into_iter()
            .chain([None])
            .map(|condition| (condition, None));
        let mut candidates = counts
            .chain(amounts.map(|amount| (None, Some(amount))))
            .map(|(condition, amount)| Counter {
                reference: id,
                field: field.clone(),
                condition,
                amount,
            });
        counters.extend(candidates.find(|counter| {
            let pairs = families.iter().filter_map(|(entity, children)| {
                Some((
                    entity.get(&field)?.as_f64()?,
                    children
                        .iter()
                        .map(|(_, child)| counter.share(child))
                        .sum::<f64>(),
                ))
            });
            let pairs = Vec::from_iter(pairs);
            let with_children = pairs.iter().filter(|(_, known)| *known > 0.0).count();
            let exact = pairs
                .iter()
                .filter(|(stated, known)| *known > 0.0 && stated == known)
                .count();
            let least_variety = if is_count || counter.amount.is_some() {
                2
            } else {
                4
            };
            if is_named {
                exact * 2 >= with_children.max(1)
            } else {
                pairs.iter().all(|(stated, known)| stated == known)
                    && distinct(&pairs).len() >= least_variety
            }
        }));
    }
    counters
}

fn mirror(
    schema: &Schema,
    store: &Store,
    (forward_id, forward): (ReferenceId, &Reference),
    (backward_id, backward): (ReferenceId, &Reference),
) -> Option<Mirror> {
    let mut verdicts = Vec::new();
    for (one, other) in [(forward, backward), (backward, forward)] {
        for entity in store.entities(one.from).values().take(SAMPLES) {
            let targets = one.targets(&entity.fields, store);
            let lists = targets
                .iter()
                .filter_map(|(_, target)| target.get(&other.field));
            verdicts.extend(lists.map(|list| {
                list.items().iter().any(|item| {
                    entity
                        .get(&other.address)
                        .is_some_and(|own| is_same_key(item, own))
                })
            }));
        }
    }
    let agreeing = verdicts.iter().filter(|&&holds| holds).count();
    let lists = store
        .entities(backward.from)
        .values()
        .take(SAMPLES)
        .filter_map(|entity| entity.get(&backward.field));
    let longer = Vec::from_iter(lists.filter(|list| list.items().len() > 1));
    let fields = schema.kinds[backward.to]
        .catalog
        .fields
        .iter()
        .filter(|field| {
            field.is_direct()
                && !field.is_unshown()
                && (Words(&["name", "title", "position", "order"]).spell(field.last_name())
                    || names::CREATED.are_in(field.last_name()))
        });
    let bases = [Basis::Age]
        .into_iter()
        .chain(fields.cloned().map(Basis::Field));
    let orders = bases.flat_map(|basis| {
        [false, true]
            .map(|is_descending| ListOrder::Sorted(SortKey::new(basis.clone(), is_descending)))
    });
    let mut orders = Vec::from_iter(orders.filter(|order| {
        longer
            .iter()
            .all(|list| order.arrange(list, backward, store) == **list)
    }));
    // A few short lists may be in any order by chance.
    if longer
        .iter()
        .map(|list| list.items().len() - 1)
        .sum::<usize>()
        < 5
    {
        orders.insert(0, ListOrder::Added);
    }
    (agreeing > 0 && agreeing * 5 >= verdicts.len() * 4).then_some(Mirror {
        forward: forward_id,
        backward: backward_id,
        orders,
    })
}

/// What became of the entities that referred to one which a recorded write deleted.
fn on_delete(
    visit: &Visit,
    schema: &Schema,
    census: &Census<'_>,
    histories: &[EntityHistory<'_>],
    reference: &Reference,
) -> Option<OnDelete> {
    histories
        .iter()
        .filter(|history| history.kind == reference.to)
        .find_map(|history| {
            let (_, recorded_write) = history.recorded_writes.last()?;
            let Act::Delete { key } = &recorded_write.act else {
                return None;
            };
            let deleted = census.store.get(reference.to, key)?;
            let address = deleted.get(&reference.address)?;
            let refers = |fields: &Json| {
                reference
                    .field
                    .get(fields)
                    .map(|value| value.items().iter().any(|item| is_same_key(item, address)))
            };
            reference
                .sources(&deleted.fields, &census.store)
                .into_iter()
                .find_map(|(key, _)| {
                    let observations = census.of(reference.from, key);
                    let is_deleted_itself = histories.iter().any(|history| {
                        history.kind == reference.from
                            && history
                                .recorded_writes
                                .last()
                                .is_some_and(|(_, recorded_write)| {
                                    recorded_write.act == Act::Delete { key: key.clone() }
                                })
                    });
                    if is_deleted_itself
                        || refers(&merged(
                            schema,
                            observations
                                .clone()
                                .filter(|observation| observation.step < recorded_write.step),
                        )?) != Some(true)
                    {
                        return None;
                    }
                    if let Some(later) = merged(
                        schema,
                        observations
                            .clone()
                            .filter(|observation| observation.step > recorded_write.step)
                            .rev(),
                    ) {
                        return Some(if refers(&later) == Some(true) {
                            OnDelete::Kept
                        } else {
                            OnDelete::Detached
                        });
                    }
                    // The same call showed it before the delete, and does not after.
                    let is_repeated = |earlier: usize| {
                        visit
                            .steps_of(visit.steps[earlier].operation)
                            .any(|(later, step)| {
                                later > recorded_write.step
                                    && step.call.arguments == visit.steps[earlier].call.arguments
                            })
                    };
                    observations
                        .filter(|observation| observation.place.is_some())
                        .any(|observation| {
                            is_repeated(observation.step)
                                && visit.operation_of(observation.step).verb
                                    == crate::visit::verbs::Verb::Read
                        })
                        .then_some(OnDelete::Deleted)
                })
        })
}
