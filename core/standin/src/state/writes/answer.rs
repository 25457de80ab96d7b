//! What a write answers with.

use alloc::rc::Rc;

use afterwire_api::Rules;
use afterwire_base::prelude::*;

use super::example::Example;
use super::target::{Aim, Target};
use crate::state::data::call::{Body, Refusal, Reply};
use crate::state::data::clock::{Clock, Format};
use crate::state::data::mould::{Filling, Mould};
use crate::state::data::path::Path;
use crate::state::data::text::{is_minted, is_token, mentions};
use crate::state::data::trim::Trim;
use crate::state::data::value::{Json, Map, Name, Object, Set};
use crate::state::timeline::Timeline;

pub struct Answer {
    base: Reply,
    body: Option<Mould>,
    /// Of a write that names several entities: the list with an item for each, and the numbers that count them.
    each: Option<(Path, Mould)>,
    counts: Vec<Path>,
    location: Option<Mould>,
    /// The fields that its entity always has.
    pub shown: Set<Name>,
    omitted: Set<Name>,
    trim: Trim,
    /// The members that it adds to its entity, such as `deleted`.
    pub extras: Map<Name, Mould>,
    /// The clocks that it spells otherwise than reads do.
    respelled: Map<Name, Format>,
    rules: Rules,
}

impl Answer {
    /// `None` if something in the answers goes by what no rule knows.
    pub fn of(
        examples: &[Example],
        target: &Target,
        timeline: &Timeline,
        held: &[&Rc<Object>],
    ) -> Option<Self> {
        let (first, rules) = (examples.first()?, timeline.rules);
        let filling = |example: &'_ Example| -> Option<Mould> {
            let call = &timeline.calls[example.at];
            Some(Mould::of(
                &call.reply.value()?,
                Self::filling(example, call.started),
                rules,
            ))
        };
        let (call, body) = (&timeline.calls[first.at], filling(first));
        let is_named = target.aim == Aim::Named;
        let is_steady = |example: &Example| {
            filling(example)
                .zip(body.as_ref())
                .is_none_or(|(own, first)| is_alike("", &own, first, rules))
        };
        (call.reply.body != Body::Unusable
            && (rules == Rules::Standard || is_named || examples.iter().all(is_steady)))
        .then_some(())?;

        let named = examples.iter().filter(|own| own.at == first.at).count();
        let leaves = call
            .answer()
            .filter(|_| is_named)
            .map(|own| Path::leaves(own, 2))
            .unwrap_or_default();
        let each = leaves.iter().find_map(|(path, own)| {
            let item = own.list().filter(|own| own.len() == named)?.first()?;
            Some((
                path.clone(),
                Mould::of(item, Self::filling(first, call.started), rules),
            ))
        });
        let counts = leaves.iter().filter(|(path, own)| {
            own.integer() == Some(named as i64)
                && mentions(
                    path.last(),
                    "count total affected changes rows deleted updated",
                )
        });

