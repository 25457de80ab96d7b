//! The protobuf facts of one record: flat lists of its bodies, their frames, and those frames' fields.

use afterwire_base::json;
use afterwire_base::limits::{self, Budget};
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value, object};

use super::schema::MessageType;
use super::{NO_METHOD, Reading, admission, fields};
use crate::exchange::{Body, Exchange};
use crate::layers::grpc::{self, Frame};
use crate::layers::{Framing, Problem, field_lines};
use crate::redaction::{Declared, Record};

/// What a fact is taken to cost, before its strings and lists.
pub(super) const FACT_BYTES: usize = 448;

#[derive(Default)]
pub struct Facts<'a> {
    pub bodies: Vec<Value<'a>>,
    pub frames: Vec<Value<'a>>,
    pub fields: Vec<Value<'a>>,
    pub limitations: Vec<String>,
    pub is_partial: bool,
}

impl<'a> Facts<'a> {
    /// The room that the facts of one inspection have.
    pub fn budget() -> Budget {
        Budget::new(
            "the protobuf facts",
            "Select fewer records or bodies, or use the `record` view.",
        )
    }

    /// Decodes the record's bodies. Compressed ones stay unknown unless `decompress` is set.
    pub fn of(
        record: &Record<'a>,
        reading: Reading<'_>,
        decompress: bool,
        declared: Declared<'_>,
        budget: &mut Budget,
    ) -> Result<Self> {
        let exchange = Exchange::of(record).unwrap_or_default();
        let mut decoder = Decoder {
            arena: record.arena,
            reading,
            decompress,
            declared,
            budget,
            facts: Self::default(),
        };
        for body in exchange.bodies().filter(|&body| reading.selects(body)) {
            decoder.body(&exchange, body)?;
        }
        if reading.options.body_pointers.is_some()
            && !exchange.bodies().any(|body| reading.selects(body))
        {
            decoder
                .facts
                .limitations
                .push("No body of this record is at any of the chosen pointers.".to_owned());
        }
        decoder
            .facts
            .limitations
            .retain(|limitation| !declared.is_in(limitation));
        Ok(decoder.facts)
    }

