//! Finds the pairs of references that say the same from both sides, and the order in which their lists are kept.

use super::SAMPLES;
use crate::field::Field;
use crate::names::{CREATED, Words};
use crate::prelude::*;
use crate::query::order::{Basis, SortKey};
use crate::schema::Schema;
use crate::store::Store;
use crate::values::is_same_key;
use crate::writes::effects::{ListOrder, Mirror};
use crate::writes::references::Reference;

/// The fields by which a list of references may be sorted, besides the time of creation.
const SORTED_BY: Words = Words(&["name", "title", "position", "order"]);
/// So many pairs of neighbours in lists are not all in order by chance.
const CONVINCING_PAIRS: usize = 5;

/// The mirrors that either store shows. The first store that shows one gives its orders.
pub fn learn(schema: &Schema, references: &[Reference], stores: [&Store; 2]) -> Vec<Mirror> {
    let mut mirrors = Vec::new();
    for (forward_id, forward) in references.iter().enumerate() {
        for (backward_id, backward) in references.iter().enumerate() {
            let is_opposite = backward.from == forward.to && backward.to == forward.from;
            if backward_id == forward_id || !is_opposite || backward.is_scope() {
                continue;
            }
            if let Some(store) = stores.iter().find(|store| agree(forward, backward, store)) {
                mirrors.push(Mirror {
                    forward: forward_id,
                    backward: backward_id,
                    orders: orders(schema, backward, store),
                });
            }
        }
    }
    mirrors
}

/// Whether, in at least four cases of five, an entity that one reference names has the other name it back.
fn agree(forward: &Reference, backward: &Reference, store: &Store) -> bool {
    let mut cases = 0;
    let mut agreeing = 0;
    for (there, back) in [(forward, backward), (backward, forward)] {
        for entity in store.entities(there.from).values().take(SAMPLES) {
            let address = entity.get(&back.address);
            let is_entity = |item: &Json| address.is_some_and(|address| is_same_key(item, address));
            for (_, target) in there.targets(&entity.fields, store) {
                if let Some(list) = target.get(&back.field) {
                    cases += 1;
                    agreeing += usize::from(list.items().iter().any(is_entity));
                }
            }
        }
    }
    agreeing > 0 && agreeing * 5 >= cases * 4
}

/// The orders that all lists of a reference are in, the likeliest first.
fn orders(schema: &Schema, reference: &Reference, store: &Store) -> Vec<ListOrder> {
    let entities = store.entities(reference.from).values().take(SAMPLES);
    let lists: Vec<&Json> = entities
        .filter_map(|entity| entity.get(&reference.field))
        .filter(|list| list.items().len() > 1)
        .collect();

    let mut orders = Vec::new();
    let pairs: usize = lists.iter().map(|list| list.items().len() - 1).sum();
    if pairs < CONVINCING_PAIRS {
        orders.push(ListOrder::Added);
    }
    let fields = schema.kinds[reference.to].catalog.fields.iter();
    let by_field = fields
        .filter(|field| may_sort(field))
        .cloned()
        .map(Basis::Field);
    for basis in [Basis::Age].into_iter().chain(by_field) {
        for is_descending in [false, true] {
            let order = ListOrder::Sorted(SortKey::new(basis.clone(), is_descending));
            if lists
                .iter()
                .all(|&list| order.arrange(list, reference, store) == *list)
            {
                orders.push(order);
            }
        }
    }
    orders
}

fn may_sort(field: &Field) -> bool {
    field.is_direct()
        && !field.is_unshown()
        && (SORTED_BY.spell(field.last_name()) || CREATED.are_in(field.last_name()))
}
