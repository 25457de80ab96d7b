//! A list of the entities that an answer's own refer to, as JSON:API's `included` is.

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
    Identities,
    /// As the answer's own entities mention them.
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
        let items = path.then(EACH);
        let everywhere = schema.side_entities.values().flatten();
        let views: Map<KindId, ViewId> = everywhere
            .chain(side_entities)
            .filter(|(at, ..)| *at == items)
            .map(|&(_, kind, view)| (kind, view))
            .collect();
        let orders = [
            RelatedOrder::Texts,
            RelatedOrder::Identities,
            RelatedOrder::Mention,
        ]
        .into_iter()
        .filter(|_| !views.is_empty());
        orders
            .map(|order| Self {
                views: views.clone(),
                order,
            })
            .find(|related| {
                samples.iter().all(|sample| {
                    let (found, recorded) = (
                        related.find(schema, operation, &sample.context),
                        sample.value.as_ref().map(Json::items).unwrap_or_default(),
                    );
                    let is_it = |((view, key), item): (&(ViewId, Name), &Json)| {
                        let identity = schema.kinds[schema.views[*view].kind]
                            .identity
                            .as_ref()
                            .and_then(|identity| identity.get(item));
                        identity.is_some_and(|identity| is_same_key(identity, &key.clone().into()))
                    };
                    found.len() == recorded.len() && found.iter().zip(recorded).all(is_it)
                })
            })
    }

    /// The entities, each with its view. If the call names some links, only those are followed.
    pub fn find(
        &self,
        schema: &Schema,
        operation: &Operation,
        context: &Context<'_>,
    ) -> Vec<(ViewId, Name)> {
        let named = Variant::of(operation, context.call).named;
        let is_followed = |path: &Path| {
            named.is_empty() || named.iter().any(|name| **name == *telling_step(path))
        };
        let mut found: Set<(KindId, Name)> = Set::default();
        let mut frontier = Vec::from_iter(
            context
                .rows
                .iter()
                .map(|row| (context.kind, row.entity.fields.clone())),
        );
        // `include=author.publisher` goes two links deep.
        for _ in 0..if named.len() > 1 { 2 } else { 1 } {
            for (kind, fields) in core::mem::take(&mut frontier) {
                for (path, &target) in schema.kinds[kind]
                    .links
                    .iter()
                    .filter(|(path, target)| is_followed(path) && self.views.contains_key(*target))
                {
                    let identities = Field::at(path)
                        .get(&fields, context.store)
                        .unwrap_or_default();
                    for key in identities.items().iter().filter_map(Json::to_key) {
                        let is_own =
                            target == context.kind && context.rows.iter().any(|row| row.key == key);
                        if let Some(entity) = context
                            .store
                            .get(target, &key)
                            .filter(|_| !is_own && found.insert((target, key.clone())))
                        {
                            frontier.push((target, entity.fields.clone()));
                        }
                    }
                }
            }
        }
        let by_kind =
            |left: KindId, right: KindId| schema.kinds[left].name.cmp(&schema.kinds[right].name);
        match self.order {
            RelatedOrder::Texts => {
                found.sort_by(|left, right| by_kind(left.0, right.0).then(left.1.cmp(&right.1)))
            }
            RelatedOrder::Identities => found.sort_by(|left, right| {
                by_kind(left.0, right.0)
                    .then(compare(&left.1.clone().into(), &right.1.clone().into()))
            }),
            RelatedOrder::Mention => {}
        }
        found
            .into_iter()
            .map(|(kind, key)| (self.views[&kind], key))
            .collect()
    }
}
