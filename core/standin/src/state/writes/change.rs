//! Works out all that one request changes, without changing anything yet.

use alloc::rc::Rc;

use afterwire_api::Rules;
use afterwire_base::prelude::*;
use jiff::Timestamp;

use super::rules::{Identity, Rule, Scene};
use super::target::{Aim, Effect, Part};
use super::{Method, Observation};
use crate::state::data::call::{Ask, Refusal, Reply};
use crate::state::data::mould::Filling;
use crate::state::data::path::Path;
use crate::state::data::store::{Place, Store, TypeId};
use crate::state::data::value::{Json, Name, Object};
use crate::state::types::Types;

/// What a write takes place in.
#[derive(Clone, Copy)]
pub struct Moment<'m> {
    pub rules: Rules,
    pub types: &'m Types,
    pub store: &'m Store,
    pub now: Option<Timestamp>,
    /// Of a recorded write: what it was seen to do, so that the values that the application made up are the same.
    pub observed: &'m [Observation],
}

/// One entity or document, before and after.
#[derive(Clone)]
pub struct Edit {
    /// `None` for a document.
    pub kind: Option<TypeId>,
    pub place: Place,
    pub before: Option<Rc<Object>>,
    pub after: Option<Rc<Object>>,
    pub sent: Rc<Object>,
}

pub struct Change {
    pub edits: Vec<Edit>,
    /// The numbers that sequences gave.
    pub numbers: Vec<(Name, i64)>,
}

impl Method {
    /// `None` if the request names an entity that the state does not hold.
    pub fn change(&self, ask: &Ask, moment: Moment<'_>) -> Result<Option<Change>, Refusal> {
        self.check(ask)?;
        let (mut edits, mut numbers) = (Vec::<Edit>::new(), Vec::new());
        for (index, part) in self.target.parts(ask)?.into_iter().enumerate() {
            let given = moment
                .observed
                .get(index)
                .and_then(|own| own.after.as_ref());
            let Some(edit) = self.edit(ask, part, given, moment, &mut numbers)? else {
                return Ok(None);
            };
            if edits.iter().any(|own| own.place == edit.place) {
                return Err(Refusal::new(
                    "unknown-body",
                    "the body names one entity twice",
                ));
            }
            edits.push(edit);
        }
        Ok(Some(Change { edits, numbers }))
    }

    /// The answer to the request that asked for a change.
    pub fn reply(&self, change: &Change, moment: Moment<'_>) -> Result<Reply, Refusal> {
        let mut shown = Vec::new();
        for edit in &change.edits {
            let is_whole = self.recipe.is_open || edit.before.is_none() || edit.kind.is_none();
            let filling = Filling {
                key: &edit.place.key,
                now: moment.now,
                sent: Some(&edit.sent),
                entity: None,
            };
            let fields = edit
                .after
                .as_ref()
                .or(edit.before.as_ref())
                .cloned()
                .unwrap_or_default();
            let is_whole = is_whole
                || (!self.is_incomplete
                    && moment
                        .store
                        .get(&edit.place)
                        .is_some_and(|own| own.is_whole));
            shown.push((filling, self.answer.entity(&fields, is_whole, filling)?));
        }
        let fillings: Vec<_> = shown
            .iter()
            .map(|(filling, entity)| Filling {
                entity: Some(entity),
                ..*filling
            })
            .collect();
        Ok(self.answer.reply(&fillings))
    }

    /// Refuses a query, or a wrapping of the body, that is not that of the first call.
    fn check(&self, ask: &Ask) -> Result<(), Refusal> {
        let names = |name: &Name| matches!(&self.target.aim, Aim::Queried { parameter, .. } if parameter == name);
        if let Some(other) = ask
            .query
            .iter()
            .find(|pair| !self.first.query.contains(pair) && !names(&pair.name))
        {
            return Err(Refusal::parameter(&other.name));
        }
        let wrapping = |ask: &Ask| {
            ask.body
                .json()
                .map(|body| self.target.envelope.put(body, Some(Json::Null)))
        };
        if !self.target.envelope.is_root() && wrapping(ask) != wrapping(&self.first) {
            return Err(Refusal::new(
                "unknown-body",
                "the body is not wrapped as the recorded ones are",
            ));
        }
        Ok(())
    }

