//! A list of the entities that an answer's main entities refer to, as JSON:API's `included` is.
//!
//! Recorded lists go in. A [`Related`] comes out, which finds the entities for any call by following their links.

use core::cmp::Ordering;
use core::mem;

use super::context::Context;
use super::learn::Sample;
use crate::field::Field;
use crate::names::telling_step;
use crate::prelude::*;
use crate::schema::Schema;
use crate::schema::view::ViewId;
use crate::store::KindId;
use crate::values::{compare, is_same_key};
use crate::visit::Operation;
use crate::visit::shaping::Variant;

#[derive(Debug, Clone)]
pub struct Related {
    /// How each kind is shown.
    views: Map<KindId, ViewId>,
    order: RelatedOrder,
}

#[derive(Debug, Clone, Copy)]
enum RelatedOrder {
    /// By the names of their kinds, and then by their identities as text.
    Texts,
    /// The same, but with the identities compared as values.
    Identities,
    /// As the answer's main entities mention them.
    Mention,
}

impl Related {
    /// `path` is that of the list in the body.
    pub fn learn(
        schema: &Schema,
        operation: &Operation,
        side_entities: &[(Path, KindId, ViewId)],
        path: &Path,
        samples: &[Sample<'_>],
    ) -> Option<Self> {
        let item_path = path.then(EACH);
        let everywhere = schema.side_entities.values().flatten();
        let views: Map<KindId, ViewId> = everywhere
            .chain(side_entities)
            .filter(|(at, ..)| *at == item_path)
            .map(|&(_, kind, view)| (kind, view))
            .collect();
        if views.is_empty() {
            return None;
        }
        for order in [
            RelatedOrder::Texts,
            RelatedOrder::Identities,
            RelatedOrder::Mention,
        ] {
            let related = Self {
                views: views.clone(),
                order,
            };
            if samples
                .iter()
                .all(|sample| related.gives(schema, operation, sample))
            {
                return Some(related);
            }
        }
        None
    }

    /// Whether it finds just the recorded entities, in their order.
    fn gives(&self, schema: &Schema, operation: &Operation, sample: &Sample<'_>) -> bool {
        let found = self.find(schema, operation, &sample.context);
        let recorded = sample.value.as_ref().map(Json::items).unwrap_or_default();
        let is_same_entity = |((view, key), item): (&(ViewId, Name), &Json)| {
            let kind = &schema.kinds[schema.views[*view].kind];
            let identity = kind.identity.as_ref().and_then(|path| path.get(item));
            identity.is_some_and(|identity| is_same_key(identity, &key.clone().into()))
        };
        found.len() == recorded.len() && found.iter().zip(recorded).all(is_same_entity)
    }

    /// The entities, each with its view. If the call names some links, only those are followed.
    pub fn find(
        &self,
        schema: &Schema,
        operation: &Operation,
        context: &Context<'_>,
    ) -> Vec<(ViewId, Name)> {
        let named = Variant::of(operation, context.call).named;
        let mut found = self.follow_links(schema, context, &named);
        self.order.sort(schema, &mut found);
        found
            .into_iter()
            .map(|(kind, key)| (self.views[&kind], key))
            .collect()
    }

    /// The entities that the main ones link to, in the order of their mention, and without the main ones.
    fn follow_links(
        &self,
        schema: &Schema,
        context: &Context<'_>,
        named: &[Name],
    ) -> Set<(KindId, Name)> {
        let is_followed = |path: &Path| {
            named.is_empty() || named.iter().any(|name| **name == *telling_step(path))
        };
        let is_main = |kind: KindId, key: &Name| {
            kind == context.kind && context.rows.iter().any(|row| row.key == *key)
        };
        // `include=author.publisher` goes two links deep.
        let depth = if named.len() > 1 { 2 } else { 1 };

        let mut found = Set::default();
        let mut frontier: Vec<(KindId, Json)> = context
            .rows
            .iter()
            .map(|row| (context.kind, row.entity.fields.clone()))
            .collect();
        for _ in 0..depth {
            for (kind, fields) in mem::take(&mut frontier) {
                for (path, &target) in &schema.kinds[kind].links {
                    if !is_followed(path) || !self.views.contains_key(&target) {
                        continue;
                    }
                    let identities = Field::at(path)
                        .get(&fields, context.store)
                        .unwrap_or_default();
                    for key in identities.items().iter().filter_map(Json::to_key) {
                        let Some(entity) = context.store.get(target, &key) else {
                            continue;
                        };
                        if !is_main(target, &key) && found.insert((target, key)) {
                            frontier.push((target, entity.fields.clone()));
                        }
                    }
                }
            }
        }
        found
    }
}

impl RelatedOrder {
    fn sort(self, schema: &Schema, entities: &mut Set<(KindId, Name)>) {
        let compare_keys: fn(&Name, &Name) -> Ordering = match self {
            Self::Texts => Name::cmp,
            Self::Identities => |left, right| compare(&left.clone().into(), &right.clone().into()),
            Self::Mention => return,
        };
        entities.sort_by(|(left_kind, left_key), (right_kind, right_key)| {
            let by_kind = schema.kinds[*left_kind]
                .name
                .cmp(&schema.kinds[*right_kind].name);
            by_kind.then(compare_keys(left_key, right_key))
        });
    }
}
