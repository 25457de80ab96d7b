//! The fact for each protobuf body, and the limitations that say why a body was not decoded.
//!
//! A body is taken out of its HTTP codings and its base64 here, and then read frame by frame.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Member, Value};
use afterwire_base::{json, limits};

use super::frame::BodyContext;
use super::{FACT_BYTES, FactsBuilder, Outcome};
use crate::exchange::{Body, Exchange, Side};
use crate::layers::{Framing, Problem, grpc};
use crate::protobuf::content_type::{Charset, declared_framing};
use crate::protobuf::reading::NO_METHOD;
use crate::protobuf::schema::MessageType;

/// How the decoding of a body went.
struct BodyOutcome {
    outcome: Outcome,
    /// Which bytes the offsets in its facts count: those as stored, or those after the last layer that was undone.
    offset_basis: &'static str,
}

impl<'a> FactsBuilder<'_, 'a> {
    /// Adds the facts of `body`, its frames and its fields, if it is protobuf and the capture has its bytes.
    pub(super) fn add_body(&mut self, exchange: &Exchange<'_>, body: Body<'a>) -> Result<()> {
        let Some(framing) = self.choose_framing(body) else {
            return Ok(());
        };
        self.explain_missing_bytes(body);
        let Some(bytes) = body.stored.exact_bytes() else {
            return Ok(());
        };
        self.budget.charge(FACT_BYTES + bytes.len() * 3 / 2)?;

        let message_type = self.reading.message_type(exchange, body);
        if self.reading.schema.is_some() && message_type.is_none() {
            self.add_limitation(body, &format!("has no schema: {NO_METHOD}"));
        }
        let mut context = BodyContext {
            pointer: self.text_or_null(&body.pointer()),
            framing,
            message_type: message_type.as_deref(),
            grpc_encoding: body.stored.grpc_encoding(),
            inflation_budget: limits::INFLATED_BYTES,
        };

        let frames_before = self.facts.frames.len();
        let fields_before = self.facts.fields.len();
        let decoding = self.decode_body(body, &bytes, &mut context)?;
        let frame_count = self.facts.frames.len() - frames_before;
        let field_count = self.facts.fields.len() - fields_before;

        let status = decoding.outcome.status();
        let problem = decoding.outcome.into_problem();
        if let Some(problem) = &problem {
            self.mark_partial(body, &format!("is not fully decoded: {problem}"));
        }
        let members = [
            Member::new("body_pointer", context.pointer),
            Member::new("framing", json::to_tree(self.arena, &framing)?),
            Member::new("offset_basis", decoding.offset_basis),
            Member::new("status", status),
            Member::new("bytes", self.integer(bytes.len())),
            Member::new("frame_count", self.integer(frame_count)),
            Member::new("field_count", self.integer(field_count)),
            Member::new("schema", self.schema_identity(context.message_type)?),
        ];
        let error_members = self.error_members(problem.as_ref());
        let fact = Value::object(self.arena, members.into_iter().chain(error_members));
        self.facts.bodies.push(fact);
        Ok(())
    }

    /// The framing that the caller chose, or else the one that the media types declare. `None` skips the body.
    ///
    /// Media types that cannot be trusted are noted as a limitation.
    fn choose_framing(&mut self, body: Body<'_>) -> Option<Framing> {
        let chosen = self.reading.options.framing.map(Framing::from);
        let flaw = match declared_framing(body.stored, Charset::Refused) {
            Ok(declared) => return chosen.or(declared),
            Err(flaw) => flaw,
        };
        if chosen.is_some() {
            let predicate = format!("is read by the chosen framing, although {flaw}");
            self.add_limitation(body, &predicate);
        } else if !is_absent_or_empty(body) {
            let predicate =
                format!("is not read as protobuf without a chosen framing, because {flaw}");
            self.mark_partial(body, &predicate);
        }
        chosen
    }

    /// Marks the facts as partial if the body may have had bytes that the capture does not establish.
    fn explain_missing_bytes(&mut self, body: Body<'_>) {
        let stored = body.stored.value;
        if stored.is_redacted() {
            self.mark_partial(body, "is excluded, so it is not decoded");
        } else if matches!(stored, Value::Text(_)) && !is_absent_or_empty(body) {
            self.mark_partial(body, "is only text, which establishes no bytes to decode");
        } else if stored.is_null() && body.side() == Side::Response {
            // A request without a body is taken to have had none.
            self.mark_partial(body, "is not in the capture");
        }
    }

    /// Takes `stored_bytes` out of their HTTP codings and their base64, and adds the facts of the frames inside.
    fn decode_body(
        &mut self,
        body: Body<'_>,
        stored_bytes: &[u8],
        context: &mut BodyContext<'_, 'a>,
    ) -> Result<BodyOutcome> {
        let content = match self.undo_http_codings(body, stored_bytes) {
            Ok(content) => content,
            Err(problem) => {
                return Ok(BodyOutcome {
                    outcome: Outcome::Unknown(problem),
                    offset_basis: "retained-body-bytes",
                });
            }
        };

        if context.framing == Framing::GrpcWebText {
            let decoded = grpc::decode_text(&content);
            let frame_problem = self.add_frames(&decoded.bytes, context)?;
            // Malformed base64 cuts the frames short, so it is the cause to report.
            return Ok(BodyOutcome {
                outcome: Outcome::after_reading(decoded.problem.or(frame_problem)),
                offset_basis: "base64-decoded-body-bytes",
            });
        }

        let frame_problem = self.add_frames(&content, context)?;
        Ok(BodyOutcome {
            outcome: Outcome::after_reading(frame_problem),
            offset_basis: match content {
                Cow::Borrowed(_) => "retained-body-bytes",
                Cow::Owned(_) => "decompressed-body-bytes",
            },
        })
    }

    /// The body without its chunking and compression. It is borrowed exactly if there was nothing to undo.
    fn undo_http_codings<'b>(
        &self,
        body: Body<'_>,
        stored_bytes: &'b [u8],
    ) -> Result<Cow<'b, [u8]>, Problem> {
        let Some(codings) = body.stored.codings(stored_bytes) else {
            return Err(Problem::new(
                "its HTTP coding is excluded, and so unknown",
                0,
            ));
        };
        if codings.is_empty() {
            return Ok(Cow::Borrowed(stored_bytes));
        }
        if !self.decompress {
            let reason = "it has an HTTP coding, which only `decompress` undoes";
            return Err(Problem::new(reason, 0));
        }
        let unwrapped = body.stored.undo_codings(stored_bytes);
        match unwrapped.problem {
            Some(problem) => Err(problem),
            None => Ok(unwrapped.bytes),
        }
    }

    /// The `schema` of a body's fact: which file and parser gave `message_type`. Null if there is no such type.
    fn schema_identity(&self, message_type: Option<&dyn MessageType>) -> Result<Value<'a>> {
        let (Some(schema), Some(message_type)) = (self.reading.schema, message_type) else {
            return Ok(Value::Null);
        };
        let identity = json::to_tree(self.arena, &schema.identity(message_type.name()))?;
        Ok(self.declared.null_matching_values(identity, self.arena))
    }

    /// Adds the limitation "The request body {predicate}.", or the same of the response.
    fn add_limitation(&mut self, body: Body<'_>, predicate: &str) {
        let limitation = format!("The {} body {predicate}.", body.side().name());
        self.facts.limitations.push(limitation);
    }

    /// Adds a limitation that means that facts are missing.
    fn mark_partial(&mut self, body: Body<'_>, predicate: &str) {
        self.facts.is_partial = true;
        self.add_limitation(body, predicate);
    }
}

fn is_absent_or_empty(body: Body<'_>) -> bool {
    body.stored.value.is_null() || body.byte_count() == Some(0)
}
