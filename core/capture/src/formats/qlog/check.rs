//! Checks the events of a qlog.
//!
//! A raw event goes in, and each fault is noted as a deviation. Only what the facts about streams
//! and losses are made from is checked. The rest of an event may be anything, and nothing is changed.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

use super::event::Event;
use super::frame::StreamFrame;
use super::member::{MAX_QUIC_INTEGER, Reading};
use crate::scanning::deviation::{Deviations, FixedRule};
use crate::scanning::{Dialect, Location, RawRecord};

const EVENT_NOT_OBJECT: FixedRule = FixedRule::new("event:not-object", "must be an object");
const NAME_NOT_STRING: FixedRule = FixedRule::new("event.name:not-string", "must be a string");
const TIME_NOT_FINITE: FixedRule =
    FixedRule::new("event.time:not-finite", "must be a finite number");
const DATA_NOT_OBJECT: FixedRule = FixedRule::new("event.data:not-object", "must be an object");
const FRAMES_NOT_ARRAY: FixedRule = FixedRule::new("frames:not-array", "must be an array");
const FRAME_MALFORMED: FixedRule = FixedRule::new(
    "frame:malformed",
    "must be an object whose frame_type is a string",
);
const INTEGER_OUT_OF_RANGE: FixedRule = FixedRule::new(
    "integer:out-of-range",
    "must be an integer from 0 to 2^62 - 1",
);
const FRAME_ENDS_OUT_OF_RANGE: FixedRule =
    FixedRule::new("frame:ends-out-of-range", "must end at or before 2^62 - 1");
const FIN_NOT_BOOLEAN: FixedRule = FixedRule::new("frame.fin:not-boolean", "must be a boolean");

/// Notes each fault of the event in `record`.
pub(super) fn event(
    record: &RawRecord<'_>,
    dialect: Dialect,
    deviations: &mut Deviations<FixedRule>,
) {
    let mut checker = EventChecker {
        record,
        dialect,
        deviations,
    };
    if !checker.has_form_of_event() {
        checker.note(EVENT_NOT_OBJECT, &String::new);
        return;
    }

    let event = Event::from_record(record.value, record.event_fields);
    checker.check_name_time_and_data(&event);
    if event.declares_loss() {
        checker.check_packet_number(&event);
    }
    let is_packet_event = event.direction().is_some();
    if is_packet_event && let Some(frames) = event.data.member("frames") {
        checker.check_frames(frames);
    }
}

/// Checks the parts of one event.
struct EventChecker<'c, 'a> {
    record: &'c RawRecord<'a>,
    dialect: Dialect,
    deviations: &'c mut Deviations<FixedRule>,
}

impl EventChecker<'_, '_> {
    /// An event is an object. Outside the profile it may also be an array that is not empty.
    fn has_form_of_event(&self) -> bool {
        match self.record.value {
            Value::Object(_) => true,
            Value::Array(items) => self.dialect == Dialect::Any && !items.is_empty(),
            _ => false,
        }
    }

    fn check_name_time_and_data(&mut self, event: &Event<'_>) {
        // The profile needs members of exactly these names and types. Elsewhere, any of the
        // spellings that `Event` understands will do.
        let has_name = match self.dialect {
            Dialect::Aioquic => matches!(self.record.value.get("name"), Value::Text(_)),
            Dialect::Any => event.name.is_some(),
        };
        let has_time = match self.dialect {
            Dialect::Aioquic => self.record.value.get("time").as_f64().is_some(),
            Dialect::Any => event.time().is_some(),
        };
        if !has_name {
            self.note(NAME_NOT_STRING, &|| "/name".to_owned());
        }
        if !has_time {
            self.note(TIME_NOT_FINITE, &|| "/time".to_owned());
        }
        if !matches!(event.data, Value::Object(_)) {
            self.note(DATA_NOT_OBJECT, &|| "/data".to_owned());
        }
    }

    fn check_packet_number(&mut self, event: &Event<'_>) {
        let (number, path_in_data) = event.packet_number(self.dialect);
        if number == Reading::Invalid {
            self.note(INTEGER_OUT_OF_RANGE, &|| format!("/data/{path_in_data}"));
        }
    }

    /// Checks `data.frames` of a packet that was sent or received.
    fn check_frames(&mut self, frames: Value<'_>) {
        let Value::Array(frames) = frames else {
            self.note(FRAMES_NOT_ARRAY, &|| "/data/frames".to_owned());
            return;
        };
        for (index, &frame) in frames.iter().enumerate() {
            if !matches!(frame, Value::Object(_)) {
                self.note_in_frame(FRAME_MALFORMED, index, "");
                continue;
            }
            match StreamFrame::parse(frame, self.dialect) {
                Reading::Known(Some(stream_frame)) => self.check_stream_frame(&stream_frame, index),
                // A frame of another type, or one that does not give its type.
                Reading::Known(None) | Reading::Unknown => {}
                Reading::Invalid => self.note_in_frame(FRAME_MALFORMED, index, ""),
            }
        }
    }

    /// Checks the STREAM frame at `index` of its packet. A member that is left out is no fault.
    fn check_stream_frame(&mut self, frame: &StreamFrame, index: usize) {
        let integers = [
            ("/stream_id", frame.stream_id),
            ("/offset", frame.offset),
            ("/length", frame.length),
        ];
        for (path, integer) in integers {
            if integer == Reading::Invalid {
                self.note_in_frame(INTEGER_OUT_OF_RANGE, index, path);
            }
        }
        if let (Reading::Known(offset), Reading::Known(length)) = (frame.offset, frame.length)
            && offset + length > MAX_QUIC_INTEGER
        {
            self.note_in_frame(FRAME_ENDS_OUT_OF_RANGE, index, "");
        }
        if frame.fin == Reading::Invalid {
            self.note_in_frame(FIN_NOT_BOOLEAN, index, "/fin");
        }
    }

    /// Notes a breach of `rule` at `path`, such as `/fin`, in the frame at `index`.
    fn note_in_frame(&mut self, rule: FixedRule, index: usize, path: &str) {
        self.note(rule, &|| format!("/data/frames/{index}{path}"));
    }

    /// Notes a breach of `rule` at a path in the event, such as `/data`. The path is only spelled
    /// out if the pointer is listed.
    fn note(&mut self, rule: FixedRule, path: &dyn Fn() -> String) {
        self.deviations.note(rule, || pointer_to(self.record, path));
    }
}

/// The pointer to a path in the event of `record`, as in `/traces/0/events/7/data`.
fn pointer_to(record: &RawRecord<'_>, path: &dyn Fn() -> String) -> String {
    let Location::JsonPointer { pointer } = &record.location else {
        // An event of a sequence is in no document, so its ordinal stands in: `/7/data`.
        return format!("/{}{}", record.ordinal, path());
    };
    match record.value {
        Value::Object(_) => pointer.clone() + &path(),
        // An array event has no members for the path to name.
        _ => pointer.clone(),
    }
}
