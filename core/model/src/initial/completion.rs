//! Fills in the fields of initial entities that no view of them showed, from rules or from other entities of the kind.
//!
//! An entity that was only ever in a list needs them to be read by itself.

use fastrand::Rng;

use crate::census::Census;
use crate::prelude::*;
use crate::schema::Schema;
use crate::schema::view::ViewId;
use crate::store::{Entity, KindId, Store, UNSHOWN, slot_of};
use crate::values::token_format::{DIGEST, TokenFormat};
use crate::values::{blank, leaves};
use crate::visit::Visit;
use crate::visit::verbs::Verb;
use crate::writes::Writes;

/// From how many entities the usual value of a field is taken.
const SAMPLES: usize = 60;
/// How many entities must have a value, with none against, for all to be taken to have it.
const LEAST_AGREEING: usize = 2;
/// The same for a blank value, which more have by chance.
const LEAST_AGREEING_IF_BLANK: usize = 3;

/// A value to fill in.
struct Filling {
    /// `None` leaves the field out.
    value: Option<Json>,
    is_sure: bool,
}

/// Gives each entity the fields that only other views than those which showed it have. Returns those fields.
pub fn complete(
    store: &mut Store,
    visit: &Visit,
    schema: &Schema,
    census: &Census<'_>,
    writes: &Writes,
) -> Set<(KindId, Path)> {
    let mut completed = Set::default();
    let mut random = Rng::with_seed(0);
    for (kind, definition) in schema.kinds.iter().enumerate() {
        let groups = keys_by_views(visit, census, kind);
        for field in definition.shape.leaves() {
            if slot_of(&field).is_some() {
                continue;
            }
            let shows_field = |&view: &ViewId| schema.views[view].shape.has(&field);
            let (showing, lacking): (Vec<_>, Vec<_>) = groups
                .iter()
                .partition(|(views, _)| views.iter().any(shows_field));
            let known: Vec<Option<&Json>> = showing
                .iter()
                .flat_map(|(_, keys)| keys.iter())
                .take(SAMPLES)
                .filter_map(|key| census.store.get(kind, key))
                .map(|entity| entity.get(&field))
                .collect();
            if known.is_empty() || lacking.is_empty() {
                continue;
            }
            completed.insert((kind, field.clone()));
            let mut usual = usual_value(&known, definition.links.contains_key(&field));
            let tokens: Option<Vec<&Json>> = known.iter().copied().collect();
            let token_format = tokens
                .filter(|tokens| tokens.len() > 1 && is_own_token(&field, tokens))
                .and_then(|tokens| TokenFormat::of(&tokens));
            for key in lacking.iter().flat_map(|(_, keys)| keys.iter()) {
                // No two entities have the same hash, and a filter by it finds one.
                if let Some(token_format) = &token_format {
                    usual.value = Some(token_format.draw(&mut random));
                }
                if let Some(entity) = store.get(kind, key)
                    && has_room(entity, &field)
                {
                    let Filling { value, is_sure } =
                        filling(kind, &field, entity, &usual, store, writes);
                    store.edit(kind, key, |entity| entity.set(&field, value, is_sure));
                }
            }
        }
    }
    completed
}

/// The entities of a kind, grouped by the views that showed them. The answer to a delete does not count.
fn keys_by_views<'c>(
    visit: &Visit,
    census: &'c Census<'_>,
    kind: KindId,
) -> Map<Vec<ViewId>, Vec<&'c Name>> {
    let mut groups: Map<Vec<ViewId>, Vec<&Name>> = Map::default();
    for key in census.store.entities(kind).keys() {
        let views = census
            .of(kind, key)
            .filter(|seen| visit.operation_of(seen.step).verb != Verb::Delete)
            .map(|seen| seen.view);
        groups.entry(distinct(views)).or_default().push(key);
    }
    groups
}