    fn edit(
        &self,
        ask: &Ask,
        part: Part,
        given: Option<&Rc<Object>>,
        moment: Moment<'_>,
        numbers: &mut Vec<(Name, i64)>,
    ) -> Result<Option<Edit>, Refusal> {
        let (
            Self { target, recipe, .. },
            Moment {
                rules,
                types,
                store,
                now,
                ..
            },
        ) = (self, moment);
        let (place, before) = match (&target.aim, target.effect) {
            (Aim::Document(path), _) => (
                Place {
                    collection: path.clone(),
                    key: Name::default(),
                },
                store.documents.get(path).and_then(Json::object),
            ),
            (_, Effect::Create) => (self.home(ask, store)?, None),
            _ => match part.key.and_then(|key| target.place(ask, &key, store)) {
                Some(place) => (place.clone(), store.get(&place).map(|own| &own.fields)),
                None => return Ok(None),
            },
        };
        let is_elsewhere = |fields: &Rc<Object>| {
            target
                .address
                .as_ref()
                .is_some_and(|own| !own.admits(&ask.segments, fields))
        };
        if target.effect != Effect::Create && before.is_none_or(is_elsewhere) {
            return Ok(None);
        }
        let open = |fields: &Rc<Object>| target.sections.open(fields);
        let (sent, opened, given) = (open(&part.sent), before.map(open), given.map(open));
        let located = |refusal: Refusal| {
            let member = refusal
                .pointer
                .as_ref()
                .map(|own| target.sections.path(&own.0[0]));
            Refusal {
                pointer: member.map(|own| Path([target.envelope.0.clone(), own.0].concat())),
                ..refusal
            }
        };
        recipe.check(&sent).map_err(located)?;
        let mut edit = Edit {
            kind: target.kind(),
            place,
            before: before.cloned(),
            after: None,
            sent: Rc::clone(&part.sent),
        };
        if target.effect == Effect::Delete {
            return Ok(Some(edit));
        }
        let (collection, sent, before) = (&edit.place.collection, &*sent, opened.as_deref());
        let scene = Scene {
            rules,
            types,
            store,
            kind: edit.kind,
            collection,
            segments: &ask.segments,
            is_action: target.is_action(),
            now,
            sent,
            before,
            fields: sent,
        };
        let after = target
            .sections
            .close(recipe.apply(scene, given.as_deref()).map_err(located)?);
        for own in &recipe.fields {
            if let Rule::Sequence(sequence) | Rule::Identity(Identity::Counted { sequence, .. }) =
                &own.rule
            {
                numbers.extend(
                    after
                        .get(&own.field)
                        .and_then(|value| sequence.given(&own.field, &scene, value)),
                );
            }
        }
        if let Some(kind) = edit.kind.map(|kind| &types.all[kind]) {
            let key = kind
                .key(&after)
                .filter(|key| before.is_none() || *key == edit.place.key);
            edit.place.key = key.ok_or_else(|| {
                Refusal::member(&kind.id_field, "does not leave the entity its identity")
            })?;
            if before.is_none() && store.get(&edit.place).is_some() {
                return Err(Refusal::unseen(
                    "what happens when a new entity has the identity of another",
                ));
            }
        }
        Ok(Some(Edit {
            after: Some(after),
            ..edit
        }))
    }

    /// The collection that a create adds to. One under a parent must be known to be there.
    fn home(&self, ask: &Ask, store: &Store) -> Result<Place, Refusal> {
        let is_there = |own: &Name| {
            let parent = own.rsplit_once('/').map_or("", |(parent, _)| parent);
            store.collections.contains_key(own)
                || store.holder(parent).is_some()
                || ask.location() == self.first.location()
        };
        let collection = self
            .target
            .address
            .as_ref()
            .and_then(|own| own.collection(&ask.segments));
        let collection = collection.filter(|own| is_there(own) && !store.is_gone(own));
        Ok(Place {
            collection: collection.ok_or_else(|| Refusal::unseen("this collection"))?,
            key: Name::default(),
        })
    }
}
