//! What a visit is to do. These doc comments are the descriptions in its JSON Schema.

use std::collections::BTreeMap;

use afterwire_core::evidence::NetworkContent;
use afterwire_core::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use url::Url;

use super::steps::Chord;

pub const FILE_BYTES: u64 = 1 << 20;
const LONGEST_WAIT_MS: u64 = 600_000;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    #[serde(default, rename = "$schema", skip_serializing)]
    #[schemars(description = "For editors.")]
    pub _schema: Option<String>,
    /// The first page, over http or https.
    #[serde(serialize_with = "public")]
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
        #[serde(serialize_with = "public")]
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
    /// Its action, and what that is aimed at. Never what it types.
    pub fn describe(&self) -> (&'static str, String) {
        match self {
            Self::Goto { url } => ("goto", without_userinfo(url)),
            Self::Click { selector } => ("click", selector.clone()),
            Self::Fill { selector, .. } => ("fill", selector.clone()),
            Self::Press { key } => ("press", key.clone()),
            Self::Select { selector, .. } => ("select", selector.clone()),
            Self::WaitFor { selector } => ("wait_for", selector.clone()),
            Self::Wait { ms } => ("wait", ms.to_string()),
        }
    }
}

impl Scenario {
    /// Checks all that needs no browser, and gives the start.
    pub fn check(&self) -> Result<Url> {
        let start = web_address("start_url", None, &self.start_url)?;
        for (index, step) in self.steps.iter().enumerate() {
            let place = |member: &str| format!("steps[{index}]{member}");
            let refuse =
                |member, reason: &str, remedy| Err(Error::argument(&place(member), reason, remedy));
            match step {
                Step::Goto { url } => web_address(&place(".url"), Some(&start), url).map(drop),
                Step::Fill { value, secret, .. } if value.is_some() == secret.is_some() => refuse(
                    "",
                    "must have either a value or a secret",
                    "Give exactly one.",
                ),
                Step::Fill {
                    secret: Some(name), ..
                } if !self.secrets.contains_key(name) => refuse(
                    ".secret",
                    "is no name in secrets",
                    "Add it there, with its environment variable.",
                ),
                Step::Press { key } if Chord::parse(key).is_none() => refuse(
                    ".key",
                    "is no key of a US keyboard",
                    "Spell it like Enter, ArrowDown, a or Control+a.",
                ),
                Step::Wait { ms } if *ms > LONGEST_WAIT_MS => refuse(
                    ".ms",
                    &format!("is more than {LONGEST_WAIT_MS}"),
                    "Use wait_for, or several waits.",
                ),
                _ => Ok(()),
            }?;
        }
        Ok(start)
    }

    pub fn secret_values(&self) -> Result<BTreeMap<&str, String>> {
        let values = self.secrets.iter().map(|(name, variable)| {
            // Not quoted: the usual mistake is to put the secret itself there.
            let (place, reason) = (
                format!("secrets.{name}"),
                "names no environment variable that has a value",
            );
            let remedy =
                "Put the secret in an environment variable, and that variable's name there.";
            let value = std::env::var(variable).ok().filter(|own| !own.is_empty());
            Ok((
                &**name,
                value.ok_or_else(|| Error::setting(&place, reason, remedy))?,
            ))
        });
        values.collect()
    }
}

/// A URL is the one way to give a name and a password for Basic authentication.
fn without_userinfo(text: &str) -> String {
    let Some((scheme, rest)) = text.split_once("//") else {
        return text.to_owned();
    };
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    format!(
        "{scheme}//{}",
        &rest[authority.rfind('@').map_or(0, |at| at + 1)..]
    )
}

fn public<S: Serializer>(url: &str, serializer: S) -> Result<S::Ok, S::Error> {
    without_userinfo(url).serialize(serializer)
}

/// Any other scheme would reach local files or the browser itself.
pub fn web_address(place: &str, base: Option<&Url>, text: &str) -> Result<Url> {
    let url = Url::options()
        .base_url(base)
        .parse(text)
        .ok()
        .filter(|own| matches!(own.scheme(), "http" | "https"));
    url.ok_or_else(|| {
        Error::argument(
            place,
            "is no http or https URL",
            "Spell it like https://app.example:8443.",
        )
    })
}
