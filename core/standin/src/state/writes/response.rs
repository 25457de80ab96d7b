//! What a write answers with.

use alloc::rc::Rc;

use afterwire_api::value::{Json, Map, Name, Object, Path, Set};
use afterwire_base::prelude::*;

use super::example::Example;
use crate::state::data::call::{Body, Call, Response};
use crate::state::data::clock::{Clock, Format};
use crate::state::data::refusal::{self, Refusal};
use crate::state::data::spelling::mentions;
use crate::state::data::template::{BodyTemplate, Filling};

/// A number that is named with one of these may count the entities that a write named.
const COUNT_WORDS: &[&str] = &[
    "count", "total", "affected", "changes", "rows", "deleted", "updated",
];

pub struct ResponseTemplate {
    recorded: Response,
    /// `None` if it has no body.
    body: Option<BodyTemplate>,
    /// Of a write that names several entities: where the body has a list with an item for each, and such an item.
    item_for_each: Option<(Path, BodyTemplate)>,
    /// Of such a write: the numbers that count the entities.
    counts: Vec<Path>,
    /// The fields that its entity always has.
    pub shown_fields: Set<Name>,
    /// The fields that its entity lacked, though they were stored.
    omitted_fields: Set<Name>,
    /// The times that it spells otherwise than reads do.
    respelled_clocks: Map<Name, Format>,
}

impl ResponseTemplate {
    /// `exemplar` is the call of the first example. `None` if its answer is unusable.
    pub fn learn(exemplar: &Call, examples: &[Example], names_in_body: bool) -> Option<Self> {
        let first = examples.first()?;
        let filling = Filling {
            key: &first.observation.place.key,
            now: exemplar.started,
            sent: Some(&first.sent),
            entity: first.observation.answered.as_ref(),
        };
        let body = match &exemplar.response.body {
            Body::Empty => None,
            Body::Json(body) => Some(BodyTemplate::from_recording(body, filling)),
            Body::Unusable => return None,
        };
        let mut template = Self {
            recorded: exemplar.response.clone(),
            body,
            item_for_each: None,
            counts: Vec::new(),
            shown_fields: shown_fields(first, examples),
            omitted_fields: examples.iter().flat_map(omitted_fields).cloned().collect(),
            respelled_clocks: respelled_clocks(first),
        };
        if names_in_body && let Some(answer) = exemplar.answer() {
            let named = examples
                .iter()
                .filter(|example| example.position == first.position)
                .count();
            template.find_repeats(answer, named, filling);
        }
        Some(template)
    }

    /// Finds what goes by how many entities were `named`, as both members of `{"deleted": 2, "ids": [7, 8]}` do.
    fn find_repeats(&mut self, answer: &Json, named: usize, filling: Filling<'_>) {
        for (path, value) in Path::leaves(answer, 2) {
            if let Some(items @ [item, ..]) = value.as_list()
                && items.len() == named
                && self.item_for_each.is_none()
            {
                self.item_for_each = Some((path, BodyTemplate::from_recording(item, filling)));
            } else if value.as_i64() == Some(named as i64) && mentions(path.last(), COUNT_WORDS) {
                self.counts.push(path);
            }
        }
    }

    /// An entity's fields as the response shows them. Unless it `is_whole`, it must have all that the recordings show.
    pub fn render_entity(&self, fields: &Object, is_whole: bool) -> Result<Rc<Object>, Refusal> {
        let mut shown = fields.clone();
        shown.retain(|name, _| !self.omitted_fields.contains(name));
        for (name, format) in &self.respelled_clocks {
            if let Some(clock) = shown.get(name).and_then(Clock::parse) {
                shown[name] = format.spell(clock.time);
            }
        }
        if !is_whole
            && let Some(lacking) = self
                .shown_fields
                .iter()
                .find(|name| !shown.contains_key(*name))
        {
            return Err(refusal::unseen_field(lacking));
        }
        Ok(shown.into())
    }

    /// Takes a filling for each entity that was written.
    pub fn fill(&self, fillings: &[Filling<'_>]) -> Response {
        let Some(template) = &self.body else {
            return self.recorded.clone();
        };
        let mut body = template.fill(fillings.first().copied().unwrap_or_default());
        if let Some((path, item)) = &self.item_for_each {
            let items = fillings.iter().map(|&filling| item.fill(filling)).collect();
            body = path.put(&body, Some(items));
        }
        for path in &self.counts {
            body = path.put(&body, Some(Json::from(fillings.len() as i64)));
        }
        self.recorded.with_body(body)
    }
}

/// The members of the entity in an example's answer.
fn answered_fields(example: &Example) -> impl Iterator<Item = (&Name, &Json)> {
    example
        .observation
        .answered
        .as_deref()
        .into_iter()
        .flatten()
}

fn shown_fields(first: &Example, examples: &[Example]) -> Set<Name> {
    let mut names: Set<Name> = answered_fields(first)
        .map(|(name, _)| name.clone())
        .collect();
    for answered in examples
        .iter()
        .filter_map(|example| example.observation.answered.as_ref())
    {
        names.retain(|name| answered.contains_key(name));
    }
    names
}

fn omitted_fields(example: &Example) -> Vec<&Name> {
    let observation = &example.observation;
    let stored = observation.after.as_ref().or(observation.before.as_ref());
    match (stored, &observation.answered) {
        (Some(stored), Some(answered)) => stored
            .keys()
            .filter(|name| !answered.contains_key(*name))
            .collect(),
        _ => Vec::new(),
    }
}

fn respelled_clocks(example: &Example) -> Map<Name, Format> {
    let respelled = answered_fields(example).filter_map(|(name, value)| {
        let answered = Clock::parse(value)?.format;
        let stored = Clock::parse(example.new_value(name)?)?.format;
        (answered != stored).then(|| (name.clone(), answered))
    });
    respelled.collect()
}
