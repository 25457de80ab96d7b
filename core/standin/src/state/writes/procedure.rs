//! Works out all that one request changes, and its response, without changing anything yet.

use alloc::rc::Rc;

use afterwire_api::value::{Json, Name, Object};
use afterwire_base::prelude::*;
use jiff::Timestamp;

use super::Observation;
use super::example::Example;
use super::recipe::Recipe;
use super::response::ResponseTemplate;
use super::rules::{Rule, Write};
use super::target::{Aim, Effect, Part, Target};
use crate::state::data::call::{Call, Request, Response};
use crate::state::data::refusal::{self, Refusal};
use crate::state::data::store::{Place, Store, TypeId};
use crate::state::data::template::Filling;
use crate::state::types::{EntityType, Types};

/// How the requests of one write tool are carried out.
pub struct Procedure {
    pub target: Target,
    pub recipe: Recipe,
    response: ResponseTemplate,
    /// The request that it was built from. Any other must have its envelope, and no other query.
    pub exemplar: Request,
    /// Whether it sets something that no call found already set, and so may really toggle it.
    pub may_toggle: bool,
    /// Whether no initial entity has all the fields that it answers with.
    pub lacks_complete_entities: bool,
}

/// What a write takes place in.
#[derive(Clone, Copy)]
pub struct Moment<'m> {
    pub types: &'m Types,
    pub store: &'m Store,
    pub now: Option<Timestamp>,
    /// Of a recorded write: what it was seen to do, so that the values that the application made up are the same.
    pub observed: &'m [Observation],
}

/// All that one request changes.
pub type Change = Vec<Edit>;

/// One entity or document, before and after.
pub struct Edit {
    /// `None` for a document.
    pub type_id: Option<TypeId>,
    pub place: Place,
    /// `None` if it is created.
    pub before: Option<Rc<Object>>,
    /// `None` if it is deleted.
    pub after: Option<Rc<Object>>,
    pub sent: Rc<Object>,
    /// The numbers that it took, by the names of their sequences.
    pub sequence_numbers: Vec<(Name, i64)>,
}

impl Procedure {
    /// `None` if the exemplar's answer is unusable.
    pub(super) fn new(
        target: &Target,
        recipe: Recipe,
        exemplar: &Call,
        examples: &[Example],
        initial: &Store,
    ) -> Option<Self> {
        let response = ResponseTemplate::learn(exemplar, examples, target.names_in_body())?;
        let may_toggle = recipe.fields.iter().any(|ruled| match &ruled.rule {
            Rule::Set(set) => examples
                .iter()
                .all(|example| example.old_value(&ruled.field) != Some(&set.value)),
            _ => false,
        });

        let shown = &response.shown_fields;
        let shows_held_entity =
            matches!(target.effect, Effect::Update | Effect::Delete) && !shown.is_empty();
        let is_complete = |entity: &Object| {
            shown
                .iter()
                .all(|name| entity.contains_key(name) || recipe.rule(name).is_some())
        };
        let has_complete_entity = target
            .type_id()
            .is_some_and(|type_id| initial.fields_of(type_id).any(is_complete));
        Some(Self {
            target: target.clone(),
            recipe,
            response,
            exemplar: exemplar.request.clone(),
            may_toggle,
            lacks_complete_entities: shows_held_entity && !has_complete_entity,
        })
    }

    /// Whether its response shows the written entity.
    pub fn answers_with_entity(&self) -> bool {
        !self.response.shown_fields.is_empty()
    }

    /// `None` if the request names an entity that the state does not hold.
    pub fn change(&self, request: &Request, moment: Moment<'_>) -> Result<Option<Change>, Refusal> {
        self.check_query_and_envelope(request)?;
        let mut edits = Change::new();
        for (index, part) in self.target.parts(request)?.into_iter().enumerate() {
            let Some(mut edit) = self.begin_edit(request, part, moment.store)? else {
                return Ok(None);
            };
            self.recipe
                .check(&edit.sent)
                .map_err(|refusal| self.within_envelope(refusal))?;
            if self.target.effect != Effect::Delete {
                let observed = moment
                    .observed
                    .get(index)
                    .and_then(|observation| observation.after.as_deref());
                self.write_fields(&mut edit, request, observed, moment)?;
            }
            if edits.iter().any(|earlier| earlier.place == edit.place) {
                return Err(refusal::unknown_body("the body names one entity twice"));
            }
            edits.push(edit);
        }
        Ok(Some(edits))
    }

    /// The response to the request that asked for a change, which is not yet made.
    pub fn respond(&self, change: &Change, moment: Moment<'_>) -> Result<Response, Refusal> {
        let mut entities = Vec::new();
        for edit in change {
            let is_held_entity = edit.before.is_some() && edit.type_id.is_some();
            let is_whole = !is_held_entity
                || moment
                    .store
                    .get(&edit.place)
                    .is_some_and(|entity| entity.is_whole);
            let fields = edit
                .after
                .clone()
                .or(edit.before.clone())
                .unwrap_or_default();
            entities.push(self.response.render_entity(&fields, is_whole)?);
        }
        let fillings = change.iter().zip(&entities).map(|(edit, entity)| Filling {
            key: &edit.place.key,
            now: moment.now,
            sent: Some(&edit.sent),
            entity: Some(entity),
        });
        Ok(self.response.fill(&Vec::from_iter(fillings)))
    }

