//! Calls that name one entity, which may not exist.

use afterwire_api::conventions::{PATH, Protocol, Response};

use super::{Draft, Task};
use crate::field::Field;
use crate::plans::{Behaviour, asked, was_deleted};
use crate::prelude::*;
use crate::query::Row;
use crate::query::filter::{Comparison, Filter, Operator};
use crate::selector::{self, Selector};
use crate::store::{Entity, KindId, Store, scope_path};
use crate::template::context::Context;
use crate::values::numbering::Numbering;

/// How many of the newest entities are looked at for a name that is only a guess.
const RECENT: usize = 1000;

/// What is known of an entity that the store does not have.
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
            self.doubt(
                "stale",
                "a write may have changed this in a way that no recording shows",
            );
        }
        let row = found.keys.first().and_then(|key| {
            Some(Row {
                key: key.clone(),
                entity: store.get(kind, key)?.clone(),
            })
        });
        let absence = row
            .is_none()
            .then(|| self.absence(kind, selectors, arguments, store));
        match row.or_else(|| {
            self.invent_entity(kind, selectors, arguments, store)
                .filter(|_| absence == Some(Absence::Unlikely))
        }) {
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
        let (definition, extent) = (
            &knowledge.schema.kinds[kind],
            &knowledge.plans.extents[kind],
        );
        let equals = |field: &Field, value: &Json| {
            Filter::Test(Comparison::new(field, Operator::Equal).with(value))
        };
        let terms = selector
            .terms
            .iter()
            .filter_map(|(argument, field)| Some(equals(field, argument.get(input)?)));
        let slots = self
            .operation
            .slot_values(self.call)
            .map(|(slot, value)| equals(&Field::at(&scope_path(slot)), value));
        let place = Filter::All(terms.chain(slots).collect());

        let was_deleted = was_deleted(definition, kind, selectors, input, store);
        if was_deleted && !knowledge.plans.shows_deleted {
            self.doubt(
                "unknown-data",
                "no recording shows the answer for an entity that was deleted",
            );
        }
        let address = selector
            .terms
            .first()
            .map(|(_, field)| field.own_path())
            .unwrap_or_default();
        let may_be_renamed = !was_deleted
            && store.notes.written.contains(&kind)
            && store
                .entities(kind)
                .values()
                .rev()
                .take(RECENT)
                .any(|entity| entity.touched > 0 && entity.doubts.contains(&address));
        // A new entity has no children, but it may well have a document, such as its settings.
        let parents = if definition.is_document() {
            &[][..]
        } else {
            &knowledge.writes.effects.references
        };
        let is_known = was_deleted
            || self.plan.missed.contains(&self.call.arguments)
            || extent.covers(&place, kind, store, parents);
        if is_known && !may_be_renamed && !store.doubts_of(kind).any(Path::is_root) {
            return Absence::Certain;
        }
        self.doubt(
            "unknown-data",
            "no recording shows this entity, or all of its collection",
        );
        let wanted = asked(selectors, self.operation, input).unwrap_or_default();
        let known = Vec::from_iter(
            store
                .entities(kind)
                .values()
                .rev()
                .take(200)
                .filter_map(|entity| entity.get(&address)),
        );
        let is_plausible = match Numbering::of(&known).and_then(|numbering| {
            Some((
                numbering.read(&wanted)?,
                known
                    .iter()
                    .filter_map(|value| numbering.read(value))
                    .max()?,
            ))
        }) {
            Some((number, greatest)) => {
                (0..=greatest.saturating_add(extent.most_unseen().max(5) as i64)).contains(&number)
            }
            // What is about another entity exists if that does.
            None if let Some(reference) = knowledge
                .writes
                .effects
                .references
                .iter()
                .find(|reference| reference.from == kind && reference.field == address) =>
            {
                !store
                    .table(reference.to)
                    .find(&reference.address, &wanted)
                    .is_empty()
            }
            None => {
                definition.is_document() && self.plan.missed.is_empty()
                    || self.operation.verb != crate::visit::verbs::Verb::Read
                        && extent.most_unseen() > 0
            }
        };
        if is_plausible && !is_known {
            Absence::Unlikely
        } else {
            Absence::Likely
        }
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
        if let Some(identity) = definition.identity.as_ref().filter(|_| {
            definition
                .key_of(&entity.fields)
                .is_some_and(|key| store.get(kind, &key).is_some())
        }) {
            let asked = asked(selectors, self.operation, input)?.to_key()?;
            entity.set(identity, Some(entity.get(identity)?.retyped(&asked)), false);
        }
        for derivation in &self.knowledge.writes.derivations[kind] {
            let is_asked = selector
                .terms
                .iter()
                .any(|(_, field)| field.own_path() == derivation.target);
            derivation
                .evaluate(&entity.fields, store, None)
                .filter(|_| !is_asked)
                .into_iter()
                .for_each(|value| entity.set(&derivation.target, value, false));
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
        if !self
            .plan
            .missing
            .as_ref()
            .is_some_and(|(_, is_sure)| *is_sure)
        {
            self.doubt(
                "unknown-data",
                "no recording shows the answer for an entity that does not exist",
            );
        }
        let kind = match &self.plan.behaviour {
            Behaviour::Item { kind, .. } => Some(*kind),
            _ => self
                .knowledge
                .writes
                .operations
                .get(&self.id)
                .map(|write| write.kind),
        };
        let was_deleted = kind.is_some_and(|kind| {
            was_deleted(
                &self.knowledge.schema.kinds[kind],
                kind,
                selectors,
                &self.call.arguments,
                store,
            )
        });
        let context = Context {
            asked: asked(selectors, self.operation, &self.call.arguments),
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
        let knowledge = self.knowledge;
        let in_path = self
            .operation
            .slots
            .iter()
            .filter(|(_, argument)| argument.first() == PATH);
        let scopes = in_path.fold(Json::Null, |fields, (slot, argument)| {
            scope_path(slot).put(&fields, argument.get(&self.call.arguments).cloned())
        });
        let mut references = knowledge
            .writes
            .effects
            .references
            .iter()
            .filter(|reference| reference.from == kind && reference.is_scope());
        let reference = references.find(|reference| {
            reference.field.get(&scopes).is_some() && reference.targets(&scopes, store).is_empty()
        })?;
        let value = reference.field.get(&scopes)?;
        let has_children = !store.table(kind).find(&reference.field, value).is_empty();
        let was_deleted = value
            .to_key()
            .is_some_and(|key| store.is_gone(reference.to, &key));
        let others = scopes
            .members()
            .flat_map(|(_, unshown)| unshown.members())
            .flat_map(|(_, slots)| slots.members());
        let place = Filter::All(
            others
                .map(|(slot, value)| {
                    Filter::Test(
                        Comparison::new(&Field::at(&scope_path(slot)), Operator::Equal).with(value),
                    )
                })
                .collect(),
        );
        if has_children
            || !(was_deleted
                || knowledge.plans.extents[reference.to].covers(&place, reference.to, store, &[]))
        {
            return None;
        }
        if self.plan.missed.is_empty() {
            self.doubt(
                "unknown-data",
                "no recording shows the answer for what is under an entity that does not exist",
            );
            let reads_parent = |plan: &&crate::plans::Plan| matches!(plan.behaviour, Behaviour::Item { kind, .. } if kind == reference.to);
            if let Some((template, _)) = knowledge
                .plans
                .all
                .iter()
                .filter(reads_parent)
                .find_map(|plan| plan.missing.as_ref())
            {
                return Some(Draft::Other(
                    template,
                    Context {
                        asked: Some(value.clone()),
                        ..self.context(store)
                    },
                ));
            }
        }
        Some(self.missing(&[], store))
    }
}