    /// The record's `protobuf` member, if it has any such body.
    pub fn tree(&self, arena: &'a Arena) -> Option<Value<'a>> {
        let list = |facts: &[Value<'a>]| Value::Array(arena.alloc_slice_copy(facts));
        (!self.bodies.is_empty()).then(|| object!(arena, { "bodies": list(&self.bodies), "frames": list(&self.frames), "fields": list(&self.fields) }))
    }
}

pub(super) struct Decoder<'d, 'a> {
    pub arena: &'a Arena,
    reading: Reading<'d>,
    decompress: bool,
    pub declared: Declared<'d>,
    pub budget: &'d mut Budget,
    pub facts: Facts<'a>,
}

/// One body on its way through the decoder.
struct Current<'c, 'a> {
    pointer: Value<'a>,
    message_type: Option<&'c dyn MessageType>,
    encoding: Option<String>,
    inflation: usize,
}

impl<'a> Decoder<'_, 'a> {
    fn body(&mut self, exchange: &Exchange<'_>, body: Body<'a>) -> Result<()> {
        let Some((bytes, framing)) = self.admit(body) else {
            return Ok(());
        };
        self.budget.charge(FACT_BYTES + bytes.len() * 3 / 2)?;
        let message_type = self.reading.message_type(exchange, body);
        if let Some(None) = message_type {
            self.note(body, &format!("has no schema: {NO_METHOD}"));
        }
        let message_type = message_type.flatten();
        let mut current = Current {
            pointer: self.text(&body.pointer()),
            message_type: message_type.as_deref(),
            encoding: body.stored.grpc_encoding(),
            inflation: limits::INFLATED_BYTES,
        };

        let (first_frame, first_field) = (self.facts.frames.len(), self.facts.fields.len());
        let (status, basis, problem) = match self.unwrap(body, &bytes) {
            Err(problem) => ("unknown", "retained-body-bytes", Some(problem)),
            Ok(content) => {
                let text = (framing == Framing::GrpcWebText).then(|| grpc::decode_text(&content));
                let problem = self.frames(
                    text.as_ref().map_or(&content, |text| &text.bytes),
                    framing,
                    &mut current,
                )?;
                let basis = match (&text, &content) {
                    (Some(_), _) => "base64-decoded-body-bytes",
                    (None, Cow::Owned(_)) => "decompressed-body-bytes",
                    (None, Cow::Borrowed(_)) => "retained-body-bytes",
                };
                let problem = text.and_then(|text| text.problem).or(problem);
                (
                    if problem.is_some() {
                        "partial"
                    } else {
                        "decoded"
                    },
                    basis,
                    problem,
                )
            }
        };
        if let Some(problem) = &problem {
            self.fall_short(body, &format!("is not fully decoded: {problem}"));
        }

        let schema = self
            .reading
            .schema
            .zip(current.message_type)
            .map(|(schema, own)| json::to_tree(self.arena, &schema.identity(own.name())));
        let fact = [
            Member::new("body_pointer", current.pointer),
            Member::new("framing", json::to_tree(self.arena, &framing)?),
            Member::new("offset_basis", basis),
            Member::new("status", status),
            Member::new("bytes", self.integer(bytes.len())),
            Member::new(
                "frame_count",
                self.integer(self.facts.frames.len() - first_frame),
            ),
            Member::new(
                "field_count",
                self.integer(self.facts.fields.len() - first_field),
            ),
            Member::new(
                "schema",
                schema
                    .transpose()?
                    .map(|schema| self.declared.values_of(schema, self.arena)),
            ),
        ];
        self.facts.bodies.push(Value::object(
            self.arena,
            fact.into_iter().chain(self.error(problem.as_ref())),
        ));
        Ok(())
    }

    /// The bytes and the framing of a body that is to be decoded.
    fn admit(&mut self, body: Body<'a>) -> Option<(Cow<'a, [u8]>, Framing)> {
        let (declared, is_empty) = (
            admission::admit(body.stored),
            body.stored.value.is_null() || body.byte_count() == Some(0),
        );
        let framing = match (declared, self.reading.options.framing) {
            (Ok(declared), chosen) => chosen.or(declared)?,
            (Err(flaw), Some(chosen)) => {
                self.note(
                    body,
                    &format!("is read by the chosen framing, although {flaw}"),
                );
                chosen
            }
            (Err(_), None) if is_empty => return None,
            (Err(flaw), None) => {
                self.fall_short(
                    body,
                    &format!("is not read as protobuf without a chosen framing, because {flaw}"),
                );
                return None;
            }
        };
        let bytes = body.stored.exact_bytes();
        match body.stored.value {
            Value::Redacted(_) => self.fall_short(body, "is excluded, so it is not decoded"),
            Value::Text(_) if !is_empty => {
                self.fall_short(body, "is only text, which establishes no bytes to decode")
            }
            Value::Null if body.side() == crate::exchange::Side::Response => {
                self.fall_short(body, "is not in the capture")
            }
            _ => {}
        }
        bytes.map(|bytes| (bytes, framing))
    }

    fn unwrap<'b>(&self, body: Body<'a>, bytes: &'b [u8]) -> Result<Cow<'b, [u8]>, Problem> {
        match body.stored.codings(bytes) {
            None => Err(Problem::new(
                "its HTTP coding is excluded, and so unknown",
                0,
            )),
            Some(codings) if codings.is_empty() => Ok(bytes.into()),
            Some(_) if !self.decompress => Err(Problem::new(
                "it has an HTTP coding, which only `decompress` undoes",
                0,
            )),
            Some(_) => {
                let unwrapped = body.stored.unwrap(bytes);
                unwrapped.problem.map_or(Ok(unwrapped.bytes), Err)
            }
        }
    }

    /// Adds the facts of each frame, and gives the first problem.
    fn frames(
        &mut self,
        bytes: &[u8],
        framing: Framing,
        current: &mut Current<'_, 'a>,
    ) -> Result<Option<Problem>> {
        let mut first = None;
        for (index, frame) in grpc::frames(bytes, framing).enumerate() {
            let problem = match frame {
                Ok(frame) => self.frame(index, frame, framing, current)?,
                Err(problem) => Some(problem),
            };
            first = first.or(problem);
        }
        Ok(first)
    }

    fn frame(
        &mut self,
        index: usize,
        frame: Frame<'_>,
        framing: Framing,
        current: &mut Current<'_, 'a>,
    ) -> Result<Option<Problem>> {
        self.budget.charge(FACT_BYTES)?;
        let (frame_index, first_field) = (self.integer(index), self.facts.fields.len());
        let content = match frame.is_compressed() && !self.decompress {
            true => Err(Problem::new(
                "a compressed frame, which only `decompress` inflates,",
                frame.offset,
            )),
            false => frame.content(current.encoding.as_deref(), &mut current.inflation),
        };
        let (mut trailers, is_known) = (None, content.is_ok());
        let problem = match content {
            Err(problem) => Some(problem),
            Ok(content) if frame.is_trailers() => {
                self.trailers(&content, frame, trailers.insert(Vec::new()))?
            }
            Ok(content) => {
                let inflated_frame = frame.is_compressed().then_some(frame.offset);
                let place = fields::Place {
                    body_pointer: current.pointer,
                    frame_index,
                    inflated_frame,
                    parent: None,
                    levels: limits::NESTING,
                };
                self.fields(
                    &content,
                    if frame.is_compressed() {
                        0
                    } else {
                        frame.payload_offset
                    },
                    current.message_type,
                    place,
                )?
            }
        };
        let fact = [
            Member::new("body_pointer", current.pointer),
            Member::new("frame_index", frame_index),
            Member::new(
                "kind",
                if frame.is_trailers() {
                    "trailers"
                } else {
                    "message"
                },
            ),
            Member::new(
                "flags",
                (framing != Framing::Raw).then(|| self.integer(frame.flags.into())),
            ),
            Member::new("compressed", frame.is_compressed()),
            Member::new("offset", self.integer(frame.offset)),
            Member::new("payload_offset", self.integer(frame.payload_offset)),
            Member::new("payload_bytes", self.integer(frame.payload.len())),
            Member::new(
                "status",
                problem
                    .as_ref()
                    .map_or("decoded", |_| if is_known { "partial" } else { "unknown" }),
            ),
            Member::new(
                "field_count",
                self.integer(self.facts.fields.len() - first_field),
            ),
            Member::new(
                "trailers",
                trailers.map(|trailers| Value::array(self.arena, trailers)),
            ),
        ];
        self.facts.frames.push(Value::object(
            self.arena,
            fact.into_iter().chain(self.error(problem.as_ref())),
        ));
        Ok(problem)
    }

    /// A field that is malformed or not UTF-8 is left out. The retained body still has it.
    fn trailers(
        &mut self,
        block: &[u8],
        frame: Frame<'_>,
        fields: &mut Vec<Value<'a>>,
    ) -> Result<Option<Problem>> {
        let mut problem = None;
        for field in field_lines(block) {
            self.budget.charge(FACT_BYTES)?;
            match field
                .ok()
                .and_then(|(name, value)| str::from_utf8(name).ok().zip(str::from_utf8(value).ok()))
            {
                Some((name, value)) => fields.push(
                    object!(self.arena, { "name": self.text(name), "value": self.text(value) }),
                ),
                None => {
                    problem = Some(Problem::new(
                        "a field that is malformed or not UTF-8, in the trailers",
                        frame.payload_offset,
                    ))
                }
            }
        }
        Ok(problem)
    }

    fn error(&self, problem: Option<&Problem>) -> [Member<'a>; 2] {
        [
            Member::new(
                "error",
                problem.map(|problem| self.text(problem.reason.trim_end_matches(','))),
            ),
            Member::new(
                "error_offset",
                problem.map(|problem| self.integer(problem.offset)),
            ),
        ]
    }

    fn note(&mut self, body: Body<'_>, what: &str) {
        self.facts
            .limitations
            .push(format!("The {} body {what}.", body.side().name()));
    }

    fn fall_short(&mut self, body: Body<'_>, what: &str) {
        self.facts.is_partial = true;
        self.note(body, what);
    }

    pub(super) fn integer(&self, value: usize) -> Value<'a> {
        Value::integer(self.arena, value as u64)
    }

    /// The text, or null if it spells a declared value.
    pub(super) fn text(&self, text: &str) -> Value<'a> {
        self.declared
            .clear(text)
            .map(|text| Value::string(self.arena, text))
            .into()
    }
}