    fn check_query_and_envelope(&self, request: &Request) -> Result<(), Refusal> {
        if let Some(other) = request
            .query
            .iter()
            .find(|pair| !self.exemplar.query.contains(pair))
        {
            return Err(refusal::unknown_parameter(&other.name));
        }
        let envelope = &self.target.envelope;
        let hollow = |request: &Request| {
            request
                .body
                .as_json()
                .map(|body| envelope.put(body, Some(Json::Null)))
        };
        if !envelope.is_root() && hollow(request) != hollow(&self.exemplar) {
            return Err(refusal::unknown_body(
                "the body is not wrapped as the recorded ones are",
            ));
        }
        Ok(())
    }

    /// An edit with nothing after it yet, and no identity if it creates. `None` if the state does not hold what it
    /// changes.
    fn begin_edit(
        &self,
        request: &Request,
        part: Part,
        store: &Store,
    ) -> Result<Option<Edit>, Refusal> {
        let (place, before) = if self.target.effect == Effect::Create {
            let collection = self.collection_to_add_to(request, store)?;
            (Place::new(&collection, &Name::default()), None)
        } else if let Some((place, fields)) = self.find_held(request, &part, store) {
            (place, Some(Rc::clone(fields)))
        } else {
            return Ok(None);
        };
        Ok(Some(Edit {
            type_id: self.target.type_id(),
            place,
            before,
            after: None,
            sent: part.sent,
            sequence_numbers: Vec::new(),
        }))
    }

    fn find_held<'s>(
        &self,
        request: &Request,
        part: &Part,
        store: &'s Store,
    ) -> Option<(Place, &'s Rc<Object>)> {
        if let Aim::Document(location) = &self.target.aim {
            return Some((
                Place::of_document(location),
                store.documents.get(location)?.as_object()?,
            ));
        }
        let place = self.target.place(request, part.key.as_ref()?)?;
        let entity = store.get(&place)?;
        Some((place, &entity.fields))
    }

    /// A collection under a parent, such as `/posts/7/comments`, must be known to be there.
    fn collection_to_add_to(&self, request: &Request, store: &Store) -> Result<Name, Refusal> {
        let is_there = |collection: &Name| {
            let parent = collection.rsplit_once('/').map_or("", |(parent, _)| parent);
            let was_seen = store.collections.contains_key(collection)
                || request.location() == self.exemplar.location();
            (was_seen || store.has_entity_at(parent)) && !store.is_gone(collection)
        };
        let collection = self.target.collection(request).filter(is_there);
        collection.ok_or_else(|| refusal::unseen("this collection"))
    }

    fn write_fields(
        &self,
        edit: &mut Edit,
        request: &Request,
        observed: Option<&Object>,
        moment: Moment<'_>,
    ) -> Result<(), Refusal> {
        let write = Write {
            types: moment.types,
            store: moment.store,
            type_id: edit.type_id,
            collection: &edit.place.collection,
            segments: &request.segments,
            is_action: self.target.is_action(),
            now: moment.now,
            sent: &edit.sent,
            before: edit.before.as_deref(),
            fields: &edit.sent,
        };
        let after = self
            .recipe
            .apply(write, observed)
            .map_err(|refusal| self.within_envelope(refusal))?;
        edit.sequence_numbers = self.recipe.sequence_numbers(&write, &after);
        if let Some(type_id) = edit.type_id {
            edit.settle_identity(&moment.types.all[type_id], &after, moment.store)?;
        }
        edit.after = Some(after);
        Ok(())
    }

    /// The same refusal of a member, with its place in the whole body.
    fn within_envelope(&self, refusal: Refusal) -> Refusal {
        let pointer = refusal
            .pointer
            .map(|member| self.target.envelope.join(&member.0));
        Refusal { pointer, ..refusal }
    }
}

impl Edit {
    /// A new entity takes the identity in its fields, which must be free. Any other must keep the one that it has.
    fn settle_identity(
        &mut self,
        entity_type: &EntityType,
        after: &Object,
        store: &Store,
    ) -> Result<(), Refusal> {
        let is_create = self.before.is_none();
        let key = entity_type
            .key(after)
            .filter(|key| is_create || *key == self.place.key);
        self.place.key = key.ok_or_else(|| {
            refusal::bad_member(
                &entity_type.id_field,
                "does not leave the entity its identity",
            )
        })?;
        if is_create && store.get(&self.place).is_some() {
            return Err(refusal::unseen(
                "what happens when a new entity has the identity of another",
            ));
        }
        Ok(())
    }
}
