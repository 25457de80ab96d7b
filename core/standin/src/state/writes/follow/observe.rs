//! Finds a written entity in the write's answer, and in the reads after it.

use alloc::rc::Rc;

use afterwire_api::Rules;
use afterwire_base::prelude::*;

use super::{Follower, Observation};
use crate::state::data::call::{Call, ToolId};
use crate::state::data::clock::Clock;
use crate::state::data::path::Path;
use crate::state::data::store::{Place, overlaid};
use crate::state::data::trim::is_part;
use crate::state::data::value::{Json, Name, Object, Set};
use crate::state::writes::target::{Effect, Part, Target};

impl<'f> Follower<'f> {
    /// The first read after a write to show an entity of the target's type that `is_wanted`.
    fn read_back(
        &self,
        at: usize,
        target: &Target,
        is_wanted: &dyn Fn(&Name, &Object) -> bool,
    ) -> Option<(usize, ToolId, &'f Rc<Object>)> {
        let (kind, write) = (target.kind()?, &self.timeline.calls[at]);
        let collection = target.address.as_ref()?.collection(&write.ask.segments);
        self.timeline.reads_after(at).find_map(|(read, call)| {
            let tool = call.tool?;
            let reader = self.types.reader(tool).filter(|own| {
                own.address.kind == kind && !self.initial.projections[&tool].matches(&call.ask)
            })?;
            let is_there = reader
                .address
                .collection(&call.ask.segments)
                .zip(collection.as_ref())
                .is_none_or(|(own, other)| own == *other);
            let mut shown = reader.shown(call).filter(|_| is_there);
            Some((
                read,
                tool,
                shown.find(|own| {
                    self.types.all[kind]
                        .key(own)
                        .is_some_and(|key| is_wanted(&key, own))
                })?,
            ))
        })
    }