        let answers = || {
            examples
                .iter()
                .filter_map(|own| Some((own, own.observation.answered.as_ref()?)))
        };
        let (answered, stored): (Vec<_>, Vec<_>) = answers()
            .map(|(example, own)| (own, &example.stored))
            .unzip();
        let trim = if rules == Rules::Extended {
            Trim::of(&answered, &[stored, held.to_vec()])
        } else {
            Trim::default()
        };
        let members = first.observation.answered.iter().flat_map(|own| own.iter());
        // What no held entity has, and each answer has alike, is said of the write.
        let is_remark = |name: &Name| {
            let values = || answered.iter().map(|own| own.get(name));
            let is_steady = values().all(|own| own == answered[0].get(name));
            let is_telling =
                answered.len() > 1 || mentions(name, "deleted message success ok status result");
            rules == Rules::Extended
                && is_steady
                && is_telling
                && held.iter().all(|own| !own.contains_key(name))
        };
        let extras = members.clone().filter(|(name, _)| is_remark(name));
        let respelled = members.clone().filter_map(|(name, value)| {
            let [own, read] = [Some(value), first.new_value(name)]
                .map(|own| Some(Clock::of(own?, rules)?.format));
            Some((
                name.clone(),
                own.filter(|own| read.is_some_and(|read| read != *own))?,
            ))
        });
        let key = &first.observation.place.key;
        Some(Self {
            base: Reply {
                headers: Vec::new(),
                ..call.reply.clone()
            },
            location: call.reply.header("location").map(|own| {
                Mould::of(
                    &Json::Text(own.clone()),
                    Filling {
                        key,
                        ..Filling::default()
                    },
                    rules,
                )
            }),
            shown: members
                .map(|(name, _)| name)
                .filter(|&name| answers().all(|(_, own)| own.contains_key(name)))
                .cloned()
                .collect(),
            omitted: answers()
                .flat_map(|(example, own)| {
                    Vec::from_iter(
                        example
                            .stored
                            .keys()
                            .filter(|name| !own.contains_key(*name))
                            .cloned(),
                    )
                })
                .collect(),
            extras: extras
                .map(|(name, value)| {
                    (
                        name.clone(),
                        Mould::of(value, Self::filling(first, call.started), rules),
                    )
                })
                .collect(),
            respelled: respelled.collect(),
            counts: counts.map(|(path, _)| path.clone()).collect(),
            trim,
            body,
            each,
            rules,
        })
    }

    fn filling(example: &Example, now: Option<jiff::Timestamp>) -> Filling<'_> {
        Filling {
            key: &example.observation.place.key,
            now,
            sent: Some(&example.sent),
            entity: example.observation.answered.as_ref(),
        }
    }

    /// An entity's fields as the answer shows them. One that is not `is_whole` must have all that the recordings show.
    pub fn entity(
        &self,
        fields: &Rc<Object>,
        is_whole: bool,
        filling: Filling<'_>,
    ) -> Result<Rc<Object>, Refusal> {
        let mut shown = Object::clone(fields);
        shown.retain(|name, _| !self.omitted.contains(name));
        for (name, extra) in &self.extras {
            shown
                .entry(name.clone())
                .or_insert_with(|| extra.fill(filling));
        }
        for (name, format) in &self.respelled {
            let time = shown.get(name).and_then(|own| Clock::of(own, self.rules));
            shown.extend(time.map(|own| (name.clone(), format.spell(own.time))));
        }
        match self
            .shown
            .iter()
            .find(|name| !is_whole && !shown.contains_key(*name))
        {
            Some(lacking) => Err(Refusal::unseen(&format!(
                "the field `{lacking}` of this entity"
            ))),
            None => Ok(self
                .trim
                .apply(shown.into())?
                .object()
                .cloned()
                .unwrap_or_default()),
        }
    }

    /// Takes a filling for each entity that was written.
    pub fn reply(&self, fillings: &[Filling<'_>]) -> Reply {
        let first = fillings.first().copied().unwrap_or_default();
        let mut reply = self.body.as_ref().map_or(self.base.clone(), |body| {
            let each = self.each.iter().map(|(path, item)| {
                (
                    path,
                    Vec::from_iter(fillings.iter().map(|&own| item.fill(own))).into(),
                )
            });
            let counts = self
                .counts
                .iter()
                .map(|path| (path, Json::from(fillings.len() as i64)));
            self.base.with(
                each.chain(counts)
                    .fold(body.fill(first), |body, (path, value)| {
                        path.put(&body, Some(value))
                    }),
            )
        });
        reply.headers.extend(
            self.location
                .as_ref()
                .and_then(|own| Some(("location".into(), own.fill(first).key()?))),
        );
        reply
    }
}

/// Whether two answers differ in no more than what each response makes anew.
fn is_alike(name: &str, own: &Mould, other: &Mould, rules: Rules) -> bool {
    let is_fresh = |value: &Json| {
        is_minted(value, rules)
            || value.str().is_some_and(is_token)
            || mentions(name, "took elapsed duration ms")
    };
    match (own, other) {
        (Mould::Object(own), Mould::Object(other)) => own.iter().all(|(name, own)| {
            other
                .iter()
                .find(|(other, _)| other == name)
                .is_none_or(|(_, other)| is_alike(name, own, other, rules))
        }),
        (Mould::List(own), Mould::List(other)) => {
            own.len() == other.len()
                && own
                    .iter()
                    .zip(other)
                    .all(|(own, other)| is_alike(name, own, other, rules))
        }
        (Mould::Fixed(own), Mould::Fixed(other)) => own == other || is_fresh(own),
        // Either may equal the identity, or something that was sent, by chance.
        _ => true,
    }
}
