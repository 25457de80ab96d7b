//! Takes a learned dialect, and says which of its roles the recordings prove and whether the whole is shaky.

use super::{Learned, Learner, RecordedList, Slot, Tier, Use, Uses};
use crate::prelude::*;
use crate::query::dialect::{Choice, Role, value_signature};

/// With fewer recorded lists, a default filter that no name suggests may fit by chance.
const LISTS_FOR_UNNAMED_FILTER: usize = 3;
/// How many different values must bear out a role that the name does not suggest.
const VALUES_FOR_UNNAMED_ROLE: usize = 2;
/// How many different values must do nothing before the parameter is taken to do nothing with any.
const VALUES_FOR_INERT: usize = 3;

/// Which recorded lists came out right, and which parameters they had.
struct Evidence<'l> {
    is_right: Vec<bool>,
    by_signature: Uses<'l>,
    by_value: Uses<'l>,
}

impl Learner<'_> {
    /// Says which roles are proved, and blames each list that came out otherwise.
    pub(super) fn judge(&self, learned: &mut Learned, slots: &[Slot]) {
        let is_right = self
            .lists
            .iter()
            .map(|list| self.is_reproduced(&learned.dialect, list));
        let evidence = Evidence {
            is_right: is_right.collect(),
            by_signature: self.uses_by(|parameter| parameter.signature.clone()),
            by_value: self.uses_by(value_signature),
        };
        for slot in slots {
            match &slot.candidates[slot.chosen] {
                (_, Choice::Role(signature, Some(role))) => {
                    evidence.prove(learned, slot, signature, role)
                }
                (Tier::Unnamed, Choice::DefaultFilter(_)) => {
                    learned.is_shaky |= self.lists.len() < LISTS_FOR_UNNAMED_FILTER
                }
                _ => {}
            }
        }
        for (list, is_right) in self.lists.iter().zip(&evidence.is_right) {
            if !is_right {
                evidence.blame(learned, list);
            }
        }
    }
}

impl Evidence<'_> {
    /// The uses under a key whose lists came out right.
    fn right_uses<'u>(&self, uses: &'u Uses<'_>, key: &Name) -> Vec<&'u Use<'u>> {
        let uses = uses.get(key).into_iter().flatten();
        uses.filter(|used| self.is_right[used.list]).collect()
    }

    /// Notes what the lists that came out right prove of the role that a slot has chosen.
    fn prove(&self, learned: &mut Learned, slot: &Slot, signature: &Name, role: &Role) {
        let right_uses = self.right_uses(&self.by_signature, signature);
        let mut values = distinct(
            right_uses
                .iter()
                .map(|used| value_signature(used.parameter)),
        );
        // A value with a role of its own shows nothing of the other values.
        values.retain(|value| !learned.dialect.roles.contains_key(value));

        let is_for_one_value = !self.by_signature.contains_key(signature);
        let is_borne_out = if is_for_one_value {
            slot.lists.iter().any(|&list| self.is_right[list])
        } else {
            !values.is_empty()
        };
        let tier = slot.tier(slot.chosen);
        let has_enough_values = if *role == Role::Inert && tier != Tier::Named {
            // It is only known to do nothing with these values.
            learned.proved.extend(values.iter().cloned());
            is_for_one_value || values.len() >= VALUES_FOR_INERT
        } else {
            tier != Tier::Unnamed || values.len() >= VALUES_FOR_UNNAMED_ROLE
        };
        if is_borne_out && has_enough_values {
            learned.proved.insert(signature.clone());
        }
    }

    /// Withdraws the proof of the parameters that may have made a list come out wrong. If there are none, all is shaky.
    fn blame(&self, learned: &mut Learned, list: &RecordedList) {
        let is_never_right = |uses: &Uses<'_>, key: &Name| self.right_uses(uses, key).is_empty();
        let mut suspects = list.terms.parameters();
        // A parameter with which no list is right explains the fault, and was not proved in the first place.
        if suspects
            .iter()
            .any(|parameter| is_never_right(&self.by_signature, &parameter.signature))
        {
            return;
        }
        suspects.retain(|parameter| is_never_right(&self.by_value, &value_signature(parameter)));
        learned.is_shaky |= suspects.is_empty();
        learned.proved.retain(|signature| {
            suspects
                .iter()
                .all(|parameter| parameter.signature != *signature)
        });
    }
}
