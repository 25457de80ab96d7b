//! The limits under which an operation runs.

use std::ops::RangeInclusive;
use std::time::Duration;

use afterwire_base::error::{Error, Result};

use crate::engine::Engine;
use crate::plugins::Plugins;

#[derive(Clone)]
pub struct Settings {
    pub engine: Engine,
    pub memory: Memory,
    pub timeout: Option<Duration>,
    pub plugins: Plugins,
}

impl Settings {
    /// The time allowed for work on `bytes` of input: 30 s for each 32 MiB, unless it is set.
    pub fn deadline(&self, bytes: u64) -> Duration {
        let grown =
            || Duration::from_secs(30).mul_f64((bytes as f64 / f64::from(32 << 20)).max(1.0));
        self.timeout.unwrap_or_else(grown)
    }
}

/// The most memory that the wasm engine may have.
#[derive(Clone, Copy)]
pub struct Memory {
    pub mib: u64,
    /// What set it.
    #[cfg_attr(
        not(sandbox),
        expect(dead_code, reason = "the native engine has no memory limit")
    )]
    source: &'static str,
}

impl Memory {
    const DEFAULT: u64 = 192;
    const RANGE: RangeInclusive<u64> = 8..=16384;
    const VARIABLES: [&str; 2] = [
        "AFTERWIRE_MEMORY_MIB",
        "REA_CAPTURE_DECODER_OLD_GENERATION_MIB",
    ];

    /// The limit from the flag, else from the environment. A bad value never falls back to the default.
    pub fn configured(flag: Option<&str>) -> Result<Self> {
        let from_environment =
            |name| Some((name, std::env::var_os(name)?.to_string_lossy().into_owned()));
        let given = flag.map(|text| ("--memory-mib", text.to_owned()));
        let Some((source, text)) =
            given.or_else(|| Self::VARIABLES.into_iter().find_map(from_environment))
        else {
            return Ok(Self {
                mib: Self::DEFAULT,
                source: "default",
            });
        };
        Self::checked(source, text.parse().ok().filter(|_| !text.starts_with('+')))
    }

    /// The limit that `source` gives, which is `None` if that is no number.
    pub fn checked(source: &'static str, mib: Option<u64>) -> Result<Self> {
        within(source, mib, &Self::RANGE, "MiB")
            .map(|mib| Self { mib, source })
            .map_err(|error| {
                error.remedy(format!(
                    "Correct it, or leave it unset for {} MiB.",
                    Self::DEFAULT
                ))
            })
    }

    /// The error for work that needs more.
    #[cfg(sandbox)]
    pub fn exhausted(self) -> Error {
        let (Self { mib, source }, minimum, maximum) =
            (self, *Self::RANGE.start(), *Self::RANGE.end());
        Error::new(
            afterwire_base::error::Code::ResourceConstraint,
            format!("the engine ran out of its {mib} MiB of memory (set by: {source})"),
            format!(
                "Raise --memory-mib (default {}, from {minimum} to {maximum}). Memory follows the largest \
                 record, and every record is read, so trying again as it is does not help.",
                Self::DEFAULT,
            ),
        )
        .fact("setting", "--memory-mib")
        .fact("variables", Self::VARIABLES)
        .fact("source", source)
        .fact("memory_mib", mib)
        .fact("default_mib", Self::DEFAULT)
        .fact("minimum_mib", minimum)
        .fact("maximum_mib", maximum)
    }
}

/// The value of the setting `name`, if it is in range.
pub fn within(
    name: &str,
    value: Option<u64>,
    range: &RangeInclusive<u64>,
    unit: &str,
) -> Result<u64> {
    value.filter(|value| range.contains(value)).ok_or_else(|| {
        let reason = format!(
            "must be a whole number of {unit} from {} to {}",
            range.start(),
            range.end()
        );
        Error::setting(name, reason, "Correct it.")
    })
}
