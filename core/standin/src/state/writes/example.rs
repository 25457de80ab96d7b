//! One recorded write to one entity, and every rule that could have made each field that it left.

use alloc::rc::Rc;

use afterwire_api::value::{Json, Map, Name, Object};
use afterwire_base::prelude::*;
use jiff::Timestamp;

use super::history::Observation;
use super::rules::{Rule, Stored, Write};
use super::target::Target;
use crate::state::data::call::{Call, Position};
use crate::state::data::store::{Store, TypeId};
use crate::state::types::Types;

pub struct Example {
    pub position: Position,
    pub sent: Rc<Object>,
    pub observation: Observation,
    /// For each field that was sent or that changed, the likeliest first. They were found in the state as it then was.
    pub candidates: Map<Name, Vec<Rule>>,
    type_id: Option<TypeId>,
    is_action: bool,
    now: Option<Timestamp>,
    segments: Box<[Name]>,
}

impl Example {
    /// `store` is the state just before the call.
    pub fn new(
        call: &Call,
        target: &Target,
        sent: Rc<Object>,
        observation: Observation,
        types: &Types,
        store: &Store,
    ) -> Self {
        let mut example = Self {
            position: call.position,
            sent,
            observation,
            candidates: Map::default(),
            type_id: target.type_id(),
            is_action: target.is_action(),
            now: call.started,
            segments: call.request.segments.clone(),
        };
        // Twice, since some rules read the fields that the others explain, as a URL reads the identity.
        let write = example.write(types, store);
        let first_pass = example.explain(write, &Map::default());
        let likeliest = first_pass
            .into_iter()
            .filter_map(|(field, rules)| Some((field, rules.into_iter().next()?)));
        let explained = likeliest.filter(|(_, rule)| !rule.reads_fields()).collect();
        example.candidates = example.explain(write, &explained);
        example
    }

    fn explain(&self, write: Write<'_>, explained: &Map<Name, Rule>) -> Map<Name, Vec<Rule>> {
        let mut candidates = Map::default();
        for (field, value) in write.fields {
            if self.sent.contains_key(field) || self.old_value(field) != Some(value) {
                let stored = Stored {
                    write,
                    field,
                    value,
                };
                candidates.insert(field.clone(), Rule::explain(&stored, explained));
            }
        }
        candidates
    }

    fn write<'w>(&'w self, types: &'w Types, store: &'w Store) -> Write<'w> {
        Write {
            types,
            store,
            type_id: self.type_id,
            collection: &self.observation.place.collection,
            segments: &self.segments,
            is_action: self.is_action,
            now: self.now,
            sent: &self.sent,
            before: self.observation.before.as_deref(),
            fields: self.observation.after.as_deref().unwrap_or(&self.sent),
        }
    }

    pub fn old_value(&self, field: &str) -> Option<&Json> {
        self.observation.before.as_ref()?.get(field)
    }

    pub fn new_value(&self, field: &str) -> Option<&Json> {
        self.observation.after.as_ref()?.get(field)
    }

    /// Whether a rule that acts on this call could have left the field as it is.
    pub fn admits(&self, field: &Name, rule: &Rule, types: &Types, store: &Store) -> bool {
        if self
            .candidates
            .get(field)
            .is_some_and(|rules| rules.contains(rule))
        {
            return true;
        }
        let write = self.write(types, store);
        self.new_value(field).is_some_and(|value| {
            rule.admits(&Stored {
                write,
                field,
                value,
            })
        })
    }
}
