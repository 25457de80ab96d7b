//! The fact for each frame of a body: a message, or the trailers of gRPC-web.
//!
//! A body that is one bare message counts as one frame. A problem inside a frame never stops the frames after it.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Member, Value, object};

use super::field::MessageContext;
use super::{FACT_BYTES, FactsBuilder, Outcome};
use crate::layers::grpc::{self, Frame};
use crate::layers::{Framing, Problem, field_lines};
use crate::protobuf::schema::MessageType;

/// What the frames of one body share.
pub(super) struct BodyContext<'t, 'a> {
    /// The body's JSON pointer in its record, as each fact has it.
    pub pointer: Value<'a>,
    pub framing: Framing,
    /// The type of its messages, if a schema gives one.
    pub message_type: Option<&'t dyn MessageType>,
    /// The `grpc-encoding` header, which says how compressed frames are compressed.
    pub grpc_encoding: Option<String>,
    /// How many more bytes its frames may inflate to, all together.
    pub inflation_budget: usize,
}

/// What was read of a trailer frame.
struct TrailerFields<'a> {
    /// An array with `{name, value}` for each field.
    fields: Value<'a>,
    /// Set if a field was left out.
    problem: Option<Problem>,
}

impl<'a> FactsBuilder<'_, 'a> {
    /// Adds the facts of each frame in `bytes` and of its fields, and gives the first problem.
    pub(super) fn add_frames(
        &mut self,
        bytes: &[u8],
        body: &mut BodyContext<'_, 'a>,
    ) -> Result<Option<Problem>> {
        let mut first_problem = None;
        for (index, frame) in grpc::frames(bytes, body.framing).enumerate() {
            let problem = match frame {
                Ok(frame) => self.add_frame(index, frame, body)?,
                Err(problem) => Some(problem),
            };
            first_problem = first_problem.or(problem);
        }
        Ok(first_problem)
    }

    /// Adds the facts of one frame and of its fields, and gives its problem if it has one.
    fn add_frame(
        &mut self,
        index: usize,
        frame: Frame<'_>,
        body: &mut BodyContext<'_, 'a>,
    ) -> Result<Option<Problem>> {
        self.budget.charge(FACT_BYTES)?;
        let frame_index = self.integer(index);
        let fields_before = self.facts.fields.len();

        let mut trailers = Value::Null;
        let outcome = match self.frame_content(frame, body) {
            Err(problem) => Outcome::Unknown(problem),
            Ok(content) if frame.is_trailers() => match frame.trailer_lines(&content) {
                Ok(lines) => {
                    let TrailerFields { fields, problem } = self.read_trailers(&lines, frame)?;
                    trailers = fields;
                    Outcome::after_reading(problem)
                }
                Err(problem) => Outcome::Unknown(problem),
            },
            Ok(content) => {
                let problem = self.add_message(&content, frame, frame_index, body)?;
                Outcome::after_reading(problem)
            }
        };

        let kind = if frame.is_trailers() {
            "trailers"
        } else {
            "message"
        };
        let has_frame_header = body.framing != Framing::Raw;
        let flags = has_frame_header.then(|| self.integer(frame.flags.into()));
        let field_count = self.facts.fields.len() - fields_before;
        let members = [
            Member::new("body_pointer", body.pointer),
            Member::new("frame_index", frame_index),
            Member::new("kind", kind),
            Member::new("flags", flags),
            Member::new("compressed", frame.is_compressed()),
            Member::new("offset", self.integer(frame.offset)),
            Member::new("payload_offset", self.integer(frame.payload_offset)),
            Member::new("payload_bytes", self.integer(frame.payload.len())),
            Member::new("status", outcome.status()),
            Member::new("field_count", self.integer(field_count)),
            Member::new("trailers", trailers),
        ];
        let problem = outcome.into_problem();
        let error_members = self.error_members(problem.as_ref());
        let fact = Value::object(self.arena, members.into_iter().chain(error_members));
        self.facts.frames.push(fact);
        Ok(problem)
    }

    /// The frame's payload, inflated if it is compressed and the caller allows that.
    fn frame_content<'b>(
        &self,
        frame: Frame<'b>,
        body: &mut BodyContext<'_, 'a>,
    ) -> Result<Cow<'b, [u8]>, Problem> {
        if frame.is_compressed() && !self.decompress {
            let reason = "a compressed frame, which only `decompress` inflates,";
            return Err(Problem::new(reason, frame.offset));
        }
        frame.content(body.grpc_encoding.as_deref(), &mut body.inflation_budget)
    }

    /// Adds the fields of `message`, the content of `frame`, and gives the problem that ended it early.
    fn add_message(
        &mut self,
        message: &[u8],
        frame: Frame<'_>,
        frame_index: Value<'a>,
        body: &BodyContext<'_, 'a>,
    ) -> Result<Option<Problem>> {
        // Inflated bytes are not in the body, so their offsets count from 0.
        let offset = if frame.is_compressed() {
            0
        } else {
            frame.payload_offset
        };
        let context = MessageContext {
            body_pointer: body.pointer,
            frame_index,
            inflated_frame_offset: frame.is_compressed().then_some(frame.offset),
            parent_field_id: None,
            levels_left: limits::NESTING,
        };
        self.add_fields(message, offset, body.message_type, context)
    }

    /// Reads the `name: value` lines in `block`, the content of `frame`.
    ///
    /// A line that is malformed or not UTF-8 is left out. The body that Evidence retains still has it.
    fn read_trailers(&mut self, block: &[u8], frame: Frame<'_>) -> Result<TrailerFields<'a>> {
        let mut fields = Vec::new();
        let mut problem = None;
        for line in field_lines(block) {
            self.budget.charge(FACT_BYTES)?;
            if let Ok((name, value)) = line
                && let Ok(name) = str::from_utf8(name)
                && let Ok(value) = str::from_utf8(value)
            {
                fields.push(object!(self.arena, {
                    "name": self.text_or_null(name),
                    "value": self.text_or_null(value),
                }));
            } else {
                let reason = "a field that is malformed or not UTF-8, in the trailers";
                problem = Some(Problem::new(reason, frame.payload_offset));
            }
        }
        Ok(TrailerFields {
            fields: Value::array(self.arena, fields),
            problem,
        })
    }
}
