//! Has a real `mitmdump` decode a flow file, for those who want mitmproxy's own word on it.

#[cfg(target_os = "linux")]
mod decode;
#[cfg(target_os = "linux")]
mod process;

use std::path::PathBuf;

use afterwire_base::error::{Error, Result};

const VARIABLES: [&str; 2] = ["AFTERWIRE_MITMDUMP", "REA_MITMDUMP_COMMAND"];
const USE_BUILT_IN: &str =
    "Or unset AFTERWIRE_MITMDUMP and REA_MITMDUMP_COMMAND to use the built-in reader.";

/// The executable that the user configured. Afterwire never installs or searches for one.
#[derive(Clone)]
pub struct Mitmdump(PathBuf);

/// What a run gave, and whether its private folder could be removed afterwards.
pub struct Decoded {
    pub reply: Result<std::fs::File>,
    pub cleanup: Result<()>,
}

impl Mitmdump {
    pub fn configured() -> Result<Option<Self>> {
        let set = |name| {
            Some((
                name,
                PathBuf::from(std::env::var_os(name).filter(|value| !value.is_empty())?),
            ))
        };
        match VARIABLES.into_iter().find_map(set) {
            Some((name, path)) if !path.is_absolute() => {
                let remedy = format!("Give the whole path of mitmdump. {USE_BUILT_IN}");
                Err(Error::setting(name, "must be an absolute path", remedy))
            }
            found => Ok(found.map(|(_, path)| Self(path))),
        }
    }

    #[cfg(not(target_os = "linux"))]
    pub fn decode(&self, _: &std::fs::File, _: &crate::watch::Watch) -> Decoded {
        let message = format!(
            "{} can be run only on Linux, where its limits can be enforced",
            self.0.display()
        );
        Decoded {
            reply: Err(Error::new(
                afterwire_base::error::Code::UnsupportedTarget,
                message,
                format!("Use Linux. {USE_BUILT_IN}"),
            )),
            cleanup: Ok(()),
        }
    }
}
