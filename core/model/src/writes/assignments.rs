//! Which field each argument of a write goes to.

use afterwire_api::conventions::{BODY, PATH};

use super::conversion::{Conversion, Merge, Part, sorted};
use super::derivations::Population;
use crate::history::Example;
use crate::names::{self, Likeness, telling_step};
use crate::prelude::*;
use crate::schema::Schema;
use crate::schema::catalog::ENTRY_KEY;
use crate::store::{Store, UNSHOWN, slot_of};
use crate::values::pattern::Pattern;
use crate::values::{is_distinctive, placed_scalars};
use crate::visit::argument_leaves;

#[derive(Debug, Clone)]
pub struct Assignment {
    pub argument: Path,
    pub field: Path,
    pub part: Part,
    pub conversion: Conversion,
    pub merge: Merge,
    /// Whether a list is kept sorted. `None` if every list that was seen leaves both open.
    pub is_sorted: Option<bool>,
    /// The items that the application adds to a list which it is sent, from the call's arguments.
    pub extra: Option<Extra>,
    pub is_proved: bool,
}

#[derive(Debug, Clone)]
pub enum Extra {
    Constant(Json),
    Text(Pattern<Path>),
}

impl Assignment {
    pub fn plain(argument: Path, field: Path, conversion: Conversion, is_proved: bool) -> Self {
        Self {
            argument,
            field,
            part: Part::Whole,
            conversion,
            merge: Merge::Replace,
            is_sorted: Some(false),
            extra: None,
            is_proved,
        }
    }

    /// What a call sends for the field, converted. The inner `None` means that it cannot be converted.
    pub fn sent(&self, input: &Json, store: &Store) -> Option<Option<Json>> {
        let value = self.argument.get(input)?;
        match self.part.of(value) {
            Some(part) => Some(self.conversion.apply(&part, store)),
            None if matches!(self.part, Part::Members(_)) => None,
            None => Some(None),
        }
    }

    /// The field's new value, for a call that sent `sent`.
    pub fn result(&self, old: Option<&Json>, sent: &Json, input: &Json) -> Option<Json> {
        let mut value = self.merge.apply(old, sent)?;
        if let Some(extra) = &self.extra {
            let items = match extra {
                Extra::Constant(items) => items.clone(),
                Extra::Text(pattern) => pattern.fill(&|argument| argument.get(input).cloned())?,
            };
            value = Merge::Append.apply(Some(&value), &items)?;
        }
        Some(if self.is_sorted == Some(true) {
            sorted(&value)
        } else {
            value
        })
    }

    /// Whether a call that sends this argument has the one at `path` accounted for.
    pub fn covers(&self, path: &Path) -> bool {
        match &self.part {
            Part::Members(names) => {
                path.starts_with(&self.argument)
                    && path
                        .0
                        .get(self.argument.0.len())
                        .is_some_and(|name| names.contains(name))
            }
            _ => path.starts_with(&self.argument),
        }
    }
}

/// How an assignment fares in one example.
#[derive(PartialEq, Clone, Copy)]
enum Verdict {
    /// The example does not have the argument, or does not show the field.
    Silent,
    Fails,
    Holds {
        is_change: bool,
    },
}

pub struct Learner<'l> {
    pub schema: &'l Schema,
    pub population: &'l Population<'l>,
    pub examples: &'l [Example<'l>],
    /// Whether an argument only says which entity is meant.
    pub is_selecting: &'l dyn Fn(&Path) -> bool,
}

