//! The rule for a field that a member of another name decides, as `{"done": true}` may leave `"state": "closed"`.

use afterwire_api::value::{Json, Map, Name};
use afterwire_base::prelude::*;
use serde::Serialize;

use super::{Constant, Rule, Source, Stamp, Stored, Write};
use crate::state::data::refusal::{self, Refusal};

/// A member with more values than this is free text, and not a choice.
const MOST_CASES: usize = 8;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Derived {
    member: Name,
    /// A rule for each known value of the member. Without any, the field is that value.
    cases: Vec<(Json, Rule)>,
}

impl Derived {
    /// There must be just one member that is stored nowhere, or it is not known which one decides.
    pub(super) fn explain(stored: &Stored<'_>) -> Option<Self> {
        let write = &stored.write;
        let mut unstored = write
            .sent
            .iter()
            .filter(|(member, _)| !write.fields.contains_key(*member));
        let (member, sent) = unstored.next()?;
        if unstored.next().is_some() || stored.sent_value().is_some() {
            return None;
        }
        let mut derived = Self {
            member: member.clone(),
            cases: Vec::new(),
        };
        if sent != stored.value {
            let constant = || Rule::Constant(Constant::always(stored.value));
            derived.cases.push((
                sent.clone(),
                Stamp::explain(stored).map_or_else(constant, Rule::Clock),
            ));
            derived.add_cases(&cases_in_held_entities(member, stored));
        }
        Some(derived)
    }

    /// Takes in the cases that another example showed.
    pub(super) fn widen(&mut self, other: &Self) {
        if self.member == other.member && !self.cases.is_empty() {
            self.add_cases(&other.cases);
        }
    }

    pub(super) fn is_generated(&self) -> bool {
        self.cases.iter().any(|(_, rule)| rule.is_generated())
    }

    fn add_cases(&mut self, cases: &[(Json, Rule)]) {
        for (value, rule) in cases {
            if self.rule_for(value).is_none() {
                self.cases.push((value.clone(), rule.clone()));
            }
        }
    }

    fn rule_for(&self, sent: &Json) -> Option<&Rule> {
        let (_, rule) = self.cases.iter().find(|(value, _)| value == sent)?;
        Some(rule)
    }

    /// Whether the entity has a field that is named like the member, and the call leaves that as it was.
    fn is_unchanged(&self, write: &Write<'_>) -> bool {
        write.old_value(&self.member) == write.sent.get(&self.member)
    }
}

impl Source for Derived {
    fn make(&self, field: &Name, write: &Write<'_>) -> Result<Json, Refusal> {
        let sent = write.require_member(&self.member)?;
        if self.cases.is_empty() {
            return Ok(sent.clone());
        }
        if self.is_unchanged(write) {
            return write.require_old_value(field).cloned();
        }
        match self.rule_for(sent) {
            Some(rule) => rule.make(field, write),
            None => Err(refusal::bad_member(&self.member, refusal::UNKNOWN_VALUE)),
        }
    }

    fn member(&self) -> Option<&Name> {
        Some(&self.member)
    }

    fn admits(&self, stored: &Stored<'_>) -> bool {
        let sent = stored.write.sent.get(&self.member);
        match sent.and_then(|sent| self.rule_for(sent)) {
            Some(rule) if !self.is_unchanged(&stored.write) => rule.admits(stored),
            _ => self.remakes(stored),
        }
    }
}

/// The values of a choice that several held entities have, all with one value of the field. Open issues, say, all have
/// no closing time.
fn cases_in_held_entities(member: &Name, stored: &Stored<'_>) -> Vec<(Json, Rule)> {
    let mut by_choice = Map::<_, (&Json, Vec<&Json>)>::default();
    for entity in stored.write.held() {
        if let Some((choice, value)) = entity.get(member).zip(entity.get(stored.field)) {
            let (_, values) = by_choice
                .entry(choice.to_text())
                .or_insert((choice, Vec::new()));
            values.push(value);
        }
    }
    if by_choice.len() > MOST_CASES {
        return Vec::new();
    }
    by_choice
        .into_values()
        .filter(|(_, values)| values.len() > 1 && values.iter().all(|value| *value == values[0]))
        .map(|(choice, values)| (choice.clone(), Rule::Constant(Constant::always(values[0]))))
        .collect()
}
