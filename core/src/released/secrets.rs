//! The released findings of secrets. Users match on [`Kind`] and [`Basis`], so no variant is added
//! here: a newer one is read as the nearest of these.

use afterwire_analysis::search::{Encoding, Place};
use afterwire_base::prelude::*;
use afterwire_capture::exchange::Side;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The secrets of a capture.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Findings {
    /// The findings, with the gravest kinds first.
    pub items: Vec<Finding>,
    /// How many different values there are. A credential that Evidence has excluded is not counted.
    pub values: usize,
}

/// Secrets of one kind in one sort of place.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// What kind of secret they are.
    pub kind: Kind,
    /// Why they are taken for secrets.
    pub basis: Basis,
    /// Whether they are in requests or in responses. A producer's own notes have no side.
    pub side: Option<Side>,
    /// The part of the exchange that they are in.
    pub place: Place,
    /// The header, cookie, parameter or member that they are the values of.
    pub name: Option<String>,
    /// The encodings that they are inside, outermost first.
    pub encodings: Vec<Encoding>,
    /// Where the first is in its record, as a JSON Pointer.
    pub pointer: String,
    /// How many different values there are.
    pub values: usize,
    /// How many records have one.
    pub records: u64,
    /// The ordinals of the first few of those records. The file's own members around the records are in none.
    pub record_ordinals: Vec<u64>,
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
    /// The value of one of the `secret_names`, or personal data that has no variant here.
    #[serde(
        alias = "phone-number",
        alias = "iban",
        alias = "national-id",
        alias = "ip-address",
        alias = "person-name",
        alias = "birth-date",
        alias = "postal-address"
    )]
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
    /// It is spelled like a secret, as a JSON Web Token is.
    Shape,
    /// It has the name of a secret, such as `password`, or is used as one.
    #[serde(alias = "context")]
    Name,
    /// The same value is a secret elsewhere in the capture.
    Repeat,
}
