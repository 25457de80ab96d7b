//! What an inspection adds to a record by decoding its bodies.
//!
//! A record's form in Evidence goes in, and comes out with the members `protobuf` and `decoded_bodies` where they
//! are asked for. The bodies that it holds as stored are never changed.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value, object};
use afterwire_base::world::{self, World};

use crate::capture::Capture;
use crate::exchange::{Body, Content, Exchange};
use crate::layers::{MediaType, charset};
use crate::protobuf::{Coverage, CoverageStatus, Facts, LoadedOptions};
use crate::redaction::{Declared, Record};

/// How far an inspection decodes bodies. The default decodes none.
#[derive(Clone, Copy, Default)]
pub struct Decoding<'d> {
    /// How to read protobuf bodies, or `None` to leave them alone. It is set only where records are selected.
    pub protobuf: Option<LoadedOptions<'d>>,
    /// Whether to undo chunking and compression, of bodies and of gRPC messages.
    pub decompress: bool,
}

impl Decoding<'_> {
    /// Decodes the protobuf of each selected record, and keeps only the counts.
    ///
    /// Evidence has the counts before its records, so this is a pass of its own. It also means that facts which
    /// exceed their budget fail before anything is written.
    pub(super) fn protobuf_coverage(
        self,
        capture: &mut Capture<'_>,
        selection: &[u64],
        declared: Declared<'_>,
    ) -> Result<Coverage> {
        let mut coverage = Coverage {
            status: CoverageStatus::Partial,
            selected_records: selection.len() as u64,
            ..Coverage::default()
        };
        let Some(reading) = self.protobuf else {
            return Ok(coverage);
        };
        coverage.status = CoverageStatus::Complete;
        coverage.inspected_records = coverage.selected_records;

        let mut budget = Facts::budget();
        for &ordinal in selection {
            capture.read(ordinal, &mut |record| {
                let facts =
                    Facts::from_record(record, reading, self.decompress, declared, &mut budget)?;
                coverage.bodies += facts.bodies.len();
                coverage.frames += facts.frames.len();
                coverage.fields += facts.fields.len();
                if facts.is_partial {
                    coverage.status = CoverageStatus::Partial;
                }
                Ok(())
            })?;
        }
        Ok(coverage)
    }

    /// `reported`, which is `record` as Evidence has it, with the members and the limitations that decoding adds.
    pub(super) fn extend<'a>(
        self,
        world: &dyn World,
        declared: Declared<'_>,
        record: &Record<'a>,
        mut reported: Value<'a>,
    ) -> Result<Value<'a>> {
        let arena = record.arena;
        let mut new_members = Vec::new();
        if let Some(reading) = self.protobuf {
            // The budget of all records together was enforced when the coverage was counted.
            let mut budget = Facts::budget();
            let facts =
                Facts::from_record(record, reading, self.decompress, declared, &mut budget)?;
            if let Some(protobuf) = facts.to_tree(arena) {
                new_members.push(Member::new("protobuf", protobuf));
            }
            reported = with_limitations(reported, &facts.limitations, arena);
        }
        if self.decompress {
            let bodies = decoded_bodies(world, declared, record)?;
            new_members.push(Member::new("decoded_bodies", bodies));
        }

        if new_members.is_empty() {
            return Ok(reported);
        }
        let members = reported.members().iter().copied().chain(new_members);
        Ok(Value::object(arena, members))
    }
}

/// A copy of `record` with `additions` at the end of its `limitations`.
fn with_limitations<'a>(record: Value<'a>, additions: &[String], arena: &'a Arena) -> Value<'a> {
    let existing = record.get("limitations").items().iter().copied();
    let additions = additions.iter().map(|text| Value::string(arena, text));
    let limitations = Value::array(arena, existing.chain(additions));
    record
        .replace(arena, &["limitations"], limitations)
        .unwrap_or(record)
}

/// The record's `decoded_bodies`: an item for each body that is not just its stored bytes, read as UTF-8.
fn decoded_bodies<'a>(
    world: &dyn World,
    declared: Declared<'_>,
    record: &Record<'a>,
) -> Result<Value<'a>> {
    let exchange = Exchange::of(record).unwrap_or_default();
    let mut items = Vec::new();
    for body in exchange.bodies() {
        if let Some(item) = decoded_body(world, declared, body, record.arena)? {
            items.push(item);
        }
    }
    Ok(Value::array(record.arena, items))
}

/// The item for a body that has a coding, fails to decode, or is in a character set other than UTF-8.
fn decoded_body<'a>(
    world: &dyn World,
    declared: Declared<'_>,
    body: Body<'a>,
    arena: &'a Arena,
) -> Result<Option<Value<'a>>> {
    let decoded = body.decode();
    let Content::Bytes(content) = &decoded.content else {
        return Ok(None);
    };
    // Evidence has only bytes that the capture establishes, and none that are inferred from text.
    if matches!(body.stored.value, Value::Text(_)) || body.byte_count().is_none() {
        return Ok(None);
    }
    let pointer = body.pointer();
    if declared.is_in(&pointer) {
        return Ok(None);
    }

    // After a problem the content is still in its codings, and only the problem is reported.
    let problem = decoded.problem.as_ref();
    let bytes: Option<&[u8]> = problem.is_none().then_some(content);
    let media_type = MediaType::parse(&body.mime_type().unwrap_or_default());
    let text = match bytes {
        Some(bytes) if bytes.len() <= limits::RENDERED_BYTES => charset::decode(bytes, &media_type),
        Some(_) | None => None,
    };
    let has_other_charset = text.as_ref().is_some_and(|text| text.charset != "UTF-8");
    if decoded.codings.is_empty() && problem.is_none() && !has_other_charset {
        return Ok(None);
    }

    // Decoding can bring out a value that was declared sensitive. A string that contains one becomes null.
    let text_or_null = |text: &str| {
        declared
            .if_safe(text)
            .map(|text| Value::string(arena, text))
    };
    let codings = decoded.codings.iter().map(|coding| text_or_null(coding));
    let sha256 = bytes.map(|bytes| world::sha256(world, bytes)).transpose()?;
    Ok(Some(object!(arena, {
        "pointer": Value::string(arena, &pointer),
        "codings": Value::array(arena, codings),
        "content_base64": bytes.map(|bytes| Value::base64(arena, bytes)),
        "bytes": bytes.map(|bytes| Value::integer(arena, bytes.len() as u64)),
        "sha256": sha256.and_then(|sha256| text_or_null(&sha256)),
        "charset": text.as_ref().map(|text| text.charset),
        "text": text.and_then(|text| text_or_null(&text.text)),
        "error": problem.and_then(|problem| text_or_null(&problem.reason)),
        "error_offset": problem.map(|problem| Value::integer(arena, problem.offset as u64)),
    })))
}