    /// The object in an answer that is the entity: it has the identity, and mostly the type's fields or what was sent.
    fn answered(
        &self,
        call: &'f Call,
        target: &Target,
        key: Option<&Name>,
        sent: &Object,
    ) -> Option<&'f Rc<Object>> {
        let kind = target.kind()?;
        let (own_type, shown) = (&self.types.all[kind], || {
            self.types
                .readers_of(kind)
                .map(|(tool, _)| &self.shown[&tool])
        });
        let is_known = |name: &&Name| {
            **name == own_type.id_field
                || sent.contains_key(*name)
                || shown().any(|own| own.contains(*name))
        };
        objects(call.answer()?).into_iter().find(|own| {
            let known = own.keys().filter(is_known).count();
            let is_like = known > 1 && (known * 3 >= own.len() || shown().all(Set::is_empty));
            is_like
                && own_type
                    .key(own)
                    .is_some_and(|own| key.is_none_or(|key| *key == own))
        })
    }

    pub(super) fn created(&self, at: usize, target: &Target, part: &Part) -> Option<Observation> {
        let (call, store, rules) = (
            &self.timeline.calls[at],
            &self.followed.store,
            self.timeline.rules,
        );
        let kind = &self.types.all[target.kind()?];
        let answered = self.answered(call, target, part.key.as_ref(), &part.sent);
        let told = || {
            objects(call.answer()?)
                .into_iter()
                .find_map(|own| kind.key(own))
        };
        let linked = || {
            Some(
                call.reply
                    .header("location")?
                    .trim_end_matches('/')
                    .rsplit('/')
                    .next()?
                    .into(),
            )
        };
        let key = part
            .key
            .clone()
            .or_else(|| kind.key(answered?))
            .or_else(told)
            .or_else(linked)
            .or_else(|| kind.key(&part.sent));
        let is_new = |own: &Name, fields: &Object| match &key {
            Some(key) => key == own,
            None => {
                let mut shared = part
                    .sent
                    .iter()
                    .filter_map(|(name, value)| Some(fields.get(name)? == value));
                shared.any(|is_equal| is_equal)
                    && target
                        .place(&call.ask, own, store)
                        .is_some_and(|place| store.get(&place).is_none())
            }
        };
        let (after, read) = match (answered, self.read_back(at, target, &is_new)) {
            (Some(answered), Some((read, tool, shown))) => {
                let is_alike = |(name, value): (&Name, &Json)| match shown.get(name) {
                    Some(own) => own == value || Clock::agree(own, value, rules),
                    None => !self.shown[&tool].contains(name),
                };
                let lends = self.types.reader(tool).is_some_and(|own| own.is_item)
                    && answered.iter().all(is_alike);
                let after = if lends {
                    overlaid(answered, shown)
                } else {
                    overlaid(&overlaid(answered, shown), answered)
                };
                let read = (after != *answered).then_some((read, lends));
                (after, read)
            }
            (Some(answered), None) => (Rc::clone(answered), None),
            (None, read) => read.map(|(read, tool, shown)| {
                (
                    Rc::clone(shown),
                    Some((read, self.types.reader(tool).is_some_and(|own| own.is_item))),
                )
            })?,
        };
        let place = target.place(&call.ask, &kind.key(&after)?, store)?;
        Some(Observation {
            place,
            before: None,
            after: Some(after),
            answered: answered.cloned(),
            read,
        })
    }

    pub(super) fn changed(&self, at: usize, target: &Target, part: &Part) -> Option<Observation> {
        let (call, store) = (&self.timeline.calls[at], &self.followed.store);
        let place = target.place(&call.ask, part.key.as_ref()?, store)?;
        let (held, answered) = (
            store.get(&place),
            self.answered(call, target, Some(&place.key), &part.sent),
        );
        if target.effect == Effect::Delete {
            // A tombstone has the identity and little else.
            let is_entity = |own: &&Rc<Object>| {
                held.is_none_or(|held| {
                    own.keys()
                        .filter(|name| held.fields.contains_key(*name))
                        .count()
                        * 2
                        > held.fields.len()
                })
            };
            let answered = answered.filter(is_entity).cloned();
            return Some(Observation {
                place,
                before: held.map(|own| Rc::clone(&own.fields)),
                after: None,
                answered,
                read: None,
            });
        }
        let read = self.read_back(at, target, &|key, _| *key == place.key);
        let news = read.map(|(_, tool, shown)| {
            held.map_or_else(|| Rc::clone(shown), |own| own.news(tool, shown))
        });
        let seen = match (news.as_ref(), answered) {
            (Some(shown), Some(answered)) => {
                let mut news = Object::clone(answered);
                news.retain(|name, value| {
                    shown.get(name).is_none_or(|own| {
                        !Clock::agree(own, value, self.timeline.rules) && !is_part(value, own)
                    })
                });
                overlaid(shown, &news)
            }
            (shown, answered) => Rc::clone(shown.or(answered)?),
        };
        let mut before = held
            .map(|own| Object::clone(&own.fields))
            .unwrap_or_default();
        let mut after = Rc::unwrap_or_clone(overlaid(&Rc::new(before.clone()), &seen));
        if let Some((_, tool, _)) =
            read.filter(|_| &*call.ask.method == "PUT" && self.timeline.rules == Rules::Extended)
        {
            after.retain(|name, _| seen.contains_key(name) || !self.shown[&tool].contains(name));
        }
        // What was never seen of the entity did not change, for all that is known.
        let is_read = |name: &Name| {
            self.types
                .readers_of(target.kind().unwrap_or_default())
                .any(|(tool, _)| self.shown[&tool].contains(name))
        };
        for (name, value) in seen
            .iter()
            .filter(|(name, _)| !part.sent.contains_key(*name))
        {
            // One view may show more of an object than another.
            match before
                .get_mut(name)
                .filter(|_| self.timeline.rules == Rules::Extended)
            {
                Some(old) if is_part(old, value) => old.clone_from(value),
                Some(old) if is_part(value, old) => after[name].clone_from(old),
                _ => {}
            }
            if (held.is_none_or(|own| !own.is_whole) || !is_read(name))
                && Clock::near(value, call.started, self.timeline.rules).is_none()
            {
                before.entry(name.clone()).or_insert_with(|| value.clone());
            }
        }
        let read = read
            .filter(|_| answered.is_none())
            .map(|(read, ..)| (read, false));
        Some(Observation {
            place,
            before: Some(before.into()),
            after: Some(after.into()),
            answered: answered.cloned(),
            read,
        })
    }

    pub(super) fn document(&self, at: usize, path: &Name) -> Option<Observation> {
        let before = self.followed.store.documents.get(path)?.object()?;
        let is_document = |own: &&Rc<Object>| {
            own.keys().filter(|name| before.contains_key(*name)).count() * 2 > before.len()
        };
        let answered = self.timeline.calls[at]
            .answer()
            .and_then(|answer| objects(answer).into_iter().find(is_document));
        let mut reads = self
            .timeline
            .reads_after(at)
            .filter(|(_, call)| call.ask.location() == &**path);
        let read = reads
            .find_map(|(read, call)| Some((read, call.object_at(&Path::default())?)))
            .filter(|_| answered.is_none());
        let mut seen = Object::clone(answered.or(read.map(|(_, shown)| shown))?);
        let sent = self.timeline.calls[at].ask.body.json();
        seen.retain(|name, _| {
            before.contains_key(name) || sent.is_some_and(|own| own.get(name).is_some())
        });
        Some(Observation {
            place: Place {
                collection: path.clone(),
                key: Name::default(),
            },
            before: Some(Rc::clone(before)),
            after: Some(overlaid(before, &seen)),
            answered: answered.cloned(),
            read: read.map(|(read, _)| (read, false)),
        })
    }
}

/// The objects in an answer, the outermost first.
fn objects(answer: &Json) -> Vec<&Rc<Object>> {
    let (mut objects, mut level) = (Vec::new(), vec![answer]);
    for _ in 0..3 {
        objects.extend(
            level
                .iter()
                .flat_map(|own| own.each())
                .filter_map(Json::object),
        );
        level = level
            .iter()
            .flat_map(|own| own.each())
            .flat_map(Json::members)
            .map(|(_, value)| value)
            .collect();
    }
    objects
}
