//! Holds a value against the schema, and names each fault exactly enough for a profile to excuse it alone.

use afterwire_base::prelude::*;
use afterwire_base::tree::pointer::Place;
use afterwire_base::tree::{Member, Value};

use super::schema::{Kind, PAIR, Shape};
use crate::scanning::deviation;
use crate::scanning::deviation::Deviations;

/// What is wrong with a member.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Fault {
    Missing,
    Null,
    /// A value of another type than the one wanted. These say which was found.
    IsBoolean,
    IsNumber,
    IsText,
    IsList,
    IsObject,
    Fraction,
    MinusOne,
    Negative,
    Version11,
    OtherVersion,
    NotDateTime,
    Unescaped,
    NotUri,
    Empty,
    BracketedIpv6,
    ZonedIpv6,
    NotAddress,
    NotBase64,
    ByteOrderMark,
}

impl Fault {
    /// The name in Evidence, and the words for a message.
    fn wording(self) -> (&'static str, &'static str) {
        match self {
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
            Self::ByteOrderMark => ("byte-order-mark", "starts with a byte order mark"),
        }
    }

    fn wrong_type(value: Value<'_>) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(_) => Self::IsBoolean,
            Value::Number(_) => Self::IsNumber,
            Value::Array(_) => Self::IsList,
            Value::Object(_) => Self::IsObject,
            _ => Self::IsText,
        }
    }
}

/// A fault in one member of one kind of object or, if `member` is empty, in the object itself.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Rule {
    pub fault: Fault,
    pub object: &'static str,
    pub member: &'static str,
}

impl deviation::Rule for Rule {
    fn name(self) -> String {
        let dot = if self.member.is_empty() { "" } else { "." };
        format!(
            "{}{dot}{}:{}",
            self.object,
            self.member,
            self.fault.wording().0
        )
    }

    fn reason(self) -> String {
        self.fault.wording().1.to_owned()
    }
}

pub(super) fn object(
    shape: &Shape,
    value: Value<'_>,
    place: &Place<'_>,
    found: &mut Deviations<Rule>,
) {
    let rule = |member, fault| Rule {
        object: shape.name,
        member,
        fault,
    };
    let Value::Object(members) = value else {
        return found.note(rule("", Fault::wrong_type(value)), || place.pointer());
    };
    let mut required = 0;
    for member in members {
        let is_named = |(name, _): &&(&str, Kind)| member.is(name);
        // Most producers keep the order of the specification.
        let next = shape.required.get(required).filter(is_named);
        let known = next
            .or_else(|| shape.required.iter().find(is_named))
            .inspect(|_| required += 1);
        let Some((name, kind)) = known.or_else(|| shape.optional.iter().find(is_named)) else {
            continue;
        };
        if let (Kind::Text, Value::Text(_)) = (kind, member.value) {
            continue;
        }
        let place = Place::Member(place, name);
        if let Err(fault) = check(kind, member.value, &place, found) {
            found.note(rule(name, fault), || place.pointer());
        }
    }
    if required < shape.required.len() {
        for (name, _) in shape
            .required
            .iter()
            .filter(|(name, _)| value.member(name).is_none())
        {
            found.note(rule(name, Fault::Missing), || {
                Place::Member(place, name).pointer()
            });
        }
    }
}

/// Gives the value's own fault, and notes those of the objects in it.
#[inline]
fn check(
    kind: &Kind,
    value: Value<'_>,
    place: &Place<'_>,
    found: &mut Deviations<Rule>,
) -> Result<(), Fault> {
    match (kind, value) {
        (Kind::Text, Value::Text(_))
        | (Kind::Boolean, Value::Bool(_))
        | (Kind::AnyList, Value::Array(_))
        | (Kind::Nullable(_), Value::Null) => {}
        (Kind::Nullable(kind), _) => check(kind, value, place, found)?,
        (Kind::Formatted(accept), Value::Text(text)) => accept(&text.get())?,
        (Kind::Integer, Value::Number(number)) if !number.is_integer() => {
            return Err(Fault::Fraction);
        }
        (Kind::Duration, Value::Number(number)) if number.is_negative() => {
            return Err(if number.is_minus_one() {
                Fault::MinusOne
            } else {
                Fault::Negative
            });
        }
        (Kind::DurationOrMinusOne, Value::Number(number))
            if number.is_negative() && !number.is_minus_one() =>
        {
            return Err(Fault::Negative);
        }
        (Kind::Integer | Kind::Duration | Kind::DurationOrMinusOne, Value::Number(_)) => {}
        (Kind::Object(shape), Value::Object(_)) => object(shape, value, place, found),
        (Kind::List(shape), Value::Array(items)) => {
            for (index, &item) in items
                .iter()
                .enumerate()
                .filter(|&(_, &item)| !is_sound_pair(shape, item))
            {
                object(shape, item, &Place::Item(place, index), found);
            }
        }
        _ => return Err(Fault::wrong_type(value)),
    }
    Ok(())
}

/// Most objects in a HAR are headers, cookies and parameters of just two strings. This spares them the tables.
#[inline(always)]
fn is_sound_pair(shape: &Shape, item: Value<'_>) -> bool {
    let Value::Object(
        [
            name @ Member {
                value: Value::Text(_),
                ..
            },
            value @ Member {
                value: Value::Text(_),
                ..
            },
        ],
    ) = item
    else {
        return false;
    };
    core::ptr::eq(shape.required, PAIR) && name.is("name") && value.is("value")
}
