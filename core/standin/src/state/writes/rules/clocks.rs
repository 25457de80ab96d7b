//! The rules that stamp the time of the request.

use afterwire_api::value::{Json, Name, Path};
use afterwire_base::prelude::*;
use jiff::SignedDuration;
use serde::Serialize;

use super::{Source, Stored, Write};
use crate::state::data::clock::{Clock, Format};
use crate::state::data::refusal::Refusal;

/// A time in whole seconds that is this close to a request may be that request's, though it did not change.
const SAME_SECOND: SignedDuration = SignedDuration::from_secs(2);

/// How deep in an object its times may be.
const NESTING: usize = 3;

/// The time of the request.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Stamp {
    pub format: Format,
}

impl Stamp {
    pub(super) fn explain(stored: &Stored<'_>) -> Option<Self> {
        // A time that an update chose is no stamp, whatever became of it. One that it only sent back may be.
        let is_chosen = stored
            .sent_value()
            .is_some_and(|sent| !sent.is_null() && Some(sent) != stored.old_value());
        if is_chosen && stored.write.before.is_some() {
            return None;
        }
        let format = Clock::parse_near(stored.value, stored.write.now)?.format;
        Some(Self { format })
    }
}

impl Source for Stamp {
    fn make(&self, _: &Name, write: &Write<'_>) -> Result<Json, Refusal> {
        Ok(self.format.spell(write.now.unwrap_or_default()))
    }

    fn admits(&self, stored: &Stored<'_>) -> bool {
        let write = &stored.write;
        let had_nothing_to_save = write.before == Some(write.fields);
        if had_nothing_to_save {
            return true;
        }
        let Some((clock, now)) = Clock::parse_near(stored.value, write.now).zip(write.now) else {
            return false;
        };
        let has_changed = stored.old_value() != Some(stored.value);
        let is_same_second =
            clock.format.fraction == 0 && clock.time.duration_since(now).abs() < SAME_SECOND;
        clock.format.is_like(&self.format) && (has_changed || is_same_second)
    }
}

/// An object with times of the request in it, such as `"meta": {"modified": ..., "schema": 2}`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct NestedStamp {
    clocks: Vec<(Path, Format)>,
    /// What a new entity has: the recorded object, with null for those times.
    #[serde(skip)]
    blank: Json,
}

impl NestedStamp {
    pub(super) fn explain(stored: &Stored<'_>) -> Option<Self> {
        let mut clocks = Vec::new();
        for (path, value) in Path::leaves(stored.value, NESTING) {
            let has_changed = stored.old_value().and_then(|old| path.get(old)) != Some(value);
            if has_changed
                && !path.is_root()
                && let Some(clock) = Clock::parse_near(value, stored.write.now)
            {
                clocks.push((path, clock.format));
            }
        }
        let blank = without_clocks(stored.value, &clocks);
        (!clocks.is_empty()).then_some(Self { clocks, blank })
    }
}

impl Source for NestedStamp {
    fn make(&self, field: &Name, write: &Write<'_>) -> Result<Json, Refusal> {
        let mut object = write.old_value(field).unwrap_or(&self.blank).clone();
        for (path, format) in &self.clocks {
            object = path.put(&object, Some(format.spell(write.now.unwrap_or_default())));
        }
        Ok(object)
    }

    fn admits(&self, stored: &Stored<'_>) -> bool {
        let is_stamped = |path: &Path| {
            path.get(stored.value)
                .is_some_and(|value| Clock::parse_near(value, stored.write.now).is_some())
        };
        let old = stored.old_value().unwrap_or(&self.blank);
        let keeps_the_rest =
            without_clocks(old, &self.clocks) == without_clocks(stored.value, &self.clocks);
        keeps_the_rest && self.clocks.iter().all(|(path, _)| is_stamped(path))
    }
}

fn without_clocks(object: &Json, clocks: &[(Path, Format)]) -> Json {
    clocks.iter().fold(object.clone(), |object, (path, _)| {
        path.put(&object, Some(Json::Null))
    })
}