/// Whether a field has digests, which name no other entity.
fn is_own_token(field: &Path, values: &[&Json]) -> bool {
    DIGEST.are_in(field.last()) && values.iter().all(|value| value.as_str().is_some())
}

/// The commonest blank among a field's known values, or else the commonest of all.
fn usual_value(known: &[Option<&Json>], is_link: bool) -> Filling {
    let blanks = known
        .iter()
        .filter(|value| value.is_none_or(Json::is_blank));
    let usual = commonest(blanks).or(commonest(known)).copied().flatten();
    let value = match usual {
        // What others refer to is no guess at what this one does.
        Some(list) if is_link && list.as_list().is_some() => Some(blank(list)),
        other => other.cloned(),
    };
    let is_blank = value.as_ref().is_none_or(Json::is_blank);
    let least = if is_blank {
        LEAST_AGREEING_IF_BLANK
    } else {
        LEAST_AGREEING
    };
    let is_sure = sole(known).is_some() && known.len() >= least;
    Filling { value, is_sure }
}

/// The best value for a field of one entity: by a derivation, by the entities that refer to it, or the usual one.
fn filling(
    kind: KindId,
    field: &Path,
    entity: &Entity,
    usual: &Filling,
    store: &Store,
    writes: &Writes,
) -> Filling {
    let mut derivations = writes.derivations[kind].iter();
    if let Some(derivation) = derivations.find(|derivation| derivation.target == *field)
        && let Some(value) = derivation.evaluate(&entity.fields, store, None)
    {
        let is_sure = derivation.is_proved || (usual.is_sure && usual.value == value);
        return Filling { value, is_sure };
    }
    if let Some(value) = from_other_side(kind, field, entity, store, writes) {
        return Filling {
            value: Some(value),
            is_sure: false,
        };
    }
    // What one view stores apart, as `@afterwire/view1/text`, is likeliest to be what the others show as `text`.
    let is_stored_apart = field.first() == UNSHOWN;
    let shown_elsewhere = if is_stored_apart && !usual.is_sure {
        entity.get(&Path(field.0[2..].to_vec()))
    } else {
        None
    };
    Filling {
        value: shown_elsewhere.or(usual.value.as_ref()).cloned(),
        is_sure: usual.is_sure,
    }
}

/// The value of a field that lists or counts the entities which refer to `entity`, as far as those were seen.
fn from_other_side(
    kind: KindId,
    field: &Path,
    entity: &Entity,
    store: &Store,
    writes: &Writes,
) -> Option<Json> {
    let effects = &writes.effects;
    let references = &effects.references;
    for counter in &effects.counters {
        let reference = &references[counter.reference];
        if reference.to == kind && counter.field == *field {
            let sources = reference.sources(&entity.fields, store);
            let total: f64 = sources
                .iter()
                .map(|(_, source)| counter.share(source))
                .sum();
            return Some(total.into());
        }
    }
    let mirror = effects.mirrors.iter().find(|mirror| {
        let backward = &references[mirror.backward];
        backward.from == kind && backward.field == *field
    })?;
    let backward = &references[mirror.backward];
    let sources = references[mirror.forward].sources(&entity.fields, store);
    let list: Json = sources
        .iter()
        .filter_map(|(_, source)| source.get(&backward.address).cloned())
        .collect();
    let others = store
        .entities(kind)
        .values()
        .filter_map(|other| other.get(field));
    let is_list = others.take(SAMPLES).any(|value| value.as_list().is_some());
    if is_list {
        let (arranged, _) = mirror.arrange(&list, backward, store);
        Some(arranged)
    } else {
        list.items().first().cloned()
    }
}

/// Whether an entity lacks a field, and has nothing such as null on the way to it.
fn has_room(entity: &Entity, field: &Path) -> bool {
    let is_in_the_way =
        |(path, value): &(Path, &Json)| field.starts_with(path) && value.as_object().is_none();
    entity.get(field).is_none() && !leaves(&entity.fields).iter().any(is_in_the_way)
}
