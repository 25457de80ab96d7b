//! The rules for values that are neither sent nor made up: constants, counts, and what an action leaves.

use afterwire_api::value::{Json, Name};
use afterwire_base::prelude::*;
use serde::Serialize;

use super::{Source, Stored, Write};
use crate::state::data::refusal::{self, Refusal};
use crate::state::data::spelling::{is_among, mentions, words};

/// A field whose name ends in one of these, maybe before `id` or `name`, is about a person.
const PERSON_WORDS: &[&str] = &[
    "by", "user", "username", "author", "editor", "actor", "modifier", "updater",
];

/// The recorded value.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Constant {
    value: Json,
    #[serde(skip_serializing_if = "Option::is_none")]
    member: Option<Name>,
}

impl Constant {
    pub fn always(value: &Json) -> Self {
        Self {
            value: value.clone(),
            member: None,
        }
    }

    pub fn when_sent(member: &Name, value: &Json) -> Self {
        Self {
            value: value.clone(),
            member: Some(member.clone()),
        }
    }
}

impl Source for Constant {
    fn make(&self, _: &Name, _: &Write<'_>) -> Result<Json, Refusal> {
        Ok(self.value.clone())
    }

    fn member(&self) -> Option<&Name> {
        self.member.as_ref()
    }
}

/// One more than before, as a revision is. An action may also count down.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Increment {
    by: i64,
}

impl Increment {
    pub(super) fn explain(stored: &Stored<'_>) -> Option<Self> {
        let by = stored
            .value
            .as_i64()?
            .checked_sub(stored.old_value()?.as_i64()?)?;
        let is_step = by == 1 || (by == -1 && stored.write.is_action);
        (is_step && stored.sent_value().is_none()).then_some(Self { by })
    }
}

impl Source for Increment {
    fn make(&self, field: &Name, write: &Write<'_>) -> Result<Json, Refusal> {
        let old = write.require_old_value(field)?.as_i64();
        match old.and_then(|old| old.checked_add(self.by)) {
            Some(count) => Ok(count.into()),
            None => Err(refusal::unseen(&format!(
                "what becomes of a `{field}` that is no integer"
            ))),
        }
    }
}

/// The acting user, as in `updated_by`. That is the same one throughout a capture.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ActingUser {
    value: Json,
}

impl ActingUser {
    pub(super) fn explain(stored: &Stored<'_>) -> Option<Self> {
        let last_word = words(stored.field)
            .into_iter()
            .rfind(|word| !is_among(word, &["id", "name"]))?;
        // `sort_by` names no one.
        let names_person = is_among(&last_word, PERSON_WORDS)
            && !mentions(stored.field, &["sort", "order", "group"]);
        let is_stamped = stored.sent_value().is_none() && !stored.value.is_blank();
        (names_person && is_stamped).then(|| Self {
            value: stored.value.clone(),
        })
    }
}

impl Source for ActingUser {
    fn make(&self, _: &Name, _: &Write<'_>) -> Result<Json, Refusal> {
        Ok(self.value.clone())
    }
}

/// What an action leaves whatever was there, as `POST /books/7/archive` leaves `"archived": true`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SetTo {
    pub value: Json,
}

impl SetTo {
    pub(super) fn explain(stored: &Stored<'_>) -> Option<Self> {
        let is_set =
            stored.write.is_action && stored.sent_value().is_none() && stored.value.is_scalar();
        is_set.then(|| Self {
            value: stored.value.clone(),
        })
    }
}

impl Source for SetTo {
    fn make(&self, _: &Name, _: &Write<'_>) -> Result<Json, Refusal> {
        Ok(self.value.clone())
    }
}
