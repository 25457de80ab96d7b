//! Has a real `mitmdump` decode a flow file, for those who want mitmproxy's own word on it.
//!
//! An open flow file goes in, and a scratch file with a line of JSON for each flow comes out, which
//! the core reads. Afterwire never installs mitmdump or searches for it, and runs it only on Linux.

#[cfg(target_os = "linux")]
mod decode;
#[cfg(target_os = "linux")]
mod process;

use std::env;
use std::fs::File;
use std::path::PathBuf;

use afterwire_base::error::{Error, Result};

/// The environment variables that can name the executable. The first that is not empty counts.
const VARIABLES: [&str; 2] = ["AFTERWIRE_MITMDUMP", "REA_MITMDUMP_COMMAND"];

/// Ends the remedy of an error that mitmdump causes.
const USE_BUILT_IN: &str =
    "Or unset AFTERWIRE_MITMDUMP and REA_MITMDUMP_COMMAND to use the built-in reader.";

/// The `mitmdump` that the user configured.
#[derive(Clone)]
pub struct Mitmdump {
    /// An absolute path.
    executable: PathBuf,
}

/// What came of a run. Either half can fail without the other.
pub struct Decoded {
    /// The scratch file with the decoded flows.
    pub reply: Result<File>,
    /// Whether the run's private folder could be removed afterwards.
    pub cleanup: Result<()>,
}

impl Decoded {
    /// A run that failed before there was anything to clean up.
    fn not_started(error: Error) -> Self {
        Self {
            reply: Err(error),
            cleanup: Ok(()),
        }
    }
}

impl Mitmdump {
    /// The one that the environment names, if it names any. A relative path is an error.
    pub fn configured() -> Result<Option<Self>> {
        for variable in VARIABLES {
            let value = env::var_os(variable).unwrap_or_default();
            if value.is_empty() {
                continue;
            }
            let executable = PathBuf::from(value);
            if !executable.is_absolute() {
                let remedy = format!("Give the whole path of mitmdump. {USE_BUILT_IN}");
                return Err(Error::setting(variable, "must be an absolute path", remedy));
            }
            return Ok(Some(Self { executable }));
        }
        Ok(None)
    }

    /// Always fails. The one for Linux is in `decode.rs`.
    #[cfg(not(target_os = "linux"))]
    pub fn decode(&self, _flow_file: &File, _watch: &crate::watch::Watch) -> Decoded {
        use afterwire_base::error::Code;

        let message = format!(
            "{} can be run only on Linux, where its limits can be enforced",
            self.executable.display()
        );
        let remedy = format!("Use Linux. {USE_BUILT_IN}");
        Decoded::not_started(Error::new(Code::UnsupportedTarget, message, remedy))
    }
}
