//! Finds the secrets that the gate leaves: passwords, tokens and keys, and the repeats of any of those or of a
//! credential.
//!
//! It takes two passes, since a value may turn up before the place that shows it to be secret. A [`Survey`] first
//! learns every value, and then finds or replaces each occurrence.
//!
//! Invariant: no value leaves this module. What it reports is places and kinds.

mod assignments;
mod findings;
mod ledger;
mod markers;
mod names;
mod placeholders;
mod shapes;
mod survey;

use core::ops::Range;

use afterwire_base::prelude::*;
pub use findings::{Finding, Findings};
pub use markers::Markers;
pub use placeholders::is_placeholder;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use survey::Survey;

/// What counts as a secret.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct Options {
    /// Also email addresses and card numbers.
    #[cfg_attr(feature = "cli", arg(long))]
    pub personal: bool,
    /// Further names of headers, parameters and members whose values are secret.
    #[cfg_attr(
        feature = "cli",
        arg(
            long = "secret-name",
            value_name = "NAME",
            help = "Take the values of this header, parameter or member for secrets"
        )
    )]
    pub secret_names: Vec<String>,
    /// Names, of cookies too, that are no reason to take a value for secret.
    #[cfg_attr(
        feature = "cli",
        arg(
            long = "keep",
            value_name = "NAME",
            help = "Do not take those of this one, or of this cookie, for secrets"
        )
    )]
    pub keep_names: Vec<String>,
}

/// What a secret is.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// Or a PIN, or a one-time code.
    Password,
    /// In PEM, or under such a name.
    PrivateKey,
    /// Or a client secret, or a webhook's address.
    ApiKey,
    /// A SAML message, or an assertion in one.
    SamlAssertion,
    /// A JSON Web Token.
    Jwt,
    /// An authorization code, a verifier or a ticket.
    OauthCode,
    /// Any other token.
    Token,
    /// A session's id.
    Session,
    /// What signs a URL or a request.
    Signature,
    /// The value of an `Authorization` header.
    Authorization,
    /// The password in a URL.
    Userinfo,
    /// A cookie's value.
    Cookie,
    /// Any other transport credential.
    Credential,
    /// An email address.
    Email,
    /// The number of a payment card.
    CardNumber,
    /// The value of one of the [`Options::secret_names`].
    Named,
    /// A value that the caller declared.
    Declared,
}

/// Why something is taken for a secret.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// It stands where transport credentials do.
    Position,
    /// It is spelled like one.
    Shape,
    /// It is named like one.
    Name,
    /// It is a secret elsewhere.
    Repeat,
}

/// A stretch of some text that is taken for a secret.
struct Suspect<'s> {
    span: Range<usize>,
    /// Without the escapes that its place called for.
    value: &'s [u8],
    kind: Kind,
    basis: Basis,
    name: Option<&'s str>,
}

/// Whether a value of that name is a secret, if it looks like one.
pub(crate) fn is_secret_name(name: &str) -> bool {
    names::Names::new(&[], &[])
        .kind(name, false)
        .is_some_and(|(_, needs)| needs != names::Needs::Context)
}
