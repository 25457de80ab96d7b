//! Holds a qlog against the profile. Only what facts are made from is checked; the rest is kept as it is.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

use super::event::{Event, Frame, MAX_INTEGER, Read};
use crate::scanning::deviation::{Deviations, Named};
use crate::scanning::losses::{Losses, TRY_LENIENT};
use crate::scanning::{Dialect, Location, Raw, Validation};

const OTHER_PROFILE: Named = Named("qlog:other-profile", "");
const NOT_OBJECT: Named = Named("event:not-object", "must be an object");
const NAME: Named = Named("event.name:not-string", "must be a string");
const TIME: Named = Named("event.time:not-finite", "must be a finite number");
const DATA: Named = Named("event.data:not-object", "must be an object");
const FRAMES: Named = Named("frames:not-array", "must be an array");
const FRAME: Named = Named(
    "frame:malformed",
    "must be an object whose frame_type is a string",
);
const INTEGER: Named = Named(
    "integer:out-of-range",
    "must be an integer from 0 to 2^62 - 1",
);
const END: Named = Named("frame:ends-out-of-range", "must end at or before 2^62 - 1");
const FIN: Named = Named("frame.fin:not-boolean", "must be a boolean");

fn unsupported(pointer: &str, reason: &str) -> Error {
    let message =
        format!("unsupported qlog profile: {reason}; strict validation reads JSON qlog 0.3");
    Error::new(
        Code::UnsupportedTarget,
        message,
        "Use lenient validation (--lenient), which reads other qlogs too.",
    )
    .issue(pointer, reason)
}

/// Judges a file that is a sequence of JSON texts.
pub(super) fn serialization(validation: Validation) -> Result<()> {
    match validation {
        Validation::Strict => Err(unsupported("/qlog_format", "the file is a JSON sequence")),
        Validation::Lenient => Ok(()),
    }
}

/// Checks that each trace had an array of events, given the pointers of those that were found.
pub(super) fn traces(header: Value<'_>, found: &[String], losses: &mut Losses) -> Result<()> {
    let Value::Array(traces) = header.get("traces") else {
        return Err(Error::argument(
            "/traces",
            "is missing or is not an array",
            "Export the qlog again.",
        ));
    };
    let mut found = found.iter().peekable();
    let pointers = (0..traces.len()).map(|index| format!("/traces/{index}/events"));
    pointers
        .filter(|pointer| found.next_if_eq(&pointer).is_none())
        .try_for_each(|pointer| {
            losses.note(
                "trace:no-events",
                Error::argument(&pointer, "is missing or is not an array", TRY_LENIENT),
                "A trace has no records",
            )
        })
}

pub(super) fn header(
    header: Value<'_>,
    is_sequence: bool,
    validation: Validation,
    found: &mut Deviations<Named>,
) -> Result<Dialect> {
    let (pointer, reason) = if !header.get("qlog_version").is_text("0.3") {
        ("/qlog_version", "the version is not 0.3")
    } else if is_sequence || !header.get("qlog_format").is_text("JSON") {
        ("/qlog_format", "the format is not JSON")
    } else {
        return Ok(Dialect::Profile);
    };
    if validation == Validation::Strict {
        return Err(unsupported(pointer, reason));
    }
    found.note(OTHER_PROFILE, || pointer.to_owned());
    Ok(Dialect::Any)
}

pub(super) fn event(raw: &Raw<'_>, dialect: Dialect, found: &mut Deviations<Named>) {
    let mut note = |rule, below: &dyn Fn() -> String| {
        found.note(rule, || match &raw.location {
            Location::JsonPointer { pointer } if matches!(raw.value, Value::Object(_)) => {
                pointer.clone() + &below()
            }
            Location::JsonPointer { pointer } => pointer.clone(),
            _ => format!("/{}{}", raw.ordinal, below()),
        });
    };
    let (event, is_profile) = (
        Event::of(raw.value, raw.event_fields),
        dialect == Dialect::Profile,
    );
    if !matches!(raw.value, Value::Object(_)) && (is_profile || raw.value.items().is_empty()) {
        return note(NOT_OBJECT, &String::new);
    }
    for (rule, member, is_sound) in [
        (
            NAME,
            "/name",
            if is_profile {
                matches!(raw.value.get("name"), Value::Text(_))
            } else {
                event.name.is_some()
            },
        ),
        (
            TIME,
            "/time",
            if is_profile {
                raw.value.get("time").as_f64()
            } else {
                event.time()
            }
            .is_some(),
        ),
        (DATA, "/data", matches!(event.data, Value::Object(_))),
    ] {
        if !is_sound {
            note(rule, &|| member.to_owned());
        }
    }
    if let (true, (Read::Invalid, member)) = (event.declares_loss(), event.packet_number(dialect)) {
        note(INTEGER, &|| format!("/data/{member}"));
    }
    let Some(frames) = event.direction().and(event.data.member("frames")) else {
        return;
    };
    if !matches!(frames, Value::Array(_)) {
        note(FRAMES, &|| "/data/frames".to_owned());
    }
    for (index, &frame) in frames.items().iter().enumerate() {
        frame_faults(frame, dialect, &mut |rule, member| {
            note(rule, &|| format!("/data/frames/{index}{member}"))
        });
    }
}

fn frame_faults(frame: Value<'_>, dialect: Dialect, note: &mut dyn FnMut(Named, &str)) {
    let Frame {
        stream_id,
        offset,
        length,
        fin,
    } = match Frame::of(frame, dialect) {
        Read::Known(Some(frame)) => frame,
        Read::Known(None) | Read::Unknown if matches!(frame, Value::Object(_)) => return,
        _ => return note(FRAME, ""),
    };
    for (member, integer) in [
        ("/stream_id", stream_id),
        ("/offset", offset),
        ("/length", length),
    ] {
        if integer == Read::Invalid {
            note(INTEGER, member);
        }
    }
    if offset
        .known()
        .zip(length.known())
        .is_some_and(|(offset, length)| offset + length > MAX_INTEGER)
    {
        note(END, "");
    }
    if fin == Read::Invalid {
        note(FIN, "/fin");
    }
}
