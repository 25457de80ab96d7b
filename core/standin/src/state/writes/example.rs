//! One recorded write, and every rule that could have made each field that it left.

use alloc::rc::Rc;

use afterwire_api::Rules;
use afterwire_base::prelude::*;
use jiff::Timestamp;

use super::follow::Observation;
use super::rules::{Rule, Scene, Sight};
use super::target::Target;
use crate::state::data::store::{Store, TypeId};
use crate::state::data::value::{Json, Map, Name, Object};
use crate::state::timeline::Timeline;
use crate::state::types::Types;

pub struct Example {
    /// The call's place in the timeline.
    pub at: usize,
    pub sent: Rc<Object>,
    /// With its sections opened, as `sent` has them.
    pub observation: Observation,
    /// The entity after the write, or before its deletion.
    pub stored: Rc<Object>,
    /// Of each field that was sent or that changed. They were found in the state as it was at the call.
    pub candidates: Map<Name, Vec<Rule>>,
    rules: Rules,
    kind: Option<TypeId>,
    is_action: bool,
    now: Option<Timestamp>,
    segments: Vec<Name>,
}

impl Example {
    pub fn of(
        timeline: &Timeline,
        types: &Types,
        store: &Store,
        target: &Target,
        at: usize,
        sent: Rc<Object>,
        observation: Observation,
    ) -> Self {
        let (call, open) = (&timeline.calls[at], |fields: Option<Rc<Object>>| {
            fields.map(|own| target.sections.open(&own))
        });
        let stored = observation
            .after
            .clone()
            .or(observation.before.clone())
            .unwrap_or_default();
        let observation = Observation {
            before: open(observation.before),
            after: open(observation.after),
            ..observation
        };
        let mut example = Self {
            at,
            sent,
            observation,
            stored,
            candidates: Map::default(),
            rules: timeline.rules,
            kind: target.kind(),
            is_action: target.is_action(),
            now: call.started,
            segments: call.ask.segments.to_vec(),
        };
        example.candidates = example.explain(types, store);
        example
    }

    fn explain(&self, types: &Types, store: &Store) -> Map<Name, Vec<Rule>> {
        let scene = self.scene(types, store);
        let written = scene
            .fields
            .iter()
            .filter(|&(name, value)| self.sent.contains_key(name) || self.old(name) != Some(value));
        let explain = |sources: &[(&Name, &Rule)]| -> Map<_, _> {
            written
                .clone()
                .map(|(field, value)| {
                    (
                        field.clone(),
                        Rule::explain(&Sight {
                            scene,
                            field,
                            value,
                            sources,
                        }),
                    )
                })
                .collect()
        };
        // Twice, since some rules read the fields that the others explain.
        let plain = explain(&[]);
        let sources = plain.iter().filter_map(|(name, rules)| {
            Some((name, rules.first().filter(|own| !own.reads_fields())?))
        });
        explain(&sources.collect::<Vec<_>>())
    }

    fn scene<'s>(&'s self, types: &'s Types, store: &'s Store) -> Scene<'s> {
        let Observation {
            place,
            before,
            after,
            ..
        } = &self.observation;
        Scene {
            rules: self.rules,
            types,
            store,
            kind: self.kind,
            collection: &place.collection,
            segments: &self.segments,
            is_action: self.is_action,
            now: self.now,
            sent: &self.sent,
            before: before.as_deref(),
            fields: after.as_deref().unwrap_or(&self.sent),
        }
    }

    pub fn old(&self, field: &str) -> Option<&Json> {
        self.observation.before.as_ref()?.get(field)
    }

    pub fn new_value(&self, field: &str) -> Option<&Json> {
        self.observation.after.as_ref()?.get(field)
    }

    /// Whether a rule that acts on this call could have left the field as it is.
    pub fn admits(&self, field: &Name, rule: &Rule, types: &Types, store: &Store) -> bool {
        let sight = |value| Sight {
            scene: self.scene(types, store),
            field,
            value,
            sources: &[],
        };
        self.candidates
            .get(field)
            .is_some_and(|own| own.contains(rule))
            || self
                .new_value(field)
                .is_some_and(|value| rule.admits(&sight(value)))
    }
}
