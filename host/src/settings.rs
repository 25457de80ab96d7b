//! The engine, the limits and the plugins with which an operation runs.
//!
//! They come from flags, from the environment or from an MCP client. A bad value is an error, and
//! never falls back to the default.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use afterwire_base::error::{Error, Result};

use crate::plugins::Plugins;

/// The default deadline allows this long for each [`BYTES_PER_BASE_DEADLINE`] of input, and never less.
const BASE_DEADLINE: Duration = Duration::from_secs(30);
const BYTES_PER_BASE_DEADLINE: u64 = 32 << 20;

const MEMORY_FLAG: &str = "--memory-mib";

/// What an operation runs with, whatever its request.
#[derive(Clone)]
pub struct Settings {
    pub engine: Engine,
    pub memory: MemoryLimit,
    /// A deadline that was set, which does not grow with the input.
    pub timeout: Option<Duration>,
    pub plugins: Plugins,
    /// The secrets of TLS, for every packet capture that is read.
    pub key_log: Option<PathBuf>,
}

impl Settings {
    /// The time allowed for work on an input of this size: 30 s for each 32 MiB, unless a timeout is set.
    pub fn deadline(&self, input_bytes: u64) -> Duration {
        if let Some(timeout) = self.timeout {
            return timeout;
        }
        let factor = input_bytes as f64 / BYTES_PER_BASE_DEADLINE as f64;
        BASE_DEADLINE.mul_f64(factor.max(1.0))
    }
}

/// Where the core runs. The variants' comments are the help of `--engine`.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Engine {
    /// In a sandbox, under the memory limit
    Wasm,
    /// In this process, with no sandbox and no memory limit
    Native,
}

impl Engine {
    /// The default of `--engine`: the sandbox, if this build has one.
    pub const DEFAULT: &str = if cfg!(sandbox) { "wasm" } else { "native" };
}

/// The most memory that the wasm engine may have.
#[derive(Clone, Copy)]
pub struct MemoryLimit {
    pub mib: u64,
    /// The name of the flag, variable or setting that gave the limit, or `default`.
    #[cfg_attr(
        not(sandbox),
        expect(dead_code, reason = "the native engine has no memory limit")
    )]
    source: &'static str,
}

impl MemoryLimit {
    const DEFAULT_MIB: u64 = 192;
    const ALLOWED_MIB: RangeInclusive<u64> = 8..=16384;
    /// The first of these that is set counts.
    const VARIABLES: [&str; 2] = [
        "AFTERWIRE_MEMORY_MIB",
        "REA_CAPTURE_DECODER_OLD_GENERATION_MIB",
    ];

    /// The limit from the value of `--memory-mib`, else from the environment, else the default.
    pub fn from_flag_or_environment(flag_value: Option<&str>) -> Result<Self> {
        if let Some(text) = flag_value {
            return Self::parse(MEMORY_FLAG, text);
        }
        for variable in Self::VARIABLES {
            if let Some(text) = std::env::var_os(variable) {
                return Self::parse(variable, &text.to_string_lossy());
            }
        }
        Ok(Self {
            mib: Self::DEFAULT_MIB,
            source: "default",
        })
    }

    /// The limit that the setting called `source` gives. Fails if it is out of range.
    pub fn new(source: &'static str, mib: u64) -> Result<Self> {
        if Self::ALLOWED_MIB.contains(&mib) {
            Ok(Self { mib, source })
        } else {
            Err(Self::invalid(source))
        }
    }

    /// Takes digits only, where Rust's own parser would also take `+64`.
    fn parse(source: &'static str, text: &str) -> Result<Self> {
        match text.parse() {
            Ok(mib) if !text.starts_with('+') => Self::new(source, mib),
            _ => Err(Self::invalid(source)),
        }
    }

    fn invalid(source: &str) -> Error {
        let default = Self::DEFAULT_MIB;
        let remedy = format!("Correct it, or leave it unset for {default} MiB.");
        out_of_range(source, &Self::ALLOWED_MIB, "MiB").remedy(remedy)
    }

    /// The error for work that needs more than this limit.
    #[cfg(sandbox)]
    pub fn exhausted_error(self) -> Error {
        let Self { mib, source } = self;
        let default = Self::DEFAULT_MIB;
        let minimum = *Self::ALLOWED_MIB.start();
        let maximum = *Self::ALLOWED_MIB.end();
        let remedy = if mib < afterwire_base::limits::WASM_MEMORY_MIB {
            format!(
                "Raise --memory-mib (default {default}, from {minimum} to {maximum}), or use --engine native."
            )
        } else {
            "The wasm engine can address no more, so use --engine native.".to_owned()
        };
        Error::new(
            afterwire_base::error::Code::ResourceConstraint,
            format!("the engine ran out of its {mib} MiB of memory (set by: {source})"),
            format!(
                "{remedy} Memory follows the largest record, and every record is read, so trying again as it \
                 is does not help."
            ),
        )
        .fact("setting", MEMORY_FLAG)
        .fact("variables", Self::VARIABLES)
        .fact("source", source)
        .fact("memory_mib", mib)
        .fact("default_mib", default)
        .fact("minimum_mib", minimum)
        .fact("maximum_mib", maximum)
    }
}

/// The error for a setting whose value is not a whole number in the `allowed` range.
pub fn out_of_range(setting: &str, allowed: &RangeInclusive<u64>, unit: &str) -> Error {
    let minimum = allowed.start();
    let maximum = allowed.end();
    let reason = format!("must be a whole number of {unit} from {minimum} to {maximum}");
    Error::setting(setting, reason, "Correct it.")
}
