//! Drafts the answer to a call that names one entity.
//!
//! Where the store lacks the entity, it judges whether the application would too. It then gives the answer for a
//! missing entity, or invents one.

use afterwire_api::conventions::{PATH, Protocol, Response};

use super::{Draft, STALE, Task};
use crate::Knowledge;
use crate::field::Field;
use crate::plans::{Behaviour, asked, was_deleted};
use crate::prelude::*;
use crate::query::Row;
use crate::query::filter::{Comparison, Filter, Operator};
use crate::selector::{self, Selector};
use crate::store::{Entity, KindId, Store, scope_path};
use crate::template::Node;
use crate::template::context::Context;
use crate::values::numbering::Numbering;
use crate::visit::verbs::Verb;
use crate::writes::references::Reference;

/// How many of the newest entities are looked at for a name that is only a guess.
const RECENT: usize = 1000;
/// How many of the newest entities show how their kind is numbered.
const NUMBERING_SAMPLES: usize = 200;
/// A number this far past the greatest known one is still plausible, even if no total hints at unseen entities.
const LEAST_NUMBERING_MARGIN: usize = 5;

/// How sure it is that an entity which the store lacks does not exist.
#[derive(PartialEq)]
pub(super) enum Absence {
    Certain,
    Likely,
    /// It is probably one of those that no recording showed.
    Unlikely,
}

