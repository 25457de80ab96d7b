//! What a write accepts, and what it stores: a rule for each field.

mod learn;

use alloc::rc::Rc;

use afterwire_api::value::{Json, Map, Name, Object, Set};
use afterwire_base::prelude::*;
pub use learn::Learner;
use serde::Serialize;

use super::rules::{Rule, Stored, Write};
use crate::state::data::clock::Clock;
use crate::state::data::refusal::{self, Refusal};

#[derive(Debug, Default)]
pub struct Recipe {
    pub fields: Vec<FieldRule>,
    /// The members that a body may have.
    pub members: Set<Name>,
    /// Those that it must have.
    pub required: Set<Name>,
    /// Those that it may only have with one value.
    pub fixed: Object,
}

#[derive(Debug, Serialize)]
pub struct FieldRule {
    pub field: Name,
    #[serde(flatten)]
    pub rule: Rule,
    /// What a new entity has if the member that the field echoes is not sent.
    #[serde(skip)]
    default: Option<Json>,
}

impl Recipe {
    pub fn rule(&self, field: &str) -> Option<&Rule> {
        let ruled = self.fields.iter().find(|ruled| *ruled.field == *field)?;
        Some(&ruled.rule)
    }

    /// What a new entity has for each member that is not sent.
    pub fn defaults(&self) -> Map<&Name, &Json> {
        self.fields
            .iter()
            .filter_map(|ruled| Some((&ruled.field, ruled.default.as_ref()?)))
            .collect()
    }

    /// Refuses a body whose effect the recordings do not show.
    pub fn check(&self, sent: &Object) -> Result<(), Refusal> {
        if let Some(missing) = self.required.iter().find(|name| !sent.contains_key(*name)) {
            return Err(refusal::bad_member(
                missing,
                "is missing, and every recorded call sent it",
            ));
        }
        for (name, value) in sent {
            if self.fixed.get(name).is_some_and(|fixed| fixed != value) {
                return Err(refusal::bad_member(name, refusal::UNKNOWN_VALUE));
            }
            if !self.members.contains(name) {
                return Err(refusal::bad_member(name, "is in no recorded call"));
            }
        }
        Ok(())
    }

    /// The fields after a write. Of a recorded one, `observed` has the values that the application made up.
    pub fn apply(
        &self,
        write: Write<'_>,
        observed: Option<&Object>,
    ) -> Result<Rc<Object>, Refusal> {
        let is_create = write.before.is_none();
        let mut fields = write.before.cloned().unwrap_or_default();
        let mut in_order = Vec::from_iter(&self.fields);
        in_order.sort_by_key(|ruled| ruled.rule.reads_fields());
        for ruled in in_order {
            let FieldRule {
                field,
                rule,
                default,
            } = ruled;
            let value = if !rule.acts_on(write.sent) {
                default.clone().filter(|_| is_create)
            } else if let Some(value) =
                observed.and_then(|observed| ruled.made_up_value(observed, write))
            {
                Some(value.clone())
            } else {
                Some(rule.make(
                    field,
                    &Write {
                        fields: &fields,
                        ..write
                    },
                )?)
            };
            if let Some(value) = value {
                fields.insert(field.clone(), value);
            }
        }
        if is_create {
            // As the recorded entities have them.
            fields.sort_by_cached_key(|name, _| {
                self.fields.iter().position(|ruled| ruled.field == *name)
            });
        }
        Ok(fields.into())
    }

    /// The number that each sequence gave to the fields `after` a write.
    pub fn sequence_numbers(&self, write: &Write<'_>, after: &Object) -> Vec<(Name, i64)> {
        let number = |ruled: &FieldRule| {
            let sequence = ruled.rule.as_sequence()?;
            Some((
                sequence.name(&ruled.field, write),
                sequence.number_in(after.get(&ruled.field)?)?,
            ))
        };
        self.fields.iter().filter_map(number).collect()
    }
}

impl FieldRule {
    fn new(field: &Name, rule: Rule) -> Self {
        Self {
            field: field.clone(),
            rule,
            default: None,
        }
    }

    /// The observed value, if the rule makes values up and could have made this one.
    fn made_up_value<'o>(&self, observed: &'o Object, write: Write<'_>) -> Option<&'o Json> {
        let value = observed
            .get(&self.field)
            .filter(|_| self.rule.is_generated())?;
        let stored = Stored {
            write,
            field: &self.field,
            value,
        };
        let is_recent_stamp =
            || stored.old_value() == Some(value) && Clock::parse_near(value, write.now).is_some();
        let could_be =
            matches!(self.rule, Rule::Unique(_)) || self.rule.admits(&stored) || is_recent_stamp();
        could_be.then_some(value)
    }
}
