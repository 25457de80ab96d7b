//! The rules for values that go by what was there, or that the request only decides on.

use afterwire_base::prelude::*;
use serde::Serialize;

use super::{Clock, Made, Rule, Scene, Sight, Unit};
use crate::state::data::call::Refusal;
use crate::state::data::text::{is_among, mentions, words};
use crate::state::data::value::{Json, Map, Name};

/// A member with more values than this is free text, and not a choice.
const MOST_CASES: usize = 8;

fn old<'s>(field: &Name, scene: &Scene<'s>) -> Result<&'s Json, Refusal> {
    let old = scene.before.and_then(|before| before.get(field));
    old.ok_or_else(|| Refusal::unseen(&format!("the field `{field}` of this entity")))
}

fn is_named_for(field: &str, member: &str, value: &Json) -> bool {
    words(field).iter().any(|word| {
        mentions(member, word)
            || value
                .str()
                .is_some_and(|own| mentions(own, word) && !own.contains(' '))
    })
}

fn is_unsent(sight: &Sight<'_>) -> bool {
    !sight.scene.sent.contains_key(sight.field)
}

/// The recorded value: always, or whenever a member is sent.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Constant {
    pub value: Json,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member: Option<Name>,
}

impl Unit for Constant {
    fn explain(sight: &Sight<'_>) -> Vec<Self> {
        vec![Self {
            value: sight.value.clone(),
            member: None,
        }]
    }

    fn make(&self, _: &Name, _: &Scene<'_>) -> Made {
        Ok(self.value.clone())
    }

    fn member(&self) -> Option<&Name> {
        self.member.as_ref()
    }
}

/// What every entity of one collection has, and those of another have otherwise.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Shared {}

impl Unit for Shared {
    fn explain(sight: &Sight<'_>) -> Vec<Self> {
        let scene = &sight.scene;
        let collections = scene
            .kind
            .into_iter()
            .filter(|_| scene.is_extended())
            .flat_map(|kind| scene.store.collections_of(kind));
        let columns: Vec<Vec<_>> = collections
            .map(|(_, own)| {
                own.entities
                    .values()
                    .map(|own| own.fields.get(sight.field))
                    .collect()
            })
            .collect();
        let is_shared = !sight.value.is_blank()
            && columns
                .iter()
                .all(|column| column.iter().all(|own| *own == column[0]))
            && columns.iter().any(|column| column.len() > 1)
            && columns
                .iter()
                .flatten()
                .any(|own| *own != Some(sight.value));
        Vec::from_iter(is_shared.then_some(Self {}))
    }

    fn make(&self, field: &Name, scene: &Scene<'_>) -> Made {
        let value = scene
            .store
            .entities(scene.collection)
            .find_map(|(_, own)| own.fields.get(field));
        value
            .cloned()
            .ok_or_else(|| Refusal::unseen(&format!("the `{field}` of this collection")))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Increment {
    by: i64,
}

impl Unit for Increment {
    fn explain(sight: &Sight<'_>) -> Vec<Self> {
        let by = sight
            .old()
            .and_then(|old| sight.value.integer()?.checked_sub(old.integer()?));
        // A version is often sent back, to say which one was edited.
        let is_own = is_unsent(sight)
            || (sight.scene.is_extended() && sight.scene.sent.get(sight.field) == sight.old());
        Vec::from_iter(
            by.filter(|&by| is_own && (by == 1 || (by == -1 && sight.scene.is_action)))
                .map(|by| Self { by }),
        )
    }

    fn make(&self, field: &Name, scene: &Scene<'_>) -> Made {
        let count = old(field, scene)?
            .integer()
            .and_then(|old| old.checked_add(self.by));
        count.map(Json::from).ok_or_else(|| {
            Refusal::unseen(&format!("what becomes of a `{field}` that is no integer"))
        })
    }
}

/// The acting user, who is the same throughout a capture.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Stamp {
    value: Json,
}

impl Unit for Stamp {
    fn explain(sight: &Sight<'_>) -> Vec<Self> {
        let words = words(sight.field);
        let names_person = words
            .iter()
            .rev()
            .find(|own| !is_among(own, "id name"))
            .is_some_and(|own| {
                is_among(own, "by user username author editor actor modifier updater")
            });
        let is_actor = names_person && !mentions(sight.field, "sort order group");
        Vec::from_iter(
            (is_actor && is_unsent(sight) && !sight.value.is_blank()).then(|| Self {
                value: sight.value.clone(),
            }),
        )
    }

    fn make(&self, _: &Name, _: &Scene<'_>) -> Made {
        Ok(self.value.clone())
    }
}

/// What an action leaves, whatever was there.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Set {
    pub value: Json,
}

impl Unit for Set {
    fn explain(sight: &Sight<'_>) -> Vec<Self> {
        let Sight { scene, value, .. } = sight;
        let toggles = scene.is_extended()
            && scene
                .segments
                .last()
                .is_some_and(|last| mentions(last, "toggle"));
        Vec::from_iter(
            (scene.is_action && is_unsent(sight) && value.is_scalar() && !toggles).then(|| Self {
                value: Json::clone(value),
            }),
        )
    }

    fn make(&self, _: &Name, _: &Scene<'_>) -> Made {
        Ok(self.value.clone())
    }
}

/// The opposite of what was there.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Toggle {}

impl Unit for Toggle {
    fn explain(sight: &Sight<'_>) -> Vec<Self> {
        Vec::from_iter(
            (sight.scene.is_extended() && sight.scene.is_action && is_unsent(sight))
                .then_some(Self {}),
        )
    }