impl Learner<'_> {
    pub fn learn(&self) -> Vec<Assignment> {
        let sent = self
            .examples
            .iter()
            .flat_map(|example| argument_leaves(example.input()));
        let arguments: Set<Path> = sent
            .map(|(path, _)| path)
            .filter(|path| !(self.is_selecting)(path))
            .collect();
        let mut assignments: Vec<Assignment> = Vec::new();
        for field in self.population.kind.shape.leaves() {
            let mut found = Vec::from_iter(
                arguments
                    .iter()
                    .filter_map(|argument| self.explain(argument, &field)),
            );
            found.extend(self.entry(&arguments, &field));
            found.sort_by_key(|assignment| {
                core::cmp::Reverse(likeness(&assignment.argument, &field))
            });
            for assignment in found {
                // Two arguments feed one field only if no call has both, or if they add and take away.
                let clashes = |other: &Assignment| {
                    let has_both = self.examples.iter().any(|example| {
                        [other, &assignment]
                            .iter()
                            .all(|own| own.argument.get(example.input()).is_some())
                    });
                    other.field == field
                        && has_both
                        && (other.merge == assignment.merge || other.merge == Merge::Replace)
                };
                if !assignments.iter().any(clashes) {
                    assignments.push(assignment);
                }
            }
        }
        // `title` may equal `name` by chance. It goes to the field of its name, and to others only if that is no chance.
        let is_named = |assignment: &Assignment| {
            likeness(&assignment.argument, &assignment.field) >= Likeness::SameNoun
        };
        let placed: Set<Path> = assignments
            .iter()
            .filter(|assignment| is_named(assignment))
            .map(|assignment| assignment.argument.clone())
            .collect();
        assignments.retain(|assignment| {
            is_named(assignment)
                || !placed.contains(&assignment.argument)
                || self.is_telling(assignment)
        });
        assignments
    }

    fn explain(&self, argument: &Path, field: &Path) -> Option<Assignment> {
        let likeness = likeness(argument, field);
        let (example, sent, seen) = self.examples.iter().find_map(|example| {
            let sent = argument
                .get(example.input())
                .filter(|sent| !sent.is_blank() || likeness > Likeness::None)?;
            Some((example, sent, example.observe(field)?))
        })?;
        let is_ever_changed = example.is_creation()
            || self.examples.iter().any(|other| {
                other
                    .observe(field)
                    .is_some_and(|seen| seen.before.is_none() || seen.is_changed())
            });
        if !is_ever_changed && likeness < Likeness::SameNoun {
            return None;
        }
        let stored = Vec::from_iter(self.population.values(field).into_iter().chain(seen.after));
        let is_list = self
            .population
            .kind
            .shape
            .at(field)
            .is_some_and(|shape| shape.is_list);
        let link = self.population.kind.links.get(field).copied();
        let members = sent
            .as_list()
            .and_then(<[Json]>::first)
            .into_iter()
            .flat_map(Json::members);
        let parts = Vec::from_iter(
            [Part::Whole].into_iter().chain(
                members
                    .filter(|_| is_list)
                    .map(|(name, _)| Part::Member(name.clone())),
            ),
        );
        for merge in self.merges(sent, is_list, example.is_creation()) {
            for (part, conversion) in parts.iter().flat_map(|part| {
                Conversion::candidates(&stored, link, self.schema)
                    .into_iter()
                    .map(move |conversion| (part, conversion))
            }) {
                let candidate = Assignment {
                    part: part.clone(),
                    merge: merge.clone(),
                    ..Assignment::plain(argument.clone(), field.clone(), conversion, true)
                };
                if let Some(assignment) = self
                    .with_order(candidate, &stored)
                    .filter(|assignment| likeness > Likeness::None || self.is_plausible(assignment))
                {
                    return Some(assignment);
                }
            }
        }
        (is_list && likeness >= Likeness::SameNoun).then(|| self.extended(argument, field))?
    }

    /// The ways to merge that are worth trying, the likeliest first.
    fn merges(&self, sent: &Json, is_list: bool, is_creation: bool) -> Vec<Merge> {
        let entry_key = sent
            .items()
            .first()
            .into_iter()
            .flat_map(Json::members)
            .find(|(name, _)| ENTRY_KEY.spell(name));
        let growing = entry_key
            .map(|(key, _)| Merge::Entries(key.clone()))
            .into_iter()
            .chain([Merge::Append, Merge::Prepend, Merge::Remove]);
        match (is_list, is_creation) {
            (false, true) => vec![Merge::Replace],
            (false, false) => vec![Merge::Replace, Merge::Add],
            (true, true) => vec![Merge::Replace, Merge::ReplaceList],
            (true, false) if sent.as_list().is_some() => {
                [Merge::Replace].into_iter().chain(growing).collect()
            }
            (true, false) => growing
                .chain([Merge::Replace, Merge::ReplaceList])
                .collect(),
        }
    }

    /// The candidate with the order under which it holds, if there is one.
    fn with_order(&self, mut candidate: Assignment, stored: &[&Json]) -> Option<Assignment> {
        let holds_unsorted = self.holds(&candidate);
        let longer = Vec::from_iter(
            stored
                .iter()
                .filter(|list| list.as_list().is_some_and(|items| items.len() > 1)),
        );
        let may_be_sorted = stored.iter().any(|value| value.as_list().is_some())
            && longer.iter().all(|list| sorted(list) == ***list);
        candidate.is_sorted = Some(true);
        candidate.is_sorted = match (holds_unsorted, may_be_sorted && self.holds(&candidate)) {
            (false, false) => return None,
            (true, true) if distinct(&longer).len() < 5 => None,
            (_, is_sorted) => Some(is_sorted),
        };
        Some(candidate)
    }

    fn holds(&self, assignment: &Assignment) -> bool {
        let mut is_shown = false;
        for example in self.examples {
            match self.verdict(assignment, *example) {
                Verdict::Fails => return false,
                Verdict::Holds { is_change } => {
                    is_shown |=
                        is_change || matches!(assignment.merge, Merge::Replace | Merge::ReplaceList)
                }
                Verdict::Silent => {}
            }
        }
        is_shown
    }

    fn verdict(&self, assignment: &Assignment, example: Example<'_>) -> Verdict {
        let (Some(sent), Some(seen)) = (
            assignment.sent(example.input(), self.population.store),
            example.observe(&assignment.field),
        ) else {
            return Verdict::Silent;
        };
        let Some(sent) = sent else {
            return Verdict::Fails;
        };
        let is_change = example.is_creation() || seen.before.is_none() || seen.is_changed();
        let made = assignment.result(seen.before.flatten(), &sent, example.input());
        // Some applications leave out what is null or empty.
        if (made.is_some() && made.as_ref() == seen.after)
            || (seen.after.is_none_or(Json::is_null)
                && sent.is_blank()
                && assignment.merge == Merge::Replace
                && likeness(&assignment.argument, &assignment.field) >= Likeness::SameNoun)
        {
            return Verdict::Holds { is_change };
        }
        let items = seen.after.and_then(Json::as_list).unwrap_or_default();
        let is_blind = seen.is_shared() || (seen.before.is_none() && !example.is_creation());
        match assignment.merge {
            Merge::Append | Merge::Entries(_)
                if is_blind
                    && !sent.is_blank()
                    && sent.items().iter().all(|item| items.contains(item)) =>
            {
                Verdict::Holds { is_change }
            }
            // A later write may have overwritten it.
            _ if *seen.suspects.end() > example.index => Verdict::Silent,
            _ => Verdict::Fails,
        }
    }

    /// Whether an assignment between names that have nothing in common is more than chance.
    fn is_plausible(&self, assignment: &Assignment) -> bool {
        let is_sole_change = self.examples.iter().all(|example| {
            !example.is_creation()
                && example
                    .observe(&assignment.field)
                    .is_none_or(|seen| seen.before.is_some())
        });
        let is_scope = slot_of(&assignment.field).is_some()
            || self.population.kind.links.contains_key(&assignment.field);
        let is_reference = is_scope
            && assignment.argument.first() != PATH
            && names::is_identity(assignment.argument.last_name());
        // A new entity has it even if the argument is not sent.
        let is_own = self.examples.iter().any(|example| {
            example.is_creation() && assignment.argument.get(example.input()).is_none()
        }) && self.population.kind.identity.as_ref() == Some(&assignment.field);
        let is_chosen_identity =
            is_own && assignment.conversion == Conversion::Same && self.is_telling(assignment);
        is_chosen_identity
            || (!is_own && (self.is_telling(assignment) || is_sole_change || is_reference))
    }

    fn is_telling(&self, assignment: &Assignment) -> bool {
        let shown = self.examples.iter().filter(|example| {
            self.verdict(assignment, **example) == Verdict::Holds { is_change: true }
        });
        let values = distinct(shown.filter_map(|example| assignment.argument.get(example.input())));
        values.iter().any(|value| is_distinctive(value)) || values.len() > 2
    }

    /// An entry of a list that is sent as members of the call: `{"key": "a", "value": 1}`.
    fn entry(&self, arguments: &Set<Path>, field: &Path) -> Option<Assignment> {
        let shape = self
            .population
            .kind
            .shape
            .at(field)
            .filter(|shape| shape.is_list)?;
        let names = Vec::from_iter(shape.members.keys().cloned());
        let holders = distinct(
            arguments
                .iter()
                .filter(|argument| {
                    argument.first() == BODY && names.iter().any(|name| **name == *argument.last())
                })
                .map(Path::parent),
        );
        let merge = names
            .iter()
            .find(|name| ENTRY_KEY.spell(name))
            .map_or(Merge::Append, |key| Merge::Entries(key.clone()));
        holders.into_iter().find_map(|holder| {
            let candidate = Assignment {
                part: Part::Members(names.clone()),
                merge: merge.clone(),
                ..Assignment::plain(holder, field.clone(), Conversion::Same, true)
            };
            self.with_order(candidate, &self.population.values(field))
        })
    }

    /// A list that has what was sent, and then more.
    fn extended(&self, argument: &Path, field: &Path) -> Option<Assignment> {
        let mut extras = Vec::new();
        for example in self.examples {
            if let (Some(sent), Some(seen)) =
                (argument.get(example.input()), example.observe(field))
            {
                let rest = Merge::Remove.apply(seen.after, sent)?;
                extras.push((example.input(), rest));
            }
        }
        let sources = Vec::from_iter(
            placed_scalars(extras.first()?.0)
                .into_iter()
                .map(|(path, _)| path),
        );
        let targets = Vec::from_iter(extras.iter().map(|(_, rest)| rest));
        let pattern = Pattern::learn(&targets, &sources, &|source, index| {
            source.get(extras[index].0).cloned()
        });
        let extra = pattern
            .map(Extra::Text)
            .or_else(|| sole(targets).cloned().map(Extra::Constant))?;
        // The other entities show whether what is added always comes last.
        let start = |item: &Json| {
            item.serialize()
                .chars()
                .take_while(|character| !character.is_ascii_digit())
                .take(14)
                .collect::<String>()
        };
        let longer = self
            .population
            .values(field)
            .into_iter()
            .filter(|list| list.items().len() > 1);
        let is_proved = extras.len() > 1
            && sole(longer.filter_map(|list| list.items().last()).map(start)).is_some();
        let candidate = Assignment {
            merge: Merge::ReplaceList,
            extra: Some(extra),
            ..Assignment::plain(argument.clone(), field.clone(), Conversion::Same, is_proved)
        };
        self.with_order(candidate, &self.population.values(field))
    }
}

