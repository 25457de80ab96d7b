//! The limits that an agent may change while the server runs.

use std::time::Duration;

use afterwire_base::error::Result;
use afterwire_base::limits;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::settings::{Memory, Settings, within};

#[derive(Clone)]
pub struct Limits {
    pub job: Settings,
    pub response_bytes: u64,
    pub retained_bytes: u64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Update {
    capture: Option<Capture>,
    mcp: Option<Mcp>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Capture {
    /// The memory of one call, from 8 to 16384. It must hold the largest record.
    decoder_old_generation_mib: Option<u64>,
    /// The deadline of one call. 0 is the default: 30000 for each 32 MiB of input.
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
    pub fn new(job: Settings) -> Self {
        Self {
            job,
            response_bytes: 256 << 10,
            retained_bytes: 32 << 30,
        }
    }

    /// These limits with all of `update`, or with none of it.
    pub fn updated(&self, Update { capture, mcp }: Update) -> Result<Self> {
        let Capture {
            decoder_old_generation_mib: mib,
            timeout_ms,
        } = capture.unwrap_or_default();
        let Mcp {
            response_bytes,
            retained_bytes,
        } = mcp.unwrap_or_default();
        let given = |name, value: Option<u64>, most| {
            value
                .map(|_| within(name, value, &(1..=most), "bytes"))
                .transpose()
        };
        let memory = mib
            .map(|_| Memory::checked("capture.decoder_old_generation_mib", mib))
            .transpose()?;
        Ok(Self {
            job: Settings {
                plugins: self.job.plugins.clone(),
                memory: memory.unwrap_or(self.job.memory),
                timeout: timeout_ms.map_or(self.job.timeout, |own| {
                    (own > 0).then(|| Duration::from_millis(own))
                }),
                ..self.job
            },
            response_bytes: given(
                "mcp.response_bytes",
                response_bytes,
                limits::INLINE_EVIDENCE_BYTES,
            )?
            .unwrap_or(self.response_bytes),
            retained_bytes: given("mcp.retained_bytes", retained_bytes, 1 << 40)?
                .unwrap_or(self.retained_bytes),
        })
    }

    pub fn in_force(&self) -> Value {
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
