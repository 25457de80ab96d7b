//! Turns a draft into a response, and finds the places in it that are guesses.

use afterwire_api::conventions::{Content, Response};
use fastrand::Rng;

use super::{Draft, Task};
use crate::plans::list_place;
use crate::prelude::*;
use crate::query::cursors::Cursors;
use crate::store::Store;
use crate::template::{Node, Rendered, Renderer, reply};
use crate::visit::shaping::Variant;
use crate::visit::verbs::Verb;

/// The low bits of a seed hold the operation and the rest count the writes, so made-up values differ with each.
const OPERATION_BITS: u32 = 20;

impl Task<'_> {
    pub(super) fn render(&self, draft: Draft<'_>, cursors: &Cursors) -> (Response, Rendered) {
        let is_success = matches!(draft, Draft::Success(_));
        let (template, context) = match draft {
            Draft::Recorded(response) => return (response, Rendered::default()),
            Draft::Success(context) => {
                (self.plan.success.as_ref().unwrap_or(&Node::Absent), context)
            }
            Draft::Other(template, context) => (template, context),
        };
        let schema = &self.knowledge.schema;
        let seed = (u64::from(context.store.notes.writes) << OPERATION_BITS) + self.id as u64;
        let mut renderer = Renderer {
            schema,
            operation: self.operation,
            subject: schema.subjects.get(&self.id),
            cursors,
            random: Rng::with_seed(!seed),
            rendered: Rendered::default(),
        };
        let value = renderer.render(template, &context);
        let mut rendered = renderer.rendered;
        if is_success {
            rendered.doubts.extend(self.blamed_places(&value));
            let stale = self.stale_side_entities(template, context.store, &value);
            rendered.doubts.extend(stale);
        }
        let mut response = reply::from_value(&value);
        let part = self.knowledge.plans.parts.get(&self.id);
        if is_success
            && part.is_some_and(|part| part.is_decoded)
            && let Content::Json(Json::Text(text)) = &response.body
        {
            response.body = Content::Text(text.clone());
        }
        (response, rendered)
    }

    /// The places that the template got wrong for recorded calls that chose their members as this one does.
    fn blamed_places(&self, value: &Json) -> Vec<Path> {
        let variant = Variant::of(self.operation, self.call);
        let mut blamed = Vec::new();
        for (recorded, pattern) in &self.plan.blamed {
            if recorded.arguments.is_empty() || recorded.is_like(&variant) {
                blamed.extend(places(pattern, value));
            }
        }
        blamed
    }

    /// The places at which a read shows side entities as they were recorded, though their kind was written since.
    fn stale_side_entities(&self, template: &Node, store: &Store, value: &Json) -> Vec<Path> {
        if self.operation.verb != Verb::Read {
            return Vec::new();
        }
        let side_entities = self.knowledge.schema.side_entities.get(&self.id);
        let mut stale = Vec::new();
        for (path, kind, _) in side_entities.into_iter().flatten() {
            let may_have_changed =
                store.notes.written.contains(kind) || store.doubts_of(*kind).next().is_some();
            if !may_have_changed || template.has_related() {
                continue;
            }
            let place = list_place(path);
            if place.get(value).is_some() {
                stale.push(place);
            }
        }
        stale
    }
}

/// The places in a value that a path with [`EACH`] stands for.
fn places(pattern: &Path, value: &Json) -> Vec<Path> {
    let Some(index) = pattern.0.iter().position(|step| &**step == EACH) else {
        return vec![pattern.clone()];
    };
    let list = Path(pattern.0[..index].to_vec());
    let rest = &pattern.0[index + 1..];
    let items = list.get(value).and_then(Json::as_list).unwrap_or_default();
    (0..items.len())
        .flat_map(|item| places(&list.then(item.to_string()).join(rest), value))
        .collect()
}
