//! Checks the objects of a HAR against the schema.
//!
//! A value and its [`Shape`] go in, and each fault is noted as a deviation. A check never stops
//! early and never changes a value. It runs for every member of every entry, so a pointer is only
//! spelled out where there is a fault.

use afterwire_base::prelude::*;
use afterwire_base::tree::pointer::Place;
use afterwire_base::tree::{Member, Value};

use super::fault::{Fault, Rule};
use super::schema::{Kind, MemberSpec, NAME_AND_VALUE, Shape};
use crate::scanning::deviation::Deviations;

/// Notes each way in which `value`, found at `place`, is not an object of that shape. Members that
/// the shape does not name are allowed.
pub(super) fn object(
    shape: &Shape,
    value: Value<'_>,
    place: &Place<'_>,
    deviations: &mut Deviations<Rule>,
) {
    let rule = |member, fault| Rule {
        object: shape.name,
        member,
        fault,
    };
    let Value::Object(members) = value else {
        deviations.note(rule("", Fault::wrong_type(value)), || place.pointer());
        return;
    };

    let mut required_found = 0;
    for member in members {
        let spec = match find_required(shape, member, required_found) {
            Some(spec) => {
                required_found += 1;
                Some(spec)
            }
            None => find_spec(shape.optional, member),
        };
        let Some((name, kind)) = spec else {
            continue;
        };
        // A shortcut for the most common member: any string will do, and it is one.
        if let (Kind::Text, Value::Text(_)) = (kind, member.value) {
            continue;
        }
        let member_place = Place::Member(place, name);
        if let Err(fault) = member_value(kind, member.value, &member_place, deviations) {
            deviations.note(rule(name, fault), || member_place.pointer());
        }
    }

    // The members of an object have distinct names, so the count shows whether any is missing.
    if required_found < shape.required.len() {
        for (name, _) in shape.required {
            if value.member(name).is_none() {
                let pointer = || Place::Member(place, name).pointer();
                deviations.note(rule(name, Fault::Missing), pointer);
            }
        }
    }
}

/// What the shape says about `member`, if it is a required one.
///
/// Most producers keep the order of the specification, so `likely_index` is tried first.
#[inline(always)]
fn find_required(
    shape: &Shape,
    member: &Member<'_>,
    likely_index: usize,
) -> Option<&'static MemberSpec> {
    match shape.required.get(likely_index) {
        Some(spec @ (name, _)) if member.is(name) => Some(spec),
        _ => find_spec(shape.required, member),
    }
}

#[inline(always)]
fn find_spec(specs: &'static [MemberSpec], member: &Member<'_>) -> Option<&'static MemberSpec> {
    specs.iter().find(|(name, _)| member.is(name))
}

/// Checks that a member's value is of that kind.
///
/// A fault of the value itself is returned, since only the caller knows the member's name. Faults
/// in the objects inside the value are noted in `deviations`.
#[inline]
fn member_value(
    kind: &Kind,
    value: Value<'_>,
    place: &Place<'_>,
    deviations: &mut Deviations<Rule>,
) -> Result<(), Fault> {
    match (kind, value) {
        (Kind::Text, Value::Text(_))
        | (Kind::Boolean, Value::Bool(_))
        | (Kind::AnyList, Value::Array(_))
        | (Kind::Nullable(_), Value::Null) => {}
        (Kind::Nullable(inner_kind), _) => member_value(inner_kind, value, place, deviations)?,
        (Kind::Formatted(check_format), Value::Text(text)) => check_format(&text.get())?,
        (Kind::Integer, Value::Number(number)) => {
            if !number.is_integer() {
                return Err(Fault::Fraction);
            }
        }
        (Kind::Duration, Value::Number(number)) => {
            if number.is_negative() {
                let fault = if number.is_minus_one() {
                    Fault::MinusOne
                } else {
                    Fault::Negative
                };
                return Err(fault);
            }
        }
        (Kind::DurationOrMinusOne, Value::Number(number)) => {
            if number.is_negative() && !number.is_minus_one() {
                return Err(Fault::Negative);
            }
        }
        (Kind::Object(shape), Value::Object(_)) => object(shape, value, place, deviations),
        (Kind::List(item_shape), Value::Array(items)) => {
            for (index, &item) in items.iter().enumerate() {
                if !is_valid_name_and_value(item_shape, item) {
                    object(item_shape, item, &Place::Item(place, index), deviations);
                }
            }
        }
        _ => return Err(Fault::wrong_type(value)),
    }
    Ok(())
}

/// Whether `item` is exactly `{"name": "…", "value": "…"}`, and its shape requires no more.
///
/// Most objects in a HAR are such headers, cookies and parameters. This shortcut spares them the
/// full check; `false` only means that they need it.
#[inline(always)]
fn is_valid_name_and_value(shape: &Shape, item: Value<'_>) -> bool {
    let Value::Object([first, second]) = item else {
        return false;
    };
    matches!(first.value, Value::Text(_))
        && matches!(second.value, Value::Text(_))
        && core::ptr::eq(shape.required, NAME_AND_VALUE)
        && first.is("name")
        && second.is("value")
}
