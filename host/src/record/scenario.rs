//! What a visit is to do, and the checks of it that need no browser.
//!
//! The doc comments on [`Scenario`] and [`Step`] are the descriptions in the scenario's JSON Schema.
//!
//! Invariant: a scenario has only the names of its secrets, and is serialized without the passwords in its URLs.

use std::collections::BTreeMap;
use std::env;

use afterwire_base::error::{Error, Result};
use afterwire_capture::evidence::NetworkContent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use url::Url;

use super::keyboard::Chord;

/// The most that a scenario file may have.
pub const MAX_FILE_BYTES: u64 = 1 << 20;

/// The limit of a `wait` step.
const LONGEST_WAIT_MS: u64 = 600_000;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    #[serde(default, rename = "$schema", skip_serializing)]
    #[schemars(description = "For editors.")]
    pub _schema: Option<String>,
    /// The first page, over http or https.
    #[serde(serialize_with = "serialize_without_userinfo")]
    pub start_url: String,
    /// Each waits for its element, and then for the network to settle.
    #[serde(default)]
    pub steps: Vec<Step>,
    /// Such as "https://api.example". Requests to others are blocked. By default, the origin of start_url.
    #[serde(default)]
    pub allowed_origins: Option<Vec<String>>,
    /// For each name, the environment variable with its value. Markers take the place of the values.
    #[serde(default)]
    pub secrets: BTreeMap<String, String>,
    #[serde(default)]
    pub network_content: NetworkContent,
}

/// A selector is CSS, and means the first visible element that it matches.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
pub enum Step {
    Goto {
        /// It may be relative to start_url.
        #[serde(serialize_with = "serialize_without_userinfo")]
        url: String,
    },
    Click {
        selector: String,
    },
    /// Replaces a field's text with `value`, or with the secret of that name.
    Fill {
        selector: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        value: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        secret: Option<String>,
    },
    Press {
        /// Such as "Enter", "ArrowDown" or "Control+a".
        key: String,
    },
    Select {
        selector: String,
        /// An option's value, or its label.
        value: String,
    },
    WaitFor {
        selector: String,
    },
    Wait {
        #[schemars(range(max = LONGEST_WAIT_MS))]
        ms: u64,
    },
}

impl Step {
    /// Its action and what that is aimed at, such as ``click `button` ``. Never what it types.
    pub fn describe(&self) -> String {
        match self {
            Self::Goto { url } => format!("goto `{}`", without_userinfo(url)),
            Self::Click { selector } => format!("click `{selector}`"),
            Self::Fill { selector, .. } => format!("fill `{selector}`"),
            Self::Press { key } => format!("press `{key}`"),
            Self::Select { selector, .. } => format!("select `{selector}`"),
            Self::WaitFor { selector } => format!("wait_for `{selector}`"),
            Self::Wait { ms } => format!("wait `{ms}`"),
        }
    }
}

impl Scenario {
    /// Checks `start_url` and each step, and gives the parsed `start_url`.
    pub fn check(&self) -> Result<Url> {
        let start_url = parse_web_url("start_url", None, &self.start_url)?;
        for (index, step) in self.steps.iter().enumerate() {
            self.check_step(step, &format!("steps[{index}]"), &start_url)?;
        }
        Ok(start_url)
    }

    /// Checks the step at `place`, such as `steps[2]`. Only the browser can check a selector.
    fn check_step(&self, step: &Step, place: &str, start_url: &Url) -> Result<()> {
        match step {
            Step::Goto { url } => {
                parse_web_url(&format!("{place}.url"), Some(start_url), url)?;
            }
            Step::Fill { value, secret, .. } => {
                if value.is_some() == secret.is_some() {
                    let reason = "must have either a value or a secret";
                    return Err(Error::argument(place, reason, "Give exactly one."));
                }
                if let Some(name) = secret
                    && !self.secrets.contains_key(name)
                {
                    return Err(Error::argument(
                        &format!("{place}.secret"),
                        "is no name in secrets",
                        "Add it there, with its environment variable.",
                    ));
                }
            }
            Step::Press { key } => {
                if Chord::parse(key).is_none() {
                    return Err(Error::argument(
                        &format!("{place}.key"),
                        "is no key of a US keyboard",
                        "Spell it like Enter, ArrowDown, a or Control+a.",
                    ));
                }
            }
            Step::Wait { ms } => {
                if *ms > LONGEST_WAIT_MS {
                    return Err(Error::argument(
                        &format!("{place}.ms"),
                        format!("is more than {LONGEST_WAIT_MS}"),
                        "Use wait_for, or several waits.",
                    ));
                }
            }
            Step::Click { .. } | Step::Select { .. } | Step::WaitFor { .. } => {}
        }
        Ok(())
    }

    /// The value of each secret by its name, read from the environment. An unset or empty variable is an error.
    pub fn secret_values(&self) -> Result<BTreeMap<&str, String>> {
        let mut values = BTreeMap::new();
        for (name, variable) in &self.secrets {
            let value = env::var(variable).unwrap_or_default();
            if value.is_empty() {
                // The variable is not quoted: the usual mistake is to put the secret itself there.
                return Err(Error::setting(
                    &format!("secrets.{name}"),
                    "names no environment variable that has a value",
                    "Put the secret in an environment variable, and that variable's name there.",
                ));
            }
            values.insert(name.as_str(), value);
        }
        Ok(values)
    }
}

/// Parses an http or https URL, which may be relative to `base`. An error names `place`, and does not quote `text`.
///
/// Any other scheme would reach local files or the browser itself.
pub fn parse_web_url(place: &str, base: Option<&Url>, text: &str) -> Result<Url> {
    match Url::options().base_url(base).parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        _ => Err(Error::argument(
            place,
            "is no http or https URL",
            "Spell it like https://app.example:8443.",
        )),
    }
}

/// Drops the name and password for Basic authentication: `http://me:pass@host/` becomes `http://host/`.
///
/// It works on the text, since the URL may be relative and is otherwise to stay as it was written.
fn without_userinfo(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("//") else {
        return url.to_owned();
    };
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let host_start = authority.rfind('@').map_or(0, |at_sign| at_sign + 1);
    format!("{scheme}//{}", &rest[host_start..])
}

fn serialize_without_userinfo<S: Serializer>(url: &str, serializer: S) -> Result<S::Ok, S::Error> {
    without_userinfo(url).serialize(serializer)
}
