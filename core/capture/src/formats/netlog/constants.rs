//! The tables at the start of a log. Its numbers differ between releases, and only its names last.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
use serde::Serialize;

use super::event::{KINDS, Kind, integer};

pub(super) struct Constants {
    /// The types of events that are read, by their numbers.
    kinds: BTreeMap<i64, Kind>,
    error_names: BTreeMap<i64, String>,
    pub begin_phase: i64,
    pub end_phase: i64,
    /// What to add to the time of an event to get milliseconds since 1970.
    clock_offset: Option<i64>,
    pub about: About,
}

/// All that is said of the file apart from its records.
#[derive(Serialize)]
pub(super) struct About {
    pub browser: Option<String>,
    pub version: Option<String>,
    pub system: Option<String>,
    /// `HeavilyRedacted`, `Default`, `IncludeSensitive` or `Everything`.
    pub capture_mode: Option<String>,
}

impl Constants {
    pub fn read(constants: Value<'_>) -> Result<Self> {
        let event_types = constants.get("logEventTypes");
        if event_types.members().is_empty() {
            let reason = "the file has `constants`, but not those of a Chrome NetLog";
            let remedy =
                "Record a NetLog at chrome://net-export, and give the file as it was saved.";
            return Err(Error::new(Code::InvalidRequest, reason, remedy)
                .issue("/constants/logEventTypes", "is missing"));
        }
        let kinds = KINDS
            .iter()
            .filter_map(|&(name, kind)| Some((integer(event_types.get(name))?, kind)));
        let errors = constants.get("netError").members().iter();
        let error_names =
            errors.filter_map(|error| Some((integer(error.value)?, error.name.get().into_owned())));

        let phases = constants.get("logEventPhase");
        let client = constants.get("clientInfo");
        let text = |value: Value<'_>| value.text().map(Cow::into_owned);
        Ok(Self {
            kinds: kinds.collect(),
            error_names: error_names.collect(),
            begin_phase: integer(phases.get("PHASE_BEGIN")).unwrap_or(1),
            end_phase: integer(phases.get("PHASE_END")).unwrap_or(2),
            clock_offset: integer(constants.get("timeTickOffset")),
            about: About {
                browser: text(client.get("name")),
                version: text(client.get("version")),
                system: text(client.get("os_type")),
                capture_mode: text(constants.get("logCaptureMode")),
            },
        })
    }

    pub fn kind(&self, number: i64) -> Option<Kind> {
        self.kinds.get(&number).copied()
    }

    /// As in `ERR_NAME_NOT_RESOLVED`.
    pub fn error_name(&self, number: i64) -> String {
        let name = self.error_names.get(&number).cloned();
        name.unwrap_or_else(|| format!("error {number}"))
    }

    /// The time of an event, in microseconds since 1970.
    pub fn wall_time(&self, time: i64) -> Option<i64> {
        time.checked_add(self.clock_offset?)?.checked_mul(1000)
    }
}

impl About {
    pub fn has_mode(&self, mode: &str) -> bool {
        self.capture_mode.as_deref() == Some(mode)
    }
}
