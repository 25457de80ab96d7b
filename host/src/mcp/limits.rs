//! The limits that an agent may change while the server runs.
//!
//! An [`Update`] goes in and new [`Limits`] come out, so an update never applies in part.
//! The doc comments in its groups are their descriptions in the tool's schema.

use std::time::Duration;

use afterwire_base::error::{Error, Result};
use afterwire_base::limits;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::settings::{MemoryLimit, Settings, out_of_range};

/// What an agent has in place of `--memory-mib`.
pub const MEMORY_SETTING: &str = "capture.decoder_old_generation_mib";

const DEFAULT_RESPONSE_BYTES: u64 = 256 << 10;
const MAX_RESPONSE_BYTES: u64 = limits::INLINE_EVIDENCE_BYTES;
const DEFAULT_RETAINED_BYTES: u64 = 32 << 30;
const MAX_RETAINED_BYTES: u64 = 1 << 40;

/// The limits that are in force.
#[derive(Clone)]
pub struct Limits {
    /// What each job runs with, its memory and its deadline included.
    pub job: Settings,
    /// The largest result that is returned.
    pub response_bytes: u64,
    /// The disk space for retained Evidence.
    pub retained_bytes: u64,
}

/// The arguments of `update_analysis_settings`. What is left out stays as it is.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Update {
    capture: Option<Capture>,
    /// Another name for capture.timeout_ms.
    capture_timeout_ms: Option<u64>,
    mcp: Option<Mcp>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Capture {
    /// The memory of one call, from 8 to 16384. It must hold the largest record.
    decoder_old_generation_mib: Option<u64>,
    /// The deadline of one call. 0 is the default: 30000 for each 32 MiB of input.
    #[serde(alias = "capture_timeout_ms")]
    timeout_ms: Option<u64>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Mcp {
    /// The largest result that is returned.
    response_bytes: Option<u64>,
    /// The disk space for retained Evidence. Past it, what was used longest ago is evicted.
    retained_bytes: Option<u64>,
}

impl Limits {
    /// The default limits of the server, around the settings of its command line.
    pub fn new(job: Settings) -> Self {
        Self {
            job,
            response_bytes: DEFAULT_RESPONSE_BYTES,
            retained_bytes: DEFAULT_RETAINED_BYTES,
        }
    }

    /// A copy of these limits with `update` applied. Fails if any value is out of range.
    pub fn updated(&self, update: Update) -> Result<Self> {
        let capture = update.capture.unwrap_or_default();
        let mcp = update.mcp.unwrap_or_default();
        let mut limits = self.clone();
        if let Some(mib) = capture.decoder_old_generation_mib {
            limits.job.memory = MemoryLimit::new(MEMORY_SETTING, mib)?;
        }
        if let (Some(first), Some(second)) = (capture.timeout_ms, update.capture_timeout_ms)
            && first != second
        {
            let reason = "differs from capture.timeout_ms, which is the same setting";
            return Err(Error::setting(
                "capture_timeout_ms",
                reason,
                "Give one of the two.",
            ));
        }
        match capture.timeout_ms.or(update.capture_timeout_ms) {
            None => {}
            Some(0) => limits.job.timeout = None,
            Some(milliseconds) => limits.job.timeout = Some(Duration::from_millis(milliseconds)),
        }
        if let Some(bytes) = mcp.response_bytes {
            check_size("mcp.response_bytes", bytes, MAX_RESPONSE_BYTES)?;
            limits.response_bytes = bytes;
        }
        if let Some(bytes) = mcp.retained_bytes {
            check_size("mcp.retained_bytes", bytes, MAX_RETAINED_BYTES)?;
            limits.retained_bytes = bytes;
        }
        Ok(limits)
    }

    /// The limits as an agent sees them. A deadline that grows with the input is given at its shortest.
    pub fn to_json(&self) -> Value {
        json!({
            "capture": {
                "decoder_old_generation_mib": self.job.memory.mib,
                "timeout_ms": self.job.deadline(0).as_millis(),
                "timeout_grows_with_input": self.job.timeout.is_none(),
            },
            "mcp": {"response_bytes": self.response_bytes, "retained_bytes": self.retained_bytes},
        })
    }
}

fn check_size(setting: &str, bytes: u64, max_bytes: u64) -> Result<()> {
    let allowed = 1..=max_bytes;
    if allowed.contains(&bytes) {
        Ok(())
    } else {
        Err(out_of_range(setting, &allowed, "bytes"))
    }
}