/// How alike the names of an argument and a field are.
pub fn likeness(argument: &Path, field: &Path) -> Likeness {
    let whole = names::likeness(argument.last_name(), field.last());
    let telling = names::likeness(telling_step(argument), telling_step(field));
    // `author.id` is not the entity's `id`.
    let is_of_another = names::IDENTITY.spell(argument.last_name())
        && telling_step(argument) != argument.last_name()
        && field.0.len() == 1
        && argument.0.len() > 3;
    // Every member of `{"a": {"S": …}}` ends alike.
    let is_of_another = is_of_another
        || (argument.last() == field.last()
            && field.0.len() > 1
            && telling_step(field) != field.last());
    let best = if is_of_another {
        telling
    } else {
        whole.max(telling)
    };
    if field.first() == UNSHOWN && slot_of(field).is_some() {
        best.min(Likeness::SameNoun)
    } else {
        best
    }
}

/// Where the members that are sent go in the entity, as prefixes of the two paths: `/body/book` to the root.
pub fn mirrors(assignments: &[Assignment]) -> Vec<(Path, Path)> {
    let in_body = assignments.iter().filter(|assignment| {
        assignment.argument.first() == BODY
            && assignment.argument.0.len() > 1
            && assignment.field.first() != UNSHOWN
    });
    let named = in_body.filter(|assignment| {
        assignment.part == Part::Whole
            && names::likeness(assignment.argument.last(), assignment.field.last())
                >= Likeness::SameNoun
    });
    let prefixes = named.map(|assignment| {
        let (mut argument, mut field) = (assignment.argument.parent(), assignment.field.parent());
        while argument.0.len() > 1 && !field.is_root() && argument.last() == field.last() {
            (argument, field) = (argument.parent(), field.parent());
        }
        (argument, field)
    });
    let all = Vec::from_iter(prefixes);
    let mut mirrors = distinct(all.iter().cloned());
    mirrors.sort_by_key(|mirror| {
        core::cmp::Reverse((
            mirror.0.0.len(),
            all.iter().filter(|other| *other == mirror).count(),
        ))
    });
    mirrors
}
