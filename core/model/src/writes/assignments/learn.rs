//! Learns assignments: the recorded calls of one operation go in, and those that none of them contradicts come out.

use core::cmp::Reverse;

use afterwire_api::conventions::{BODY, PATH};

use super::{Assignment, Extra, likeness};
use crate::history::Example;
use crate::names::{self, Likeness};
use crate::prelude::*;
use crate::schema::Schema;
use crate::schema::catalog::ENTRY_KEY;
use crate::store::slot_of;
use crate::values::pattern::Pattern;
use crate::values::{is_distinctive, placed_scalars};
use crate::visit::argument_leaves;
use crate::writes::conversion::{Conversion, Merge, Part, sorted};
use crate::writes::derivations::Population;
use crate::writes::is_list;

/// So many different lists are not all sorted by chance.
const CONVINCING_LISTS: usize = 5;
/// So many different values do not all match a field by chance, however common each is.
const CONVINCING_VALUES: usize = 3;
/// How many characters of two items are compared to tell whether they are of one sort.
const ITEM_PREFIX: usize = 14;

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
        let arguments: Set<Path> = self
            .examples
            .iter()
            .flat_map(|example| argument_leaves(example.input()))
            .map(|(path, _)| path)
            .filter(|path| !(self.is_selecting)(path))
            .collect();
        let mut assignments: Vec<Assignment> = Vec::new();
        for field in self.population.kind.shape.leaves() {
            let mut candidates: Vec<_> = arguments
                .iter()
                .filter_map(|argument| self.explain(argument, &field))
                .collect();
            candidates.extend(self.explain_as_entry(&arguments, &field));
            candidates.sort_by_key(|candidate| Reverse(likeness(&candidate.argument, &field)));
            for candidate in candidates {
                if !assignments
                    .iter()
                    .any(|known| self.rules_out(known, &candidate))
                {
                    assignments.push(candidate);
                }
            }
        }
        self.remove_coincidences(&mut assignments);
        assignments
    }

    /// Two arguments feed one field only if no call has both, or if they add and take away.
    fn rules_out(&self, known: &Assignment, candidate: &Assignment) -> bool {
        let has_both = |example: &Example<'_>| {
            known.is_in(example.input()) && candidate.is_in(example.input())
        };
        known.field == candidate.field
            && (known.merge == candidate.merge || known.merge == Merge::Replace)
            && self.examples.iter().any(has_both)
    }

    /// `title` may equal `name` by chance. It goes to the field of its name, and to others only if that is no chance.
    fn remove_coincidences(&self, assignments: &mut Vec<Assignment>) {
        let placed: Set<Path> = assignments
            .iter()
            .filter(|assignment| names_agree(assignment))
            .map(|assignment| assignment.argument.clone())
            .collect();
        assignments.retain(|assignment| {
            names_agree(assignment)
                || !placed.contains(&assignment.argument)
                || self.has_convincing_values(assignment)
        });
    }

    /// The likeliest assignment of an argument to a field that holds in all examples.
    fn explain(&self, argument: &Path, field: &Path) -> Option<Assignment> {
        let likeness = likeness(argument, field);
        let (example, sent, seen) = self.examples.iter().find_map(|example| {
            let sent = argument.get(example.input())?;
            if sent.is_blank() && likeness == Likeness::None {
                return None;
            }
            Some((example, sent, example.observe(field)?))
        })?;
        let may_have_changed = example.is_creation() || self.may_have_changed(field);
        if !may_have_changed && likeness < Likeness::SameNoun {
            return None;
        }

        let mut stored = self.population.values(field);
        stored.extend(seen.after);
        let kind = self.population.kind;
        let is_list = is_list(kind, field);
        let parts = parts_to_try(sent, is_list);
        let link = kind.links.get(field).copied();
        let mut conversions = Conversion::candidates(&stored, link, self.schema);
        conversions.extend(
            seen.after
                .and_then(|after| Conversion::extracting(sent, after, field)),
        );
        for merge in merges_to_try(sent, is_list, example.is_creation()) {
            for part in &parts {
                for conversion in &conversions {
                    let candidate = Assignment {
                        part: part.clone(),
                        merge: merge.clone(),
                        ..Assignment::plain(
                            argument.clone(),
                            field.clone(),
                            conversion.clone(),
                            true,
                        )
                    };
                    if let Some(assignment) = self.with_order(candidate, &stored)
                        && (likeness > Likeness::None || self.is_plausible(&assignment))
                    {
                        return Some(assignment);
                    }
                }
            }
        }
        if is_list && likeness >= Likeness::SameNoun {
            return self.explain_with_extra(argument, field);
        }
        None
    }

    /// Whether some example shows a field changed, or shows it only afterwards.
    fn may_have_changed(&self, field: &Path) -> bool {
        self.examples
            .iter()
            .filter_map(|example| example.observe(field))
            .any(|seen| seen.before.is_none() || seen.is_changed())
    }

    /// The candidate with the order under which it holds, if there is one.
    fn with_order(&self, mut candidate: Assignment, stored: &[&Json]) -> Option<Assignment> {
        let holds_unsorted = self.holds(&candidate);
        let lists_of_several: Vec<&Json> = stored
            .iter()
            .copied()
            .filter(|list| list.as_list().is_some_and(|items| items.len() > 1))
            .collect();
        let may_be_sorted = stored.iter().any(|value| value.as_list().is_some())
            && lists_of_several.iter().all(|&list| sorted(list) == *list);
        candidate.is_sorted = Some(true);
        let holds_sorted = may_be_sorted && self.holds(&candidate);
        candidate.is_sorted = match (holds_unsorted, holds_sorted) {
            (false, false) => return None,
            (true, true) if distinct(&lists_of_several).len() < CONVINCING_LISTS => None,
            _ => Some(holds_sorted),
        };
        Some(candidate)
    }

    /// Whether some example shows an assignment at work, and none contradicts it.
    fn holds(&self, assignment: &Assignment) -> bool {
        let mut is_shown = false;
        for &example in self.examples {
            match self.verdict(assignment, example) {
                Verdict::Fails => return false,
                Verdict::Holds { is_change } => {
                    is_shown |= is_change || assignment.merge.replaces()
                }
                Verdict::Silent => {}
            }
        }
        is_shown
    }

    fn verdict(&self, assignment: &Assignment, example: Example<'_>) -> Verdict {
        let Some(converted) = assignment.sent(example.input(), self.population.store) else {
            return Verdict::Silent;
        };
        let Some(seen) = example.observe(&assignment.field) else {
            return Verdict::Silent;
        };
        let Some(sent) = converted else {
            return Verdict::Fails;
        };
        let holds = Verdict::Holds {
            is_change: example.is_creation() || seen.before.is_none() || seen.is_changed(),
        };
        let made = assignment.result(seen.before.flatten(), &sent, example.input());
        if made.is_some() && made.as_ref() == seen.after {
            return holds;
        }
        // Some applications leave out what is null or empty.
        let is_left_out = seen.after.is_none_or(Json::is_null) && sent.is_blank();
        if is_left_out && assignment.merge == Merge::Replace && names_agree(assignment) {
            return holds;
        }
        // Where the list as this write found it is unknown, it is enough that the new items are in it.
        let is_old_value_unknown =
            seen.is_shared() || (seen.before.is_none() && !example.is_creation());
        let appends = matches!(assignment.merge, Merge::Append | Merge::Entries(_));
        if appends && is_old_value_unknown && !sent.is_blank() {
            let items = seen.after.and_then(Json::as_list).unwrap_or_default();
            if sent.items().iter().all(|item| items.contains(item)) {
                return holds;
            }
        }
        let may_be_overwritten = *seen.suspects.end() > example.index;
        if may_be_overwritten {
            Verdict::Silent
        } else {
            Verdict::Fails
        }
    }

    /// Whether an assignment between names that have nothing in common is more than chance.
    fn is_plausible(&self, assignment: &Assignment) -> bool {
        let Assignment {
            argument, field, ..
        } = assignment;
        // A new entity has an identity even if the argument is not sent, so one that is sent must be taken as it is.
        let is_created_without = self
            .examples
            .iter()
            .any(|example| example.is_creation() && !assignment.is_in(example.input()));
        if is_created_without && self.population.is_identity(field) {
            return assignment.conversion == Conversion::Same
                && self.has_convincing_values(assignment);
        }
        let is_always_seen_before = self.examples.iter().all(|example| {
            !example.is_creation()
                && example
                    .observe(field)
                    .is_none_or(|seen| seen.before.is_some())
        });
        let names_another =
            slot_of(field).is_some() || self.population.kind.links.contains_key(field);
        let is_reference =
            names_another && argument.first() != PATH && names::is_identity(argument.last_name());
        self.has_convincing_values(assignment) || is_always_seen_before || is_reference
    }

    /// Whether the values with which it changed the field are too rare or too many to match by chance.
    fn has_convincing_values(&self, assignment: &Assignment) -> bool {
        let changes = self.examples.iter().filter(|&&example| {
            self.verdict(assignment, example) == Verdict::Holds { is_change: true }
        });
        let values =
            distinct(changes.filter_map(|example| assignment.argument.get(example.input())));
        values.iter().any(|value| is_distinctive(value)) || values.len() >= CONVINCING_VALUES
    }

    /// An entry of a list that is sent as members of the call: `{"key": "a", "value": 1}`.
    fn explain_as_entry(&self, arguments: &Set<Path>, field: &Path) -> Option<Assignment> {
        let shape = self.population.kind.shape.at(field)?;
        if !shape.is_list {
            return None;
        }
        let names: Vec<Name> = shape.members.keys().cloned().collect();
        let is_member = |argument: &&Path| {
            argument.first() == BODY && names.iter().any(|name| **name == *argument.last())
        };
        let holders = distinct(arguments.iter().filter(is_member).map(Path::parent));
        let merge = match names.iter().find(|name| ENTRY_KEY.spell(name)) {
            Some(key) => Merge::Entries(key.clone()),
            None => Merge::Append,
        };
        holders.into_iter().find_map(|holder| {
            let candidate = Assignment {
                part: Part::Members(names.clone()),
                merge: merge.clone(),
                ..Assignment::plain(holder, field.clone(), Conversion::Same, true)
            };
            self.with_order(candidate, &self.population.values(field))
        })
    }

    /// A list that has what was sent, and then more: `["a"]` is stored as `["a", "everyone"]`.
    fn explain_with_extra(&self, argument: &Path, field: &Path) -> Option<Assignment> {
        let mut inputs = Vec::new();
        let mut additions = Vec::new();
        for example in self.examples {
            if let Some(sent) = argument.get(example.input())
                && let Some(seen) = example.observe(field)
            {
                inputs.push(example.input());
                additions.push(Merge::Remove.apply(seen.after, sent)?);
            }
        }
        let extra = learn_extra(&inputs, &additions)?;
        // The other entities show whether what is added always comes last.
        let stored = self.population.values(field);
        let last_items = stored
            .iter()
            .filter(|list| list.items().len() > 1)
            .filter_map(|list| list.items().last());
        let is_proved = additions.len() > 1 && sole(last_items.map(item_prefix)).is_some();
        let candidate = Assignment {
            merge: Merge::ReplaceList,
            extra: Some(extra),
            ..Assignment::plain(argument.clone(), field.clone(), Conversion::Same, is_proved)
        };
        self.with_order(candidate, &stored)
    }
}

