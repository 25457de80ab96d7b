//! Finds the fields that an update leaves out, and keeps or resets each as the recordings show.

use super::{Recipe, RecipeRun, overlaps_any};
use crate::prelude::*;
use crate::store::{Entity, UNSHOWN};
use crate::values::leaves;
use crate::writes::mappings::Mapping;

/// A field that an entity has, and that a call could have sent but did not.
pub struct Omission {
    pub field: Path,
    /// The nearest object above it that was sent.
    pub holder: Path,
}

/// What becomes of the members that are left out of an object.
struct Treatment {
    resets: bool,
    is_sure: bool,
}

impl Recipe {
    /// What a call leaves out of an entity with these `fields`, where it sets the `assigned` ones.
    pub fn omissions(&self, input: &Json, fields: &Json, assigned: &[Path]) -> Vec<Omission> {
        let mut found = Vec::new();
        for (field, _) in leaves(fields) {
            if field.first() == UNSHOWN || overlaps_any(assigned, &field) {
                continue;
            }
            let is_above =
                |mapping: &&Mapping| field.starts_with(&mapping.stored) && field != mapping.stored;
            let Some(mapping) = self.mappings.iter().find(is_above) else {
                continue;
            };
            let Some(holder) = nearest_sent_object(mapping, &field, input) else {
                continue;
            };
            let is_nested = holder != mapping.stored;
            // A `PUT` whose members all go to one object, such as `attributes`, stands for all of that.
            let is_replaced =
                self.may_replace && !mapping.stored.is_root() && self.mappings.len() == 1;
            if self.is_open || is_nested || self.is_sendable(&field) || is_replaced {
                found.push(Omission { field, holder });
            }
        }
        found
    }

    /// Where no recording tells, a nested object is replaced whole, and the top one only by a `PUT` to an open kind.
    fn treatment(&self, holder: &Path) -> Treatment {
        if let Some(&resets) = self.resets.get(holder) {
            return Treatment {
                resets,
                is_sure: true,
            };
        }
        let replaces_all = self.may_replace && self.is_open;
        let is_mapped = self
            .mappings
            .iter()
            .any(|mapping| mapping.stored == *holder);
        let is_top =
            is_mapped && (holder.is_root() || self.mappings.len() > 1 || !self.may_replace);
        if is_top {
            Treatment {
                resets: replaces_all,
                is_sure: !self.may_replace || self.is_open,
            }
        } else {
            // A caller who sends a part of an object expects the rest to stay.
            let is_merged = !self.may_replace && self.sent_in_part.contains(holder);
            Treatment {
                resets: !is_merged,
                is_sure: replaces_all,
            }
        }
    }
}

impl RecipeRun<'_, '_> {
    /// Deals with the members that the entity has and the call leaves out of an object which it sends.
    pub(super) fn reset_omitted(&self, old: &Entity, assigned: &[Path], entity: &mut Entity) {
        let recipe = self.recipe;
        for Omission { field, holder } in recipe.omissions(self.with.input, &old.fields, assigned) {
            let follows_others = self
                .derivations
                .iter()
                .any(|derivation| derivation.target == field && derivation.follows == Some(true));
            if recipe.generates(&field) || self.is_identity(&field) || follows_others {
                continue;
            }
            // An application that stores what it is sent has no defaults.
            let default = if recipe.is_open {
                None
            } else {
                recipe
                    .defaults
                    .iter()
                    .find(|default| default.field == field)
            };
            let value = default.and_then(|default| default.rule.constant());
            if old.get(&field) == value {
                continue;
            }
            let Treatment { resets, is_sure } = recipe.treatment(&holder);
            if resets {
                let is_value_sure = default.is_none_or(|default| default.is_proved);
                entity.set(&field, value.cloned(), is_sure && is_value_sure);
            } else if !is_sure {
                entity.doubt(&field);
            }
        }
    }
}

/// The innermost object above a field, within a mapping, for which the call sends an object.
fn nearest_sent_object(mapping: &Mapping, field: &Path, input: &Json) -> Option<Path> {
    let is_sent = |holder: &Path| {
        let sent = mapping.argument_for(holder).get(input);
        sent.is_some_and(|value| value.as_object().is_some())
    };
    let lengths = mapping.stored.0.len()..field.0.len();
    lengths
        .rev()
        .map(|length| Path(field.0[..length].to_vec()))
        .find(is_sent)
}