impl<'t> Task<'t> {
    pub(super) fn item<'s>(
        &mut self,
        kind: KindId,
        selectors: &[Selector],
        store: &'s Store,
    ) -> Draft<'s>
    where
        't: 's,
    {
        self.check_arguments(&|argument| selectors.iter().any(|selector| selector.uses(argument)));
        let arguments = &self.call.arguments;
        let found = selector::find(selectors, kind, arguments, store).unwrap_or_default();
        if found.is_in_doubt || store.doubts_of(kind).any(Path::is_root) {
            self.doubt("stale", STALE);
        }
        let mut row = found.keys.first().and_then(|key| {
            let entity = store.get(kind, key)?.clone();
            Some(Row {
                key: key.clone(),
                entity,
            })
        });
        if row.is_none() && self.absence(kind, selectors, arguments, store) == Absence::Unlikely {
            row = self.invent_entity(kind, selectors, arguments, store);
        }
        match row {
            Some(row) => Draft::Success(self.context(store).with_rows(kind, vec![row])),
            None => self.missing(selectors, store),
        }
    }

    /// Judges an entity that the store does not have. Unless it is certain not to exist, the answer is a guess.
    pub(super) fn absence(
        &mut self,
        kind: KindId,
        selectors: &[Selector],
        input: &Json,
        store: &Store,
    ) -> Absence {
        let Some(selector) = selectors.iter().find(|selector| selector.applies(input)) else {
            self.doubt("unknown-query", "no recording names an entity in this way");
            return Absence::Likely;
        };
        let knowledge = self.knowledge;
        let definition = &knowledge.schema.kinds[kind];
        let was_deleted = was_deleted(definition, kind, selectors, input, store);
        if was_deleted && !knowledge.plans.shows_deleted {
            self.doubt(
                "unknown-data",
                "no recording shows the answer for an entity that was deleted",
            );
        }

        let first_term = selector.terms.first();
        let address = first_term
            .map(|(_, field)| field.own_path())
            .unwrap_or_default();
        let may_be_renamed = !was_deleted && has_guessed_address(kind, &address, store);
        let is_known_absent = was_deleted
            || self.plan.missed.contains(&self.call.arguments)
            || self.would_have_been_seen(kind, selector, input, store);
        if is_known_absent && !may_be_renamed && !store.doubts_of(kind).any(Path::is_root) {
            return Absence::Certain;
        }

        self.doubt(
            "unknown-data",
            "no recording shows this entity, or all of its collection",
        );
        let wanted = asked(selectors, self.operation, input).unwrap_or_default();
        if !is_known_absent && self.is_plausible(kind, &address, &wanted, store) {
            Absence::Unlikely
        } else {
            Absence::Likely
        }
    }

    /// Whether the store is known to have every entity that the selector could find.
    fn would_have_been_seen(
        &self,
        kind: KindId,
        selector: &Selector,
        input: &Json,
        store: &Store,
    ) -> bool {
        let knowledge = self.knowledge;
        let terms = selector
            .terms
            .iter()
            .filter_map(|(argument, field)| Some(equals(field, argument.get(input)?)));
        let slots = self.operation.slot_values(self.call);
        let scopes = slots.map(|(slot, value)| equals(&Field::at(&scope_path(slot)), value));
        let filter = Filter::All(terms.chain(scopes).collect());
        // A new entity has no children, but it may well have a document, such as its settings.
        let parents = if knowledge.schema.kinds[kind].is_document() {
            &[][..]
        } else {
            &knowledge.writes.effects.references
        };
        knowledge.plans.extents[kind].covers(&filter, kind, store, parents)
    }

    /// Whether an entity that no recording showed may well have `wanted` in the field `address`.
    fn is_plausible(&self, kind: KindId, address: &Path, wanted: &Json, store: &Store) -> bool {
        let knowledge = self.knowledge;
        let most_unseen = knowledge.plans.extents[kind].most_unseen();
        let margin = most_unseen.max(LEAST_NUMBERING_MARGIN);
        if let Some(fits) = fits_numbering(kind, address, wanted, margin, store) {
            return fits;
        }
        // An entity that is addressed by a reference, as a profile is by its user, exists if the target does.
        let mut references = knowledge.writes.effects.references.iter();
        let reference =
            references.find(|reference| reference.from == kind && reference.field == *address);
        if let Some(reference) = reference {
            let targets = store.table(reference.to).find(&reference.address, wanted);
            return !targets.is_empty();
        }
        let is_document_never_missed =
            knowledge.schema.kinds[kind].is_document() && self.plan.missed.is_empty();
        let may_write_unseen = self.operation.verb != Verb::Read && most_unseen > 0;
        is_document_never_missed || may_write_unseen
    }

    /// A guess at an entity that no recording showed: another of its kind, with the identity that was asked for.
    pub(super) fn invent_entity(
        &self,
        kind: KindId,
        selectors: &[Selector],
        input: &Json,
        store: &Store,
    ) -> Option<Row> {
        let definition = &self.knowledge.schema.kinds[kind];
        let selector = selectors.iter().find(|selector| selector.applies(input))?;
        let (_, model) = store.entities(kind).first()?;
        let mut entity = Entity::new(selector.outline(input, &model.fields));
        let key = definition.key_of(&entity.fields);
        let is_key_taken = key.is_some_and(|key| store.get(kind, &key).is_some());
        if is_key_taken && let Some(identity) = &definition.identity {
            let asked = asked(selectors, self.operation, input)?.to_key()?;
            let value = entity.get(identity)?.retyped(&asked);
            entity.set(identity, Some(value), false);
        }
        for derivation in &self.knowledge.writes.derivations[kind] {
            let mut terms = selector.terms.iter();
            let is_asked = terms.any(|(_, field)| field.own_path() == derivation.target);
            if !is_asked && let Some(value) = derivation.evaluate(&entity.fields, store, None) {
                entity.set(&derivation.target, value, false);
            }
        }
        entity.doubts = vec![Path::default()];
        let key = definition
            .key_of(&entity.fields)
            .filter(|key| store.get(kind, key).is_none())?;
        Some(Row { key, entity })
    }

    /// The answer for an entity that does not exist.
    pub(super) fn missing<'s>(&mut self, selectors: &[Selector], store: &'s Store) -> Draft<'s>
    where
        't: 's,
    {
        let is_sure = matches!(self.plan.missing, Some((_, true)));
        if !is_sure {
            self.doubt(
                "unknown-data",
                "no recording shows the answer for an entity that does not exist",
            );
        }
        let Knowledge { schema, writes, .. } = self.knowledge;
        let arguments = &self.call.arguments;
        let kind = match &self.plan.behaviour {
            Behaviour::Item { kind, .. } => Some(*kind),
            _ => writes.operations.get(&self.id).map(|write| write.kind),
        };
        let was_deleted = kind.is_some_and(|kind| {
            was_deleted(&schema.kinds[kind], kind, selectors, arguments, store)
        });
        let context = Context {
            asked: asked(selectors, self.operation, arguments),
            was_deleted,
            ..self.context(store)
        };
        match &self.plan.missing {
            Some((template, _)) => Draft::Other(template, context),
            None if self.operation.protocol == Protocol::GraphQl => {
                Draft::Recorded(Response::json(200, Json::object([("data", Json::Null)])))
            }
            None => Draft::Recorded(Response::json(404, Object::default().into())),
        }
    }

    /// The answer for a call under an entity that does not exist, as `/posts/99/comments` is. `None` if it may exist.
    pub(super) fn missing_parent<'s>(&mut self, kind: KindId, store: &'s Store) -> Option<Draft<'s>>
    where
        't: 's,
    {
        let scopes = self.path_scopes();
        let references = &self.knowledge.writes.effects.references;
        let mut to_parents = references
            .iter()
            .filter(|reference| reference.from == kind && reference.is_scope());
        let reference = to_parents.find(|reference| {
            reference.field.get(&scopes).is_some() && reference.targets(&scopes, store).is_empty()
        })?;
        let parent = reference.field.get(&scopes)?;
        let has_children = !store.table(kind).find(&reference.field, parent).is_empty();
        if has_children || !self.is_parent_absent(reference, parent, &scopes, store) {
            return None;
        }
        if self.plan.missed.is_empty() {
            self.doubt(
                "unknown-data",
                "no recording shows the answer for what is under an entity that does not exist",
            );
            if let Some(template) = self.missing_item_template(reference.to) {
                let context = Context {
                    asked: Some(parent.clone()),
                    ..self.context(store)
                };
                return Some(Draft::Other(template, context));
            }
        }
        Some(self.missing(&[], store))
    }

    /// The values in the call's path, laid out as the scope fields of an entity.
    fn path_scopes(&self) -> Json {
        let mut scopes = Json::Null;
        for (slot, argument) in &self.operation.slots {
            if argument.first() == PATH {
                let value = argument.get(&self.call.arguments).cloned();
                scopes = scope_path(slot).put(&scopes, value);
            }
        }
        scopes
    }

    /// Whether a parent that the store lacks was deleted, or would have been seen if it existed.
    fn is_parent_absent(
        &self,
        reference: &Reference,
        parent: &Json,
        scopes: &Json,
        store: &Store,
    ) -> bool {
        let kind = reference.to;
        if parent.to_key().is_some_and(|key| store.is_gone(kind, &key)) {
            return true;
        }
        let slots = scopes
            .members()
            .flat_map(|(_, unshown)| unshown.members())
            .flat_map(|(_, slots)| slots.members());
        let tests = slots.map(|(slot, value)| equals(&Field::at(&scope_path(slot)), value));
        let filter = Filter::All(tests.collect());
        self.knowledge.plans.extents[kind].covers(&filter, kind, store, &[])
    }

    /// What a read of one entity of this kind answers if there is none.
    fn missing_item_template(&self, wanted: KindId) -> Option<&'t Node> {
        let plans = self.knowledge.plans.all.iter();
        let mut reads = plans.filter(
            |plan| matches!(plan.behaviour, Behaviour::Item { kind, .. } if kind == wanted),
        );
        let (template, _) = reads.find_map(|plan| plan.missing.as_ref())?;
        Some(template)
    }
}

fn equals(field: &Field, value: &Json) -> Filter {
    Filter::Test(Comparison::new(field, Operator::Equal).with(value))
}

/// Whether a write left a guess in the field `address` of some entity, which may thus be the one that is asked for.
fn has_guessed_address(kind: KindId, address: &Path, store: &Store) -> bool {
    let mut recent = store.entities(kind).values().rev().take(RECENT);
    store.notes.written.contains(&kind)
        && recent.any(|entity| entity.touched > 0 && entity.doubts.contains(address))
}

/// Whether `wanted` is a number from 0 to `margin` past the greatest in use. `None` if the values are not numbered.
fn fits_numbering(
    kind: KindId,
    address: &Path,
    wanted: &Json,
    margin: usize,
    store: &Store,
) -> Option<bool> {
    let newest = store.entities(kind).values().rev().take(NUMBERING_SAMPLES);
    let known: Vec<_> = newest.filter_map(|entity| entity.get(address)).collect();
    let numbering = Numbering::of(&known)?;
    let number = numbering.read(wanted)?;
    let greatest = known
        .iter()
        .filter_map(|value| numbering.read(value))
        .max()?;
    Some((0..=greatest.saturating_add(margin as i64)).contains(&number))
}