fn names_agree(assignment: &Assignment) -> bool {
    likeness(&assignment.argument, &assignment.field) >= Likeness::SameNoun
}

/// The whole of an argument and, for a list of objects, each member of its items.
fn parts_to_try(sent: &Json, is_list: bool) -> Vec<Part> {
    let mut parts = vec![Part::Whole];
    if is_list && let Some([item, ..]) = sent.as_list() {
        parts.extend(item.members().map(|(name, _)| Part::Member(name.clone())));
    }
    parts
}

/// The ways to merge that are worth trying, the likeliest first.
fn merges_to_try(sent: &Json, is_list: bool, is_creation: bool) -> Vec<Merge> {
    match (is_list, is_creation) {
        (false, true) => vec![Merge::Replace],
        (false, false) => vec![Merge::Replace, Merge::Add],
        (true, true) => vec![Merge::Replace, Merge::ReplaceList],
        (true, false) if sent.as_list().is_some() => {
            [vec![Merge::Replace], list_edits(sent)].concat()
        }
        (true, false) => [list_edits(sent), vec![Merge::Replace, Merge::ReplaceList]].concat(),
    }
}

/// The merges that keep a list's other items.
fn list_edits(sent: &Json) -> Vec<Merge> {
    let mut merges = Vec::new();
    if let Some(item) = sent.items().first()
        && let Some((key, _)) = item.members().find(|(name, _)| ENTRY_KEY.spell(name))
    {
        merges.push(Merge::Entries(key.clone()));
    }
    merges.extend([Merge::Append, Merge::Prepend, Merge::Remove]);
    merges
}

/// What gives each input's addition: a pattern of its arguments, or else a constant.
fn learn_extra(inputs: &[&Json], additions: &[Json]) -> Option<Extra> {
    let sources: Vec<Path> = placed_scalars(inputs.first()?)
        .into_iter()
        .map(|(path, _)| path)
        .collect();
    let targets: Vec<&Json> = additions.iter().collect();
    let pattern = Pattern::learn(&targets, &sources, &|source, index| {
        source.get(inputs[index]).cloned()
    });
    match pattern {
        Some(pattern) => Some(Extra::Text(pattern)),
        None => sole(additions).cloned().map(Extra::Constant),
    }
}

/// How an item starts, up to any digit: `"user:7"` and `"user:12"` start alike.
fn item_prefix(item: &Json) -> String {
    item.serialize()
        .chars()
        .take_while(|character| !character.is_ascii_digit())
        .take(ITEM_PREFIX)
        .collect()
}
