//! Finds the secrets that the gate leaves: passwords, tokens and keys, and the repeats of those and of credentials.
//!
//! Records go in. Out come [`Findings`], and each text with a placeholder such as `REDACTED-1` for each secret. That
//! takes two passes, since a value may turn up before the place that shows it to be a secret: a [`Survey`] first learns
//! every value, and then finds or replaces each occurrence.
//!
//! | Module | Job |
//! | --- | --- |
//! | `survey` | The two passes |
//! | `detector` | Searches one text, with the modules of the next three rows |
//! | `assignments`, `names`, `words` | Find a secret by its name |
//! | `shapes`, `issuers`, `personal` | Find a secret by its spelling |
//! | `context` | Finds a secret by what the capture does with it |
//! | `ledger`, `prefilter` | Remember the secrets, and find them again |
//! | `values`, `runs` | Tests and measures of bytes, which those share |
//! | `replacements`, `placeholders`, `claims` | What stands for a secret in a copy |
//! | `findings`, `leftovers` | The reports of what was found, and of what looks random and was not |
//! | `markers`, `spellings` | Apart from all that, take a scenario's declared secrets out of a recording |
//!
//! Invariant: no secret's value leaves this module. What it reports is places and kinds.

mod assignments;
mod claims;
mod context;
mod detector;
mod findings;
mod issuers;
mod ledger;
mod leftovers;
mod markers;
mod names;
mod personal;
mod placeholders;
mod prefilter;
mod replacements;
mod runs;
mod shapes;
mod spellings;
mod survey;
mod values;
mod words;

use core::ops::Range;

use afterwire_base::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::findings::{Finding, Findings};
pub use self::leftovers::{Leftover, Leftovers, Remedy};
pub use self::markers::Markers;
pub use self::names::is_secret_name;
pub use self::placeholders::is_placeholder;
pub use self::survey::Survey;
pub use self::values::{is_distinctive, looks_random};

/// What counts as a secret.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct Options {
    /// Also personal data: names, birth dates, postal, email and IP addresses, and phone, card, account and identity numbers.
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

/// What a secret is. The gravest kinds come first.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// A password, a PIN or a one-time code.
    Password,
    /// A private key: in PEM, in a JSON Web Key, or under a name such as `private_key`.
    PrivateKey,
    /// An API key, a client secret, or the secret part of a webhook's address.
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
    /// A telephone number.
    PhoneNumber,
    /// The international number of a bank account.
    Iban,
    /// A number by which a state knows a person.
    NationalId,
    /// The IP address of a client.
    IpAddress,
    /// A person's name, or a part of it.
    PersonName,
    /// A person's date of birth.
    BirthDate,
    /// A postal address, or a part of it.
    PostalAddress,
    /// The value of one of the [`Options::secret_names`].
    Named,
    /// A value that the caller declared.
    Declared,
}

impl Kind {
    /// Whether it is found only with [`Options::personal`].
    fn is_personal(self) -> bool {
        (Self::Email..=Self::PostalAddress).contains(&self)
    }
}

/// Why something is taken for a secret.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// It stands where transport credentials do.
    Position,
    /// It is spelled like a secret, as a JSON Web Token is.
    Shape,
    /// It has the name of a secret, such as `password`.
    Name,
    /// It is used as a secret, as what is typed into a password field is.
    Context,
    /// The same value is a secret elsewhere in the capture.
    Repeat,
}

/// A stretch of a text that a rule takes for a secret.
struct Suspect<'s> {
    /// Where it is in the text.
    span: Range<usize>,
    /// The secret, without the escapes that it has there.
    value: &'s [u8],
    kind: Kind,
    basis: Basis,
    /// The name that gave it away, if one did.
    name: Option<&'s str>,
}