    fn make(&self, field: &Name, scene: &Scene<'_>) -> Made {
        let flag = if let Json::Bool(is_true) = old(field, scene)? {
            Some(Json::Bool(!is_true))
        } else {
            None
        };
        flag.ok_or_else(|| Refusal::unseen(&format!("what becomes of a `{field}` that is no flag")))
    }
}

/// What another member decides on.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Derived {
    member: Name,
    /// By the member's value. Without any, the field is that value.
    pub cases: Vec<(Json, Rule)>,
}

impl Derived {
    /// From the value that each value of the member led to.
    pub fn table<'v>(member: &Name, pairs: impl Iterator<Item = (&'v Json, &'v Json)>) -> Self {
        let cases = pairs.map(|(sent, value)| {
            (
                sent.clone(),
                Constant {
                    value: value.clone(),
                    member: None,
                }
                .into(),
            )
        });
        Self {
            member: member.clone(),
            cases: cases.collect(),
        }
    }

    /// A field that was null and is named for the choice, as `closed_at` is, does not change with every write.
    pub fn by_name(sight: &Sight<'_>) -> Vec<Rule> {
        let is_named =
            |own: &Self| is_named_for(sight.field, &own.member, &sight.scene.sent[&own.member]);
        let derived = Self::explain(sight)
            .into_iter()
            .filter(|_| sight.scene.is_extended() && sight.old() == Some(&Json::Null));
        derived
            .filter(|own| is_named(own) && own.cases.iter().any(|(_, rule)| rule.is_generated()))
            .map(Rule::from)
            .collect()
    }

    pub fn widened(mut self, other: &Self) -> Self {
        for case in other.cases.iter().filter(|_| self.member == other.member) {
            if !self.cases.is_empty() && self.cases.iter().all(|(value, _)| *value != case.0) {
                self.cases.push(case.clone());
            }
        }
        self
    }

    /// The values of a choice that all held entities pair with one value of the field, as an open issue has no closing time.
    fn held_cases(member: &Name, sight: &Sight<'_>) -> Vec<(Json, Rule)> {
        let mut groups = Map::<_, (&Json, Vec<_>)>::default();
        for (choice, value) in sight
            .scene
            .held()
            .filter_map(|own| own.get(member).zip(own.get(sight.field)))
        {
            groups
                .entry(choice.spelled())
                .or_insert((choice, Vec::new()))
                .1
                .push(value);
        }
        let is_choice = groups.len() <= MOST_CASES;
        let steady = groups.into_values().filter(|(_, values)| {
            is_choice && values.len() > 1 && values.iter().all(|own| *own == values[0])
        });
        steady
            .map(|(choice, values)| {
                (
                    choice.clone(),
                    Constant {
                        value: values[0].clone(),
                        member: None,
                    }
                    .into(),
                )
            })
            .collect()
    }

    /// `None` where the call leaves the deciding field as it was.
    fn case(&self, scene: &Scene<'_>) -> Result<Option<&Rule>, Refusal> {
        let sent = scene.sent.get(&self.member);
        if scene.before.and_then(|before| before.get(&self.member)) == sent {
            return Ok(None);
        }
        let case = self
            .cases
            .iter()
            .find(|(value, _)| Some(value) == sent)
            .map(|(_, rule)| Some(rule));
        case.ok_or_else(|| {
            Refusal::member(&self.member, "has a value whose effect no recording shows")
        })
    }
}

impl Unit for Derived {
    fn explain(sight: &Sight<'_>) -> Vec<Self> {
        let scene = &sight.scene;
        let mut members: Vec<_> = scene
            .sent
            .iter()
            .filter(|(member, _)| !scene.fields.contains_key(*member))
            .collect();
        if scene.is_extended() {
            members.extend(scene.sent.iter().filter(|&(member, value)| {
                scene.fields.contains_key(member)
                    && scene.before.and_then(|own| own.get(member)) != Some(value)
            }));
            members.sort_by_key(|&(member, value)| {
                (
                    value != sight.value,
                    !is_named_for(sight.field, member, value),
                )
            });
        }
        if !is_unsent(sight) || (members.len() > 1 && !scene.is_extended()) {
            return Vec::new();
        }
        let stamp = Clock::explain(sight).pop().map(Rule::from);
        let rule = stamp.or_else(|| Constant::explain(sight).pop().map(Rule::from));
        let derived = members.into_iter().map(|(member, value)| {
            let own = Self {
                member: member.clone(),
                cases: Vec::from_iter(
                    rule.clone()
                        .filter(|_| value != sight.value)
                        .map(|rule| (value.clone(), rule)),
                ),
            };
            own.widened(&Self {
                member: member.clone(),
                cases: Self::held_cases(member, sight),
            })
        });
        derived.collect()
    }

    fn make(&self, field: &Name, scene: &Scene<'_>) -> Made {
        if self.cases.is_empty() {
            return Ok(scene.sent.get(&self.member).cloned().unwrap_or_default());
        }
        self.case(scene)?.map_or_else(
            || old(field, scene).cloned(),
            |rule| rule.make(field, scene),
        )
    }

    fn member(&self) -> Option<&Name> {
        Some(&self.member)
    }

    fn admits(&self, sight: &Sight<'_>) -> bool {
        match self.case(&sight.scene) {
            Ok(Some(rule)) => rule.admits(sight),
            _ => self
                .make(sight.field, &sight.scene)
                .is_ok_and(|made| made == *sight.value),
        }
    }
}
