//! The ways in which a HAR can break its schema, with their names in Evidence and their wording.
//!
//! Faults are fine-grained, so that a producer can be excused for an empty server address without
//! being excused for every invalid one. No wording ever quotes a captured value.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

use crate::scanning::deviation;

/// What is wrong with a member.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Fault {
    /// A required member is absent.
    Missing,

    // A value of the wrong type. Each names the type that was found.
    Null,
    IsBoolean,
    IsNumber,
    IsText,
    IsList,
    IsObject,

    // A number that is not allowed.
    Fraction,
    MinusOne,
    Negative,

    // A `log.version` other than 1.2.
    Version11,
    OtherVersion,

    // A date, a URL or an IP address in the wrong form.
    NotDateTime,
    ExpandedYear,
    Unescaped,
    NotUri,
    Empty,
    BracketedIpv6,
    ZonedIpv6,
    NotAddress,

    // Faults that the reader finds outside the schema.
    NotBase64,
    Charset,
    ByteOrderMark,
}

/// How a fault is reported.
struct Wording {
    /// The end of the rule's name in Evidence.
    name: &'static str,
    /// What follows the pointer in a refusal.
    reason: &'static str,
}

impl Fault {
    /// The fault of finding `value` where the schema wants another type.
    pub fn wrong_type(value: Value<'_>) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(_) => Self::IsBoolean,
            Value::Number(_) => Self::IsNumber,
            Value::Array(_) => Self::IsList,
            Value::Object(_) => Self::IsObject,
            Value::Text(_) | Value::Bytes(_) | Value::Encoded(_) | Value::Redacted(_) => {
                Self::IsText
            }
        }
    }

    fn wording(self) -> Wording {
        let (name, reason) = match self {
            Self::Missing => ("missing", "is missing"),
            Self::Null => ("null", "must not be null"),
            Self::IsBoolean => ("is-boolean", "must not be a boolean"),
            Self::IsNumber => ("is-number", "must not be a number"),
            Self::IsText => ("is-string", "must not be a string"),
            Self::IsList => ("is-array", "must not be an array"),
            Self::IsObject => ("is-object", "must not be an object"),
            Self::Fraction => ("fraction", "must be an integer"),
            Self::MinusOne => ("minus-one", "must not be -1"),
            Self::Negative => ("negative", "must not be negative"),
            Self::Version11 => ("1.1", "must be 1.2, not 1.1"),
            Self::OtherVersion => ("unsupported", "must be 1.2"),
            Self::NotDateTime => ("not-date-time", "must be an ISO 8601 date and time"),
            Self::ExpandedYear => ("expanded-year", "must have a year of four digits"),
            Self::Unescaped => ("unescaped", "has characters that a URL must escape"),
            Self::NotUri => ("not-uri", "must be an absolute URL"),
            Self::Empty => ("empty", "must not be empty"),
            Self::BracketedIpv6 => ("bracketed-ipv6", "must be an IP address without brackets"),
            Self::ZonedIpv6 => ("zoned-ipv6", "must be an IP address without a zone"),
            Self::NotAddress => ("not-address", "must be an IP address"),
            Self::NotBase64 => (
                "not-base64",
                "is declared base64 but is not canonical base64",
            ),
            Self::Charset => (
                "charset",
                "names a character set, and not an encoding such as base64",
            ),
            Self::ByteOrderMark => ("byte-order-mark", "starts with a byte order mark"),
        };
        Wording { name, reason }
    }
}

/// One fault in one member of one kind of object.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Rule {
    pub fault: Fault,
    /// The kind of object, as in `timings`.
    pub object: &'static str,
    /// The member's name, as in `send`. Empty if the object itself is at fault.
    pub member: &'static str,
}

impl deviation::Rule for Rule {
    /// As in `timings.send:minus-one` or, without a member, `header:is-string`.
    fn name(self) -> String {
        let dot = if self.member.is_empty() { "" } else { "." };
        let fault = self.fault.wording().name;
        format!("{}{dot}{}:{fault}", self.object, self.member)
    }

    fn reason(self) -> String {
        self.fault.wording().reason.to_owned()
    }
}
